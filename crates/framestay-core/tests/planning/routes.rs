//! Which decoder, bridge, filters and encoder a job gets.

use crate::machines::*;
use framestay_core::codec::{Codec, Container};
use framestay_core::color::{Color, HdrMetadata, Range};
use framestay_core::pixel::{Chroma, Packing};
use framestay_core::plan::*;
use framestay_core::settings::*;

const NO_GPU_ENCODERS: [Part; 2] =
    [Part::Encoder(Encoder::Nvenc, Some(0)), Part::Encoder(Encoder::H264Gpu, Some(0))];

/// Decoder, bridge, filters and encoder, as in "nvdec semaphore gpu nvenc".
pub fn summary(plan: &Plan) -> String {
    let route = &plan.route;
    let encoder = route.encoder.as_ref().map_or("none", |setup| setup.encoder.name());
    format!(
        "{} {} {} {encoder}",
        route.decoder.map_or("none", |setup| setup.decoder.name()),
        route.bridge.map_or("none", Bridge::name),
        route.filters.name()
    )
}

fn main_job(machine: &Machine) -> Plan {
    try_plan(&hdr_4k(), machine, &to_sdr_1080p(|_| ()), MP4).unwrap()
}

fn transcode(source: &SourceInfo, machine: &Machine) -> Plan {
    try_plan(source, machine, &Settings::default(), MP4).unwrap()
}

fn reasons(plan: &Plan) -> String {
    plan.step_downs.iter().map(|step| format!("{}: {}\n", step.from.name(), step.reason)).collect()
}

pub fn failing(mut machine: Machine, parts: &[Part]) -> Machine {
    machine.failures.extend(parts.iter().map(|&part| Failure { part, reason: "it broke".into() }));
    machine
}

#[test]
fn each_kind_of_machine_gets_its_own_hardware() {
    let amd = || gpu(Vendor::Amd, GpuKind::Discrete);
    let cases = [
        (linux([nvidia()]), "nvdec semaphore gpu nvenc"),
        (linux([intel()]), "vaapi staging gpu qsv"),
        (linux([amd()]), "vaapi staging gpu amf"),
        (machine(Platform::Windows, [amd()]), "d3d11va staging gpu amf"),
        (
            machine(Platform::Windows, [gpu(Vendor::Other, GpuKind::Integrated)]),
            "d3d11va staging gpu x264",
        ),
        (
            machine(Platform::MacOs, [gpu(Vendor::Apple, GpuKind::Integrated)]),
            "videotoolbox staging gpu videotoolbox",
        ),
        (linux([]), "software none cpu x264"),
    ];
    for (machine, expected) in cases {
        let plan = main_job(&machine);
        assert_eq!(summary(&plan), expected);
        // These GPUs have no bridge for surfaces, which is the only step down.
        let has_surfaces = expected.contains("staging");
        let rungs = Vec::from_iter(plan.step_downs.iter().map(|step| step.from.rung()));
        assert_eq!(!rungs.is_empty(), has_surfaces, "{}", reasons(&plan));
        assert!(rungs.iter().all(|rung| rung.is_some_and(is_for_surfaces)), "{}", reasons(&plan));
    }
}

#[test]
fn a_software_adapter_is_taken_only_when_asked_for() {
    let machine = linux([gpu(Vendor::Other, GpuKind::Software)]);
    let forced = to_sdr_1080p(|settings| settings.filters = FilterChoice::Gpu);
    assert_eq!(summary(&main_job(&machine)), "software none cpu x264");
    assert_eq!(
        summary(&try_plan(&hdr_4k(), &machine, &forced, MP4).unwrap()),
        "software staging gpu x264"
    );
}

#[test]
fn a_plain_transcode_runs_no_filters_and_no_bridge() {
    assert_eq!(summary(&transcode(&sdr_hd(), &linux([nvidia()]))), "nvdec none none nvenc");
    assert_eq!(summary(&transcode(&hdr_4k(), &linux([]))), "software none none x265");
}

#[test]
fn what_fails_to_open_gives_way_to_the_next_with_its_reason() {
    let broken = [NO_GPU_ENCODERS[0], NO_GPU_ENCODERS[1], Part::Bridge(Bridge::Semaphore)];
    let plan = main_job(&failing(linux([nvidia()]), &broken));
    assert_eq!(summary(&plan), "nvdec cpu-wait gpu x264");
    assert_eq!(reasons(&plan), "semaphore: it broke\nnvenc: it broke\nh264-gpu: it broke\n");
    assert_eq!(plan.route.target.format.pixel.packing, Packing::Planar);
}

#[test]
fn the_ladder_follows_what_the_driver_shares() {
    let with = |kernels| summary(&main_job(&linux([Gpu { kernels, ..nvidia() }])));
    assert_eq!(with(Ok(Sharing::Memory)), "nvdec cpu-wait gpu nvenc");
    assert_eq!(with(Ok(Sharing::Nothing)), "nvdec staging gpu nvenc");
    assert_eq!(with(Err("no Vulkan".into())), "nvdec staging cpu nvenc");
}

