//! Finding the frames in an MP4 or MOV file that has no index.
//!
//! Its media is frames of video and of audio and timed data, with nothing between them to say which is which. Video
//! shows by its NAL units and AAC by a decoder's verdict. Plain samples are what lies between frames.

mod frames;
#[cfg(test)]
mod tests;
mod window;

pub use frames::{Frame, Syntax, use_start_codes};
pub use window::Window;

use std::io::{self, Read, Seek};
use std::ops::Range;

/// What a run of a file's bytes is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A frame of the video.
    Video(Frame),
    /// A frame of compressed audio.
    Audio,
    /// Anything else.
    Unknown,
}

/// Some of a file's bytes, and what they are.
pub type Run = (Kind, Range<u64>);

/// Gives the length of the frame of audio that some bytes begin with, if they do.
pub type AudioProbe<'a> = dyn FnMut(&[u8]) -> Option<usize> + 'a;

/// More bytes than a frame of AAC has in 7.1 channels.
const LONGEST_AUDIO: usize = 8192;

/// Some cameras put a label of up to so many bytes before each frame.
const LONGEST_LABEL: u64 = 16;

/// Compressed audio is looked for within so many bytes of another frame. Trying it takes a decoder, which would need
/// hours for a card's stale clusters.
const AUDIO_REACH: u64 = 64 << 10;

/// Goes through the media of one file.
pub struct Scanner<'a, R> {
    /// The file.
    pub file: Window<R>,
    syntax: Syntax,
    audio: Option<&'a mut AudioProbe<'a>>,
    /// The usual lengths of the plain samples between two frames, commonest first. Samples can look like a frame, so
    /// with these a frame counts only where another is next to it, or one such length away.
    pub gaps: Vec<u64>,
    place: u64,
    /// Where the last frame ended.
    frame_end: u64,
    /// A frame that was found at the end of unknown bytes.
    found: Option<Run>,
    /// How far ahead video has been looked for, and whether a frame begins there.
    lookahead: u64,
    has_video_ahead: bool,
}

/// Where the media is: in the `mdat` box, whose size a recorder writes last, or else anywhere.
fn media(file: &mut Window<impl Read + Seek>) -> io::Result<Range<u64>> {
    let end = file.end;
    let mut place = 0_u64;
    while let Some(&header) = file.at(place, 16)?.first_chunk::<16>() {
        let size = u32::from_be_bytes([header[0], header[1], header[2], header[3]]);
        let name = &header[4..8];
        let large = u64::from_be_bytes(std::array::from_fn(|byte| header[8 + byte]));
        let (size, header_bytes) = if size == 1 { (large, 16) } else { (size.into(), 8) };
        let next = place.saturating_add(size);
        if name == b"mdat" {
            let is_finished =
                size > header_bytes && file.at(next.saturating_add(4).min(end), 4)? == b"moov";
            return Ok(place + header_bytes..if is_finished { next } else { end });
        }
        if size < header_bytes {
            break;
        }
        place = next.min(end);
    }
    Ok(0..end)
}

impl<'a, R: Read + Seek> Scanner<'a, R> {
    /// A scanner at the start of the media, which looks for compressed audio too if it has a probe for that.
    pub fn new(file: R, syntax: Syntax, audio: Option<&'a mut AudioProbe<'a>>) -> io::Result<Self> {
        let mut file = Window::new(file)?;
        let media = media(&mut file)?;
        file.end = media.end;
        Ok(Self {
            file,
            syntax,
            audio,
            gaps: Vec::new(),
            place: media.start,
            frame_end: media.start,
            found: None,
            lookahead: media.start,
            has_video_ahead: false,
        })
    }

    /// The next run of bytes, until all have been given. Only the last unknown run has more than `most_unknown`.
    pub fn next_run(&mut self, most_unknown: u64) -> io::Result<Option<Run>> {
        let start = self.place;
        while self.found.is_none()
            && self.place < self.file.end
            && self.place - start < most_unknown
        {
            if self.place - self.frame_end <= LONGEST_LABEL
                && self.syntax.is_cut_off(&mut self.file, self.place)?
            {
                self.place = self.file.end;
                break;
            }
            self.found = if self.gaps.is_empty() {
                self.frame_among_data()?
            } else {
                self.frame_among_samples()?
            };
            self.place = self.found.as_ref().map_or(self.place + 1, |(_, range)| range.start);
        }
        if self.place > start {
            return Ok(Some((Kind::Unknown, start..self.place)));
        }
        self.place = self.found.as_ref().map_or(self.place, |(_, range)| range.end);
        self.frame_end = self.place;
        Ok(self.found.take())
    }

    fn frame_at(&mut self, place: u64) -> io::Result<Option<Run>> {
        if let Some(frame) = self.syntax.frame_at(&mut self.file, place)? {
            return Ok(Some((Kind::Video(frame), place..place + frame.bytes)));
        }
        let Some(probe) = &mut self.audio else { return Ok(None) };
        let bytes = probe(self.file.at(place, LONGEST_AUDIO)?).filter(|&bytes| bytes > 0);
        Ok(bytes.map(|bytes| (Kind::Audio, place..place + bytes as u64)))
    }

    /// The frame at the present place. Any bytes can pass for a short frame of audio, so that must be near another frame.
    fn frame_among_data(&mut self) -> io::Result<Option<Run>> {
        if !self.is_near_a_frame()? {
            return Ok(None);
        }
        let found = self.frame_at(self.place)?;
        let Some((Kind::Audio, range)) = &found else { return Ok(found) };
        if self.place - self.frame_end <= LONGEST_LABEL {
            return Ok(found);
        }
        for next in range.end..=range.end + LONGEST_LABEL {
            if next == self.file.end || self.frame_at(next)?.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Whether the last frame, or the next one of video, is within the reach of audio.
    fn is_near_a_frame(&mut self) -> io::Result<bool> {
        if self.place - self.frame_end <= AUDIO_REACH {
            return Ok(true);
        }
        if self.lookahead < self.place {
            self.lookahead = self.place;
            self.has_video_ahead = false;
        }
        while !self.has_video_ahead && self.lookahead <= self.place + AUDIO_REACH {
            self.has_video_ahead = self.syntax.frame_at(&mut self.file, self.lookahead)?.is_some();
            self.lookahead += u64::from(!self.has_video_ahead);
        }
        Ok(self.has_video_ahead)
    }

    /// The frame at the present place, or else at the end of a usual gap that begins here.
    fn frame_among_samples(&mut self) -> io::Result<Option<Run>> {
        let here = self.frame_at(self.place)?;
        if let Some((_, range)) = &here
            && (range.end == self.file.end
                || self.frame_at(range.end)?.is_some()
                || self.after_gap(range.end)?.is_some())
        {
            return Ok(here);
        }
        if self.place == self.frame_end {
            Ok(self.after_gap(self.place)?.or(here))
        } else {
            Ok(None)
        }
    }

    fn after_gap(&mut self, start: u64) -> io::Result<Option<Run>> {
        for place in 0..self.gaps.len() {
            if let Some(found) = self.frame_at(start + self.gaps[place])? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
