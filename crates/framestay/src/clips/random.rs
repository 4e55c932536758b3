//! Random numbers that no release may change, since a saved position goes on with them.

/// The step and the two multipliers of SplitMix64 (Steele, Lea and Flood, 2014).
const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
const MULTIPLIERS: [u64; 2] = [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

pub struct Random(u64);

impl Random {
    /// A sequence of its own for each list of `keys`.
    pub fn of(keys: &[u64]) -> Self {
        let mut random = Self(0);
        for key in keys {
            random = Self(random.next() ^ key);
        }
        random
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        let mut mixed = self.0;
        mixed = (mixed ^ mixed >> 30).wrapping_mul(MULTIPLIERS[0]);
        mixed = (mixed ^ mixed >> 27).wrapping_mul(MULTIPLIERS[1]);
        mixed ^ mixed >> 31
    }

    /// A number from 0 to `last`.
    pub fn up_to(&mut self, last: usize) -> usize {
        ((u128::from(self.next()) * (last as u128 + 1)) >> 64) as usize
    }

    /// A number from 0 to just under 1.
    pub fn fraction(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.up_to(last));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_are_those_of_splitmix64() {
        let mut random = Random(1_234_567);
        let published =
            [6_457_827_717_110_365_317, 3_203_168_211_198_807_973, 9_817_491_932_198_370_423];
        assert_eq!(published.map(|_| random.next()), published);
    }
}
