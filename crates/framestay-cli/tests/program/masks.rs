//! `--mask` and `--background`, with a model whose subject is all that is brighter than grey.

use crate::folder::{Folder, fields};
use crate::models::with_models;

const WIDTH: usize = 256;
const PLACES: [&str; 2] = ["--filters cpu --ai-device cpu", "--filters gpu --ai-device gpu"];

/// A bright subject from column 99 to 157, before dark stripes. The model's cells are 8 columns wide.
fn folder() -> Folder {
    let luma = r"if(between(X\,99\,157)\,220\,30+20*mod(floor(X/2)\,2))";
    with_models(&format!(
        "-f lavfi -i color=s={WIDTH}x64:d=0.4,geq={luma}:128:128 -c:v ffv1 in.mkv"
    ))
}

/// The middle row of each frame, after `filters` that leave one byte for each pixel.
fn rows(folder: &Folder, input: &str, filters: &str) -> Vec<Vec<u8>> {
    let bytes = folder
        .ffmpeg(&format!("{input} -vf {filters},format=gray,crop={WIDTH}:1:0:32 -f rawvideo -"));
    bytes.chunks(WIDTH).map(<[u8]>::to_vec).collect()
}

#[test]
fn the_mask_becomes_transparency_whose_edge_is_the_pictures() {
    let folder = folder();
    for place in PLACES {
        for (name, decoder, codec) in
            [("out.mov", "prores", "prores 4444"), ("out.webm", "libvpx-vp9", "vp9 Profile 0")]
        {
            let report = folder.convert(&format!("in.mkv {name} --mask bright.onnx {place}"));
            assert!(report["picture"].to_string().contains("mask bright.onnx"));
            assert_eq!(fields(&folder.stream(name, "v"), "codec_name profile"), codec);
            let alphas =
                rows(&folder, &format!("-c:v {decoder} -i {name}"), "format=yuva444p,alphaextract");
            assert_eq!(alphas.len(), 10);
            for row in alphas {
                let is_right = |(x, &alpha): (usize, &u8)| {
                    if (99..=157).contains(&x) { alpha > 240 } else { alpha < 15 }
                };
                assert!(row.iter().enumerate().all(is_right), "{name} {place}: {row:?}");
            }
        }
    }
}

#[test]
fn text_is_opaque_and_our_own_encoder_takes_the_mask_where_it_is() {
    let folder = folder();
    let job =
        "in.mkv out.mov --mask bright.onnx --filters gpu --ai-device gpu --encoder prores-gpu";
    let report = folder.convert(&format!("{job} --text WWWW"));
    assert_eq!(report["pixel_bytes"]["to_host"], 0);
    let corner = folder.pixels("out.mov", "format=yuva444p,alphaextract,crop=60:20:0:0");
    assert!(corner.contains(&0) && corner.iter().max() > Some(&240));
}

#[test]
fn a_blur_a_colour_or_a_picture_goes_behind() {
    let folder = folder();
    // It is too tall, and only its middle fits.
    folder.ffmpeg(r"-f lavfi -i color=s=100x300,format=gray,geq=if(between(Y\,120\,180)\,128\,0) -frames:v 1 wall.png");
    for place in PLACES {
        for (background, level) in
            [("blur", 40), ("#000000", 16), ("white", 235), ("wall.png", 126)]
        {
            folder.convert(&format!(
                "in.mkv out.mkv --codec ffv1 --mask bright.onnx --background {background} {place}"
            ));
            let row = &rows(&folder, "-i out.mkv", "extractplanes=y")[4];
            let is_behind = |&value: &u8| value.abs_diff(level) <= 4;
            assert!(
                row[..97].iter().chain(&row[160..]).all(is_behind),
                "{background} {place}: {row:?}"
            );
            assert!(
                row[101..156].iter().all(|value| value.abs_diff(220) <= 2),
                "{background} {place}: {row:?}"
            );
        }
    }
}

