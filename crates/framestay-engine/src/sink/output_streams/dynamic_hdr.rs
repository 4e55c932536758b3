//! Whether an output keeps the Dolby Vision and the HDR10+ of its frames. Each is kept where it is still true of the
//! pictures, and where the codec has a place for it.

use super::{Choice, Metadata};
use crate::source::VideoInput;
use framestay_av::HDR10_PLUS_BESIDE_PACKETS;
use framestay_core::codec::{Codec, Container};
use framestay_core::color::{Color, Transfer};
use framestay_core::dynamic_hdr::DolbyVisionRecord;
use framestay_core::pixel::Chroma;
use framestay_core::plan::Target;
use framestay_core::settings::Settings;

const RESUMED: &str = "the finished segments were made by a version that did not keep such metadata; --restart would keep it";

/// What an output keeps. Each error is the reason why it does not.
pub struct KeptHdr {
    /// The track's record, whose level is still open.
    pub dolby_vision: Result<DolbyVisionRecord, String>,
    pub hdr10_plus: Result<(), String>,
}

impl KeptHdr {
    pub fn new(
        video: &VideoInput,
        settings: &Settings,
        target: &Target,
        container: Container,
    ) -> Self {
        let is_true = match why_untrue(video, settings, target) {
            Some(reason) => Err(reason),
            None if video.survey.ignores_dynamic_hdr => Err(RESUMED.into()),
            None => Ok(()),
        };
        Self {
            dolby_vision: is_true.clone().and_then(|()| record(video, target)),
            hdr10_plus: is_true.and_then(|()| place_for_hdr10_plus(target.codec, container)),
        }
    }
}

/// The reason why metadata that describes the source's light does not describe the output's, if there is one.
pub fn why_untrue(video: &VideoInput, settings: &Settings, target: &Target) -> Option<String> {
    let before = video.source.color();
    let after = target.format.color;
    let step = if settings.lut.is_some() {
        "the LUT changes the colours"
    } else if before.transfer.is_hdr() && !after.transfer.is_hdr() {
        "the picture is tone-mapped to SDR"
    } else if (before.transfer, before.primaries) != (after.transfer, after.primaries) {
        "the colours are converted"
    } else if settings.mask.is_some() {
        "the mask replaces part of the picture"
    } else {
        return None;
    };
    Some(format!("{step}, which makes that untrue"))
}

fn record(video: &VideoInput, target: &Target) -> Result<DolbyVisionRecord, String> {
    let Color { transfer, matrix, range, .. } = target.format.color;
    let before = video.source.color();
    let pixel = target.format.pixel;
    if !matches!(video.dolby_vision.map(|kind| kind.profile), Some(5 | 7 | 8 | 10 | 20)) {
        return Err("only profiles 5, 7, 8, 10 and 20 are carried over".into());
    }
    if let Some(obstacle) = video.dolby_vision_obstacle {
        return Err(obstacle.into());
    }
    if !video.has_rpus() {
        return Err("the video's first frames do not have its metadata".into());
    }

    let profile = match target.codec {
        Codec::Hevc => 8,
        Codec::Av1 => 10,
        other => return Err(format!("{other} has no place for it, as hevc and av1 have")),
    };
    if (pixel.depth, pixel.chroma) != (10, Chroma::Yuv420) {
        return Err(format!("it needs 10-bit 4:2:0, and the output is {pixel}"));
    }
    if (matrix, range) != (before.matrix, before.range) {
        return Err("the samples get another range or matrix, which makes that untrue".into());
    }
    let compatibility = match transfer {
        Transfer::Pq => 1,
        Transfer::Hlg => 4,
        _ => 2,
    };
    Ok(DolbyVisionRecord {
        profile,
        level: 0,
        compatibility,
        has_enhancement_layer: false,
        compression: 0,
    })
}

fn place_for_hdr10_plus(codec: Codec, container: Container) -> Result<(), String> {
    match codec {
        Codec::H264 | Codec::Hevc | Codec::Av1 => Ok(()),
        Codec::Vp9 if !container.is_matroska() => {
            Err("with vp9, only .webm and .mkv have a place for it".into())
        }
        Codec::Vp9 if HDR10_PLUS_BESIDE_PACKETS => Ok(()),
        Codec::Vp9 => Err("FFmpeg before 6.1 cannot write it beside vp9".into()),
        other => Err(format!("{other} has no place for it, as hevc and av1 have")),
    }
}

impl Choice<'_> {
    pub(super) fn add_dynamic_hdr(
        &mut self,
        video: &VideoInput,
        target: &Target,
        metadata: &mut Metadata,
    ) {
        // A copy has all that its frames had.
        if self.settings.copies_video() {
            return;
        }
        let kept = KeptHdr::new(video, self.settings, target, self.container);
        match (video.dolby_vision, kept.dolby_vision) {
            (Some(kind), Ok(record)) => {
                metadata.dolby_vision = Some(record);
                self.note_limits(kind.profile);
            }
            (Some(kind), Err(reason)) => {
                self.left_out.add(format_args!("Dolby Vision (profile {})", kind.profile), reason)
            }
            (None, _) => {}
        }
        if let Err(reason) = kept.hdr10_plus
            && video.has_hdr10_plus()
        {
            self.left_out.add("HDR10+ metadata", reason);
        }
    }

    /// Tells of what is lost although the Dolby Vision of this `profile` is kept.
    fn note_limits(&mut self, profile: u8) {
        if profile == 7 {
            self.left_out.add(
                "Dolby Vision's enhancement layer",
                "profile 7 becomes 8.1, which has one layer",
            );
        }
        if matches!(self.container, Container::Ts | Container::Webm) {
            let container = self.container;
            self.left_out.note(format_args!(
                "the frames keep their Dolby Vision, but a .{container} file does not say so, and most players need \
                 that; use .mp4 or .mkv"
            ));
        }
    }
}
