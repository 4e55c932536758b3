//! The options of every job that reads video and makes pictures.

use crate::models::Models;
use crate::moment::Moment;
use crate::or_plugin::OrPlugin;
use crate::spherical::Spherical;
use crate::{Defaults, fill, set};
use anyhow::{Context, Result};
use clap::Args;
use framestay::{
    Bridge, Crop, Decoder, Deinterlace, Denoise, FieldOrder, FilterChoice, FrameRate, Hwaccel,
    Look, Lut, LutOutput, Rotation, Scaler, Settings, SizeLimit, ToneCurve,
};
use std::fs;
use std::path::PathBuf;

/// What every job that makes pictures takes.
#[derive(Args)]
pub struct Processing {
    /// Where to begin: 90, 1.5, 1:30, 00:01:30.500, or the input's timecode 01:00:10:05
    #[arg(long, value_name = "TIME")]
    start: Option<Moment>,

    /// Where to stop; the frame there is left out
    #[arg(long, value_name = "TIME", conflicts_with = "duration")]
    end: Option<Moment>,

    /// How much of the input to take
    #[arg(long, value_name = "TIME")]
    duration: Option<Moment>,

    /// Fail on damaged or cut-off input, rather than take what can be read
    #[arg(long)]
    strict: bool,

    /// The frame rate of an image sequence, or of a raw stream such as a .h264 file
    #[arg(long, value_name = "RATE")]
    input_fps: Option<FrameRate>,

    /// Take the input for the first picture of an image sequence, such as shot_0001.png
    #[arg(long)]
    sequence: bool,

    /// The video to take, by the number that probe gives it
    #[arg(long, value_name = "N", help_heading = "Tracks")]
    video_track: Option<usize>,

    /// The box to fit the picture into: WxH, 50%, or 720p, 1080p, 2160p, which rotate for portrait video
    #[arg(long, help_heading = "Picture")]
    size: Option<SizeLimit>,

    /// The box to shrink a larger picture into; a smaller one keeps its size
    #[arg(long, value_name = "SIZE", help_heading = "Picture")]
    max_size: Option<SizeLimit>,

    /// The part of the upright picture to keep: WxH+LEFT+TOP, WxH from the middle, or auto for all but black bars
    #[arg(long, value_name = "AREA", help_heading = "Picture")]
    crop: Option<Crop>,

    /// Rotate clockwise, after cropping
    #[arg(long, value_name = "DEGREES", value_parser = one_of!(Rotation), help_heading = "Picture")]
    rotate: Option<Rotation>,

    /// 'quality', or 'fast' for bilinear scaling and no measured peak [default: quality]
    #[arg(long, value_name = "PRESET", help_heading = "Picture")]
    picture: Option<Look>,

    /// [default: ewa-lanczos to enlarge, lanczos otherwise]
    #[arg(long, value_parser = one_of!(Scaler), help_heading = "Picture")]
    scaler: Option<Scaler>,

    /// Take noise away, with the help of the neighbouring frames [default: medium]
    #[arg(long, value_name = "STRENGTH", value_parser = one_of!(Denoise), help_heading = "Picture")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = Denoise::default().name())]
    denoise: Option<Denoise>,

    /// Even out the steps in smooth gradients
    #[arg(long, help_heading = "Picture")]
    deband: bool,

    /// 'auto' takes flagged frames, 'frame' all, and 'field' makes two of each [default: auto]
    #[arg(long, value_name = "MODE", value_parser = one_of!(Deinterlace), help_heading = "Picture")]
    deinterlace: Option<Deinterlace>,

    /// Rebuild 24 film frames a second from 30 with 3:2 pulldown
    #[arg(long, help_heading = "Picture")]
    detelecine: bool,

    /// Take every frame as interlaced with this field first, whatever the file says
    #[arg(long, value_name = "FIELD", value_parser = one_of!(FieldOrder), help_heading = "Picture")]
    field_order: Option<FieldOrder>,

    /// The curve from HDR to SDR [default: bt2390]
    #[arg(long, value_name = "CURVE", value_parser = one_of!(ToneCurve), help_heading = "Colour")]
    tonemap: Option<ToneCurve>,

    /// A .cube look-up table for the source's colours, as for camera log footage
    #[arg(long, value_name = "FILE", help_heading = "Colour")]
    lut: Option<PathBuf>,

    /// What the table makes [default: sdr]
    #[arg(long, value_name = "COLOR", value_parser = one_of!(LutOutput), requires = "lut", help_heading = "Colour")]
    lut_output: Option<LutOutput>,

