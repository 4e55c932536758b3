//! The files of a playback, open.

use crate::feed::Media;
use crate::{Comparison, Options};
use framestay::{ColorTarget, Result, Settings};
use framestay_engine::source::settle;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub struct Programme {
    pub main: Arc<Media>,
    /// The media that the main one is compared with.
    pub other: Option<Arc<Media>>,
}

impl Programme {
    /// Opens what the `options` name, and settles those of their settings that depend on the file.
    pub fn of(options: &mut Options) -> Result<Self> {
        settle(&mut options.settings, &(&options.path).into(), None, &options.cancel)?;
        Self::open(&options.path, &options.settings, options.comparison.as_ref())
    }

    pub fn open(path: &Path, settings: &Settings, comparison: Option<&Comparison>) -> Result<Self> {
        let main = Media::open(path, settings)?;
        let other = comparison.map(|comparison| match comparison {
            Comparison::Source => Media::open(path, &framed_like(&main.settings)),
            Comparison::File(other) => Media::open(other, &unprocessed(&main.settings)),
        });
        Ok(Self { other: other.transpose()?, main })
    }

    /// What the left side and the right are called, in a comparison.
    pub fn labels(&self) -> Option<[String; 2]> {
        let paths = [self.other.as_ref()?.path(), self.main.path()];
        Some(match paths.map(Path::file_name) {
            _ if paths[0] == paths[1] => ["Source", "Processed"].map(Into::into),
            [Some(left), Some(right)] if left != right => {
                [left, right].map(|name| name.to_string_lossy().into())
            }
            _ => paths.map(|path| path.display().to_string()),
        })
    }
}

/// The same route and the same kind of screen, and nothing that changes the picture.
fn unprocessed(main: &Settings) -> Settings {
    let mut settings = Settings::default();
    settings.duration = main.duration;
    settings.speed = main.speed;
    settings.color = if main.color == ColorTarget::Sdr { main.color } else { ColorTarget::Keep };
    settings.hwaccel = main.hwaccel;
    settings.filters = main.filters;
    settings.gpus = main.gpus.clone();
    settings
}

/// Settings that leave the picture unprocessed, but keep the same frames and the same part of them, so that the sides
/// lie on one another.
fn framed_like(main: &Settings) -> Settings {
    let mut settings = unprocessed(main);
    settings.video_track = main.video_track;
    settings.sequence = main.sequence;
    settings.input_fps = main.input_fps;
    settings.crop = main.crop;
    settings.rotate = main.rotate;
    settings.deinterlace = main.deinterlace;
    settings.detelecine = main.detelecine;
    settings.field_order = main.field_order;
    settings.fps = main.fps;
    settings.decoder = main.decoder;
    settings.bridge = main.bridge;
    settings
}
