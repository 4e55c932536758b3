//! The limits that every level sets on a picture.

use crate::HARNESS;
use framestay_encoding_check::clips::{Clip, Content, format};
use framestay_encoding_check::harness::at_crf;

/// ITU-T H.264, A.3.1. A picture of one macroblock holds only that macroblock and a slice header.
#[test]
fn no_macroblock_takes_more_than_its_3200_bits() {
    for content in [Content::Noise, Content::Extremes, Content::Text] {
        let stream = HARNESS.by_reference(&Clip::new(format(16, 16), content, 40), &at_crf(1.0));
        for packet in &stream.packets {
            let padding = packet.data.rchunks(3).take_while(|&word| word == [0, 0, 3]).count();
            let bits = 8 * (packet.data.len() - 3 * padding);
            assert!(bits < 3200, "{content:?}: {bits}");
        }
    }
}
