//! What the output will be: codec, size, samples and colour. The machine has no say in this.

use super::encoder_options::rate_factors;
use super::{ENCODERS, EncoderRow, PlanError, Request, Sink, Source};
use crate::codec::{Codec, Container};
use crate::color::{ChromaLocation, Color, HdrMetadata, Range};
use crate::orientation::Orientation;
use crate::pixel::{Chroma, PictureFormat, PixelFormat, subsampling};
use crate::settings::{ColorTarget, Decoder, FilterChoice, Hwaccel, Rate, Settings};
use crate::size::{self, MAX_SIDE, Shape, Size};

/// Encoders count in kilobits, and some in 32-bit numbers of bits.
const BITRATES: std::ops::RangeInclusive<u64> = 1_000..=2_000_000_000;

/// The video that a job makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// Its codec.
    pub codec: Codec,
    /// Its frames, upright, with square pixels, and planar until an encoder is chosen.
    pub format: PictureFormat,
    /// The HDR metadata to carry; empty for SDR.
    pub hdr: HdrMetadata,
    /// Whether the source's samples must change, rather than only be rearranged.
    pub needs_filters: bool,
}

impl Target {
    /// Decides the output for `source`.
    pub fn new(source: &Source, request: Request) -> Result<Self, PlanError> {
        check_settings(request)?;
        let settings = request.settings;
        let tone_mapped =
            source.format.color.transfer.is_hdr() && settings.color == ColorTarget::Sdr;
        let hdr = source.format.color.transfer.is_hdr() && !tone_mapped;

        let codec = codec(request, hdr)?;
        check_rate(codec, settings)?;
        let pixel = pixel_format(codec, source.format.pixel, hdr, settings)?;
        let size = size(source, codec, pixel.chroma, settings)?;

        let mut color = if tone_mapped { Color::BT709 } else { source.format.color };
        if pixel.chroma != source.format.pixel.chroma {
            color.chroma_location = ChromaLocation::Left;
        }
        if codec == Codec::Prores {
            color.range = Range::Limited; // It has no flag for any other.
        }

        let format = PictureFormat { size, pixel, color };
        Ok(Self {
            codec,
            format,
            hdr: if hdr { source.hdr } else { HdrMetadata::default() },
            needs_filters: !format.has_same_samples(source.format)
                || source.orientation != Orientation::UPRIGHT,
        })
    }
}

fn impossible<T>(message: impl Into<String>) -> Result<T, PlanError> {
    Err(PlanError::Impossible(message.into()))
}

/// Refuses settings that contradict each other whatever the input is.
pub fn check_settings(request: Request) -> Result<(), PlanError> {
    let settings = request.settings;
    let hardware_decoder = settings.decoder.is_some_and(|decoder| decoder != Decoder::Software);
    let hardware_encoder = settings
        .encoder
        .is_some_and(|encoder| EncoderRow::of(encoder).input != super::EncoderInput::Host);

    if settings.size.is_some_and(|limit| !size::is_valid(limit)) {
        impossible(format!("the size must have sides from 2 to {MAX_SIDE}"))
    } else if settings.depth.is_some_and(|depth| ![8, 10, 12].contains(&depth)) {
        impossible("the depth must be 8, 10 or 12")
    } else if settings.duration.is_some_and(|duration| duration.is_zero()) {
        impossible("the duration must be more than zero")
    } else if settings.hwaccel == Hwaccel::Off && (hardware_decoder || hardware_encoder) {
        impossible("a hardware decoder or encoder is forced, but hwaccel is off")
    } else if settings.filters == FilterChoice::Cpu
        && settings.bridge.is_some_and(super::bridges::shares_memory)
    {
        impossible("that bridge leads only to the GPU's filters, but the CPU's are forced")
    } else {
        codec(request, false).map(drop)
    }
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
    let known =
        ENCODERS.iter().filter_map(|row| row.variant(codec)).any(|variant| variant.takes(pixel));
    if !known || (codec == Codec::Prores && depth != 10) {
        return impossible(format!(
            "no encoder writes {pixel} {codec}; choose another depth, chroma or codec"
        ));
    }
    Ok(pixel)
}

fn size(
    source: &Source,
    codec: Codec,
    chroma: Chroma,
    settings: &Settings,
) -> Result<Size, PlanError> {
    let stored = source.format.size;
    let aspect = if source.orientation.transpose {
        source.pixel_aspect.inverse()
    } else {
        source.pixel_aspect
    };
    let shape = Shape::new(source.orientation.turn(stored), aspect.value());

    // VP9 and FFV1 can keep an odd size; a size that is being chosen anyway suits every later use if even.
    let keeps_any_size = matches!(codec, Codec::Vp9 | Codec::Ffv1) && settings.size.is_none();
    let unit = match codec {
        _ if keeps_any_size => Size::new(1, 1),
        Codec::Prores => subsampling(Chroma::Yuv422),
        _ => subsampling(chroma),
    };

    match shape.fit(settings.size, unit) {
        size if size.width.max(size.height) > MAX_SIDE => impossible(format!(
            "the output would be {size}, and no side may pass {MAX_SIDE}; choose a size"
        )),
        size => Ok(size),
    }
}
