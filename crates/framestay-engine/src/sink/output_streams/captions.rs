//! Closed captions stay inside the video where its codec can carry them, and otherwise become subtitles.

use super::Choice;
use super::tracks::Wanted;
use crate::source::Input;
use framestay_av::StreamKind;
use framestay_core::bitstream;
use framestay_core::plan::Target;
use framestay_core::tracks::TrackChoice;

pub const CAPTIONS_LEFT_OUT: &str =
    "the closed captions are left out: only H.264, HEVC and AV1 carry them";

impl Choice<'_> {
    /// Adds the video's own track to those that are `wanted`, if its captions are to be read from it.
    pub(super) fn add_captions(
        &mut self,
        input: &Input,
        target: &Target,
        wanted: &mut Vec<Wanted>,
    ) {
        let video = &input.video;
        let is_wanted =
            self.settings.subtitle_tracks == TrackChoice::All && !self.settings.copies_video();
        if !video.source.has_captions || bitstream::carries_captions(target.codec) || !is_wanted {
            return;
        }

        // DVDs have a form of their own, which only the decoder reads.
        let first = video.first_packet.as_ref().filter(|_| video.has_stated_times);
        if first.is_none_or(|packet| bitstream::captions_in(packet.data()).is_empty()) {
            return self.left_out.note(CAPTIONS_LEFT_OUT);
        }
        let codec = target.codec;
        self.left_out.note(format_args!(
            "the closed captions become subtitles, with only their first channel, as {codec} cannot carry them"
        ));
        let is_timed =
            |track: &Wanted| matches!(track.stream.kind, StreamKind::Audio | StreamKind::Subtitle);
        let captions = Wanted { is_captions: true, ..Wanted::new(&video.stream, false) };
        wanted.insert(wanted.partition_point(is_timed), captions);
    }
}
