//! Faults around the H.264 encoder in kernels, which keeps a hundred frames on its GPU.

use super::remedies::{steps, survive};
use super::scenes::Scene;
use crate::{Encoder, Settings};
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};

const FRAMES: usize = 125;

fn scene() -> Scene {
    let mut settings = Settings::default();
    settings.encoder = Some(Encoder::H264Gpu);
    settings.size = "32x32".parse().ok();
    Scene::made_with("in.mp4", "-f lavfi -i testsrc2=s=160x160:d=5,scroll=h=0.043 -g 6", settings)
}

#[test]
fn it_outlives_a_fault_before_it_and_makes_the_same_frames() {
    let scene = scene();
    for stage_id in [StageId::Decode, StageId::BridgeIn] {
        let (report, _) = survive(&scene, Script::fault_at(stage_id, 60, FaultKind::Error));
        assert_eq!(report.route.encoder, Some(Encoder::H264Gpu));
        assert!(!steps(&report).is_empty(), "{stage_id:?}");
    }
}

#[test]
fn once_it_or_its_gpu_is_lost_it_goes_on_from_the_last_frame_that_was_written() {
    let scene = scene();
    for kind in [FaultKind::Error, FaultKind::Panic, FaultKind::DeviceLoss] {
        let stand_ins =
            StandIns::new(Script::fault_at(StageId::Encode, 122, kind), &Device::default());
        let (report, made) = scene.run_on(&stand_ins).unwrap();
        assert_eq!((report.route.encoder, made.frames.len()), (Some(Encoder::H264Gpu), FRAMES));
        assert!(!steps(&report).is_empty(), "{kind:?}");
    }
}
