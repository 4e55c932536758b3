//! Which frames are keyframes, and what the others are predicted from.
//!
//! After a keyframe come *groups* of frames. A group's last frame is a P picture. The one in the middle of the
//! rest is a B picture, and so on in each half.

use super::fade::Fade;
use crate::Standard;
use crate::lookahead::{FAR_REACH, Match, Totals};
use crate::options::Options;
use crate::picture::Picture;
use crate::weight::Weight;
use std::collections::VecDeque;

/// A still camera's frames have a novelty of under 0.1, a fast one's about 0.3, and unrelated pictures over 0.7.
const LEAST_NOVELTY_OF_A_CUT: f64 = 0.5;
/// A cut has so many times the novelty of the frames beside it.
const PROMINENCE_OF_A_CUT: f64 = 1.5;
/// Thumbnails cannot follow fine detail, such as text that scrolls. So a cut stands only if the lookahead's search
/// then leaves so much of the picture's intra cost.
const LEAST_COST_OF_A_CUT: f64 = 0.75;

/// A picture with its place in the GOP.
#[derive(Clone, Copy, Debug)]
pub struct Planned {
    pub picture: Picture,
    /// 0 for I and P pictures, and one more for each halving of a group.
    pub depth: u32,
    /// Whether it is a P picture that looks like a cut. It is then a group by itself, so that it can become a keyframe.
    may_be_cut: bool,
}

impl Planned {
    fn keyframe(frame: u64) -> Self {
        let picture =
            Picture { frame, references: [None; 2], is_reference: true, weight: Weight::NONE };
        Self { picture, depth: 0, may_be_cut: false }
    }

    /// Makes it a keyframe, if its `totals` show that it is a cut.
    pub fn confirm_cut(&mut self, totals: Totals) {
        if self.may_be_cut
            && f64::from(totals.least_cost) > LEAST_COST_OF_A_CUT * f64::from(totals.intra_cost)
        {
            *self = Self::keyframe(self.picture.frame);
        }
    }
}

/// A frame that has no type yet.
struct Waiting {
    is_forced: bool,
    /// The share of its detail that the frame before does not predict.
    novelty: f64,
    /// How far most of it has moved since then, as a share of what the widest search reaches.
    travel: f64,
    fade: Fade,
}

/// Gives frames their types.
pub struct GopPlanner {
    longest_group: usize,
    most_novelty: f64,
    keyframe_interval: u64,
    follows_cuts: bool,
    waiting: VecDeque<Waiting>,
    /// The number of the first waiting frame.
    next: u64,
    keyframe: u64,
    /// The novelty of the last frame that has a type.
    last_novelty: f64,
}

impl GopPlanner {
    pub fn new<S: Standard>(options: &Options) -> Self {
        Self {
            longest_group: 1 << S::REORDERING,
            most_novelty: S::MOST_NOVELTY_OF_A_GROUP,
            keyframe_interval: options.keyframe_interval.max(1).into(),
            follows_cuts: options.follows_cuts,
            waiting: VecDeque::new(),
            next: 0,
            keyframe: 0,
            last_novelty: 0.0,
        }
    }

    /// Takes the next frame, which has these `matches` in the one before.
    pub fn push(&mut self, matches: &[Match], is_forced: bool) {
        // The floor keeps the noise of flat pictures from looking like a cut.
        const FLAT_REGION: f64 = 8.0;
        let sum = |size: fn(&Match) -> u32| {
            matches.iter().map(|found| f64::from(size(found)).sqrt()).sum::<f64>()
        };
        let unpredicted = sum(|found| found.error.min(found.energy));
        let novelty =
            unpredicted / (sum(|found| found.energy) + FLAT_REGION * matches.len() as f64);
        self.waiting.push_back(Waiting {
            is_forced,
            novelty,
            travel: travel(matches),
            fade: Fade::between(matches),
        });
    }

