//! Rate control. A *rate factor* is a CRF, and gives each picture its QP by its place in the GOP.
//!
//! With a bitrate or a cap, the factor comes from a model of each picture's size: the lookahead's complexity, times
//! a number that is learnt for each depth from the pictures that have been written.

use super::queue::Weighed;
use crate::fixed_point::ONE;
use crate::options::{Cap, Options, Rate};
use crate::picture::SliceType;

/// With this, a rate factor gives about the PSNR and SSIM that it does in x264, between its presets
/// `veryfast` and `medium`. The tree takes most of it back.
const QP_OVER_FACTOR: f64 = 6.6;
/// A keyframe is finer than its tree asks, since pictures beyond the lookahead gain from it too.
const KEYFRAME_QP: f64 = -2.0;

/// I and P pictures, and B pictures at each depth.
const CLASSES: usize = 5;

/// A picture's size halves when its QP rises by so much.
const QP_OF_A_HALVING: f64 = 5.3;
/// The bits for one unit of complexity at a rate factor of 23, before any have been seen.
const USUAL_BITS: [f64; CLASSES] = [0.55, 0.4, 0.2, 0.15, 0.08];
/// What vectors and modes add to that.
const OVERHEAD_SHARES: [f64; CLASSES] = [0.04, 0.12, 0.2, 0.2, 0.2];
/// What a picture still counts for in the model after the next one of its class.
const MEMORY: f64 = 0.7;

/// Below this every QP is 0, and above that no level is left.
const FACTORS: [f64; 2] = [-6.0, 80.0];

/// Beyond this, pictures give up their levels, which only a cap is worth.
const MOST_FACTOR_FOR_A_BITRATE: f64 = 52.0;

/// A picture that is much finer than its reference pays for repairing that, which the model does not know.
const MOST_FALL: f64 = 3.0;
/// A first guess is corrected so often at most, and by so much each time.
const MOST_GUESSES: u32 = 4;
const MOST_STEP_OF_A_GUESS: f64 = 5.0;

/// The seconds over which a miss of the bitrate is made good: at first, and at most.
const HORIZON: [f64; 2] = [3.0, 20.0];
/// The seconds' worth of bits that the last pictures of a video can make good.
const BEARABLE_MISS: f64 = 0.3;
/// How far the factor may stray from the one that suits the video, to make good a miss.
const MOST_CORRECTION: f64 = 18.0;

/// How full the decoder's buffer is at the start. It is left as full, so that another segment can follow.
const FIRST_FULLNESS: f64 = 0.6;
/// The share of what will arrive in the buffer that earlier pictures may count on.
const SHARE_TO_BORROW: f64 = 0.75;
/// Pictures are planned to fit the buffer if they turn out so much larger than expected.
const CAP_MARGIN: f64 = 1.15;

/// A picture that is being coded at a rate factor.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub weighed: Weighed,
    pub factor: f64,
    /// The size that the model gave it then.
    planned_bits: f64,
}

/// What the pictures of one class have taken, and what the model without learning would have given them.
#[derive(Clone, Copy, Default)]
struct Experience {
    bits: f64,
    usual_bits: f64,
}

/// What is known beyond the pictures that have been written, in the order of coding.
pub struct Outlook<'a> {
    pub attempts: Vec<&'a Attempt>,
    pub waiting: Vec<&'a Weighed>,
    /// Whether the video has no others.
    pub is_complete: bool,
}

impl Outlook<'_> {
    fn seconds(&self) -> f64 {
        let attempts = self.attempts.iter().map(|attempt| &attempt.weighed);
        attempts.chain(self.waiting.iter().copied()).map(|weighed| weighed.timing.seconds).sum()
    }
}

