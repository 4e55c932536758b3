//! Looking at the clips of a join: whether they are one stream, whether they match, and which tracks go together.

use crate::{CancelToken, Error, Result, Settings};
use framestay_av::{Chapter, Clip, Clips, Location, Stream, StreamKind};
use framestay_core::spatial::Projection;
use framestay_core::time::{Fraction, Timestamp};
use framestay_engine::demux::{Reader, Timing, is_cut_off};
use framestay_engine::sink::is_lossless;
use framestay_engine::source::VideoInput;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// The clock of a spanned recording's next file is no further than this from where the last one's ended.
const SPAN_GAP: Duration = Duration::from_secs(1);

/// Frames that come this much faster than their clip's mean rate show that the rate varies. Less is a phone's jitter.
const VARYING_RATE: f64 = 1.15;
/// A screen recording's bursts are not followed beyond this.
const HIGHEST_RATE: f64 = 240.0;

/// Whether these are transport or program streams whose clock runs on from each into the next.
pub fn are_spanned(paths: &[PathBuf]) -> bool {
    let times = |path: &PathBuf| {
        let reader =
            Reader::open(path).ok().filter(|reader| reader.container().is_mpeg_ts_or_ps())?;
        let start =
            reader.streams().iter().filter_map(|stream| Some(stream.start?.to_duration())).min()?;
        Some(start..start + reader.container().duration()?.to_duration())
    };
    let Some(spans) = paths.iter().map(times).collect::<Option<Vec<_>>>() else { return false };
    // Recordings of less than the gap that all begin at one time are no span.
    spans.windows(2).all(|pair| {
        let middle = (pair[0].start + pair[0].end) / 2;
        pair[1].start > middle && pair[1].start.abs_diff(pair[0].end) < SPAN_GAP
    })
}

/// What is known of one clip.
pub struct ClipFacts {
    pub path: PathBuf,
    pub video: VideoInput,
    streams: Vec<Arc<Stream>>,
    chapters: Vec<Chapter>,
    origin: Timestamp,
    pub length: Timestamp,
    /// Whether it has frames that it does not show, or that depend on some which it lacks.
    needs_decoding: bool,
    pub is_cut_off: bool,
    pub has_timecode: bool,
    /// The constant rate that loses none of its frames, but for a few.
    pub rate: Fraction,
}

impl ClipFacts {
    /// Reads its packets, since only those say exactly when it ends.
    pub fn of(path: &Path, settings: &Settings, cancel: &CancelToken) -> Result<Self> {
        let (reader, video) = VideoInput::laid_out(path, settings, cancel)?;
        if !path.is_file() {
            return Err(reader.error("a join needs files that can be read twice"));
        }
        let origin = video.origin(&reader);
        let usual = Timing::of(&video.stream).usual_duration();
        let mut needs_decoding = !video.starts_with_keyframe || !video.has_stated_times;
        let mut first = None;
        let mut end = origin.ticks;

        let mut packets = reader.again()?;
        let mut times = Vec::new();
        let mut reached = None;
        let mut last_was_whole = true;
        loop {
            cancel.check()?;
            let read = packets.read();
            last_was_whole &= read.is_ok();
            let Ok(Some(packet)) = read else { break };
            last_was_whole = !packet.is_damaged();
            let Some(time) = packet.time() else { continue };
            let time_base = packets.streams()[packet.stream()].time_base;
            let packet_end = time.saturating_add(packet.duration().unwrap_or(0));
            reached = reached.max(Some(Timestamp::new(packet_end, time_base).to_duration()));
            if packet.stream() != video.stream.index {
                continue;
            }
            times.push(time);
            needs_decoding |= packet.is_hidden() || time < *first.get_or_insert(time);
            end = end.max(time.saturating_add(packet.duration().unwrap_or(usual)));
        }
        Ok(Self {
            path: path.to_owned(),
            streams: reader.streams().to_vec(),
            chapters: reader.chapters(),
            origin,
            length: Timestamp::new(end - origin.ticks, origin.time_base),
            needs_decoding,
            has_timecode: video.timecode(&reader).is_some(),
            is_cut_off: is_cut_off(&packets, reached.map(Timestamp::from), last_was_whole),
            rate: highest_rate(times, Timing::of(&video.stream)),
            video,
        })
    }

