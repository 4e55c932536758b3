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