/// Chooses each picture's QP.
pub struct RateControl {
    rate: Rate,
    cap: Option<Cap>,
    /// Briefer frames hide more error.
    qp_for_frame_rate: f64,
    experience: [Experience; CLASSES],
    /// The pictures that have been written since the start, or since the model was last far out.
    since_surprise: u64,
    /// How often the picture in hand has been a bad first guess.
    guesses: u32,
    /// The factor of the last written picture.
    last_factor: Option<f64>,
    /// The bits and the seconds of all written pictures.
    spent: f64,
    elapsed: f64,
    /// The bits that recent pictures would have taken at a factor of 0, and their seconds.
    recent_demand: f64,
    recent_seconds: f64,
    fullness: f64,
}

fn class(weighed: &Weighed) -> usize {
    let planned = &weighed.planned;
    if planned.picture.slice_type() == SliceType::I { 0 } else { 1 + planned.depth as usize }
}

/// How much of its size at a factor of 0 a picture has.
fn shrinkage(factor: f64) -> f64 {
    (-factor / QP_OF_A_HALVING).exp2()
}

impl RateControl {
    pub fn new(options: &Options, frame_rate: f64) -> Self {
        Self {
            rate: options.rate,
            cap: options.cap,
            qp_for_frame_rate: 2.4 * (frame_rate.clamp(1.0, 100.0) / 30.0).log2(),
            experience: Default::default(),
            since_surprise: 0,
            guesses: 0,
            last_factor: None,
            spent: 0.0,
            elapsed: 0.0,
            recent_demand: 0.0,
            recent_seconds: 0.0,
            fullness: options.cap.map_or(0.0, |cap| FIRST_FULLNESS * cap.buffer),
        }
    }

    /// Whether the sizes of pictures bear on later ones.
    pub fn uses_sizes(&self) -> bool {
        self.cap.is_some() || matches!(self.rate, Rate::Bitrate(_))
    }

    /// Whether it has seen the sizes of a keyframe and two groups, or of as many other pictures, without a surprise.
    pub fn is_experienced(&self) -> bool {
        self.since_surprise > 16
    }

    /// The QP of an attempt, in 256ths.
    pub fn qp(&self, attempt: &Attempt) -> i32 {
        let planned = &attempt.weighed.planned;
        let offset = match planned.picture.slice_type() {
            SliceType::I => KEYFRAME_QP,
            SliceType::P => 0.0,
            SliceType::B => f64::from(planned.depth - 1),
        };
        ((attempt.factor + QP_OVER_FACTOR + self.qp_for_frame_rate + offset) * f64::from(ONE))
            .round() as i32
    }

    /// Headers and skipped macroblocks take a few bits whatever the picture.
    fn usual_bits(&self, weighed: &Weighed, factor: f64) -> f64 {
        const FEWEST_BITS: f64 = 150.0;
        let complexity = f64::from(weighed.totals.complexity);
        let class = class(weighed);
        let shrunk = shrinkage(factor + self.qp_for_frame_rate - 23.0);
        // Vectors and modes shrink far more slowly than levels do.
        let overhead = OVERHEAD_SHARES[class] * shrunk.powf(0.15);
        FEWEST_BITS + USUAL_BITS[class] * complexity * (shrunk + overhead)
    }

    fn expected_bits(&self, weighed: &Weighed, factor: f64) -> f64 {
        // A class that has not been seen is taken to be as far from usual as the nearest before it.
        let seen =
            self.experience[..=class(weighed)].iter().rfind(|experience| experience.bits > 0.0);
        self.usual_bits(weighed, factor) * seen.map_or(1.0, |seen| seen.bits / seen.usual_bits)
    }

    /// The factor for the first waiting pictures.
    pub fn factor(&self, outlook: &Outlook) -> f64 {
        let wanted = match self.rate {
            Rate::Crf(crf) => crf,
            Rate::Bitrate(bitrate) => {
                let last =
                    outlook.attempts.last().map(|attempt| attempt.factor).or(self.last_factor);
                let least = last.map_or(FACTORS[0], |last| last - MOST_FALL);
                self.factor_for(bitrate, outlook).max(least).min(MOST_FACTOR_FOR_A_BITRATE)
            }
        };
        match self.cap {
            Some(cap) if !self.would_fit(cap, outlook, wanted) => {
                least_factor(|factor| self.would_fit(cap, outlook, factor))
            }
            _ => wanted,
        }
    }

