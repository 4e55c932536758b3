//! Choosing the channels that audio is encoded with, so that each plays from its own speaker and none is lost.

use crate::dictionary::c_string;
use crate::ff;

/// All that Opus and Vorbis can say (Vorbis I, 4.3.9). They take any other for the one with as many channels.
const VORBIS: [&str; 8] = ["mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"];

/// The configurations of AAC that players know. FFmpeg can write others, in a way that most ignore.
const AAC: [&str; 7] = ["mono", "stereo", "3.0", "4.0", "5.0", "5.1", "7.1"];

/// FLAC and Apple Lossless have no more channels than this.
const MOST_LOSSLESS: i32 = 8;

/// Bits of a layout's mask. Either pair can stand in for the other, and the back pair for the back centre.
pub(super) const BACK: u64 = 0x30;
pub(super) const SIDE: u64 = 0x600;
pub(super) const BACK_CENTER: u64 = 0x100;
pub(super) const BASS: u64 = 0x8;

/// The channels of one output track.
#[derive(Clone)]
pub(super) struct Group {
    pub layout: ff::AVChannelLayout,
    /// Without them, each of the source's channels goes to its own speaker.
    pub picks: Option<Picks>,
}

/// The source's channels that a track takes as they are.
#[derive(Clone, Debug)]
pub(super) struct Picks {
    pub channels: Vec<usize>,
    /// How many the source has.
    pub of: usize,
}

impl Group {
    pub fn mixed(layout: ff::AVChannelLayout) -> Self {
        Self { layout, picks: None }
    }

    fn picked(
        layout: ff::AVChannelLayout,
        channels: impl IntoIterator<Item = usize>,
        source: &ff::AVChannelLayout,
    ) -> Self {
        let picks = Picks { channels: channels.into_iter().collect(), of: count(source) };
        Self { layout, picks: Some(picks) }
    }
}

/// The layout that FFmpeg calls `name`.
pub(super) fn named(name: &str) -> Option<ff::AVChannelLayout> {
    let mut layout = ff::AVChannelLayout::empty();
    // SAFETY: the name is terminated.
    let found =
        unsafe { ff::av_channel_layout_from_string(&mut layout, c_string(name).ok()?.as_ptr()) };
    (found >= 0).then_some(layout)
}

/// So many channels, which belong to no speakers.
pub(super) fn unspecified(channels: i32) -> ff::AVChannelLayout {
    let mut layout = ff::AVChannelLayout::empty();
    layout.nb_channels = channels;
    layout
}

pub(super) fn usual(channels: i32) -> ff::AVChannelLayout {
    let mut layout = ff::AVChannelLayout::empty();
    // SAFETY: any count is allowed.
    unsafe { ff::av_channel_layout_default(&mut layout, channels) };
    layout
}

fn count(layout: &ff::AVChannelLayout) -> usize {
    layout.nb_channels.max(0) as usize
}

pub(super) fn mask(layout: &ff::AVChannelLayout) -> u64 {
    // SAFETY: the layout is live.
    unsafe { ff::av_channel_layout_subset(layout, u64::MAX) }
}

/// A layout's speakers, with a lone pair of surrounds counted as back.
fn speakers(layout: &ff::AVChannelLayout) -> u64 {
    let mask = mask(layout);
    if mask & (BACK | SIDE) == SIDE { mask ^ SIDE ^ BACK } else { mask }
}

/// The ways to give `source` to an encoder, best first. Each is one track, or several.
pub(super) fn to_try(
    source: &ff::AVChannelLayout,
    encoder: &str,
    is_ambisonic: bool,
) -> Vec<Vec<Group>> {
    let channels = source.nb_channels;
    let has_speakers = mask(source).count_ones() as i32 == channels && !is_ambisonic;
    let in_order = |layout| vec![Group::picked(layout, 0..count(source), source)];

    let known: &[&str] = match encoder {
        "libopus" if is_ambisonic && channels > 4 => return vec![in_order(unspecified(channels))],
        "libopus" | "libvorbis" => &VORBIS,
        "aac" => &AAC,
        _ if encoder.starts_with("pcm_") && has_speakers => {
            return vec![vec![Group::mixed(source.clone())]];
        }
        _ if encoder.starts_with("pcm_") && channels > 2 => {
            return vec![in_order(unspecified(channels))];
        }
        "flac" | "alac" if channels > MOST_LOSSLESS => {
            return vec![pairs(0..count(source), source)];
        }
        _ if has_speakers => {
            return [source.clone(), usual(channels)]
                .map(|layout| vec![Group::mixed(layout)])
                .into();
        }
        _ => return vec![in_order(usual(channels))],
    };

    let known: Vec<_> = known.iter().filter_map(|name| named(name)).collect();
    let groups = if has_speakers && channels > 2 {
        by_speaker(source, &known)
    } else {
        in_file_order(source, known)
    };
    vec![groups]
}

