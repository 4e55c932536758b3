//! Saving what is on screen, in the current folder. No file is ever replaced.

use crate::feed::Waker;
use crate::session::Session;
use framestay::{ColorTarget, Error, ErrorKind, Moments, Result, Size, Speed, Stills};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use std::fs::OpenOptions;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

/// Files that are being written, each by a thread of its own.
#[derive(Default)]
pub struct Screenshots(Vec<JoinHandle<Result<PathBuf>>>);

impl Screenshots {
    /// The frame as `framestay stills` takes it: at its own size, in SDR, with nothing over it.
    pub fn save_frame(&mut self, session: &Session) -> Result<()> {
        let media = session.media();
        let time = session.shown().unwrap_or_default().start;
        let path = media.path.clone();
        let mut settings = media.needed_video()?.settings.clone();
        settings.duration = None;
        settings.speed = Speed::NORMAL;
        settings.color = ColorTarget::Keep;
        self.start(&session.wake, move || {
            let report = Stills::new(path, ".", Moments::At(vec![time]), settings).run()?;
            Ok(report.files.into_iter().next().unwrap_or_default())
        });
        Ok(())
    }

    /// `pixels` are 8-bit RGBA.
    pub fn save_window(&mut self, video: &Path, pixels: Vec<u8>, size: Size, wake: &Waker) {
        let video = video.to_owned();
        self.start(wake, move || {
            let unwritable = |error| {
                Error::new(ErrorKind::Output, format_args!("cannot save the window: {error}"))
            };
            write_new(&video, &pixels, size).map_err(unwritable)
        });
    }

    fn start(&mut self, wake: &Waker, work: impl FnOnce() -> Result<PathBuf> + Send + 'static) {
        let wake = wake.clone();
        self.0.push(thread::spawn(move || {
            let saved = work();
            wake();
            saved
        }));
    }

    pub fn is_busy(&self) -> bool {
        !self.0.is_empty()
    }

    /// What has become of one that is done.
    pub fn finished(&mut self) -> Option<Result<PathBuf>> {
        let done = self.0.iter().position(JoinHandle::is_finished)?;
        self.0.remove(done).join().ok()
    }
}

/// A screenshot that was asked for just before the end is still written.
impl Drop for Screenshots {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            drop(thread.join());
        }
    }
}

/// A picture of a video that not everyone may read is the user's alone.
#[cfg(unix)]
fn keep_private(options: &mut OpenOptions, video: &Path) {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    const READ_BY_ALL: u32 = 0o044;
    if !video.metadata().is_ok_and(|facts| facts.mode() & READ_BY_ALL == READ_BY_ALL) {
        options.mode(0o600);
    }
}

fn write_new(video: &Path, pixels: &[u8], size: Size) -> io::Result<PathBuf> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    keep_private(&mut options, video);

    let stem = video.file_stem().unwrap_or_default().to_string_lossy();
    for number in 1.. {
        let path = PathBuf::from(format!("{stem}_window{number}.png"));
        let mut file = match options.open(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            file => BufWriter::new(file?),
        };
        let encoder = PngEncoder::new(&mut file);
        encoder
            .write_image(pixels, size.width, size.height, ExtendedColorType::Rgba8)
            .map_err(io::Error::other)?;
        return file.flush().map(|()| path);
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::MetadataExt;

    #[test]
    fn a_picture_of_a_private_video_is_private() {
        // A temporary file is its owner's alone.
        let video = tempfile::NamedTempFile::new().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let mut options = OpenOptions::new();
        keep_private(options.write(true).create_new(true), video.path());

        let picture = options.open(folder.path().join("window.png")).unwrap();
        assert_eq!(picture.metadata().unwrap().mode() & 0o777, 0o600);
    }
}
