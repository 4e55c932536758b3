//! What a video says of how it is to be shown, beyond its colour tags and its orientation.

use crate::side_data::{self, Integers};
use crate::{Result, compat, ff};
use framestay_core::boxes::Mp4Box;
use framestay_core::ebml::Element;
use framestay_core::spatial::{Mapping, Packing, Projection, Stereo};

/// `AVSphericalMapping`, whose header the bindings leave out. It is public ABI.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct RawSphere {
    projection: u32,
    pose: [i32; 3],
    /// Left, top, right and bottom.
    bounds: [u32; 4],
    padding: u32,
}

impl Integers for RawSphere {}

const EQUIRECTANGULAR: u32 = 0;
const CUBEMAP: u32 = 1;
const TILE: u32 = 2;
const HALF_EQUIRECTANGULAR: u32 = 3;

/// The start of `AVStereo3D`: its type and its flags.
type RawStereo = [u32; 2];

/// The start of `AVStereo3D`, up to the eye that a picture is for.
pub(crate) type RawEye = [u32; 3];

impl Integers for RawEye {}

/// The tags of a track, or those that came with a frame.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// The projection of spherical video.
    pub projection: Option<Projection>,
    /// The layout of two eyes in one picture.
    pub stereo: Option<Stereo>,
    /// Whether a second eye is coded as a layer of its own (MV-HEVC).
    pub has_second_eye: bool,
    /// The ICC profile of its colours.
    pub icc_profile: Option<Vec<u8>>,
    /// The light in which it is meant to be seen, as an `amve` box has it.
    pub ambient_light: Option<[u8; 8]>,
}

impl Presentation {
    /// # Safety
    /// `stream` must belong to an open input.
    pub(crate) unsafe fn of_stream(stream: &ff::AVStream) -> Self {
        use ff::AVPacketSideDataType as Kind;
        // SAFETY: the caller's contract.
        let side_data = |kind| unsafe { compat::stream_side_data(stream, kind) };
        Self {
            projection: side_data::read(side_data(Kind::SPHERICAL)).and_then(projection),
            stereo: side_data::read(side_data(Kind::STEREO3D)).and_then(stereo),
            icc_profile: side_data(Kind::ICC_PROFILE).map(<[u8]>::to_vec),
            ..Self::default()
        }
    }

    pub(crate) fn of_sample_entry(entry: &Mp4Box) -> Self {
        Self {
            projection: Projection::in_sample_entry(entry),
            stereo: Stereo::in_sample_entry(entry),
            has_second_eye: entry.child(b"lhvC").is_some(),
            icc_profile: None,
            ambient_light: entry.child(b"amve").and_then(|light| light.data.first_chunk().copied()),
        }
    }

    pub(crate) fn of_track_entry(entry: &Element) -> Self {
        Self { projection: Projection::in_track_entry(entry), ..Self::default() }
    }

    /// These tags, and those of `other` where there are none.
    pub fn or(self, other: Self) -> Self {
        Self {
            projection: self.projection.or(other.projection),
            stereo: self.stereo.or(other.stereo),
            has_second_eye: self.has_second_eye || other.has_second_eye,
            icc_profile: self.icc_profile.or(other.icc_profile),
            ambient_light: self.ambient_light.or(other.ambient_light),
        }
    }
}

fn projection(raw: RawSphere) -> Option<Projection> {
    let [left, top, right, bottom] = raw.bounds;
    let mapping = match raw.projection {
        EQUIRECTANGULAR | TILE => Mapping::Equirectangular { bounds: [top, bottom, left, right] },
        CUBEMAP => Mapping::Cubemap { padding: raw.padding },
        HALF_EQUIRECTANGULAR => Mapping::HALF,
        _ => return None,
    };
    Some(Projection { mapping, pose: raw.pose })
}

/// Gives a muxer's stream a projection, unless that is a mesh.
///
/// # Safety
/// `stream` must belong to an open context.
pub(crate) unsafe fn attach(stream: &mut ff::AVStream, projection: &Projection) -> Result<()> {
    let whole = RawSphere { pose: projection.pose, ..RawSphere::default() };
    let raw = match projection.mapping {
        Mapping::Equirectangular { bounds: [0, 0, 0, 0] } => whole,
        Mapping::Equirectangular { bounds: [top, bottom, left, right] } => {
            RawSphere { projection: TILE, bounds: [left, top, right, bottom], ..whole }
        }
        Mapping::Cubemap { padding } => RawSphere { projection: CUBEMAP, padding, ..whole },
        Mapping::Mesh(_) => return Ok(()),
    };
    // SAFETY: the caller's contract.
    unsafe { side_data::attach(stream, ff::AVPacketSideDataType::SPHERICAL, raw) }
}

pub(crate) fn stereo([kind, flags]: RawStereo) -> Option<Stereo> {
    use ff::AVStereo3DType as Kind;
    let packing = match Kind(kind as _) {
        Kind::SIDEBYSIDE | Kind::SIDEBYSIDE_QUINCUNX => Packing::SideBySide,
        Kind::TOPBOTTOM => Packing::TopBottom,
        Kind::FRAMESEQUENCE => Packing::Frames,
        Kind::CHECKERBOARD => Packing::Checkerboard,
        Kind::LINES => Packing::Rows,
        Kind::COLUMNS => Packing::Columns,
        _ => return None,
    };
    Some(Stereo { packing, is_right_first: flags & ff::AV_STEREO3D_FLAG_INVERT as u32 != 0 })
}

/// `AVAmbientViewingEnvironment`: the fractions of its illuminance and of its two chromaticities.
type RawAmbient = [[u32; 2]; 3];

impl Integers for RawAmbient {}

/// ITU-T H.274, 8.13.
pub(crate) fn ambient_payload([lux, x, y]: RawAmbient) -> [u8; 8] {
    let scaled = |[above, below]: [u32; 2], unit| u64::from(above) * unit / u64::from(below.max(1));
    (scaled(lux, 10_000) << 32 | scaled(x, 50_000) << 16 | scaled(y, 50_000)).to_be_bytes()
}
