//! What the output will be: codec, size, samples and colour. The machine has no say in this.

mod color;
mod conflicts;
mod geometry;
mod model_formats;
mod samples;

pub use color::color_on_screen;
pub use conflicts::{SAMPLE_RATES, change_asked_for, check_settings};
pub use model_formats::ModelFormats;

use super::encoder_options::highest_crf;
use super::{Chain, EncoderRow, PlanError, Request, SinkKind, SourceInfo};
use crate::codec::{Codec, Container};
use crate::color::{ChromaLocation, Color, HdrMetadata, Lut, Matrix, Range};
use crate::crop::Area;
use crate::fields::{Cadence, Deinterlace, FieldOrder, FieldRule};
use crate::look::Look;
use crate::orientation::Orientation;
use crate::panes::Panes;
use crate::pixel::{Chroma, PictureFormat, PixelFormat, subsampling};
use crate::profile::{ProfileInfo, names_matrix};
use crate::render_params::{Reframing, RenderParams, letterbox};
use crate::settings::{Rate, Settings};
use crate::size::{Shape, SizeLimit};
use crate::tensor::planes_for;
use geometry::Framing;
use std::time::Duration;

/// Encoders count in kilobits, and some in 32-bit numbers of bits.
const BITRATES: std::ops::RangeInclusive<u64> = 1_000..=2_000_000_000;

/// The video that a job makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// The output's codec.
    pub codec: Codec,
    /// The output's profile, if the codec has them.
    pub profile_info: Option<ProfileInfo>,
    /// Whether it has transparency, which is the source's or a mask's.
    pub alpha: bool,
    /// The output's frames, which are planar until an encoder is chosen.
    pub format: PictureFormat,
    /// The HDR metadata to carry; empty for SDR.
    pub hdr: HdrMetadata,
    /// The order of its fields, if it stays interlaced.
    pub fields: Option<FieldOrder>,
    /// The part of the source's first frame that it shows.
    pub crop: Area,
    /// How that part is turned.
    pub orientation: Orientation,
    /// The eyes and the faces of its picture.
    pub panes: Panes,
    /// How many times wider in shape the picture is than its frame, whose rest is black.
    pub widening: f64,
    /// The frames on both sides of the job's models, if it has any.
    pub model_formats: Option<ModelFormats>,
    /// Whether the source's samples must change, rather than only be rearranged.
    pub needs_filters: bool,
}

impl Target {
    /// Decides the output for `source`.
    pub fn new(source: &SourceInfo, request: Request) -> Result<Self, PlanError> {
        check_settings(request)?;
        let settings = request.settings;
        let graded = settings.lut.as_ref().map_or(source.color(), Lut::output_color);
        let asked = color::choose(graded, request)?;
        let mut color = match request.sink {
            SinkKind::Screen { is_hdr } => color_on_screen(graded, settings.color, is_hdr),
            _ => asked,
        };

        check_lossless(request)?;
        let codec = codec(request, color.transfer.is_hdr())?;
        check_rate(codec, settings)?;
        check_copy(source, request)?;
        if settings.keeps_pictures() {
            return Self::preserving(source, codec, settings);
        }

        let pixel = match request.sink {
            sink if sink.makes_pictures() => PixelFormat::planar(Chroma::Yuv444, 8),
            SinkKind::Screen { .. } => PixelFormat::planar(Chroma::Yuv444, 10),
            SinkKind::Tensors { data_type, .. } => planes_for(data_type),
            _ => samples::choose(codec, source, color.transfer.is_hdr(), request)?,
        };
        if pixel.chroma != source.format.pixel.chroma {
            color.chroma_location = ChromaLocation::Left;
        }
        // The editing codecs have no flag for another range, and few for matrices.
        let profile_info = samples::profile_info(codec, pixel, settings);
        if profile_info.is_some() {
            color.range = Range::Limited;
        }
        if !names_matrix(codec, color.matrix) {
            color.matrix = Matrix::Bt709;
        }

        let framing =
            Framing::new(source, settings, geometry::size_unit(codec, pixel.chroma, settings))?;
        let Framing { crop, orientation, upright, panes, .. } = framing;
        // A screen that lacks HDR still shows what a model makes, tone-mapped.
        let model_formats = |chain: &Chain| {
            let aim = if chain.hdr_maker.is_some() { asked } else { color };
            ModelFormats::new(chain, source, &framing, [graded, aim])
        };
        let picture_models = source.models.as_ref().filter(|chain| chain.makes_pictures);
        let model_formats = picture_models.map(model_formats).transpose()?;
        let enlarged = model_formats.map_or(upright, ModelFormats::last_picture);
        let (shape, size) = framing.output(source, settings, enlarged)?;
        let format = settings.canvas.unwrap_or(PictureFormat { size, pixel, color });
        let widening = settings
            .canvas
            .map_or(1.0, |canvas| shape.aspect() / Shape::new(canvas.size, 1.0).aspect());

        let hdr = match &source.models {
            Some(Chain { hdr_maker: Some(_), .. }) => {
                HdrMetadata::unmeasured().converted(Color::HDR10, color.transfer)
            }
            _ if settings.lut.is_some() => HdrMetadata::default().converted(graded, color.transfer),
            _ => source.hdr.converted(graded, color.transfer),
        };
        let mut target = Self {
            codec,
            profile_info,
            alpha: samples::wants_alpha(source, settings)
                && samples::holds_alpha(codec, pixel, request),
            format,
            hdr,
            fields: None,
            crop,
            orientation,
            panes,
            widening,
            model_formats,
            needs_filters: true,
        };

        let fields = settings.field_order.or(source.fields);
        let taken_apart = settings.field_rule(None).applies_to(fields);
        let params = target.params(source, settings);
        let loses_fields = taken_apart || model_formats.is_some();
        target.needs_filters = loses_fields
            || !params.keeps_samples()
            || source.changes_size
            || settings.has_overlays()
            || settings.interpolates()
            || settings.mask.is_some()
            || matches!(request.sink, SinkKind::Screen { .. } | SinkKind::Tensors { .. });
        target.fields = if !loses_fields && keeps_rows(&params) { fields } else { None };
        if (settings.interpolates() || settings.mask.is_some()) && fields.is_some() && !taken_apart
        {
            return impossible(
                "--interpolate and --mask need whole pictures; leave out --deinterlace off",
            );
        }
        target.check_alpha(request).map(|()| target)
    }

