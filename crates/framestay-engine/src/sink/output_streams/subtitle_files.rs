//! Files of subtitles that become tracks.

use super::{Choice, SideTrack, StreamMode};
use crate::demux::TrimRange;
use crate::runtime::{Error, ErrorKind, Result};
use crate::sink::cue_trimmer::CueTrimmer;
use crate::source::subtitles::{self, Charset};
use framestay_core::time::Timestamp;
use isolang::Language;
use std::path::Path;
use std::sync::Arc;

/// The language in a name such as `film.de.srt`, `film.pt-BR.srt` or `film.de.forced.srt`.
fn language_in(path: &Path) -> Option<&str> {
    let is_remark = |tag: &&str| {
        ["forced", "sdh", "cc", "default"].iter().any(|word| tag.eq_ignore_ascii_case(word))
    };
    let (_, tags) = path.file_stem()?.to_str()?.split_once('.')?;
    let tag = tags.rsplit('.').find(|tag| !is_remark(tag))?;
    let code = tag.split('-').next()?;
    let language = Language::from_639_1(code).or(Language::from_639_3(code))?;
    // Almost any three letters are some language's code.
    language.to_639_1().map(|_| tag)
}

impl Choice<'_> {
    /// The track for a file, with all its packets.
    pub(super) fn subtitle_file(&mut self, path: &Path) -> Result<SideTrack> {
        let (stream, cues) = subtitles::read_file(path, Charset::of(self.settings)?)?;
        let mut stream = stream.try_clone().map_err(Error::failed)?;
        stream.language = language_in(path).map(String::from).or(stream.language.take());
        let stream = Arc::new(stream);

        let mode = self.subtitle_mode(&stream).map_err(|cause| {
            let cause = self.left_out.explain(&cause, 1);
            let message = format!(
                "{} cannot become a track: {cause}; --burn-subtitles draws it",
                path.display()
            );
            Error::new(ErrorKind::Usage, message)
        })?;
        let mut track = self.side_track(&stream, mode);

        let trim = TrimRange::new(
            Timestamp::new(0, stream.time_base),
            self.trim.start(),
            self.trim.length(),
        );
        let mut trimmer = CueTrimmer::new(trim.at_speed(self.trim.speed), &stream);
        let mut cues = trimmer.trim_all(cues)?;
        cues.extend(trimmer.finish());
        if let StreamMode::Subtitles(transcoder) = &mut track.mode {
            let mut converted = Vec::new();
            for cue in cues.into_iter().map(Some).chain([None]) {
                converted
                    .extend(transcoder.transcode(cue).map_err(|error| Error::input(path, error))?);
            }
            cues = converted;
        }
        track.packets = Some(cues);
        Ok(track)
    }
}
