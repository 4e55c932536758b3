//! GIF, MPEG-TS, MXF, image sequences, and standard input and output.

use crate::folder::{Folder, fields, pattern, psnr, succeed};
use std::process::Stdio;

fn clip(size: &str) -> Folder {
    Folder::with(&format!(
        "{} -f lavfi -i sine=d=0.4 -ac 2 -timecode 10:00:00:00 in.mov",
        pattern(size, 0.4)
    ))
}

#[test]
fn a_gif_is_as_good_and_as_small_as_ffmpeg_s_best() {
    let folder =
        Folder::with("-f lavfi -i mandelbrot=s=160x90:r=20 -t 1 -c:v ffv1 -pix_fmt gbrp in.mkv");
    folder.convert("in.mkv out.gif");
    folder.ffmpeg("-i in.mkv -vf split[a][b];[a]palettegen[p];[b][p]paletteuse theirs.gif");
    let quality =
        |name| psnr(&folder.pixels(name, "format=rgb24"), &folder.pixels("in.mkv", "format=rgb24"));
    assert!(
        quality("out.gif") >= quality("theirs.gif"),
        "{} {}",
        quality("out.gif"),
        quality("theirs.gif")
    );
    assert!(folder.read("out.gif").len() * 10 <= folder.read("theirs.gif").len() * 11);
    assert_eq!(folder.times("out.gif"), folder.times("in.mkv"));
}

#[test]
fn mxf_has_dnxhr_with_plain_audio_and_the_timecode() {
    let folder = clip("256x144");
    folder.convert("in.mov out.mxf --profile lb --reel A001 --start 0.2");
    assert_eq!(fields(&folder.stream("out.mxf", "v"), "codec_name profile"), "dnxhd DNXHR LB");
    assert_eq!(fields(&folder.stream("out.mxf", "a"), "codec_name sample_rate"), "pcm_s24le 48000");
    let facts = folder.json("probe out.mxf").to_string();
    assert!(facts.contains("10:00:00:05") && facts.contains("A001"), "{facts}");
    assert_eq!(folder.frames("out.mxf").len(), 5);
}

#[test]
fn pictures_go_out_and_come_back_in_order() {
    let folder = Folder::with(&format!("{} -c:v png in.mov", pattern("64x48", 0.4)));
    folder.convert("in.mov shot_0998.png");
    assert!(folder.path("shot_1007.png").is_file() && folder.names().len() == 12);
    let report = folder.convert("shot_0998.png back.mkv --sequence --input-fps 25 --preserve");
    assert_eq!(fields(&report, "frames warnings"), "10 []");
    let theirs = folder.ffmpeg("-start_number 998 -i shot_%04d.png -f rawvideo -pix_fmt rgb24 -");
    assert_eq!(folder.pixels("back.mkv", "format=rgb24"), theirs);
    assert!(psnr(&theirs, &folder.pixels("in.mov", "format=rgb24")) > 45.0);

    assert!(folder.fail("convert in.mov shot_0990.png", 1).contains("shot_0998.png exists"));
    assert!(
        folder
            .fail("convert shot_0998.png shot_0990.png --sequence --overwrite", 2)
            .contains("is the input")
    );
    assert!(folder.fail("convert in.mov shot.jpg", 2).contains("shot_0001.png"));
    std::fs::remove_file(folder.path("shot_1000.png")).unwrap();
    assert!(
        folder
            .fail("convert shot_0998.png gap.mp4 --sequence", 1)
            .contains("shot_1000.png is missing")
    );
}

#[test]
fn one_conversion_pipes_into_another() {
    let folder = clip("64x48");
    for container in ["ts", "mkv"] {
        let mut first = folder.framestay(&format!("convert in.mov - --container {container}"));
        let mut first = first.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let second = succeed(
            folder
                .framestay("convert - - --container mp4 --codec copy")
                .stdin(first.stdout.take().unwrap()),
        );
        assert!(first.wait().unwrap().success());
        folder.write("out.mp4", second.stdout);
        assert_eq!(folder.frames("out.mp4").len(), 10);
        assert_eq!(folder.stream("out.mp4", "a")["codec_name"], "aac");
    }
    assert!(folder.fail("convert in.mov -", 2).contains("--container"));
    assert_eq!(folder.names(), ["in.mov", "out.mp4"]);
}

#[test]
fn a_fast_clip_becomes_a_gif_of_every_other_frame() {
    let folder = Folder::with("-f lavfi -i testsrc2=s=32x32:r=60:d=0.5 in.mp4");
    assert_eq!(folder.convert("in.mp4 out.gif")["frames"], 15);
    assert_eq!(folder.frames("out.gif").len(), 15);
}

#[test]
fn a_sequence_can_be_named_by_its_pattern() {
    let folder = Folder::with(&format!("{} s_%04d.png", pattern("32x32", 0.2)));
    assert_eq!(folder.convert("s_%04d.png out.mp4 --sequence")["frames"], 5);
}
