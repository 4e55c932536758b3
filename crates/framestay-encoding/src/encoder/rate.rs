//! Rate control. A *rate factor* is a CRF, and gives each picture its QP by its place in the GOP.
//!
//! With a bitrate or a cap, the factor comes from a [`SizeModel`].

use super::queue::Weighed;
use super::size_model::{Demand, SizeModel};
use crate::Standard;
use crate::fixed_point::ONE;
use crate::options::{Cap, Options, Rate};

/// Below this every QP is 0, and above that no level is left.
const FACTORS: [f64; 2] = [-6.0, 80.0];

/// Beyond this, pictures give up their levels, which only a cap is worth.
const MOST_FACTOR_FOR_A_BITRATE: f64 = 52.0;

/// The model is not trusted with a larger step from one group to the next.
const MOST_FALL: f64 = 3.0;
/// A first guess is corrected so often at most, and by so much each time.
const MOST_GUESSES: u32 = 4;
const MOST_STEP_OF_A_GUESS: f64 = 5.0;

/// Among so many last pictures, one is coded again if it misses its plan by this share of the whole video's bits.
const LAST_PICTURES: usize = 16;
const MOST_LATE_MISS: f64 = 0.01;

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

/// By how much the factor rises, at least and at most, for a picture that did not fit. The model has just learnt from
/// that failure, and would often give up all levels.
const STEPS_OF_A_RETRY: [f64; 2] = [2.0, 10.0];

/// A picture that is being coded at a rate factor.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub weighed: Weighed,
    pub factor: f64,
    /// The mean QP of the I or P picture before it.
    reference_qp: Option<f64>,
    /// The size that the model gave it then.
    planned_bits: f64,
}

/// What is known beyond the pictures that have been written, in the order of coding.
pub struct Outlook<'a> {
    pub attempts: Vec<&'a Attempt>,
    pub waiting: Vec<&'a Weighed>,
    /// Whether the video has no others.
    pub is_complete: bool,
}

impl Outlook<'_> {
    fn waiting_seconds(&self) -> f64 {
        self.waiting.iter().map(|weighed| weighed.timing.seconds).sum()
    }

    fn seconds(&self) -> f64 {
        let attempts = self.attempts.iter().map(|attempt| &attempt.weighed);
        attempts.chain(self.waiting.iter().copied()).map(|weighed| weighed.timing.seconds).sum()
    }
}

/// Chooses each picture's QP.
pub struct RateControl {
    rate: Rate,
    cap: Option<Cap>,
    /// What is added to a factor to give a QP.
    qp_over_factor: f64,
    model: SizeModel,
    /// The pictures that have been written since the start, or since the model was last far out.
    since_surprise: u64,
    /// How often the picture in hand has been a bad first guess.
    guesses: u32,
    /// The factor of the last written picture.
    last_factor: Option<f64>,
    /// The mean QP of the last written I or P picture.
    last_reference_qp: Option<f64>,
    /// The bits and the seconds of all written pictures.
    spent: f64,
    elapsed: f64,
    /// The demand of recent pictures, and their seconds.
    recent_demand: Demand,
    recent_seconds: f64,
    fullness: f64,
}

impl RateControl {
    pub fn new<S: Standard>(options: &Options, frame_rate: f64) -> Self {
        // Briefer frames hide more error.
        let qp_for_frame_rate = 2.4 * (frame_rate.clamp(1.0, 100.0) / 30.0).log2();
        Self {
            rate: options.rate,
            cap: options.cap,
            qp_over_factor: S::QP_OVER_FACTOR + qp_for_frame_rate,
            model: SizeModel::new::<S>(qp_for_frame_rate),
            since_surprise: 0,
            guesses: 0,
            last_factor: None,
            last_reference_qp: None,
            spent: 0.0,
            elapsed: 0.0,
            recent_demand: Demand::default(),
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
        let offset = self.qp_over_factor + self.model.qp_offset(&attempt.weighed);
        ((attempt.factor + offset) * f64::from(ONE)).round() as i32
    }

    /// The size that the model gives an attempt now.
    fn expected_bits_of(&self, attempt: &Attempt) -> f64 {
        self.model.expected_bits(&attempt.weighed, attempt.factor, attempt.reference_qp)
    }

    /// The mean QP of the last I or P picture up to the end of these `attempts`.
    fn reference_qp_after<'a>(
        &self,
        mut attempts: impl DoubleEndedIterator<Item = &'a Attempt>,
    ) -> Option<f64> {
        let last = attempts.rfind(|attempt| attempt.weighed.leads());
        last.map(|attempt| self.model.mean_qp(&attempt.weighed, attempt.factor))
            .or(self.last_reference_qp)
    }

