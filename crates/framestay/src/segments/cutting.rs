//! Where a job's timeline is cut.
//!
//! A segment's pictures depend on a preroll of frames before it, so a cut comes just that long after a
//! keyframe, and nothing more is decoded twice.

use crate::open_job::OpenJob;
use crate::store::SegmentBoundary;
use crate::{CancelToken, Result};
use framestay_core::plan::{Extent, decoder_cores};
use framestay_core::time::Timestamp;
use framestay_engine::demux::{Keyframe, KeyframeIndex};
use framestay_engine::source::Input;
use std::time::Duration;

const TOO_SHORT: &str = "it is too short to gain from cutting";

/// The cuts of a job that has so many `lanes`, or why it has none.
pub fn cuts(job: &OpenJob, lanes: usize) -> Result<Result<Vec<SegmentBoundary>, &'static str>> {
    let input = job.input();
    let route = job.route();
    let cancel = &job.builder().resources.cancel;
    let forced = job.builder().job.request().settings.segment_length;
    let video = &input.video;
    let preroll = input.window.preroll;
    let pixels = video.source.format.size.area().max(route.target.format.size.area());
    let requests = |length| {
        let extent = Extent {
            length,
            rate: input.picture_timing().rate.value(),
            pixels,
            lead: preroll,
            decoder_cores: decoder_cores(&video.source, route),
        };
        extent.cuts(route, lanes, forced)
    };

    // The length that a stream claims says nothing where its clock starts again.
    let claimed = if video.is_mpeg_ts_or_ps { input.trim.length() } else { input.length };
    match claimed {
        _ if !input.can_be_read_again() => return Ok(Err("the input cannot be read twice")),
        Some(length) if requests(length).is_empty() => return Ok(Err(TOO_SHORT)),
        _ if !video.has_stated_times => return Ok(Err("its frames have no timestamps")),
        None if !video.is_mpeg_ts_or_ps => return Ok(Err("the input does not say how long it is")),
        _ => {}
    }

    let cutter = Cutter::open(input, claimed, cancel)?;
    let length = cutter.length(claimed);
    let mut cuts = Vec::<SegmentBoundary>::new();
    let requests = requests(length);
    for &request in &requests {
        cancel.check()?;
        let last = cuts.last().map_or(0, |last| last.time);
        let is_inside = |cut: &SegmentBoundary| last < cut.time && cut.time < ticks(input, length);
        // Where keyframes are as far apart as the requests, the preroll would hide the one that is meant.
        let mut tries = [request, request.saturating_add(preroll)].into_iter();
        cuts.extend(match job.builder().job.request().keyframe_interval() {
            Some(interval) => {
                cutter.at_multiple(input.trim.speed.in_source(interval), request).filter(is_inside)
            }
            None => tries.find_map(|request| cutter.near(request).filter(is_inside)),
        });
    }
    Ok(match (&cuts[..], &requests[..]) {
        (_, []) => Err(TOO_SHORT),
        ([], _) => Err("it has no keyframe to cut at"),
        _ => Ok(cuts),
    })
}

fn ticks(input: &Input, time: Duration) -> i64 {
    Timestamp::from(time).ticks_of(input.video.stream.time_base)
}

struct Cutter<'a> {
    input: &'a Input,
    index: KeyframeIndex,
    /// The time in the file up to which a stream without an index has been read.
    scanned_until: Option<i64>,
    /// The file's time at the output's zero.
    zero: i64,
}

impl<'a> Cutter<'a> {
    fn open(input: &'a Input, length: Option<Duration>, cancel: &CancelToken) -> Result<Self> {
        let zero = input.trim.zero().ticks;
        let until = length.map_or(i64::MAX, |length| zero.saturating_add(ticks(input, length)));
        let index = input.keyframe_index()?;
        let scanned_until = index.scan_until(until, cancel)?;
        Ok(Self { input, index, scanned_until, zero })
    }

    /// How long the output turns out. A file that is cut off, or states nonsense, ends long before it says.
    fn length(&self, claimed: Option<Duration>) -> Duration {
        const LONGEST_WITHOUT_KEYFRAME: Duration = Duration::from_secs(60);
        let input = self.input;
        let zero = self.zero;
        let from_zero = |time: i64| {
            Timestamp::new(time.saturating_sub(zero), input.video.stream.time_base).to_duration()
        };
        let found = match self.scanned_until {
            Some(end) => Some(from_zero(end)),
            None => {
                let last = claimed.and_then(|length| self.keyframe_before(ticks(input, length)));
                last.map(|last| from_zero(last.time) + LONGEST_WITHOUT_KEYFRAME)
            }
        };
        claimed.into_iter().chain(found).min().unwrap_or_default()
    }

    /// The last cut up to about `request`.
    fn near(&self, request: Duration) -> Option<SegmentBoundary> {
        let [request, preroll] =
            [request, self.input.window.preroll].map(|time| ticks(self.input, time));
        match self.keyframe_before(request - preroll) {
            Some(keyframe) => Some(SegmentBoundary {
                time: (keyframe.time - self.zero).saturating_add(preroll),
                keyframe: Some(keyframe),
            }),
            // So near the start, a segment decodes little more for beginning there.
            None if request <= 2 * preroll => Some(SegmentBoundary {
                time: self.keyframe_before(request)?.time - self.zero,
                keyframe: None,
            }),
            None => None,
        }
    }

    /// The cut at the multiple of `interval` that is nearest to `request`, where the output has a keyframe anyway.
    fn at_multiple(&self, interval: Duration, request: Duration) -> Option<SegmentBoundary> {
        let multiple = interval.mul_f64(request.div_duration_f64(interval).round());
        let time = ticks(self.input, multiple.saturating_sub(Timestamp::PERIOD_ROUNDING));
        let time_base = self.input.video.stream.time_base;
        let is_early = Timestamp::new(time, time_base).periods(interval)
            < Timestamp::from(multiple).periods(interval);
        let time = time + i64::from(is_early);
        let preroll = ticks(self.input, self.input.window.preroll);
        let is_in_time = |keyframe: &Keyframe| keyframe.time - self.zero + preroll <= time;
        let keyframe = self.keyframe_before(time - preroll).filter(is_in_time);
        // So near the start, a segment decodes little more for beginning there.
        (keyframe.is_some() || multiple <= interval).then_some(SegmentBoundary { time, keyframe })
    }

    /// The last keyframe up to about a time of the output, if that comes after the output's first frame.
    fn keyframe_before(&self, time: i64) -> Option<Keyframe> {
        let video = &self.input.video;
        if time <= 0 {
            return None;
        }
        let keyframe = self.index.near(self.zero.saturating_add(time))?;
        (keyframe.time.checked_sub(self.zero) > Some(0) && Some(keyframe.time) > video.first_time)
            .then_some(keyframe)
    }
}
