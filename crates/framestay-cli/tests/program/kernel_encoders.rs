//! The encoders `h264-gpu` and `hevc-gpu` in whole jobs. Their own crates compare them with decoders and with their
//! references.

use crate::folder::{Folder, HDR10, fields, number, pattern, psnr};

const ENCODERS: [&str; 2] = ["h264-gpu", "hevc-gpu"];

fn on_gpu(encoder: &str) -> String {
    format!("--encoder {encoder} --decoder software")
}

fn likeness(folder: &Folder, name: &str) -> f64 {
    psnr(&folder.pixels(name, "null"), &folder.pixels("in.mkv", "null"))
}

#[test]
fn every_container_has_the_size_the_colours_and_each_frame_at_its_own_time() {
    let tags = "setparams=color_primaries=bt470bg:color_trc=smpte170m:colorspace=bt470bg:range=pc";
    let uneven = "settb=1/1000,setpts=N*N+30*N -fps_mode passthrough -enc_time_base 1/1000";
    let folder =
        Folder::with(&format!("{} -vf {tags},{uneven} -c:v ffv1 in.mkv", pattern("70x38", 1.2)));
    for encoder in ENCODERS {
        let on_gpu = on_gpu(encoder);
        for name in ["out.mp4", "out.mov", "out.mkv"] {
            let report = folder.convert(&format!("in.mkv {name} {on_gpu} --crf 15"));
            assert_eq!(fields(&report, "encoder warnings"), format!("{encoder} []"));
            assert_eq!(report["pixel_bytes"]["to_host"], 0);

            let facts = "width height color_primaries color_transfer color_space color_range";
            assert_eq!(
                fields(&folder.stream(name, "v"), facts),
                fields(&folder.stream("in.mkv", "v"), facts)
            );
            assert_eq!(folder.times(name), folder.times("in.mkv"));
        }
    }
}

#[test]
fn a_crf_gives_about_x264_s_quality_and_a_bitrate_is_met() {
    let scene = "-f lavfi -i mandelbrot=s=192x112:r=25,noise=alls=3:allf=t -t 2 -pix_fmt yuv420p";
    let folder = Folder::with(&format!("{scene} -c:v ffv1 in.mkv"));
    for encoder in ENCODERS {
        let on_gpu = on_gpu(encoder);
        for crf in [18, 28] {
            folder.convert(&format!("in.mkv ours.mp4 {on_gpu} --crf {crf}"));
            folder.convert(&format!("in.mkv theirs.mp4 --encoder x264 --effort fast --crf {crf}"));
            let [ours, theirs] = ["ours.mp4", "theirs.mp4"].map(|name| likeness(&folder, name));
            assert!((ours - theirs).abs() < 1.5, "{ours} against {theirs} at {crf} by {encoder}");
        }
        folder.convert(&format!("in.mkv out.mp4 {on_gpu} --bitrate 200k"));
        let bitrate = number(&folder.stream("out.mp4", "v")["bit_rate"]);
        assert!((190e3..210e3).contains(&bitrate), "{bitrate} by {encoder}");
    }
}

#[test]
fn segments_join_and_no_bridge_or_number_of_lanes_changes_a_byte() {
    let folder =
        Folder::with(&format!("{} -g 10 -c:v libx264 -crf 5 in.mkv", pattern("96x64", 2.4)));
    for encoder in ENCODERS {
        let on_gpu = on_gpu(encoder);
        let made = |options: &str| {
            let report = folder.convert(&format!(
                "in.mkv out.mp4 {on_gpu} --crf 15 --segment-seconds 0.8 {options}"
            ));
            assert_eq!(report["segments"]["total"], 3);
            folder.listing("out.mp4")
        };
        assert_eq!(made("--lanes 1"), made("--lanes 3 --bridge copy"));
        folder.assert_decodes_quietly("out.mp4");
        assert_eq!(folder.times("out.mp4"), folder.times("in.mkv"));
        assert!(likeness(&folder, "out.mp4") > 36.0);
    }
}

#[test]
fn a_single_frame_is_a_video_too() {
    let folder = Folder::with(&format!("{} -frames:v 1 -c:v ffv1 in.mkv", pattern("64x48", 1.0)));
    for encoder in ENCODERS {
        let on_gpu = on_gpu(encoder);
        folder.convert(&format!("in.mkv out.mp4 {on_gpu} --crf 15"));
        assert_eq!(folder.times("out.mp4"), [0]);
        assert!(likeness(&folder, "out.mp4") > 33.0);
    }
}

#[test]
fn hdr10_stays_main_10_in_hvc1_with_its_metadata() {
    let folder = Folder::with(&format!("{} {HDR10} in.mkv", pattern("192x108", 0.8)));
    let report = folder.convert(&format!("in.mkv out.mp4 {} --crf 12", on_gpu("hevc-gpu")));
    assert_eq!(fields(&report, "encoder warnings"), "hevc-gpu []");
    assert_eq!(report["pixel_bytes"]["to_host"], 0);
    assert_eq!(
        fields(
            &folder.stream("out.mp4", "v"),
            "codec_tag_string profile level pix_fmt color_transfer"
        ),
        "hvc1 Main 10 60 yuv420p10le smpte2084"
    );

    let metadata = |name| folder.json(&format!("probe {name}"))["video"]["hdr_metadata"].take();
    assert!(metadata("in.mkv").to_string().contains("1500"));
    assert_eq!(metadata("out.mp4"), metadata("in.mkv"));
    let [ours, source] = ["out.mp4", "in.mkv"].map(|name| folder.pixels(name, "format=yuv420p"));
    assert!(psnr(&ours, &source) > 38.0);
}
