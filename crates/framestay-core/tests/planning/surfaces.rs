//! The rungs for the surfaces of video APIs, edge by edge, and the scores of plug-ins.

use crate::machines::*;
use crate::routes::{failing, summary};
use framestay_core::codec::Codec;
use framestay_core::pixel::Chroma;
use framestay_core::plan::*;
use framestay_core::settings::*;

fn with(rung: Bridge, gpu: Gpu) -> Gpu {
    Gpu { surface_bridges: vec![rung], ..gpu }
}

fn scaled(machine: &Machine) -> Plan {
    try_plan(&hdr_4k(), machine, &to_sdr_1080p(|_| ()), MP4).unwrap()
}

fn edges(plan: &Plan) -> [Bridge; 2] {
    [plan.route.edges.into_filters, plan.route.edges.into_sink]
}

fn terms(plan: &Plan, name: &str) -> Vec<&'static str> {
    let candidate =
        plan.ranking.iter().flatten().find(|candidate| candidate.part.name() == name).unwrap();
    candidate.verdict.as_ref().unwrap().terms.iter().map(|(reason, _)| *reason).collect()
}

#[test]
fn each_system_keeps_frames_on_the_card_with_filters_and_without() {
    let amd = || gpu(Vendor::Amd, GpuKind::Discrete);
    for (platform, gpu, rung, codecs, api) in [
        (Platform::Linux, intel(), Bridge::DmaBuf, ["vaapi", "qsv"], HardwareApi::Qsv),
        (Platform::Linux, amd(), Bridge::DmaBuf, ["vaapi", "vaapi"], HardwareApi::Vaapi),
        (Platform::Windows, intel(), Bridge::Direct3d, ["d3d11va", "qsv"], HardwareApi::Qsv),
        (Platform::Windows, amd(), Bridge::Direct3d, ["d3d11va", "amf"], HardwareApi::D3d11va),
        (
            Platform::MacOs,
            gpu(Vendor::Apple, GpuKind::Integrated),
            Bridge::IoSurface,
            ["videotoolbox"; 2],
            HardwareApi::VideoToolbox,
        ),
    ] {
        let machine = machine(platform, [with(rung, gpu)]);
        let [decoder, encoder] = codecs;
        let plain = try_plan(&sdr_hd(), &machine, &Settings::default(), MP4).unwrap();
        for (plan, filters, relay) in [(scaled(&machine), "gpu", None), (plain, "none", Some(0))] {
            assert_eq!(summary(&plan), format!("{decoder} {rung} {filters} {encoder}"));
            assert_eq!((edges(&plan), plan.route.relay_gpu), ([rung; 2], relay));
            assert_eq!(plan.route.encoder.unwrap().bridged_surfaces, Some(api));
            assert_eq!(plan.step_downs, []);
        }

        let [inward, outward] = [Part::Bridge(rung), Part::EncoderBridge(rung)];
        let without = |parts: &[Part]| scaled(&failing(machine.clone(), parts));
        assert_eq!(edges(&without(&[inward])), [Bridge::Staging, rung]);
        assert_eq!(edges(&without(&[outward])), [rung, Bridge::Staging]);
        let forced = to_sdr_1080p(|settings| settings.bridge = Some(rung));
        assert!(try_plan(&hdr_4k(), &failing(machine.clone(), &[outward]), &forced, MP4).is_err());

        let broken = without(&[inward, outward]);
        assert_eq!(edges(&broken), [Bridge::Staging; 2]);
        assert_eq!(
            (broken.step_downs[0].from, broken.step_downs[0].to),
            (Part::Bridge(rung), Part::Bridge(Bridge::Staging))
        );
        assert_eq!(broken.route.encoder.unwrap().bridged_surfaces, None);
    }
}

#[test]
fn each_edge_takes_its_own_cheapest_rung() {
    let windows = machine(Platform::Windows, [with(Bridge::Direct3d, nvidia())]);
    assert_eq!(edges(&scaled(&windows)), [Bridge::Semaphore; 2]);
    let without_nvdec = failing(windows.clone(), &[Part::Decoder(Decoder::Nvdec, Some(0))]);
    assert_eq!(edges(&scaled(&without_nvdec)), [Bridge::Direct3d, Bridge::Semaphore]);

    let mut on_direct3d = windows;
    on_direct3d.gpus[0].kernels = Ok(Sharing::Nothing);
    let plan = scaled(&on_direct3d);
    assert_eq!(summary(&plan), "d3d11va direct3d gpu nvenc");
    assert_eq!(plan.route.encoder.unwrap().bridged_surfaces, Some(HardwareApi::D3d11va));

    let prores = settings(|settings| settings.codec = Some(Codec::Prores));
    let mov = SinkKind::File(framestay_core::codec::Container::Mov);
    let plan = try_plan(&sdr_hd(), &linux([with(Bridge::DmaBuf, intel())]), &prores, mov).unwrap();
    assert_eq!(
        (plan.route.edges.into_filters, plan.route.edges.out_of_sink),
        (Bridge::DmaBuf, Bridge::Staging)
    );

    let intel = linux([with(Bridge::DmaBuf, intel())]);
    let on_cpu = to_sdr_1080p(|settings| {
        settings.filters = FilterChoice::Cpu;
        settings.codec = Some(Codec::Prores);
    });
    assert_eq!(edges(&try_plan(&hdr_4k(), &intel, &on_cpu, mov).unwrap()), [Bridge::Staging; 2]);
    let by_quick_sync = to_sdr_1080p(|settings| settings.decoder = Some(Decoder::Qsv));
    assert_eq!(
        edges(&try_plan(&hdr_4k(), &intel, &by_quick_sync, MP4).unwrap()),
        [Bridge::Staging, Bridge::DmaBuf]
    );
}

fn with_plugin(mut machine: Machine, row: PluginRow) -> Machine {
    const H264: &[Variant] =
        &[variant(Codec::H264, "plugin:mine", 8, &[Chroma::Yuv420], 16..=4096)];
    machine.codecs.encoders.push(EncoderRow::plugin("plugin:mine".parse().unwrap(), row, H264));
    machine
}

#[test]
fn a_plugin_is_scored_as_a_built_in_codec_is() {
    let on_cuda = PluginRow { api: Some(HardwareApi::Cuda), vendors: &[Vendor::Nvidia], score: 90 };
    let job = |machine: &Machine| {
        try_plan(&hdr_4k(), machine, &settings(|settings| settings.color = ColorTarget::Sdr), MP4)
            .unwrap()
    };
    let mut machine = with_plugin(linux([nvidia()]), on_cuda);
    let plan = job(&machine);
    assert_eq!(summary(&plan), "nvdec semaphore gpu plugin:mine");
    assert_eq!(
        terms(&plan, "plugin:mine"),
        ["base", "made for this vendor", "4K or more", "takes the filters' frames on the GPU"]
    );

    machine.gpus[0].free_memory = Some(GIB / 2);
    assert!(terms(&job(&machine), "plugin:mine").contains(&"tight GPU memory"));
    assert_eq!(
        job(&with_plugin(linux([intel()]), on_cuda)).route.encoder.unwrap().encoder,
        Encoder::Qsv
    );
}
