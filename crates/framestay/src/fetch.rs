//! The job of downloading a video.

use crate::destination::file_system::Lock;
use crate::destination::{self, Destination, Inputs, Readers};
use crate::{CancelToken, Codec, Container, Error, ErrorKind, Result, Settings};
use framestay_av::{Location, StreamKind};
use framestay_core::time::{Fraction, Timestamp};
use framestay_engine::demux::Reader;
use framestay_engine::pipeline::Remux;
use framestay_engine::runtime::{JobStats, Warning};
use framestay_engine::sink::OutputFile;
use framestay_fetch::{self as fetch, Client, Downloaded, Source};
use serde::Serialize;
use std::fs::{self, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const USUAL_TIMEOUT: Duration = Duration::from_secs(20);
const HEARTBEAT: Duration = Duration::from_millis(100);

/// A download may be this much shorter than it claims, and still be whole.
const TOLERANCE: Duration = Duration::from_secs(1);

/// A video to download: a direct link, HLS or DASH, or a web page where yt-dlp is installed.
///
/// It takes the largest rendition and its usual audio, and encodes no video. Its proxy comes from `ALL_PROXY`,
/// `HTTPS_PROXY` or `HTTP_PROXY`, and `NO_PROXY`. No other job uses the network.
///
/// ```no_run
/// let report = framestay::Fetch::new("https://example.com/talk/master.m3u8").to("talk.mp4").run()?;
/// println!("{} bytes in {}", report.bytes, report.output.display());
/// # Ok::<(), framestay::Error>(())
/// ```
#[must_use = "a download does nothing until it is run"]
pub struct Fetch<'a> {
    link: String,
    output: PathBuf,
    overwrite: bool,
    timeout: Duration,
    cancel: CancelToken,
    progress: Box<dyn FnMut(&FetchProgress) + Send + 'a>,
}

/// How far a download has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FetchProgress {
    /// The bytes that it has.
    pub bytes: u64,
    /// How many of them an earlier run fetched.
    pub reused_bytes: u64,
    /// The share of the download that is done, from 0 to 1, if that is known.
    pub share: Option<f64>,
    /// The time since it began.
    pub elapsed: Duration,
}

/// What a finished download did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FetchReport {
    /// The version of this format.
    pub version: u32,
    /// The file that it wrote.
    #[serde(serialize_with = "crate::report::as_text")]
    pub output: PathBuf,
    /// The bytes that came from the server.
    pub bytes: u64,
    /// How many of them an earlier run fetched.
    pub reused_bytes: u64,
    /// The time that it took.
    pub seconds: f64,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

fn is_one_video_file(container: Container) -> bool {
    container.holds(Codec::Copy) && !container.is_adaptive()
}

/// A server may send something else in place of a segment, which the demuxer passes over.
fn warn_if_short(source: &Source, stats: &JobStats) {
    let Some(listed) = source.length else { return };
    let found = stats.progress_state().done.length;
    if listed > found + TOLERANCE {
        stats.warn(Warning::Advice(format!(
            "the stream has {:.1} s of the {:.1} s that its playlist lists",
            found.as_secs_f64(),
            listed.as_secs_f64()
        )));
    }
}

fn folder_for(output: &Path) -> PathBuf {
    destination::with_added_extension(output, "framestay-fetch")
}

/// Removes what a stopped download has kept for `output`, unless another is using it.
pub(crate) fn discard(output: &Path) {
    let folder = folder_for(output);
    if folder.is_dir()
        && let Ok(lock) = take_folder(&folder, output)
    {
        fetch::remove_work(&folder);
        drop(lock);
        _ = fs::remove_dir(&folder);
    }
}

impl<'a> Fetch<'a> {
    /// A download into the current folder, under the name that the server suggests.
    pub fn new(link: impl Into<String>) -> Self {
        Self {
            link: link.into(),
            output: PathBuf::new(),
            overwrite: false,
            timeout: USUAL_TIMEOUT,
            cancel: CancelToken::new(),
            progress: Box::new(|_| ()),
        }
    }

    /// Names the file to write, or a folder that exists. Video in another container is copied into that of the name.
    pub fn to(self, output: impl Into<PathBuf>) -> Self {
        Self { output: output.into(), ..self }
    }

