//! What the output will be: codec, size, samples and colour. The machine has no say in this.

mod color;
mod conflicts;
mod geometry;

pub use conflicts::check_settings;

use super::encoder_options::rate_factors;
use super::{ENCODERS, EncoderRow, PlanError, Request, Sink, Source};
use crate::codec::{Codec, Container};
use crate::color::{ChromaLocation, HdrMetadata, Lut, Range};
use crate::crop::Area;
use crate::fields::{FieldOrder, FieldRule};
use crate::orientation::Orientation;
use crate::pixel::{Chroma, PictureFormat, PixelFormat, subsampling};
use crate::settings::{Rate, Settings};
use crate::treatment::Treatment;

/// Encoders count in kilobits, and some in 32-bit numbers of bits.
const BITRATES: std::ops::RangeInclusive<u64> = 1_000..=2_000_000_000;

/// The video that a job makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// Its codec.
    pub codec: Codec,
    /// Its frames, which are planar until an encoder is chosen.
    pub format: PictureFormat,
    /// The HDR metadata to carry; empty for SDR.
    pub hdr: HdrMetadata,
    /// The order of its fields, if it stays interlaced.
    pub fields: Option<FieldOrder>,
    /// The part of the source's first frame that it shows.
    pub crop: Area,
    /// How that part is turned.
    pub orientation: Orientation,
    /// Whether the source's samples must change, rather than only be rearranged.
    pub needs_filters: bool,
}

impl Target {
    /// Decides the output for `source`.
    pub fn new(source: &Source, request: Request) -> Result<Self, PlanError> {
        check_settings(request)?;
        let settings = request.settings;
        let graded = settings.lut.as_ref().map_or(source.format.color, Lut::output_color);
        let mut color = color::choose(graded, request)?;

        let codec = codec(request, color.transfer.is_hdr())?;
        check_rate(codec, settings)?;
        if settings.preserve {
            return Self::preserving(source, codec, settings);
        }

        let pixel = match request.sink {
            Sink::Pictures => PixelFormat::planar(Chroma::Yuv444, 8),
            _ => pixel_format(codec, source.format.pixel, color.transfer.is_hdr(), settings)?,
        };
        if pixel.chroma != source.format.pixel.chroma {
            color.chroma_location = ChromaLocation::Left;
        }
        if codec == Codec::Prores {
            color.range = Range::Limited; // It has no flag for any other.
        }

        let crop = geometry::crop(source, settings)?;
        let orientation = source.orientation.turned(settings.rotate as u32);
        let unit = geometry::size_unit(codec, pixel.chroma, settings);
        let size = geometry::size(source, (crop, orientation), unit, settings)?;
        let mut target = Self {
            codec,
            format: PictureFormat { size, pixel, color },
            hdr: if settings.lut.is_some() { HdrMetadata::default() } else { source.hdr }
                .converted(graded, color.transfer),
            fields: None,
            crop,
            orientation,
            needs_filters: true,
        };

        let fields = settings.field_order.or(source.fields);
        let taken_apart = FieldRule::new(settings, None).applies_to(fields);
        let treatment = target.treatment(source, settings);
        target.needs_filters = taken_apart || !treatment.keeps_samples();
        target.fields = fields.filter(|_| !taken_apart && keeps_rows(&treatment));
        Ok(target)
    }

    /// The source itself, in a codec that can hold it as it is.
    fn preserving(source: &Source, codec: Codec, settings: &Settings) -> Result<Self, PlanError> {
        let PictureFormat { size, pixel, color } = source.format;
        let pixel = PixelFormat::planar(pixel.chroma, pixel.depth);
        let unit = geometry::size_unit(codec, pixel.chroma, settings);

        let obstacle = match &source.converted_from {
            _ if codec == Codec::Ffv1 => None,
            Some(name) => Some(format!("{name} pixels")),
            None if !is_written(codec, pixel) => Some(format!("{pixel} pixels")),
            None if codec == Codec::Prores && color.range == Range::Full => {
                Some("full range".into())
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
            format: PictureFormat { size, pixel, color },
            hdr: source.hdr,
            fields: source.fields,
            crop: Area::whole(size),
            orientation: Orientation::UPRIGHT,
            needs_filters: false,
        })
    }

