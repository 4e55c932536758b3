//! Every command of `docs/recipes.md`, run as it is written, does what the page says.

use crate::folder::{Folder, HDR10, fields, find, number, pattern, succeed};
use std::fs;

const PAGE: &str = include_str!("../../../../docs/recipes.md");

fn inputs() -> Folder {
    let folder = Folder::new();
    let clip = pattern("160x90", 0.2);
    let tone = "-f lavfi -i sine=d=0.2:r=48000";
    let combed = "-f lavfi -i testsrc2=s=96x64:r=50:d=0.4 -vf scroll=h=0.04,interlace";
    for name in ["card/DCIM", "card/Sub", "family"] {
        fs::create_dir_all(folder.path(name)).unwrap();
    }
    let camera = format!("{} {tone} -map 0 -map 1 -map 1 -map 1 -map 1", pattern("256x144", 0.2));
    let talk = format!(
        "{} -f lavfi -i anoisesrc=d=1:r=48000 -ac 6 -preset ultrafast",
        pattern("1280x720", 1.0)
    );
    for arguments in [
        format!("{tone} {combed} -flags +ildct -c:v libx264 -c:a ac3 -f mpegts camcorder.mts"),
        format!("{clip} {tone} -metadata location=+48.8577+002.2950/ holiday.mov"),
        format!("{clip} {HDR10} phone.mov"),
        format!("{} panorama.mp4", pattern("128x64", 0.04)),
        format!("{camera} -timecode 10:00:00:00 card/DCIM/C0001.MP4"),
        format!("{clip} card/Sub/C0001S03.MP4"),
        format!("{clip} {HDR10} family/phone.mov"),
        format!("{clip} {tone} part-1.mp4 -vf hflip part-2.mp4"),
        format!("{talk} talk.mov"),
        "-f lavfi -i color=red:s=32x16 -frames:v 1 logo.png".into(),
        "-f lavfi -i testsrc2=s=160x90:r=10:d=1 -vf select=mod(n\\,3) -fps_mode vfr screen.mkv"
            .into(),
        "-f lavfi -i testsrc2=s=64x36:r=1:d=120 -g 10 lecture.mp4".into(),
        "-f lavfi -i color=gray:s=320x120:d=0.4 -vf pad=320:180:0:30 -qp 0 film.mkv".into(),
        format!("{combed} -c:v ffv1 tape.avi"),
    ] {
        folder.ffmpeg(&arguments);
    }
    let whole = folder.read("part-2.mp4");
    folder.write("broken.mp4", &whole[..find(&whole, b"moov") - 4]);
    folder.write("film.srt", "1\n00:00:00,000 --> 00:00:01,000\nGood evening\n");
    folder
}

#[test]
fn every_recipe_does_what_it_says() {
    let folder = inputs();
    let mut printed = String::new();
    for arguments in PAGE.lines().filter_map(|line| line.strip_prefix("    framestay ")) {
        let output = succeed(&mut folder.framestay(arguments)).stdout;
        match String::from_utf8(output) {
            Ok(text) => printed += &text,
            Err(video) => folder.write("piped.ts", video.as_bytes()),
        }
    }

    let video = |name: &str, keys: &str| fields(&folder.stream(name, "v"), keys);
    assert_eq!(video("camcorder.mp4", "codec_name field_order"), "h264 progressive");
    assert_eq!(folder.stream("camcorder.mp4", "a")["codec_name"], "ac3");
    assert_eq!(video("smaller.mp4", "width height"), "160 90");
    assert_eq!(video("shrunk/phone.mp4", "codec_name color_transfer"), "h264 bt709");
    assert_eq!(video("flat.mp4", "width height"), "1280 720");
    assert_eq!(video("moment.gif", "width nb_frames"), "32 3");
    assert_eq!(folder.packets("holiday.mkv", "v"), folder.packets("holiday.mov", "v"));
    assert_eq!(folder.checksums("excerpt.mp4"), folder.checksums("lecture.mp4")[93..105]);
    assert_eq!(
        folder.checksums("both.mp4"),
        ["part-1.mp4", "part-2.mp4"].map(|part| folder.checksums(part)).concat()
    );
    assert_eq!(folder.checksums("rescued.mp4"), folder.checksums("part-2.mp4"));
    assert_eq!(video("shots.mp4", "width nb_frames"), "160 5");
    assert_eq!(video("phone.mp4", "codec_name color_transfer"), "h264 bt709");

    let proxy = folder.stream("proxies/DCIM/C0001.mov", "v");
    assert_eq!(fields(&proxy, "profile height"), "Proxy 144");
    assert!(!folder.path("proxies/Sub").exists());
    assert_eq!(proxy["tags"]["timecode"], "10:00:00:00");
    assert_eq!(video("avid/C0001.mxf", "codec_name profile"), "dnxhd DNXHR LB");
    let channels = |name| number(&folder.stream(name, "a")["channels"]);
    assert_eq!(["review.mp4", "sound.wav", "talk.mp4"].map(channels), [2.0; 3]);
    let select = folder.json("probe select.mov");
    assert_eq!(fields(&select, "timecode reel"), "01:00:00:00 A001");
    assert_eq!(folder.checksums("select.mov"), folder.checksums("card/DCIM/C0001.MP4")[1..4]);
    assert_eq!(folder.stream("talk.mp4", "s")["codec_name"], "mov_text");
    assert_eq!(
        String::from_utf8(folder.read("talk.m3u8")).unwrap().matches("RESOLUTION=").count(),
        2
    );
    assert_eq!(video("piped.ts", "profile"), "Main");
    assert_eq!(video("edit.mov", "codec_name avg_frame_rate"), "prores 30/1");
    assert_eq!(number(&folder.stream("part.mp4", "v")["duration"]), 20.0);
    assert_eq!(video("upright.mp4", "width height"), "90 160");
    assert_eq!(video("cropped.mkv", "width height"), "320 120");

    let brightest = |name| folder.pixels(name, "format=gray").into_iter().max().unwrap();
    assert!(brightest("film.mkv") < 140 && brightest("subtitled.mp4") > 200);
    assert_eq!(folder.checksums("master.mkv"), folder.checksums("tape.avi"));
    assert_eq!(video("tape.mp4", "width avg_frame_rate"), "192 50/1");
    assert_eq!(video("look.png", "width"), "192");
    assert_eq!(video("slow.mp4", "nb_frames avg_frame_rate"), "20 25/1");
    assert_eq!(video("pictures/lecture_00-01-30.000.png", "width"), "64");
    assert!(number(&folder.stream("pictures/lecture_sheet.jpg", "v")["width"]) >= 4.0 * 64.0);

    let has_place = |name: &str| folder.text(&format!("probe {name}")).contains("48.8577");
    assert!(printed.contains("48.8577") && has_place("small.mp4") && !has_place("private.mp4"));
}