    /// Allows an existing output to be replaced, once the new one is whole.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// How long a server may send nothing before it is asked again, in place of 20 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lets `token` stop the job.
    pub fn cancel_with(self, token: &CancelToken) -> Self {
        Self { cancel: token.clone(), ..self }
    }

    /// Calls `callback` about ten times a second, on the thread that runs the job.
    pub fn on_progress(self, callback: impl FnMut(&FetchProgress) + Send + 'a) -> Self {
        Self { progress: Box::new(callback), ..self }
    }

    /// Downloads the video. What it has when it stops is [kept](Error::kept_work) beside the output, and the same job
    /// goes on from there.
    pub fn run(mut self) -> Result<FetchReport> {
        let started = Instant::now();
        if self.timeout.is_zero() {
            return Err(Error::new(ErrorKind::Usage, "the timeout must be more than zero"));
        }
        let client = Client::new(self.timeout);
        let source = fetch::resolve(&client, &self.link, &mut || !self.cancel.is_cancelled());
        let source = source.map_err(|error| self.explain(error, &self.output))?;
        let (output, container) = self.choose_output(&source)?;
        let destination = Destination::create(Inputs::default(), &output, self.overwrite)?;

        let folder = folder_for(&output);
        let lock = take_folder(&folder, &output)?;
        let stats = JobStats::default();
        let downloaded = self
            .download(&client, &source, &folder, started)
            .map_err(|error| self.explain(error, &output));
        let finished = downloaded.and_then(|(tracks, downloaded)| {
            self.assemble(&tracks, container, &destination, &output, &stats)?;
            warn_if_short(&source, &stats);
            destination.commit().map(|()| downloaded)
        });

        let has_work = destination::files_in(&folder).iter().any(|file| {
            file.extension() == Some("part".as_ref())
                && file.metadata().is_ok_and(|facts| facts.len() > 0)
        });
        let is_kept = has_work && finished.as_ref().is_err_and(|error| !error.is_final());
        if !is_kept {
            fetch::remove_work(&folder);
        }
        drop(lock);
        _ = fs::remove_dir(&folder);
        let Downloaded { bytes, reused_bytes, .. } =
            finished.map_err(|error| error.with_kept_work(is_kept.then_some(folder)))?;
        Ok(FetchReport {
            version: crate::FORMAT_VERSION,
            output,
            bytes,
            reused_bytes,
            seconds: started.elapsed().as_secs_f64(),
            warnings: source.warnings.into_iter().chain(stats.diagnostics().messages()).collect(),
        })
    }

