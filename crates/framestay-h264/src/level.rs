//! The levels, which say how strong a decoder must be (H.264, table A-1).

use crate::{H264, MOST_REFERENCES};
use framestay_encoding::{Cap, Format, Options, Standard};

/// High profile allows this many times the table's bit rates and buffers (table A-2).
const HIGH_PROFILE_BITS: f64 = 1250.0;

/// The limit of every level below 6 (A.3.1).
const MOST_FRAMES_A_SECOND: f64 = 172.0;

/// A level's limits.
#[derive(Debug)]
pub struct Level {
    /// `level_idc`: ten times the level.
    pub number: u8,
    macroblocks_a_second: u32,
    macroblocks_a_frame: u32,
    stored_macroblocks: u32,
    /// In units of [`HIGH_PROFILE_BITS`] a second.
    bitrate: u32,
    /// In units of [`HIGH_PROFILE_BITS`].
    buffer: u32,
}

const fn level(number: u8, macroblocks: [u32; 3], bitrate: u32, buffer: u32) -> Level {
    let [macroblocks_a_second, macroblocks_a_frame, stored_macroblocks] = macroblocks;
    Level { number, macroblocks_a_second, macroblocks_a_frame, stored_macroblocks, bitrate, buffer }
}

const LEVELS: [Level; 19] = [
    level(10, [1_485, 99, 396], 64, 175),
    level(11, [3_000, 396, 900], 192, 500),
    level(12, [6_000, 396, 2_376], 384, 1_000),
    level(13, [11_880, 396, 2_376], 768, 2_000),
    level(20, [11_880, 396, 2_376], 2_000, 2_000),
    level(21, [19_800, 792, 4_752], 4_000, 4_000),
    level(22, [20_250, 1_620, 8_100], 4_000, 4_000),
    level(30, [40_500, 1_620, 8_100], 10_000, 10_000),
    level(31, [108_000, 3_600, 18_000], 14_000, 14_000),
    level(32, [216_000, 5_120, 20_480], 20_000, 20_000),
    level(40, [245_760, 8_192, 32_768], 20_000, 25_000),
    level(41, [245_760, 8_192, 32_768], 50_000, 62_500),
    level(42, [522_240, 8_704, 34_816], 50_000, 62_500),
    level(50, [589_824, 22_080, 110_400], 135_000, 135_000),
    level(51, [983_040, 36_864, 184_320], 240_000, 240_000),
    level(52, [2_073_600, 36_864, 184_320], 240_000, 240_000),
    level(60, [4_177_920, 139_264, 696_320], 240_000, 240_000),
    level(61, [8_355_840, 139_264, 696_320], 480_000, 480_000),
    level(62, [16_711_680, 139_264, 696_320], 800_000, 800_000),
];

impl Level {
    /// The lowest level that takes such video, or the highest of all if none is fast enough.
    pub fn of(format: &Format, options: &Options) -> &'static Self {
        let highest = &LEVELS[LEVELS.len() - 1];
        LEVELS.iter().find(|level| level.takes(format, options)).unwrap_or(highest)
    }

    fn takes(&self, format: &Format, options: &Options) -> bool {
        let grid = H264::grid(format);
        let macroblocks = grid.count() as u32;
        let longer_side = grid.across.max(grid.down) as u32;
        let Cap { bitrate, buffer } = options.level_needs();
        macroblocks <= self.macroblocks_a_frame
            && longer_side * longer_side <= 8 * self.macroblocks_a_frame
            && macroblocks * MOST_REFERENCES <= self.stored_macroblocks
            && f64::from(macroblocks) * format.frame_rate.value()
                <= self.macroblocks_a_second.into()
            && (format.frame_rate.value() <= MOST_FRAMES_A_SECOND || self.number >= 60)
            && bitrate <= f64::from(self.bitrate) * HIGH_PROFILE_BITS
            && buffer <= f64::from(self.buffer) * HIGH_PROFILE_BITS
    }

    /// What each part of a vector stays below, across and down, in quarters of a pixel.
    pub fn vector_reach(&self) -> [u32; 2] {
        let rows = match self.number {
            ..=10 => 64,
            11..=20 => 128,
            21..=30 => 256,
            _ => 512,
        };
        [4 * 1024, 4 * rows]
    }
}
