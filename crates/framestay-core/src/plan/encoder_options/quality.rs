//! One scale of quality for all encoders, which is x264's constant rate factor.
//!
//! `docs/hardware.md` says how each curve was found.

use super::Options;
use crate::codec::Codec;
use crate::plan::Job;
use crate::settings::Encoder;

pub const DEFAULT_CRF: f32 = 23.0;

/// An encoder's own numbers for the quality that x264 has at each of [`X264`]'s.
type Curve = [f32; 8];

const X264: Curve = [0.0, 12.0, 18.0, 23.0, 28.0, 35.0, 43.0, 51.0];
const X265: Curve = [0.0, 12.0, 19.0, 24.0, 29.0, 36.0, 43.0, 51.0];
const SVT_AV1: Curve = [0.0, 12.0, 28.0, 39.0, 51.0, 61.0, 63.0, 63.0];
const LIBVPX: Curve = [0.0, 12.0, 25.0, 35.0, 44.0, 57.0, 63.0, 63.0];
const NVENC: Curve = [0.0, 18.0, 24.0, 29.0, 34.0, 41.0, 49.0, 51.0];
const NVENC_AV1: Curve = [0.0, 23.0, 31.0, 37.0, 43.0, 52.0, 63.0, 63.0];
/// A fixed quantiser of H.264 or HEVC, and a fixed index of VP9's or AV1's.
const QP: Curve = [0.0, 14.0, 21.0, 26.0, 30.0, 37.0, 43.0, 51.0];
const QINDEX: Curve = [0.0, 25.0, 61.0, 96.0, 133.0, 184.0, 234.0, 255.0];

/// The most that FFmpeg passes on to Quick Sync, and to any NVENC before 7.1.
const H264_HIGHEST: f32 = 51.0;

/// FFmpeg's `FF_QP2LAMBDA`: the unit of `global_quality` when the `qscale` flag is set.
const LAMBDA_PER_STEP: f32 = 118.0;

/// About what H.264 spends on a pixel in a second at the default. Six steps of the scale halve it.
const BITS_PER_PIXEL_SECOND: f64 = 3.0;

/// The highest rate factor that a codec is given, or `None` if it has no rate control.
pub fn highest_crf(codec: Codec) -> Option<f32> {
    match codec {
        Codec::H264 | Codec::Hevc => Some(51.0),
        // Their own scales reach this far, and stored jobs name such numbers.
        Codec::Av1 | Codec::Vp9 => Some(63.0),
        _ => None,
    }
}

/// The options with which `encoder` comes nearest to x264's quality at `crf`.
pub fn options(job: Job, encoder: Encoder, crf: f32) -> Options {
    let has_qindex = matches!(job.target.codec, Codec::Av1 | Codec::Vp9);
    // Most of these read zero as "not set".
    let whole = |curve| along(curve, crf).round().max(1.0);
    let quantiser = whole(if has_qindex { QINDEX } else { QP });
    let percent = 101.0 - (crf / H264_HIGHEST * 100.0).round().max(1.0);
    let no_bitrate = ("b", "0".to_owned());

    match encoder {
        Encoder::X264 | Encoder::H264Gpu | Encoder::HevcGpu | Encoder::Registered(_) => {
            vec![("crf", crf.min(H264_HIGHEST).to_string())]
        }
        Encoder::X265 => vec![("crf", along(X265, crf).to_string())],
        Encoder::SvtAv1 => vec![("crf", whole(SVT_AV1).to_string())],
        Encoder::Libvpx => vec![("crf", along(LIBVPX, crf).round().to_string()), no_bitrate],
        Encoder::Nvenc => {
            let mut level = whole(if has_qindex { NVENC_AV1 } else { NVENC });
            if !job.machine.ffmpeg.is_7_1_or_later {
                level = level.min(H264_HIGHEST);
            }
            vec![("cq", level.to_string()), no_bitrate]
        }
        Encoder::Qsv if job.target.codec == Codec::Vp9 => {
            vec![("global_quality", quantiser.min(H264_HIGHEST).to_string())]
        }
        Encoder::Qsv => vec![("global_quality", whole(X264).to_string())],
        Encoder::Vaapi => {
            vec![("rc_mode", "CQP".into()), ("global_quality", quantiser.to_string())]
        }
        Encoder::Amf => {
            let frame_types = ["qp_i", "qp_p", "qp_b"].map(|key| (key, quantiser.to_string()));
            [("rc", "cqp".into())].into_iter().chain(frame_types).collect()
        }
        Encoder::VideoToolbox => {
            let quality = (percent * LAMBDA_PER_STEP).to_string();
            vec![("flags", "+qscale".into()), ("global_quality", quality)]
        }
        Encoder::MediaFoundation => {
            // A driver that has no quality mode goes by the bitrate, and FFmpeg's own is 200 kb/s.
            let usual = job.target.format.size.area() as f64 * BITS_PER_PIXEL_SECOND;
            let bitrate = usual * f64::from((DEFAULT_CRF - crf) / 6.0).exp2();
            vec![
                ("rate_control", "quality".into()),
                ("quality", percent.to_string()),
                ("b", bitrate.min(i32::MAX.into()).round().to_string()),
            ]
        }
        Encoder::Prores | Encoder::ProresGpu | Encoder::Dnxhr | Encoder::Ffv1 | Encoder::Image => {
            Vec::new()
        }
    }
}

/// The curve's value at `crf`, on a straight line between its neighbours.
fn along(curve: Curve, crf: f32) -> f32 {
    let after = X264.partition_point(|&point| point < crf).clamp(1, X264.len() - 1);
    let before = after - 1;
    let share = ((crf - X264[before]) / (X264[after] - X264[before])).min(1.0);
    curve[before] + share * (curve[after] - curve[before])
}
