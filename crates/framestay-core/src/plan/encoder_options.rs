//! Quality, rate and effort in each encoder's own terms, as FFmpeg options.

use super::{EncoderSetup, Target};
use crate::codec::Codec;
use crate::pixel::PixelFormat;
use crate::settings::{Effort, Encoder, Rate, Settings};
use crate::time::Fraction;

/// FFmpeg's `FF_QP2LAMBDA`: the unit of `global_quality` when the `qscale` flag is set.
const LAMBDA_PER_STEP: f32 = 118.0;

/// Frames between keyframes, which is x264's default. Several encoders' defaults are 12 or none.
const KEYFRAME_INTERVAL: u32 = 250;

/// The frames a second that SVT-AV1 opens for.
const SVT_AV1_RATES: (i32, i32) = (1, 240);

type Options = Vec<(&'static str, String)>;

/// The default and the highest rate factor of a codec, or `None` if it has no rate control.
pub(super) fn rate_factors(codec: Codec) -> Option<(f32, f32)> {
    match codec {
        Codec::H264 => Some((23.0, 51.0)),
        Codec::Hevc => Some((24.0, 51.0)),
        Codec::Av1 | Codec::Vp9 => Some((31.0, 63.0)),
        Codec::Prores | Codec::Dnxhr | Codec::Ffv1 => None,
    }
}

pub(super) fn options(
    encoder: Encoder,
    target: &Target,
    pixel: PixelFormat,
    settings: &Settings,
) -> Options {
    let codec = target.codec;
    let mut options: Options =
        fixed(encoder, codec, pixel).iter().map(|&(key, value)| (key, value.into())).collect();
    // FFmpeg numbers a codec's profiles alike for all its encoders.
    options.extend(target.grade.map(|grade| ("profile", grade.number.to_string())));
    options.extend(effort(encoder, settings.effort).map(|(key, value)| (key, value.into())));
    if target.fields.is_some() && matches!(encoder, Encoder::X264 | Encoder::Prores) {
        options.push(("flags", "+ildct+ilme".into()));
    }

    if let Some((default, highest)) = rate_factors(codec) {
        options.push(("g", KEYFRAME_INTERVAL.to_string()));
        options.extend(match settings.rate.unwrap_or(Rate::Crf(default)) {
            Rate::Crf(factor) => quality(encoder, codec, factor, highest),
            Rate::Bitrate(bitrate) => vec![("b", bitrate.0.to_string())],
        });
    }
    options
}

impl EncoderSetup {
    /// Its options, with as many threads as it would take on a machine of so many `cores`.
    pub fn options_for(&self, cores: Option<usize>) -> Options {
        let mut options = self.options.clone();
        let Some(cores) = cores else { return options };
        match self.encoder {
            Encoder::X264 => options.push(("threads", (cores * 3 / 2).to_string())),
            Encoder::X265 => {
                let parameters = options.iter_mut().filter(|(key, _)| *key == "x265-params");
                parameters.for_each(|(_, value)| *value += &format!(":pools={cores}"));
            }
            _ => options.push(("threads", cores.to_string())),
        }
        options
    }

    /// The frame rate to tell it of, for video of this `rate`. Where that is another, the bitrate among
    /// its `options` is changed so that each frame gets the same bits.
    pub fn rate_to_tell(&self, rate: Fraction, options: &mut Options) -> Fraction {
        let (least, most) = SVT_AV1_RATES;
        let nearest = rate.value().clamp(least.into(), most.into());
        if self.encoder != Encoder::SvtAv1 || nearest == rate.value() {
            return rate;
        }
        for (_, value) in options.iter_mut().filter(|(key, _)| *key == "b") {
            let bitrate = value.parse().unwrap_or(0.0) * nearest / rate.value();
            *value = bitrate.round().to_string();
        }
        Fraction::new(nearest as i32, 1).unwrap_or(rate)
    }
}

fn fixed(
    encoder: Encoder,
    codec: Codec,
    pixel: PixelFormat,
) -> &'static [(&'static str, &'static str)] {
    match (encoder, codec) {
        // What archives ask for: version 3, every frame by itself, and a checksum on each slice.
        (Encoder::Ffv1, _) => &[("level", "3"), ("g", "1"), ("slicecrc", "1")],
        // Otherwise its AVX-512 code lets stale memory sway the rate, and no two runs are alike.
        (Encoder::X264, _) => &[("x264-params", "cpu-independent=1")],
        // Its note of its own settings, threads included, would make the headers differ between segments.
        (Encoder::X265, _) => &[("x265-params", "log-level=error:info=0")],
        (Encoder::Libvpx, _) => &[("deadline", "good"), ("row-mt", "1")],
        // It would choose Main, and leave out the 8x8 transform. For 4:4:4 it overrides this itself.
        (Encoder::Nvenc, Codec::H264) => &[("rc", "vbr"), ("profile", "high")],
        (Encoder::Nvenc, _) => &[("rc", "vbr")],
        // Some versions of these choose the 8-bit profile whatever they are given.
        (Encoder::Qsv | Encoder::Amf | Encoder::VideoToolbox, Codec::Hevc) if pixel.depth > 8 => {
            &[("profile", "main10")]
        }
        (Encoder::MediaFoundation, _) => &[("hw_encoding", "1")],
        _ => &[],
    }
}

