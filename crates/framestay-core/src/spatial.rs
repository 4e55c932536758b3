//! How the pictures of 360° and 3D video are to be shown, and the boxes that say so (Google's
//! Spherical Video V2).

use crate::boxes::Mp4Box;
use crate::ebml::{self, Element};
use crate::orientation::Orientation;
use std::fmt;

/// A quarter of the picture, as a fraction of 32 bits.
const QUARTER: u32 = 1 << 30;

/// The elements of a Matroska projection: its kind, the contents of the box that MP4 has for it, and its pose.
const PROJECTION_TYPE: u32 = 0x7671;
const PROJECTION_PRIVATE: u32 = 0x7672;
const POSE: [u32; 3] = [0x7673, 0x7674, 0x7675];
const MESH_TYPE: u64 = 3;

/// How a picture is laid on a sphere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// By longitude and latitude.
    Equirectangular {
        /// The part of the sphere that is missing at the top, the bottom, the left and the right, as fractions of 32 bits.
        bounds: [u32; 4],
    },
    /// As the faces of a cube.
    Cubemap {
        /// The pixels around each face.
        padding: u32,
    },
    /// By triangles, which are the contents of an `mshp` box.
    Mesh(Vec<u8>),
}

impl Mapping {
    /// The front half of a sphere.
    pub const HALF: Self = Self::Equirectangular { bounds: [0, 0, QUARTER, QUARTER] };
}

/// The projection of spherical video.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Projection {
    /// How the picture lies on the sphere.
    pub mapping: Mapping,
    /// The sphere's yaw, pitch and roll, in degrees with 16 bits of fraction.
    pub pose: [i32; 3],
}

impl Projection {
    /// The projection in a sample entry, where it is of a kind that FFmpeg may not read.
    pub fn in_sample_entry(entry: &Mp4Box) -> Option<Self> {
        if let Some(mesh) = entry.find(&[b"sv3d", b"proj", b"mshp"]) {
            let header = entry.find(&[b"sv3d", b"proj", b"prhd"])?;
            let pose = [4, 8, 12].map(|at| header.number_at(at).unwrap_or(0) as i32);
            return Some(Self { mapping: Mapping::Mesh(mesh.data.clone()), pose });
        }

        // Apple's projected media.
        let mapping = match entry.find(&[b"vexu", b"proj", b"prji"])?.data.get(4..8)? {
            b"equi" => Mapping::Equirectangular { bounds: [0; 4] },
            b"hequ" => Mapping::HALF,
            _ => return None,
        };
        Some(Self { mapping, pose: [0; 3] })
    }

    /// The projection that a Matroska track's header states.
    pub fn in_track_entry(track: &Element) -> Option<Self> {
        let projection = track.child(ebml::VIDEO)?.child(ebml::PROJECTION)?;
        projection.child(PROJECTION_TYPE).filter(|kind| kind.number() == MESH_TYPE)?;
        let degrees = POSE.map(|id| projection.child(id).map_or(0.0, |angle| angle.float()));
        Some(Self {
            mapping: Mapping::Mesh(projection.child(PROJECTION_PRIVATE)?.data),
            pose: degrees.map(|angle| (angle * 65_536.0) as i32),
        })
    }

    /// The projection's `sv3d` box.
    pub fn to_box(&self) -> Mp4Box {
        let versioned = |name, numbers: &[u32]| {
            let bytes = [0].iter().chain(numbers).flat_map(|number| number.to_be_bytes());
            Mp4Box::new(name, bytes.collect::<Vec<_>>())
        };
        let mapping = match &self.mapping {
            Mapping::Equirectangular { bounds } => versioned(b"equi", bounds),
            Mapping::Cubemap { padding } => versioned(b"cbmp", &[0, *padding]),
            Mapping::Mesh(mesh) => Mp4Box::new(b"mshp", mesh.clone()),
        };
        let pose = versioned(b"prhd", &self.pose.map(|angle| angle as u32));
        let header = Mp4Box::new(b"svhd", *b"\0\0\0\0Framestay\0");
        Mp4Box::parent(b"sv3d", [header, Mp4Box::parent(b"proj", [pose, mapping])])
    }

    /// The projection of the same picture at `factor` times its size.
    pub fn scaled(mut self, factor: f64) -> Self {
        if let Mapping::Cubemap { padding } = &mut self.mapping {
            *padding = (f64::from(*padding) * factor).round() as u32;
        }
        self
    }

    /// The name of its mapping.
    pub fn name(&self) -> &'static str {
        match self.mapping {
            Mapping::Equirectangular { bounds: [0, 0, 0, 0] } => "equirectangular",
            Mapping::Equirectangular { .. } => "partial equirectangular",
            Mapping::Cubemap { .. } => "cubemap",
            Mapping::Mesh(_) => "mesh",
        }
    }
}

