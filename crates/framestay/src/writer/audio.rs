//! The audio that a writer takes from another file.

use super::WriterOptions;
use crate::{CancelToken, Result};
use framestay_core::codec::Container;
use framestay_engine::demux::Reader;
use framestay_engine::runtime::{JobStats, Warning};
use framestay_engine::sink::{OutputStreams, SideSource, choose_audio};
use framestay_engine::source::timeline_of_audio;
use std::path::Path;

/// Its times are those that a reader gives the same file's frames.
pub fn open(
    path: &Path,
    options: &WriterOptions,
    container: Container,
    stats: &JobStats,
) -> Result<(OutputStreams, Option<SideSource>)> {
    let mut reader = Reader::open(path)?;
    let Some(trim) =
        timeline_of_audio(&mut reader, options.audio_start, None, &CancelToken::new())?
    else {
        stats.warn(Warning::NoAudio { file: path.to_owned() });
        return Ok((OutputStreams::default(), None));
    };

    let (output_streams, warnings) = choose_audio(&reader, container, &options.settings, trim)?;
    for warning in warnings {
        stats.warn(warning);
    }
    Ok((output_streams, Some(SideSource::other_file(reader, trim, options.settings.strict))))
}