fn effort(encoder: Encoder, effort: Effort) -> Option<(&'static str, &'static str)> {
    let (key, [fast, balanced, best]) = match encoder {
        Encoder::X264 | Encoder::X265 | Encoder::Qsv => ("preset", ["veryfast", "medium", "slow"]),
        Encoder::SvtAv1 => ("preset", ["10", "8", "5"]),
        Encoder::Libvpx => ("cpu-used", ["5", "3", "1"]),
        Encoder::Nvenc => ("preset", ["p2", "p5", "p7"]),
        Encoder::Amf => ("quality", ["speed", "balanced", "quality"]),
        Encoder::Vaapi => ("compression_level", ["7", "4", "1"]),
        Encoder::VideoToolbox => ("prio_speed", ["1", "0", "0"]),
        Encoder::MediaFoundation => ("compression_level", ["0", "50", "100"]),
        Encoder::Ffv1 => ("coder", ["rice", "range_def", "range_tab"]),
        Encoder::Prores | Encoder::ProresGpu | Encoder::Dnxhr => return None,
    };
    let value = match effort {
        Effort::Fast => fast,
        Effort::Balanced => balanced,
        Effort::Best => best,
    };
    Some((key, value))
}

/// The nearest thing that each encoder has to a constant rate factor.
fn quality(encoder: Encoder, codec: Codec, factor: f32, highest: f32) -> Options {
    // Most of these read zero as "not set".
    let on_scale = |top: f32| (factor / highest * top).round().max(1.0);
    let quantiser =
        on_scale(if matches!(codec, Codec::Av1 | Codec::Vp9) { 255.0 } else { 51.0 }).to_string();
    let percent = 101.0 - on_scale(100.0);
    let no_bitrate = ("b", "0".to_owned());

    match encoder {
        Encoder::X264 | Encoder::X265 => vec![("crf", factor.to_string())],
        Encoder::SvtAv1 => vec![("crf", on_scale(63.0).to_string())],
        Encoder::Libvpx => vec![("crf", factor.round().to_string()), no_bitrate],
        Encoder::Nvenc => vec![("cq", on_scale(51.0).to_string()), no_bitrate],
        Encoder::Qsv => vec![("global_quality", on_scale(51.0).to_string())],
        Encoder::Vaapi => vec![("rc_mode", "CQP".into()), ("global_quality", quantiser)],
        Encoder::Amf => {
            let frame_types = ["qp_i", "qp_p", "qp_b"].map(|key| (key, quantiser.clone()));
            [("rc", "cqp".into())].into_iter().chain(frame_types).collect()
        }
        Encoder::VideoToolbox => {
            vec![
                ("flags", "+qscale".into()),
                ("global_quality", (percent * LAMBDA_PER_STEP).to_string()),
            ]
        }
        Encoder::MediaFoundation => {
            vec![("rate_control", "quality".into()), ("quality", percent.to_string())]
        }
        Encoder::Prores | Encoder::ProresGpu | Encoder::Dnxhr | Encoder::Ffv1 => Vec::new(),
    }
}
