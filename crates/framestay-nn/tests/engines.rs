//! The executor against ONNX Runtime, on what `torch.onnx.export` writes.

mod harness;

use framestay_core::models::Model;
use framestay_core::pool::CancelScope;
use framestay_gpu::Abilities;
use framestay_nn::runtime::{OnCuda, Provider};
use framestay_nn::{Executor, Inference, Sources};
use harness::{CARD, DEVICE, GPU, ModelFrame, fixture, inference, psnr};
use std::sync::atomic::{AtomicUsize, Ordering};

/// In decibels, where all is in `f32`, and where features or weights are halves.
const IN_FLOATS: f64 = 85.0;
const IN_HALVES: f64 = 62.0;

/// The decibels between the executor and ONNX Runtime on the whole frame: whole, and in tiles.
fn agreement(choice: &Model, [width, height]: [u32; 2], tile: u32) -> [f64; 2] {
    let whole = inference(choice, width, height);
    assert_eq!(whole.model.beyond_executor(), None, "{choice:?}");
    let source = ModelFrame::scene(whole.from);
    let expected = source.by_runtime(&whole);
    let levels = expected.levels(1);
    assert!(
        levels.iter().any(|level| (level - levels[0]).abs() > 5.0),
        "{choice:?} makes no picture"
    );

    [None, Some(tile)].map(|tile| {
        let (made, tiles) = source.by_executor(&DEVICE, &Inference { tile, ..whole.clone() });
        assert_eq!(tiles > 1, tile.is_some(), "{choice:?}");
        psnr(&whole, &made, &expected)
    })
}

fn assert_agree(names: &[&str], least: f64) {
    for name in names {
        let decibels = agreement(&fixture(name), [77, 53], 24);
        assert!(decibels.iter().all(|&found| found > least), "{name}: {decibels:?}");
    }
}

#[test]
fn one_network_comes_out_alike_from_every_opset_and_exporter() {
    assert_agree(
        &["compact-11", "compact-13", "compact-20", "compact-unfolded", "compact-dynamo"],
        IN_FLOATS,
    );
    assert_agree(&["compact-half"], IN_HALVES);
}

#[test]
fn the_architectures_of_the_field_run() {
    assert_agree(&["span", "fsrcnn", "espcn", "artcnn"], IN_FLOATS);
    assert_agree(&["esrgan"], IN_HALVES);
}

#[test]
fn resampling_groups_and_activations_run() {
    assert_agree(&["sundries", "repeating", "expanding"], IN_FLOATS);
    for name in ["unet", "unet-dynamo"] {
        let decibels = agreement(&fixture(name), [112, 68], 24);
        assert!(decibels.iter().all(|&found| found > IN_FLOATS), "{name}: {decibels:?}");
    }
}

#[test]
fn means_of_the_picture_are_those_of_the_whole_frame_in_every_tile() {
    assert_agree(&["attention", "to-hdr"], IN_FLOATS);
}

#[test]
fn the_built_in_models_agree() {
    for choice in [Model::REPAIR, Model::UPSCALE_2, Model::UPSCALE_4] {
        let decibels = agreement(&choice, [77, 53], 32);
        assert!(decibels.iter().all(|&found| found > 75.0), "{choice:?}: {decibels:?}");
    }
}

#[test]
fn a_model_of_one_size_takes_larger_and_smaller_frames() {
    for (name, least) in [("compact-fixed", IN_FLOATS), ("esrgan-fixed", IN_HALVES)] {
        let larger = inference(&fixture(name), 131, 97);
        let source = ModelFrame::scene(larger.from);
        let decibels =
            psnr(&larger, &source.by_executor(&DEVICE, &larger).0, &source.by_runtime(&larger));
        assert!(decibels > least, "{name}: {decibels}");
    }
    let smaller = inference(&fixture("esrgan-fixed"), 21, 10);
    let source = ModelFrame::scene(smaller.from);
    assert!(
        psnr(&smaller, &source.by_executor(&DEVICE, &smaller).0, &source.by_runtime(&smaller))
            > IN_HALVES
    );
}

#[test]
fn tiles_leave_no_seam_under_onnx_runtime_either() {
    for name in ["span", "compact-half", "artcnn", "to-hdr", "attention"] {
        let whole = inference(&fixture(name), 77, 53);
        let source = ModelFrame::scene(whole.from);
        let decibels = psnr(
            &whole,
            &source.by_runtime(&Inference { tile: Some(24), ..whole.clone() }),
            &source.by_runtime(&whole),
        );
        assert!(decibels > IN_FLOATS, "{name}: {decibels}");
    }
}

#[test]
fn the_reach_of_a_graph_beyond_the_executor_is_found_by_trying() {
    for name in ["far", "row-means"] {
        let whole = inference(&fixture(name), 200, 20);
        let source = ModelFrame::scene(whole.from);
        let tiled = Inference { tile: Some(24), ..whole.clone() };
        assert!(whole.model.beyond_executor().is_some());
        assert_eq!(
            source.by_runtime(&tiled).levels(3),
            source.by_runtime(&whole).levels(3),
            "{name}"
        );
    }
}

