//! Where the encoders in kernels stand among the others. Both follow one rule, which most tests show for H.264.

use crate::machines::*;
use crate::routes::{failing, summary};
use framestay_core::color::Color;
use framestay_core::plan::*;
use framestay_core::settings::*;

/// A card for data centres, whose NVENC does not open.
fn without_nvenc(free_memory: u64) -> Machine {
    let card = Gpu { free_memory: Some(free_memory), ..nvidia() };
    failing(linux([card]), &[Part::Encoder(Encoder::Nvenc, Some(0))])
}

fn plain(source: &SourceInfo, machine: &Machine, change: impl FnOnce(&mut Settings)) -> Plan {
    try_plan(source, machine, &settings(change), MP4).unwrap()
}

fn encoder(plan: &Plan) -> Encoder {
    plan.route.encoder.as_ref().unwrap().encoder
}

#[test]
fn it_is_the_default_on_a_discrete_gpu_without_a_working_encoder_and_x264_is_below_it() {
    let broken = failing(without_nvenc(8 * GIB), &[Part::Encoder(Encoder::H264Gpu, Some(0))]);
    for (machine, expected) in [
        (without_nvenc(8 * GIB), Encoder::H264Gpu),
        (linux([nvidia()]), Encoder::Nvenc),
        (linux([gpu(Vendor::Amd, GpuKind::Discrete)]), Encoder::Amf),
        (linux([gpu(Vendor::Other, GpuKind::Integrated)]), Encoder::X264),
        (linux([gpu(Vendor::Other, GpuKind::Software)]), Encoder::X264),
        (without_nvenc(GIB / 2), Encoder::X264),
        (broken, Encoder::X264),
    ] {
        assert_eq!(encoder(&plain(&sdr_hd(), &machine, |_| ())), expected, "{:?}", machine.gpus);
    }
}

#[test]
fn it_takes_nvdec_s_frames_as_they_are_and_a_software_decoder_s_too() {
    let machine = without_nvenc(8 * GIB);
    assert_eq!(summary(&plain(&sdr_hd(), &machine, |_| ())), "nvdec semaphore none h264-gpu");
    let theora = video("theora", 1920, 1080, 8, Color::BT709);
    assert_eq!(summary(&plain(&theora, &machine, |_| ())), "software staging none h264-gpu");
}

#[test]
fn x264_keeps_short_jobs_the_best_effort_and_lossless_ones_and_that_is_no_step_down() {
    let machine = without_nvenc(8 * GIB);
    let of_length = |frames| SourceInfo { frames: Some(frames), ..sdr_hd() };
    assert_eq!(encoder(&plain(&of_length(100), &machine, |_| ())), Encoder::H264Gpu);
    for plan in [
        plain(&of_length(10), &machine, |_| ()),
        plain(&of_length(100), &Machine { cores: 64, ..machine.clone() }, |_| ()),
        plain(&sdr_hd(), &machine, |settings| settings.effort = Effort::Best),
        plain(&sdr_hd(), &machine, |settings| settings.rate = Some(Rate::Crf(0.0))),
        plain(&sdr_hd(), &machine, |settings| settings.hwaccel = Hwaccel::Off),
    ] {
        assert_eq!(encoder(&plan), Encoder::X264);
        assert!(plan.step_downs.iter().all(|step| step.from.name() != "h264-gpu"));
    }
}

#[test]
fn it_is_not_missed_where_nvenc_works_and_is_taken_for_a_short_job_that_demands_hardware() {
    let without_vulkan = linux([Gpu { kernels: Err("no loader".into()), ..nvidia() }]);
    let plan = plain(&sdr_hd(), &without_vulkan, |_| ());
    assert_eq!((encoder(&plan), plan.step_downs), (Encoder::Nvenc, Vec::new()));

    let short = SourceInfo { frames: Some(10), ..sdr_hd() };
    let demanding =
        plain(&short, &without_nvenc(8 * GIB), |settings| settings.hwaccel = Hwaccel::On);
    assert_eq!(encoder(&demanding), Encoder::H264Gpu);
}

