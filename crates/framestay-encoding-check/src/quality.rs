//! That the pictures are the source's, and that each tool earns its keep.

use crate::clips::{Clip, Content, format};
use crate::harness::{Harness, Tested, at_crf};
use framestay_core::settings::Effort;
use framestay_encoding::Options;

fn clip(content: Content, length: u32) -> Clip {
    Clip::new(format(160, 96), content, length)
}

pub fn every_frame_of_any_content_is_near_its_source_and_nearer_at_a_lower_crf<S: Tested>(
    harness: &Harness<S>,
) {
    for content in Content::ALL.into_iter().filter(|&content| content != Content::Black) {
        let clip = clip(content, 14);
        let [coarse, fine] =
            [23.0, 11.0].map(|crf| harness.by_reference(&clip, &at_crf(crf)).least_psnr(&clip));
        assert!(coarse > 21.0 && fine > coarse + 3.0, "{content:?}: {coarse} and {fine}");
    }
}

pub fn black_stays_exactly_black_in_a_few_bytes<S: Tested>(harness: &Harness<S>) {
    let clip = clip(Content::Black, 20);
    let stream = harness.by_reference(&clip, &at_crf(23.0));
    assert_eq!(stream.least_psnr(&clip), f64::INFINITY);
    assert!(stream.packets[1..].iter().all(|packet| packet.data.len() < 20));
}

pub fn motion_and_fades_cost_far_less_than_new_pictures<S: Tested>(harness: &Harness<S>) {
    let [scene, fade, pan, cuts] = [Content::Scene, Content::Fade, Content::Pan, Content::Cuts(1)]
        .map(|content| harness.by_reference(&clip(content, 33), &at_crf(23.0)).bits());
    assert!(
        scene < cuts / 2.0 && pan < cuts * 0.8 && fade < 1.2 * scene,
        "{scene} {fade} {pan} {cuts}"
    );
}

pub fn more_effort_makes_a_smaller_file<S: Tested>(harness: &Harness<S>) {
    let clip = clip(Content::Scene, 33);
    let [fast, best] = [Effort::Fast, Effort::Best]
        .map(|effort| harness.by_reference(&clip, &Options { effort, ..Options::default() }));
    assert!(best.bits() < fast.bits() && best.least_psnr(&clip) > fast.least_psnr(&clip) - 0.2);
}
