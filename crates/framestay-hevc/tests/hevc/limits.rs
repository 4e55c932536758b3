//! The limits that every level sets on a picture.

use crate::HARNESS;
use framestay_encoding_check::clips::{Clip, Content, format};
use framestay_encoding_check::harness::at_crf;

/// ITU-T H.265, A.3.2. A picture of one unit holds only that unit and a slice header.
#[test]
fn no_unit_takes_more_than_five_thirds_of_its_raw_bits() {
    for depth in [8, 10] {
        let mut format = format(32, 32);
        format.picture.pixel.depth = depth;
        let most_bits = 1536 * usize::from(depth) * 5 / 3;
        for content in [Content::Noise, Content::Extremes, Content::Text] {
            let stream = HARNESS.by_reference(&Clip::new(format, content, 20), &at_crf(1.0));
            let bits = stream.packets.iter().map(|packet| 8 * packet.data.len()).max().unwrap();
            assert!(bits < most_bits, "{content:?} at {depth} bits: {bits}");
        }
    }
}
