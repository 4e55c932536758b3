//! The index that a broken file lacks: where each frame is, and how long it lasts.

use super::reference::{Reference, ReferenceAudio, USUAL_RATES};
use crate::{Error, FrameRate, Result};
use framestay_av::{AacProbe, Stream};
use framestay_core::salvage::{AudioProbe, Kind, Scanner};
use framestay_core::time::{Fraction, Timestamp};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The caller hears of progress after no more unknown bytes than this.
const LONGEST_RUN: u64 = 1 << 12;
/// Fewer bytes than this between two frames are timed data, such as a timecode, and no samples.
const FEWEST_SAMPLES: u64 = 64;
/// Plain samples are written in packets of at most so many.
const SAMPLES_A_PACKET: u64 = 4096;

/// Cameras store audio within so many seconds of its video. Beyond that, the frames have another rate than assumed.
const INTERLEAVING: f64 = 1.5;
const ASSUMED_RATE: Fraction = Fraction::new(30, 1).unwrap();

#[derive(Default)]
pub struct Index {
    /// The frames from the first keyframe on, and whether each is one.
    pub video: Vec<(Range<u64>, bool)>,
    /// The packets of the audio, with their samples.
    pub audio: Vec<(Range<u64>, i64)>,
    /// The frames that came before any keyframe.
    pub lost_frames: usize,
    pub unknown_bytes: u64,
}

impl Index {
    /// Reads all of a file. `beat` is told the frames that are found and the share of the file that they are in.
    pub fn scan(
        path: &Path,
        reference: &Reference,
        beat: &mut dyn FnMut(u64, f64) -> Result<()>,
    ) -> Result<Self> {
        let unreadable = |error| Error::input(path, error);
        let plain = reference.audio.as_ref().filter(|audio| audio.stream.sample_bytes().is_some());
        let compressed = reference.audio.as_ref().filter(|audio| audio.stream.codec == "aac");
        let mut aac = compressed
            .map(|audio| AacProbe::new(&audio.stream))
            .transpose()
            .map_err(Error::failed)?;
        let mut probe = aac.as_mut().map(|aac| |bytes: &[u8]| aac.frame_at(bytes));
        let probe = probe.as_mut().map(|probe| probe as &mut AudioProbe);
        let mut scanner = File::open(path)
            .and_then(|file| Scanner::new(file, reference.syntax, probe))
            .map_err(unreadable)?;

        scanner.gaps = plain.map(ReferenceAudio::usual_gaps).unwrap_or_default();

        let mut index = Self::default();
        let mut gap: Option<Range<u64>> = None;
        while let Some((kind, range)) = scanner.next_run(LONGEST_RUN).map_err(unreadable)? {
            beat(index.video.len() as u64, range.end as f64 / scanner.file.end as f64)?;
            if kind != Kind::Unknown {
                index.add_gap(gap.take(), plain, true);
            }
            match kind {
                Kind::Video(frame) if frame.is_keyframe || !index.video.is_empty() => {
                    index.video.push((range, frame.is_keyframe))
                }
                Kind::Video(_) => index.lost_frames += 1,
                Kind::Audio => index.audio.push((range, 0)),
                Kind::Unknown => gap = Some(gap.map_or(range.start, |gap| gap.start)..range.end),
            }
        }
        index.add_gap(gap, plain, false);

        if let Some((aac, audio)) = aac.zip(compressed) {
            let samples = aac.frame_length.ticks_of(sample_time_base(&audio.stream));
            index.audio.iter_mut().for_each(|packet| packet.1 = samples);
        }
        Ok(index)
    }

    /// Takes bytes that are no frame for the `plain` audio, if there is any. The file's last bytes have no frame after
    /// them, and may end in a part of one.
    fn add_gap(
        &mut self,
        gap: Option<Range<u64>>,
        plain: Option<&ReferenceAudio>,
        is_closed: bool,
    ) {
        let Some(gap) = gap else { return };
        let length = gap.end - gap.start;
        self.unknown_bytes += length;
        let Some((audio, sample)) =
            plain.and_then(|audio| Some((audio, audio.stream.sample_bytes()? as u64)))
        else {
            return;
        };

        let nearest = audio.gaps.iter().min_by_key(|(known, _)| known.abs_diff(length));
        let (usual, [before, after]) =
            nearest.map_or((length, [0; 2]), |(&usual, gap)| (usual, gap.margins));
        let bytes = length.saturating_sub(before + after);
        let has_samples = if is_closed { bytes >= FEWEST_SAMPLES } else { length == usual };
        if !has_samples || !bytes.is_multiple_of(sample) {
            return;
        }
        self.unknown_bytes -= bytes;
        let end = gap.end - after;
        for start in (gap.start + before..end).step_by((SAMPLES_A_PACKET * sample) as usize) {
            let stop = end.min(start + SAMPLES_A_PACKET * sample);
            self.audio.push((start..stop, ((stop - start) / sample) as i64));
        }
    }

    /// The packets of audio that lie before the first frame in the file.
    pub fn leading_audio(&self) -> usize {
        self.audio.partition_point(|(range, _)| {
            self.video.first().is_some_and(|(first, _)| range.start < first.start)
        })
    }

    pub fn samples(&self) -> i64 {
        self.audio.iter().map(|(_, samples)| samples).sum()
    }

    /// The frames a second: as `given`, or as the reference has them, unless the audio's length shows another rate.
    pub fn settle_rate(
        &self,
        reference: &mut Reference,
        given: Option<FrameRate>,
    ) -> Result<Fraction> {
        let frames = (self.video.len() + self.lost_frames) as f64;
        let stated = given.map(FrameRate::fraction).or(reference.rate);
        let samples = self.samples() as f64;
        if let Some(audio) = &mut reference.audio
            && reference.is_in_band
        {
            let miss = |rate: &u32| {
                (samples / f64::from(*rate) - frames / stated.unwrap_or(ASSUMED_RATE).value()).abs()
            };
            let rate = USUAL_RATES
                .into_iter()
                .min_by(|one, other| miss(one).total_cmp(&miss(other)))
                .unwrap_or(USUAL_RATES[0]);
            let stream = Stream::aac(rate, audio.stream.audio_format().0).map_err(Error::failed)?;
            audio.stream = stream.map_or(audio.stream.clone(), Arc::new);
            reference.warnings.push(format!(
                "the audio is taken to have {rate} samples a second; --like would say for certain"
            ));
        }

        let rate = stated.unwrap_or(ASSUMED_RATE);
        let seconds = reference
            .audio
            .as_ref()
            .map_or(0.0, |audio| samples / f64::from(audio.stream.audio_format().1));
        let by_audio = Fraction::new((1000.0 * frames / seconds).round() as i32, 1000);
        let disagrees =
            seconds > INTERLEAVING && (seconds - frames / rate.value()).abs() > INTERLEAVING;
        let (rate, cause) = match by_audio {
            Some(by_audio) if disagrees && given.is_none() => {
                (by_audio, "by the length of its audio")
            }
            _ if stated.is_none() => (rate, "since nothing states its rate"),
            _ => return Ok(rate),
        };
        reference.warnings.push(format!(
            "the video gets {} frames a second, {cause}; --input-fps gives another rate",
            rate.value()
        ));
        Ok(rate)
    }
}

pub fn sample_time_base(audio: &Stream) -> Fraction {
    Fraction::new(1, audio.audio_format().1 as i32).unwrap_or(Timestamp::ZERO.time_base)
}
