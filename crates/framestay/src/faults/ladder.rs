//! Faults in a job with several renditions.

use super::scenes::Scene;
use crate::{Conversion, Settings};
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use std::process::Command;

#[test]
fn every_rendition_has_each_frame_once_after_a_fault_in_any_stage() {
    let mut settings = Settings::default();
    settings.ladder = vec!["200p".parse().unwrap(), "160p".parse().unwrap()];
    let scene = Scene::made_with("in.mp4", "-f lavfi -i testsrc2=s=240x240:d=1.2 -g 6", settings);
    let device = Device::default();
    for stage_id in [StageId::Decode, StageId::Filter, StageId::Encode] {
        let folder = tempfile::tempdir().unwrap();
        let mut job =
            Conversion::new(scene.input(), folder.path().join("out.m3u8"), scene.settings.clone());
        job.backends =
            StandIns::new(Script::fault_at(stage_id, 20, FaultKind::Error), &device).backends();
        let report = job.run().unwrap();
        assert!(!report.fallbacks.is_empty(), "{stage_id:?}");

        for size in ["200x200", "160x160"] {
            let listed = Command::new("ffprobe")
                .args([
                    "-v",
                    "error",
                    "-show_entries",
                    "frame=pts_time",
                    "-of",
                    "default=nw=1:nk=1",
                ])
                .arg(folder.path().join(format!("out-hls/video-{size}.m3u8")))
                .output()
                .unwrap();
            assert!(listed.stderr.is_empty(), "{stage_id:?}");
            let times: Vec<f64> = String::from_utf8(listed.stdout)
                .unwrap()
                .lines()
                .map(|time| time.parse().unwrap())
                .collect();
            let frames = times.iter().map(|time| (25.0 * (time - times[0])).round() as usize);
            assert!(frames.eq(0..30), "{stage_id:?}, {size}: {times:?}");
        }
    }
}
