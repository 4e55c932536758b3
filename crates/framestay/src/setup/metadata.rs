//! The tags, the timecode and the chapters that the output gets.

use super::Input;
use crate::input::{Reader, Timing};
use framestay_av::{Chapter, Stream, Tags};
use framestay_core::codec::Container;
use framestay_core::time::{Fraction, Timestamp};
use framestay_core::timecode;
use isolang::Language;
use std::time::Duration;

/// Tags that say how the source was made or measured, and would be false of the output. Matroska's
/// statistics may have a language after them, as in `bps-eng`.
const STALE: [&str; 16] = [
    "encoder",
    "major_brand",
    "minor_version",
    "compatible_brands",
    "vendor_id",
    "handler_name",
    "timecode",
    "rotate",
    "mirror",
    "alpha_mode",
    "duration",
    "bps",
    "number_of_frames",
    "number_of_bytes",
    "itunsmpb",
    "variant_bitrate",
];

/// The tags that a track needs in order to be chosen or used, which stay when the others are stripped.
const ESSENTIAL: [&str; 3] = ["language", "filename", "mimetype"];

/// The names that FFmpeg can write into MP4's usual, iTunes-style list, and into MOV's.
const MP4_TAGS: &str = "title artist album_artist composer album date comment genre copyright grouping lyrics \
    description synopsis show episode_id network keywords episode_sort season_number media_type hd_video \
    gapless_playback compilation track disc tmpo location creation_time";
const MOV_TAGS: &str = "title artist author album date comment description genre copyright make model location keywords creation_time";

/// ISO 639-2 has two codes for some languages, and FFmpeg can write only the second of each pair to MOV.
const MOV_LANGUAGES: &str = "fre=fra deu=ger nld=dut swe=sve ell=gre isl=ice zho=chi sqi=alb rum=ron cze=ces \
    slo=slk mkd=mac hye=arm kat=geo fas=per cym=wel eus=baq msa=may mya=bur bod=tib";

/// The timecode track of MP4 and MOV keeps its frames a second in one byte.
const HIGHEST_TIMECODE_RATE: f64 = 255.0;

/// A first chapter that begins later than this is missed if it moves to the start.
const LATE_CHAPTER: Duration = Duration::from_millis(500);

/// What describes the whole output.
#[derive(Default)]
pub struct Metadata {
    pub tags: Tags,
    /// Whether the tags need QuickTime's keys of any name.
    pub free_tags: bool,
    pub video_tags: Tags,
    pub chapters: Vec<Chapter>,
}

