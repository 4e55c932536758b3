//! HLS and DASH. Each track is a row of files, and those of all renditions are cut at the same times.

use super::file::{add_side_track, add_video};
use super::{ContainerWriter, OutputFile, Track, Written};
use crate::runtime::{Shared, Worker};
use crate::sink::{OutputStreams, SideTrack};
use framestay_av::{self as av, Description, Output, Packet, StreamKind};
use framestay_core::boxes::{self, Amendments, Mp4Box};
use framestay_core::codec::Container;
use framestay_core::color::Transfer;
use framestay_core::dynamic_hdr::DolbyVisionRecord;
use framestay_core::manifest::{self, Media, MediaSegment, TrackPlaylist};
use framestay_core::time::{Fraction, Timestamp};
use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

/// The tracks that the renditions of one output have finished.
pub type Playlists = Shared<Vec<TrackPlaylist>>;

/// Writes the master playlist or the manifest to `path`, and each track's playlist into the `folder` of its segments.
/// Players will find that beside the first, by its `final_name`.
pub fn write_manifest(
    container: Container,
    playlists: &Playlists,
    path: &Path,
    folder: &Path,
    final_name: &OsStr,
) -> io::Result<()> {
    let mut tracks = playlists.lock().clone();
    tracks.sort_by_key(|track| match track.media {
        Media::Video { size, .. } => std::cmp::Reverse(size.area()),
        _ => std::cmp::Reverse(0),
    });
    if container == Container::Dash {
        return fs::write(path, manifest::dash(&tracks, final_name));
    }
    for track in &tracks {
        fs::write(folder.join(track.playlist_name()), manifest::hls_media(track, &tracks))?;
    }
    fs::write(path, manifest::hls_master(&tracks, final_name))
}

pub struct AdaptiveWriter {
    folder: PathBuf,
    playlists: Playlists,
    video: Fragmenter,
    others: Vec<SideWriter>,
}

enum SideWriter {
    Audio(Box<Fragmenter>),
    /// With the text of its file.
    Subtitles(Box<TrackPlaylist>, String),
}

fn playlist(name: String, media: Media, time_base: Fraction) -> TrackPlaylist {
    let segments = Vec::new();
    TrackPlaylist {
        name,
        media,
        codec: String::new(),
        supplemental_codec: None,
        language: None,
        title: None,
        is_default: false,
        is_independent: true,
        time_base,
        segments,
    }
}

impl AdaptiveWriter {
    pub fn open(
        file: &OutputFile,
        video: &Description,
        streams: &OutputStreams,
        length: Duration,
        playlists: &Playlists,
    ) -> Written<Self> {
        let mut output = Output::fragmented(file.container)?;
        let mut amendments = Amendments::default();
        let track = add_video(&mut output, file, video, &streams.metadata, &mut amendments)?;
        output.amend(amendments);
        let range = match video.transfer() {
            Some(Transfer::Pq) => "PQ",
            Some(Transfer::Hlg) => "HLG",
            _ => "SDR",
        };
        let size = video.size();
        let media = Media::Video { size, rate: video.frame_rate(), range };
        let mut playlist = playlist(format!("video-{size}"), media, video.time_base());
        playlist.is_independent = !file.keeps_pictures;

        let open_side = |(place, source)| SideWriter::open(file, place, source, length);
        Ok(Self {
            folder: file.path.clone(),
            playlists: playlists.clone(),
            video: Fragmenter::start(output, track, playlist, length)?,
            others: streams.tracks.iter().enumerate().map(open_side).collect::<Written<_>>()?,
        })
    }
}

impl SideWriter {
    fn open(
        file: &OutputFile,
        place: usize,
        source: &SideTrack,
        length: Duration,
    ) -> Written<Self> {
        let described = |kind: &str, media| TrackPlaylist {
            language: source.tags.get("language").filter(|code| code != "und"),
            title: source.tags.get("title"),
            is_default: source.stream.is_default(),
            ..playlist(format!("{kind}-{}", place + 1), media, source.time_base())
        };
        if source.stream.kind == StreamKind::Subtitle {
            let head = "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:0,LOCAL:00:00:00.000\n";
            let playlist = described("subtitles", Media::Subtitles);
            return Ok(Self::Subtitles(playlist.into(), head.into()));
        }
        let mut output = Output::fragmented(file.container)?;
        let track = add_side_track(&mut output, source)?;
        let playlist = described("audio", Media::Audio { channels: source.channels() });
        Ok(Self::Audio(Box::new(Fragmenter::start(output, track, playlist, length)?)))
    }
}

/// Adds a cue to a WebVTT file, in which a blank line or an arrow would end it.
fn add_cue(text: &mut String, cue: &Packet, time_base: Fraction) -> std::fmt::Result {
    let clock = |ticks| {
        let time = Timestamp::new(ticks, time_base).to_duration();
        let seconds = time.as_secs();
        format!(
            "{:02}:{:02}:{:02}.{:03}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            time.subsec_millis()
        )
    };
    let timing = cue.timing();
    writeln!(
        text,
        "\n{} --> {}",
        clock(timing.pts),
        clock(timing.pts.saturating_add(timing.duration))
    )?;
    let words = String::from_utf8_lossy(cue.data()).replace("-->", "--&gt;");
    words
        .split(['\r', '\n'])
        .filter(|line| !line.is_empty())
        .try_for_each(|line| writeln!(text, "{line}"))
}

