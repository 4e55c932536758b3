//! Saving what is on screen, in the current folder. No file is ever replaced.

use crate::session::Session;
use framestay::playback::{self, Waker};
use framestay::{ColorTarget, ErrorKind, Moments, Result, Size, Stills};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

/// Files that are being written, each by a thread of its own.
#[derive(Default)]
pub struct Screenshots(Vec<JoinHandle<Result<PathBuf>>>);

impl Screenshots {
    /// The frame as `framestay stills` takes it: at its own size, in SDR, with nothing over it.
    pub fn save_frame(&mut self, session: &Session, wake: &Waker) {
        let (media, time) = (session.media(), session.transport.shown().unwrap_or_default().start);
        let (path, mut settings) = (media.path().to_owned(), media.settings.clone());
        (settings.duration, settings.color) = (None, ColorTarget::Keep);
        self.start(wake, move || {
            let report = Stills::new(path, ".", Moments::At(vec![time]), settings).run()?;
            Ok(report.files.into_iter().next().unwrap_or_default())
        });
    }

    /// `pixels` are 8-bit RGBA.
    pub fn save_window(&mut self, video: &Path, pixels: Vec<u8>, size: Size, wake: &Waker) {
        let stem = video.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.start(wake, move || {
            let unwritable = |error| {
                playback::error(ErrorKind::Output, format_args!("cannot save the window: {error}"))
            };
            write_new(&stem, &pixels, size).map_err(unwritable)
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

/// One that was asked for just before the end is still written.
impl Drop for Screenshots {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn write_new(stem: &str, pixels: &[u8], size: Size) -> io::Result<PathBuf> {
    for number in 1.. {
        let path = PathBuf::from(format!("{stem}_window{number}.png"));
        let mut file = match File::create_new(&path) {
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