    /// The size of each waiting picture, if all have this `factor`.
    fn waiting_bits(&self, outlook: &Outlook, factor: f64) -> impl Iterator<Item = f64> {
        let mut reference_qp = self.reference_qp_after(outlook.attempts.iter().copied());
        outlook.waiting.iter().map(move |weighed| {
            let bits = self.model.expected_bits(weighed, factor, reference_qp);
            if weighed.leads() {
                reference_qp = Some(self.model.mean_qp(weighed, factor));
            }
            bits
        })
    }

    /// The size of all waiting pictures at this `factor`, as far as any cap lets them have it.
    fn spendable_bits(&self, outlook: &Outlook, factor: f64) -> f64 {
        let wanted = self.waiting_bits(outlook, factor);
        let Some(cap) = self.cap else { return wanted.sum() };
        let mut fullness = self.fullness_after_attempts(cap, outlook);
        let mut sum = 0.0;
        for (weighed, bits) in outlook.waiting.iter().zip(wanted) {
            sum += bits.min(fullness);
            fullness = cap.after(fullness, bits, weighed.timing.seconds);
        }
        sum
    }

    /// How full the buffer is expected to be after the pictures that are under way.
    fn fullness_after_attempts(&self, cap: Cap, outlook: &Outlook) -> f64 {
        let after = |fullness, attempt: &&Attempt| {
            cap.after(fullness, self.expected_bits_of(attempt), attempt.weighed.timing.seconds)
        };
        outlook.attempts.iter().fold(self.fullness, after)
    }

    /// The factor for the first `count` of the waiting pictures.
    pub fn factor(&self, outlook: &Outlook, count: usize) -> f64 {
        let wanted = match self.rate {
            Rate::Crf(crf) => crf,
            Rate::Bitrate(bitrate) => {
                let last =
                    outlook.attempts.last().map(|attempt| attempt.factor).or(self.last_factor);
                // A picture that is coded again has shown what its repair costs.
                let least = match last {
                    Some(last) if self.guesses == 0 => last - MOST_FALL,
                    _ => FACTORS[0],
                };
                self.factor_for(bitrate, outlook).max(least).min(MOST_FACTOR_FOR_A_BITRATE)
            }
        };
        match self.cap {
            Some(cap) if !self.would_fit(cap, outlook, count, wanted) => {
                least_factor(|factor| self.would_fit(cap, outlook, count, factor))
            }
            _ => wanted,
        }
    }