impl ContainerWriter for AdaptiveWriter {
    fn write(&mut self, track: Track, packet: Packet) -> Written {
        let Track::Side(place) = track else { return self.video.push(packet, &self.folder) };
        match &mut self.others[place] {
            SideWriter::Audio(fragmenter) => fragmenter.push(packet, &self.folder),
            SideWriter::Subtitles(playlist, text) => {
                Ok(add_cue(text, &packet, playlist.time_base)?)
            }
        }
    }

    fn finish(self: Box<Self>, _: &Worker) -> Written {
        let video_end = Timestamp::new(self.video.end, self.video.playlist.time_base);
        let mut finished = vec![self.video.finish(&self.folder)?];
        for other in self.others {
            finished.push(match other {
                SideWriter::Audio(fragmenter) => fragmenter.finish(&self.folder)?,
                SideWriter::Subtitles(mut playlist, text) => {
                    fs::write(self.folder.join(playlist.segment_name(0)), &text)?;
                    let end = video_end.ticks_of(playlist.time_base);
                    playlist.segments.push(MediaSegment {
                        start: 0,
                        end,
                        bytes: text.len() as u64,
                    });
                    *playlist
                }
            });
        }
        self.playlists
            .lock()
            .extend(finished.into_iter().filter(|track| !track.segments.is_empty()));
        Ok(())
    }
}

/// Cuts one track at its first keyframe from each multiple of a length on.
struct Fragmenter {
    output: Output,
    track: av::Track,
    playlist: TrackPlaylist,
    length: Duration,
    /// The packets that are in no file yet.
    waiting: Vec<Packet>,
    /// The place among them of the last cut. It is made once half a segment has followed, since a last segment that is
    /// hardly more than a keyframe would set the whole track's peak bitrate.
    cut: Option<usize>,
    /// The multiple that the last cut came after.
    period: u128,
    /// When the packets so far end.
    end: i64,
}

impl Fragmenter {
    fn start(
        mut output: Output,
        track: av::Track,
        playlist: TrackPlaylist,
        length: Duration,
    ) -> Written<Self> {
        output.start()?;
        Ok(Self {
            output,
            track,
            playlist,
            length,
            waiting: Vec::new(),
            cut: None,
            period: 0,
            end: 0,
        })
    }

    fn push(&mut self, packet: Packet, folder: &Path) -> Written {
        let timing = packet.timing();
        let period = Timestamp::new(timing.pts, self.playlist.time_base).periods(self.length);
        if timing.is_keyframe && period > self.period {
            self.make_cut(folder)?;
            self.cut = Some(self.waiting.len()).filter(|&packets| packets > 0);
            self.period = period;
        }
        self.end = self.end.max(timing.pts.saturating_add(timing.duration));
        self.waiting.push(packet);

        let since_cut = self.cut.map_or(0, |cut| self.end - self.waiting[cut].timing().pts);
        if Timestamp::new(since_cut, self.playlist.time_base).to_duration() >= self.length / 2 {
            self.make_cut(folder)?;
        }
        Ok(())
    }

    fn make_cut(&mut self, folder: &Path) -> Written {
        match self.cut.take() {
            Some(cut) => self.write_segment(cut, self.waiting[cut].timing().pts, folder),
            None => Ok(()),
        }
    }

    /// Makes a file of so many `packets`, which last until `end`.
    fn write_segment(&mut self, packets: usize, end: i64, folder: &Path) -> Written {
        let start = self.waiting[0].timing().pts.max(0);
        for packet in self.waiting.drain(..packets) {
            self.output.write(self.track, packet)?;
        }
        if self.playlist.segments.is_empty() {
            let header = self.output.header()?;
            let file = boxes::read_headers(io::Cursor::new(&header))?;
            let entry = file.find(&[b"moov", b"trak"]).and_then(Mp4Box::sample_entry);
            self.playlist.codec =
                entry.and_then(boxes::codec_string).ok_or("its codec has no name in playlists")?;
            self.playlist.supplemental_codec =
                entry.and_then(DolbyVisionRecord::supplemental_codec);
            fs::write(folder.join(self.playlist.header_name()), header)?;
        }
        let bytes = self.output.fragment()?;
        fs::write(folder.join(self.playlist.segment_name(self.playlist.segments.len())), &bytes)?;
        self.playlist.segments.push(MediaSegment { start, end, bytes: bytes.len() as u64 });
        Ok(())
    }

    fn finish(mut self, folder: &Path) -> Written<TrackPlaylist> {
        if !self.waiting.is_empty() {
            self.write_segment(self.waiting.len(), self.end, folder)?;
        }
        Ok(self.playlist)
    }
}