#[test]
fn when_it_is_named_it_takes_any_gpu_and_effort_but_refuses_what_it_cannot_write() {
    let machine = linux([gpu(Vendor::Other, GpuKind::Software)]);
    let named = |source: &SourceInfo, change: fn(&mut Settings)| {
        let mut settings = settings(change);
        settings.encoder = Some(Encoder::H264Gpu);
        try_plan(source, &machine, &settings, MP4).map_err(|error| error.to_string())
    };
    let short = SourceInfo { frames: Some(1), ..sdr_hd() };
    assert_eq!(
        encoder(&named(&short, |settings| settings.effort = Effort::Best).unwrap()),
        Encoder::H264Gpu
    );

    let lossless = named(&sdr_hd(), |settings| settings.rate = Some(Rate::Crf(0.0)));
    assert!(lossless.unwrap_err().contains("without loss"));
    assert!(named(&hdr_4k(), |_| ()).unwrap_err().contains("10-bit"));
    for (width, height) in [(8194, 64), (8192, 8192)] {
        let refusal = named(&video("hevc", width, height, 8, Color::BT709), |_| ()).unwrap_err();
        assert!(refusal.contains("8192"), "{refusal}");
    }
}

#[test]
fn its_lanes_follow_the_decoders_work_and_a_smaller_card_has_fewer() {
    let count = |source: &SourceInfo, free_memory| {
        let machine = without_nvenc(free_memory);
        let route = try_plan(source, &machine, &to_sdr_1080p(|_| ()), MP4).unwrap().route;
        lanes(source, &route, &machine, &[LaneDevice { gpu: 0, engines: 7 }], Load::Balanced, None)
            .len()
    };
    assert_eq!(count(&hdr_4k(), 80 * GIB), 7);
    assert_eq!([80, 8, 3].map(|gibibytes| count(&sdr_hd(), gibibytes * GIB)), [4, 3, 1]);
}

#[test]
fn hdr_goes_to_hevc_gpu_by_the_same_rule_and_x265_is_below_it() {
    let machine = without_nvenc(24 * GIB);
    assert_eq!(summary(&plain(&hdr_4k(), &machine, |_| ())), "nvdec semaphore none hevc-gpu");
    assert_eq!(encoder(&plain(&hdr_4k(), &linux([nvidia()]), |_| ())), Encoder::Nvenc);

    let broken = failing(machine.clone(), &[Part::Encoder(Encoder::HevcGpu, Some(0))]);
    for plan in [
        plain(&hdr_4k(), &broken, |_| ()),
        plain(&hdr_4k(), &without_nvenc(4 * GIB), |_| ()),
        plain(&hdr_4k(), &linux([gpu(Vendor::Other, GpuKind::Integrated)]), |_| ()),
        plain(&SourceInfo { frames: Some(1), ..hdr_4k() }, &machine, |_| ()),
        plain(&hdr_4k(), &machine, |settings| settings.effort = Effort::Best),
        plain(&hdr_4k(), &machine, |settings| settings.depth = Some(12)),
    ] {
        assert_eq!(encoder(&plan), Encoder::X265);
    }
}

#[test]
fn hevc_gpu_has_two_lanes_at_4k_and_one_on_a_smaller_card() {
    let count = |size: Option<&str>, gibibytes| {
        let machine = without_nvenc(gibibytes * GIB);
        let route = plain(&hdr_4k(), &machine, |settings| {
            settings.size = size.map(|size| size.parse().unwrap())
        })
        .route;
        assert_eq!(route.encoder.as_ref().unwrap().encoder, Encoder::HevcGpu);
        let devices = [LaneDevice { gpu: 0, engines: 7 }];
        lanes(&hdr_4k(), &route, &machine, &devices, Load::Balanced, None).len()
    };
    assert_eq!([80, 16, 10].map(|gibibytes| count(None, gibibytes)), [2, 1, 1]);
    assert_eq!(count(Some("1080p"), 80), 3);
}
