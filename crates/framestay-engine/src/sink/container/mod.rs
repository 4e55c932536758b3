//! What packets are written into: one file, a folder of segments or of pictures, or a GIF.

mod adaptive;
mod file;
mod gif;
mod sequence;

pub use adaptive::{Playlists, write_manifest};

use super::{FileSpace, OutputStreams};
use crate::runtime::{Shared, Worker};
use crate::source::Input;
use framestay_av::{Description, Packet, PacketTiming};
use framestay_core::boxes::Edit;
use framestay_core::codec::Container;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A failure of FFmpeg, of a picture's codec or of the disk.
pub type Written<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A track of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Track {
    Video,
    /// One of the others, by its place among the output's streams.
    Side(usize),
}

/// An output that is to be written.
#[derive(Clone)]
pub struct OutputFile {
    /// The file, `-` for standard output, or the folder of an output that has many files.
    pub path: PathBuf,
    /// What the user calls the output, which has another name while it is written.
    pub name: PathBuf,
    pub container: Container,
    /// The free space of a MOV file that others write the video's packets into.
    pub space: Option<Shared<FileSpace>>,
    /// The file that its video is made from, if there is one.
    pub input: Option<Input>,
    /// Whether its video keeps the input's rotation, crop and the like as tags.
    pub keeps_pictures: bool,
    /// The bytes that are left free at the start of an MP4 or MOV file, for its index.
    pub index_room: Option<u32>,
    /// For HLS and DASH, how long a segment is and where finished tracks are entered.
    pub segments: Option<(Duration, Playlists)>,
}

impl OutputFile {
    /// A file whose video, if it has any, is not made from another.
    pub fn new(path: &Path, name: &Path, container: Container) -> Self {
        Self {
            path: path.to_owned(),
            name: name.to_owned(),
            container,
            space: None,
            input: None,
            keeps_pictures: false,
            index_room: None,
            segments: None,
        }
    }
}

pub trait ContainerWriter: Send {
    /// Takes the next packet of a track.
    fn write(&mut self, track: Track, packet: Packet) -> Written;

    /// Enters a frame of the video that is in the file already.
    fn adopt(&mut self, _: PacketTiming, _offset: u64, _size: u32) -> Written {
        Err("it has no frames yet".into())
    }

    /// Gives the video this edit list, unless it is empty. Only MP4 and MOV are given any.
    fn set_edits(&mut self, _: Vec<Edit>) {}

    /// Ends the output, unless the stage must stop meanwhile.
    fn finish(self: Box<Self>, worker: &Worker) -> Written;
}

/// Begins the output, with a track for any `video` and for each of the other `streams`.
pub fn open(
    file: &OutputFile,
    video: Option<&Description>,
    streams: &OutputStreams,
) -> Written<Box<dyn ContainerWriter>> {
    Ok(match (video, &file.segments) {
        (Some(video), Some((length, playlists))) => {
            Box::new(adaptive::AdaptiveWriter::open(file, video, streams, *length, playlists)?)
        }
        (Some(video), _) if file.container == Container::Gif => {
            Box::new(gif::GifWriter::open(&file.path, video)?)
        }
        _ if file.container.is_sequence() => Box::new(sequence::SequenceWriter::open(file)?),
        _ => Box::new(file::FileWriter::open(file, video, streams)?),
    })
}