/// Channels without speakers may be surround in the usual order, or as many microphones. The channel that
/// lands in the bass keeps only its lowest notes there, so it also gets a track of its own.
fn in_file_order(source: &ff::AVChannelLayout, known: Vec<ff::AVChannelLayout>) -> Vec<Group> {
    let all = 0..count(source);
    let Some(layout) = known.into_iter().find(|layout| layout.nb_channels >= source.nb_channels)
    else {
        return pairs(all, source);
    };
    let bass = (mask(&layout) & BASS != 0).then_some(BASS.trailing_zeros() as usize);
    let mut groups = vec![Group::picked(layout, all, source)];
    groups.extend(pairs(bass.into_iter(), source));
    groups
}

/// The smallest of the `known` layouts that has a place for each channel. Where none has, the largest that
/// the source fills, and further tracks for the other channels.
fn by_speaker(source: &ff::AVChannelLayout, known: &[ff::AVChannelLayout]) -> Vec<Group> {
    let with_back_pair = mask(source) & !BACK_CENTER | BACK;
    let has_places = |layout: &&ff::AVChannelLayout| {
        let splits_center = mask(source) & BACK_CENTER != 0 && with_back_pair & !mask(layout) == 0;
        speakers(source) & !speakers(layout) == 0 || splits_center
    };
    if let Some(layout) = known.iter().find(has_places) {
        return vec![Group::mixed(layout.clone())];
    }

    let is_filled = |layout: &&ff::AVChannelLayout| speakers(layout) & !speakers(source) == 0;
    let Some(main) = known.iter().rfind(is_filled) else { return pairs(0..count(source), source) };
    let has_side_for_back = speakers(source) != mask(source) && mask(main) & BACK != 0;
    let taken = if has_side_for_back { mask(main) ^ BACK ^ SIDE } else { mask(main) };

    let channels = |speakers: u64| {
        let bits = (0..u64::BITS).filter(move |bit| speakers >> bit & 1 == 1);
        // SAFETY: the layout is live, and any speaker is allowed.
        bits.map(|bit| unsafe {
            ff::av_channel_layout_index_from_channel(source, ff::AVChannel(bit as _))
        } as usize)
    };
    let mut groups = vec![Group::picked(main.clone(), channels(taken), source)];
    groups.extend(pairs(channels(mask(source) & !taken), source));
    groups
}

fn pairs(channels: impl Iterator<Item = usize>, source: &ff::AVChannelLayout) -> Vec<Group> {
    let channels: Vec<_> = channels.collect();
    let track = |pair: &[usize]| Group::picked(usual(pair.len() as i32), pair.to_vec(), source);
    channels.chunks(2).map(track).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each AAC track's number of channels, and those of the source that it picks.
    fn tracks(source: &str) -> Vec<(i32, Vec<usize>)> {
        let groups = to_try(&named(source).unwrap(), "aac", false).remove(0);
        let picks = |group: Group| group.picks.map(|picks| picks.channels).unwrap_or_default();
        groups.into_iter().map(|group| (group.layout.nb_channels, picks(group))).collect()
    }

    #[test]
    fn a_layout_grows_to_one_that_players_know() {
        for (source, channels) in [("2.1", 6), ("quad", 5), ("4.1", 6), ("6.0", 8), ("6.1", 8)] {
            assert_eq!(tracks(source), [(channels, vec![])], "{source}");
        }
    }

    #[test]
    fn channels_without_a_place_get_tracks_of_their_own() {
        let surround = (6, vec![0, 1, 2, 3, 6, 7]);
        assert_eq!(
            tracks("FL+FR+FC+LFE+FLC+FRC+SL+SR+TC"),
            [surround, (2, vec![4, 5]), (1, vec![8])]
        );
    }
}