#[test]
fn streams_beyond_the_hardware_are_decoded_in_software_and_say_so() {
    let mut chroma_422 = hdr_4k();
    chroma_422.format.pixel.chroma = Chroma::Yuv422;
    let cases = [
        (video("h264", 1920, 1080, 10, Color::BT709), "10-bit 4:2:0 h264"),
        (video("h264", 5120, 1440, 8, Color::BT709), "not 5120x1440"),
        (video("dnxhd", 1920, 1080, 8, Color::BT709), "does not decode dnxhd"),
        (video("vp9", 321, 241, 8, Color::BT709), "odd size"),
        (chroma_422, "10-bit 4:2:2 hevc"),
    ];
    for (source, reason) in cases {
        let plan = transcode(&source, &linux([nvidia()]));
        assert_eq!(plan.route.decoder.unwrap().decoder, Decoder::Software);
        assert!(reasons(&plan).contains(reason), "{}", reasons(&plan));
    }
}

#[test]
fn a_strong_cpu_wins_on_small_or_short_video_but_not_on_4k() {
    let weak = failing(linux([nvidia()]), &NO_GPU_ENCODERS);
    let strong = Machine { cores: 16, ..weak.clone() };
    let short = |source| SourceInfo { frames: Some(30), ..source };
    let small = video("h264", 640, 360, 8, Color::BT709);
    let decoder =
        |source: &SourceInfo, machine| transcode(source, machine).route.decoder.unwrap().decoder;

    assert_eq!(decoder(&small, &strong), Decoder::Software);
    assert_eq!(decoder(&short(sdr_hd()), &strong), Decoder::Software);
    assert_eq!(decoder(&sdr_hd(), &strong), Decoder::Nvdec);
    assert_eq!(decoder(&short(hdr_4k()), &strong), Decoder::Nvdec);
    assert_eq!(decoder(&small, &weak), Decoder::Nvdec);

    let demanded = settings(|settings| settings.hwaccel = Hwaccel::On);
    assert_eq!(
        try_plan(&small, &strong, &demanded, MP4).unwrap().route.decoder.unwrap().decoder,
        Decoder::Nvdec
    );
}

#[test]
fn tight_memory_moves_the_job_to_the_other_card_and_none_to_the_cpu() {
    let with_free = |bytes| Gpu { free_memory: Some(bytes), ..nvidia() };
    let route = main_job(&linux([with_free(GIB), nvidia()])).route;
    assert_eq!(
        (route.decoder_gpu(), route.filters, route.encoder.unwrap().gpu),
        (Some(1), Filters::Gpu(1), Some(1))
    );

    let plan = main_job(&linux([with_free(0)]));
    assert_eq!(summary(&plan), "software none cpu x264");
    assert_eq!(reasons(&plan).matches("GPU memory").count(), 4);
}

#[test]
fn a_copy_between_gpus_costs_and_so_does_one_to_the_display() {
    let laptop = linux([Gpu { drives_display: true, ..intel() }, nvidia()]);
    let plan = main_job(&laptop);
    let vaapi = plan.ranking[0].iter().find(|candidate| candidate.part.name() == "vaapi").unwrap();
    assert_eq!(summary(&plan), "nvdec semaphore gpu nvenc");
    assert!(vaapi.verdict.as_ref().unwrap().terms.contains(&("copy between two GPUs", -25)));

    let twins = linux([nvidia(), Gpu { drives_display: true, ..nvidia() }]);
    let shown =
        try_plan(&hdr_4k(), &twins, &to_sdr_1080p(|_| ()), SinkKind::Screen { is_hdr: false })
            .unwrap()
            .route;
    assert_eq!((shown.decoder_gpu(), shown.filters), (Some(1), Filters::Gpu(1)));
    assert_eq!(main_job(&twins).route.filters, Filters::Gpu(0));
}

#[test]
fn vulkan_video_decodes_only_when_forced() {
    let machine = linux([gpu(Vendor::Other, GpuKind::Discrete)]);
    let forced = settings(|settings| settings.decoder = Some(Decoder::Vulkan));
    assert_eq!(transcode(&hdr_4k(), &machine).route.decoder.unwrap().decoder, Decoder::Software);
    assert_eq!(
        try_plan(&hdr_4k(), &machine, &forced, MP4).unwrap().route.decoder.unwrap().decoder,
        Decoder::Vulkan
    );
}

#[test]
fn every_rung_from_cuda_can_be_forced_even_where_no_filter_is_needed() {
    let machine = failing(linux([nvidia()]), &[Part::Encoder(Encoder::Nvenc, Some(0))]);
    for &bridge in Bridge::ALL.iter().filter(|&&bridge| !is_for_surfaces(bridge)) {
        let forced = settings(|settings| settings.bridge = Some(bridge));
        assert_eq!(try_plan(&sdr_hd(), &machine, &forced, MP4).unwrap().route.bridge, Some(bridge));
    }
}