    #[command(flatten)]
    spherical: Spherical,

    #[command(flatten)]
    models: Models,

    /// Hardware decoders and encoders; 'on' fails if the job would use neither [default: auto]
    #[arg(long, value_parser = one_of!(Hwaccel), help_heading = "Route")]
    hwaccel: Option<Hwaccel>,

    /// Where pictures are processed; 'gpu' takes a software adapter too [default: auto]
    #[arg(long, value_parser = one_of!(FilterChoice), help_heading = "Route")]
    filters: Option<FilterChoice>,

    /// Force a decoder, or a plug-in's as plugin:NAME
    #[arg(long, value_parser = OrPlugin(one_of!(Decoder)), help_heading = "Route")]
    decoder: Option<Decoder>,

    /// Force a bridge
    #[arg(long, value_parser = one_of!(Bridge), help_heading = "Route")]
    bridge: Option<Bridge>,
}

impl Processing {
    /// The `defaults` stand in for options that are not given.
    pub fn settings(&self, defaults: &Defaults) -> Result<Settings> {
        let mut settings = Settings::default();
        self.apply_defaults(&mut settings, defaults);
        self.apply(&mut settings).map(|()| settings)
    }

    pub(crate) fn apply_defaults(&self, settings: &mut Settings, defaults: &Defaults) {
        // A part that is forced by a flag wins over a default that would rule it out.
        let allows = |hwaccel: &Hwaccel| match self.decoder.or(settings.decoder) {
            Some(Decoder::Software) => *hwaccel != Hwaccel::On,
            Some(_) => *hwaccel != Hwaccel::Off,
            None => true,
        };
        let hwaccel = defaults.hwaccel.filter(allows);
        fill(&mut settings.hwaccel, hwaccel);
        if self.bridge.or(settings.bridge).is_none() {
            fill(&mut settings.filters, defaults.filters);
        }
        fill(&mut settings.ai_device, defaults.ai_device);
        fill(&mut settings.look, defaults.picture);
        fill(&mut settings.look.tone_curve, defaults.tonemap);
    }

    pub(crate) fn apply(&self, settings: &mut Settings) -> Result<()> {
        self.apply_range(settings);
        if self.size.or(self.max_size).is_some() {
            settings.size = self.size;
            settings.max_size = self.max_size;
        }
        settings.strict |= self.strict;
        settings.sequence |= self.sequence;
        settings.detelecine |= self.detelecine;
        set(&mut settings.input_fps, self.input_fps);
        set(&mut settings.video_track, self.video_track);
        set(&mut settings.crop, self.crop);
        set(&mut settings.rotate, self.rotate);
        set(&mut settings.denoise, self.denoise);
        set(&mut settings.deinterlace, self.deinterlace);
        set(&mut settings.field_order, self.field_order);
        set(&mut settings.lut, self.read_lut()?);
        set(&mut settings.hwaccel, self.hwaccel);
        set(&mut settings.filters, self.filters);
        set(&mut settings.decoder, self.decoder);
        set(&mut settings.bridge, self.bridge);

        let Look { tone_curve, deband, .. } = settings.look;
        set(&mut settings.look, self.picture);
        settings.look.tone_curve = self.tonemap.unwrap_or(tone_curve);
        settings.look.deband = self.deband || deband;
        set(&mut settings.look.upscaler, self.scaler);
        set(&mut settings.look.downscaler, self.scaler);
        self.spherical.apply(settings)?;
        self.models.apply(settings)
    }

    fn apply_range(&self, settings: &mut Settings) {
        if let Some((time, label)) = self.start.map(Moment::forms) {
            settings.start = time.unwrap_or_default();
            settings.timecodes.start = label;
        }
        if self.end.or(self.duration).is_some() {
            (settings.end, settings.timecodes.end) =
                self.end.map(Moment::forms).unwrap_or_default();
            (settings.duration, settings.timecodes.duration) =
                self.duration.map(Moment::forms).unwrap_or_default();
        }
    }

    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.lut.iter().chain(self.spherical.file()).chain(self.models.files())
    }

    fn read_lut(&self) -> Result<Option<Lut>> {
        let Some(path) = &self.lut else { return Ok(None) };
        let read = || anyhow::Ok(Lut::from_cube(&fs::read(path)?)?);
        let lut = read().with_context(|| format!("cannot read the LUT {}", path.display()))?;
        Ok(Some(lut.with_output(self.lut_output.unwrap_or_default())))
    }
}