    /// Whether its transparency is the source's own, rather than a mask's. Otherwise the source is laid over black.
    pub fn keeps_source_alpha(&self, settings: &Settings) -> bool {
        self.alpha && settings.mask.is_none()
    }

    fn check_alpha(&self, Request { settings, sink }: Request) -> Result<(), PlanError> {
        if settings.makes_alpha() && !self.alpha && !sink.is_for_looking() {
            impossible(
                "--mask makes transparency, which this output has no place for; write ProRes 4444 in .mov, PNG, or \
                 8-bit VP9 in .webm (HDR needs --color sdr for that), or give a --background",
            )
        } else if settings.interpolates() && self.alpha {
            impossible(
                "--interpolate cannot make transparency; leave it out, give a --mask a --background, or choose a \
                 codec without any",
            )
        } else {
            Ok(())
        }
    }

    /// The source itself, in a codec that can hold it as it is.
    fn preserving(
        source: &SourceInfo,
        codec: Codec,
        settings: &Settings,
    ) -> Result<Self, PlanError> {
        if source.needs_reshaping && codec != Codec::Copy {
            return impossible(
                "the samples of Dolby Vision profile 5 mean nothing without their metadata, so they cannot be \
                 preserved; use --codec copy, or leave out --preserve to get HDR10",
            );
        }
        let PictureFormat { size, pixel, color } = source.format;
        let pixel = PixelFormat::planar(pixel.chroma, pixel.depth);
        let unit = geometry::size_unit(codec, pixel.chroma, settings);

        let profile_info = samples::profile_info(codec, pixel, settings);
        let obstacle = match &source.converted_from {
            _ if matches!(codec, Codec::Ffv1 | Codec::Copy) => None,
            Some(name) => Some(format!("{name} pixels")),
            None if !samples::is_written(codec, pixel, settings) => Some(format!("{pixel} pixels")),
            None if profile_info.is_some() && color.range == Range::Full => {
                Some("full range".into())
            }
            None if !names_matrix(codec, color.matrix) => {
                Some(format!("the {} matrix", color.matrix))
            }
            None => (size.width % unit.width + size.height % unit.height > 0)
                .then(|| format!("a size of {size}")),
        };
        if let Some(obstacle) = obstacle {
            return impossible(format!(
                "{codec} cannot preserve {obstacle}; use ffv1, in a .mkv file"
            ));
        }

        Ok(Self {
            codec,
            profile_info,
            alpha: false,
            format: PictureFormat { size, pixel, color },
            hdr: source.hdr,
            fields: source.fields,
            crop: Area::whole(size),
            orientation: Orientation::UPRIGHT,
            panes: source.panes,
            widening: 1.0,
            model_formats: None,
            needs_filters: false,
        })
    }