    fn factor_for(&self, bitrate: f64, outlook: &Outlook) -> f64 {
        let under_way = outlook
            .attempts
            .iter()
            .map(|attempt| self.expected_bits(&attempt.weighed, attempt.factor));
        let waiting_seconds: f64 =
            outlook.waiting.iter().map(|weighed| weighed.timing.seconds).sum();
        let committed_seconds = self.elapsed + outlook.seconds() - waiting_seconds;
        let excess = self.spent + under_way.sum::<f64>() - bitrate * committed_seconds;

        // Beyond the waiting pictures, the video is taken to go on as it has of late.
        let horizon = (HORIZON[0] + self.elapsed / 8.0).min(HORIZON[1]);
        let unknown_seconds =
            if outlook.is_complete { 0.0 } else { (horizon - waiting_seconds).max(0.0) };
        let waiting_bits = |factor: f64| {
            outlook.waiting.iter().map(|weighed| self.expected_bits(weighed, factor)).sum::<f64>()
        };
        let bits_at = |factor: f64| {
            let waiting = waiting_bits(factor);
            let usual_rate = (self.recent_demand * shrinkage(factor) + waiting)
                / (self.recent_seconds + waiting_seconds);
            waiting + usual_rate * unknown_seconds
        };
        let allowance = bitrate * (waiting_seconds + unknown_seconds);
        let suited = least_factor(|factor| bits_at(factor) <= allowance);
        let steady = least_factor(|factor| bits_at(factor) <= allowance - excess);

        // The video may also end with the waiting pictures, and must then be near enough to make up the rest.
        let left = bitrate * waiting_seconds - excess;
        let [finest, coarsest] = [1.0, -1.0].map(|side| {
            least_factor(|factor| waiting_bits(factor) <= left + side * self.bearable_miss(bitrate))
        });
        steady.max(finest).min(coarsest).clamp(suited - MOST_CORRECTION, suited + MOST_CORRECTION)
    }

    /// The bits by which the stream may be off for now.
    fn bearable_miss(&self, bitrate: f64) -> f64 {
        bitrate * (BEARABLE_MISS + self.elapsed / 30.0)
    }

    /// How full the buffer is after a picture, or `None` if that is too large. So many seconds are known to follow.
    fn fullness_after(
        cap: Cap,
        fullness: f64,
        bits: f64,
        weighed: &Weighed,
        later_seconds: f64,
    ) -> Option<f64> {
        let after = (fullness - bits + cap.bitrate * weighed.timing.seconds).min(cap.buffer);
        let needed =
            FIRST_FULLNESS * cap.buffer - SHARE_TO_BORROW * cap.bitrate * later_seconds.max(0.0);
        (bits <= fullness && after >= needed).then_some(after)
    }

    fn would_fit(&self, cap: Cap, outlook: &Outlook, factor: f64) -> bool {
        let mut fullness = self.fullness;
        let mut later_seconds = outlook.seconds();
        for Attempt { weighed, factor, .. } in &outlook.attempts {
            later_seconds -= weighed.timing.seconds;
            fullness = (fullness - self.expected_bits(weighed, *factor)).max(0.0);
            fullness = (fullness + cap.bitrate * weighed.timing.seconds).min(cap.buffer);
        }
        for weighed in &outlook.waiting {
            later_seconds -= weighed.timing.seconds;
            match Self::fullness_after(
                cap,
                fullness,
                CAP_MARGIN * self.expected_bits(weighed, factor),
                weighed,
                later_seconds,
            ) {
                Some(after) => fullness = after,
                None => return false,
            }
        }
        true
    }

