//! What a broken file's tracks are like: as a good file of the same camera says, or as its own frames do.

use crate::{CancelToken, Codec, Error, Result, Settings};
use framestay_av::{AacProbe, Location, Stream, StreamKind};
use framestay_core::salvage::{Kind, Scanner, Syntax, use_start_codes};
use framestay_core::time::{Fraction, Timestamp};
use framestay_engine::demux::{Reader, Timing};
use framestay_engine::source::inventory::track_name;
use framestay_engine::source::{VideoInput, find_video};
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// So many packets of a good file show how its camera lays them out.
const PACKETS_LOOKED_AT: usize = 5_000;
const MOST_GAPS: usize = 32;
/// Headers are looked for in so many bytes, and described by so many frames from there.
const HEADER_SEARCH: u64 = 64 << 20;
const FRAMES_LOOKED_AT: usize = 30;

/// A camera's tracks begin within so many seconds of each other.
const USUAL_LEAD: f64 = 0.15;

/// The rates that cameras record AAC at. Their frames differ in nothing but their length in time.
pub const USUAL_RATES: [u32; 2] = [48_000, 44_100];

pub struct Reference {
    pub video: VideoInput,
    pub syntax: Syntax,
    /// The video's frames a second, unless nothing states them.
    pub rate: Option<Fraction>,
    /// Whether its headers come from the frames themselves, and so have start codes.
    pub is_in_band: bool,
    pub audio: Option<ReferenceAudio>,
    pub warnings: Vec<String>,
}

pub struct ReferenceAudio {
    pub stream: Arc<Stream>,
    /// When its first packet begins, from the video's first frame.
    start: Timestamp,
    /// How many of its packets lie before the first frame in the file.
    leading: usize,
    /// What lies between two frames, by its length.
    pub gaps: BTreeMap<u64, Gap>,
}

#[derive(Default)]
pub struct Gap {
    count: usize,
    /// The bytes of other tracks before and after the audio.
    pub margins: [u64; 2],
}

fn syntax_of(video: &VideoInput) -> Option<Syntax> {
    let longest_slice = 3 * video.source.format.size.area();
    matches!(&*video.stream.codec, "h264" | "hevc")
        .then(|| Syntax { is_hevc: video.stream.codec == "hevc", longest_slice })
}

fn copying() -> Settings {
    let mut settings = Settings::default();
    settings.codec = Some(Codec::Copy);
    settings
}

impl Reference {
    pub fn like(path: &Path, cancel: &CancelToken) -> Result<Self> {
        let (reader, video) = find_video(path, None, cancel)?;
        let Some(syntax) = reader.container().boxes().and(syntax_of(&video)) else {
            return Err(reader.error(
                "only an MP4 or MOV file of H.264 or HEVC can be the reference of a recovery",
            ));
        };
        let layout = layout(reader.again()?);
        let rate = shown_rate(&layout, &video.stream);
        let is_known =
            |stream: &&Arc<Stream>| stream.codec == "aac" || stream.sample_bytes().is_some();
        // Nothing tells the frames of two tracks apart, and together they would be noise.
        let known: Vec<_> = reader.streams().iter().filter(is_known).collect();
        let audio = if let [only] = known[..] { Some(only) } else { None };
        let is_lost = |stream: &&Arc<Stream>| {
            matches!(stream.kind, StreamKind::Audio | StreamKind::Video)
                && stream.index != video.stream.index
                && audio.is_none_or(|audio| audio.index != stream.index)
        };
        let warn = |stream: &Arc<Stream>| {
            format!(
                "the good file also has {}, which is not recovered and may disturb the others",
                track_name(stream)
            )
        };
        Ok(Self {
            syntax,
            rate: Some(rate),
            is_in_band: false,
            audio: audio.map(|stream| ReferenceAudio::of(stream, &video.stream, rate, &layout)),
            warnings: reader.streams().iter().filter(is_lost).map(warn).collect(),
            video,
        })
    }

