//! The output file's tracks.

use crate::setup::{Parts, SoundTrack};
use crate::{Error, Result};
use framestay_av::{self as av, Output, Packet, Track};
use framestay_core::plan::Sink;
use std::path::{Path, PathBuf};

pub struct Muxer {
    output: Output,
    /// What the user calls the file, which has another name while it is written.
    name: PathBuf,
    pub video: Track,
    pub sound: Vec<Track>,
}

impl Muxer {
    /// Creates the file at `path`, with a track for the video and for each sound track.
    pub fn start(path: &Path, name: &Path, parts: &Parts) -> Result<Self> {
        let (Sink::File(container), Some(encoder)) = (parts.sink, &parts.encoder) else {
            return Err(Error::output(name, "the job has no encoder"));
        };

        let start = || -> av::Result<Self> {
            let mut output = Output::create(path, container, parts.input.reader.container())?;
            let video = output.add_video(&parts.input.video.stream, &encoder.encoder)?;
            if parts.processing.preserve {
                let source = &parts.input.video;
                output.copy_presentation(video, &source.stream, source.source.orientation)?;
            }
            let add = |track: &SoundTrack| match &track.transcoder {
                Some(transcoder) => output.add_sound(&track.stream, transcoder),
                None => output.add_copy(&track.stream),
            };
            let sound = parts.sound.iter().map(add).collect::<av::Result<_>>()?;
            output.start()?;
            Ok(Self { output, name: name.to_owned(), video, sound })
        };
        start().map_err(|error| Error::output(name, error))
    }

    pub fn write(&mut self, track: Track, packet: Packet) -> Result<()> {
        self.output.write(track, packet).map_err(|error| Error::output(&self.name, error))
    }

    pub fn finish(self) -> Result<()> {
        self.output.finish().map_err(|error| Error::output(&self.name, error))
    }
}
