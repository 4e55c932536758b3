//! A stretch of a file's sound, on the clock of its pictures.

use super::Opened;
use crate::input::{Samples, Seeker};
use crate::setup::named_track;
use crate::{CancelToken, DataType, Error, ErrorKind, Result, Tensor};
use framestay_av::StreamKind;
use framestay_core::plan::SAMPLE_RATES;
use framestay_core::time::{Fraction, Timestamp};
use framestay_core::traffic::Traffic;
use framestay_interop::tensor::{Courier, Heap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// What sound is to become. The default is the track that a player would play, as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AudioOptions {
    /// The track, by its place among all the file's tracks.
    pub track: Option<usize>,
    /// Samples a second, from 8,000 to 192,000.
    pub rate: Option<u32>,
    /// 1 or 2, to mix it into so many channels.
    pub channels: Option<u32>,
    /// Lets another thread stop the reading.
    pub cancel: CancelToken,
}

/// Sound as samples.
#[derive(Debug)]
#[non_exhaustive]
pub struct Audio {
    /// In system memory: a row of [`F32`](DataType::F32) for each channel, in the order of WAV files.
    pub tensor: Tensor,
    /// Samples a second.
    pub rate: u32,
    /// The time of the first.
    pub start: Duration,
}

/// Silence stands where the track has no sound, up to `video_end`.
pub fn read(
    file: &Opened,
    times: Range<Duration>,
    video_end: Duration,
    options: &AudioOptions,
) -> Result<Audio> {
    let wrong = |message| Err(Error::new(ErrorKind::Usage, message));
    let layout = match options.channels {
        _ if times.end < times.start => return wrong("the sound cannot end before it starts"),
        _ if options.rate.is_some_and(|rate| !SAMPLE_RATES.contains(&rate)) => {
            return wrong("the sound's rate must be from 8000 to 192000 samples a second");
        }
        None => None,
        Some(1) => Some("mono"),
        Some(2) => Some("stereo"),
        Some(_) => return wrong("sound can be mixed into 1 channel or 2"),
    };
    let input = &file.input;
    let sounds = file
        .streams
        .iter()
        .filter(|stream| stream.kind == StreamKind::Audio && stream.can_be_decoded());
    let stream = match options.track {
        Some(index) => named_track(&file.streams, StreamKind::Audio, index)?,
        None => sounds
            .min_by_key(|stream| !stream.is_default())
            .ok_or_else(|| Error::input(&input.path, "it has no sound"))?,
    };

    let rate = options.rate.unwrap_or(stream.sound_format().1);
    let sample = Fraction::new(1, rate as i32)
        .ok_or_else(|| Error::input(&input.path, "its sound has no rate"))?;
    let number = |time: Duration| Timestamp::from(time).ticks_of(sample) as usize;
    let count_until = |time: Duration| number(time).saturating_sub(number(times.start));

    input.check_unchanged()?;
    let seeker = Arc::new(Seeker::open(&input.location, &input.video, input.cut)?);
    let mut track = Samples::open(&seeker, stream.index)?;
    let channels = track.seek(times.start, (rate, layout), &options.cancel)?;
    let (wanted, mut samples) = (count_until(times.end), Vec::new());
    while let Some(more) = (samples.len() / channels < wanted).then(|| track.read()).flatten() {
        options.cancel.check()?;
        samples.extend(more);
    }

    let count = (samples.len() / channels).max(count_until(video_end)).min(wanted);
    samples.resize(count * channels, 0.0);
    Ok(Audio {
        tensor: in_rows(&samples, channels).map_err(Error::failed)?,
        rate,
        start: times.start,
    })
}

fn in_rows(interleaved: &[f32], channels: usize) -> framestay_interop::Result<Tensor> {
    let (count, mut courier) =
        (interleaved.len() / channels, Courier::new(None, &Traffic::default())?);
    let (block, rows) = Heap::new(None, 0).take(channels, count * size_of::<f32>())?;
    for (channel, mut row) in rows.into_iter().enumerate() {
        courier.fill(&mut row, |bytes| {
            let samples = interleaved.iter().skip(channel).step_by(channels);
            bytes
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(samples)
                .for_each(|(to, from)| *to = from.to_ne_bytes());
            Ok(())
        })?;
    }
    let block = block.finish().expect("its rows have been dropped");
    Ok(Tensor { block, data_type: DataType::F32, shape: vec![channels, count] })
}