fn stem(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

fn lasting(tags: &Tags) -> Tags {
    tags.filtered(|name| !STALE.contains(&stem(name)) && !name.starts_with("_statistics"))
}

pub fn track_tags(stream: &Stream, container: Container, strip: bool) -> Tags {
    let tags = lasting(&stream.tags).filtered(|name| !strip || ESSENTIAL.contains(&name));
    match stream.language.as_deref().filter(|_| is_quicktime(container)) {
        Some(language) => tags.with("language", three_letters(language, container)),
        None => tags,
    }
}

fn is_quicktime(container: Container) -> bool {
    matches!(container, Container::Mp4 | Container::Mov)
}

/// The code that MP4 or MOV has for a language, which may be given as in `de` or `pt-BR`.
fn three_letters(language: &str, container: Container) -> &str {
    let code = stem(language);
    let code = Language::from_639_1(&code.to_lowercase()).map_or(code, |known| known.to_639_3());
    let mut pairs = MOV_LANGUAGES.split(' ').filter_map(|pair| pair.split_once('='));
    pairs
        .find(|(other, _)| container == Container::Mov && *other == code)
        .map_or(code, |(_, known)| known)
}

/// The output's metadata, and a warning for each part that it cannot hold.
pub fn choose(
    input: &Input,
    reader: &Reader,
    container: Container,
    has_cover: bool,
    strip: bool,
) -> (Metadata, Vec<String>) {
    let (mut video_tags, mut losses) =
        (track_tags(&input.video.stream, container, strip), Vec::new());
    if strip {
        return (Metadata { video_tags, ..Metadata::default() }, losses);
    }

    let is_too_fast =
        is_quicktime(container) && input.timing().rate.value() > HIGHEST_TIMECODE_RATE;
    match first_timecode(input, reader) {
        Some(_) if is_too_fast => losses.push(format!(
            "the timecode is left out: a .{container} file has none above {HIGHEST_TIMECODE_RATE} frames a second"
        )),
        Some(label) => video_tags = video_tags.with("timecode", &label),
        None => {}
    }
    if let Some(reel) = reader.streams().iter().find_map(|stream| stream.tags.get("reel_name")) {
        video_tags = video_tags.with("reel_name", &reel);
    }

    let mut chapters = chapters(input, reader);
    if is_quicktime(container) {
        // There chapters are a track of titles, which begins at zero and skips any that has none.
        for chapter in chapters.iter_mut().filter(|chapter| chapter.tags.get("title").is_none()) {
            chapter.tags = chapter.tags.clone().with("title", "");
        }
        if chapters.first().is_some_and(|first| first.start.to_duration() > LATE_CHAPTER) {
            losses.push(format!(
                "the first chapter moves to the start, as a .{container} file needs"
            ));
        }
    }

    let tags = lasting(&reader.container().tags());
    let unusual = unusual_names(&tags, container);
    if has_cover && !unusual.is_empty() {
        losses.push(format!(
            "a .{container} file with a cover cannot hold these tags: {}",
            unusual.join(", ")
        ));
    }
    let free_tags = !has_cover && !unusual.is_empty();
    (Metadata { tags, free_tags, video_tags, chapters }, losses)
}

/// The tags that have no place in the container's usual list.
fn unusual_names(tags: &Tags, container: Container) -> Vec<String> {
    let usual = match container {
        Container::Mp4 => MP4_TAGS,
        Container::Mov => MOV_TAGS,
        _ => return Vec::new(),
    };
    tags.names().filter(|name| !usual.split(' ').any(|known| known == stem(name))).collect()
}

/// That of the output's first frame.
fn first_timecode(input: &Input, reader: &Reader) -> Option<String> {
    let video = &input.video.stream;
    let mut tracks = [video].into_iter().chain(reader.streams()).map(|stream| &stream.tags);
    let label = tracks
        .find_map(|tags| tags.get("timecode"))
        .or_else(|| reader.container().tags().get("timecode"))?;

    // The output begins with the first frame at or after the cut.
    let rates = [Timing::of(video).rate, input.timing().rate];
    let since_first = input.cut.zero().ticks.saturating_sub(input.video.start.unwrap_or(0)).max(0);
    let almost_half = (Timing::new(video.tick, Some(rates[1])).usual_duration() - 1) * 9 / 20;
    timecode::advance(
        &label,
        Timestamp::new(since_first.saturating_add(almost_half), video.tick),
        rates,
    )
}

/// The parts of the chapters that lie in the cut.
fn chapters(input: &Input, reader: &Reader) -> Vec<Chapter> {
    const TICK: Fraction = Fraction::new(1, 1000).unwrap();
    let (zero, end) = (input.cut.zero().ticks_of(TICK), input.cut.range(TICK).end);

    let place = |time: Timestamp| {
        Timestamp::new(time.ticks_of(TICK).saturating_sub(zero).clamp(0, end), TICK)
    };
    let cut = |chapter: Chapter| {
        let (start, stop) = (place(chapter.start), place(chapter.end));
        // Some files have marks that take no time.
        let is_mark_inside = start.ticks < end && chapter.start.ticks_of(TICK) >= zero;
        (start.ticks < stop.ticks || is_mark_inside).then(|| Chapter {
            start,
            end: Timestamp::new(stop.ticks.max(start.ticks), TICK),
            ..chapter
        })
    };
    reader.container().chapters().into_iter().filter_map(cut).collect()
}
