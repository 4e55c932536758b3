//! What runs a job's models, and on which frames.

use crate::machines::*;
use crate::routes::failing;
use framestay_core::models::{AiDevice, ModelEngine};
use framestay_core::pixel::Chroma;
use framestay_core::plan::*;
use framestay_core::settings::*;
use framestay_core::size::Size;

const WITH_CUDA: Runtime = Runtime { has_cuda: true, has_tensorrt: false };

fn doubled(source: SourceInfo, beyond_executor: Option<&str>) -> SourceInfo {
    let beyond_executor = beyond_executor.map(str::to_owned);
    SourceInfo {
        models: Some(Chain {
            makes_pictures: true,
            scale: 2,
            takes_only_luma: true,
            hdr_maker: None,
            beyond_executor,
        }),
        ..source
    }
}

fn with(gpus: Vec<Gpu>, runtime: Option<Runtime>) -> Machine {
    let lavapipe = gpu(Vendor::Other, GpuKind::Software);
    Machine {
        runtime: runtime.ok_or("install it".into()),
        ..linux([gpus, vec![lavapipe]].concat())
    }
}

/// As in "executor 0", or the refusal.
fn engine(source: &SourceInfo, machine: &Machine, device: AiDevice) -> String {
    match try_plan(source, machine, &settings(|settings| settings.ai_device = device), MP4) {
        Ok(Plan { route: Route { models: Some((engine, Some(gpu))), .. }, .. }) => {
            format!("{engine} {gpu}")
        }
        Ok(plan) => plan.route.models.unwrap().0.to_string(),
        Err(refusal) => refusal.to_string(),
    }
}

#[test]
fn a_gpu_comes_first_then_onnx_runtime_and_then_a_software_adapter() {
    let source = doubled(sdr_hd(), None);
    let cpu = Some(Runtime::default());
    let choices = |machine| {
        [AiDevice::Auto, AiDevice::Gpu, AiDevice::Cpu]
            .map(|device| engine(&source, &machine, device))
    };
    assert_eq!(
        choices(with(vec![nvidia()], Some(WITH_CUDA))),
        ["executor 0", "executor 0", "onnxruntime"]
    );
    assert_eq!(choices(with(vec![intel()], None)), ["executor 0", "executor 0", "executor 1"]);
    assert_eq!(choices(with(vec![], cpu)), ["onnxruntime", "executor 0", "onnxruntime"]);
    assert_eq!(choices(with(vec![], None)), ["executor 0"; 3]);

    let broken = failing(with(vec![intel()], cpu), &[Part::Models(ModelEngine::Executor, Some(0))]);
    assert_eq!(engine(&source, &broken, AiDevice::Auto), "onnxruntime");
    assert!(engine(&source, &linux([]), AiDevice::Auto).contains("install it"));
}

#[test]
fn other_graphs_take_the_best_provider_that_the_job_earns() {
    let source =
        |frames| SourceInfo { frames: Some(frames), ..doubled(sdr_hd(), Some("it has MatMul")) };
    let both = with(vec![nvidia()], Some(Runtime { has_tensorrt: true, ..WITH_CUDA }));
    assert_eq!(engine(&source(100), &both, AiDevice::Auto), "onnxruntime-cuda 0");
    assert_eq!(engine(&source(100_000), &both, AiDevice::Auto), "onnxruntime-tensorrt 0");

    let without_cuda = with(vec![intel()], Some(WITH_CUDA));
    assert_eq!(engine(&source(100), &without_cuda, AiDevice::Auto), "onnxruntime");
    assert!(engine(&source(100), &without_cuda, AiDevice::Gpu).contains("it has MatMul"));
}

#[test]
fn models_follow_the_filters_to_their_card_and_have_two_lanes_there() {
    let roomy = Gpu { free_memory: Some(80 * GIB), ..nvidia() };
    let machine =
        failing(Machine { cores: 16, ..with(vec![roomy; 2], None) }, &[Part::GpuFilters(Some(0))]);
    let source = doubled(sdr_hd(), None);
    let route = try_plan(&source, &machine, &Settings::default(), SinkKind::Discard).unwrap().route;
    assert!(route.models_stay_in_place() && route.gpus() == [1]);
    assert_eq!(
        lanes(
            &source,
            &route,
            &machine,
            &[LaneDevice { gpu: 1, engines: 7 }],
            Load::Balanced,
            None
        )
        .len(),
        2
    );
}

#[test]
fn model_frames_are_the_sources_size_and_hold_what_the_models_are_to_see() {
    let target = |color| {
        let settings =
            settings(|settings| (settings.color, settings.size) = (color, "1080p".parse().ok()));
        Target::new(&doubled(hdr_4k(), None), Request { settings: &settings, sink: MP4 }).unwrap()
    };
    let kept = target(ColorTarget::Keep);
    let mapped = target(ColorTarget::Sdr);
    let ModelFormats { first, last, .. } = kept.model_formats.unwrap();
    assert_eq!(
        [first.size, last.size, kept.format.size],
        [(3840, 2160), (7680, 4320), (1920, 1080)].map(|(x, y)| Size::new(x, y))
    );
    assert_eq!(
        (first.pixel.depth, first.pixel.chroma, kept.hdr),
        (16, Chroma::Yuv420, hdr_4k().hdr)
    );
    assert!(
        first.color.transfer.is_hdr()
            && !mapped.model_formats.unwrap().first.color.transfer.is_hdr()
    );
}
