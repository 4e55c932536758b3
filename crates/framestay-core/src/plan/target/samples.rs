//! The output's depth and chroma, and the profile that goes with them.

use super::impossible;
use crate::codec::{Codec, Container};
use crate::pixel::{Chroma, PixelFormat};
use crate::plan::{ENCODERS, PlanError, Request, SourceInfo};
use crate::profile::ProfileInfo;
use crate::settings::Settings;

/// Refuses a profile that the codec lacks, or that the depth or the chroma contradicts.
pub(super) fn check_profile(codec: Codec, settings: &Settings) -> Result<(), PlanError> {
    let Some(profile) = settings.profile else { return Ok(()) };
    let Some(ProfileInfo { pixel, .. }) = ProfileInfo::of(codec, profile) else {
        let names: Vec<_> =
            ProfileInfo::all_of(codec).map(|profile_info| profile_info.profile.name()).collect();
        return impossible(match names[..] {
            [] => format!("{codec} takes no profile; only prores and dnxhr do"),
            _ => format!("{codec} has no profile {profile}; it has {}", names.join(", ")),
        });
    };

    let asked = PixelFormat::planar(
        settings.chroma.unwrap_or(pixel.chroma),
        settings.depth.unwrap_or(pixel.depth),
    );
    if asked == pixel {
        Ok(())
    } else {
        impossible(format!("{codec} {profile} is {pixel}, not {asked}"))
    }
}

pub(super) fn choose(
    codec: Codec,
    source: &SourceInfo,
    hdr: bool,
    request: Request,
) -> Result<PixelFormat, PlanError> {
    let settings = request.settings;
    let has_alpha = wants_alpha(source, settings);
    let source = source.format.pixel;
    if let Some(profile_info) = settings.profile.and_then(|profile| ProfileInfo::of(codec, profile))
    {
        return Ok(profile_info.pixel);
    }

    let chroma = settings.chroma.unwrap_or(match (codec, source.chroma) {
        (Codec::Dnxhr, _) if settings.depth == Some(8) => Chroma::Yuv422,
        (Codec::Prores, _) if settings.makes_alpha() => Chroma::Yuv444,
        (Codec::Ffv1, chroma) | (Codec::Prores | Codec::Dnxhr, chroma @ Chroma::Yuv444) => chroma,
        (Codec::Prores | Codec::Dnxhr, _) => Chroma::Yuv422,
        _ => Chroma::Yuv420,
    });
    let can_keep_alpha =
        |depth| has_alpha && holds_alpha(codec, PixelFormat::planar(chroma, depth), request);
    let depth = settings.depth.unwrap_or(match codec {
        Codec::Ffv1 => source.depth,
        Codec::Prores => 10,
        Codec::Dnxhr if chroma == Chroma::Yuv444 => 10,
        _ if hdr => 10,
        Codec::H264 => 8, // Few devices play deeper H.264.
        Codec::Vp9 if can_keep_alpha(8) => 8,
        _ if source.depth > 8 => 10,
        _ => 8,
    });

    let pixel = PixelFormat::planar(chroma, depth);
    if !is_written(codec, pixel, settings) {
        return impossible(format!(
            "no encoder writes {pixel} {codec}; choose another depth, chroma or codec"
        ));
    }
    Ok(pixel)
}

/// Whether the pictures have transparency. A mask takes the place of the source's own.
pub(super) fn wants_alpha(source: &SourceInfo, settings: &Settings) -> bool {
    if settings.mask.is_some() { settings.makes_alpha() } else { source.has_alpha }
}

/// Whether the output has a place for transparency.
pub(super) fn holds_alpha(codec: Codec, pixel: PixelFormat, request: Request) -> bool {
    let in_matroska = request.sink.container().is_some_and(Container::is_matroska);
    match (codec, pixel.chroma, pixel.depth) {
        // Browsers play no other VP9 with alpha.
        (Codec::Vp9, Chroma::Yuv420, 8) => in_matroska,
        (Codec::Png, ..) => true,
        // FFmpeg has no formats with alpha for the rest.
        (Codec::Ffv1, _, 8 | 9 | 10 | 16) => in_matroska,
        (Codec::Ffv1, Chroma::Yuv422 | Chroma::Yuv444, 12) => in_matroska,
        _ => profile_info(codec, pixel, request.settings).is_some_and(ProfileInfo::holds_alpha),
    }
}

/// The profile that is asked for, or else the usual one, if it holds these samples.
pub(super) fn profile_info(
    codec: Codec,
    pixel: PixelFormat,
    settings: &Settings,
) -> Option<ProfileInfo> {
    let is_allowed = |profile_info: &ProfileInfo| {
        settings.profile.is_none_or(|asked| asked == profile_info.profile)
    };
    ProfileInfo::all_of(codec).filter(is_allowed).find(|profile_info| profile_info.pixel == pixel)
}

pub(super) fn is_written(codec: Codec, pixel: PixelFormat, settings: &Settings) -> bool {
    let mut variants = ENCODERS.iter().filter_map(|row| row.variant(codec));
    match ProfileInfo::all_of(codec).next() {
        Some(_) => profile_info(codec, pixel, settings).is_some(),
        None => variants.any(|variant| variant.takes(pixel)),
    }
}