    /// Counts the interval from a `frame` that has turned out to be a cut.
    pub fn note_keyframe(&mut self, frame: u64) {
        self.keyframe = self.keyframe.max(frame);
    }

    /// The next keyframe or group in the order of coding, once enough frames have come to decide on it.
    pub fn plan(&mut self, has_ended: bool) -> Option<Vec<Planned>> {
        if self.waiting.is_empty() || (self.waiting.len() <= self.longest_group && !has_ended) {
            return None;
        }

        let first = self.next;
        let mut planned = Vec::new();
        if self.is_keyframe(0) {
            self.keyframe = first;
            planned.push(Planned::keyframe(first));
        } else {
            let most = self.waiting.len().min(self.suited_length());
            let length = (0..most)
                .take_while(|&index| !self.is_keyframe(index) && !self.may_be_cut(index))
                .count()
                .max(1);
            let last = first + length as u64 - 1;
            let weight = Fade::weight(self.waiting.range(..length).map(|frame| frame.fade));
            let picture = Picture {
                frame: last,
                references: [Some(first - 1), None],
                is_reference: true,
                weight,
            };
            let may_be_cut = self.follows_cuts && self.may_be_cut(0);
            planned.push(Planned { picture, depth: 0, may_be_cut });
            fill_between(first - 1, last, 1, &mut planned);
        }
        self.next += planned.len() as u64;
        self.last_novelty =
            self.waiting.drain(..planned.len()).next_back().map_or(0.0, |frame| frame.novelty);
        Some(planned)
    }

    /// The longest group whose P picture still has enough in common with its reference, and can find that.
    fn suited_length(&self) -> usize {
        let suits = |length: usize| {
            let sum =
                |part: fn(&Waiting) -> f64| self.waiting.iter().take(length).map(part).sum::<f64>();
            sum(|frame| frame.novelty) < self.most_novelty && sum(|frame| frame.travel) <= 1.0
        };
        let mut length = self.longest_group;
        while length > 1 && !suits(length) {
            length /= 2;
        }
        length
    }

    fn is_keyframe(&self, index: usize) -> bool {
        let frame = self.next + index as u64;
        frame == 0
            || frame - self.keyframe >= self.keyframe_interval
            || self.waiting[index].is_forced
    }

    /// A cut stands out from the frames on both sides of it. A flash does not, since the frame after it is as new.
    fn may_be_cut(&self, index: usize) -> bool {
        let before =
            index.checked_sub(1).map_or(self.last_novelty, |index| self.waiting[index].novelty);
        let after = self.waiting.get(index + 1).map_or(0.0, |frame| frame.novelty);
        let novelty = self.waiting[index].novelty;
        novelty > LEAST_NOVELTY_OF_A_CUT && novelty > PROMINENCE_OF_A_CUT * before.max(after)
    }
}

fn fill_between(past: u64, future: u64, depth: u32, planned: &mut Vec<Planned>) {
    if future - past < 2 {
        return;
    }
    let frame = (past + future) / 2;
    let picture = Picture {
        frame,
        references: [Some(past), Some(future)],
        is_reference: future - past > 2,
        weight: Weight::NONE,
    };
    planned.push(Planned { picture, depth, may_be_cut: false });
    fill_between(past, frame, depth + 1, planned);
    fill_between(frame, future, depth + 1, planned);
}

/// The median of how far the regions lie from their `matches`, as a share of what the widest search reaches.
fn travel(matches: &[Match]) -> f64 {
    // A step in the thumbnail is sixteen quarters of a pixel at half size, and the search looks twice as far across.
    let steps =
        |found: &Match| found.vector.x.unsigned_abs().max(2 * found.vector.y.unsigned_abs()) / 16;
    let mut steps: Vec<_> = matches.iter().map(steps).collect();
    let (_, &mut median, _) = steps.select_nth_unstable(matches.len() / 2);
    f64::from(median) / (2 * FAR_REACH) as f64
}
