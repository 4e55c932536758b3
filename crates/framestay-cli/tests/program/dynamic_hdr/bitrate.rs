//! The metadata's bytes count towards a bitrate and its cap.

use super::clips::both;
use crate::folder::{Folder, HDR10, number, pattern};

const SECONDS: f64 = 6.0;

/// A folder with `in.mp4`, whose pictures are too noisy to fit the bitrates here.
fn noisy_clip() -> Folder {
    let source = pattern("128x96", SECONDS);
    let folder =
        Folder::with(&format!("{source} -vf noise=alls=30:allf=t {HDR10}:bframes=0 plain.hevc"));
    folder.add_metadata("in", both);
    folder
}

#[test]
fn the_metadata_fits_into_the_bitrate_or_a_warning_says_that_it_cannot() {
    let folder = noisy_clip();
    for options in ["--bitrate 100k", "--crf 10 --max-bitrate 100k"] {
        let said = folder.warnings_in_software(&format!("in.mp4 out.mp4 {options}"));
        assert_eq!(said, "");
        let bitrate = number(&folder.stream("out.mp4", "v")["bit_rate"]);
        // The encoder's buffer starts with 0.6 s of bits, which is a tenth of the clip.
        assert!((80e3..110e3).contains(&bitrate), "{options}: {bitrate}");
    }

    let said = folder.warnings_in_software("in.mp4 out.mp4 --duration 0.2 --max-bitrate 30k");
    assert!(said.starts_with("the frames' HDR metadata alone takes"), "{said}");
}
