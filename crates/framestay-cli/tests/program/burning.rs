//! `--burn-subtitles`.

use crate::folder::{Folder, NO_HARDWARE, succeed};

const GREY: &str = "-f lavfi -i color=0x505050:s=320x180:r=5:d=16";
const SCRIPT: &str = "1\n00:00:01,000 --> 00:00:14,000\nA line that <i>stays</i>\n\n2\n00:00:15,000 --> 00:00:15,400\nGone\n";

/// For each frame, the left, top, right and bottom of what is much brighter than the grey.
fn boxes(folder: &Folder, name: &str) -> Vec<Option<[usize; 4]>> {
    let bounds = |frame: &[u8]| {
        let bright = (0..frame.len())
            .filter(|&at| frame[at] > 160)
            .map(|at| [at % 320, at / 320, at % 320 + 1, at / 320 + 1]);
        bright.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    };
    folder.pixels(name, "format=gray").chunks(320 * 180).map(bounds).collect()
}

fn marked(folder: &Folder, name: &str) -> Vec<usize> {
    (0..).zip(boxes(folder, name)).filter_map(|(frame, found)| found.map(|_| frame)).collect()
}

fn with_script() -> Folder {
    let folder = Folder::new();
    folder.write("in.srt", SCRIPT);
    folder.ffmpeg(&format!("{GREY} -i in.srt -i in.srt -map 0 -map 1 -map 2 -g 5 in.mkv"));
    folder
}

