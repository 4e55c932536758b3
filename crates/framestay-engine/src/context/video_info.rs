//! What a source tells the rest of the pipeline about its video.

use crate::demux::{Timing, TrimRange, Window};
use framestay_av::Original;
use framestay_core::cfr::CfrConverter;
use framestay_core::crop::Area;
use framestay_core::fields::{Deinterlace, FieldRule};
use framestay_core::plan::{Request, SinkKind, SourceInfo};
use framestay_core::time::{Fraction, Timestamp};
use framestay_core::timecode::Timecode;
use framestay_subtitles::Script;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub struct VideoInfo {
    /// The file that messages name.
    pub name: PathBuf,
    pub facts: SourceInfo,
    /// The timing of the source's frames.
    pub timing: Timing,
    pub field_rule: FieldRule,
    pub trim: TrimRange,
    /// The part of the stored picture that its container shows.
    pub container_area: Area,
    /// The decoded frames as they are, for a job that preserves them.
    pub original: Option<Original>,
    /// The label of the source's first frame, and the source's ticks from that frame to the output's zero.
    pub timecode: Option<Timecode>,
    pub since_first_frame: i64,
    /// The subtitles that are to be drawn into the pictures.
    pub subtitles: Option<Arc<Script>>,
    /// About how many bytes of dynamic HDR metadata each frame gets after it has been encoded.
    pub metadata_bytes: usize,
}

impl VideoInfo {
    /// Progressive frames that are all wanted.
    pub fn plain(name: &Path, facts: SourceInfo, timing: Timing) -> Self {
        Self {
            name: name.to_owned(),
            container_area: facts.shown,
            facts,
            timing,
            field_rule: FieldRule::Deinterlace(Deinterlace::Off),
            trim: TrimRange::new(Timestamp::new(0, timing.time_base), Duration::ZERO, None),
            original: None,
            timecode: None,
            since_first_frame: 0,
            subtitles: None,
            metadata_bytes: 0,
        }
    }

    /// The timing of the pictures, as the filters make them.
    pub fn picture_timing(&self) -> Timing {
        self.timing.after(self.field_rule)
    }

    /// The constant rate that an output's pictures are brought to, at the input's speed. Stills are taken at any time.
    pub fn cfr(&self, request: Request) -> Option<CfrConverter> {
        if request.sink == SinkKind::Pictures {
            return None;
        }
        let cfr = CfrConverter::new(request.settings.fps_in_source()?, self.picture_timing().rate);
        Some(if request.settings.interpolates() { cfr.for_interpolation() } else { cfr })
    }

    /// The longest time between two pictures that frames are interpolated in, if the output has such frames. A picture
    /// that stays for longer is held, as in screen recordings.
    pub fn longest_interpolated(&self, request: Request) -> Option<Duration> {
        const AT_LEAST: Duration = Duration::from_millis(250);
        let two_pictures = Timestamp::new(2, self.picture_timing().rate.inverse()).to_duration();
        let interpolates = request.settings.interpolates() && self.cfr(request).is_some();
        interpolates.then_some(two_pictures.max(AT_LEAST))
    }

    /// How far back the pictures lie whose masks steady a picture's own.
    pub fn mask_preroll(&self) -> Duration {
        Window::of_frames(framestay_temporal::EARLIER_MASKS, 0, self.picture_timing()).preroll
    }

    /// The label of the frame that an output shows at `time`. Without any, labels count from midnight.
    pub fn timecode_at(&self, time: Timestamp, request: Request) -> Timecode {
        let rate = self.output_timing(request).rate;
        let ticks = time.ticks_of(Fraction::NANOSECOND);
        if let Some(first) = request.settings.timecode {
            // After a cut between two frames, the first comes up to a frame late.
            let almost_half =
                Timestamp::new(1, rate.inverse()).ticks_of(Fraction::NANOSECOND) * 9 / 20;
            return first
                .advanced(Timestamp::new(ticks - almost_half, Fraction::NANOSECOND), [rate; 2]);
        }
        self.source_timecode_at(time, [self.timing.rate, rate])
    }

    /// The source's own label for `time`, from one that counts at the first of the `rates` to one that counts at the second.
    pub fn source_timecode_at(&self, time: Timestamp, rates: [Fraction; 2]) -> Timecode {
        let ticks = time.ticks_of(Fraction::NANOSECOND);
        let lead = Timestamp::new(self.since_first_frame, self.timing.time_base)
            .ticks_of(Fraction::NANOSECOND);
        let later = Timestamp::new(ticks.saturating_add(lead).max(0), Fraction::NANOSECOND);
        self.timecode.unwrap_or_default().advanced(later, rates)
    }

    /// The timing of an output's frames, as its file has them. At another speed, frames have the same ticks of another clock.
    pub fn output_timing(&self, request: Request) -> Timing {
        match self.cfr(request).and(request.settings.fps) {
            Some(fps) => Timing { time_base: fps.fraction().inverse(), rate: fps.fraction() },
            None => self.picture_timing(),
        }
    }
}
