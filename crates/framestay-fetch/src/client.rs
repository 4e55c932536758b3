//! Requests, and answers that the caller can give up on at any time.

use crate::{Error, Result, refuse};
use std::io::Read;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, ResponseExt};
use url::Url;

const HEARTBEAT: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 64 << 10;

/// A request is made so many times without getting any further, with a pause that doubles from this.
const TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// Playlists, manifests and encrypted segments are held in memory, up to this many bytes.
const MOST_HELD: usize = 128 << 20;

/// Is called often while a download waits. `false` stops it.
pub type Heartbeat<'a> = dyn FnMut() -> bool + 'a;

/// What makes requests. It takes its proxy from the usual variables.
pub struct Client {
    agent: Agent,
}

enum Event {
    Head(u16, Url, HeaderMap),
    Bytes(Vec<u8>),
    End,
}

/// An answer whose body is still coming.
pub(crate) struct Response {
    pub status: u16,
    /// Where the redirections have led.
    pub url: Url,
    headers: HeaderMap,
    events: Receiver<Result<Event>>,
}

impl Client {
    /// A server that sends nothing for `timeout` is asked again.
    pub fn new(timeout: Duration) -> Self {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        #[cfg(any(windows, target_os = "macos"))]
        let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
        #[cfg(not(any(windows, target_os = "macos")))]
        #[allow(
            deprecated,
            reason = "the other provider adds post-quantum keys, and minutes of building C"
        )]
        let tls =
            tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());

        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("framestay/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout));
        Self { agent: config.build().into() }
    }

    pub(crate) fn get(
        &self,
        url: &Url,
        headers: &[(String, String)],
        beat: &mut Heartbeat,
    ) -> Result<Response> {
        let mut request = self.agent.get(url.as_str());
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let (sender, events) = sync_channel(16);
        // It ends once nobody listens, or when the server's silence has lasted too long.
        std::thread::Builder::new().name("request".into()).spawn(move || {
            if let Err(error) = pass_on(request.call(), &sender) {
                _ = sender.send(Err(error));
            }
        })?;

        let Event::Head(status, url, headers) = wait(&events, beat)? else {
            return refuse("the server gave no answer");
        };
        match status {
            200 | 206 => Ok(Response { status, url, headers, events }),
            416 => Err(Error::PastTheEnd),
            408 | 429 | 500.. => Err(Error::Passing(format!("the server answers {status}"))),
            _ => refuse(format_args!("the server answers {status}")),
        }
    }

    /// All the bytes at `url`, and where they were found.
    pub(crate) fn read(
        &self,
        url: &Url,
        headers: &[(String, String)],
        beat: &mut Heartbeat,
    ) -> Result<(Vec<u8>, Url)> {
        let mut retries = Retries::default();
        loop {
            let read = self.get(url, headers, beat).and_then(|mut response| {
                let mut bytes = Vec::new();
                while let Some(chunk) = response.next(beat)? {
                    hold(&mut bytes, &chunk)?;
                }
                Ok((bytes, response.url))
            });
            match read {
                Ok(found) => return Ok(found),
                Err(error) => retries.after(error, beat)?,
            }
        }
    }
}

pub(crate) fn hold(bytes: &mut Vec<u8>, chunk: &[u8]) -> Result<()> {
    if bytes.len() + chunk.len() > MOST_HELD {
        return refuse(format_args!(
            "a playlist or an encrypted segment has more than {} MiB",
            MOST_HELD >> 20
        ));
    }
    bytes.extend(chunk);
    Ok(())
}

fn pass_on(
    answer: std::result::Result<ureq::http::Response<ureq::Body>, ureq::Error>,
    sender: &SyncSender<Result<Event>>,
) -> Result<()> {
    let response = answer.map_err(explain)?;
    let url = crate::source::link_from(None, &response.get_uri().to_string())?;
    let (head, body) = response.into_parts();
    let mut body = body.into_reader();
    let mut events = Event::Head(head.status.as_u16(), url, head.headers);
    while sender.send(Ok(events)).is_ok() {
        let mut chunk = vec![0; CHUNK_BYTES];
        let count = body.read(&mut chunk).map_err(|error| explain(error.into()))?;
        if count == 0 {
            _ = sender.send(Ok(Event::End));
            break;
        }
        chunk.truncate(count);
        events = Event::Bytes(chunk);
    }
    Ok(())
}

fn explain(error: ureq::Error) -> Error {
    match error {
        ureq::Error::Timeout(_) => Error::Passing("the server has stopped sending".into()),
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            Error::Passing("the server sends less than it promises".into())
        }
        // A certificate that is refused comes as invalid data.
        ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::InvalidData => {
            Error::Passing(error.to_string())
        }
        other => Error::Lasting(other.to_string()),
    }
}

fn wait(events: &Receiver<Result<Event>>, beat: &mut Heartbeat) -> Result<Event> {
    while beat() {
        match events.recv_timeout(HEARTBEAT) {
            Ok(events) => return events,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::Passing("the connection is lost".into()));
            }
        }
    }
    Err(Error::Cancelled)
}

impl Response {
    pub fn header(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.headers.get(name)?.as_bytes()).into_owned())
    }

    /// The next bytes of the body, or `None` after the last.
    pub fn next(&mut self, beat: &mut Heartbeat) -> Result<Option<Vec<u8>>> {
        Ok(match wait(&self.events, beat)? {
            Event::Bytes(bytes) => Some(bytes),
            _ => None,
        })
    }
}

/// The failures since a download last got further.
#[derive(Default)]
pub(crate) struct Retries(u32);

impl Retries {
    /// Waits for the next try, or fails if there is to be none.
    pub fn after(&mut self, error: Error, beat: &mut Heartbeat) -> Result<()> {
        self.0 += 1;
        if !matches!(error, Error::Passing(_)) || self.0 >= TRIES {
            return Err(error);
        }
        let end = Instant::now() + FIRST_PAUSE * (1 << (self.0 - 1));
        while Instant::now() < end {
            if !beat() {
                return Err(Error::Cancelled);
            }
            std::thread::sleep(HEARTBEAT);
        }
        Ok(())
    }
}
