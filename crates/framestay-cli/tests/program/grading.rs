//! Conversions to HDR, other primaries, tone curves and users' LUTs.

use crate::folder::{Folder, HDR10, fields, number, pattern, psnr};
use std::fs;

const TAGS: &str = "pix_fmt color_primaries color_transfer color_space";
const BT709: &str = "-color_primaries bt709 -color_trc bt709 -colorspace bt709";
const RGB: &str = "scale=in_color_matrix=bt709:flags=accurate_rnd+full_chroma_int,format=gbrp";

fn side_data(folder: &Folder, name: &str, key: &str) -> Option<f64> {
    let frames = folder.frames(name);
    frames[0]["side_data_list"].as_array()?.iter().find_map(|entry| entry.get(key).map(number))
}

/// The mean 10-bit luma.
fn luma(folder: &Folder, name: &str) -> f64 {
    let bytes = folder.pixels(name, "extractplanes=y");
    bytes.as_chunks().0.iter().map(|&word| f64::from(u16::from_le_bytes(word))).sum::<f64>()
        / (bytes.len() / 2) as f64
}

#[test]
fn reference_white_and_the_metadata_are_right_between_sdr_hlg_and_hdr10() {
    let white = "-f lavfi -i color=s=64x64:d=0.08,format=yuv420p10le,geq=905:512:512";
    let folder = Folder::with(&format!("{white} {BT709} -c:v ffv1 sdr.mkv"));
    let steps = [
        ("sdr.mkv pq.mp4 --color hdr10", "smpte2084", 573.0, Some(333.0)),
        ("pq.mp4 hlg.mp4 --color hlg", "arib-std-b67", 721.0, None),
        ("hlg.mp4 back.mp4 --color hdr10", "smpte2084", 573.0, Some(1000.0)),
        ("sdr.mkv direct.mp4 --color hlg", "arib-std-b67", 721.0, None),
    ];

    for (arguments, transfer, level, max_content) in steps {
        folder.convert(&format!("{arguments} --crf 0"));
        let name = arguments.split(' ').nth(1).unwrap();
        assert_eq!(
            fields(&folder.stream(name, "v"), TAGS),
            format!("yuv420p10le bt2020 {transfer} bt2020nc")
        );
        assert!((luma(&folder, name) - level).abs() < 1.5, "{arguments}: {}", luma(&folder, name));
        assert_eq!(side_data(&folder, name, "max_content"), max_content, "{arguments}");
        assert_eq!(
            side_data(&folder, name, "max_luminance"),
            max_content.map(|_| 1000.0),
            "{arguments}"
        );
    }
}

#[test]
fn hdr10_from_hdr10_changes_nothing_and_hdr_takes_no_other_primaries() {
    let folder = Folder::with(&format!("{} {HDR10} in.mp4", pattern("128x72", 0.08)));
    assert_eq!(folder.convert("in.mp4 out.mp4 --color hdr10")["filters"], "none");
    assert_eq!(side_data(&folder, "out.mp4", "max_luminance"), Some(4000.0));
    assert!(
        folder.json("plan in.mp4 x.mp4 --tonemap hable")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("--color sdr")
    );
    assert!(folder.fail("convert in.mp4 p3.mp4 --primaries p3", 2).contains("make the colour sdr"));
}

#[test]
fn each_curve_makes_its_own_picture_and_fast_trusts_the_metadata() {
    let folder = Folder::with(&format!("{} {HDR10} in.mp4", pattern("128x72", 0.04)));
    let mut seen = Vec::new();
    for curve in ["bt2390", "spline", "reinhard", "hable"] {
        for (preset, peak) in [("quality", "the measured peak"), ("fast", "1500 nits")] {
            let report = folder.convert(&format!(
                "in.mp4 out.mkv --codec ffv1 --color sdr --tonemap {curve} --picture {preset}"
            ));
            assert_eq!(report["picture"][0], format!("tonemap {curve} from {peak}"));
            let checksums = folder.checksums("out.mkv");
            assert!(!seen.contains(&checksums), "{curve}, {preset}");
            seen.push(checksums);
        }
    }
}

