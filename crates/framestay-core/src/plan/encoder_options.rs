//! Quality, rate and effort in each encoder's own terms, as FFmpeg options.

mod quality;

pub(super) use quality::highest_crf;

use super::{EncoderSetup, Job, Vendor};
use crate::codec::Codec;
use crate::pixel::PixelFormat;
use crate::settings::{Bitrate, Effort, Encoder, Rate};
use crate::size::Size;
use crate::time::Fraction;
use std::time::Duration;

/// Frames between keyframes, which is x264's default. Several encoders' defaults are 12 or none.
const KEYFRAME_INTERVAL: u32 = 250;

/// The frames that wait for x264's lookahead: from its own choice, to as many as gain anything, within so many pixels.
const X264_QUEUE: std::ops::RangeInclusive<u64> = 4..=24;
const X264_QUEUED_PIXELS: u64 = 50_000_000;

/// The frames a second that SVT-AV1 opens for.
const SVT_AV1_RATES: (i32, i32) = (1, 240);

/// The option that stands in a journal for the transparency of VP9 and FFV1.
const ALPHA_OPTION: &str = "pixel_format";

type Options = Vec<(&'static str, String)>;

/// The options of `encoder` on `gpu`, for frames of `pixel`.
pub(super) fn options(
    job: Job,
    encoder: Encoder,
    gpu: Option<usize>,
    pixel: PixelFormat,
) -> Options {
    let target = job.target;
    let codec = job.target.codec;
    let vendor = gpu.map(|gpu| job.machine.gpus[gpu].vendor);
    let mut options: Options =
        fixed(encoder, codec, pixel).iter().map(|&(key, value)| (key, value.into())).collect();
    // FFmpeg numbers a codec's profiles alike for all its encoders.
    options.extend(
        target.profile_info.map(|profile_info| ("profile", profile_info.number.to_string())),
    );
    let effort = effort(encoder, vendor, job.settings.effort);
    options.extend(effort.map(|(key, value)| (key, value.into())));
    if target.fields.is_some() && matches!(encoder, Encoder::X264 | Encoder::Prores) {
        options.push(("flags", "+ildct+ilme".into()));
    }

    if target.alpha && codec != Codec::Prores {
        options.push((ALPHA_OPTION, pixel.name_with_alpha()));
    }
    // A second libvpx codes the alpha, and its keyframes must fall where the picture's do.
    if target.alpha && codec == Codec::Vp9 {
        options.push(("keyint_min", KEYFRAME_INTERVAL.to_string()));
    }

    if highest_crf(codec).is_some() {
        options.push(("g", KEYFRAME_INTERVAL.to_string()));
        options.extend(match job.settings.rate {
            Some(Rate::Bitrate(bitrate)) => vec![("b", bitrate.0.to_string())],
            Some(Rate::Crf(crf)) => quality::options(job, encoder, crf),
            // A job settles a target size before it encodes, and only its plan comes here.
            Some(Rate::TargetSize(_)) | None => {
                quality::options(job, encoder, quality::DEFAULT_CRF)
            }
        });
        if let Some(cap) = job.settings.max_bitrate {
            add_cap(&mut options, encoder, cap);
        }
        if job.request().keyframe_interval().is_some() {
            for &(key, value) in fixed_keyframes(encoder) {
                set(&mut options, key, value);
            }
        }
    }
    options
}

/// Whether `encoder` can keep to a cap at this `rate`. Most hardware has constant quality only as a fixed quantiser.
pub(super) fn can_cap(encoder: Encoder, rate: Option<Rate>) -> bool {
    use Encoder::{Amf, MediaFoundation, Qsv, Vaapi, VideoToolbox};
    matches!(rate, Some(Rate::Bitrate(_)))
        || !matches!(encoder, Amf | MediaFoundation | Qsv | Vaapi | VideoToolbox)
}

/// The buffer holds a second. It starts about as full as encoders leave it, so that segments can follow each other.
fn add_cap(options: &mut Options, encoder: Encoder, Bitrate(cap): Bitrate) {
    // Of a cap, libvpx's constant quality knows only a mean, which it takes from the bitrate.
    if encoder == Encoder::Libvpx && options.iter().any(|(key, _)| *key == "crf") {
        set(options, "b", &(cap * 3 / 4).to_string());
    }
    set(options, "maxrate", &cap.to_string());
    set(options, "bufsize", &cap.to_string());
    set(options, "rc_init_occupancy", &(cap * 3 / 5).to_string());
}

/// The options that make a forced keyframe close its GOP, and that keep an encoder from adding its own.
fn fixed_keyframes(encoder: Encoder) -> &'static [(&'static str, &'static str)] {
    match encoder {
        Encoder::X264 => &[("forced-idr", "1"), ("sc_threshold", "0")],
        Encoder::X265 => &[("forced-idr", "1"), ("x265-params", "scenecut=0:open-gop=0")],
        Encoder::Nvenc => &[("forced-idr", "1"), ("no-scenecut", "1")],
        Encoder::Qsv | Encoder::Amf => &[("forced_idr", "1")],
        Encoder::H264Gpu | Encoder::HevcGpu | Encoder::Registered(_) => &[("sc_threshold", "0")],
        _ => &[],
    }
}

/// Gives an option a value. An encoder's list of its own parameters grows by it.
fn set<Key: AsRef<str> + PartialEq>(options: &mut Vec<(Key, String)>, key: Key, value: &str) {
    match options.iter_mut().find(|(known, _)| *known == key) {
        Some((_, list)) if key.as_ref().ends_with("-params") => *list += &format!(":{value}"),
        Some((_, old)) => *old = value.into(),
        None => options.push((key, value.into())),
    }
}

