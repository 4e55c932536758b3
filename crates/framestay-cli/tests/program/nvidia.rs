//! What only an NVIDIA GPU can show. `scripts/test-nvidia` runs these.

use crate::animation::{animate, with_route};
use crate::folder::{Folder, HDR10, fields, pattern, psnr};
use serde_json::Value;

const TO_SDR: &str = "--size 360p --color sdr --codec ffv1 --depth 8";

/// More frames than there are slots, each different, so that a slot reused too early shows.
fn hdr_clip() -> Folder {
    Folder::with(&format!("{} {HDR10} in.mp4", pattern("1280x720", 4.0)))
}

fn fallback<'a>(report: &'a Value, what: &str) -> Option<&'a str> {
    report["fallbacks"].as_array().unwrap().iter().find(|fallback| fallback["what"] == what)?["why"]
        .as_str()
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_rung_gives_the_same_pixels_from_either_decoder() {
    let folder = hdr_clip();
    folder.convert(&format!("in.mp4 cpu.mkv {TO_SDR} --hwaccel off --filters cpu"));
    let source_bytes = 100 * 1280 * 720 * 3;
    let target_bytes = 100 * 640 * 360 * 3 / 2;
    let mut first = None;

    for decoder in ["nvdec", "software"] {
        for (bridge, shared) in
            [("semaphore", true), ("cpu-wait", true), ("staging", false), ("copy", false)]
        {
            let report = folder
                .convert(&format!("in.mp4 out.mkv {TO_SDR} --decoder {decoder} --bridge {bridge}"));
            assert_eq!(
                fields(&report, "frames decoder bridge filters"),
                format!("100 {decoder} {bridge} gpu")
            );

            let down = if decoder == "nvdec" && !shared { source_bytes } else { 0 };
            let up = if decoder == "nvdec" && shared { 0 } else { source_bytes };
            assert_eq!(
                fields(&report["pixel_bytes"], "to_host to_gpu"),
                format!("{} {up}", down + target_bytes)
            );

            let checksums = folder.checksums("out.mkv");
            assert!(
                *first.get_or_insert_with(|| checksums.clone()) == checksums,
                "{decoder} and {bridge}"
            );
        }
    }
    assert!(psnr(&folder.pixels("cpu.mkv", "null"), &folder.pixels("out.mkv", "null")) > 60.0);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_plugin_gives_and_takes_frames_on_the_card() {
    crate::plugins::check_frames_in_cuda(Folder::framestay);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvdec_gives_the_frames_of_software_decoding() {
    let x265 = "-c:v libx265 -x265-params log-level=error";
    let vp9 = "-c:v libvpx-vp9 -cpu-used 8";
    let streams = [
        ("1920x1080", "yuv420p", "-c:v libx264"),
        ("322x242", "yuv420p", "-c:v libx264 -refs 16 -bf 8"),
        ("640x362", "yuv420p", x265),
        ("640x360", "yuv420p10le", x265),
        ("640x360", "yuv420p12le", x265),
        ("640x360", "yuv444p", x265),
        ("321x241", "yuv444p10le", x265),
        ("640x360", "yuv420p", vp9),
        ("322x242", "yuv420p", vp9),
        ("640x360", "yuv420p10le", vp9),
    ];

    for (size, format, codec) in streams {
        let folder = Folder::with(&format!(
            "-f lavfi -i testsrc=s={size}:d=1.6 -pix_fmt {format} {codec} in.mkv"
        ));
        for bridge in ["staging", "copy", "semaphore"] {
            folder
                .convert(&format!("in.mkv out.mkv --codec ffv1 --decoder nvdec --bridge {bridge}"));
            assert!(
                folder.checksums("out.mkv") == folder.checksums("in.mkv"),
                "{size} {format} {codec}, {bridge}"
            );
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn no_pixel_reaches_the_host_before_the_encoder() {
    let report = hdr_clip().convert("in.mp4 --discard --size 360p --color sdr --hwaccel on");
    assert_eq!(
        fields(&report, "frames decoder bridge filters fallbacks"),
        "100 nvdec semaphore gpu []"
    );
    assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvenc_takes_cuda_frames_or_gives_way_to_x264_with_a_reason() {
    let folder = hdr_clip();
    let report = folder.convert("in.mp4 out.mp4 --size 360p --color sdr --decoder nvdec");
    assert_eq!(folder.frames("out.mp4").len(), 100);

    // Data-centre cards have no encoder.
    if folder.json("devices")["encoders"][0]["available"] == true {
        assert_eq!(
            (&report["encoder"], &report["pixel_bytes"]["to_host"]),
            (&"nvenc".into(), &0.into())
        );
    } else {
        assert_eq!(report["encoder"], "x264");
        assert!(
            fallback(&report, "encoder nvenc -> x264").unwrap().contains("h264_nvenc"),
            "{report}"
        );
        assert!(folder.fail("convert in.mp4 forced.mp4 --encoder nvenc", 1).contains("nvenc"));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_stream_that_nvdec_cannot_take_goes_to_software() {
    // The table rules out all but the last, which gets as far as the driver.
    let odd_vp9 = "-s 3839x2159 -c:v libvpx-vp9 -deadline realtime -cpu-used 8";
    for options in ["-pix_fmt yuv422p10le", odd_vp9, "-c:v libx264 -qp 0"] {
        let folder = Folder::with(&format!("{} {options} in.mp4", pattern("3840x2160", 0.2)));
        let report = folder.convert("in.mp4 out.mkv --codec ffv1");
        assert_eq!(folder.checksums("out.mkv"), folder.checksums("in.mp4"));
        assert_eq!(
            report["decoder"] == "software",
            fallback(&report, "decoder nvdec -> software").is_some(),
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuts_and_changes_of_size_work_on_nvdec() {
    let folder = Folder::with(&format!("{} -g 10 small.h264", pattern("320x180", 1.0)));
    folder.ffmpeg(&format!("{} -g 10 large.h264", pattern("640x360", 1.0)));
    std::fs::write(
        folder.path("in.h264"),
        [folder.read("small.h264"), folder.read("large.h264")].concat(),
    )
    .unwrap();

    let [hardware, software] = ["nvdec", "software"].map(|decoder| {
        folder.convert(&format!(
            "in.h264 out.mkv --codec ffv1 --size 270p --start 0.6 --duration 1 --decoder {decoder}"
        ));
        folder.checksums("out.mkv")
    });
    assert_eq!((hardware.len(), &hardware), (25, &software));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn with_cuda_but_no_vulkan_the_job_steps_down_and_names_the_remedy() {
    let folder = hdr_clip();
    let run = |arguments: &str| {
        let output = folder
            .framestay(arguments)
            .envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "none.json")))
            .output()
            .unwrap();
        assert!(output.status.success());
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };

    let said = run(&format!("convert in.mp4 out.mkv {TO_SDR} --hwaccel on"));
    assert!(
        said.contains("nvdec decoder -> staging bridge -> cpu filters")
            && said.contains("libvulkan1"),
        "{said}"
    );
    assert!(run("devices").contains("NVIDIA_DRIVER_CAPABILITIES"));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn steps_that_hold_neighbours_work_on_shared_memory() {
    let film = "-f lavfi -i testsrc2=s=720x480:r=24000/1001:d=2";
    let folder = Folder::with(&format!(
        "{film} -vf telecine,setfield=tff -flags +ildct -c:v libx264 -crf 10 in.mp4"
    ));

    for option in ["--deinterlace field --deband --start 0.5", "--detelecine"] {
        let frames = folder
            .convert(&format!("in.mp4 cpu.mkv --codec ffv1 {option} --hwaccel off --filters cpu"))
            ["frames"]
            .take();
        for bridge in ["semaphore", "cpu-wait"] {
            let report = folder.convert(&format!(
                "in.mp4 out.mkv --codec ffv1 {option} --decoder nvdec --bridge {bridge}"
            ));
            assert_eq!(
                fields(&report["pixel_bytes"], "to_host to_gpu"),
                format!("{} 0", frames.as_u64().unwrap() * 720 * 480 * 3 / 2)
            );
            assert!(
                psnr(&folder.pixels("cpu.mkv", "null"), &folder.pixels("out.mkv", "null")) > 60.0,
                "{option}, {bridge}"
            );
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_bitstreams_left_and_top_margins_are_cropped_from_nvdecs_frames() {
    let margins = "-bsf:v h264_metadata=crop_left=6:crop_top=10";
    let folder =
        Folder::with(&format!("{} -c:v libx264 {margins} in.h264", pattern("640x368", 0.4)));
    folder.convert("in.h264 software.mkv --codec ffv1 --hwaccel off");
    let report = folder.convert("in.h264 out.mkv --codec ffv1 --decoder nvdec");
    assert_eq!(fields(&report["output"], "width height"), "634 358");
    assert_eq!(folder.checksums("out.mkv"), folder.checksums("software.mkv"));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn lanes_on_nvdec_make_the_frames_of_one_segment() {
    let open_gops = HDR10.replace("log-level=error", "log-level=error:keyint=20:open-gop=1");
    let folder = Folder::with(&format!("{} {open_gops} in.mp4", pattern("1280x720", 12.0)));
    let [whole, cut] = ["60", "0.5"].map(|seconds| {
        let lanes = format!("--lanes 7 --segment-seconds {seconds}");
        let report = folder.convert(&format!("in.mp4 out.mkv {TO_SDR} --decoder nvdec {lanes}"));
        assert_eq!(fields(&report, "bridge fallbacks"), "semaphore []");
        (report["segments"]["lanes"].clone(), folder.listing("out.mkv"))
    });
    assert!(whole.0 == 1 && cut.0 == 7 && whole.1 == cut.1);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn prores_is_made_on_the_card_and_is_the_same_on_every_rung() {
    let folder = hdr_clip();
    let made = |options: &str| {
        let report = folder.convert(&format!("in.mp4 out.mov --color sdr --profile lt {options}"));
        assert_eq!(fields(&report, "encoder fallbacks"), "prores-gpu []");
        (fields(&report["pixel_bytes"], "to_host to_gpu"), folder.listing("out.mov"))
    };
    let (pixel_bytes, frames) = made("--decoder nvdec");
    folder.assert_decodes_quietly("out.mov");
    assert_eq!(pixel_bytes, "0 0");
    for bridge in ["cpu-wait", "staging", "copy"] {
        assert!(made(&format!("--decoder nvdec --bridge {bridge}")).1 == frames, "{bridge}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn prores_is_decoded_on_the_card_by_default() {
    let folder = Folder::with(&format!("{} -c:v prores_aw in.mov", pattern("1920x1080", 1.0)));
    let report = folder.convert("in.mov out.mov --size 720p --profile lt");
    assert_eq!(fields(&report, "decoder encoder fallbacks"), "prores-gpu prores-gpu []");
    assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn h264_and_hevc_are_made_on_the_card_and_are_the_same_from_either_decoder_and_on_every_rung() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("1280x720", 8.0)));
    for encoder in ["h264-gpu", "hevc-gpu"] {
        let made = |options: &str| {
            let report =
                folder.convert(&format!("in.mp4 out.mp4 --encoder {encoder} --lanes 1 {options}"));
            assert_eq!(fields(&report, "encoder fallbacks"), format!("{encoder} []"));
            (fields(&report["pixel_bytes"], "to_host to_gpu"), folder.listing("out.mp4"))
        };
        let (pixel_bytes, frames) = made("--decoder nvdec");
        folder.assert_decodes_quietly("out.mp4");
        assert_eq!(pixel_bytes, "0 0");
        for options in [
            "--decoder nvdec --bridge cpu-wait",
            "--decoder nvdec --bridge staging",
            "--decoder software",
        ] {
            assert!(made(options).1 == frames, "{options}");
        }
    }

    let folder = with_route();
    let report = animate(&folder, "-o out.mp4 --encoder h264-gpu --render-size 360p");
    assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0");
    folder.assert_decodes_quietly("out.mp4");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_animation_stays_on_the_gpu_and_no_frame_is_drawn_over_too_early() {
    let folder = with_route();
    let picture = "--render-size 720p --size 360p --color hdr10";
    let report = animate(&folder, &format!("-o out.mov --codec prores {picture}"));
    assert_eq!(fields(&report, "encoder fallbacks warnings"), "prores-gpu [] []");
    assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0");

    let whole = folder.checksums("out.mov");
    animate(&folder, &format!("-o again.mov --codec prores {picture} --load low"));
    assert!(folder.checksums("again.mov") == whole);
    assert!(whole.len() > 100 && whole.windows(2).all(|pair| pair[0] != pair[1]));
}
