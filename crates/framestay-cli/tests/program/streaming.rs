//! HLS and DASH.

use crate::folder::{Folder, NO_HARDWARE, fields, pattern, psnr};

fn clip() -> Folder {
    Folder::with(&format!(
        "{} -f lavfi -i sine=d=6.4:r=48000 -g 20 in.mp4",
        pattern("256x144", 6.4)
    ))
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// The seconds and the bytes of each segment in a track's playlist.
fn segments_of(folder: &Folder, track: &str) -> Vec<(f64, f64)> {
    let playlist = text(folder, &format!("out-hls/{track}.m3u8"));
    let segment = |entry: &str| {
        let (seconds, rest) = entry.split_once(",\n").unwrap();
        (
            seconds.parse().unwrap(),
            folder.read(&format!("out-hls/{}", rest.lines().next().unwrap())).len() as f64,
        )
    };
    playlist.split("#EXTINF:").skip(1).map(segment).collect()
}

#[test]
fn a_ladder_has_aligned_segments_and_true_figures_and_never_enlarges() {
    let folder = clip();
    for segments in ["", "--segment-seconds 2"] {
        let report = folder.convert(&format!(
            "in.mp4 out.m3u8 --ladder 72p,720p,1080p,36p {segments} {NO_HARDWARE}"
        ));
        let sizes: Vec<_> = report["renditions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| fields(each, "width height"))
            .collect();
        assert_eq!(sizes, ["256 144", "128 72", "64 36"]);

        let master = text(&folder, "out.m3u8");
        let peak = |track: &str| {
            segments_of(&folder, track)
                .iter()
                .map(|(seconds, bytes)| 8.0 * bytes / seconds)
                .fold(0.0, f64::max)
        };
        for (size, entry) in sizes.iter().zip(master.split("#EXT-X-STREAM-INF:BANDWIDTH=").skip(1))
        {
            let track = format!("video-{}", size.replace(' ', "x"));
            assert_eq!(
                segments_of(&folder, &track).iter().map(|segment| segment.0).collect::<Vec<_>>(),
                [2.0, 2.0, 2.4]
            );
            let stated: f64 = entry.split(',').next().unwrap().parse().unwrap();
            assert!((stated / (peak(&track) + peak("audio-1")) - 1.0).abs() < 0.001, "{entry}");
            assert!(
                entry.contains(&track) && entry.contains("avc1.64") && entry.contains("mp4a.40.2"),
                "{entry}"
            );

            let second =
                ["init", "00002"].map(|part| folder.read(&format!("out-hls/{track}-{part}.m4s")));
            folder.write("segment.mp4", second.concat());
            folder.assert_decodes_quietly("segment.mp4");
            assert_eq!(folder.frames("segment.mp4").len(), 50);
        }
        assert_eq!(folder.convert("out.m3u8 back.mp4 --codec copy")["frames"], 160);
    }
}

#[test]
fn an_earlier_stream_is_replaced_only_when_asked_and_only_its_own_files_go() {
    let folder = clip();
    folder.convert("in.mp4 out.m3u8 --ladder 72p,36p --duration 1");
    folder.write("out-hls/subtitles-de.vtt", "mine");
    std::fs::remove_file(folder.path("out.m3u8")).unwrap();
    assert!(folder.fail("convert in.mp4 out.m3u8", 1).contains("exists"));

    folder.write("talk.en.srt", "1\n00:00:01,000 --> 00:00:02,000\na --> b\n");
    folder.convert("in.mp4 out.m3u8 --codec copy --subtitles talk.en.srt");
    assert!(
        !folder.path("out-hls/video-64x36.m3u8").exists()
            && folder.path("out-hls/subtitles-de.vtt").exists()
    );
    assert!(text(&folder, "out.m3u8").contains("TYPE=SUBTITLES"));
    assert!(
        !text(&folder, "out.m3u8").contains("INDEPENDENT-SEGMENTS"),
        "a copy may have open GOPs"
    );
    assert!(
        text(&folder, "out-hls/subtitles-2.vtt")
            .contains("00:00:01.000 --> 00:00:02.000\na --&gt; b")
    );
    assert!(folder.fail("convert in.mp4 out.mp4 --ladder 72p", 2).contains(".m3u8"));
}

#[test]
fn a_smaller_rendition_has_the_pictures_of_a_conversion_of_its_own() {
    let folder = clip();
    let changes = "--start 1 --duration 0.4 --rotate 180 --crop 192x108 --fps 30 --crf 5";
    folder.convert(&format!("in.mp4 alone.mp4 --size 54p {changes}"));
    let alone = folder.pixels("alone.mp4", "format=gray");
    for route in ["--filters cpu", "--filters gpu", "--filters gpu --encoder h264-gpu"] {
        folder.convert(&format!("in.mp4 out.m3u8 --ladder 108p,54p {changes} {route}"));
        let rendition = folder.pixels("out-hls/video-96x54.m3u8", "format=gray");
        assert!(rendition.len() == alone.len() && psnr(&rendition, &alone) > 38.0, "{route}");
    }
}

#[test]
fn dash_has_the_same_renditions() {
    let folder = clip();
    folder.convert("in.mp4 out.mpd --ladder 72p,36p");
    let path = folder.path("out.mpd");
    let streams = folder.ffprobe(&format!("-show_streams {}", path.display()));
    let kinds: Vec<_> = streams["streams"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| fields(each, "codec_name"))
        .collect();
    assert_eq!(kinds, ["h264", "h264", "aac"]);
    assert_eq!(folder.convert("out.mpd back.mp4")["frames"], 160);
}
