//! AI models in a conversion. The small ones with known results come from the executor's own tests.

use crate::folder::{Folder, HDR10, NO_HARDWARE, fields, pattern, psnr, succeed};
use serde_json::Value;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

macro_rules! fixtures {
    ($($name:literal)+) => {
        [$(($name, include_bytes!(concat!("../../../framestay-nn/tests/models/", $name, ".onnx")).as_slice())),+]
    };
}

/// A folder with what `ffmpeg` makes of these arguments, and the models.
pub fn with_models(arguments: &str) -> Folder {
    let folder = Folder::with(arguments);
    let models = fixtures!("double" "dim" "curve" "first-only" "invert-bytes" "running-sum" "to-hdr" "espcn" "trimming" "bright" "halfway" "fading");
    for (name, bytes) in &models {
        folder.write(&format!("{name}.onnx"), bytes);
    }
    folder
}

fn small_clip() -> Folder {
    with_models(&format!(
        "{} -vf setparams=colorspace=bt709 -c:v ffv1 in.mkv",
        pattern("96x64", 0.2)
    ))
}

/// The same command on a machine without ONNX Runtime: its exit status, and what it said.
fn without_runtime(folder: &Folder, arguments: &str) -> (Option<i32>, String) {
    let output = folder.framestay(arguments).env("ORT_DYLIB_PATH", "/nowhere").output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

fn steps(report: &Value) -> String {
    let steps = report["picture"].as_array().unwrap().iter();
    steps.map(|step| step.as_str().unwrap()).collect::<Vec<_>>().join(", ")
}

pub fn luma(folder: &Folder, name: &str, filters: &str) -> Vec<u8> {
    folder.pixels(name, &format!("{filters},format=yuv420p,extractplanes=y"))
}

#[test]
fn the_built_in_upscalers_beat_lanczos_and_keep_the_colours() {
    let folder = Folder::with(&format!("{} -c:v ffv1 truth.mkv", pattern("256x192", 0.08)));
    for factor in [2, 4] {
        folder.ffmpeg(&format!(
            "-i truth.mkv -vf scale=iw/{factor}:-1:flags=bicubic -c:v ffv1 in.mkv"
        ));
        let report = folder.convert(&format!("in.mkv out.mkv --codec ffv1 --upscale {factor}"));
        assert_eq!(steps(&report), format!("model upscale {factor}x"));

        for (plane, margin) in [("y", 1.0), ("u", -1.0), ("v", -1.0)] {
            let of = |name, filter| {
                folder.pixels(name, &format!("{filter},format=yuv420p,extractplanes={plane}"))
            };
            let truth = of("truth.mkv", "null");
            let ours = psnr(&of("out.mkv", "null"), &truth);
            let lanczos = psnr(&of("in.mkv", "scale=256:192:flags=lanczos"), &truth);
            assert!(ours > lanczos + margin, "{plane} at {factor}x: {ours} and {lanczos} dB");
        }
    }
}

#[test]
fn a_smooth_picture_gets_no_noise_from_being_enlarged() {
    let folder = Folder::with(
        "-f lavfi -i nullsrc=s=256x128:d=0.04,format=yuv420p,geq=lum=60+X/9+Y/23:cb=128:cr=128 -c:v ffv1 truth.mkv",
    );
    folder.ffmpeg("-i truth.mkv -vf scale=128:64:flags=bicubic -c:v ffv1 in.mkv");
    let decibels =
        |name, filter| psnr(&luma(&folder, name, filter), &luma(&folder, "truth.mkv", "null"));
    for filters in ["cpu", "gpu"] {
        folder.convert(&format!("in.mkv out.mkv --codec ffv1 --upscale 2 --filters {filters}"));
        let ours = decibels("out.mkv", "null");
        let lanczos = decibels("in.mkv", "scale=256:128:flags=lanczos");
        assert!(ours > lanczos - 0.5, "{ours} and {lanczos} dB");
    }
}

#[test]
fn every_engine_and_every_place_of_the_filters_gives_the_same_picture() {
    let folder = small_clip();
    let mut first = None;
    for filters in ["cpu", "gpu"] {
        for (device, engine) in [("cpu", "onnxruntime"), ("gpu", "executor")] {
            let options = format!(
                "--model espcn.onnx --model dim.onnx --filters {filters} --ai-device {device} --tile 40"
            );
            let report =
                folder.convert(&format!("in.mkv out.mkv --codec ffv1 --hwaccel off {options}"));
            assert_eq!(fields(&report, "frames filters models"), format!("5 {filters} {engine}"));
            assert_eq!(steps(&report), "model espcn.onnx 2x, model dim.onnx");

            let made = folder.pixels("out.mkv", "null");
            assert!(
                psnr(first.get_or_insert_with(|| made.clone()), &made) > 55.0,
                "{filters} and {device}"
            );
            // The output, and the frames on the two sides of the models if they cross.
            let [small, large, output] =
                [96 * 64 * 6, 192 * 128 * 6, 192 * 128 * 3 / 2].map(|bytes| bytes * 5);
            let expected = match (filters, device) {
                ("cpu", "cpu") => 0,
                ("cpu", _) => large,
                (_, "cpu") => small + output,
                _ => output,
            };
            assert_eq!(report["pixel_bytes"]["to_host"], expected);
        }
    }
}

#[test]
fn a_model_sees_the_upright_cropped_pixels_of_a_dvd_and_scaling_comes_after() {
    let folder = with_models(&format!(
        "{} -vf setsar=4/3,eq=saturation=0 -c:v libx264 -qp 0 in.mp4",
        pattern("96x64", 0.08)
    ));
    folder.set_display_matrix("in.mp4", [0, 1, -1, 0]);
    let job = "in.mp4 out.mkv --codec ffv1 --crop 48x80+8+4 --model double.onnx";
    let report = folder.convert(&format!("{job} {NO_HARDWARE}"));
    assert_eq!(steps(&report), "crop 48x80+8+4, rotate 90, model double.onnx 2x, scale lanczos");
    assert_eq!(fields(&folder.stream("out.mkv", "v"), "width height"), "96 213");

    // The model's blocks are two pixels wide, as they could not be had it run after the scaling.
    let made = luma(&folder, "out.mkv", "null");
    assert!(made.chunks(2).all(|pair| pair[0].abs_diff(pair[1]) <= 1));
    assert!(
        psnr(
            &made,
            &luma(
                &folder,
                "in.mp4",
                "crop=48:80:8:4,scale=96:160:flags=neighbor,scale=96:213:flags=lanczos"
            )
        ) > 35.0
    );

    assert_eq!(
        fields(&folder.convert(&format!("{job} --size 60x200"))["output"], "width height"),
        "60 134"
    );
}

#[test]
fn fields_are_woven_away_before_a_model() {
    let folder = with_models(&format!(
        "{} -vf tinterlace=interleave_top,setfield=tff,eq=saturation=0 -c:v ffv1 in.mkv",
        pattern("96x64", 0.4)
    ));
    folder.convert(&format!("in.mkv plain.mkv --codec ffv1 --deinterlace field {NO_HARDWARE}"));
    let report = folder.convert(&format!(
        "in.mkv out.mkv --codec ffv1 --deinterlace field --model double.onnx {NO_HARDWARE}"
    ));
    assert_eq!(steps(&report), "deinterlace each field, model double.onnx 2x");
    assert!(
        psnr(
            &luma(&folder, "out.mkv", "null"),
            &luma(&folder, "plain.mkv", "scale=192:128:flags=neighbor")
        ) > 45.0
    );
}

#[test]
fn ten_bits_and_hdr_survive_a_model() {
    let ramp = "-f lavfi -i nullsrc=s=880x16:d=0.04,format=yuv420p10le,geq=lum=64+X:cb=512:cr=512";
    let folder = with_models(&format!("{ramp} {HDR10}:lossless=1 in.mp4"));
    for options in ["--upscale 2", "--upscale 2 --ai-device gpu", "--model double.onnx --repair"] {
        folder.convert(&format!("in.mp4 out.mkv --codec ffv1 {options}"));
        let words = folder.ffmpeg("-i out.mkv -vf extractplanes=y -f rawvideo -");
        let row = &words.as_chunks().0[16 * 1760..][..1750];
        for (x, &word) in row.iter().enumerate() {
            assert!(u16::from_le_bytes(word).abs_diff(64 + x as u16 / 2) <= 1, "{options} at {x}");
        }
    }

    folder.convert("in.mp4 out.mp4 --upscale 2 --effort fast");
    assert_eq!(
        fields(&folder.stream("out.mp4", "v"), "pix_fmt color_transfer color_primaries"),
        "yuv420p10le smpte2084 bt2020"
    );
    assert!(
        folder.frames("out.mp4")[0]["side_data_list"].to_string().contains("\"max_content\":1500")
    );
    assert_eq!(
        steps(&folder.convert("in.mp4 out.mp4 --upscale 2 --color sdr")),
        "tonemap bt2390 from the measured peak, model upscale 2x"
    );
}

#[test]
fn a_model_that_makes_hdr_gives_tagged_hdr10_and_is_not_converted_again() {
    let folder = with_models("-f lavfi -i color=white:s=128x64:d=0.08 -c:v ffv1 in.mkv");
    for (model, white) in [("to-hdr", 0.77), ("curve", 0.75)] {
        let report = folder
            .convert(&format!("in.mkv out.mp4 --model {model}.onnx --color hdr10 --effort fast"));
        assert_eq!(steps(&report), format!("model {model}.onnx to pq"));
        let tags = fields(
            &folder.stream("out.mp4", "v"),
            "codec_name pix_fmt color_transfer color_primaries color_space",
        );
        assert_eq!(tags, "hevc yuv420p10le smpte2084 bt2020 bt2020nc");
        assert!(
            folder.frames("out.mp4")[0]["side_data_list"].to_string().contains("Mastering display")
        );

        let words = folder.ffmpeg("-i out.mp4 -vf extractplanes=y -f rawvideo -");
        assert!(
            (f64::from(u16::from_le_bytes([words[0], words[1]])) - (64.0 + 876.0 * white)).abs()
                < 3.0
        );
    }

    let plan = |options: &str| steps(&folder.json(&format!("plan in.mkv out.mp4 {options}")));
    assert_eq!(
        plan("--model curve.onnx --color hdr10 --model-output same"),
        "model curve.onnx, sdr to pq"
    );
    assert_eq!(
        plan("--model to-hdr.onnx --upscale 2 --color hlg"),
        "model to-hdr.onnx to pq, model upscale 2x, pq to hlg from 1000 nits"
    );
    assert!(folder.fail("convert in.mkv new.mp4 --model to-hdr.onnx", 2).contains("--color hdr10"));
    assert!(
        folder
            .fail("convert out.mp4 new.mp4 --model to-hdr.onnx --color hdr10", 2)
            .contains("HDR already")
    );
}

#[test]
fn flags_say_what_a_graph_cannot_for_all_models_or_for_each() {
    let folder = with_models(
        "-f lavfi -i color=white:s=16x16:d=0.04 -vf setparams=colorspace=bt709 -c:v ffv1 in.mkv",
    );
    let color = |options: &str| {
        folder.convert(&format!("in.mkv out.mkv --codec ffv1 {options}"));
        folder.pixels("out.mkv", "format=rgb24")[..3]
            .iter()
            .map(|&level| u8::from(level > 128))
            .collect::<Vec<_>>()
    };
    assert_eq!(color("--model first-only.onnx"), [1, 0, 0]);
    assert_eq!(color("--model first-only.onnx --model-input bgr"), [0, 0, 1]);
    assert_eq!(
        color("--model first-only.onnx --model invert-bytes.onnx --model-range unit,byte"),
        [0, 1, 1]
    );
    assert!(
        folder
            .fail("convert in.mkv new.mkv --model dim.onnx --model-range unit,byte", 2)
            .contains("once for each")
    );
}

#[test]
fn a_graph_beyond_the_executor_goes_to_onnx_runtime_or_is_refused_with_the_remedy() {
    let folder = small_clip();
    let report =
        folder.convert("in.mkv out.mkv --codec ffv1 --model running-sum.onnx --filters gpu");
    assert!(report["models"].as_str().unwrap().starts_with("onnxruntime"));
    assert!(report["fallbacks"].to_string().contains("CumSum"));

    let (status, said) =
        without_runtime(&folder, "convert in.mkv new.mkv --model running-sum.onnx");
    assert!(
        status == Some(1) && said.contains("CumSum") && said.contains("pip install onnxruntime"),
        "{said}"
    );
    assert!(!folder.names().iter().any(|name| name.contains("new")));
}

#[test]
fn files_that_are_not_onnx_runtime_are_passed_over_in_the_search_for_it() {
    let folder = small_clip();
    let library = format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}");
    std::fs::create_dir_all(folder.path("broken/lib")).unwrap();
    folder.write(&format!("broken/lib/{library}"), b"cut short");
    let installed = std::env::var_os("VIRTUAL_ENV").unwrap_or_default();

    for (model, next) in [("running-sum", installed), ("dim", "".into())] {
        let arguments = format!("convert in.mkv {model}.mkv --model {model}.onnx --ai-device cpu");
        let mut command = folder.framestay(&arguments);
        succeed(command.env("VIRTUAL_ENV", folder.path("broken")).env("CONDA_PREFIX", next));
    }
}