    /// The reference of a file whose keyframes bring their headers. Its audio can only be guessed.
    pub fn own(path: &Path, cancel: &CancelToken) -> Result<Self> {
        for is_hevc in [false, true] {
            let syntax = Syntax { is_hevc, longest_slice: HEADER_SEARCH };
            let frames =
                first_frames(path, syntax, cancel).map_err(|error| Error::input(path, error))?;
            let location = Location::Memory(Arc::new(frames));
            let Ok((_, video)) = VideoInput::open(location, &copying(), None, cancel) else {
                continue;
            };
            let Some(syntax) = syntax_of(&video) else { continue };
            return Ok(Self {
                syntax,
                rate: (!video.has_assumed_rate).then(|| Timing::of(&video.stream).rate),
                is_in_band: true,
                audio: guess_audio(path, syntax)?,
                warnings: Vec::new(),
                video,
            });
        }
        cancel.check()?;
        let remedy =
            "name a good file that the same camera recorded with the same settings (--like)";
        Err(Error::input(
            path,
            format_args!("it has no H.264 or HEVC frames that bring their own headers; {remedy}"),
        ))
    }
}

/// The first frames from one with headers on, as a raw stream.
fn first_frames(path: &Path, syntax: Syntax, cancel: &CancelToken) -> std::io::Result<Vec<u8>> {
    let mut scanner = Scanner::new(File::open(path)?, syntax, None)?;
    let mut stream = Vec::new();
    let mut frames = 0;
    while let Some((kind, range)) = scanner.next_run(1 << 20)?
        && range.start < HEADER_SEARCH
        && frames < FRAMES_LOOKED_AT
        && !cancel.is_cancelled()
    {
        if matches!(kind, Kind::Video(frame) if frames > 0 || frame.has_headers) {
            let start = stream.len();
            stream.extend(scanner.file.at(range.start, (range.end - range.start) as usize)?);
            use_start_codes(&mut stream[start..]);
            frames += 1;
        }
    }
    Ok(stream)
}

/// AAC in stereo or mono, if that is most of what lies between the first frames.
fn guess_audio(path: &Path, syntax: Syntax) -> Result<Option<ReferenceAudio>> {
    const ENOUGH: u64 = 32 << 10;
    for channels in [2, 1] {
        let stream = Stream::aac(USUAL_RATES[0], channels)
            .map_err(Error::failed)?
            .expect("AAC has the usual rates");
        let mut probe = AacProbe::new(&stream).map_err(Error::failed)?;
        let mut probe = |bytes: &[u8]| probe.frame_at(bytes);
        let mut count = || {
            let mut scanner = Scanner::new(File::open(path)?, syntax, Some(&mut probe))?;
            let [mut audio, mut unknown] = [0; 2];
            while let Some((kind, range)) = scanner.next_run(ENOUGH)?
                && audio + unknown < ENOUGH
                && range.start < HEADER_SEARCH
            {
                match kind {
                    Kind::Audio => audio += range.end - range.start,
                    Kind::Unknown => unknown += range.end - range.start,
                    Kind::Video(_) => {}
                }
            }
            std::io::Result::Ok(audio > unknown / 4)
        };
        if count().map_err(|error| Error::input(path, error))? {
            let start = Timestamp::new(0, stream.time_base);
            return Ok(Some(ReferenceAudio {
                stream: Arc::new(stream),
                start,
                leading: 0,
                gaps: BTreeMap::new(),
            }));
        }
    }
    Ok(None)
}

/// Where one of a good file's packets lies, and when it is shown.
struct Entry {
    bytes: Range<u64>,
    stream: usize,
    time: i64,
    is_hidden: bool,
}