#[test]
fn a_track_is_drawn_at_its_times_however_the_job_is_cut_and_is_not_also_kept() {
    let folder = with_script();
    let job = format!("--burn-subtitles --codec ffv1 {NO_HARDWARE}");
    let report = folder.convert(&format!("in.mkv whole.mkv {job}"));
    assert_eq!(report["picture"], serde_json::json!(["subtitles"]));
    assert_eq!(marked(&folder, "whole.mkv"), Vec::from_iter((5..70).chain(75..77)));
    assert_eq!(
        folder.ffprobe("-select_streams s -show_streams whole.mkv")["streams"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    let report = folder.convert(&format!("in.mkv cut.mkv {job} --lanes 2 --segment-seconds 2"));
    assert!(report["segments"]["total"].as_u64() > Some(4));
    assert_eq!(folder.checksums("cut.mkv"), folder.checksums("whole.mkv"));

    folder.convert(&format!("in.mkv late.mkv {job} --start 13 --subtitles in.srt"));
    assert_eq!(folder.checksums("late.mkv"), folder.checksums("whole.mkv")[65..]);
}

#[test]
fn the_gpu_draws_them_as_the_cpu_does() {
    let folder = with_script();
    for filters in ["cpu", "gpu"] {
        folder.convert(&format!(
            "in.mkv {filters}.mkv --burn-subtitles --codec ffv1 --duration 2 --filters {filters}"
        ));
    }
    assert_eq!(marked(&folder, "gpu.mkv"), [5, 6, 7, 8, 9]);
    assert_eq!(folder.checksums("gpu.mkv"), folder.checksums("cpu.mkv"));
}

#[test]
fn a_script_with_fields_of_its_own_shows_its_text_and_no_commas() {
    let folder = Folder::with(&format!("{GREY} -t 1 in.mp4"));
    let usual = "Style, Name, MarginL, MarginR, MarginV, Effect, Text";
    let drawn = [(usual, ",,0,0,0,,"), ("Style, Text", ","), ("Style, Text", ",,,,,,")].map(
        |(declared, between)| {
            let events = format!(
                "[Events]\nFormat: Layer, Start, End, {declared}\n\
                 Dialogue: 0,0:00:00.00,0:00:09.00,Default{between}Yes, sir\n"
            );
            let head = "[Script Info]\nScriptType: v4.00+\nScaledBorderAndShadow: yes\n\n";
            folder.write("in.ass", format!("{head}{events}"));
            folder.convert("in.mp4 out.mkv --burn-subtitles --subtitles in.ass --codec ffv1");
            boxes(&folder, "out.mkv")[0].unwrap()
        },
    );
    assert_eq!(drawn, [drawn[0]; 3]);
}

#[test]
fn in_hdr_their_white_is_reference_white() {
    let folder = Folder::with(&format!("{GREY} -t 2 in.mp4"));
    folder.write("in.srt", "1\n00:00:00,000 --> 00:00:09,000\n<font size=\"90\">H</font>\n");
    // ITU-R BT.2408: 58% of PQ, and 75% of HLG.
    for (color, white) in [("hdr10", 573), ("hlg", 721)] {
        folder.convert(&format!(
            "in.mp4 out.mkv --burn-subtitles --subtitles in.srt --codec ffv1 --depth 10 --color {color}"
        ));
        let samples = folder.pixels("out.mkv", "extractplanes=y");
        let brightest =
            samples.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).max().unwrap();
        assert!(brightest.abs_diff(white) <= 2, "{color}: {brightest}");
    }
}

/// A Blu-ray subtitle stream for 640x360, with a white block of 100x20 at (200, 300) from 1 s to 2 s.
fn blu_ray_subtitles() -> Vec<u8> {
    let words =
        |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let segment = |second: u32, kind: u8, body: Vec<u8>| {
        [
            &b"PG"[..],
            &(second * 90_000).to_be_bytes(),
            &[0; 4],
            &[kind],
            &words(&[body.len() as u16]),
            &body,
        ]
        .concat()
    };
    let composition = |objects: u8| {
        [words(&[640, 360]), vec![0x10, 0, 1 - objects, 0x80 * objects, 0, 0, objects]].concat()
    };
    let rows = [0, 0xc0, 100, 1, 0, 0].repeat(20);
    [
        segment(1, 0x16, [composition(1), words(&[0, 0, 200, 300])].concat()),
        segment(1, 0x14, vec![0, 0, 1, 235, 128, 128, 255]),
        segment(
            1,
            0x15,
            [vec![0, 0, 0, 0xc0, 0], words(&[rows.len() as u16 + 4, 100, 20]), rows].concat(),
        ),
        segment(1, 0x80, Vec::new()),
        segment(2, 0x16, composition(0)),
        segment(2, 0x80, Vec::new()),
    ]
    .concat()
}

#[test]
fn bitmaps_are_scaled_to_the_picture() {
    let folder = Folder::new();
    folder.write("in.sup", blu_ray_subtitles());
    folder.ffmpeg(&format!("-copyts {GREY} -i in.sup -t 3 -c:s copy in.mkv"));
    folder.ffmpeg("-copyts -fix_sub_duration -i in.mkv -c:v copy -c:s dvdsub dvd.mkv");
    for input in ["in.mkv", "in.mkv --subtitles in.sup", "dvd.mkv"] {
        folder.convert(&format!("{input} out.mp4 --burn-subtitles"));
        assert_eq!(marked(&folder, "out.mp4"), [5, 6, 7, 8, 9], "{input}");
        assert_eq!(boxes(&folder, "out.mp4")[7], Some([100, 150, 150, 160]), "{input}");
    }
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let folder = Folder::with(&format!("{GREY} -t 0.4 in.mp4"));
    let text = "1\n00:00:00,000 --> 00:00:09,000\nВсе счастливые семьи похожи друг на друга\n";
    let windows_1251 = text
        .chars()
        .map(|letter| if letter.is_ascii() { letter as u8 } else { (letter as u32 - 0x350) as u8 });
    let from_notepad = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf_16 = from_notepad.encode_utf16().flat_map(u16::to_le_bytes).collect();

    // A byte-order mark wins over the option.
    let named = "--subtitle-encoding windows-1251";
    let ways: [(Vec<u8>, &str); 4] = [
        (text.into(), ""),
        (windows_1251.collect(), named),
        (utf_16, named),
        (from_notepad.into(), named),
    ];
    let made = ways.map(|(bytes, option)| {
        folder.write("in.srt", bytes);
        folder.convert(&format!(
            "in.mp4 out.mkv --codec ffv1 --burn-subtitles --subtitles in.srt {option}"
        ));
        folder.checksums("out.mkv")
    });
    assert!(
        marked(&folder, "out.mkv") == [0, 1] && made.iter().all(|sums| *sums == made[0]),
        "{made:?}"
    );
}

#[test]
fn lines_may_end_in_a_carriage_return_alone() {
    let folder = Folder::with(&format!("{GREY} -t 1 in.mp4"));
    // In UTF-16, the letter Њ has a line feed's byte.
    let cues = "1\n00:00:00,000 --> 00:00:00,400\nЊ\nTwo\n\n2\n00:00:00,600 --> 00:00:00,800\nA\n";
    folder.write("cues.srt", cues);
    for name in ["in.srt", "in.vtt", "in.ass"] {
        folder.ffmpeg(&format!("-i cues.srt {name}"));
        let text = String::from_utf8(folder.read(name)).unwrap().replace('\r', "");
        let from_mac = text.replace('\n', "\r");
        let utf_16 = |order: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{from_mac}").encode_utf16().flat_map(order).collect()
        };
        let ways: [Vec<u8>; 4] = [
            text.into(),
            from_mac.clone().into(),
            utf_16(u16::to_le_bytes),
            utf_16(u16::to_be_bytes),
        ];

        let burn = |bytes| {
            folder.write(name, bytes);
            folder.convert(&format!("in.mp4 out.mkv --burn-subtitles --subtitles {name}"));
            assert_eq!(marked(&folder, "out.mkv"), [0, 1, 3], "{name}");
            boxes(&folder, "out.mkv")
        };
        let drawn: Vec<_> = ways.into_iter().map(burn).collect();
        assert!(drawn.iter().all(|boxes| *boxes == drawn[0]), "{name}: {drawn:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_files_own_font_serves_on_a_system_that_has_none() {
    let folder = Folder::new();
    let found = succeed(&mut folder.command("fc-match", "-f %{file}|%{family[0]} serif")).stdout;
    let (font, family) = str::from_utf8(&found).unwrap().split_once('|').unwrap();
    folder.write("font.ttf", std::fs::read(font).unwrap());
    folder.write(
        "in.srt",
        format!("1\n00:00:00,000 --> 00:00:09,000\n<font face=\"{family}\">Words</font>\n"),
    );
    folder.write("fonts.conf", "<fontconfig/>");
    folder.ffmpeg(&format!("{GREY} -i in.srt -t 0.4 bare.mkv"));
    folder.ffmpeg("-i bare.mkv -c copy -attach font.ttf -metadata:s:t mimetype=font/ttf in.mkv");

    let convert = |input: &str| {
        let mut command = folder.framestay(&format!("convert {input} out.mp4 --burn-subtitles"));
        String::from_utf8(
            command.env("FONTCONFIG_FILE", folder.path("fonts.conf")).output().unwrap().stderr,
        )
        .unwrap()
    };
    assert!(convert("bare.mkv").contains("needs a font"));
    let said = convert("in.mkv");
    assert_eq!(marked(&folder, "out.mp4"), [0, 1], "{said}");
}

#[test]
fn subtitles_that_cannot_be_had_stop_the_job_before_it_starts() {
    let folder = with_script();
    folder.ffmpeg("-i in.mkv -sn -c copy bare.mkv");
    for (arguments, status, named) in [
        ("bare.mkv out.mp4", 1, "it has no subtitles"),
        ("in.mkv out.mp4 --subtitles missing.srt", 1, "missing.srt"),
        ("in.mkv out.mp4 --subtitles bare.mkv", 1, "bare.mkv: it has no subtitles"),
        ("in.mkv out.mp4 --subtitle-track 0", 2, "tracks are: 1, 2"),
        ("in.mkv out.mkv --preserve", 2, "burning in subtitles"),
        ("in.mkv out.mp4 --subtitles in.srt --report in.srt --overwrite", 1, "that is an input"),
    ] {
        let said = folder.fail(&format!("convert {arguments} --burn-subtitles"), status);
        assert!(said.contains(named), "{arguments}: {said}");
    }
    assert_eq!(folder.names(), ["bare.mkv", "in.mkv", "in.srt"]);
}

#[test]
fn a_sign_has_the_samples_that_its_script_s_matrix_gives() {
    let folder = Folder::with(&format!("{GREY} -t 0.2 -colorspace bt709 in.mp4"));
    // The red of 180, 60, 60 has a luma of 98 under BT.601, and of 89 under BT.709.
    for (matrix, luma) in [("TV.601", 98), ("TV.709", 89), ("None", 89)] {
        folder.write("in.ass", format!(
            "[Script Info]\nScriptType: v4.00+\nPlayResX: 320\nPlayResY: 180\nYCbCr Matrix: {matrix}\n\n[Events]\n\
            Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n\
            Dialogue: 0,0:00:00.00,0:00:09.00,Default,,0,0,0,,{{\\an7\\pos(0,0)\\c&H3C3CB4&\\p1}}m 0 0 l 99 0 99 99 0 99\n"
        ));
        folder.convert("in.mp4 out.mkv --codec ffv1 --burn-subtitles --subtitles in.ass");
        let drawn = folder.pixels("out.mkv", "extractplanes=y")[50 * 320 + 50];
        assert!(drawn.abs_diff(luma) <= 1, "{matrix}: {drawn}");
    }
}
