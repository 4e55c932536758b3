//! Models that make a frame between two, and models that make masks.

mod harness;

use framestay_core::models;
use framestay_core::pool::CancelScope;
use framestay_core::size::Size;
use framestay_nn::runtime::{OnCuda, Provider};
use framestay_nn::{Executor, Inference, Model, Sources};
use harness::{CARD, DEVICE, ModelFrame, fixture, inference, inference_of, psnr, psnr_of_planes};

fn interpolation(choice: &models::Model, size: Size) -> (Inference, [ModelFrame; 2]) {
    let inference = inference_of(Model::open_interpolator(choice).unwrap(), size);
    let frames = [0, 3].map(|pixels| ModelFrame::moved_scene(inference.from, pixels));
    (inference, frames)
}

/// The decibels between the executor and ONNX Runtime at each of the `phases`.
fn interpolator_agreement(choice: &models::Model, size: Size, phases: &[f32]) -> Vec<f64> {
    let (inference, [earlier, later]) = interpolation(choice, size);
    let mut executor = Executor::new(&DEVICE, &inference).unwrap();
    let at = |&phase: &f32| {
        let made = earlier.on_gpu(&inference, |picture, target| {
            executor.run(&Sources { picture, later: &later.upload(), phase }, target, &|| false)
        });
        psnr(&inference, &made, &earlier.by_runtime_towards(&later, phase, &inference))
    };
    phases.iter().map(at).collect()
}

/// The decibels between the executor and ONNX Runtime, and the latter's mask in 8-bit codes.
fn mask_agreement(
    choice: &models::Model,
    picture: fn(&Inference) -> ModelFrame,
) -> (f64, Vec<f64>) {
    let model = Model::open_mask(choice).unwrap();
    let size = model.fixed_size().unwrap();
    let inference = inference_of(model, size);
    let source = picture(&inference);
    let expected = source.by_runtime(&inference);
    (psnr_of_planes(1, &source.by_executor(&DEVICE, &inference).0, &expected), expected.levels(1))
}

fn spread(levels: &[f64]) -> f64 {
    levels.iter().copied().fold(0.0, f64::max) - levels.iter().copied().fold(256.0, f64::min)
}

/// The head and shoulders of a doll, before a pale wall.
fn doll(inference: &Inference) -> ModelFrame {
    let dark = [45.0, 123.0, 133.0];
    let ellipses = [
        ([0.44, 0.36, 0.025, 0.012], dark),
        ([0.56, 0.36, 0.025, 0.012], dark),
        ([0.5, 0.5, 0.05, 0.012], dark),
        ([0.5, 0.4, 0.14, 0.19], [165.0, 110.0, 150.0]),
        ([0.5, 0.33, 0.17, 0.2], dark),
        ([0.5, 1.05, 0.42, 0.45], [70.0, 150.0, 115.0]),
    ];
    let side = f64::from(inference.from.size.width);
    ModelFrame::new(inference.from, |plane, x, y| {
        let is_within = |[left, top, width, height]: [f64; 4]| {
            ((x as f64 / side - left) / width).hypot((y as f64 / side - top) / height) < 1.0
        };
        let uppermost = ellipses.iter().find(|(ellipse, _)| is_within(*ellipse));
        uppermost.map_or([200.0, 128.0, 126.0], |(_, color)| *color)[plane]
    })
}

#[test]
fn pictures_are_sampled_as_onnx_runtime_does_it_with_either_edge() {
    let inference = inference(&fixture("warping"), 45, 31);
    let source = ModelFrame::scene(inference.from);
    let decibels = psnr(
        &inference,
        &source.by_executor(&DEVICE, &inference).0,
        &source.by_runtime(&inference),
    );
    assert!(decibels > 85.0, "{decibels}");
}

#[test]
fn an_interpolator_is_given_both_frames_and_the_phase() {
    let size = Size::new(45, 31);
    for name in ["flowing", "fading", "halfway"] {
        let decibels = interpolator_agreement(&fixture(name), size, &[0.2, 0.9]);
        assert!(decibels.iter().all(|&found| found > 85.0), "{name}: {decibels:?}");
    }

    let (inference, _) = interpolation(&fixture("fading"), size);
    let [dark, bright] = [40.0, 200.0]
        .map(|luma| ModelFrame::new(inference.from, |plane, _, _| [luma, 128.0, 128.0][plane]));
    assert_eq!(dark.by_runtime_towards(&bright, 0.25, &inference).levels(1)[0].round(), 80.0);
}

#[test]
fn a_mask_is_the_one_channel_or_all_but_the_first() {
    let scene = |inference: &Inference| ModelFrame::scene(inference.from);
    let (decibels, mask) = mask_agreement(&fixture("segmenting"), scene);
    assert!(decibels > 80.0 && spread(&mask) > 50.0, "{decibels}, {}", spread(&mask));

    let (decibels, mask) = mask_agreement(&fixture("bright"), doll);
    assert!(
        decibels > 80.0 && mask[0] > 250.0 && mask[32 * 32 - 16] < 20.0,
        "{decibels}, {mask:?}"
    );
}

#[test]
fn a_model_for_another_task_is_refused() {
    let refusal = |opened: framestay_nn::Result<Model>| opened.err().unwrap().to_string();
    assert!(refusal(Model::open_interpolator(&fixture("dim"))).contains("takes two pictures"));
    assert!(refusal(Model::open_mask(&fixture("halfway"))).contains("takes one picture"));
    assert!(refusal(Model::open_mask(&fixture("double"))).contains("where a mask has"));
    assert!(refusal(Model::open(&fixture("bright"), false)).contains("keeps the channels"));
}

fn published(folder: &str) -> Vec<models::Model> {
    let top = std::env::var("FRAMESTAY_MODELS").expect("FRAMESTAY_MODELS is set");
    let paths = glob::glob(&format!("{top}/{folder}/*.onnx")).unwrap().flatten();
    let models: Vec<_> = paths.map(models::Model::file).collect();
    assert!(!models.is_empty());
    models
}

#[test]
#[ignore = "needs published models in the folder that FRAMESTAY_MODELS names"]
fn published_interpolators_agree_to_forty_decibels() {
    for choice in published("interpolation") {
        let decibels = interpolator_agreement(&choice, Size::new(101, 62), &[0.5])[0];
        println!("{:?}: {decibels:.1}", choice.source);
        assert!(decibels >= 40.0);
    }
}

#[test]
#[ignore = "needs published models in the folder that FRAMESTAY_MODELS names"]
fn published_masks_agree_to_forty_decibels() {
    for choice in published("masks") {
        let (decibels, mask) = mask_agreement(&choice, doll);
        println!("{:?}: {decibels:.1}", choice.source);
        assert!(decibels >= 40.0 && mask[0] < 30.0 && spread(&mask) > 200.0, "{}", spread(&mask));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU, and ONNX Runtime with its CUDA provider"]
fn the_cuda_provider_is_given_both_frames_and_the_phase() {
    let (inference, [earlier, later]) = interpolation(&fixture("flowing"), Size::new(45, 31));
    let provider = Provider::Cuda(CARD.cuda_ordinal().unwrap());
    let mut engine = OnCuda::new(&DEVICE, &inference, provider, &CancelScope::default()).unwrap();
    let made = earlier.on_gpu(&inference, |picture, target| {
        engine.run(&Sources { picture, later: &later.upload(), phase: 0.3 }, target, &|| false)
    });
    assert!(psnr(&inference, &made, &earlier.by_runtime_towards(&later, 0.3, &inference)) > 58.0);
}
