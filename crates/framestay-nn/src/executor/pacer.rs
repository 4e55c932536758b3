//! How much work goes into one submission.
//!
//! A GPU draws nothing else while it runs one, and amdgpu resets the card after two seconds of it. GPUs differ a
//! thousandfold in speed, so submissions start small and are then sized by how long the earlier ones took.

use std::time::Duration;

/// Three frames of a desktop. What a submission itself costs is lost in that, even on the fastest GPU.
const TARGET: Duration = Duration::from_millis(50);

/// In multiplications: milliseconds on the slowest GPU.
const FIRST_LIMIT: u64 = 100_000_000;
const LEAST_LIMIT: u64 = 1_000_000;

/// One measurement may be wrong, so the limit rises to at most so many times the work that was measured.
const MOST_GROWTH: f64 = 4.0;

/// What was seen of one submission. The GPU's time for it lies between the two durations, or was another lane's.
pub struct Measurement {
    /// The limit that it was filled to.
    pub limit: u64,
    /// The multiplications that it had.
    pub work: u64,
    /// How long the host was blocked on it.
    pub waited: Duration,
    /// From when the GPU was free to start it until it was known to be done.
    pub elapsed: Duration,
}

pub struct Pacer {
    limit: u64,
    /// How long a submission should take.
    target: Duration,
}

impl Pacer {
    pub fn new() -> Self {
        Self { limit: FIRST_LIMIT, target: TARGET }
    }

    /// Aims at submissions of this length, or with `None` at the usual one. A shorter one holds from the next on.
    pub fn aim_at(&mut self, slice: Option<Duration>) {
        let target = slice.unwrap_or(TARGET);
        if target < self.target {
            let fitting = self.limit as f64 * target.div_duration_f64(self.target);
            self.limit = (fitting as u64).max(LEAST_LIMIT);
        }
        self.target = target;
    }

    /// The multiplications after which a submission is ended.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Only a long wait shrinks the limit, since `elapsed` also counts the time in which no frame came.
    pub fn learn(&mut self, Measurement { limit, work, waited, elapsed }: Measurement) {
        if waited > self.target {
            let fitting = limit as f64 * self.target.div_duration_f64(waited);
            self.limit = self.limit.min(fitting as u64).max(LEAST_LIMIT);
        } else if elapsed < self.target {
            let fitting = work as f64 * self.target.div_duration_f64(elapsed).min(MOST_GROWTH);
            self.limit = self.limit.max(fitting as u64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use framestay_gpu::SHORT_SLICE;

    /// The work of `realesr-animevideov3` at 1080p.
    const FRAME: u64 = 1_300_000_000_000;
    const OVERHEAD: Duration = Duration::from_micros(200);

    /// How long each submission of a frame takes on a GPU of so many multiplications a second. As in the executor,
    /// each is measured only after the next has been filled.
    fn frame(pacer: &mut Pacer, speed: f64) -> Vec<Duration> {
        let mut durations = Vec::new();
        let mut running = None;
        let mut left = FRAME;
        while left > 0 {
            let limit = pacer.limit();
            let work = limit.min(left);
            let time = OVERHEAD + Duration::from_secs_f64(work as f64 / speed);
            let next = Measurement { limit, work, waited: time, elapsed: time };
            if let Some(earlier) = running.replace(next) {
                pacer.learn(earlier);
            }
            durations.push(time);
            left -= work;
        }
        pacer.learn(running.unwrap());
        durations
    }

    #[test]
    fn a_slow_gpu_is_never_kept_busy_for_long_and_is_still_given_enough() {
        for speed in [1e10, 1e11, 7e11] {
            let durations = frame(&mut Pacer::new(), speed);
            let mean = durations.iter().sum::<Duration>() / durations.len() as u32;
            assert!(durations.iter().all(|&time| time <= TARGET), "{speed}");
            assert!(mean > TARGET / 2, "{speed}: {mean:?}");
        }
    }

    #[test]
    fn a_fast_gpu_soon_takes_a_whole_frame_at_once() {
        let mut pacer = Pacer::new();
        assert!(frame(&mut pacer, 1e14).len() < 20);
        assert_eq!(frame(&mut pacer, 1e14).len(), 1);
    }

    #[test]
    fn a_gpu_that_slows_down_is_given_less_at_once() {
        let mut pacer = Pacer::new();
        frame(&mut pacer, 1e12);
        let durations = frame(&mut pacer, 1e11);
        assert!(durations[2..].iter().all(|&time| time < TARGET * 11 / 10));
    }

    #[test]
    fn short_slices_hold_at_once_and_end_when_they_are_no_longer_asked_for() {
        for speed in [1e11, 1e13] {
            let mut pacer = Pacer::new();
            frame(&mut pacer, speed);
            pacer.aim_at(Some(SHORT_SLICE));
            let durations = frame(&mut pacer, speed);
            let mean = durations.iter().sum::<Duration>() / durations.len() as u32;
            assert!(durations.iter().all(|&time| time <= SHORT_SLICE + OVERHEAD), "{speed}");
            assert!(mean > SHORT_SLICE * 3 / 4, "{speed}: {mean:?}");

            pacer.aim_at(None);
            assert!(frame(&mut pacer, speed).iter().any(|&time| time > TARGET / 2), "{speed}");
        }
    }

    #[test]
    fn a_pause_between_frames_changes_nothing() {
        let mut pacer = Pacer::new();
        let limit = pacer.limit();
        let elapsed = Duration::from_secs(5);
        pacer.learn(Measurement { limit, work: limit, waited: Duration::ZERO, elapsed });
        assert_eq!(pacer.limit(), limit);
    }
}