named! {
    /// What the user says of how a video lies around its viewer.
    #[non_exhaustive]
    pub enum ProjectionChoice {
        /// An ordinary picture.
        Flat = "flat",
        /// The whole sphere, by longitude and latitude.
        Whole = "360",
        /// The front half of the sphere, by longitude and latitude.
        Half = "180",
    }
}

impl ProjectionChoice {
    /// The projection of a video that is `tagged` so. A tag that agrees keeps its pose.
    #[doc(hidden)]
    pub fn overrule(self, tagged: Option<Projection>) -> Option<Projection> {
        let mapping = match self {
            Self::Flat => return None,
            Self::Whole => Mapping::Equirectangular { bounds: [0; 4] },
            Self::Half => Mapping::HALF,
        };
        let agreeing = tagged.filter(|tagged| tagged.mapping == mapping);
        Some(agreeing.unwrap_or(Projection { mapping, pose: [0; 3] }))
    }
}

named! {
    /// What the user says of the eyes in a video's picture. The left one comes first.
    #[non_exhaustive]
    pub enum StereoChoice {
        /// One picture for both eyes.
        Mono = "mono",
        /// Side by side.
        SideBySide = "sbs",
        /// Top and bottom.
        TopBottom = "tb",
    }
}

impl StereoChoice {
    /// The layout of a video that is `tagged` so. A tag that agrees keeps its order of the eyes.
    #[doc(hidden)]
    pub fn overrule(self, tagged: Option<Stereo>) -> Option<Stereo> {
        let packing = match self {
            Self::Mono => return None,
            Self::SideBySide => Packing::SideBySide,
            Self::TopBottom => Packing::TopBottom,
        };
        let agreeing = tagged.filter(|tagged| tagged.packing == packing);
        Some(agreeing.unwrap_or(Stereo { packing, is_right_first: false }))
    }
}

named! {
    /// How two eyes' pictures share a track.
    pub enum Packing {
        /// Each has a half of the width.
        SideBySide = "side by side",
        /// Each has a half of the height.
        TopBottom = "top and bottom",
        /// They take turns in time.
        Frames = "alternate frames",
        /// They take turns like the squares of a board.
        Checkerboard = "checkerboard",
        /// They take turns down the picture.
        Rows = "alternate rows",
        /// They take turns across the picture.
        Columns = "alternate columns",
    }
}

/// The layout of stereoscopic video.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stereo {
    /// How the eyes share the track.
    pub packing: Packing,
    /// Whether the right eye has the left or the top half, or comes first.
    pub is_right_first: bool,
}

impl Stereo {
    /// The layouts that an `st3d` box has a mode for.
    const MODES: [(u8, Packing, bool); 3] = [
        (1, Packing::TopBottom, false),
        (2, Packing::SideBySide, false),
        (4, Packing::SideBySide, true),
    ];

    /// The layout in a sample entry.
    pub fn in_sample_entry(entry: &Mp4Box) -> Option<Self> {
        let mode = entry.child(b"st3d")?.data.get(4)?;
        let (_, packing, is_right_first) =
            Self::MODES.into_iter().find(|(known, ..)| known == mode)?;
        Some(Self { packing, is_right_first })
    }

    /// Its `st3d` box, if that can say it.
    pub fn to_box(self) -> Option<Mp4Box> {
        let is_this = |&(_, packing, is_right_first): &_| self == Self { packing, is_right_first };
        let (mode, ..) = Self::MODES.into_iter().find(is_this)?;
        Some(Mp4Box::new(b"st3d", [0, 0, 0, 0, mode]))
    }

    /// The value of FFmpeg's `stereo_mode` tag for Matroska.
    pub fn matroska_mode(self) -> &'static str {
        let modes = match self.packing {
            Packing::SideBySide => ["left_right", "right_left"],
            Packing::TopBottom => ["top_bottom", "bottom_top"],
            Packing::Frames => ["block_lr", "block_rl"],
            Packing::Checkerboard => ["checkerboard_lr", "checkerboard_rl"],
            Packing::Rows => ["row_interleaved_lr", "row_interleaved_rl"],
            Packing::Columns => ["col_interleaved_lr", "col_interleaved_rl"],
        };
        modes[usize::from(self.is_right_first)]
    }

    /// The layout that the stored picture has, if the `orientation` turns it into one of this layout.
    pub fn stored(self, orientation: Orientation) -> Self {
        let is_beside = (self.packing == Packing::SideBySide) != orientation.transpose;
        let (packing, is_flipped) = if is_beside {
            (Packing::SideBySide, orientation.flip_x)
        } else {
            (Packing::TopBottom, orientation.flip_y)
        };
        Self { packing, is_right_first: self.is_right_first != is_flipped }
    }

    /// Whether each eye has a half of the picture, so that scaling keeps the two apart.
    pub fn has_halves(self) -> bool {
        matches!(self.packing, Packing::SideBySide | Packing::TopBottom)
    }
}

impl fmt::Display for Stereo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = if self.is_right_first { ", right eye first" } else { "" };
        write!(formatter, "{}{order}", self.packing)
    }
}
