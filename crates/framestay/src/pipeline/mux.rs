//! The output file's tracks.

use super::OutputFile;
use crate::setup::{Carriage, Contents, Router};
use crate::{Error, Result};
use framestay_av::{self as av, Encoder, Output, Packet, Track};
use framestay_core::plan::Sink;
use std::path::PathBuf;

pub struct Muxer {
    output: Output,
    /// What the user calls the file, which has another name while it is written.
    name: PathBuf,
    pub video: Track,
    /// Those of the video's codec.
    pub headers: Vec<u8>,
    /// In the order of the job's contents.
    pub others: Vec<Track>,
}

impl Muxer {
    /// Creates the file, with a track for what `encoder` makes and for each of the job's others.
    pub fn start(
        OutputFile { path, name }: OutputFile,
        router: &Router,
        encoder: &Encoder,
        contents: &Contents,
    ) -> Result<Self> {
        let (source, Sink::File(container)) = (&router.input.video, router.request.sink) else {
            return Err(Error::output(name, "the job has no container"));
        };

        let start = || -> av::Result<Self> {
            let mut output = Output::create(path, container)?;
            let video = output.add_video(&source.stream, encoder)?;
            if router.request.settings.preserve {
                output.copy_presentation(video, &source.stream, source.source.orientation)?;
            }
            let others = add_contents(&mut output, video, contents)?;
            output.start()?;
            Ok(Self {
                output,
                name: name.to_owned(),
                video,
                headers: encoder.headers().to_vec(),
                others,
            })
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

fn add_contents(
    output: &mut Output,
    video: Track,
    Contents { tracks, metadata }: &Contents,
) -> av::Result<Vec<Track>> {
    output.set_tags(&metadata.tags, metadata.free_tags)?;
    output.set_track_tags(video, &metadata.video_tags)?;
    metadata.chapters.iter().try_for_each(|chapter| output.add_chapter(chapter))?;

    let mut added = Vec::new();
    for source in tracks {
        let track = match &source.carriage {
            Carriage::Copied | Carriage::Adts(_) => output.add_copy(&source.stream),
            Carriage::Sound(transcoder) => output.add_sound(&source.stream, transcoder),
            Carriage::Subtitles(transcoder) => output.add_subtitles(&source.stream, transcoder),
            Carriage::Cover => output.add_cover(&source.stream),
        }?;
        output.set_track_tags(track, &source.tags)?;
        added.push(track);
    }
    Ok(added)
}