    /// What becomes of the first frame of `source`, up to the models if there are any. Times count from the input's start.
    pub fn params(&self, source: &SourceInfo, settings: &Settings) -> RenderParams {
        let target = self.model_formats.map_or(self.format, |formats| formats.first);
        let target_panes = self.model_formats.map_or(self.panes, |formats| formats.first_panes);
        let reframing = source.sphere.clone().zip(settings.view.clone());
        RenderParams {
            source_panes: self.panes,
            target_panes,
            reframing: reframing.map(|(sphere, camera)| Reframing {
                sphere,
                camera,
                start: Duration::ZERO,
            }),
            place: letterbox(target.size, target_panes, self.first_widening()),
            crop: self.crop,
            orientation: self.orientation,
            look: settings.look,
            lut: settings.lut.clone(),
            reshapes: source.needs_reshaping,
            has_scene_peaks: source.has_scene_peaks,
            stated_peak: source.hdr.peak(source.format.color.transfer),
            ..RenderParams::plain(source.format, target)
        }
    }

    /// The [`widening`](Self::widening) of the frames before any models, which are given no bars.
    pub fn first_widening(&self) -> f64 {
        if self.model_formats.is_some() { 1.0 } else { self.widening }
    }

    /// Whether its picture has more pixels than the source gives it, only so that it fills the user's box.
    pub fn is_enlarged_to_fit(&self, source: &SourceInfo, settings: &Settings) -> bool {
        const NOTICED: f64 = 1.01;
        let upright = self.orientation.turn(self.crop.size);
        let size = self.model_formats.map_or(upright, ModelFormats::last_picture);
        let shape = geometry::shape(source, size, self.orientation);
        match settings.size.filter(|_| settings.view.is_none()) {
            Some(limit @ (SizeLimit::Box(_) | SizeLimit::Lines(_))) => {
                shape.scale_to(limit) > NOTICED
            }
            _ => false,
        }
    }

    /// What becomes of the last model's result.
    pub fn finishing(&self, source: &SourceInfo, settings: &Settings) -> Option<RenderParams> {
        // A measured peak would need the models to run on all the frames before a cut.
        let look = Look { deband: false, measure_peak: false, ..settings.look };
        // Rounded to the source's own levels, a gradient has no more bands than it had, and noise would only harm it.
        let whole = RenderParams {
            lut: settings.lut.clone(),
            ..RenderParams::plain(source.format, self.format)
        };
        let dithers = self.format.pixel.depth < source.format.pixel.depth
            || settings.look.deband
            || source.needs_reshaping
            || whole.color_change().is_needed();
        let formats = self.model_formats?;
        Some(RenderParams {
            source_panes: formats.last_panes,
            target_panes: self.panes,
            place: letterbox(self.format.size, self.panes, self.widening),
            look,
            dithers,
            ..RenderParams::plain(formats.last, self.format)
        })
    }
}

/// Whether each row of the target comes from the same row of the source alone, so that fields survive.
fn keeps_rows(params: &RenderParams) -> bool {
    let RenderParams { source, target, crop, orientation, .. } = params;
    let rows =
        |format: &PictureFormat| (format.size.height, subsampling(format.pixel.chroma).height);
    rows(source) == rows(target)
        && crop.size.height == source.size.height
        && params.reframing.is_none()
        && !(orientation.transpose || orientation.flip_y)
}

impl Settings {
    /// What is to be done with fields. Naming a field order says that every frame has fields.
    #[doc(hidden)]
    pub fn field_rule(&self, cadence: Option<Cadence>) -> FieldRule {
        match self.deinterlace {
            _ if self.preserve => FieldRule::Deinterlace(Deinterlace::Off),
            _ if self.detelecine => FieldRule::Detelecine(cadence),
            Deinterlace::Auto if self.field_order.is_some() => {
                FieldRule::Deinterlace(Deinterlace::Frame)
            }
            chosen => FieldRule::Deinterlace(chosen),
        }
    }

    /// The codec that is asked for by name, by an encoder that has no other, or by its profile.
    #[doc(hidden)]
    pub fn named_codec(&self) -> Option<Codec> {
        let only = self.encoder.and_then(|encoder| match EncoderRow::built_in(encoder)?.variants {
            [only] => Some(only.codec),
            _ => None,
        });
        self.codec.or(only).or(self.profile.map(ProfileInfo::usual_codec))
    }

    /// The container for a job that names no file.
    #[doc(hidden)]
    pub fn usual_container(&self) -> Container {
        match self.named_codec() {
            Some(Codec::Prores | Codec::Dnxhr) => Container::Mov,
            Some(Codec::Ffv1) => Container::Mkv,
            Some(Codec::Gif) => Container::Gif,
            Some(Codec::Png) => Container::Png,
            Some(Codec::Jpeg) => Container::Jpeg,
            _ if !self.ladder.is_empty() => Container::Hls,
            None if self.preserve => Container::Mkv,
            Some(Codec::Vp9) if self.makes_alpha() => Container::Webm,
            None if self.makes_alpha() => Container::Mov,
            _ => Container::Mp4,
        }
    }
}

