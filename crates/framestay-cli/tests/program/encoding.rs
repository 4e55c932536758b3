//! Codecs, and the options that steer them.

use crate::folder::{Folder, NO_HARDWARE, fields, pattern, psnr};

#[test]
fn each_codec_depth_and_chroma_gives_the_picture_back() {
    let folder = Folder::with(&format!("{} -c:v ffv1 in.mkv", pattern("192x128", 0.2)));
    let cases = [
        ("out.mp4", "h264 yuv420p avc1"),
        ("out.webm", "vp9 yuv420p [0][0][0][0]"),
        ("out.mov --codec hevc", "hevc yuv420p hvc1"),
        ("out.mp4 --encoder x265 --depth 12 --chroma 422", "hevc yuv422p12le hvc1"),
        ("out.mp4 --depth 10 --chroma 444", "h264 yuv444p10le avc1"),
        ("out.mp4 --codec av1 --depth 10", "av1 yuv420p10le av01"),
        ("out.mov --codec prores", "prores yuv422p10le apcn"),
        ("out.mov --codec prores --effort fast", "prores yuv422p10le apcn"),
        ("out.mov --codec prores --chroma 444", "prores yuv444p12le ap4h"),
    ];

    for (options, expected) in cases {
        let output = options.split(' ').next().unwrap();
        assert_eq!(folder.convert(&format!("in.mkv {options} {NO_HARDWARE}"))["frames"], 5);
        assert_eq!(
            fields(&folder.stream(output, "v"), "codec_name pix_fmt codec_tag_string"),
            expected
        );
        let decibels =
            psnr(&folder.pixels(output, "format=gray"), &folder.pixels("in.mkv", "format=gray"));
        assert!(decibels > 30.0, "{options}: {decibels:.1} dB");
    }
}

#[test]
fn ffv1_keeps_every_sample() {
    for format in ["yuv420p", "yuv422p10le", "yuv444p12le"] {
        let folder = Folder::with(&format!(
            "-f lavfi -i testsrc=s=161x121:d=0.2 -pix_fmt {format} -c:v rawvideo in.nut"
        ));
        assert_eq!(folder.convert("in.nut out.mkv --codec ffv1")["filters"], "none");
        assert_eq!(folder.checksums("out.mkv"), folder.checksums("in.nut"), "{format}");
    }
}

#[test]
fn quality_and_rate_steer_every_lossy_encoder() {
    // SVT-AV1's rate control takes several seconds to settle.
    let folder = Folder::with(&format!(
        "{} -vf noise=alls=12:allf=t -c:v ffv1 in.mkv",
        pattern("128x96", 15.0)
    ));
    for codec in ["h264", "hevc", "vp9", "av1"] {
        let bytes = |option: &str| {
            folder.convert(&format!(
                "in.mkv out.mkv --codec {codec} --effort fast {option} {NO_HARDWARE}"
            ));
            folder.read("out.mkv").len()
        };
        assert!(bytes("--crf 15") > 2 * bytes("--crf 45"), "{codec}");

        for kilobits in [200.0, 600.0] {
            let actual = bytes(&format!("--bitrate {kilobits}k")) as f64 * 8.0 / 15_000.0;
            assert!(
                (0.6..1.6).contains(&(actual / kilobits)),
                "{codec}: {actual} for {kilobits} kb/s"
            );
        }
    }
}

#[test]
fn effort_chooses_x264s_preset() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("64x64", 0.08)));
    // x264 writes its settings into the stream.
    for (effort, setting) in [("fast", "subme=2"), ("balanced", "subme=7"), ("best", "subme=8")] {
        folder.convert(&format!("in.mp4 out.mp4 --effort {effort} {NO_HARDWARE}"));
        assert!(String::from_utf8_lossy(&folder.read("out.mp4")).contains(setting), "{effort}");
    }
}

#[test]
fn the_sources_keyframes_do_not_bind_the_encoder() {
    let folder = Folder::with(&format!("{} -g 1 in.mp4", pattern("64x64", 1.0)));
    folder.convert("in.mp4 out.mp4");
    assert_eq!(
        folder.frames("out.mp4").iter().filter(|frame| frame["pict_type"] == "I").count(),
        1
    );
}
