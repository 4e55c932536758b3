//! Brightness, and the static metadata that travels with HDR video.

use super::{Color, Expansion, Primaries, Transfer, primaries};

/// A luminance in candelas per square metre.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Nits(pub f64);

impl Nits {
    /// The HDR level that SDR's white stands for (ITU-R BT.2408).
    pub const SDR_WHITE: Self = Self(203.0);
    /// The black of the SDR display that is assumed, for a contrast of 1,000 to 1.
    pub const SDR_BLACK: Self = Self(0.203);
    /// HLG's nominal peak (ITU-R BT.2100), and the peak of PQ video that does not state one.
    pub const NOMINAL_PEAK: Self = Self(1_000.0);
    /// The most that PQ can express.
    pub const PQ_LIMIT: Self = Self(10_000.0);
}

/// The display that the video was graded on (SMPTE ST 2086).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MasteringDisplay {
    /// The CIE 1931 x and y of red, green and blue.
    pub primaries: [[f64; 2]; 3],
    /// The CIE 1931 x and y of white.
    pub white: [f64; 2],
    /// The display's black.
    pub min: Nits,
    /// The display's peak.
    pub max: Nits,
}

impl MasteringDisplay {
    /// The nominal 1,000-nit display, for video that was graded on none.
    pub(crate) fn nominal(gamut: Primaries) -> Self {
        let min = Nits(0.0001);
        let max = Nits::NOMINAL_PEAK;
        Self { primaries: gamut.chromaticities(), white: primaries::WHITE, min, max }
    }
}

/// How bright the video gets (CTA-861.3). Zero means unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightLevels {
    /// The brightest pixel: MaxCLL.
    pub max_content: Nits,
    /// The brightest frame's average: MaxFALL.
    pub max_average: Nits,
}

/// A stream's static HDR metadata.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HdrMetadata {
    /// The mastering display, if stated.
    pub mastering: Option<MasteringDisplay>,
    /// The light levels, if stated.
    pub light: Option<LightLevels>,
}

impl HdrMetadata {
    /// The metadata of HDR10 which was graded on no display, and whose light levels are not known.
    pub fn unmeasured() -> Self {
        let light = LightLevels { max_content: Nits(0.0), max_average: Nits(0.0) };
        Self { mastering: Some(MasteringDisplay::nominal(Primaries::Bt2020)), light: Some(light) }
    }

    /// This metadata, with gaps filled from `other`.
    pub fn or(self, other: Self) -> Self {
        Self { mastering: self.mastering.or(other.mastering), light: self.light.or(other.light) }
    }

    /// What holds for video of `source` with this metadata once it has become `target`.
    ///
    /// Headers are written before the first frame, so a MaxCLL that is made here is the most that the
    /// conversion can give, and MaxFALL is unknown.
    pub fn converted(self, source: Color, target: Transfer) -> Self {
        let made = |max_content: Nits| Self {
            mastering: Some(MasteringDisplay::nominal(source.primaries)),
            light: Some(LightLevels {
                max_content: Nits(max_content.0.ceil()),
                max_average: Nits(0.0),
            }),
        };
        match (source.transfer, target) {
            (from, to) if from == to && to.is_hdr() => self,
            (Transfer::Hlg, Transfer::Pq) => made(Nits::NOMINAL_PEAK),
            (_, Transfer::Pq) => made(Expansion::peak()),
            _ => Self::default(),
        }
    }

    /// The brightest level that tone mapping must make room for.
    ///
    /// Files state zeros, and peaks in the wrong unit, so only believable figures count.
    pub fn peak(self, transfer: Transfer) -> Nits {
        const BELIEVABLE: std::ops::RangeInclusive<Nits> = Nits(100.0)..=Nits::PQ_LIMIT;

        let stated =
            [self.light.map(|light| light.max_content), self.mastering.map(|display| display.max)];
        let believed = stated.into_iter().flatten().filter(|peak| BELIEVABLE.contains(peak));
        match (transfer, believed.min_by(|a, b| a.0.total_cmp(&b.0))) {
            (Transfer::Pq, Some(peak)) => peak,
            _ => Nits::NOMINAL_PEAK,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peak_is_the_lowest_believable_figure() {
        let peak = |content, display, transfer| {
            let mastering = MasteringDisplay {
                primaries: [[0.0; 2]; 3],
                white: [0.0; 2],
                min: Nits(0.0),
                max: Nits(display),
            };
            let light = LightLevels { max_content: Nits(content), max_average: Nits(0.0) };
            HdrMetadata { mastering: Some(mastering), light: Some(light) }.peak(transfer).0
        };
        assert_eq!(peak(600.0, 4000.0, Transfer::Pq), 600.0);
        assert_eq!(peak(0.0, 4000.0, Transfer::Pq), 4000.0);
        assert_eq!(peak(65535.0, 0.1, Transfer::Pq), 1000.0);
        assert_eq!(peak(600.0, 4000.0, Transfer::Hlg), 1000.0);
    }
}