    /// Why its packets cannot follow those of the `first` clip in one track, if they cannot.
    pub fn mismatch(&self, first: &Self) -> Option<String> {
        let [own, other] = [&self.video, &first.video];
        let differences = [
            ("codec", own.stream.codec != other.stream.codec),
            (
                "size",
                own.source.shown != other.source.shown
                    || own.source.pixel_aspect != other.source.pixel_aspect,
            ),
            ("rotation", own.source.orientation != other.source.orientation),
            ("kind of colour", own.source.format != other.source.format),
            (
                "set of codec headers",
                own.stream.extradata() != other.stream.extradata()
                    || own.stream.codec_tag() != other.stream.codec_tag(),
            ),
        ];
        let name = self.path.display();
        match differences.into_iter().find(|(_, differs)| *differs) {
            Some((what, _)) => {
                Some(format!("{name} has another {what} than {}", first.path.display()))
            }
            None => self
                .needs_decoding
                .then(|| format!("{name} has been cut between keyframes, or has no timestamps")),
        }
    }

    pub fn audio(&self) -> impl Iterator<Item = &Arc<Stream>> {
        self.streams.iter().filter(|stream| stream.kind == StreamKind::Audio)
    }

    /// Whether its audio tracks have the channels of another clip's.
    pub fn has_channels_of(&self, other: &Self) -> bool {
        let channels = |stream: &Arc<Stream>| stream.audio_format().0;
        self.audio().map(channels).eq(other.audio().map(channels))
    }

    /// The chapters that it has, on a timeline on which it begins at `start`.
    fn chapters_from(&self, start: Duration) -> impl Iterator<Item = Chapter> {
        let origin = self.origin.to_duration();
        let length = self.length.to_duration();
        let place = move |time: Timestamp| {
            Timestamp::from(start + time.to_duration().saturating_sub(origin).min(length))
        };
        let moved = move |chapter: &Chapter| Chapter {
            start: place(chapter.start),
            end: place(chapter.end),
            ..chapter.clone()
        };
        self.chapters.iter().map(moved)
    }
}

/// Refuses clips that one track cannot hold, as its tags would be wrong for some of them.
pub fn check_layouts(facts: &[ClipFacts]) -> Result<()> {
    let layout = |clip: &ClipFacts| {
        let tags = &clip.video.presentation;
        (tags.projection.as_ref().map(Projection::name), tags.stereo)
    };
    match facts.iter().find(|clip| layout(clip) != layout(&facts[0])) {
        Some(clip) => Err(Error::usage(format_args!(
            "{} has another projection or stereo layout than {}; if only its tags differ, say what all the clips are \
             with --projection and --stereo",
            clip.path.display(),
            facts[0].path.display()
        ))),
        None => Ok(()),
    }
}

/// A warning, if Dolby Vision is in only some of the clips whose packets become one track.
pub fn about_dolby_vision(facts: &[ClipFacts]) -> Option<&'static str> {
    let has_rpus = |clip: &ClipFacts| clip.video.has_rpus();
    (facts.iter().any(has_rpus) && !facts.iter().all(has_rpus)).then_some(
        "only some of the clips have Dolby Vision, so players may ignore it or stumble where it ends",
    )
}

/// The rate of the fastest twentieth of the frames at these `times`, if that is far above the usual one.
fn highest_rate(mut times: Vec<i64>, usual: Timing) -> Fraction {
    times.sort_unstable();
    times.dedup();
    let mut intervals: Vec<_> =
        times.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    intervals.sort_unstable();
    let fastest = intervals
        .get(intervals.len() / 20)
        .map(|&ticks| 1.0 / (ticks as f64 * usual.time_base.value()));
    let varying = fastest.filter(|&rate| rate > VARYING_RATE * usual.rate.value());
    varying
        .and_then(|rate| Fraction::new(rate.round().min(HIGHEST_RATE) as i32, 1))
        .unwrap_or(usual.rate)
}

