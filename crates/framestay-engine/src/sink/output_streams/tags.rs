//! Which of the input's tags still hold for the output, and where MP4 and MOV have a place for them.

use super::Choice;
use crate::source::inventory::track_name;
use framestay_av::{Stream, Tags};
use framestay_core::codec::Container;
use isolang::Language;

/// Tags that say how the source was made or measured, and would be false of the output or are written anew. Matroska's
/// statistics may have a language after them, as in `bps-eng`.
const STALE: [&str; 17] = [
    "encoder",
    "major_brand",
    "minor_version",
    "compatible_brands",
    "vendor_id",
    "stereo_mode",
    "timecode",
    "reel_name",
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

/// The iTunes tags that hold only numbers.
const NUMBERS: &str =
    "episode_sort season_number media_type hd_video gapless_playback compilation track disc tmpo";

/// ISO 639-2 has two codes for some languages, and FFmpeg can write only the second of each pair to MOV.
const MOV_LANGUAGES: &str = "fre=fra deu=ger nld=dut swe=sve ell=gre isl=ice zho=chi sqi=alb rum=ron cze=ces \
    slo=slk mkd=mac hye=arm kat=geo fas=per cym=wel eus=baq msa=may mya=bur bod=tib";

/// The names that FFmpeg can write for a track of either.
const TRACK_TAGS: &str = "language title handler_name creation_time filename mimetype";

/// MOV's usual tags keep their length in 16 bits.
const LONGEST_MOV_TAG: usize = u16::MAX as usize;

fn stem(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

/// Whether a tag of this name, in lower case, is true of the output too.
pub fn is_lasting(name: &str) -> bool {
    !STALE.contains(&stem(name)) && !name.starts_with("_statistics")
}

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// Whether FFmpeg has a place for one of the file's `tags` in the container.
pub fn is_usual(tags: &Tags, name: &str, container: Container) -> bool {
    let value = tags.get(name).unwrap_or_default();
    // FFmpeg gives a tag again under its language, as in `title-eng`.
    let base =
        Some(stem(name)).filter(|base| tags.get(base).as_ref() == Some(&value)).unwrap_or(name);
    let fits =
        !is_in(NUMBERS, base) || value.split('/').all(|number| number.parse::<u16>().is_ok());
    match container {
        Container::Mp4 | Container::M4a => is_in(MP4_TAGS, base) && fits,
        Container::Mov => is_in(MOV_TAGS, base) && value.len() <= LONGEST_MOV_TAG,
        _ => true,
    }
}

/// Whether FFmpeg has a place for a track's tag in MP4 and MOV.
pub fn is_usual_for_track(name: &str) -> bool {
    is_in(TRACK_TAGS, name)
}

impl Choice<'_> {
    pub(super) fn file_tags(&mut self) -> Tags {
        let tags =
            self.inventory.tags.filtered(|name| is_lasting(name) && !self.settings.strip_metadata);
        self.check_text(&tags, "the file");
        tags
    }

    pub(super) fn track_tags(&mut self, stream: &Stream) -> Tags {
        let is_wanted = |name: &str| !self.settings.strip_metadata || ESSENTIAL.contains(&name);
        let tags = stream.tags.filtered(|name| is_lasting(name) && is_wanted(name));
        self.check_text(&tags, &track_name(stream));
        let Some(language) = &stream.language else { return tags };
        if !self.is_quicktime() {
            return tags.with("language", language);
        }

        let code = three_letters(language, self.container);
        if !is_language_code(&code) {
            let item = format!("the language '{language}' of {}", track_name(stream));
            self.left_out.add(item, "it is no code of ISO 639");
            return tags.filtered(|name| name != "language");
        }
        tags.with("language", &code)
    }

    /// Nothing in a file says which character set such bytes are in.
    pub(super) fn check_text(&mut self, tags: &Tags, owner: &str) {
        let odd = tags.iter().filter(|(_, value)| str::from_utf8(value).is_err());
        let names: Vec<_> = odd.map(|(name, _)| String::from_utf8_lossy(name)).collect();
        if !names.is_empty() {
            self.left_out.note(format_args!(
                "{owner} has tags that are not UTF-8 ({}); their bytes are copied, and players may show them wrongly",
                names.join(", ")
            ));
        }
    }
}

fn is_language_code(code: &str) -> bool {
    code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_lowercase())
}

/// The code that MP4 or MOV has for a language, which may be given as in `de` or `pt-BR`.
fn three_letters(language: &str, container: Container) -> String {
    let code = stem(language).to_lowercase();
    let code = Language::from_639_1(&code).map_or(&*code, |known| known.to_639_3());
    let mut pairs = MOV_LANGUAGES.split(' ').filter_map(|pair| pair.split_once('='));
    let pair = pairs.find(|(other, _)| container == Container::Mov && *other == code);
    pair.map_or(code, |(_, known)| known).into()
}