    fn factor_for(&self, bitrate: f64, outlook: &Outlook) -> f64 {
        let under_way = outlook.attempts.iter().map(|attempt| self.expected_bits_of(attempt));
        let waiting_seconds = outlook.waiting_seconds();
        let committed_seconds = self.elapsed + outlook.seconds() - waiting_seconds;
        let excess = self.spent + under_way.sum::<f64>() - bitrate * committed_seconds;

        // Beyond the waiting pictures, the video is taken to go on as it has of late.
        let horizon = (HORIZON[0] + self.elapsed / 8.0).min(HORIZON[1]);
        let unknown_seconds =
            if outlook.is_complete { 0.0 } else { (horizon - waiting_seconds).max(0.0) };
        let waiting_bits = |factor: f64| self.spendable_bits(outlook, factor);
        let bits_at = |factor: f64| {
            let waiting = waiting_bits(factor);
            let usual_rate = (self.recent_demand.bits_at(factor) + waiting)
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
        let after = cap.after(fullness, bits, weighed.timing.seconds);
        let needed =
            FIRST_FULLNESS * cap.buffer - SHARE_TO_BORROW * cap.bitrate * later_seconds.max(0.0);
        (bits <= fullness && after >= needed).then_some(after)
    }

    /// Whether the first `count` waiting pictures fit the buffer at this `factor`, and leave room for those after them.
    /// Once the buffer is full again, nothing that they save is of use to later ones.
    fn would_fit(&self, cap: Cap, outlook: &Outlook, count: usize, factor: f64) -> bool {
        let mut fullness = self.fullness_after_attempts(cap, outlook);
        let mut later_seconds = outlook.waiting_seconds();
        let waiting = outlook.waiting.iter().zip(self.waiting_bits(outlook, factor));
        for (index, (weighed, bits)) in waiting.enumerate() {
            if index >= count && fullness >= cap.buffer {
                break;
            }
            later_seconds -= weighed.timing.seconds;
            match Self::fullness_after(cap, fullness, CAP_MARGIN * bits, weighed, later_seconds) {
                Some(after) => fullness = after,
                None => return false,
            }
        }
        true
    }

    /// An attempt at the picture that follows the `earlier` ones, which are under way.
    pub fn attempt<'a>(
        &self,
        weighed: Weighed,
        factor: f64,
        earlier: impl DoubleEndedIterator<Item = &'a Attempt>,
    ) -> Attempt {
        let reference_qp = self.reference_qp_after(earlier);
        let planned_bits = self.model.expected_bits(&weighed, factor, reference_qp);
        Attempt { weighed, factor, reference_qp, planned_bits }
    }

    /// Whether the pictures under way now look so much larger than was planned that the bitrate might not recover.
    fn has_lost_track(&self, bitrate: f64, outlook: &Outlook) -> bool {
        let miss = |attempt: &&Attempt| self.expected_bits_of(attempt) - attempt.planned_bits;
        self.is_experienced()
            && outlook.attempts.iter().map(miss).sum::<f64>() > self.bearable_miss(bitrate)
    }

    /// Takes note of an `attempt` that came to so many `bits`, and says whether it can stand.
    pub fn judge(&mut self, attempt: &Attempt, bits: f64, outlook: &Outlook) -> Verdict {
        let Attempt { weighed, factor, reference_qp, planned_bits } = attempt;
        // The first guess at a keyframe or a P picture can be far out, and a short video has no time to recover.
        let is_first_guess = self.guesses > 0 || (weighed.leads() && !self.model.has_seen(weighed));
        // Nor is there time at the end.
        let is_late_miss = outlook.is_complete
            && weighed.leads()
            && (bits - planned_bits).abs() > MOST_LATE_MISS * (self.spent + bits)
            && outlook.waiting.len() < LAST_PICTURES;
        let is_bad_guess =
            (is_first_guess || is_late_miss) && (bits / planned_bits).log2().abs() > 0.3;
        let is_bitrate = matches!(self.rate, Rate::Bitrate(_));
        if is_bitrate && is_bad_guess && self.guesses < MOST_GUESSES {
            self.guesses += 1;
            self.model.forget(weighed);
            self.model.learn(weighed, *factor, *reference_qp, bits);
            return Verdict::Again {
                factors: [-1.0, 1.0].map(|side| factor + side * MOST_STEP_OF_A_GUESS),
            };
        }
        self.model.learn(weighed, *factor, *reference_qp, bits);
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
                        return Verdict::Again {
                            factors: STEPS_OF_A_RETRY.map(|step| factor + step),
                        };
                    }
                    None => {
                        if bits > self.fullness {
                            verdict = Verdict::BreaksCap;
                        }
                        cap.after(self.fullness, bits, weighed.timing.seconds)
                    }
                };
        }

        let seconds = weighed.timing.seconds;
        let fading = (-seconds / HORIZON[1]).exp();
        self.since_surprise += 1;
        self.guesses = 0;
        self.last_factor = Some(*factor);
        self.last_reference_qp = self.reference_qp_after([attempt].into_iter());
        self.spent += bits;
        self.elapsed += seconds;
        let usual = self.model.usual_demand(weighed);
        let scale = bits / self.model.usual_bits(weighed, *factor, *reference_qp);
        self.recent_demand = Demand {
            levels: fading * self.recent_demand.levels + scale * usual.levels,
            overhead: fading * self.recent_demand.overhead + scale * usual.overhead,
        };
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
