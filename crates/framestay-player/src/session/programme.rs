//! The files of a playback, open.

use crate::feed::{Media, Video};
use crate::{Comparison, Options};
use framestay::{ColorTarget, Result, Settings, Speed};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub struct Programme {
    pub main: Arc<Media>,
    pub other: Option<OtherSide>,
}

/// The video that the main one is compared with.
#[derive(Clone)]
pub struct OtherSide {
    pub video: Arc<Video>,
    /// The time in it at which the main one begins, and how fast that plays it.
    pub start: Duration,
    pub speed: Speed,
    /// What the left side and the right are called.
    pub labels: [String; 2],
}

impl Programme {
    pub fn with_options(path: &Path, options: &Options) -> Result<Self> {
        Self::open(path, &options.settings, options.comparison.as_ref())
    }

    pub fn open(path: &Path, settings: &Settings, comparison: Option<&Comparison>) -> Result<Self> {
        let main = Media::open(path, settings)?;
        let other = comparison.map(|comparison| OtherSide::open(&main, comparison)).transpose()?;
        Ok(Self { main, other })
    }
}

impl OtherSide {
    fn open(main: &Media, comparison: &Comparison) -> Result<Self> {
        let own = &main.needed_video()?.settings;
        let in_step = |path: &Path, settings: Settings, labels| {
            let video = Arc::clone(Media::open(path, &settings)?.needed_video()?);
            Ok(Self { video, start: Duration::ZERO, speed: Speed::NORMAL, labels })
        };
        match comparison {
            Comparison::Source => {
                in_step(&main.path, framed_like(own), ["Source", "Processed"].map(Into::into))
            }
            Comparison::File(other) => in_step(other, unprocessed(own), names([other, &main.path])),
            Comparison::Original { path, settings, start } => {
                let mut framing = framed_like(settings);
                framing.duration = None;
                let side = in_step(path, framing, ["Source", "Encoded"].map(Into::into))?;
                Ok(Self { start: *start, speed: settings.speed, ..side })
            }
        }
    }
}

/// Two files' names, or their paths if the names are the same.
fn names(paths: [&Path; 2]) -> [String; 2] {
    match paths.map(Path::file_name) {
        [Some(left), Some(right)] if left != right => {
            [left, right].map(|name| name.to_string_lossy().into())
        }
        _ => paths.map(|path| path.display().to_string()),
    }
}

/// The same route, projection and kind of screen, and nothing that changes the picture.
fn unprocessed(main: &Settings) -> Settings {
    let mut settings = Settings::default();
    settings.duration = main.duration;
    settings.speed = main.speed;
    settings.color = if main.color == ColorTarget::Sdr { main.color } else { ColorTarget::Keep };
    settings.projection = main.projection;
    settings.stereo = main.stereo;
    settings.prefers_both_eyes = main.prefers_both_eyes;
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
    settings.view.clone_from(&main.view);
    // A view takes its shape from the size.
    settings.size = main.size.filter(|_| main.view.is_some());
    settings.deinterlace = main.deinterlace;
    settings.detelecine = main.detelecine;
    settings.field_order = main.field_order;
    settings.fps = main.fps;
    settings.decoder = main.decoder;
    settings.bridge = main.bridge;
    settings
}

/// Of a conversion's settings, those that bear on what its pictures look like before they are encoded. They take the whole file.
pub fn picture_settings(job: &Settings) -> Settings {
    let mut settings = framed_like(job);
    settings.duration = None;
    settings.size = job.size;
    settings.max_size = job.max_size;
    settings.denoise = job.denoise;
    settings.interpolate = job.interpolate;
    settings.interpolation_model.clone_from(&job.interpolation_model);
    settings.lut.clone_from(&job.lut);
    settings.look = job.look;
    settings.models.clone_from(&job.models);
    settings.mask.clone_from(&job.mask);
    settings.background.clone_from(&job.background);
    settings.ai_device = job.ai_device;
    settings.tile = job.tile;
    settings.burn_timecode = job.burn_timecode;
    settings.timecode = job.timecode;
    settings.text.clone_from(&job.text);
    settings.watermark.clone_from(&job.watermark);
    settings.burn_subtitles.clone_from(&job.burn_subtitles);
    settings.subtitle_encoding.clone_from(&job.subtitle_encoding);
    settings
}