#[test]
fn every_kind_of_device_gets_the_same_picture() {
    let real = GPU.abilities();
    let halves = real.halves;
    let gpu = Abilities { is_software: false, ..real };
    for (choice, abilities) in [
        (fixture("compact-half"), Abilities { halves: false, matrices: false, ..real }),
        (fixture("compact-half"), Abilities { matrices: false, ..gpu }),
        (fixture("compact-half"), Abilities { matrices: halves, ..real }),
        (fixture("esrgan"), Abilities { matrices: halves, ..real }),
        (fixture("strided"), Abilities { matrices: halves, ..real }),
        (Model::UPSCALE_4, Abilities { matrices: halves, ..real }),
    ] {
        let inference = inference(&choice, 38, 22);
        let source = ModelFrame::scene(inference.from);
        let made = source.by_executor(&DEVICE.posing_as(abilities), &inference).0;
        let decibels = psnr(&inference, &made, &source.by_runtime(&inference));
        assert!(decibels > 58.0, "{choice:?} with {abilities:?}: {decibels}");
    }
}

#[test]
fn frames_of_a_pixel_or_a_line_run() {
    for [width, height] in [[1, 1], [1, 9], [40, 1]] {
        for choice in [Model::REPAIR, fixture("compact-13"), fixture("to-hdr")] {
            let inference = inference(&choice, width, height);
            let source = ModelFrame::scene(inference.from);
            let decibels = psnr(
                &inference,
                &source.by_executor(&DEVICE, &inference).0,
                &source.by_runtime(&inference),
            );
            assert!(decibels > IN_HALVES, "{choice:?} at {width}x{height}: {decibels}");
        }
    }
}

#[test]
fn a_frame_too_large_for_memory_is_tiled_unasked() {
    let inference = inference(&fixture("compact-13"), 200, 150);
    let source = ModelFrame::scene(inference.from);
    let (made, tiles) = source.by_executor(&DEVICE.with_free_memory(2 << 20), &inference);
    assert!(tiles > 4 && psnr(&inference, &made, &source.by_runtime(&inference)) > IN_FLOATS);

    let pooling = harness::inference(&fixture("attention"), 200, 150);
    let refusal =
        Executor::new(&DEVICE.with_free_memory(2 << 20), &pooling).err().unwrap().to_string();
    assert!(refusal.contains("cannot be cut into smaller tiles"), "{refusal}");
}

#[test]
fn a_layer_that_is_spread_over_several_submissions_gives_the_same_picture() {
    let real = GPU.abilities();
    for matrices in [false, real.halves] {
        let device = DEVICE.posing_as(Abilities { matrices, ..real });
        let inference = inference(&fixture("compact-half"), 16, 400);
        let source = ModelFrame::scene(inference.from);

        // The question whether to stop follows each submission.
        let submissions = AtomicUsize::new(0);
        let count = || submissions.fetch_add(1, Ordering::Relaxed) == usize::MAX;
        let mut executor = Executor::new(&device, &inference).unwrap();
        let made = source.on_gpu(&inference, |source, target| {
            executor.run(&Sources::of(source), target, &count)
        });

        assert!(executor.tiles() == 1 && submissions.into_inner() > 1);
        assert!(psnr(&inference, &made, &source.by_runtime(&inference)) > 58.0);
    }
}

#[test]
fn only_convolutions_and_the_two_ends_have_kernels() {
    for (choice, convolutions) in
        [(fixture("compact-13"), 4), (fixture("espcn"), 3), (Model::UPSCALE_2, 7)]
    {
        assert_eq!(
            Executor::new(&DEVICE, &inference(&choice, 64, 64)).unwrap().kernels(),
            convolutions + 2,
            "{choice:?}"
        );
    }
}

#[test]
fn flat_pictures_pass_the_built_in_models_unchanged_to_twelve_bits() {
    for choice in [Model::REPAIR, Model::UPSCALE_2, Model::UPSCALE_4] {
        let inference = inference(&choice, 16, 12);
        let mut executor = Executor::new(&DEVICE, &inference).unwrap();
        for level in [16.0, 57.25, 234.75, 250.0] {
            let flat = ModelFrame::new(inference.from, |_, _, _| level);
            let made = flat
                .on_gpu(&inference, |source, target| {
                    executor.run(&Sources::of(source), target, &|| false)
                })
                .levels(1);
            assert!(
                made.iter().all(|made| (made - level).abs() < 1.0 / 32.0),
                "{choice:?} at {level}: {}",
                made[0]
            );
        }
    }
}

#[test]
#[ignore = "needs published models in the folder that FRAMESTAY_MODELS names"]
fn published_models_agree_to_fifty_decibels() {
    let folder = std::env::var("FRAMESTAY_MODELS").expect("FRAMESTAY_MODELS is set");
    let paths: Vec<_> = glob::glob(&format!("{folder}/*.onnx")).unwrap().flatten().collect();
    assert!(!paths.is_empty());
    for path in paths {
        let decibels = agreement(&Model::file(&path), [101, 62], 40);
        println!("{}: {decibels:.1?}", path.display());
        assert!(decibels.iter().all(|&found| found >= 50.0));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU, and ONNX Runtime with its CUDA provider"]
fn the_cuda_provider_works_on_our_memory() {
    let provider = Provider::Cuda(CARD.cuda_ordinal().unwrap());
    for name in ["span", "fsrcnn", "compact-half", "artcnn", "to-hdr", "running-sum"] {
        let whole = inference(&fixture(name), 77, 53);
        let source = ModelFrame::scene(whole.from);
        let job = CancelScope::default();
        for inference in [None, Some(24)].map(|tile| Inference { tile, ..whole.clone() }) {
            let mut engine = OnCuda::new(&DEVICE, &inference, provider, &job).unwrap();
            let made = source.on_gpu(&inference, |source, target| {
                engine.run(&Sources::of(source), target, &|| false)
            });
            let decibels = psnr(&inference, &made, &source.by_runtime(&whole));
            assert!(decibels > 58.0, "{name}: {decibels}");
        }
    }
}
