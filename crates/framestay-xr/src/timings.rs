//! How fresh the views' poses were, and how long the views took.

use crate::Refresh;
use crate::stopwatch::GpuTime;
use serde::Serialize;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Times are counted in steps of so many microseconds, so that hours of views take little memory.
const STEP: u64 = 5;

/// A time over many views, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Percentiles {
    /// Half of the views took less.
    pub median: f64,
    /// All but one view in a hundred took no more.
    pub p99: f64,
    /// The most that any view took.
    pub max: f64,
}

/// How the views have gone. Each time is absent until there has been a view, and the last two also on a GPU that has
/// no clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timings {
    /// The headset's refreshes a second.
    pub refresh_rate: Option<f64>,
    /// The views that were presented.
    pub views: u64,
    /// The refreshes between two views that got none.
    pub refreshes_missed: u64,
    /// From asking for the pose that was used until the host knew that the view was finished.
    pub pose_to_view_ms: Option<Percentiles>,
    /// From beginning to record a view until the host knew that it was finished, with its wait for the GPU.
    pub start_to_view_ms: Option<Percentiles>,
    /// How old the pose was when the GPU latched it. This errs high, by the time that the host takes to wake.
    pub pose_age_ms: Option<Percentiles>,
    /// From the latch to the end of the view, on the GPU's clock.
    pub gpu_ms: Option<Percentiles>,
}

#[derive(Clone, Default)]
struct Histogram(BTreeMap<u64, u64>);

impl Histogram {
    fn add(&mut self, time: Duration) {
        *self.0.entry((time.as_micros() as u64).div_ceil(STEP)).or_default() += 1;
    }

    fn percentiles(&self) -> Option<Percentiles> {
        Some(Percentiles { median: self.at(0.5)?, p99: self.at(0.99)?, max: self.at(1.0)? })
    }

    /// The least time, in milliseconds, that this share of the views stayed within.
    fn at(&self, share: f64) -> Option<f64> {
        let rank = (self.0.values().sum::<u64>() as f64 * share).ceil() as u64;
        let mut counted = 0;
        for (steps, count) in &self.0 {
            counted += count;
            if counted >= rank {
                return Some((steps * STEP) as f64 / 1000.0);
            }
        }
        None
    }
}

/// The moments of one view.
pub(crate) struct Measured {
    pub refresh: Refresh,
    pub started: Instant,
    /// When the pose that it used was asked for.
    pub pose_taken: Instant,
    pub finished: Instant,
    pub on_gpu: Option<GpuTime>,
}

#[derive(Clone, Default)]
pub(crate) struct Record {
    views: u64,
    missed: u64,
    /// The shortest period so far. A runtime names a multiple of it to a program that does not keep up.
    period: Option<Duration>,
    /// The time of the last refresh, if that was drawn.
    last_time: Option<Duration>,
    pose_to_view: Histogram,
    start_to_view: Histogram,
    pose_age: Histogram,
    gpu: Histogram,
}

impl Record {
    pub fn add(&mut self, view: &Measured) {
        let Refresh { time, period } = view.refresh;
        self.views += 1;
        if !period.is_zero() {
            self.period = Some(self.period.map_or(period, |shortest| shortest.min(period)));
        }
        if let Some((last_time, period)) = self.last_time.replace(time).zip(self.period) {
            let refreshes = time.saturating_sub(last_time).div_duration_f64(period).round();
            self.missed += (refreshes as u64).saturating_sub(1);
        }

        let pose_to_view = view.finished - view.pose_taken;
        self.pose_to_view.add(pose_to_view);
        self.start_to_view.add(view.finished - view.started);
        if let Some(on_gpu) = view.on_gpu {
            self.pose_age.add(pose_to_view.saturating_sub(on_gpu.after_latch));
            self.gpu.add(on_gpu.whole);
        }
    }

    /// Notes that no view is wanted for now, so that the gap does not count as missed.
    pub fn rest(&mut self) {
        self.last_time = None;
    }

    pub fn timings(&self) -> Timings {
        Timings {
            refresh_rate: self.period.map(|period| (100.0 / period.as_secs_f64()).round() / 100.0),
            views: self.views,
            refreshes_missed: self.missed,
            pose_to_view_ms: self.pose_to_view.percentiles(),
            start_to_view_ms: self.start_to_view.percentiles(),
            pose_age_ms: self.pose_age.percentiles(),
            gpu_ms: self.gpu.percentiles(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Duration = Duration::from_millis(1);

    /// A view at 100 Hz that waited 4 ms for the GPU, and whose pose was 1 ms old.
    fn view(refresh: u32, gpu_time: Duration) -> Measured {
        let started = Instant::now();
        Measured {
            refresh: Refresh { time: 10 * refresh * MILLISECOND, period: 10 * MILLISECOND },
            started,
            pose_taken: started + 3 * MILLISECOND,
            finished: started + 4 * MILLISECOND + gpu_time,
            on_gpu: Some(GpuTime { whole: gpu_time, after_latch: gpu_time }),
        }
    }

    #[test]
    fn times_are_ranked_over_all_views() {
        let mut record = Record::default();
        assert_eq!(record.timings(), Timings::default());
        for number in 1..=200 {
            record.add(&view(number, number * MILLISECOND));
        }
        let timings = record.timings();
        let ranked = |median, p99, max| Some(Percentiles { median, p99, max });
        assert_eq!(timings.gpu_ms, ranked(100.0, 198.0, 200.0));
        assert_eq!(timings.pose_to_view_ms, ranked(101.0, 199.0, 201.0));
        assert_eq!(timings.start_to_view_ms, ranked(104.0, 202.0, 204.0));
        assert_eq!(timings.pose_age_ms, ranked(1.0, 1.0, 1.0));
        assert_eq!(timings.refresh_rate, Some(100.0));
    }

    #[test]
    fn a_runtime_that_halves_the_rate_hides_no_missed_refresh() {
        let mut record = Record::default();
        record.add(&view(1, MILLISECOND));
        let mut slowed = view(3, MILLISECOND);
        slowed.refresh.period *= 2;
        record.add(&slowed);
        assert_eq!(
            (record.timings().refresh_rate, record.timings().refreshes_missed),
            (Some(100.0), 1)
        );
    }

    #[test]
    fn a_gap_counts_as_missed_unless_no_view_was_wanted() {
        let mut record = Record::default();
        for refresh in [5, 6, 9, 10] {
            record.add(&view(refresh, MILLISECOND));
        }
        record.rest();
        record.add(&view(500, MILLISECOND));
        assert_eq!((record.timings().views, record.timings().refreshes_missed), (5, 2));
    }
}