/// Whether a track only holds its own file's chapters or first timecode.
fn describes_its_file(stream: &Stream) -> bool {
    stream.kind == StreamKind::Data
        && matches!(stream.codec_tag().as_deref(), Some("text" | "tmcd"))
}

/// Whether `stream` can go on a `track`, if that is still free.
fn continues(track: &Stream, stream: &Stream) -> bool {
    track.kind == stream.kind
        && (stream.kind == StreamKind::Audio
            || (track.codec == stream.codec && track.codec_tag() == stream.codec_tag()))
}

/// The clips as one input. The nth track of a kind in each continues the nth in the others.
pub fn join(facts: &[ClipFacts]) -> Result<Location> {
    let first = &facts[0];
    let mut joined = Clips {
        clips: Vec::new(),
        streams: first.streams.clone(),
        decoded: BTreeSet::new(),
        chapters: Vec::new(),
    };
    let mut start = first.origin.to_duration();
    for clip in facts {
        let mut tracks = Vec::<Option<usize>>::new();
        for stream in &clip.streams {
            let is_free = |track: &&Arc<Stream>| {
                !tracks.contains(&Some(track.index)) && continues(track, stream)
            };
            let track = match stream.kind {
                StreamKind::Video => {
                    (stream.index == clip.video.stream.index).then_some(first.video.stream.index)
                }
                StreamKind::Cover | StreamKind::Attachment => None,
                _ if !joined.clips.is_empty() && describes_its_file(stream) => None,
                _ => Some(match joined.streams.iter().find(is_free) {
                    Some(track) => track.index,
                    None => add_track(&mut joined, stream)
                        .map_err(|error| Error::input(&clip.path, error))?,
                }),
            };
            tracks.push(track);
        }
        joined.chapters.extend(clip.chapters_from(start));
        joined.clips.push(Clip {
            location: Location::from(&clip.path),
            origin: clip.origin,
            length: clip.length,
            tracks,
        });
        start += clip.length.to_duration();
    }

    for index in 0..joined.streams.len() {
        if joined.streams[index].kind == StreamKind::Audio {
            settle_audio(&mut joined, index, facts).map_err(Error::failed)?;
        }
    }
    Ok(Location::Clips(Arc::new(joined)))
}

/// Has an audio track decoded unless its packets can follow each other, and gives it the most channels that it ever has.
fn settle_audio(joined: &mut Clips, index: usize, facts: &[ClipFacts]) -> framestay_av::Result<()> {
    let own = |(clip, facts): (&Clip, &ClipFacts)| {
        let place = clip.tracks.iter().position(|&track| track == Some(index))?;
        Some(Arc::clone(&facts.streams[place]))
    };
    let parts: Vec<_> = joined.clips.iter().zip(facts).filter_map(own).collect();
    let track = &mut joined.streams[index];
    let is_alike = |part: &Arc<Stream>| {
        (&part.codec, part.audio_format(), part.extradata())
            == (&track.codec, track.audio_format(), track.extradata())
    };
    if is_lossless(&track.codec) || parts.len() < facts.len() || !parts.iter().all(is_alike) {
        joined.decoded.insert(index);
    }

    let widest = parts.iter().max_by_key(|part| part.audio_format().0);
    if let Some(widest) = widest.filter(|widest| widest.audio_format().0 > track.audio_format().0) {
        let mut wider = widest.try_clone()?;
        wider.index = index;
        wider.programs.clone_from(&track.programs);
        wider.start = track.start;
        *track = Arc::new(wider);
    }
    Ok(())
}

/// Adds a track that the clips so far lack, and returns its place.
fn add_track(joined: &mut Clips, stream: &Stream) -> framestay_av::Result<usize> {
    let mut track = stream.try_clone()?;
    track.index = joined.streams.len();
    track.programs.clear();
    joined.streams.push(Arc::new(track));
    Ok(joined.streams.len() - 1)
}