#[test]
fn onnx_runtime_is_found_wherever_the_python_on_the_path_has_it() {
    let folder = small_clip();
    let environment = std::env::var_os("VIRTUAL_ENV").expect("scripts/test sets VIRTUAL_ENV");
    let mut command =
        folder.framestay("convert in.mkv out.mkv --model running-sum.onnx --ai-device cpu");
    command.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX");
    succeed(command.env("PATH", std::path::Path::new(&environment).join("bin")));
}

#[test]
fn without_onnx_runtime_the_cpu_is_a_software_adapter_and_that_is_said() {
    let (status, said) = without_runtime(
        &small_clip(),
        "convert in.mkv out.mkv --model double.onnx --ai-device cpu",
    );
    assert!(
        status == Some(0)
            && said.contains("software adapter, which is very slow")
            && said.contains("executor"),
        "{said}"
    );
}

#[test]
fn bad_models_are_refused_before_anything_is_written() {
    let folder = small_clip();
    folder.write("cut.onnx", &folder.read("espcn.onnx")[..1000]);
    let before = folder.names();
    for (options, status, words) in [
        ("--model missing.onnx", 1, "cannot read the model missing.onnx"),
        ("--model cut.onnx", 1, "damaged"),
        ("--model trimming.onnx", 1, "export it with padding"),
        ("--model espcn.onnx --model-input rgb", 1, "cannot be rgb"),
        ("--upscale 3", 2, "2, 4"),
        ("--upscale 2 --tile 3", 2, "16 pixels or more"),
        ("--repair --preserve", 2, "cannot go with a model"),
        (&"--model double.onnx ".repeat(8), 2, "the models would make 24576x16384"),
        ("--model dim.onnx --report dim.onnx --overwrite", 1, "that is an input"),
    ] {
        let said = folder.fail(&format!("convert in.mkv out.mkv {options}"), status);
        assert!(said.contains(words), "{options}: {said}");
    }
    assert!(folder.fail("convert in.mkv --out-dir made --model cut.onnx", 1).contains("damaged"));
    assert_eq!(folder.names(), before);
}

