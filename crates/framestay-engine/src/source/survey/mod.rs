//! What a video's first frame cannot tell, found once for a job: its largest pictures, how it is scanned, and
//! where it ends.
//!
//! It depends on the file alone and not on the trimmed range, so stills, the player and the reader agree with a conversion.
//! A job that has segments stores it.

mod ending;
mod pictures;
mod places;

use super::{Geometry, VideoInput};
use crate::codec::{DecodeLoop, Ending, Peeking};
use crate::demux::{Reader, TrimTicks};
use crate::runtime::{CancelToken, Result};
use ending::LastTimes;
use framestay_core::fields::{FieldOrder, Scan};
use pictures::Pictures;

/// The default goes by the first frame and by the flags.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    /// Where each picture is one field, the order in which they make frames.
    pub single_fields: Option<FieldOrder>,
    pub first: Option<Geometry>,
    /// The geometry of the largest pictures, if not all are like the first.
    pub largest: Option<Geometry>,
    pub scan: Scan,
    pub ending: Option<Ending>,
    /// Where the job's trimmed range has been moved to, so that it has whole frames.
    pub trim: Option<TrimTicks>,
    /// Whether the job goes on from segments that were made without the frames' dynamic HDR metadata.
    pub ignores_dynamic_hdr: bool,
    /// Whether the job goes on from segments that were sized and filtered without regard to eyes or the seam.
    pub ignores_panes: bool,
}

/// What a job has use for.
#[derive(Clone, Copy)]
pub struct Questions {
    pub largest: bool,
    pub scan: bool,
}

impl Survey {
    /// `file` is at its start, and stays there. Of a pipe or the like only the start is seen. Damage costs only samples.
    pub fn take(
        file: &mut Reader,
        video: &VideoInput,
        questions: Questions,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let mut survey =
            Self { single_fields: single_fields(file, video, cancel)?, ..Self::default() };
        let mut video = video.clone();
        video.adopt(&survey)?;
        let first = video.geometry(video.source.format, video.source.pixel_aspect);

        let mut pictures = Pictures::new(&video, file, first, questions, cancel);
        let last_times = look(file, &video, &mut pictures, cancel)?;
        // That pass went past all that had no combs, which it takes to know whether the rest is progressive.
        if pictures.scan().lacks_flags {
            pictures = Pictures::new(&video, file, first, questions, cancel).thorough();
            look(file, &video, &mut pictures, cancel)?;
        }

        survey.first = Some(first);
        survey.largest = if questions.largest { pictures.largest() } else { None };
        survey.scan = pictures.scan();
        survey.ending = last_times.ending(file, &video);
        tracing::debug!("the video is surveyed: {survey:?}");
        Ok(survey)
    }
}

fn look(
    file: &mut Reader,
    video: &VideoInput,
    pictures: &mut Pictures,
    cancel: &CancelToken,
) -> Result<LastTimes> {
    if file.location().can_be_read_again() {
        return places::visit(file.again_for_inspection()?, video, pictures, cancel);
    }
    pictures.sample(file)?;
    Ok(LastTimes::default())
}

/// HEVC codes each field as a picture, which FFmpeg flags with its parity in place of an order.
fn single_fields(
    file: &mut Reader,
    video: &VideoInput,
    cancel: &CancelToken,
) -> Result<Option<FieldOrder>> {
    let stream = &video.stream;
    if stream.codec != "hevc" || video.source.fields.is_none() {
        return Ok(None);
    }
    let mut decode_loop = DecodeLoop::for_inspection(file, stream)?;
    let mut feed = Peeking::new(file, stream, cancel);
    let mut next_flags = || -> Result<_> {
        let frame = decode_loop.next_frame(&mut feed)?.ok();
        Ok(frame.and_then(|frame| frame.fields()))
    };
    let first = next_flags()?;
    let second = next_flags()?;
    Ok(first.filter(|order| second == Some(order.reversed())))
}