/// A good file's first packets, in the order of their bytes.
fn layout(mut reader: Reader) -> Vec<Entry> {
    let mut entries = Vec::new();
    while let Ok(Some(packet)) = reader.read()
        && entries.len() < PACKETS_LOOKED_AT
    {
        let place = packet.position().unwrap_or(0);
        let bytes = place..place + packet.data().len() as u64;
        entries.push(Entry {
            bytes,
            stream: packet.stream(),
            time: packet.time().unwrap_or(0),
            is_hidden: packet.is_hidden(),
        });
    }
    entries.sort_by_key(|entry| entry.bytes.start);
    entries
}

/// The mean rate of the frames that are shown.
fn shown_rate(layout: &[Entry], video: &Stream) -> Fraction {
    let stated = Timing::of(video).rate;
    let frames: Vec<_> = layout.iter().filter(|entry| entry.stream == video.index).collect();
    let times = frames.iter().filter(|frame| !frame.is_hidden).map(|frame| frame.time);
    let span = times.clone().max().unwrap_or(0) - times.clone().min().unwrap_or(0);
    let measured = i32::try_from(span)
        .ok()
        .and_then(|span| video.time_base.inverse().times(times.count() as i32 - 1, span));
    if frames.iter().any(|frame| frame.is_hidden) { measured.unwrap_or(stated) } else { stated }
}

impl ReferenceAudio {
    fn of(stream: &Arc<Stream>, video: &Stream, rate: Fraction, layout: &[Entry]) -> Self {
        let of = |track: usize| layout.iter().filter(move |entry| entry.stream == track);
        let shown = of(video.index)
            .filter(|frame| !frame.is_hidden)
            .map(|frame| frame.time)
            .min()
            .unwrap_or(0);
        let hidden = of(video.index).filter(|frame| frame.time < shown).count();
        let first_frame = Timestamp::new(shown, video.time_base).ticks_of(stream.time_base)
            - Timestamp::new(hidden as i64, rate.inverse()).ticks_of(stream.time_base);
        let start = of(stream.index).map(|packet| packet.time).min().unwrap_or(0) - first_frame;

        let mut gaps = BTreeMap::<u64, Gap>::new();
        for between in layout.split(|entry| entry.stream == video.index) {
            let Some((first, last)) = between.first().zip(between.last()) else { continue };
            let mut samples = between
                .iter()
                .filter(|entry| entry.stream == stream.index)
                .map(|entry| &entry.bytes);
            let before = samples.clone().next().map_or(last.bytes.end, |bytes| bytes.start)
                - first.bytes.start;
            let after =
                samples.next_back().map_or(0, |bytes| last.bytes.end.saturating_sub(bytes.end));
            let gap = gaps.entry(last.bytes.end - first.bytes.start).or_default();
            *gap = Gap { count: gap.count + 1, margins: [before, after] };
        }
        let before_video = layout.iter().take_while(|entry| entry.stream != video.index);
        let leading = before_video.filter(|entry| entry.stream == stream.index).count();
        Self {
            stream: Arc::clone(stream),
            start: Timestamp::new(start, stream.time_base),
            leading,
            gaps,
        }
    }

    /// When the audio begins in a file that has so many `leading` packets of it. Tracks that begin far apart have been
    /// trimmed, which says nothing of a file that is laid out otherwise.
    pub fn start(&self, leading: usize) -> Timestamp {
        let is_usual = (self.start.ticks as f64 * self.start.time_base.value()).abs() < USUAL_LEAD;
        let priming = self.stream.priming();
        if is_usual || (leading > 0 && leading == self.leading) {
            self.start
        } else {
            Timestamp::new(-priming.ticks, priming.time_base)
        }
    }

    /// The lengths of the gaps between frames, commonest first.
    pub fn usual_gaps(&self) -> Vec<u64> {
        let mut lengths: Vec<_> = self.gaps.keys().copied().collect();
        lengths.sort_by_key(|length| std::cmp::Reverse(self.gaps[length].count));
        lengths.truncate(MOST_GAPS);
        lengths
    }
}