    /// What becomes of the first frame of `source`.
    pub fn treatment(&self, source: &Source, settings: &Settings) -> Treatment {
        Treatment {
            crop: self.crop,
            orientation: self.orientation,
            look: settings.look,
            lut: settings.lut.clone(),
            stated_peak: source.hdr.peak(source.format.color.transfer),
            ..Treatment::plain(source.format, self.format)
        }
    }
}

/// Whether each row of the target comes from the same row of the source alone, so that fields survive.
fn keeps_rows(treatment: &Treatment) -> bool {
    let Treatment { source, target, crop, orientation, .. } = treatment;
    let rows =
        |format: &PictureFormat| (format.size.height, subsampling(format.pixel.chroma).height);
    rows(source) == rows(target)
        && crop.size.height == source.size.height
        && !(orientation.transpose || orientation.flip_y)
}

fn impossible<T>(message: impl Into<String>) -> Result<T, PlanError> {
    Err(PlanError::Impossible(message.into()))
}

fn codec(request: Request, hdr: bool) -> Result<Codec, PlanError> {
    let settings = request.settings;
    let container =
        if let Sink::File(container) = request.sink { container } else { Container::Mkv };
    let usual = container.default_codec(hdr);

    let codec = match (settings.codec, settings.encoder.map(EncoderRow::of)) {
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

    if !container.holds(codec) {
        let holders = Container::ALL.iter().filter(|other| other.holds(codec));
        let names: Vec<_> = holders.map(|other| format!(".{other}")).collect();
        return impossible(format!(
            "a .{container} file cannot hold {codec}; use {}",
            names.join(" or ")
        ));
    }
    Ok(codec)
}

fn check_rate(codec: Codec, settings: &Settings) -> Result<(), PlanError> {
    match (settings.rate, rate_factors(codec)) {
        (Some(_), None) => impossible(format!("{codec} takes neither a rate factor nor a bitrate")),
        (Some(Rate::Crf(factor)), Some((_, highest))) if !(0.0..=highest).contains(&factor) => {
            impossible(format!("the rate factor of {codec} runs from 0 to {highest}, not {factor}"))
        }
        (Some(Rate::Bitrate(bitrate)), _) if !BITRATES.contains(&bitrate.0) => impossible(format!(
            "the bitrate must be from 1k to 2G, not {} bits a second",
            bitrate.0
        )),
        _ => Ok(()),
    }
}

fn pixel_format(
    codec: Codec,
    source: PixelFormat,
    hdr: bool,
    settings: &Settings,
) -> Result<PixelFormat, PlanError> {
    let depth = settings.depth.unwrap_or(match codec {
        Codec::Ffv1 => source.depth,
        Codec::Prores => 10,
        _ if hdr => 10,
        Codec::H264 => 8, // Few devices play deeper H.264.
        _ if source.depth > 8 => 10,
        _ => 8,
    });
    let chroma = settings.chroma.unwrap_or(match (codec, source.chroma) {
        (Codec::Ffv1, chroma) | (Codec::Prores, chroma @ Chroma::Yuv444) => chroma,
        (Codec::Prores, _) => Chroma::Yuv422,
        _ => Chroma::Yuv420,
    });

    let pixel = PixelFormat::planar(chroma, depth);
    if !is_written(codec, pixel) {
        return impossible(format!(
            "no encoder writes {pixel} {codec}; choose another depth, chroma or codec"
        ));
    }
    Ok(pixel)
}

fn is_written(codec: Codec, pixel: PixelFormat) -> bool {
    let mut variants = ENCODERS.iter().filter_map(|row| row.variant(codec));
    variants.any(|variant| variant.takes(pixel)) && (codec != Codec::Prores || pixel.depth == 10)
}
