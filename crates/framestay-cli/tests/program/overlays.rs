//! Timecode, text and a watermark in the picture, and subtitle files as tracks.

use crate::folder::{Folder, fields, psnr, succeed};

fn gray() -> Folder {
    Folder::with("-f lavfi -i color=gray:s=640x360:r=25:d=0.4 -timecode 10:00:00:20 -qp 0 A001.mov")
}

#[test]
fn each_frame_shows_its_own_timecode_also_after_a_cut() {
    let folder = gray();
    let frames = |options: &str| {
        folder.convert(&format!(
            "A001.mov out.mkv --codec ffv1 --filters cpu --burn-timecode {options}"
        ));
        folder.checksums("out.mkv")
    };
    let all = frames("");
    assert!(all.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(frames("--start 10:00:01:01"), all[6..]);
    assert_eq!(frames("--timecode 10:00:00:23")[..7], all[3..]);
    assert_eq!(folder.stream("out.mkv", "v")["tags"]["TIMECODE"], "10:00:00:23");
}

#[test]
fn text_is_drawn_as_it_was_typed_and_can_name_the_clip() {
    let folder = gray();
    let drawn = |text: &str| {
        succeed(
            folder
                .framestay(
                    "convert A001.mov out.mkv --codec ffv1 --duration 0.04 --overwrite --text",
                )
                .arg(text),
        );
        folder.pixels("out.mkv", "format=gray")
    };
    let width = |text| {
        drawn(text)
            .chunks(640)
            .filter_map(|row| row.iter().rposition(|&sample| sample > 200))
            .max()
            .unwrap()
    };
    assert_eq!(drawn("Cam {name}"), drawn("Cam A001"));
    for markup in [r"a{\b1}b", r"a\Nb", "a<i>b", "a%{pts}b"] {
        assert!(width(markup) > width("ab") + 10, "{markup}");
    }
}

#[test]
fn the_gpu_lays_a_watermark_as_the_cpu_does() {
    let folder = gray();
    folder.ffmpeg("-f lavfi -i color=red@0.5:s=40x20,format=rgba -frames:v 1 logo.png");
    let [cpu, gpu] = ["cpu", "gpu"].map(|filters| {
        let report = folder.convert(&format!("A001.mov out.mkv --codec ffv1 --size 50% --watermark logo.png --text Draft --filters {filters}"));
        assert_eq!(report["filters"], filters);
        folder.pixels("out.mkv", "trim=end_frame=1,format=rgb24")
    });
    assert!(psnr(&cpu, &gpu) > 45.0);
    let reddest =
        cpu.chunks(3).max_by_key(|pixel| i32::from(pixel[0]) - i32::from(pixel[1])).unwrap();
    assert!(reddest[0].abs_diff(191) < 8 && reddest[1].abs_diff(64) < 8, "{reddest:?}");
    assert!(folder.fail("convert A001.mov x.mp4 --watermark A001.mov", 1).contains("A001.mov"));
}

#[test]
fn a_subtitle_file_becomes_a_track_in_the_language_of_its_name() {
    let folder = gray();
    folder.write("film.de.forced.srt", "\u{feff}1\r\n00:00:00,000 --> 00:00:00,100\r\nWeg\r\n\r\n2\r\n00:00:00,240 --> 00:00:00,360\r\nGrüße\r\n");
    for (name, facts) in [
        ("out.mp4", "mov_text deu"),
        ("out.mkv --codec copy", "subrip de"),
        ("out.webm", "webvtt de"),
    ] {
        folder.convert(&format!("A001.mov {name} --subtitles film.de.forced.srt --title Abend"));
        let name = name.split(' ').next().unwrap();
        let track = folder.stream(name, "s");
        assert_eq!(
            format!("{} {}", fields(&track, "codec_name"), fields(&track["tags"], "language")),
            facts
        );
        assert_eq!(
            folder.ffprobe(&format!("-show_format {name}"))["format"]["tags"]["title"],
            "Abend"
        );
    }
    folder.convert("A001.mov cut.mp4 --subtitles film.de.forced.srt --start 0.2");
    let text = String::from_utf8(folder.ffmpeg("-i cut.mp4 -f srt -")).unwrap();
    assert!(
        text.contains("00:00:00,040 --> 00:00:00,160")
            && text.contains("Grüße")
            && !text.contains("Weg"),
        "{text}"
    );
}

#[test]
fn timecode_makes_way_for_subtitles_and_a_letter_without_a_font_is_told_of() {
    let folder = gray();
    folder.write("words.srt", "1\n00:00:00,000 --> 00:00:01,000\nHello\n");
    let lower_half = |options: &str| {
        let report = folder.convert(&format!(
            "A001.mov out.mkv --codec ffv1 --subtitles words.srt --burn-subtitles {options}"
        ));
        (folder.pixels("out.mkv", "crop=640:180:0:180,format=gray"), report["warnings"].to_string())
    };
    let (plain, _) = lower_half("");
    assert!(lower_half(r"--burn-timecode --text a\b") == (plain, "[]".into()));
    assert!(lower_half("--text \u{10fff0}").1.contains("no font"));

    folder.write(
        "words.srt",
        "1\n00:00:00,000 --> 00:00:01,000\nA\n\n2\n00:00:01,000 -> 00:00:02,000\nB\n",
    );
    assert!(
        folder.fail("convert A001.mov x.mkv --subtitles words.srt", 1).contains("00:00:01,000 -> ")
    );
}
