//! One file that FFmpeg writes, or its standard output.

use super::{ContainerWriter, OutputFile, Track, Written};
use crate::runtime::{Shared, Worker};
use crate::sink::output_streams::Metadata;
use crate::sink::{FileSpace, OutputStreams, SideTrack, StreamMode};
use framestay_av::{self as av, Description, Output, Packet, PacketTiming, STANDARD_STREAM};
use framestay_core::boxes::{Amendments, Edit};
use framestay_core::codec::Container;
use framestay_core::dynamic_hdr::DolbyVisionRecord;
use framestay_core::time::Fraction;

pub struct FileWriter {
    output: Output,
    space: Option<Shared<FileSpace>>,
    video: Option<av::Track>,
    others: Vec<av::Track>,
}

impl FileWriter {
    pub fn open(
        file: &OutputFile,
        video: Option<&Description>,
        streams: &OutputStreams,
    ) -> av::Result<Self> {
        let OutputStreams { tracks, metadata, .. } = streams;
        let mut output = match file.space {
            Some(_) => Output::around(&file.path)?,
            None if file.path.as_os_str() == STANDARD_STREAM => Output::to_stdout(file.container)?,
            None => Output::create(&file.path, file.container)?,
        };
        if let Some(bytes) = file.index_room {
            output.reserve_index(bytes);
        }
        output.set_tags(&metadata.tags)?;
        metadata.chapters.iter().try_for_each(|chapter| output.add_chapter(chapter))?;

        let mut amendments = metadata.amendments.clone();
        let video = video
            .map(|video| add_video(&mut output, file, video, metadata, &mut amendments))
            .transpose()?;
        let mut others = Vec::new();
        for source in tracks {
            let track = add_side_track(&mut output, source)?;
            amendments.tracks.push((track.id(), source.amendments.clone()));
            others.push(track);
        }
        output.amend(amendments);
        output.start()?;
        Ok(Self { output, space: file.space.clone(), video, others })
    }

    fn track(&self, track: Track) -> av::Track {
        match track {
            Track::Video => self.video.expect("an output that is given video has a track for it"),
            Track::Side(place) => self.others[place],
        }
    }
}

/// Adds the video's track, and its boxes to the `amendments`.
pub fn add_video(
    output: &mut Output,
    file: &OutputFile,
    video: &Description,
    metadata: &Metadata,
    amendments: &mut Amendments,
) -> av::Result<av::Track> {
    let source = file.input.as_ref().map(|input| &input.video);
    let track = output.add_video(source.map(|source| &*source.stream), video)?;
    if file.keeps_pictures
        && let Some(source) = source
    {
        output.copy_presentation(track, &source.stream, source.source.orientation)?;
    }
    output.set_track_tags(track, &metadata.video_tags)?;
    if let Some(projection) = &metadata.projection {
        output.set_projection(track, projection)?;
    }

    let rate = video.frame_rate().unwrap_or(Fraction::ONE);
    let dolby_vision = metadata.dolby_vision.map(|record| record.sized(video.size(), rate));
    if let Some(record) = dolby_vision {
        output.set_dolby_vision(track, record)?;
    }
    let mut boxes = metadata.video_amendments.clone();
    if file.container == Container::Mov {
        let record = dolby_vision.or(video.copied_dolby_vision());
        boxes.sample_entry.extend(record.map(DolbyVisionRecord::to_box));
    }
    amendments.tracks.push((track.id(), boxes));
    Ok(track)
}

pub fn add_side_track(output: &mut Output, source: &SideTrack) -> av::Result<av::Track> {
    let track = match &source.mode {
        StreamMode::Copied | StreamMode::Adts(_) => output.add_copy(&source.stream),
        StreamMode::Audio(transcoder) => output.add_audio(&source.stream, transcoder),
        StreamMode::Mixed(mix) => output.add_audio(&source.stream, &mix.encoder),
        StreamMode::Subtitles(transcoder) => output.add_subtitles(&source.stream, transcoder),
        StreamMode::Cover => output.add_cover(&source.stream),
    }?;
    output.set_track_tags(track, &source.tags)?;
    Ok(track)
}

impl ContainerWriter for FileWriter {
    fn write(&mut self, track: Track, packet: Packet) -> Written {
        let track = self.track(track);
        match &self.space {
            // Only the muxer knows how many bytes it makes of a packet, so nobody else gets any meanwhile.
            Some(space) => {
                let mut space = space.lock();
                space.end = self.output.write_at(track, packet, space.end)?;
            }
            None => self.output.write(track, packet)?,
        }
        Ok(())
    }

    fn adopt(&mut self, timing: PacketTiming, offset: u64, size: u32) -> Written {
        Ok(self.output.adopt(self.track(Track::Video), timing, offset, size)?)
    }

    fn set_edits(&mut self, edits: Vec<Edit>) {
        self.output.set_edits(self.track(Track::Video), edits);
    }

    fn finish(self: Box<Self>, _: &Worker) -> Written {
        let end = self.space.map(|space| space.lock().end);
        match end {
            Some(end) => self.output.finish_at(end)?,
            None => self.output.finish()?,
        }
        Ok(())
    }
}
