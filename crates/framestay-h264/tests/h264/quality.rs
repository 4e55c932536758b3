//! That the pictures are the source's, and that each tool earns its keep.

use crate::clips::{Clip, Content, format};
use crate::harness::{at_crf, by_reference};
use framestay_core::settings::Effort;
use framestay_h264::Options;

fn clip(content: Content, length: u32) -> Clip {
    Clip::new(format(160, 96), content, length)
}

#[test]
fn every_frame_of_any_content_is_near_its_source_and_nearer_at_a_lower_crf() {
    for content in Content::ALL.into_iter().filter(|&content| content != Content::Black) {
        let clip = clip(content, 14);
        let [coarse, fine] =
            [23.0, 11.0].map(|crf| by_reference(&clip, &at_crf(crf)).least_psnr(&clip));
        assert!(coarse > 21.0 && fine > coarse + 3.0, "{content:?}: {coarse} and {fine}");
    }
}

#[test]
fn black_stays_exactly_black_in_a_few_bytes() {
    let clip = clip(Content::Black, 20);
    let stream = by_reference(&clip, &at_crf(23.0));
    assert_eq!(stream.least_psnr(&clip), f64::INFINITY);
    assert!(stream.packets[1..].iter().all(|packet| packet.data.len() < 20));
}

#[test]
fn motion_and_fades_cost_far_less_than_new_pictures() {
    let [scene, fade, pan, cuts] = [Content::Scene, Content::Fade, Content::Pan, Content::Cuts(1)]
        .map(|content| by_reference(&clip(content, 33), &at_crf(23.0)).bits());
    assert!(
        scene < cuts / 2.0 && pan < cuts * 0.8 && fade < 1.2 * scene,
        "{scene} {fade} {pan} {cuts}"
    );
}

#[test]
fn more_effort_makes_a_smaller_file() {
    let clip = clip(Content::Scene, 33);
    let [fast, best] = [Effort::Fast, Effort::Best]
        .map(|effort| by_reference(&clip, &Options { effort, ..Options::default() }));
    assert!(best.bits() < fast.bits() && best.least_psnr(&clip) > fast.least_psnr(&clip) - 0.2);
}

/// ITU-T H.264, A.3.1. In a picture of one macroblock, all but the slice's header is that.
#[test]
fn no_macroblock_takes_more_than_its_3200_bits() {
    for content in [Content::Noise, Content::Extremes, Content::Text] {
        let stream = by_reference(&Clip::new(format(16, 16), content, 40), &at_crf(1.0));
        for packet in &stream.packets {
            let padding = packet.data.rchunks(3).take_while(|&word| word == [0, 0, 3]).count();
            let bits = 8 * (packet.data.len() - 3 * padding);
            assert!(bits < 3200, "{content:?}: {bits}");
        }
    }
}
