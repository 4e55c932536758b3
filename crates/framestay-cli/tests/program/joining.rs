//! Joining clips.

use crate::folder::{Folder, fields, pattern, succeed};
use serde_json::Value;

/// A click 0.2 seconds into a clip. Its audio is longer than its video.
fn click(rate: u32) -> String {
    format!("-f lavfi -i aevalsrc=0.9*between(t\\,0.2\\,0.201):s={rate}:d=0.61")
}

fn join(folder: &Folder, arguments: &str) -> Value {
    succeed(&mut folder.framestay(&format!("join {arguments} --overwrite --report report.json")));
    serde_json::from_slice(&folder.read("report.json")).unwrap()
}

/// When each click begins, as a player that only counts samples has it.
fn clicks(folder: &Folder, name: &str) -> Vec<f64> {
    let samples = folder.samples(name, "-ac 1 -ar 48000");
    let mut times = Vec::<f64>::new();
    for (place, _) in samples.iter().enumerate().filter(|(_, sample)| **sample > 0.3) {
        let time = place as f64 / 48_000.0;
        times.extend(times.last().is_none_or(|last| time - last > 0.1).then_some(time));
    }
    times
}

#[test]
fn clips_that_match_are_copied_and_their_audio_never_drifts() {
    for (name, codec, tolerance) in [("a.mp4", "aac", 0.025), ("a.mov", "pcm_s16le", 0.0002)] {
        let folder = Folder::with(&format!(
            "{} {} -c:a {codec} {name}",
            pattern("64x48", 0.6),
            click(48_000)
        ));
        let output = name.replace("a.", "all.");
        let report = join(&folder, &format!("{} --output {output}", [name; 40].join(" ")));
        assert_eq!(fields(&report, "frames encoder warnings"), "600 copy []");
        assert_eq!(folder.packets(&output, "v"), vec![folder.packets(name, "v"); 40].concat());
        assert_eq!(folder.times(&output), (0..600).map(|frame| 40 * frame).collect::<Vec<_>>());

        let clicks = clicks(&folder, &output);
        assert_eq!(clicks.len(), 40);
        for (place, time) in clicks.into_iter().enumerate() {
            assert!(
                (time - 0.2 - 0.6 * place as f64).abs() < tolerance,
                "{codec}: click {place} at {time}"
            );
        }
    }
}

#[test]
fn the_files_of_a_spanned_recording_are_one_stream_again() {
    let folder = Folder::with(&format!(
        "{} -f lavfi -i sine=d=6 -g 25 -c:v libx264 -c:a ac3 whole.ts",
        pattern("96x64", 6.0)
    ));
    let bytes = folder.read("whole.ts");
    let cut = bytes.len() / 188 * 45 / 100 * 188;
    folder.write("00000.MTS", &bytes[..cut]);
    folder.write("00001.MTS", &bytes[cut..]);
    let report = join(&folder, "00000.MTS 00001.MTS --output out.mp4 --strict");
    assert_eq!(report["encoder"], "copy");
    assert_eq!(folder.checksums("out.mp4"), folder.checksums("whole.ts"));
    assert_eq!(folder.packets("out.mp4", "a"), folder.packets("whole.ts", "a"));
}

#[test]
fn clips_that_differ_are_encoded_to_the_largest_with_bars_and_silence() {
    let folder = Folder::with(&format!(
        "-f lavfi -i color=white:s=48x64:r=10:d=0.6 {} tall.mp4",
        click(44_100)
    ));
    folder.ffmpeg(&format!("{} mute.webm", pattern("128x72", 0.6)));
    folder.ffmpeg(&format!(
        "{} {} -ac 2 -c:a pcm_s16le wide.mov",
        pattern("128x72", 0.6),
        click(48_000)
    ));
    let said = folder.fail("join tall.mp4 wide.mov --output out.mp4 --codec copy", 2);
    assert!(said.contains("wide.mov has another size than tall.mp4"), "{said}");

    let report = join(&folder, "mute.webm tall.mp4 mute.webm wide.mov --output out.mp4");
    assert!(report["warnings"][0].as_str().unwrap().contains("are encoded"), "{report}");
    assert_eq!(
        fields(&folder.stream("out.mp4", "v"), "width height nb_frames avg_frame_rate"),
        "128 72 60 25/1"
    );
    assert_eq!(folder.stream("out.mp4", "a")["channels"], 2);
    folder.assert_decodes_quietly("out.mp4");
    let row = &folder.pixels("out.mp4", "select=eq(n\\,20),crop=128:2:0:36,format=gray")[..128];
    assert!(row[10] < 20 && row[64] > 230 && row[117] < 20, "{row:?}");
    let [first, second] = clicks(&folder, "out.mp4")[..] else { panic!("not two clicks") };
    assert!((first - 0.8).abs() < 0.002 && (second - 2.0).abs() < 0.002, "{first} {second}");
    assert_eq!(folder.names(), ["mute.webm", "out.mp4", "report.json", "tall.mp4", "wide.mov"]);
}