#[test]
fn segments_and_lanes_make_the_frames_and_the_audio_of_one_piece() {
    let audio = "-f lavfi -i anoisesrc=r=48000:d=2:seed=1";
    let folder =
        with_models(&format!("{} {audio} -g 10 -preset ultrafast in.mp4", pattern("64x48", 2.0)));
    folder.convert(&format!("in.mp4 whole.mkv --codec ffv1 --repair --upscale 2 {NO_HARDWARE}"));
    for load in ["--lanes 2", "--load low"] {
        let report = folder.convert(&format!("in.mp4 cut.mkv --codec ffv1 --repair --upscale 2 {NO_HARDWARE} --segment-seconds 0.4 {load}"));
        assert_eq!(report["segments"]["total"], 5);
        assert_eq!(folder.listing("cut.mkv"), folder.listing("whole.mkv"));
    }
}

#[test]
fn transparency_stills_and_odd_sizes_go_with_a_model() {
    let source = "-f lavfi -i color=red:s=34x22:d=0.08,format=yuva444p10le,geq=lum=500:cb=400:cr=600:a=if(lt(X\\,17)\\,1023\\,0)";
    let folder = with_models(&format!("{source} -c:v prores_ks -profile:v 4444 in.mov"));
    folder.convert("in.mov out.mov --profile 4444 --upscale 2");
    let alpha = folder.pixels("out.mov", "alphaextract,format=gray");
    assert_eq!((alpha.len(), alpha[28], alpha[40]), (2 * 68 * 44, 255, 0));

    succeed(&mut folder.framestay("stills in.mov . --at 0 --upscale 4"));
    let still = folder.names().into_iter().find(|name| name.ends_with(".png")).unwrap();
    assert_eq!(fields(&folder.stream(&still, "v"), "width height"), "136 88");

    folder.ffmpeg("-f lavfi -i testsrc=s=33x21:d=0.04 -pix_fmt yuv420p -c:v ffv1 odd.mkv");
    assert_eq!(
        fields(
            &folder.convert("odd.mkv out.mkv --codec ffv1 --repair --upscale 2")["output"],
            "width height"
        ),
        "66 42"
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn from_nvdec_through_models_to_prores_no_pixel_reaches_the_host() {
    let folder = with_models(&format!("{} -g 25 in.mp4", pattern("640x360", 4.0)));
    let job = "in.mp4 out.mov --codec prores --repair --upscale 2";
    folder
        .convert(&format!("{} --ai-device cpu --duration 0.2", job.replace("out.mov", "cpu.mov")));
    let report = folder.convert(&format!("{job} --decoder nvdec --segment-seconds 1"));
    assert_eq!(fields(&report, "frames models encoder"), "100 executor prores-gpu");
    assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0");
    assert!(
        psnr(&luma(&folder, "out.mov", "trim=end_frame=5"), &luma(&folder, "cpu.mov", "null"))
            > 48.0
    );
}
