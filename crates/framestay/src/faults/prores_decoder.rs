//! Faults around the decoder that runs in kernels, and its work for a reader.

use super::reader::{open, read_all};
use super::remedies::{steps, survive};
use super::scenes::Scene;
use crate::{Codec, Decoder, FilterChoice, Settings};
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{FaultKind, Script};

fn scene(filters: FilterChoice) -> Scene {
    let mut settings = Settings::default();
    settings.codec = Some(Codec::Ffv1);
    settings.depth = Some(8);
    settings.size = "48x48".parse().ok();
    settings.filters = filters;
    let arguments = "-f lavfi -i testsrc2=s=160x160:d=1.6,scroll=h=0.043 -c:v prores_ks";
    Scene::made_with("in.mov", arguments, settings)
}

#[test]
fn software_takes_over_from_it_with_the_same_frames() {
    for filters in [FilterChoice::Auto, FilterChoice::Cpu] {
        let scene = scene(filters);
        for kind in [FaultKind::Error, FaultKind::Panic, FaultKind::Exhaustion] {
            let (report, _) = survive(&scene, Script::fault_at(StageId::Decode, 50, kind));
            assert_eq!(steps(&report), ["decoder prores-gpu -> software"], "{filters} {kind:?}");
            assert!(report.fallbacks[0].frame > 0, "{report:?}");
        }
    }
}

#[test]
fn it_outlasts_a_fault_of_the_filters() {
    let script = Script::fault_at(StageId::Filter, 3, FaultKind::Error);
    let (report, _) = survive(&scene(FilterChoice::Auto), script);
    assert_eq!((report.route.decoder, steps(&report).len()), (Decoder::ProresGpu, 1));
}

#[test]
fn a_job_outlasts_the_loss_of_its_device_wherever_that_shows() {
    for stage_id in [StageId::Decode, StageId::Filter, StageId::BridgeOut] {
        for scene in [scene(FilterChoice::Auto), scene(FilterChoice::Auto).in_lanes(2)] {
            let (report, _) = survive(&scene, Script::fault_at(stage_id, 7, FaultKind::DeviceLoss));
            assert!(!steps(&report).is_empty(), "{stage_id:?}");
        }
    }
}

#[test]
fn a_reader_gets_each_frame_from_it_in_any_order() {
    let scene = scene(FilterChoice::Auto);
    let (reader, _) = open(&scene, Script::default(), 2);
    let all = read_all(&reader).unwrap();
    let frames: Vec<_> = all.chunks(all.len() / 40).collect();
    assert!(frames.windows(2).all(|pair| pair[0] != pair[1]));

    let wanted = [39, 3, 22, 0, 23, 11];
    let picked = reader.get(&wanted).unwrap();
    assert!(picked.tensor.bytes().unwrap() == wanted.map(|frame| frames[frame]).concat());
    assert_eq!(reader.report().unwrap().route.decoder, Decoder::ProresGpu);
}