impl EncoderSetup {
    /// Whether VP9 or FFV1 keeps transparency under these `stored` options, each of which is `key=value`.
    pub fn stores_alpha(stored: &[String]) -> bool {
        stored.iter().any(|option| option.split('=').next() == Some(ALPHA_OPTION))
    }

    /// Takes the options that `stored` segments were made with, which another release may have chosen. Only
    /// numbers may differ from the planned ones, since other values can name files.
    pub(super) fn restore_options(&mut self, stored: &[String]) {
        let restore = |option: &String| {
            let (key, value) = option.split_once('=')?;
            let (key, planned) = self.options.iter().find(|(known, _)| *known == key)?;
            let are_numbers = [value, planned].iter().all(|text| text.parse::<f64>().is_ok());
            (value == planned || are_numbers).then(|| (*key, value.to_owned()))
        };
        if let Some(options) = stored.iter().map(restore).collect() {
            self.options = options;
        }
    }

    /// The encoder's options, with as many threads as it would take on a machine of so many `cores`.
    pub fn options_for(&self, cores: Option<usize>) -> Options {
        let mut options = self.options.clone();
        let Some(cores) = cores else { return options };
        match self.encoder {
            Encoder::X264 => options.push(("threads", (cores * 3 / 2).to_string())),
            Encoder::X265 => {
                let parameters = options.iter_mut().filter(|(key, _)| *key == "x265-params");
                for (_, value) in parameters {
                    *value += &format!(":pools={cores}");
                }
            }
            _ => options.push(("threads", cores.to_string())),
        }
        options
    }

    /// Lengthens, among its `options`, the queue before the lookahead of an x264 that is alone with pictures of this
    /// `size`. With the usual few frames its threads wait for each other, where other lanes would fill the gaps. No
    /// byte of the video changes.
    pub fn queue_ahead(size: Size, options: &mut Options) {
        let frames =
            (X264_QUEUED_PIXELS / size.area().max(1)).clamp(*X264_QUEUE.start(), *X264_QUEUE.end());
        for (_, value) in options.iter_mut().filter(|(key, _)| *key == "x264-params") {
            *value += &format!(":sync-lookahead={frames}");
        }
    }

    /// Makes the GOP among its `options` long enough for keyframes that are forced every `interval`, at this frame `rate`.
    pub fn leave_room_for(&self, interval: Duration, rate: Fraction, options: &mut Options) {
        // A varying rate may be so many times its mean.
        const RATE_MARGIN: f64 = 4.0;
        // Some versions of SVT-AV1 cannot be given a keyframe, and some of libvpx put in their own.
        let frames = (interval.as_secs_f64() * rate.value()).ceil();
        let longest = if self.encoder == Encoder::SvtAv1 { frames } else { RATE_MARGIN * frames };
        set(options, "g", &longest.to_string());
        if self.encoder == Encoder::Libvpx {
            set(options, "keyint_min", &longest.to_string());
        }
    }

    /// The planner's `options` for an encoder, overridden by the user's `own`.
    pub fn with_own<'a>(options: &Options, own: &'a [(String, String)]) -> Vec<(&'a str, String)> {
        let mut options: Vec<(&str, String)> = options.clone();
        for (key, value) in own {
            set(&mut options, key, value);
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
        // It would choose Baseline, and in other scenarios it may drop frames.
        (Encoder::MediaFoundation, Codec::H264) => {
            &[("hw_encoding", "1"), ("scenario", "camera_record"), ("profile", "100")]
        }
        (Encoder::MediaFoundation, _) => &[("hw_encoding", "1"), ("scenario", "camera_record")],
        _ => &[],
    }
}

fn effort(
    encoder: Encoder,
    vendor: Option<Vendor>,
    effort: Effort,
) -> Option<(&'static str, &'static str)> {
    let (key, [fast, balanced, best]) = match encoder {
        Encoder::X264 | Encoder::X265 | Encoder::Qsv => ("preset", ["veryfast", "medium", "slow"]),
        Encoder::SvtAv1 => ("preset", ["10", "8", "5"]),
        Encoder::Libvpx => ("cpu-used", ["5", "3", "1"]),
        Encoder::Nvenc => ("preset", ["p2", "p5", "p7"]),
        Encoder::Amf => ("quality", ["speed", "balanced", "quality"]),
        // Mesa reads the level's second and third bits as speed, balance or quality.
        Encoder::Vaapi if vendor == Some(Vendor::Amd) => ("compression_level", ["0", "2", "4"]),
        Encoder::Vaapi => ("compression_level", ["7", "4", "1"]),
        Encoder::VideoToolbox => ("prio_speed", ["1", "0", "0"]),
        Encoder::MediaFoundation => ("compression_level", ["0", "50", "100"]),
        Encoder::Ffv1 => ("coder", ["rice", "range_def", "range_tab"]),
        Encoder::H264Gpu | Encoder::HevcGpu | Encoder::Registered(_) => {
            ("effort", ["fast", "balanced", "best"])
        }
        Encoder::Prores | Encoder::ProresGpu | Encoder::Dnxhr | Encoder::Image => return None,
    };
    let value = match effort {
        Effort::Fast => fast,
        Effort::Balanced => balanced,
        Effort::Best => best,
    };
    Some((key, value))
}
