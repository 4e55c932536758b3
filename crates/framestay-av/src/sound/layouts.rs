//! Choosing the channels that sound is encoded with.

use crate::dictionary::c_string;
use crate::ff;

/// All that Opus and Vorbis can say (Vorbis I, 4.3.9). They take any other for the one with as many channels.
const VORBIS: [&str; 8] = ["mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"];

/// Bits of a layout's mask. Either pair can stand in for the other.
const BACK: u64 = 0x30;
const SIDE: u64 = 0x600;

/// The layout that FFmpeg calls `name`.
pub(super) fn named(name: &str) -> Option<ff::AVChannelLayout> {
    let mut layout = ff::AVChannelLayout::empty();
    // SAFETY: the name is terminated.
    let found =
        unsafe { ff::av_channel_layout_from_string(&mut layout, c_string(name).ok()?.as_ptr()) };
    (found >= 0).then_some(layout)
}

/// Its channels, with a lone pair of surrounds counted as back.
fn channels(layout: &ff::AVChannelLayout) -> u64 {
    // SAFETY: the layout is live.
    let mask = unsafe { ff::av_channel_layout_subset(layout, u64::MAX) };
    if mask & (BACK | SIDE) == SIDE { mask ^ SIDE ^ BACK } else { mask }
}

/// The layouts to offer an encoder, best first.
pub(super) fn to_try(source: &ff::AVChannelLayout, encoder: &str) -> Vec<ff::AVChannelLayout> {
    let mut usual = ff::AVChannelLayout::empty();
    // SAFETY: any count is allowed.
    unsafe { ff::av_channel_layout_default(&mut usual, source.nb_channels) };
    let source = if source.order == ff::AVChannelOrder::NATIVE { source } else { &usual };

    let best = if matches!(encoder, "libopus" | "libvorbis") {
        // The smallest that has a place for each channel, so that none plays from another's speaker.
        let mut known = VORBIS.into_iter().filter_map(named);
        known.find(|known| channels(source) != 0 && channels(source) & !channels(known) == 0)
    } else {
        // Sources of 5.1 often name their surrounds "side", which AAC can say only in a way that many players ignore.
        (channels(source) != channels(&usual)).then(|| source.clone())
    };
    best.into_iter().chain([usual]).collect()
}
