//! Size, shape and orientation.

use crate::folder::{Folder, fields, pattern, psnr};

#[test]
fn every_orientation_comes_out_as_a_player_shows_it() {
    let folder = Folder::with(&format!("{} -pix_fmt yuv444p in.mp4", pattern("96x64", 0.08)));
    let matrices = [
        [0, 1, -1, 0],
        [-1, 0, 0, -1],
        [0, -1, 1, 0],
        [-1, 0, 0, 1],
        [1, 0, 0, -1],
        [0, 1, 1, 0],
        [0, -1, -1, 0],
    ];

    for matrix in matrices {
        folder.set_display_matrix("in.mp4", matrix);
        for filters in ["cpu", "gpu"] {
            folder.convert(&format!("in.mp4 out.mkv --codec ffv1 --filters {filters}"));
            assert_eq!(
                folder.checksums("out.mkv"),
                folder.checksums("in.mp4"),
                "{matrix:?} on the {filters}"
            );
        }
    }
}

#[test]
fn a_named_size_turns_with_a_portrait_video() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("640x360", 0.04)));
    folder.set_display_matrix("in.mp4", [0, 1, -1, 0]);
    folder.convert("in.mp4 out.mp4 --size 180p");
    assert_eq!(
        fields(&folder.stream("out.mp4", "v"), "width height side_data_list"),
        "180 320 null"
    );
}

#[test]
fn pixels_become_square_and_odd_sizes_even() {
    let folder = Folder::with(&format!("{} -vf setsar=32/27 wide.mkv", pattern("720x480", 0.04)));
    folder.ffmpeg("-f lavfi -i testsrc=s=161x121:d=0.04 -pix_fmt yuv420p -c:v ffv1 odd.mkv");

    for (input, expected) in [("wide.mkv", "854 480 1:1"), ("odd.mkv", "162 122 1:1")] {
        folder.convert(&format!("{input} out.mp4 --effort fast"));
        assert_eq!(
            fields(&folder.stream("out.mp4", "v"), "width height sample_aspect_ratio"),
            expected
        );
    }
}

#[test]
fn scaling_agrees_with_another_lanczos() {
    let plain = "--picture fast --scaler lanczos"; // Without anti-ringing, as libswscale is.
    let folder = Folder::with(&format!("{} -c:v ffv1 in.mkv", pattern("320x180", 0.08)));
    for (width, height) in [(128, 72), (736, 414)] {
        folder.convert(&format!("in.mkv out.mkv --size {width}x{height} --codec ffv1 {plain}"));
        let theirs = folder.pixels(
            "in.mkv",
            &format!("extractplanes=y,scale={width}:{height}:flags=lanczos+accurate_rnd"),
        );
        let decibels = psnr(&folder.pixels("out.mkv", "extractplanes=y"), &theirs);
        assert!(decibels > 48.0, "{width}x{height}: {decibels:.1} dB");
    }
}

#[test]
fn a_change_of_size_in_mid_stream_loses_no_frame() {
    let folder = Folder::with(&format!("{} small.h264", pattern("160x90", 0.2)));
    folder.ffmpeg(&format!("{} -pix_fmt yuv422p10le large.h264", pattern("320x180", 0.2)));
    std::fs::write(
        folder.path("in.h264"),
        [folder.read("small.h264"), folder.read("large.h264")].concat(),
    )
    .unwrap();

    for (options, size) in
        [("--filters gpu --size 240x240", "240 136"), ("--hwaccel off", "160 90")]
    {
        folder.convert(&format!("in.h264 out.mkv --codec ffv1 {options}"));
        let sizes: Vec<_> =
            folder.frames("out.mkv").iter().map(|frame| fields(frame, "width height")).collect();
        assert_eq!(sizes, [size; 10]);

        let [ours, theirs] = ["out.mkv", "large.h264"]
            .map(|name| folder.pixels(name, "scale=40:22:flags=area,format=gray"));
        assert!(psnr(&ours[ours.len() / 2..], &theirs) > 35.0);
    }

    let report = folder.convert("in.h264 out.mp4 --hwaccel off");
    assert_eq!(fields(&report["fallbacks"][0], "what frame"), "filters none -> cpu 5");
}

#[test]
fn a_change_of_shape_in_mid_stream_gets_black_bars() {
    let folder = Folder::new();
    let parts = [("160x90", "1"), ("160x90", "3/4"), ("320x90", "1"), ("120x90", "4/3")].map(
        |(size, aspect)| {
            folder.ffmpeg(&format!(
                "-f lavfi -i color=white:s={size}:d=0.04 -vf setsar={aspect} -f h264 -"
            ))
        },
    );
    folder.write("in.h264", parts.concat());

    for options in ["", "--filters gpu --depth 10", "--filters cpu --rotate 90"] {
        folder.convert(&format!("in.h264 out.mkv --codec ffv1 --hwaccel off {options}"));
        let turn = if options.contains("rotate") { "transpose=cclock," } else { "" };
        let pixels = folder.pixels("out.mkv", &format!("{turn}format=gray"));
        assert!(pixels.iter().all(|&value| value <= 1 || value >= 254), "{options}");

        let white = |frame: &[u8]| {
            let column = (0..90).filter(|y| frame[y * 160 + 80] > 128).count();
            (frame[45 * 160..][..160].iter().filter(|&&value| value > 128).count(), column)
        };
        let sizes: Vec<_> = pixels.chunks(160 * 90).map(white).collect();
        assert_eq!(sizes, [(160, 90), (120, 90), (160, 46), (160, 90)], "{options}");
    }
}

#[test]
fn a_change_of_colour_tags_in_mid_stream_changes_no_colour() {
    let folder = Folder::new();
    let tags = [("bt709", "bt709", "tv"), ("bt601", "smpte170m", "tv"), ("bt709", "bt709", "pc")];
    let parts = tags.map(|(matrix, name, range)| {
        folder.ffmpeg(&format!(
            "-f lavfi -i color=0x30c040:s=64x48:d=0.04,format=rgb24 \
             -vf scale=out_color_matrix={matrix}:out_range={range},format=yuv420p -colorspace {name} \
             -color_range {range} -color_primaries bt709 -color_trc bt709 -qp 0 -f h264 -"
        ))
    });
    folder.write("in.h264", parts.concat());

    folder.convert("in.h264 out.mkv --codec ffv1 --hwaccel off");
    let colours = folder.pixels("out.mkv", "scale=1:1:in_color_matrix=bt709,format=rgb24");
    assert!(psnr(&colours, &[0x30, 0xc0, 0x40].repeat(3)) > 40.0, "{colours:?}");
}
