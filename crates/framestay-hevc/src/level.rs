//! The levels and tiers, which say how strong a decoder must be (H.265, tables A.8 and A.9).

use crate::unit::{UNIT_LOG, units_of};
use framestay_encoding::{Format, Options};

/// A level's limits.
struct Limits {
    /// `general_level_idc`: thirty times the level.
    number: u8,
    pixels_a_frame: u32,
    pixels_a_second: u32,
    /// The kilobits of a second, and of the buffer, in the Main tier and in the High tier where there is one.
    kilobits: [u32; 2],
}

const fn limits(
    number: u8,
    pixels_a_frame: u32,
    pixels_a_second: u32,
    kilobits: [u32; 2],
) -> Limits {
    Limits { number, pixels_a_frame, pixels_a_second, kilobits }
}

const LEVELS: [Limits; 13] = [
    limits(30, 36_864, 552_960, [128, 0]),
    limits(60, 122_880, 3_686_400, [1_500, 0]),
    limits(63, 245_760, 7_372_800, [3_000, 0]),
    limits(90, 552_960, 16_588_800, [6_000, 0]),
    limits(93, 983_040, 33_177_600, [10_000, 0]),
    limits(120, 2_228_224, 66_846_720, [12_000, 30_000]),
    limits(123, 2_228_224, 133_693_440, [20_000, 50_000]),
    limits(150, 8_912_896, 267_386_880, [25_000, 100_000]),
    limits(153, 8_912_896, 534_773_760, [40_000, 160_000]),
    limits(156, 8_912_896, 1_069_547_520, [60_000, 240_000]),
    limits(180, 35_651_584, 1_069_547_520, [60_000, 240_000]),
    limits(183, 35_651_584, 2_139_095_040, [120_000, 480_000]),
    limits(186, 35_651_584, 4_278_190_080, [240_000, 800_000]),
];

/// What a stream asks of a decoder.
#[derive(Clone, Copy)]
pub struct Level {
    /// `general_level_idc`.
    pub number: u8,
    /// `general_tier_flag`.
    pub is_high_tier: bool,
}

impl Level {
    /// The lowest level that takes such video, in the Main tier if that takes its bitrate. If none does, the highest.
    pub fn of(format: &Format, options: &Options) -> Self {
        let needs = options.level_needs();
        let kilobits = needs.bitrate.max(needs.buffer) / 1000.0;
        let level_within = |limits: &Limits| {
            let tier = limits.kilobits.iter().position(|&most| kilobits <= most.into())?;
            Some(Self { number: limits.number, is_high_tier: tier == 1 })
        };
        let highest = Self { number: LEVELS[LEVELS.len() - 1].number, is_high_tier: true };
        LEVELS
            .iter()
            .filter(|limits| limits.take_pictures_of(format))
            .find_map(level_within)
            .unwrap_or(highest)
    }
}

impl Limits {
    fn take_pictures_of(&self, format: &Format) -> bool {
        let units = units_of(format);
        let pixels = (units.count() << (2 * UNIT_LOG)) as u32;
        let longer_side = (units.across.max(units.down) << UNIT_LOG) as u32;
        pixels <= self.pixels_a_frame
            && longer_side * longer_side <= 8 * self.pixels_a_frame
            && f64::from(pixels) * format.frame_rate.value() <= self.pixels_a_second.into()
    }
}
