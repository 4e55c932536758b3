//! What a container and a playlist say of a track that has Dolby Vision.

use crate::bits::{BitReader, BitWriter};
use crate::boxes::Mp4Box;
use crate::size::Size;
use crate::time::Fraction;

/// The most pixels in a second and in a row, for each level from 1 on.
const LEVELS: [(u64, u32); 13] = [
    (1280 * 720 * 24, 1280),
    (1280 * 720 * 30, 1280),
    (1920 * 1080 * 24, 1920),
    (1920 * 1080 * 30, 2560),
    (1920 * 1080 * 60, 3840),
    (3840 * 2160 * 24, 3840),
    (3840 * 2160 * 30, 3840),
    (3840 * 2160 * 48, 3840),
    (3840 * 2160 * 60, 3840),
    (3840 * 2160 * 120, 3840),
    (3840 * 2160 * 120, 7680),
    (7680 * 4320 * 60, 7680),
    (7680 * 4320 * 120, 7680),
];

/// The mean rate of a phone's video is often a little above its nominal one.
const RATE_TOLERANCE: f64 = 1.01;

/// The bytes of a record, most of which are reserved.
const RECORD_BYTES: usize = 24;

/// A Dolby Vision configuration record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DolbyVisionRecord {
    /// The profile, such as 8 for HEVC with one layer and 10 for AV1.
    pub profile: u8,
    /// How large and fast the video is, from 1 to 13.
    pub level: u8,
    /// What the pictures are without the metadata: 1 for HDR10, 2 for SDR, 4 for HLG, and 0 for nothing usable.
    pub compatibility: u8,
    /// Whether the track has an enhancement layer.
    pub has_enhancement_layer: bool,
    /// The method by which RPUs leave out what earlier ones have said, or 0.
    pub compression: u8,
}

impl DolbyVisionRecord {
    /// The record with the lowest level that holds pictures of `size` at this `rate`, or else the highest.
    pub fn sized(self, size: Size, rate: Fraction) -> Self {
        let pixels = size.area() as f64 * rate.value() / RATE_TOLERANCE;
        let holds = |&(most, widest): &(u64, u32)| pixels <= most as f64 && size.width <= widest;
        Self { level: LEVELS.iter().position(holds).unwrap_or(LEVELS.len() - 1) as u8 + 1, ..self }
    }

    /// The record as a box of a sample entry.
    pub fn to_box(self) -> Mp4Box {
        let mut bits = BitWriter::default();
        // Version 1.0.
        bits.write(16, 0x100);
        bits.write(7, self.profile.into());
        bits.write(6, self.level.into());
        // There are RPUs and a base layer.
        bits.write(3, 0b101 | u32::from(self.has_enhancement_layer) << 1);
        bits.write(4, self.compatibility.into());
        bits.write(2, self.compression.into());

        let mut data = bits.into_bytes();
        data.resize(RECORD_BYTES, 0);
        let name = match self.profile {
            ..=7 => b"dvcC",
            8..=10 => b"dvvC",
            _ => b"dvwC",
        };
        Mp4Box::new(name, data)
    }

    /// The name by which a playlist offers the Dolby Vision of a sample `entry` beside its plain codec, and the brand
    /// that says what the pictures are without it. `None` unless the entry has profile 8 or 10 on such a base.
    pub fn supplemental_codec(entry: &Mp4Box) -> Option<(String, &'static str)> {
        let mut bits = BitReader::new(&entry.child(b"dvvC")?.data);
        bits.skip(16)?;
        let profile = bits.read(7)?;
        let level = bits.read(6)?;
        bits.skip(3)?;
        let brand = match bits.read(4)? {
            1 => "db1p",
            2 => "db2g",
            4 => "db4h",
            _ => return None,
        };
        let kind = match &entry.name {
            b"hvc1" => "dvh1",
            b"hev1" => "dvhe",
            b"av01" => "dav1",
            _ => return None,
        };
        Some((format!("{kind}.{profile:02}.{level:02}"), brand))
    }
}