fn impossible<T>(message: impl Into<String>) -> Result<T, PlanError> {
    Err(PlanError::Impossible(message.into()))
}

fn codec(request: Request, hdr: bool) -> Result<Codec, PlanError> {
    let settings = request.settings;
    let container = request.sink.container().unwrap_or(Container::Mkv);
    let is_lossless = settings.preserve && container.holds(Codec::Ffv1);
    let usual = match request.sink {
        _ if is_lossless => Codec::Ffv1,
        SinkKind::File(Container::Mov) if settings.makes_alpha() => Codec::Prores,
        SinkKind::File(Container::Mkv) if settings.makes_alpha() => Codec::Vp9,
        _ => container.default_codec(hdr),
    };

    let codec = match (settings.named_codec(), settings.encoder.and_then(EncoderRow::built_in)) {
        (Some(codec), Some(row)) if row.variant(codec).is_none() => {
            return impossible(format!("the encoder {} does not write {codec}", row.encoder));
        }
        (Some(codec), _) => codec,
        (None, Some(row)) if row.variant(usual).is_none() => {
            let mut codecs = row.variants.iter().map(|variant| variant.codec);
            codecs.find(|&codec| container.holds(codec)).unwrap_or(row.variants[0].codec)
        }
        (None, _) => usual,
    };
    samples::check_profile(codec, settings)?;

    if !container.holds(codec) {
        let holders = Container::list(|other| other.holds(codec));
        return impossible(format!("a .{container} file cannot hold {codec}; use {holders}"));
    }
    Ok(codec)
}

/// Only a job that names its codec may lose anything under `preserve`.
fn check_lossless(Request { settings, sink }: Request) -> Result<(), PlanError> {
    const OR_LOSSY: &str = "or name a lossy codec (--codec)";
    match sink {
        _ if !settings.preserve || settings.named_codec().is_some() => Ok(()),
        SinkKind::File(container) if !container.holds(Codec::Ffv1) => impossible(format!(
            "preserve is lossless, with ffv1, which a .{container} file cannot hold; use .mkv, {OR_LOSSY}"
        )),
        _ if settings.rate.is_some() => impossible(format!(
            "preserve is lossless, with ffv1, which takes neither a rate factor nor a bitrate; leave that out, {OR_LOSSY}"
        )),
        _ => Ok(()),
    }
}

fn check_copy(source: &SourceInfo, request: Request) -> Result<(), PlanError> {
    let codec = &source.codec;
    match request.sink.container() {
        Some(container) if request.settings.copies_video() && !container.holds_video(codec) => {
            let holders = Container::list(|other| other.holds_video(codec));
            let other = if holders.is_empty() { holders } else { format!("use {holders}, or ") };
            impossible(format!(
                "a .{container} file cannot hold {codec} video; {other}leave out --codec copy"
            ))
        }
        _ => Ok(()),
    }
}

/// Refuses a quality that the codec cannot have, before the input is known. The codec that HDR would get has the same ones.
pub fn check_quality(request: Request) -> Result<(), PlanError> {
    check_lossless(request)?;
    let is_encoded = !request.settings.copies_video()
        && !request.sink.container().is_some_and(Container::is_audio_only);
    if is_encoded { check_rate(codec(request, false)?, request.settings) } else { Ok(()) }
}

fn check_rate(codec: Codec, settings: &Settings) -> Result<(), PlanError> {
    let is_for_groups = settings.max_bitrate.is_some() || settings.keyframe_interval.is_some();
    match (settings.rate, highest_crf(codec)) {
        (Some(Rate::TargetSize(_)), None) => impossible(format!(
            "{codec} has no rate control, so it cannot meet --target-size; choose h264, hevc, av1 or vp9"
        )),
        (_, None) if is_for_groups => impossible(format!(
            "{codec} codes each frame by itself, and takes neither --max-bitrate nor --keyframe-interval"
        )),
        _ if settings.max_bitrate.is_some_and(|cap| !BITRATES.contains(&cap.0)) => {
            impossible("--max-bitrate must be from 1k to 2G")
        }
        (Some(_), None) => impossible(format!("{codec} takes neither a rate factor nor a bitrate")),
        (Some(Rate::Crf(factor)), Some(highest)) if !(0.0..=highest).contains(&factor) => {
            impossible(format!("the rate factor of {codec} runs from 0 to {highest}, not {factor}"))
        }
        (Some(Rate::Bitrate(bitrate)), _) if !BITRATES.contains(&bitrate.0) => impossible(format!(
            "the bitrate must be from 1k to 2G, not {} bits a second",
            bitrate.0
        )),
        _ => Ok(()),
    }
}
