//! What the output will be: codec, size, samples and colour. The machine has no say in this.

mod color;
mod conflicts;
mod geometry;
mod samples;

pub use conflicts::check_settings;

use super::encoder_options::rate_factors;
use super::{EncoderRow, PlanError, Request, Sink, Source};
use crate::codec::{Codec, Container};
use crate::color::{ChromaLocation, HdrMetadata, Lut, Matrix, Range};
use crate::crop::Area;
use crate::fields::{FieldOrder, FieldRule};
use crate::orientation::Orientation;
use crate::pixel::{Chroma, PictureFormat, PixelFormat, subsampling};
use crate::profile::Grade;
use crate::settings::{Rate, Settings};
use crate::treatment::Treatment;

/// Encoders count in kilobits, and some in 32-bit numbers of bits.
const BITRATES: std::ops::RangeInclusive<u64> = 1_000..=2_000_000_000;

/// The video that a job makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// Its codec.
    pub codec: Codec,
    /// Its profile, if the codec has them.
    pub grade: Option<Grade>,
    /// Whether it keeps the source's transparency.
    pub alpha: bool,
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
            _ => samples::choose(codec, source.format.pixel, color.transfer.is_hdr(), settings)?,
        };
        if pixel.chroma != source.format.pixel.chroma {
            color.chroma_location = ChromaLocation::Left;
        }
        // The editing codecs have no flag for another range, nor DNxHR for another matrix.
        let grade = samples::grade(codec, pixel, settings);
        if grade.is_some() {
            color.range = Range::Limited;
        }
        if codec == Codec::Dnxhr && color.matrix != Matrix::Bt2020 {
            color.matrix = Matrix::Bt709;
        }

        let crop = geometry::crop(source, settings)?;
        let orientation = source.orientation.turned(settings.rotate as u32);
        let unit = geometry::size_unit(codec, pixel.chroma, settings);
        let size = geometry::size(source, (crop, orientation), unit, settings)?;
        let mut target = Self {
            codec,
            grade,
            alpha: source.has_alpha && grade.is_some_and(Grade::holds_alpha),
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

        let grade = samples::grade(codec, pixel, settings);
        let obstacle = match &source.converted_from {
            _ if codec == Codec::Ffv1 => None,
            Some(name) => Some(format!("{name} pixels")),
            None if !samples::is_written(codec, pixel, settings) => Some(format!("{pixel} pixels")),
            None if grade.is_some() && color.range == Range::Full => Some("full range".into()),
            None if codec == Codec::Dnxhr
                && !matches!(color.matrix, Matrix::Bt709 | Matrix::Bt2020) =>
            {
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
            grade,
            alpha: false,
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

impl Settings {
    /// The codec that is asked for by name, by an encoder that has no other, or by its profile.
    #[doc(hidden)]
    pub fn named_codec(&self) -> Option<Codec> {
        let only = self.encoder.and_then(|encoder| match EncoderRow::of(encoder).variants {
            [only] => Some(only.codec),
            _ => None,
        });
        self.codec.or(only).or(self.profile.map(Grade::usual_codec))
    }
}

fn impossible<T>(message: impl Into<String>) -> Result<T, PlanError> {
    Err(PlanError::Impossible(message.into()))
}

fn codec(request: Request, hdr: bool) -> Result<Codec, PlanError> {
    let settings = request.settings;
    let container =
        if let Sink::File(container) = request.sink { container } else { Container::Mkv };
    let usual = container.default_codec(hdr);

    let codec = match (settings.named_codec(), settings.encoder.map(EncoderRow::of)) {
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
