//! What a writer is asked to make of its pictures.

use crate::{
    ColorTarget, Crop, Deinterlace, Error, ErrorKind, Load, Rate, Result, Settings, TrackChoice,
};
use framestay_core::color::{Color, Matrix, Range};
use framestay_core::spatial::{Projection, Stereo};
use std::path::PathBuf;
use std::time::Duration;

/// How a [`VideoWriter`](super::VideoWriter) writes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriterOptions {
    /// The size, colour and encoding of the output, its route, and the choice and encoding of its audio. Those
    /// that are about reading a file, about models or about segments are refused.
    pub settings: Settings,
    /// What the pictures' numbers mean: PQ or HLG in BT.2020, or by default SDR in BT.709.
    pub input_color: ColorTarget,
    /// A file whose audio goes with the pictures, for as long as they last. It need not have video.
    pub audio: Option<PathBuf>,
    /// The time in that file which goes with the output's zero.
    pub audio_start: Duration,
    /// Whether an existing output may be replaced, once the new one is whole.
    pub overwrite: bool,
}

impl WriterOptions {
    pub(crate) fn color(&self) -> Color {
        let color = match self.input_color {
            ColorTarget::Hdr10 => Color::HDR10,
            ColorTarget::Hlg => Color::HLG,
            _ => Color::BT709,
        };
        Color { matrix: Matrix::Rgb, range: Range::Full, ..color }
    }

    /// The projection and the stereo layout that the pictures are said to have.
    pub(super) fn layout(&self) -> (Option<Projection>, Option<Stereo>) {
        let projection = self.settings.projection.and_then(|choice| choice.overrule(None));
        (projection, self.settings.stereo.and_then(|choice| choice.overrule(None)))
    }

    /// Refuses what would have no effect.
    pub(super) fn check(&self) -> Result<()> {
        let settings = &self.settings;
        let unfit = [
            (
                "models",
                settings.has_models()
                    || settings.background.is_some()
                    || settings.tile.is_some()
                    || settings.ai_device != Default::default(),
            ),
            (
                "subtitles",
                settings.burn_subtitles.is_some()
                    || !settings.subtitle_files.is_empty()
                    || settings.subtitle_encoding.is_some()
                    || matches!(settings.subtitle_tracks, TrackChoice::Only(_)),
            ),
            ("start or duration", settings.is_trimmed()),
            ("copy of a codec", settings.copies_video()),
            ("target size", matches!(settings.rate, Some(Rate::TargetSize(_)))),
            ("image sequence", settings.sequence),
            ("dates of an input", settings.keep_dates),
            (
                "title, timecode or reel",
                settings.title.is_some() || settings.timecode.is_some() || settings.reel.is_some(),
            ),
            ("speed", settings.changes_speed()),
            ("second frame rate", settings.fps.is_some() || settings.input_fps.is_some()),
            ("denoising or interpolation", settings.denoise.is_some() || settings.interpolate),
            ("automatic crop", settings.crop == Some(Crop::Auto)),
            ("preserve", settings.preserve),
            (
                "fields",
                settings.deinterlace != Deinterlace::Auto
                    || settings.detelecine
                    || settings.field_order.is_some(),
            ),
            (
                "decoder or video track",
                settings.decoder.is_some() || settings.video_track.is_some(),
            ),
            (
                "segments or lanes",
                settings.lanes.is_some()
                    || settings.segment_length.is_some()
                    || settings.load == Load::Full,
            ),
        ];
        let about_audio = settings.audio_codec.is_some()
            || settings.audio_bitrate.is_some()
            || settings.audio_rate.is_some()
            || settings.audio_channels.is_some()
            || settings.loudness.is_some()
            || matches!(settings.audio_tracks, TrackChoice::Only(_))
            || !self.audio_start.is_zero();

        let message = match unfit.into_iter().find(|(_, is_asked)| *is_asked) {
            Some((name, _)) => format!("a writer takes no {name}"),
            None if about_audio && self.audio.is_none() => {
                "the options for audio need a file to take it from".into()
            }
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::Usage, message))
    }
}