    /// The output's name, and the container that the download must be copied into unless it is saved as it is.
    fn choose_output(&self, source: &Source) -> Result<(PathBuf, Option<Container>)> {
        let suggested = format!("{}.{}", source.stem, source.extension.as_deref().unwrap_or("mp4"));
        let is_folder = self.output.as_os_str().is_empty() || self.output.is_dir();
        if !is_folder && self.output.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Error::output(&self.output, "there is no such folder"));
        }
        let output = if is_folder { self.output.join(&suggested) } else { self.output.clone() };
        let has_own_extension = source
            .extension
            .as_ref()
            .zip(output.extension())
            .is_some_and(|(own, given)| given.eq_ignore_ascii_case(own));
        match Container::of(&output) {
            _ if has_own_extension => Ok((output, None)),
            Some(container) if is_one_video_file(container) || container.is_audio_only() => {
                Ok((output, Some(container)))
            }
            _ => {
                let suggested = Path::new(&suggested).extension().unwrap_or_default().display();
                let message = format!("end the output's name in .{suggested}");
                Err(Error::new(ErrorKind::Usage, message))
            }
        }
    }

    fn download(
        &mut self,
        client: &Client,
        source: &Source,
        folder: &Path,
        started: Instant,
    ) -> fetch::Result<(Vec<PathBuf>, Downloaded)> {
        let mut last = Downloaded::default();
        let mut next_beat = started;
        let tracks = fetch::download(client, &self.link, source, folder, &mut |downloaded| {
            last = downloaded;
            if Instant::now() >= next_beat {
                let Downloaded { bytes, reused_bytes, share } = downloaded;
                (self.progress)(&FetchProgress {
                    bytes,
                    reused_bytes,
                    share,
                    elapsed: started.elapsed(),
                });
                next_beat = Instant::now() + HEARTBEAT;
            }
            !self.cancel.is_cancelled()
        })?;
        Ok((tracks, last))
    }

    /// Makes the output of the downloaded `tracks`.
    fn assemble(
        &self,
        tracks: &[PathBuf],
        container: Option<Container>,
        destination: &Destination,
        name: &Path,
        stats: &JobStats,
    ) -> Result<()> {
        // A server must not have us read a list of this machine's files.
        let is_media = |track: &PathBuf| {
            Location::from(track).members().is_ok_and(|members| members.is_empty())
                && Reader::open(track).is_ok()
        };
        if !tracks.iter().all(is_media) {
            let message = "what the server sent is no video that can be read";
            return Err(Error::new(ErrorKind::Input, message).made_final());
        }
        let Some(container) = container else {
            if is_cut_off(&tracks[0])? {
                stats.warn(Warning::Advice(
                    "the file ends sooner than its own index says; the server may have only a part"
                        .into(),
                ));
            }
            return destination::file_system::rename(&tracks[0], destination.partial_path())
                .map_err(|error| Error::output(name, error));
        };

        let file = OutputFile::new(destination.partial_path(), name, container);
        let mut settings = Settings::default();
        if container.is_audio_only() {
            let audio = Location::from(&tracks[tracks.len() - 1]);
            let remux = Remux::open(&audio, &settings, container, stats, &self.cancel)?;
            return remux.run(file, || self.cancel.check());
        }
        check_video(&tracks[0], container)?;
        settings.codec = Some(Codec::Copy);
        let mut remux =
            Remux::open(&Location::from(&tracks[0]), &settings, container, stats, &self.cancel)?;
        if let Some(audio) = tracks.get(1) {
            remux.take_audio_from(open_audio(audio)?, &settings, container)?;
        }
        remux.run(file, || self.cancel.check())
    }

    fn explain(&self, error: fetch::Error, output: &Path) -> Error {
        match error {
            fetch::Error::Disk(error) => Error::output(output, error),
            fetch::Error::Cancelled => Error::new(ErrorKind::Cancelled, "the job was cancelled"),
            // The link itself may hold a password or a token.
            other => Error::new(ErrorKind::Input, format_args!("cannot download it: {other}")),
        }
    }
}

/// Fails unless a downloaded `track` has video that the `container` holds. Another name needs another download.
fn check_video(track: &Path, container: Container) -> Result<()> {
    let reader = Reader::open(track)?;
    let video = reader.streams().iter().find(|stream| stream.kind == StreamKind::Video);
    let message = match video.map(|video| &*video.codec) {
        Some(codec) if container.holds_video(codec) => return Ok(()),
        Some(codec) => {
            format!("a .{container} file cannot hold {codec} video; end the output's name in .mkv")
        }
        None => "it has no video; end the output's name in .m4a for its audio".into(),
    };
    Err(Error::new(ErrorKind::Usage, message).made_final())
}

/// Opens a downloaded `track` of audio, on the clock of its video.
fn open_audio(track: &Path) -> Result<Reader> {
    const MPEG_CLOCK: Fraction = Fraction::new(1, 90_000).unwrap();
    let mut reader = Reader::open(track)?;
    if let Some(ticks) = fetch::packed_audio_start(track).map_err(|error| reader.error(error))? {
        reader.shift(Timestamp::new(ticks, MPEG_CLOCK));
    }
    Ok(reader)
}

/// Whether a file's packets end long before it says that they do.
fn is_cut_off(path: &Path) -> Result<bool> {
    let cancel = CancelToken::new();
    let Ok((reader, video)) = framestay_engine::source::find_video(path, None, &cancel) else {
        return Ok(false);
    };
    let found = video.measure_length(&reader, &cancel)?;
    Ok(video.length(&reader).is_some_and(|claimed| claimed > found + TOLERANCE))
}

fn take_folder(folder: &Path, output: &Path) -> Result<Lock> {
    if !folder.is_dir() {
        Readers::of(output)
            .create_folder(folder)
            .map_err(|error| destination::cannot_create(output, error))?;
    }
    Lock::take(&folder.join("lock")).map_err(|error| match error {
        TryLockError::WouldBlock => Error::output(output, "another run is writing it"),
        TryLockError::Error(error) => Error::output(output, error),
    })
}