#[test]
fn a_video_behind_keeps_its_own_pace_and_loops() {
    let folder = folder();
    folder
        .ffmpeg("-f lavfi -i color=s=64x48:r=12.5:d=0.24,geq=60+30*N:128:128 -c:v ffv1 behind.mkv");
    for options in ["", "--speed 0.2 --duration 0.08", "--speed 0.2 --duration 0.08 --filters gpu"]
    {
        folder.convert(&format!(
            "in.mkv out.mkv --codec ffv1 --mask bright.onnx --background behind.mkv {options}"
        ));
        let levels = rows(&folder, "-i out.mkv", "extractplanes=y")
            .into_iter()
            .map(|row| (row[10] + 5) / 10 * 10);
        assert_eq!(Vec::from_iter(levels), [60, 60, 90, 90, 120, 120, 60, 60, 90, 90], "{options}");
    }
}

#[test]
fn a_background_shows_neither_fields_nor_what_is_transparent() {
    let folder = folder();
    let flashes = format!("color=s={WIDTH}x64:r=50:d=0.4,geq=16+160*mod(N\\,2):128:128");
    folder.ffmpeg(&format!(
        "-f lavfi -i {flashes},interlace=lowpass=off -vf setfield=tff -flags +ildct -crf 5 fields.mkv"
    ));
    folder.ffmpeg("-f lavfi -i color=white@0:s=8x8,format=rgba -frames:v 1 clear.png");
    for background in ["fields.mkv", "clear.png"] {
        folder.convert(&format!(
            "in.mkv out.mkv --codec ffv1 --mask bright.onnx --background {background}"
        ));
        let behind = folder.pixels("out.mkv", "extractplanes=y,crop=64:32:0:16");
        assert!(behind.iter().all(|&level| level < 22), "{background}");
    }
}

#[test]
fn a_mask_that_flickers_on_a_still_picture_is_steadied_and_a_cut_leaves_no_ghost() {
    // The model is unsure of grey, so two levels make a large difference to it. Then the picture turns dark.
    let luma = r"if(lt(N\,10)\,124+3*mod(N\,2)\,20)";
    let folder = with_models(&format!(
        "-f lavfi -i color=s={WIDTH}x64:d=0.48,geq={luma}:128:128 -c:v ffv1 in.mkv"
    ));
    for place in PLACES {
        folder.convert(&format!("in.mkv out.mov --mask bright.onnx {place}"));
        let alphas: Vec<_> = rows(&folder, "-i out.mov", "format=yuva444p,alphaextract")
            .iter()
            .map(|row| row[99])
            .collect();
        let unsteadied = 2 * alphas[0].abs_diff(128);
        assert!(
            alphas[8].abs_diff(alphas[9]) < unsteadied / 2 && alphas[10] == 0,
            "{place}: {alphas:?}"
        );
    }
}

#[test]
fn what_cannot_be_done_is_refused_and_a_still_is_on_green() {
    let folder = folder();
    folder.write("notes.txt", "no picture");
    for (arguments, status, words) in [
        ("out.mp4 --mask bright.onnx", 2, "give a --background"),
        ("out.mov --background blur", 2, "--mask"),
        ("out.mp4 --mask bright.onnx --background #12", 2, "six digits"),
        ("out.mp4 --mask bright.onnx --background mauve", 1, "a colour like green"),
        ("out.mp4 --mask bright.onnx --background notes.txt", 1, "notes.txt"),
        ("out.mov --model bright.onnx", 1, "give it to --mask"),
        ("out.mov --model halfway.onnx", 1, "give it to --interpolation-model"),
        ("out.mov --mask dim.onnx", 1, "where a mask has"),
        ("out.mov --mask bright.onnx --interpolate --fps 50", 2, "transparency"),
    ] {
        let said = folder.fail(&format!("convert in.mkv {arguments}"), status);
        assert!(said.contains(words), "{arguments}: {said}");
    }

    folder.text("stills in.mkv stills --at 0.2 --mask bright.onnx");
    let name =
        std::fs::read_dir(folder.path("stills")).unwrap().next().unwrap().unwrap().file_name();
    let corner = &folder.pixels(&format!("stills/{}", name.display()), "format=rgb24")[..3];
    assert!(corner[0] < 3 && corner[1].abs_diff(177) < 3, "{corner:?}");
}
