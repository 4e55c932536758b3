//! A card whose codecs have surfaces of their own, and bridges to those that lie or fail.
//!
//! The surfaces are Vulkan's, which old versions of FFmpeg do not let several threads use.

use super::remedies::steps;
use super::scenes::{Made, Scene};
use crate::{Bridge, Report};
use framestay_engine::runtime::StageId;
use framestay_gpu::Direction;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns, SurfaceQuirk};

fn run(scene: &Scene, device: &Device, quirk: SurfaceQuirk, script: Script) -> (Report, Made) {
    let stand_ins = StandIns::new(Script { surfaces: Some(quirk), ..script }, device);
    scene.run_on(&stand_ins).unwrap()
}

#[test]
#[ignore = "needs FFmpeg 9; scripts/test-newest-ffmpeg has it"]
fn frames_stay_on_the_card_with_filters_and_without() {
    let device = Device::default();
    for name in ["plain.mp4", "scaled.mp4"] {
        let mut scene = Scene::new(name);
        let (report, made) = run(&scene, &device, SurfaceQuirk::Sound, Script::default());
        let route = &report.route;
        assert_eq!(
            (route.decoder.name(), route.bridge, route.encoder.unwrap().name()),
            ("vaapi", Some(Bridge::DmaBuf), "vaapi"),
            "{report:?}"
        );
        assert_eq!((report.pixel_bytes.to_host, report.pixel_bytes.to_gpu), (0, 0), "{report:?}");
        assert!(report.fallbacks.is_empty(), "{report:?}");

        scene.settings.bridge = Some(Bridge::Staging);
        let (staged, through_host) = run(&scene, &device, SurfaceQuirk::Sound, Script::default());
        assert!(staged.pixel_bytes.to_host > 0 && made == through_host, "{name}");
    }
}

#[test]
#[ignore = "needs FFmpeg 9; scripts/test-newest-ffmpeg has it"]
fn a_bridge_that_gives_wrong_pixels_or_fails_steps_down_and_no_frame_changes() {
    let scene = Scene::new("scaled.mp4");
    let device = Device::default();
    let (_, clean) = run(&scene, &device, SurfaceQuirk::Sound, Script::default());
    for (quirk, reason) in [
        (SurfaceQuirk::Zeros(Direction::In), "a test pattern does not"),
        (SurfaceQuirk::Zeros(Direction::Out), "a test pattern does not"),
        (SurfaceQuirk::PassesOnlyThePattern, "a decoded frame does not"),
        (SurfaceQuirk::Fails(Direction::In, 12), "injected failure"),
        (SurfaceQuirk::Fails(Direction::Out, 12), "injected failure"),
    ] {
        let (report, made) = run(&scene, &device, quirk, Script::default());
        assert!(made == clean, "{quirk:?}");
        assert_eq!(steps(&report), ["bridge dma-buf -> staging"], "{quirk:?}");
        assert!(report.fallbacks[0].why.contains(reason), "{report:?}");
        assert_eq!(report.route.bridge, Some(Bridge::DmaBuf), "the other edge keeps its rung");
    }
}

#[test]
#[ignore = "needs FFmpeg 9; scripts/test-newest-ffmpeg has it"]
fn after_a_lost_device_the_bridges_are_made_anew() {
    let device = Device::default();
    for name in ["plain.mp4", "scaled.mp4"] {
        let scene = Scene::new(name);
        let (_, clean) = run(&scene, &device, SurfaceQuirk::Sound, Script::default());
        let loss = Script::fault_at(StageId::BridgeIn, 12, FaultKind::DeviceLoss);
        let (report, made) = run(&scene, &device, SurfaceQuirk::Sound, loss);
        assert!(made == clean, "{report:?}");
        assert_eq!(
            (report.route.bridge, report.fallbacks.len(), report.pixel_bytes.to_host),
            (Some(Bridge::DmaBuf), 1, 0),
            "{report:?}"
        );
    }
}
