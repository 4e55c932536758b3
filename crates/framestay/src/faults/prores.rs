//! Faults around the encoder that runs in kernels, which lives and dies with its GPU.

use super::remedies::{at, from, steps, survive};
use super::scenes::Scene;
use super::stand_ins::{Blow, Device, Script, StandIns};
use crate::pipeline::Post;
use crate::{Encoder, FilterChoice, Profile, Settings};

fn scene(filters: FilterChoice) -> Scene {
    let mut settings = Settings::default();
    (settings.profile, settings.size) = (Some(Profile::Lt), "48x48".parse().ok());
    settings.filters = filters;
    let arguments = "-f lavfi -i testsrc2=s=160x160:d=1.2,scroll=h=0.043 -g 6";
    Scene::made_with("in.mp4", arguments, settings)
}

#[test]
fn after_one_fault_anywhere_it_goes_on_with_the_same_frames() {
    for filters in [FilterChoice::Auto, FilterChoice::Cpu] {
        let scene = scene(filters);
        for post in [Post::Decode, Post::BridgeIn, Post::Encode, Post::BridgeOut] {
            for blow in [Blow::Error, Blow::Panic, Blow::DeviceLoss] {
                let (report, _) = survive(&scene, at(post, 13, blow));
                assert_eq!(report.route.encoder, Some(Encoder::ProresGpu), "{post:?} {blow:?}");
                assert!(!steps(&report).is_empty(), "{post:?} {blow:?}");
            }
        }
    }
}

#[test]
fn ffmpeg_s_encoder_makes_the_whole_track_once_it_has_failed_for_good() {
    for (scene, blow) in [
        (scene(FilterChoice::Auto), Blow::Error),
        (scene(FilterChoice::Cpu), Blow::DeviceLoss),
        (scene(FilterChoice::Auto).in_lanes(2), Blow::Error),
    ] {
        let run = |scene: &Scene, script| {
            scene.run_on(&StandIns::new(script, &Device::default())).unwrap()
        };
        let (report, made) = run(&scene, from(Post::Encode, 20, blow));
        assert!(steps(&report).contains(&"encoder prores-gpu -> prores"), "{report:?}");

        let mut scene = scene;
        scene.settings.encoder = Some(Encoder::Prores);
        assert_eq!(made.difference(&run(&scene, Script::default()).1), None);
    }
}