    /// An attempt at a picture.
    pub fn attempt(&self, weighed: Weighed, factor: f64) -> Attempt {
        Attempt { planned_bits: self.expected_bits(&weighed, factor), weighed, factor }
    }

    fn learn(&mut self, attempt: &Attempt, bits: f64) {
        let usual_bits = self.usual_bits(&attempt.weighed, attempt.factor);
        let experience = &mut self.experience[class(&attempt.weighed)];
        experience.bits = MEMORY * experience.bits + bits;
        experience.usual_bits = MEMORY * experience.usual_bits + usual_bits;
    }

    /// Whether the pictures under way now look so much larger than was planned that the bitrate might not recover.
    fn has_lost_track(&self, bitrate: f64, outlook: &Outlook) -> bool {
        let miss = |attempt: &&Attempt| {
            self.expected_bits(&attempt.weighed, attempt.factor) - attempt.planned_bits
        };
        self.is_experienced()
            && outlook.attempts.iter().map(miss).sum::<f64>() > self.bearable_miss(bitrate)
    }

    /// Takes note of an `attempt` that came to so many `bits`, and says whether it can stand.
    pub fn judge(&mut self, attempt: &Attempt, bits: f64, outlook: &Outlook) -> Verdict {
        let Attempt { weighed, factor, planned_bits } = attempt;
        // The first guess at a keyframe or a P picture can be far out, and a short video has no time to recover.
        let is_first_guess = self.guesses > 0
            || (class(weighed) <= 1 && self.experience[class(weighed)].bits == 0.0);
        let is_bad_guess = is_first_guess && (bits / planned_bits).log2().abs() > 0.3;
        let is_bitrate = matches!(self.rate, Rate::Bitrate(_));
        if is_bitrate && is_bad_guess && self.guesses < MOST_GUESSES {
            self.guesses += 1;
            self.experience[class(weighed)] = Experience::default();
            self.learn(attempt, bits);
            return Verdict::Again {
                factors: [-1.0, 1.0].map(|side| factor + side * MOST_STEP_OF_A_GUESS),
            };
        }
        self.learn(attempt, bits);
        if let Rate::Bitrate(bitrate) = self.rate
            && self.has_lost_track(bitrate, outlook)
        {
            self.since_surprise = 0;
            return Verdict::Again { factors: FACTORS };
        }

        let later_seconds = outlook.seconds();
        let mut verdict = Verdict::Fits;
        if let Some(cap) = self.cap {
            self.fullness =
                match Self::fullness_after(cap, self.fullness, bits, weighed, later_seconds) {
                    Some(after) => after,
                    None if *factor < FACTORS[1] => {
                        return Verdict::Again { factors: [factor + 2.0, FACTORS[1] + 2.0] };
                    }
                    None => {
                        if bits > self.fullness {
                            verdict = Verdict::BreaksCap;
                        }
                        (self.fullness - bits + cap.bitrate * weighed.timing.seconds)
                            .clamp(0.0, cap.buffer)
                    }
                };
        }

        let seconds = weighed.timing.seconds;
        let fading = (-seconds / HORIZON[1]).exp();
        self.since_surprise += 1;
        self.guesses = 0;
        self.last_factor = Some(*factor);
        self.spent += bits;
        self.elapsed += seconds;
        self.recent_demand = fading * self.recent_demand + bits / shrinkage(*factor);
        self.recent_seconds = fading * self.recent_seconds + seconds;
        verdict
    }
}

/// What becomes of a coded picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// The picture stands.
    Fits,
    /// The picture stands, since it is as small as it can be, but the decoder's buffer would run dry.
    BreaksCap,
    /// The picture and all after it are to be coded again, its group at a factor within these.
    Again { factors: [f64; 2] },
}

/// The least factor that `is_enough`, or else the largest.
fn least_factor(is_enough: impl Fn(f64) -> bool) -> f64 {
    let [mut low, mut high] = FACTORS;
    for _ in 0..12 {
        let middle = (low + high) / 2.0;
        if is_enough(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    high
}