#[test]
fn an_encoded_join_keeps_every_frame_of_a_varying_rate_and_its_lossless_audio_and_styles() {
    let uneven = "-vf setpts=if(lt(N\\,20)\\,N/25\\,N/5-3.2)/TB -fps_mode passthrough -frames:v 30";
    let folder = Folder::new();
    folder.write("words.srt", "1\n00:00:00,000 --> 00:00:00,500\nHello\n");
    folder.ffmpeg(&format!("{} -an {uneven} a.mp4", pattern("64x48", 2.0)));
    folder.ffmpeg(&format!(
        "{} {} -i words.srt -vf fps=5 -c:a flac -c:s ass b.mkv",
        pattern("32x24", 0.6),
        click(48_000)
    ));
    join(&folder, "a.mp4 b.mkv --output out.mkv --codec ffv1");
    assert_eq!(folder.checksums("out.mkv")[..20], folder.checksums("a.mp4")[..20]);
    assert_eq!(
        ["a", "s"].map(|kind| fields(&folder.stream("out.mkv", kind), "codec_name")),
        ["flac", "ass"]
    );
    assert!(folder.fail("join a.mp4 b.mkv --output c.mkv --audio-codec copy", 2).contains("anew"));
}

#[test]
fn each_clip_s_own_tracks_are_mixed_and_its_video_is_still_copied() {
    let silence = "-f lavfi -i anullsrc=r=48000:cl=mono:d=0.6";
    let video = pattern("64x48", 0.6);
    let folder = Folder::with(&format!(
        "{video} {silence} {} -map 0 -map 1 -map 2 -c:a pcm_s16le a.mov",
        click(48_000)
    ));
    folder.ffmpeg(&format!("{video} {} -ac 2 b.mov", click(48_000)));
    let report = join(&folder, "a.mov b.mov --output out.mov --audio-channels 2");
    assert_eq!(fields(&report, "encoder warnings"), "copy []");
    assert_eq!(folder.ffprobe("-show_streams out.mov")["streams"].as_array().unwrap().len(), 2);
    assert_eq!(clicks(&folder, "out.mov").len(), 2);
}

#[test]
fn a_burnt_timecode_runs_on_and_mxf_takes_the_result() {
    let folder = Folder::with("-f lavfi -i color=gray:s=256x144:r=25:d=0.2 a.mp4");
    folder.ffmpeg("-f lavfi -i color=gray:s=256x144:r=25:d=0.4 whole.mp4");
    for options in ["--burn-timecode", "--burn-timecode --timecode 01:00:00:22"] {
        join(&folder, &format!("a.mp4 a.mp4 --output out.mxf {options}"));
        folder.convert(&format!("whole.mp4 whole.mxf {options}"));
        assert_eq!(folder.checksums("out.mxf"), folder.checksums("whole.mxf"), "{options}");
    }
    folder.convert("out.mxf out.mov --codec copy");
    folder.convert("out.mov back.mxf --codec copy");
    assert_eq!(folder.packets("back.mxf", "v"), folder.packets("out.mxf", "v"));
}

#[test]
fn a_clip_that_is_cut_off_is_named() {
    let folder = Folder::with(&format!("{} a.mkv", pattern("64x48", 4.0)));
    let bytes = folder.read("a.mkv");
    folder.write("cut.mkv", &bytes[..bytes.len() / 2]);
    assert!(
        folder
            .fail("join a.mkv cut.mkv --output out.mkv --strict", 1)
            .contains("cut.mkv: it is cut off")
    );
    let report = join(&folder, "cut.mkv a.mkv --output out.mkv");
    assert!(report["warnings"].to_string().contains("cut.mkv is cut off"), "{report}");
}

#[test]
fn a_join_that_was_stopped_goes_on_from_its_finished_clips() {
    let folder = Folder::with(&format!("{} a.mp4", pattern("64x48", 0.4)));
    folder.ffmpeg(&format!("{} b.mp4", pattern("32x24", 0.4)));
    let arguments = "a.mp4 b.mp4 --output out.mp4";
    join(&folder, arguments);
    let unbroken = folder.listing("out.mp4");

    let obstacle = folder.path("out.mp4.framestay-clips/00001.mov");
    std::fs::create_dir_all(&obstacle).unwrap();
    folder.framestay(&format!("join {arguments} --overwrite")).output().unwrap();
    std::fs::remove_dir(obstacle).unwrap();
    let report = join(&folder, arguments);
    let frames = report["fps"].as_f64().unwrap() * report["seconds"].as_f64().unwrap();
    assert_eq!(frames.round(), 10.0, "only the second clip is encoded");
    assert_eq!(folder.listing("out.mp4"), unbroken);
    assert!(!folder.path("out.mp4.framestay-clips").exists());
}