#[test]
fn a_cut_is_mapped_from_the_peak_that_the_whole_has_there() {
    let lamp = r"color=s=64x64:r=10:d=5,format=yuv420p10le,geq=if(lt(X+Y\,12)*between(T\,2\,2.5)\,900\,520):512:512";
    let folder = Folder::with(&format!("-f lavfi -i {lamp} {HDR10} -g 5 in.mp4"));
    for route in ["cpu", "gpu"] {
        let options = format!("--codec ffv1 --color sdr --tonemap hable --filters {route}");
        folder.convert(&format!("in.mp4 cut.mkv {options} --start 3 --duration 0.1"));
        folder.convert(&format!("in.mp4 later.mkv {options} --start 4.8 --duration 0.1"));
        folder.convert(&format!("in.mp4 all.mkv {options}"));
        folder.ffmpeg("-ss 3 -i all.mkv -frames:v 1 -c:v ffv1 part.mkv");

        let [cut, part, later] =
            ["cut.mkv", "part.mkv", "later.mkv"].map(|name| luma(&folder, name));
        assert!((cut - part).abs() < 0.1 && later > cut + 100.0, "{route}: {cut}, {part}, {later}");
    }
}

#[test]
fn sdr_survives_the_way_through_wider_primaries() {
    let folder = Folder::with(&format!(
        "{} -vf eq=saturation=0.6 -pix_fmt yuv444p {BT709} -c:v ffv1 in.mkv",
        pattern("128x72", 0.04)
    ));
    for (primaries, tags) in [
        ("p3", "smpte432 bt709 bt709"),
        ("bt2020", "bt2020 bt709 bt2020nc"),
        ("bt601-625", "bt470bg bt709 bt470bg"),
    ] {
        folder.convert(&format!("in.mkv wide.mkv --codec ffv1 --depth 12 --primaries {primaries}"));
        assert_eq!(fields(&folder.stream("wide.mkv", "v"), TAGS), format!("yuv444p12le {tags}"));
        folder.convert("wide.mkv back.mkv --codec ffv1 --depth 8 --primaries bt709");
        let decibels = psnr(&folder.pixels("back.mkv", RGB), &folder.pixels("in.mkv", RGB));
        assert!(decibels > 40.0, "{primaries}: {decibels:.1} dB");
    }
}

#[test]
fn a_lut_does_what_it_does_in_ffmpeg_on_both_routes() {
    let folder = Folder::with(&format!(
        "{} -vf eq=saturation=0.6 -pix_fmt yuv444p {BT709} -c:v ffv1 in.mkv",
        pattern("128x72", 0.04)
    ));
    let row = |index: u32| {
        let [red, green, blue] = [1, 9, 81].map(|stride| f64::from(index / stride % 9) / 8.0);
        format!(
            "{} {} {}\n",
            (0.7 * red + 0.3 * blue).powi(2),
            green.sqrt(),
            red * green * (1.0 - blue)
        )
    };
    let table = format!("LUT_3D_SIZE 9\n{}", (0..729).map(row).collect::<String>());
    folder.write("plain.cube", &table);
    fs::write(
        folder.path("saved.cube"),
        format!("\u{feff}TITLE \"A look\"\n# Note\n{table}").replace('\n', "\r\n"),
    )
    .unwrap();

    let theirs = folder.pixels("in.mkv", &format!("{RGB},lut3d=plain.cube:interp=tetrahedral"));
    for route in ["cpu", "gpu"] {
        folder.convert(&format!("in.mkv out.mkv --codec ffv1 --lut saved.cube --filters {route}"));
        let decibels = psnr(&folder.pixels("out.mkv", RGB), &theirs);
        assert!(decibels > 45.0, "{route}: {decibels:.1} dB");
    }

    folder.convert("in.mkv out.mkv --codec ffv1 --lut saved.cube --lut-output hlg");
    assert_eq!(folder.stream("out.mkv", "v")["color_transfer"], "arib-std-b67");
}

#[test]
fn a_bad_lut_is_named_with_its_line_and_is_never_written_over() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("64x64", 0.04)));
    folder.write("bad.cube", "LUT_3D_SIZE 2\n0 0 0\n0 x 0\n");
    assert!(folder.fail("convert in.mp4 out.mp4 --lut bad.cube", 1).contains("bad.cube: line 3"));
    assert!(folder.fail("convert in.mp4 out.mp4 --lut none.cube", 1).contains("none.cube"));
    assert!(
        folder
            .fail("convert in.mp4 out.mp4 --lut bad.cube --report bad.cube --overwrite", 1)
            .contains("an input")
    );
}
