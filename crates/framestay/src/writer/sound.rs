//! The sound that a writer takes from another file.

use super::WriterOptions;
use crate::input::{Cut, Reader, VideoInput};
use crate::pipeline::{SoundSource, Tally};
use crate::setup::{Contents, choose_sound};
use crate::{CancelToken, Result};
use framestay_av::StreamKind;
use framestay_core::codec::Container;
use framestay_core::time::Timestamp;
use std::path::Path;

/// Its times are those that a reader gives the same file's frames.
pub fn open(
    path: &Path,
    options: &WriterOptions,
    container: Container,
    tally: &Tally,
) -> Result<(SoundSource, Contents)> {
    let (mut reader, cancel) = (Reader::open(path)?, CancelToken::new());
    let sounds = reader.streams().iter().filter(|stream| stream.kind == StreamKind::Audio);
    // Sound before zero only primes its decoder.
    let starts = sounds.map(|stream| {
        Timestamp::new(stream.start.map_or(0, |start| start.ticks.max(0)), stream.tick)
    });
    let Some(sound_start) = starts.min_by_key(|start| start.to_duration()) else {
        tally
            .warn("sound", format_args!("{} has no sound, so the output has none", path.display()));
        return Ok((SoundSource::none(), Contents::default()));
    };

    let video = VideoInput::inspect(&mut reader, &cancel).ok().flatten();
    let origin = video.as_ref().map_or(sound_start, |video| video.origin(&reader));
    let cut = Cut::new(origin, options.audio_start, None);
    video.map(|video| video.seek(&mut reader, cut, Default::default(), &cancel)).transpose()?;

    let (contents, warnings) = choose_sound(&reader, container, &options.settings)?;
    warnings.iter().for_each(|warning| tally.warn(warning, warning));
    Ok((SoundSource::of_file(reader, cut, options.settings.strict), contents))
}
