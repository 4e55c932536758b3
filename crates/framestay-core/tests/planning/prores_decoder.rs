//! Where the decoder in kernels stands among the others.

use crate::machines::*;
use crate::routes::{failing, summary};
use framestay_core::codec::Container;
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::plan::*;
use framestay_core::profile::Profile;
use framestay_core::settings::*;

/// 4K HDR in ProRes 422.
pub fn master() -> SourceInfo {
    let mut source = SourceInfo { codec: "prores".into(), ..hdr_4k() };
    source.format.pixel = PixelFormat::planar(Chroma::Yuv422, 10);
    source
}

fn discarded(source: &SourceInfo, machine: &Machine, change: impl FnOnce(&mut Settings)) -> Plan {
    try_plan(source, machine, &to_sdr_1080p(change), SinkKind::Discard).unwrap()
}

fn software_adapter() -> Machine {
    linux([gpu(Vendor::Other, GpuKind::Software)])
}

#[test]
fn it_is_the_default_on_a_real_gpu_and_no_step_down() {
    let mac = machine(Platform::MacOs, [gpu(Vendor::Apple, GpuKind::Integrated)]);
    let mut mac_with_bridge = mac.clone();
    mac_with_bridge.gpus[0].surface_bridges.push(Bridge::IoSurface);
    for (machine, expected) in [
        (linux([nvidia()]), "prores-gpu staging gpu none"),
        (linux([intel()]), "prores-gpu staging gpu none"),
        (mac_with_bridge, "videotoolbox iosurface gpu none"),
        (software_adapter(), "software none cpu none"),
        (linux([]), "software none cpu none"),
    ] {
        let plan = discarded(&master(), &machine, |_| ());
        assert_eq!((summary(&plan), plan.step_downs), (expected.into(), Vec::new()));
    }
}

#[test]
fn it_takes_transparency_and_a_strict_job() {
    let converted_from = Some("yuva444p12le".into());
    let mut source = SourceInfo { has_alpha: true, converted_from, ..master() };
    source.format.pixel = PixelFormat::planar(Chroma::Yuv444, 12);
    let plan = discarded(&source, &linux([nvidia()]), |settings| settings.strict = true);
    assert!(summary(&plan).starts_with("prores-gpu"));
}

#[test]
fn software_takes_over_after_a_failure_or_without_hardware() {
    let part = Part::Decoder(Decoder::ProresGpu, Some(0));
    let plan = discarded(&master(), &failing(linux([nvidia()]), &[part]), |_| ());
    assert_eq!(summary(&plan), "software staging gpu none");
    assert!(plan.step_downs.iter().any(|step| step.from == part));

    let plan = discarded(&master(), &linux([nvidia()]), |settings| settings.hwaccel = Hwaccel::Off);
    assert_eq!(summary(&plan), "software staging gpu none");
}

#[test]
fn when_it_is_named_it_takes_a_software_adapter_and_refuses_other_codecs() {
    let named = |settings: &mut Settings| settings.decoder = Some(Decoder::ProresGpu);
    let plan = discarded(&master(), &software_adapter(), named);
    assert_eq!(summary(&plan), "prores-gpu staging cpu none");
    assert!(plan.route.reads_decoder_back());

    let refusal = try_plan(&sdr_hd(), &linux([nvidia()]), &settings(named), MP4).unwrap_err();
    assert!(refusal.to_string().ends_with("prores-gpu: it does not decode h264"), "{refusal}");
}

#[test]
fn its_planes_reach_the_encoder_in_kernels_as_they_are() {
    let settings = settings(|settings| settings.profile = Some(Profile::Lt));
    let sink = SinkKind::File(Container::Mov);
    let plan = try_plan(&master(), &linux([nvidia()]), &settings, sink).unwrap();
    assert_eq!(summary(&plan), "prores-gpu staging none prores-gpu");
    assert_eq!(plan.route.target.format.pixel, master().format.pixel);
    assert!(!plan.route.reads_decoder_back());
}
