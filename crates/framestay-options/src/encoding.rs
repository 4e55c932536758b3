//! The options that say how video is encoded.

use crate::or_plugin::OrPlugin;
use crate::{ConstantRate, Defaults, fill, set};
use clap::Args;
use framestay::{
    Bitrate, Chroma, Codec, ColorTarget, Effort, Encoder, OutputPrimaries, Profile, Rate, Settings,
    parse_time,
};
use std::time::Duration;

/// What only a job that makes video takes.
#[derive(Args)]
pub struct Encoding {
    /// For archives: lossless FFV1 unless a codec is named; correct nothing, and keep fields, pixel aspect, rotation tag and pixel format
    #[arg(long, help_heading = "Picture")]
    preserve: bool,

    #[command(flatten)]
    pub(crate) constant_rate: ConstantRate,

    /// Keep the source's kind of colour, or convert it [default: keep]
    #[arg(long, value_parser = one_of!(ColorTarget), help_heading = "Colour")]
    color: Option<ColorTarget>,

    /// Convert SDR output to these primaries [default: the source's; bt709 from HDR]
    #[arg(long, value_parser = one_of!(OutputPrimaries), help_heading = "Colour")]
    primaries: Option<OutputPrimaries>,

    /// 'copy' encodes no video [default: h264, or hevc for HDR; vp9 in WebM]
    #[arg(long, value_parser = one_of!(Codec), help_heading = "Encoding")]
    codec: Option<Codec>,

    /// The quality of prores (proxy, lt, standard, hq, 4444) or dnxhr (lb, sq, hq, hqx, 444)
    #[arg(long, value_parser = one_of!(Profile), hide_possible_values = true, help_heading = "Encoding")]
    profile: Option<Profile>,

    /// Bits per sample: 8, 10 or 12 [default: by codec and source]
    #[arg(long, value_name = "BITS", help_heading = "Encoding")]
    depth: Option<u8>,

    /// Chroma subsampling [default: 420; by the source for prores, dnxhr and ffv1]
    #[arg(long, value_parser = one_of!(Chroma), help_heading = "Encoding")]
    chroma: Option<Chroma>,

    /// Constant quality; lower is better [default: 23, on x264's scale for every encoder]
    #[arg(long, value_name = "N", help_heading = "Encoding")]
    crf: Option<f32>,

    /// Average bits per second, such as 8M, in place of constant quality
    #[arg(long, value_name = "RATE", conflicts_with = "crf", help_heading = "Encoding")]
    bitrate: Option<Bitrate>,

    /// The most bits per second, such as 6M, through a buffer of one second
    #[arg(long, value_name = "RATE", help_heading = "Encoding")]
    max_bitrate: Option<Bitrate>,

    /// A keyframe every so many seconds, and no others [default: 2 for HLS and DASH]
    #[arg(long, value_name = "SECONDS", value_parser = parse_time, help_heading = "Encoding")]
    keyframe_interval: Option<Duration>,

    /// One of FFmpeg's options for the encoder, such as profile=main; repeat it for several
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_option, help_heading = "Encoding")]
    encoder_option: Vec<(String, String)>,

    /// Time spent on a smaller file [default: balanced]
    #[arg(long, value_parser = one_of!(Effort), help_heading = "Encoding")]
    effort: Option<Effort>,

    /// Force an encoder, or a plug-in's as plugin:NAME
    #[arg(long, value_parser = OrPlugin(one_of!(Encoder)), help_heading = "Route")]
    encoder: Option<Encoder>,
}

fn parse_option(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, like profile=main")?;
    Ok((key.into(), value.into()))
}

impl Encoding {
    /// Drops the defaults that these flags contradict, or a preset that `keeps_pictures`.
    pub fn overrule(&self, keeps_pictures: bool, defaults: &mut Defaults) {
        let preserves = keeps_pictures || self.preserve || self.codec == Some(Codec::Copy);
        if self.codec == Some(Codec::Copy) {
            defaults.drop_picture_options();
        }
        if preserves {
            defaults.picture = None;
            defaults.tonemap = None;
        }
        if preserves || self.encoder.is_some_and(Encoder::is_hardware) {
            defaults.hwaccel = None;
        }
    }

    pub fn apply_defaults(&self, settings: &mut Settings, defaults: &Defaults) {
        if !settings.copies_video() {
            fill(&mut settings.effort, defaults.effort);
        }
    }

    pub fn apply(&self, settings: &mut Settings) {
        if self.codec.is_some() {
            settings.profile = None;
        }
        let has_fixed_quality = self.profile.is_some()
            || self.preserve
            || matches!(self.codec, Some(Codec::Prores | Codec::Dnxhr | Codec::Ffv1));
        if has_fixed_quality {
            settings.rate = None;
        }
        if has_fixed_quality
            || self.bitrate.zip(settings.max_bitrate).is_some_and(|(mean, cap)| mean.0 > cap.0)
        {
            settings.max_bitrate = None;
        }
        settings.preserve |= self.preserve;
        self.constant_rate.apply(settings);
        set(&mut settings.color, self.color);
        set(&mut settings.primaries, self.primaries);
        set(&mut settings.codec, self.codec);
        set(&mut settings.profile, self.profile);
        set(&mut settings.depth, self.depth);
        set(&mut settings.chroma, self.chroma);
        set(&mut settings.rate, self.crf.map(Rate::Crf).or(self.bitrate.map(Rate::Bitrate)));
        set(&mut settings.max_bitrate, self.max_bitrate);
        set(&mut settings.keyframe_interval, self.keyframe_interval);
        set(&mut settings.effort, self.effort);
        set(&mut settings.encoder, self.encoder);
        settings.encoder_options.extend_from_slice(&self.encoder_option);
    }
}
