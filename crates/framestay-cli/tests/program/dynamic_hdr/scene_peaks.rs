//! Tone mapping by a file's own account of its scenes.

use super::clips::{Units, clip};
use super::messages::hdr10_plus;
use crate::folder::{NO_HARDWARE, fields};

#[test]
fn fast_tone_mapping_goes_by_each_scenes_stated_peak_wherever_the_job_starts() {
    let folder =
        clip(|number| (vec![hdr10_plus(number, if number < 15 { 300 } else { 9000 })], None));
    folder.add_metadata("bare", |_| Units::default());
    let convert = |name: &str, options: &str| {
        let look = "--color sdr --picture fast --tonemap hable --codec ffv1";
        let report = folder.convert(&format!("{name}.mp4 out.mkv {look} {options} {NO_HARDWARE}"));
        let luma = folder.pixels("out.mkv", "format=gray");
        let mean = |frame: &[u8]| {
            frame.iter().map(|&value| f64::from(value)).sum::<f64>() / frame.len() as f64
        };
        (fields(&report, "picture"), luma.chunks(128 * 96).map(mean).collect::<Vec<_>>())
    };
    let (steps, stated) = convert("in", "");
    assert!(steps.contains("from each scene's stated peak"), "{steps}");
    let (_, bare) = convert("bare", "");
    assert!(stated[14] > bare[14] + 1.0 && stated[15] < bare[15] - 1.0, "{stated:?} {bare:?}");
    let (_, cut) = convert("in", "--start 0.52");
    assert!(cut.iter().zip(&stated[13..]).all(|(cut, whole)| (cut - whole).abs() < 0.1), "{cut:?}");
}
