//! Finding a P picture's weight from the thumbnails of the frames since its reference.

use crate::lookahead::Match;
use crate::weight::{UNIT_WEIGHT, Weight};

/// How the luma of one frame follows from that of an earlier one.
#[derive(Clone, Copy, Debug)]
pub struct Fade {
    scale: f64,
    /// The mean luma before, and after.
    means: [f64; 2],
    /// How far the regions' means lie from those of their matches: as they are, and with the fade.
    errors: [f64; 2],
}

impl Fade {
    /// The fade that gives a frame's `matches` the mean and the contrast of its own regions.
    pub fn between(matches: &[Match]) -> Self {
        let count = matches.len() as f64;
        let region_means =
            |found: &Match| [found.matched_sum, found.sum].map(|sum| f64::from(sum) / 64.0);
        let means = [0, 1]
            .map(|side| matches.iter().map(|found| region_means(found)[side]).sum::<f64>() / count);
        let variance = |side: usize| {
            let within =
                |found: &Match| f64::from([found.matched_energy, found.energy][side]) / 64.0;
            let sum: f64 = matches
                .iter()
                .map(|found| within(found) + (region_means(found)[side] - means[side]).powi(2))
                .sum();
            // A flat picture has no contrast to compare.
            sum / count + 0.25
        };
        let scale = (variance(1) / variance(0)).sqrt();

        let mut errors = [0.0; 2];
        for [before, after] in matches.iter().map(region_means) {
            errors[0] += (after - before).abs() / count;
            errors[1] += (after - means[1] - scale * (before - means[0])).abs() / count;
        }
        Self { scale, means, errors }
    }

    /// The weight for a picture that lies these `fades` after its reference. Where they explain little, it is none.
    pub fn weight(fades: impl Iterator<Item = Self>) -> Weight {
        const LEAST_CHANGE: f64 = 0.75;
        const MOST_UNEXPLAINED: f64 = 0.7;
        let mut whole = None::<Self>;
        for next in fades {
            whole = Some(whole.map_or(next, |whole| whole.then(next)));
        }
        let is_worth_it = |fade: &Self| {
            fade.errors[0] > LEAST_CHANGE && fade.errors[1] < MOST_UNEXPLAINED * fade.errors[0]
        };
        let Some(Self { scale, means, .. }) = whole.filter(is_worth_it) else {
            return Weight::NONE;
        };

        let scale = (scale * f64::from(UNIT_WEIGHT)).round().min(127.0);
        let offset =
            (means[1] - means[0] * scale / f64::from(UNIT_WEIGHT)).round().clamp(-128.0, 127.0);
        Weight { scale: scale as i32, offset: offset as i32 }
    }

    fn then(self, next: Self) -> Self {
        Self {
            scale: self.scale * next.scale,
            means: [self.means[0], next.means[1] + next.scale * (self.means[1] - next.means[0])],
            errors: [0, 1].map(|which| self.errors[which] + next.errors[which]),
        }
    }
}
