//! The decoder `prores-gpu` in whole jobs, beside the software decoder.

use crate::folder::{Folder, fields, pattern, psnr};
use serde_json::Value;

/// A picture whose opacity runs from clear to opaque, and moves.
const WITH_ALPHA: &str = "-vf format=yuva444p,geq=lum=lum(X\\,Y):a=clip(4*X+Y-8*N\\,0\\,255) \
    -pix_fmt yuva444p10le -c:v prores_ks -profile:v 4444";

fn samples(folder: &Folder, name: &str) -> Vec<u16> {
    let bytes = folder.pixels(name, "null");
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()
}

/// Runs a `job` into FFV1 with each decoder. The outputs must be alike but for one level of each sample.
/// Returns the report of `prores-gpu`.
fn assert_like_software(folder: &Folder, job: &str) -> Value {
    folder.convert(&format!("{job} theirs.mkv --codec ffv1 --decoder software"));
    let report = folder.convert(&format!("{job} ours.mkv --codec ffv1 --decoder prores-gpu"));
    assert_eq!(fields(&report, "decoder fallbacks"), "prores-gpu []", "{job}");

    let facts = |name| {
        let keys = "width height pix_fmt field_order sample_aspect_ratio color_range color_space \
            color_transfer color_primaries";
        (fields(&folder.stream(name, "v"), keys), folder.times(name))
    };
    assert_eq!(facts("ours.mkv"), facts("theirs.mkv"), "{job}");
    let [ours, theirs] = ["ours.mkv", "theirs.mkv"].map(|name| samples(folder, name));
    let worst = ours.iter().zip(theirs).map(|(ours, theirs)| ours.abs_diff(theirs)).max().unwrap();
    assert!(worst <= 1, "{job} is off by {worst}");
    report
}

#[test]
fn frames_have_software_s_times_tags_and_samples_in_every_container() {
    let tags = "setparams=color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc";
    let folder =
        Folder::with(&format!("{} -vf {tags} -c:v prores_ks first.mov", pattern("98x50", 0.6)));
    for name in ["in.mov", "in.mkv", "in.mxf", "in.avi"] {
        folder.ffmpeg(&format!("-i first.mov -r 25 -c copy {name}"));
        assert_like_software(&folder, name);
        assert_like_software(&folder, &format!("{name} --start 0.2 --duration 0.2"));
    }
}

#[test]
fn wide_pixels_are_made_square() {
    let clip = format!("{} -vf setsar=4/3 -c:v prores_ks in.mov", pattern("96x64", 0.2));
    let report = Folder::with(&clip).convert("in.mov --discard --decoder prores-gpu");
    assert_eq!(fields(&report["output"], "width height"), "128 64");
}

#[test]
fn frames_that_an_edit_list_hides_stay_hidden() {
    let folder = Folder::with(&format!("{} -c:v prores_ks whole.mov", pattern("96x64", 0.6)));
    folder.ffmpeg("-itsoffset -0.2 -i whole.mov -c copy in.mov");
    assert_eq!(assert_like_software(&folder, "in.mov")["frames"], 10);
}

#[test]
fn fields_keep_their_order() {
    for order in ["tff", "bff"] {
        let folder = Folder::with(&format!(
            "{} -vf interlace=scan={order} -flags +ildct -c:v prores_ks in.mov",
            pattern("96x64", 0.8)
        ));
        assert_like_software(&folder, "in.mov --deinterlace off");
    }
}

#[test]
fn transparency_is_kept_or_laid_over_black() {
    let folder = Folder::with(&format!("{} {WITH_ALPHA} in.mov", pattern("96x64", 0.4)));
    for filters in ["cpu", "gpu"] {
        assert_like_software(&folder, &format!("in.mov --depth 10 --filters {filters}"));
        assert!(fields(&folder.stream("ours.mkv", "v"), "pix_fmt").starts_with("yuva"));
    }

    let laid = |decoder| {
        folder.convert(&format!("in.mov out.mov --profile hq --decoder {decoder}"));
        folder.pixels("out.mov", "format=yuv444p")
    };
    let ours = laid("prores-gpu");
    assert!(psnr(&ours, &laid("software")) > 50.0);
}

#[test]
fn no_pixel_crosses_to_the_kernels_and_no_route_changes_a_frame() {
    let folder = Folder::with(&format!("{} -c:v prores_ks in.mov", pattern("160x96", 1.2)));
    for job in ["--size 96x96 --filters gpu", "--profile proxy"] {
        let made = |options: &str| {
            let codecs = "--decoder prores-gpu --encoder prores-gpu";
            let report = folder.convert(&format!("in.mov out.mov {codecs} {job} {options}"));
            assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0", "{job}");
            folder.checksums("out.mov")
        };
        let plain = made("");
        assert_eq!(plain.len(), 30);
        assert_eq!(made("--bridge copy"), plain);
        assert_eq!(made("--lanes 3 --segment-seconds 0.3"), plain);
    }
}

#[test]
fn a_video_may_change_its_size_and_its_chroma() {
    let folder = Folder::with(&format!("{} -c:v prores_ks a.mov", pattern("96x64", 0.2)));
    folder.ffmpeg(&format!("{} -c:v prores_ks -pix_fmt yuv444p10le b.mov", pattern("48x32", 0.2)));
    folder.write("list.txt", "file a.mov\nfile b.mov\nfile a.mov\n");
    folder.ffmpeg("-f concat -i list.txt -c copy in.mov");

    let made = |codecs| {
        folder.convert(&format!("in.mov out.mov --profile hq {codecs}"));
        folder.pixels("out.mov", "format=yuv422p")
    };
    let ours = made("--decoder prores-gpu --encoder prores-gpu");
    assert!(psnr(&ours, &made("--decoder software --encoder prores-gpu")) > 50.0);
}

#[test]
fn damage_is_told_with_its_time_and_ends_a_strict_job() {
    let folder = Folder::with(&format!("{} -c:v prores_ks sound.mov", pattern("160x96", 1.2)));
    let sound = folder.read("sound.mov");
    let marks = (0..sound.len()).filter(|&at| sound[at..].starts_with(b"icpf"));
    let mark = Vec::from_iter(marks)[20];

    // A slice is patched, and a frame without a header is left out.
    for (bytes, frames, time) in [(mark + 300..mark + 340, 30, "0.8"), (mark..mark + 4, 29, "0.7")]
    {
        let mut spoilt = sound.clone();
        spoilt[bytes].fill(0);
        folder.write("in.mov", spoilt);
        let report = folder.convert("in.mov out.mkv --codec ffv1 --decoder prores-gpu");
        assert_eq!(fields(&report, "decoder frames"), format!("prores-gpu {frames}"));
        let warnings = report["warnings"].to_string();
        assert!(warnings.contains("damaged") && warnings.contains(time), "{warnings}");
        let refusal = folder.fail("convert in.mov --discard --decoder prores-gpu --strict", 1);
        assert!(refusal.contains("damaged"), "{refusal}");
    }
    folder.convert("sound.mov --discard --decoder prores-gpu --strict");
}

#[test]
fn stills_are_taken_through_it() {
    let folder = Folder::with(&format!("{} -c:v prores_ks in.mov", pattern("96x64", 2.0)));
    let [ours, theirs] = ["prores-gpu", "software"].map(|decoder| {
        folder.text(&format!("stills in.mov {decoder} --at 1.96,0.4 --decoder {decoder}"));
        let still = |time| folder.pixels(&format!("{decoder}/in_00-00-{time}.png"), "format=rgb24");
        ["00.400", "01.960"].map(still).concat()
    });
    assert!(psnr(&ours, &theirs) > 50.0);
}
