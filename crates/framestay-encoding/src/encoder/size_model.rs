//! The size that a picture will have: the lookahead's costs, times a number that is learnt for each depth from the
//! pictures that have been written. The constants were fitted to H.264 of camera clips at rate factors from 16 to 51.

use super::queue::Weighed;
use crate::Standard;
use crate::lookahead::Totals;
use crate::picture::SliceType;

/// I and P pictures, and B pictures at each depth.
const CLASSES: usize = 6;

/// A picture's levels take half the bits when its QP rises by so much.
const QP_OF_A_HALVING: f64 = 4.8;
/// The bits of levels for one unit of complexity at a rate factor of 23, before any have been seen.
const USUAL_BITS: [f64; CLASSES] = [1.35, 0.95, 0.8, 0.58, 0.36, 0.3];
/// What vectors and modes add to that for one unit of the least cost, whatever the QP.
const OVERHEAD_SHARES: [f64; CLASSES] = [0.04, 0.065, 0.08, 0.095, 0.08, 0.08];
/// What a picture still counts for in the model after the next one of its class.
const MEMORY: f64 = 0.7;

/// A P picture that is finer than its reference pays for repairing that, and a coarser one lives off it. Its levels
/// double with so many QPs of difference, up to so many times.
const QP_OF_A_REPAIR: f64 = 3.0;
const MOST_REPAIR: f64 = 1.5;

/// What the pictures of one class have taken, and what the model without learning would have given them.
#[derive(Clone, Copy, Default)]
struct Experience {
    bits: f64,
    usual_bits: f64,
}

/// The bits that pictures would take, by whether those depend on the quantiser.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The levels' bits at a factor of 0.
    pub levels: f64,
    /// The bits of vectors, modes and headers.
    pub overhead: f64,
}

impl Demand {
    pub fn bits_at(self, factor: f64) -> f64 {
        self.levels * shrinkage(factor) + self.overhead
    }
}

/// Foresees the sizes of one stream's pictures.
pub struct SizeModel {
    /// What is added to every rate factor.
    qp_for_frame_rate: f64,
    /// The size of a picture, where that of H.264 is 1.
    relative_size: f64,
    /// What each class adds to its pictures' QP.
    qp_offsets: Vec<f64>,
    experience: [Experience; CLASSES],
}

fn class(weighed: &Weighed) -> usize {
    let planned = &weighed.planned;
    if planned.picture.slice_type() == SliceType::I { 0 } else { 1 + planned.depth as usize }
}

/// How much of their size at a factor of 0 a picture's levels have.
fn shrinkage(factor: f64) -> f64 {
    (-factor / QP_OF_A_HALVING).exp2()
}

impl SizeModel {
    pub fn new<S: Standard>(qp_for_frame_rate: f64) -> Self {
        Self {
            qp_for_frame_rate,
            relative_size: S::RELATIVE_SIZE,
            qp_offsets: [&[S::KEYFRAME_QP_OFFSET, 0.0], S::B_QP_OFFSETS].concat(),
            experience: Default::default(),
        }
    }

    /// What a picture's place in its GOP adds to its QP.
    pub fn qp_offset(&self, weighed: &Weighed) -> f64 {
        self.qp_offsets[class(weighed)]
    }

    /// The QP of a picture's costly macroblocks, less a constant.
    pub fn mean_qp(&self, weighed: &Weighed, factor: f64) -> f64 {
        let Totals { complexity, least_cost, .. } = weighed.totals;
        let refinement = f64::from(complexity.max(1)) / f64::from(least_cost.max(1));
        factor + self.qp_offset(weighed) - 6.0 * refinement.log2()
    }

    /// A picture's demand without learning.
    pub fn usual_demand(&self, weighed: &Weighed) -> Demand {
        /// Headers and skipped macroblocks take a few bits whatever the picture.
        const FEWEST_BITS: f64 = 150.0;
        let class = class(weighed);
        let complexity = f64::from(weighed.totals.complexity);
        let overhead = OVERHEAD_SHARES[class] * f64::from(weighed.totals.least_cost);
        let usual_bits = self.relative_size * USUAL_BITS[class];
        Demand {
            levels: usual_bits * complexity * shrinkage(self.qp_for_frame_rate - 23.0),
            overhead: FEWEST_BITS + usual_bits * overhead,
        }
    }

    /// The size without learning, after an I or P picture of this `reference_qp`.
    pub fn usual_bits(&self, weighed: &Weighed, factor: f64, reference_qp: Option<f64>) -> f64 {
        let mut demand = self.usual_demand(weighed);
        if let (SliceType::P, Some(reference_qp)) = (weighed.picture().slice_type(), reference_qp) {
            let doublings = (reference_qp - self.mean_qp(weighed, factor)) / QP_OF_A_REPAIR;
            demand.levels *= doublings.clamp(-MOST_REPAIR, MOST_REPAIR).exp2();
        }
        demand.bits_at(factor)
    }

    /// The size after what has been learnt.
    pub fn expected_bits(&self, weighed: &Weighed, factor: f64, reference_qp: Option<f64>) -> f64 {
        // A class that has not been seen is taken to be as far from usual as the nearest before it.
        let seen =
            self.experience[..=class(weighed)].iter().rfind(|experience| experience.bits > 0.0);
        let usual_bits = self.usual_bits(weighed, factor, reference_qp);
        usual_bits * seen.map_or(1.0, |seen| seen.bits / seen.usual_bits)
    }

    /// Takes note that a picture came to so many `bits`.
    pub fn learn(&mut self, weighed: &Weighed, factor: f64, reference_qp: Option<f64>, bits: f64) {
        let usual_bits = self.usual_bits(weighed, factor, reference_qp);
        let experience = &mut self.experience[class(weighed)];
        experience.bits = MEMORY * experience.bits + bits;
        experience.usual_bits = MEMORY * experience.usual_bits + usual_bits;
    }

    /// Whether it has learnt from any picture of this one's class.
    pub fn has_seen(&self, weighed: &Weighed) -> bool {
        self.experience[class(weighed)].bits > 0.0
    }

    /// Forgets the pictures of this one's class.
    pub fn forget(&mut self, weighed: &Weighed) {
        self.experience[class(weighed)] = Experience::default();
    }
}
