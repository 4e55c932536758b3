//! Bitrates, and the cap.

use crate::clips::{Clip, Content, format};
use crate::harness::{Harness, Tested};
use crate::stream::Stream;
use framestay_encoding::{Cap, Options, Rate};

fn clip(content: Content, length: u32) -> Clip {
    Clip::new(format(96, 64), content, length)
}

/// Calm, then as hard as can be, then calm again.
fn changing() -> Clip {
    clip(Content::Scene, 70).then(clip(Content::Noise, 40)).then(clip(Content::Text, 70))
}

pub fn a_bitrate_is_met_within_five_percent<S: Tested>(harness: &Harness<S>) {
    let mut uneven = clip(Content::Scene, 120);
    for (_, timing) in uneven.frames.iter_mut().step_by(3) {
        timing.seconds *= 4.0;
    }
    let clips = [
        (clip(Content::Scene, 200), [20e3, 400e3]),
        (clip(Content::Pan, 30), [60e3, 400e3]),
        (clip(Content::Cuts(20), 90), [20e3, 400e3]),
        // In H.264, at the coarsest QP this takes 60k, and at the finest the next takes 330k.
        (changing(), [90e3, 400e3]),
        (uneven, [20e3, 300e3]),
    ];
    for (number, (clip, bitrates)) in clips.iter().enumerate() {
        for bitrate in bitrates.map(|in_h264| in_h264 * S::RELATIVE_SIZE) {
            let stream = harness.by_reference(
                clip,
                &Options { rate: Rate::Bitrate(bitrate), ..Options::default() },
            );
            let ratio = stream.bits() / clip.seconds() / bitrate;
            assert!((0.95..1.05).contains(&ratio), "clip {number} at {bitrate}: {ratio}");
        }
    }
}

/// The least that a decoder's buffer holds, if it starts to decode when that is three fifths full.
fn least_fullness(streams: &[&Stream], cap: Cap) -> f64 {
    let mut fullness = 0.6 * cap.buffer;
    let mut least = fullness;
    for packet in streams.iter().flat_map(|stream| &stream.packets) {
        fullness -= 8.0 * packet.data.len() as f64;
        least = least.min(fullness);
        fullness = (fullness + cap.bitrate / 30.0).min(cap.buffer);
    }
    least
}

pub fn under_a_cap_the_buffer_never_runs_dry_even_across_segments<S: Tested>(harness: &Harness<S>) {
    let clip = changing();
    for (rate, buffer) in [
        (Rate::Crf(15.0), 100e3),
        (Rate::Crf(15.0), 20e3),
        (Rate::Crf(15.0), 600e3),
        (Rate::Bitrate(90e3), 100e3),
    ] {
        let cap = Cap { bitrate: 100e3, buffer };
        let free = harness.by_reference(&clip, &Options { rate, ..Options::default() });
        assert!(least_fullness(&[&free], cap) < 0.0, "the cap has nothing to do");

        let capped =
            harness.by_reference(&clip, &Options { rate, cap: Some(cap), ..Options::default() });
        assert!(capped.packets.iter().all(|packet| !packet.breaks_cap), "{rate:?} {buffer}");
        assert!(least_fullness(&[&capped; 3], cap) >= 0.0, "{rate:?} {buffer}");
        // The text changes in every third frame only, and a fifth of a second's buffer cannot save up for that.
        let least_use = if buffer < cap.bitrate / 2.0 { 0.5 } else { 0.8 };
        assert!(
            capped.bits() > least_use * cap.bitrate * clip.seconds(),
            "{rate:?} {buffer}: {}",
            capped.bits()
        );
        assert!(capped.decoded_by("ffmpeg -xerror IN -f rawvideo -") == capped.decoded());
    }
}

pub fn a_cap_that_is_never_reached_takes_nothing_away<S: Tested>(harness: &Harness<S>) {
    let clip = clip(Content::Scene, 80);
    let cap = Some(Cap { bitrate: 400e3, buffer: 800e3 });
    let [free, capped] = [None, cap]
        .map(|cap| harness.by_reference(&clip, &Options { cap, ..Options::default() }).packets);
    assert!(capped == free);
}

pub fn a_cap_that_cannot_be_kept_is_said_to_be_broken<S: Tested>(harness: &Harness<S>) {
    let options =
        Options { cap: Some(Cap { bitrate: 500.0, buffer: 500.0 }), ..Options::default() };
    assert!(
        harness
            .by_reference(&clip(Content::Extremes, 10), &options)
            .packets
            .iter()
            .any(|packet| packet.breaks_cap)
    );
}
