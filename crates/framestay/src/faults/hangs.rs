//! Hardware that stops answering.

use super::remedies::steps;
use super::scenes::Scene;
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{Device, Script, StandIns};

#[test]
fn a_codec_that_hangs_in_opening_or_in_mid_job_gives_way_and_no_frame_is_lost() {
    let scene = Scene::new("plain.mp4");
    let device = Device::default();
    let (_, clean) = scene.run_on(&StandIns::new(Script::default(), &device)).unwrap();
    for (stage_id, call, step) in [
        (StageId::Decode, 0, "decoder nvdec -> software"),
        (StageId::Decode, 20, "decoder nvdec -> software"),
        (StageId::Encode, 0, "encoder nvenc -> x264"),
        (StageId::Encode, 4, "encoder nvenc -> x264"),
    ] {
        let stand_ins =
            StandIns::new(Script { hang: Some((stage_id, call)), ..Script::default() }, &device);
        let (report, made) = scene.run(stand_ins.backends()).unwrap();
        assert_eq!(made.difference(&clean), None, "{stage_id:?} {call}");
        let place = steps(&report)
            .iter()
            .position(|taken| *taken == step)
            .unwrap_or_else(|| panic!("{report:?}"));
        assert!(report.fallbacks[place].why.contains("not answered for 2 seconds"), "{report:?}");

        let (next, _) = scene.run(stand_ins.backends()).unwrap();
        assert!(next.fallbacks[0].why.contains("earlier in this process"), "{next:?}");
    }
}
