//! HDR metadata and display matrices, as FFmpeg attaches them to frames and streams.

use crate::error::allocated;
use crate::{Result, compat, ff};
use framestay_core::color::{HdrMetadata, LightLevels, MasteringDisplay, Nits};
use framestay_core::orientation::Orientation;

/// The denominators of SMPTE ST 2086.
const CHROMATICITY_UNIT: i32 = 50_000;
const LUMINANCE_UNIT: i32 = 10_000;

/// `AVMasteringDisplayMetadata`, whose header the bindings leave out. It is public ABI.
#[derive(Clone, Copy)]
#[repr(C)]
struct RawMastering {
    primaries: [[ff::AVRational; 2]; 3],
    white: [ff::AVRational; 2],
    min: ff::AVRational,
    max: ff::AVRational,
    has_primaries: i32,
    has_luminance: i32,
}

/// `AVContentLightMetadata`: MaxCLL and MaxFALL.
type RawLight = [u32; 2];

/// ISO/IEC 14496-12, 6.2.2. The last column has 30 bits of fraction, and the others 16.
pub(crate) type DisplayMatrix = [i32; 9];

/// The pixels to leave off the top, the bottom, the left and the right, each little-endian.
pub(crate) type Cropping = [u32; 4];

/// Structs of nothing but 32-bit integers, for which any bytes are valid.
pub(crate) trait Integers: Copy {}
impl Integers for RawMastering {}
impl Integers for RawLight {}
impl Integers for DisplayMatrix {}
impl Integers for Cropping {}

pub(crate) fn read<T: Integers>(bytes: Option<&[u8]>) -> Option<T> {
    let bytes = bytes.filter(|bytes| bytes.len() >= size_of::<T>())?;
    // SAFETY: there are enough bytes, and any are valid.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

pub(crate) fn read_hdr(mastering: Option<&[u8]>, light: Option<&[u8]>) -> HdrMetadata {
    let value = |rational: ff::AVRational| f64::from(rational.num) / f64::from(rational.den.max(1));
    let mastering = read::<RawMastering>(mastering)
        .filter(|raw| raw.has_luminance != 0 || raw.has_primaries != 0);
    HdrMetadata {
        mastering: mastering.map(|raw| MasteringDisplay {
            primaries: raw.primaries.map(|point| point.map(value)),
            white: raw.white.map(value),
            min: Nits(value(raw.min)),
            max: Nits(value(raw.max)),
        }),
        light: read::<RawLight>(light).map(|[content, average]| LightLevels {
            max_content: Nits(content.into()),
            max_average: Nits(average.into()),
        }),
    }
}

pub(crate) fn orientation([a, b, _, c, d, ..]: DisplayMatrix) -> Orientation {
    Orientation::from_matrix([a, b, c, d])
}

pub(crate) fn display_matrix(orientation: Orientation) -> DisplayMatrix {
    let [a, b, c, d] = orientation.matrix().map(|entry| entry << 16);
    [a, b, 0, c, d, 0, 0, 0, 1 << 30]
}

/// Gives a muxer's stream the metadata, for its container to hold.
///
/// # Safety
/// `stream` must belong to an open context.
pub(crate) unsafe fn write_hdr(stream: &mut ff::AVStream, metadata: HdrMetadata) -> Result<()> {
    let rational =
        |value: f64, den: i32| ff::AVRational { num: (value * f64::from(den)).round() as i32, den };
    let point = |point: [f64; 2]| point.map(|value| rational(value, CHROMATICITY_UNIT));

    if let Some(display) = metadata.mastering {
        let raw = RawMastering {
            primaries: display.primaries.map(point),
            white: point(display.white),
            min: rational(display.min.0, LUMINANCE_UNIT),
            max: rational(display.max.0, LUMINANCE_UNIT),
            has_primaries: 1,
            has_luminance: 1,
        };
        // SAFETY: the caller's contract.
        unsafe { attach(stream, ff::AVPacketSideDataType::MASTERING_DISPLAY_METADATA, raw) }?;
    }
    if let Some(light) = metadata.light {
        let raw: RawLight = [light.max_content.0 as u32, light.max_average.0 as u32];
        // SAFETY: the caller's contract.
        unsafe { attach(stream, ff::AVPacketSideDataType::CONTENT_LIGHT_LEVEL, raw) }?;
    }
    Ok(())
}

/// # Safety
/// `stream` must belong to an open context.
pub(crate) unsafe fn attach<T: Integers>(
    stream: &mut ff::AVStream,
    kind: ff::AVPacketSideDataType,
    value: T,
) -> Result<()> {
    // SAFETY: the caller's contract, and the value is nothing but integers.
    unsafe {
        let bytes = compat::array((&raw const value).cast(), size_of::<T>());
        attach_bytes(stream, kind, bytes)
    }
}

/// # Safety
/// `stream` must belong to an open context.
pub(crate) unsafe fn attach_bytes(
    stream: &mut ff::AVStream,
    kind: ff::AVPacketSideDataType,
    bytes: &[u8],
) -> Result<()> {
    // SAFETY: the new side data has room for the bytes.
    unsafe {
        let data = allocated(compat::new_stream_side_data(stream, kind, bytes.len()))?;
        data.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
    }
    Ok(())
}