#[test]
fn a_forced_choice_fails_rather_than_step_down() {
    let broken = failing(linux([nvidia()]), &[Part::Encoder(Encoder::Nvenc, Some(0))]);
    let emulated = linux([gpu(Vendor::Other, GpuKind::Software)]);
    let cases = [
        (
            &emulated,
            to_sdr_1080p(|settings| settings.bridge = Some(Bridge::CpuWait)),
            "not an NVIDIA",
        ),
        (&broken, to_sdr_1080p(|settings| settings.encoder = Some(Encoder::Nvenc)), "it broke"),
        (
            &linux([intel()]),
            to_sdr_1080p(|settings| settings.decoder = Some(Decoder::Nvdec)),
            "no NVIDIA GPU",
        ),
        (
            &linux([intel()]),
            to_sdr_1080p(|settings| settings.bridge = Some(Bridge::Semaphore)),
            "not an NVIDIA",
        ),
        (
            &linux([]),
            to_sdr_1080p(|settings| settings.filters = FilterChoice::Gpu),
            "Vulkan driver",
        ),
        (&linux([]), to_sdr_1080p(|settings| settings.hwaccel = Hwaccel::On), "hwaccel is on"),
    ];
    for (machine, settings, reason) in cases {
        let error = try_plan(&hdr_4k(), machine, &settings, MP4).unwrap_err();
        assert!(matches!(&error, PlanError::Unavailable(text) if text.contains(reason)), "{error}");
    }
}

#[test]
fn hwaccel_off_leaves_the_gpu_filters_on() {
    let off = to_sdr_1080p(|settings| settings.hwaccel = Hwaccel::Off);
    assert_eq!(
        summary(&try_plan(&hdr_4k(), &linux([nvidia()]), &off, MP4).unwrap()),
        "software staging gpu x264"
    );
}

#[test]
fn an_encoder_that_ffmpeg_lacks_is_named() {
    let mut machine = linux([]);
    machine.ffmpeg.encoders.retain(|encoder| encoder.name != "libx265");
    let error = try_plan(&hdr_4k(), &machine, &Settings::default(), MP4).unwrap_err();
    assert!(error.to_string().contains("built without libx265"), "{error}");
}

#[test]
fn the_output_follows_source_container_and_codec() {
    let target = |source: &SourceInfo, container, codec| {
        let settings = settings(|settings| settings.codec = codec);
        let target =
            Target::new(source, Request { settings: &settings, sink: SinkKind::File(container) })
                .unwrap();
        format!(
            "{} {} {} {}",
            target.codec, target.format.size, target.format.pixel, target.format.color.range
        )
    };
    let deep_full_odd = video("vp9", 321, 241, 12, Color { range: Range::Full, ..Color::BT709 });

    assert_eq!(target(&hdr_4k(), Container::Mov, None), "hevc 3840x2160 10-bit 4:2:0 limited");
    assert_eq!(target(&deep_full_odd, Container::Mp4, None), "h264 322x242 8-bit 4:2:0 full");
    assert_eq!(target(&deep_full_odd, Container::Webm, None), "vp9 321x241 10-bit 4:2:0 full");
    assert_eq!(
        target(&deep_full_odd, Container::Mkv, Some(Codec::Ffv1)),
        "ffv1 321x241 12-bit 4:2:0 full"
    );
    assert_eq!(
        target(&deep_full_odd, Container::Mov, Some(Codec::Prores)),
        "prores 322x241 10-bit 4:2:2 limited"
    );
}

#[test]
fn hdr_metadata_goes_only_with_hdr() {
    assert_eq!(transcode(&hdr_4k(), &linux([])).route.target.hdr, hdr_4k().hdr);
    assert_eq!(main_job(&linux([])).route.target.hdr, HdrMetadata::default());
}

#[test]
fn impossible_requests_are_told_from_missing_hardware() {
    let cases = [
        (settings(|settings| settings.codec = Some(Codec::Prores)), "use .mov, .mkv or .mxf"),
        (settings(|settings| settings.depth = Some(12)), "12-bit 4:2:0 h264"),
        (settings(|settings| settings.depth = Some(9)), "8, 10 or 12"),
        (settings(|settings| settings.rate = Some(Rate::Crf(52.0))), "from 0 to 51"),
        (settings(|settings| settings.rate = Some(Rate::Crf(f32::NAN))), "from 0 to 51"),
        (settings(|settings| settings.rate = Some(Rate::Bitrate(Bitrate(8)))), "from 1k"),
        (
            settings(|settings| {
                (settings.codec, settings.encoder) = (Some(Codec::Av1), Some(Encoder::X264))
            }),
            "not write av1",
        ),
        (
            settings(|settings| {
                (settings.hwaccel, settings.decoder) = (Hwaccel::Off, Some(Decoder::Nvdec))
            }),
            "hwaccel is off",
        ),
    ];
    for (settings, reason) in cases {
        let error = try_plan(&sdr_hd(), &linux([nvidia()]), &settings, MP4).unwrap_err();
        assert!(matches!(&error, PlanError::Impossible(text) if text.contains(reason)), "{error}");
    }
}

#[test]
fn every_name_has_one_row() {
    assert_eq!(DECODERS.iter().map(|row| row.decoder).collect::<Vec<_>>(), Decoder::ALL);
    assert_eq!(ENCODERS.iter().map(|row| row.encoder).collect::<Vec<_>>(), Encoder::ALL);
}
