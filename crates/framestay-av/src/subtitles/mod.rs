//! Writing text subtitles in another format, for a container that cannot hold their own.

mod ass;

use crate::codec_context::{CodecContext, find_encoder};
use crate::error::{allocated, call};
use crate::{Error, Packet, Result, Stream, SubtitleDecoder, ff, tags};
use ass::Origin;
use framestay_core::cues::Overlaps;
use framestay_core::time::Fraction;
use std::ops::Range;

/// Far more than any cue takes.
const LONGEST_CUE: usize = 1 << 16;

/// A cue, as events of ASS.
type Lines = Vec<String>;

/// Converts one stream's cues, by way of ASS.
pub struct SubtitleTranscoder {
    decoder: SubtitleDecoder,
    origin: Origin,
    pub(crate) encoder: CodecContext,
    /// For MP4's timed text, which shows one cue at a time.
    overlaps: Option<Overlaps<Lines>>,
}

impl SubtitleTranscoder {
    /// Opens FFmpeg's `encoder` for a stream, if that is text.
    pub fn open(stream: &Stream, encoder: &str) -> Result<Self> {
        // SAFETY: any value is allowed, and descriptors are static.
        let codec = unsafe { ff::avcodec_descriptor_get(stream.parameters().codec_id).as_ref() };
        if codec.is_none_or(|codec| codec.props & ff::AV_CODEC_PROP_TEXT_SUB == 0) {
            return Err(Error::new("it is not text, and this container cannot hold it as it is"));
        }
        let decoder = SubtitleDecoder::open(stream)?;
        let styles = decoder.styles();

        let overlaps = (encoder == "mov_text").then(Overlaps::default);
        let mut encoder = CodecContext::new(find_encoder(encoder)?)?;
        encoder.time_base = decoder.context.pkt_timebase;
        encoder.subtitle_header_size = styles.len() as i32;
        // SAFETY: the copy has room for the styles and a terminator, and the encoder frees it.
        unsafe {
            encoder.subtitle_header = allocated(ff::av_mallocz(styles.len() + 1))?.as_ptr().cast();
            encoder.subtitle_header.copy_from_nonoverlapping(styles.as_ptr(), styles.len());
        }
        encoder.open([])?;
        let is_script = matches!(stream.codec.as_str(), "ass" | "ssa");
        let origin = if is_script { Origin::Script } else { Origin::Converted };
        Ok(Self { decoder, origin, encoder, overlaps })
    }

    /// Takes a cue, or `None` at the end, and returns those that are ready.
    pub fn transcode(&mut self, packet: Option<Packet>) -> Result<Vec<Packet>> {
        let mut cue = None;
        if let Some(mut packet) = packet {
            let start = packet.time().unwrap_or(0);
            let times = start..start.saturating_add(packet.duration().unwrap_or(0));
            let decoded = self.decoder.decode(&mut packet)?.unwrap_or_default().lines;
            let lines: Lines = decoded
                .iter()
                .filter_map(|line| ass::plain_line(&line.to_string_lossy(), self.origin))
                .collect();
            if lines.is_empty() {
                return Ok(Vec::new());
            }
            cue = Some((lines, times));
        }

        let stretches = match (&mut self.overlaps, cue) {
            (Some(overlaps), Some((lines, times))) => overlaps.push(lines, times),
            (Some(overlaps), None) => overlaps.finish(),
            (None, cue) => cue.map(|(lines, times)| (vec![lines], times)).into_iter().collect(),
        };
        stretches
            .into_iter()
            .filter_map(|(cues, times)| self.encode(&cues.concat(), times).transpose())
            .collect()
    }

    /// The clock of the cues that it makes.
    pub fn time_base(&self) -> Fraction {
        tags::fraction(self.encoder.time_base).unwrap_or(Fraction::MICROSECOND)
    }

    /// Whether so many cues have been on screen at once that some had to end early.
    pub fn has_shortened(&self) -> bool {
        self.overlaps.as_ref().is_some_and(Overlaps::has_shortened)
    }

    /// A cue that shows `lines` one under the other, unless they have no text.
    fn encode(&mut self, lines: &[String], times: Range<i64>) -> Result<Option<Packet>> {
        let ended = |(index, line): (usize, &String)| {
            let end: &[u8] = if index + 1 < lines.len() { b"\\N\0" } else { b"\0" };
            [line.as_bytes(), end].concat()
        };
        let mut texts: Vec<_> = lines.iter().enumerate().map(ended).collect();
        let mut bytes = vec![0; LONGEST_CUE];

        // SAFETY: a cue and its parts may be all zeros, and what they point to outlives the call. The
        // buffer's length is passed.
        let length = unsafe {
            let part = |text: &mut Vec<u8>| ff::AVSubtitleRect {
                type_: ff::AVSubtitleType::ASS,
                ass: text.as_mut_ptr().cast(),
                ..std::mem::zeroed()
            };
            let mut parts: Vec<_> = texts.iter_mut().map(part).collect();
            let mut pointers: Vec<_> = parts.iter_mut().map(std::ptr::from_mut).collect();
            let cue = ff::AVSubtitle {
                num_rects: pointers.len() as u32,
                rects: pointers.as_mut_ptr(),
                ..std::mem::zeroed()
            };
            call("writing a subtitle", || {
                ff::avcodec_encode_subtitle(
                    &mut *self.encoder,
                    bytes.as_mut_ptr(),
                    LONGEST_CUE as i32,
                    &cue,
                )
            })? as usize
        };
        if length == 0 {
            return Ok(None);
        }

        let mut packet = Packet::empty()?.with_data(&bytes[..length])?;
        packet.raw_mut().flags |= ff::AV_PKT_FLAG_KEY;
        packet.set_time(times.start);
        packet.set_duration(times.end - times.start);
        Ok(Some(packet))
    }
}
