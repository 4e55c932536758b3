//! Subtitles for a player, which cannot wait until a whole film has been read for them.

use super::{Media, Video, Waker};
use crate::{CancelToken, SubtitleSource};
use crossbeam_channel::{Receiver, Sender, unbounded};
use framestay::{Error, Result, Size};
use framestay_core::overlay::Overlay;
use framestay_engine::source::subtitles::{self, Charset, Loader};
use framestay_subtitles::Renderer;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// A video's file up to this size is read whole. A larger one is read around the picture that is shown.
const SMALL_FILE: u64 = 256 << 20;

/// From how long before that picture, and until how long after it.
const BEHIND: Duration = Duration::from_secs(15);
const AHEAD: Duration = Duration::from_secs(10);

/// One track, which a thread of its own reads. That ends when this is dropped.
pub struct Subtitles {
    renderer: Renderer,
    times: Sender<Duration>,
    closed: CancelToken,
}

impl Subtitles {
    /// Fails if they cannot be shown at all.
    pub fn open(media: &Arc<Media>, source: &SubtitleSource, wake: &Waker) -> Result<Self> {
        let is_own = !matches!(source, SubtitleSource::File(_));
        let is_large = media.path.metadata().is_ok_and(|file| file.len() > SMALL_FILE);
        Self::open_to_read(media, source, is_own && is_large, wake)
    }

    pub(super) fn open_to_read(
        media: &Arc<Media>,
        source: &SubtitleSource,
        in_parts: bool,
        wake: &Waker,
    ) -> Result<Self> {
        let video = Arc::clone(media.needed_video()?);
        let charset = Charset::of(&video.settings)?;
        let mut loader = Loader::new(source, charset, &media.file.lock(), &video.input.video)?;
        let renderer = subtitles::renderer(&loader.script)?;
        *loader.script.complete.lock() = in_parts.then(Default::default);

        let (times, wanted) = unbounded();
        let closed = CancelToken::new();
        let wake = Arc::clone(wake);
        let cancel = closed.clone();
        let read = move || {
            let outcome = if in_parts {
                follow(&video, &mut loader, &wanted, &*wake, &cancel)
            } else {
                loader.read_all(&cancel)
            };
            outcome.unwrap_or_else(|error| tracing::debug!("the subtitles end: {error}"));
            wake();
        };
        thread::Builder::new().name("Subtitles".into()).spawn(read).map_err(Error::failed)?;
        Ok(Self { renderer, times, closed })
    }

    /// What lies over a picture of `size` at `time`, as far as it has been read.
    pub fn render(&mut self, time: Duration, size: Size) -> Overlay {
        _ = self.times.send(time);
        self.renderer.render(time, size)
    }
}

impl Drop for Subtitles {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}

fn follow(
    video: &Video,
    loader: &mut Loader,
    wanted: &Receiver<Duration>,
    wake: &dyn Fn(),
    cancel: &CancelToken,
) -> Result<()> {
    let mut read = Duration::ZERO..Duration::ZERO;
    while let Ok(first) = wanted.recv() {
        let time = wanted.try_iter().last().unwrap_or(first);
        let start = time.saturating_sub(BEHIND);
        if start < read.start || start > read.end {
            let entry = video.seeker.index.entry_by(start, cancel);
            video.seeker.go_to(&mut loader.reader, entry.as_ref(), start, cancel)?;
            read = start..start;
        }

        while read.end < time + AHEAD {
            cancel.check()?;
            match loader.reader.read().ok().flatten() {
                Some(packet) if packet.stream() == loader.stream().index => {
                    loader.take(packet);
                    wake();
                }
                Some(packet) if packet.stream() == video.track() => {
                    let ticks = packet.time().or(packet.dts()).unwrap_or(i64::MIN);
                    read.end = read.end.max(video.seeker.index.time_of(ticks));
                }
                Some(_) => {}
                None => read.end = Duration::MAX,
            }
            let before = loader.script.complete.lock().replace(read.clone());
            if read.contains(&time) && !before.is_some_and(|before| before.contains(&time)) {
                wake();
            }
        }
    }
    Ok(())
}
