//! Real captures and models, which are not ours to commit. `FRAMESTAY_MOCAP` names their folder.

use crate::courses::{CLEANEST_SLIDE, judge, level, uneven};
use crate::trace::{database, slide};
use framestay_motion::{Bvh, Capture, Clip};
use std::path::PathBuf;

/// In metres: the unit of Carnegie Mellon's motion capture database.
const UNIT: f32 = 0.056444;

fn folder() -> PathBuf {
    std::env::var_os("FRAMESTAY_MOCAP").expect("FRAMESTAY_MOCAP is set").into()
}

fn clips(prefix: &str) -> Vec<Clip> {
    let mut names: Vec<_> =
        folder().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.retain(|name| name.to_str().is_some_and(|name| name.starts_with(prefix)));
    names.sort();
    let read = |name| Bvh::read(&std::fs::read(folder().join(name)).unwrap(), UNIT).unwrap();
    names.iter().map(|name| read(name).clip().clone()).collect()
}

#[test]
#[ignore = "needs CMU's captures"]
fn the_measure_of_sliding_gives_the_known_figure() {
    let slide = slide(&clips("cmu_16_15")[0]);
    assert!((slide - CLEANEST_SLIDE).abs() < 0.002, "{slide}");
}

#[test]
#[ignore = "needs CMU's captures"]
fn one_actor_gets_through_every_course() {
    judge(&database(&Capture::new(&clips("cmu_16_")).unwrap()), [level(), uneven()].concat());
}

#[test]
fn generated() {
    judge(&crate::trace::GENERATED, [level(), uneven()].concat());
}
