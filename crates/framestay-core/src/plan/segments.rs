//! Into how many segments a job is cut, and how large its output will be.

use super::lanes::CORES_FOR_ONE;
use super::{Route, Target};
use crate::codec::Codec;
use crate::layout::FrameLayout;
use crate::settings::{Rate, Settings};
use std::time::Duration;

/// The most that a stop costs a lane. Hardware gets through a segment so fast that starting one would
/// count, so it has longer ones.
const LONGEST_IN_SOFTWARE: Duration = Duration::from_secs(30);
const LONGEST_IN_HARDWARE: Duration = Duration::from_secs(60);
/// Models may take minutes over a second of video.
const LONGEST_WITH_MODELS: Duration = Duration::from_secs(15);

/// To fill lanes, segments are made no shorter than the usual distance between keyframes, than it
/// takes to earn back a lane's start, and than a few times their lead.
const FEWEST_FRAMES: f64 = 240.0;
const FEWEST_PIXELS: f64 = 5e8;
const FEWEST_LEADS: f64 = 2.0;
/// A decoder in kernels gets through so many pixels in half a second, and keeps most of a GPU busy by itself.
const FEWEST_PIXELS_IN_KERNELS: f64 = 5e9;

/// Longer jobs get longer segments, so that the journal stays small.
const MOST_SEGMENTS: usize = 10_000;

/// The size of a job's work.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// How long the output is.
    pub length: Duration,
    /// Frames a second.
    pub rate: f64,
    /// The pixels of a frame of the source or the target, whichever has more.
    pub pixels: u64,
    /// What a segment decodes before its first frame.
    pub lead: Duration,
    /// The [cores](super::decoder_cores) that one software decoder keeps busy, if that sets the pace.
    pub decoder_cores: Option<usize>,
}

impl Extent {
    /// Where to cut, if there were a keyframe everywhere. By default the segments are as much work as
    /// each other, and come in whole rounds of the lanes.
    pub fn cuts(self, route: &Route, lanes: usize, forced: Option<Duration>) -> Vec<Duration> {
        let (first, step) = match forced {
            Some(length) => (Duration::ZERO, length.max(self.length / MOST_SEGMENTS as u32)),
            None => {
                let count = self.count(route, lanes).min(MOST_SEGMENTS) as u32;
                (
                    self.lead,
                    self.length.saturating_sub(self.lead) / count + Duration::from_micros(1),
                )
            }
        };
        let times =
            (1..MOST_SEGMENTS as u32).map(|index| first.saturating_add(step.saturating_mul(index)));
        times.take_while(|&time| time < self.length).collect()
    }

    fn count(self, route: &Route, lanes: usize) -> usize {
        let in_software = route.encoder.as_ref().is_some_and(|setup| setup.gpu.is_none());
        let longest = match route.models {
            Some(_) => LONGEST_WITH_MODELS,
            None if in_software => LONGEST_IN_SOFTWARE,
            None => LONGEST_IN_HARDWARE,
        };
        let waits_for_kernels =
            route.decoding_kernels_gpu().is_some() && !in_software && route.models.is_none();
        let pixels = if waits_for_kernels { FEWEST_PIXELS_IN_KERNELS } else { FEWEST_PIXELS };
        let frames = FEWEST_FRAMES.max(pixels / self.pixels as f64);
        // The more cores one decoder keeps busy, the less another lane gains, and the longer it takes to pay.
        let spread = self.decoder_cores.unwrap_or(CORES_FOR_ONE) as f64 / CORES_FOR_ONE as f64;
        let shortest = spread * (frames / self.rate).max(FEWEST_LEADS * self.lead.as_secs_f64());

        let fewest =
            (self.length.div_duration_f64(longest).round() as usize).clamp(1, MOST_SEGMENTS);
        let most = (self.length.as_secs_f64() / shortest) as usize;
        let in_whole_rounds = fewest.next_multiple_of(lanes);
        // A software decoder keeps its lane's share of the cores, so a last round that is not full would leave the rest idle.
        if self.decoder_cores.is_some() && fewest > lanes {
            return in_whole_rounds;
        }
        in_whole_rounds.min(most.max(fewest))
    }
}

/// A low guess at the bytes in one second of the video, which has `rate` frames.
pub fn expected_bytes(target: &Target, settings: &Settings, rate: f64) -> f64 {
    let size = target.format.size;
    let pixel = target.format.pixel;
    let with_bits_per_pixel = |bits: f64| size.area() as f64 * bits / 8.0;
    let frame = match (target.codec, target.profile_info, settings.rate) {
        (_, _, Some(Rate::Bitrate(bitrate))) => bitrate.0 as f64 / 8.0 / rate,
        (_, Some(profile_info), _) => {
            with_bits_per_pixel(f64::from(profile_info.bits_per_macroblock(size)) / 256.0)
        }
        (Codec::Ffv1, ..) => FrameLayout::new(size, pixel).pixel_bytes() as f64 / 4.0,
        _ => with_bits_per_pixel(0.03),
    };
    frame * rate
}
