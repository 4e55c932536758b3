//! Mixing down, loudness, and outputs of audio alone.

use crate::folder::{Folder, fields, pattern, succeed};

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

/// Integrated loudness and true peak, by FFmpeg.
fn loudness(folder: &Folder, name: &str) -> [f64; 2] {
    let said = succeed(
        &mut folder
            .command("ffmpeg", &format!("-nostats -i {name} -vn -af ebur128=peak=true -f null -")),
    )
    .stderr;
    let said = String::from_utf8(said).unwrap();
    ["I:", "Peak:"].map(|label| {
        said.rsplit_once(label).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    })
}

#[test]
fn six_channels_at_full_scale_mix_down_without_clipping() {
    let wave = "sin(2*PI*440*t)";
    let source = format!("-f lavfi -i aevalsrc={}:c=5.1:d=0.4:s=48000", [wave; 6].join("|"));
    let folder = Folder::with(&format!("{} {source} -c:a pcm_f32le in.mov", pattern("32x32", 0.4)));
    folder.convert("in.mov out.mov --codec copy --audio-channels 2");
    assert_eq!(fields(&folder.stream("out.mov", "a"), "codec_name channels"), "pcm_f32le 2");
    let samples = folder.samples("out.mov", "");
    assert!((0.99..=1.0001).contains(&peak(&samples)) && samples.len() == 2 * 19_200);
}

#[test]
fn mono_tracks_become_one_with_the_odd_ones_on_the_left() {
    let tracks = [0.8, 0.0, 0.4, 0.2]
        .map(|level| format!("-f lavfi -i aevalsrc={level}:d=0.4:s=48000"))
        .join(" ");
    let maps = "-map 0 -map 1 -map 2 -map 3 -map 4";
    let folder =
        Folder::with(&format!("{} {tracks} {maps} -c:a pcm_s24le in.mov", pattern("32x32", 0.4)));
    folder.convert("in.mov out.wav --audio-channels 2");
    let samples = folder.samples("out.wav", "");
    assert!(
        (samples[2000] - 0.6).abs() < 1e-4 && (samples[2001] - 0.1).abs() < 1e-4,
        "{:?}",
        &samples[2000..2002]
    );

    folder.convert("in.mov out.mp4 --audio-channels 2");
    assert_eq!(
        folder.ffprobe("-select_streams a -show_streams out.mp4")["streams"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(
        folder.convert("in.mov one.wav")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("--audio-channels")
    );
}

#[test]
fn loudness_is_met_with_true_peaks_under_the_limit() {
    let speech = "anoisesrc=c=pink:d=8:r=48000:seed=2:a=0.1,lowpass=6000,tremolo=f=3:d=0.9";
    let folder =
        Folder::with(&format!("{} -f lavfi -i {speech} -ac 2 -g 25 in.mp4", pattern("32x32", 8.0)));
    for (output, target) in [
        ("out.mp4 --segment-seconds 2", -23.0),
        ("out.wav", -11.0),
        ("out.opus", -16.0),
        ("out.mp4 --codec copy", -13.0),
    ] {
        folder.convert(&format!("in.mp4 {output} --loudness {target}"));
        let [reached, true_peak] = loudness(&folder, output.split(' ').next().unwrap());
        assert!(
            (reached - target).abs() <= 0.5 && true_peak <= -1.0,
            "{output}: {reached} {true_peak}"
        );
    }
}

#[test]
fn each_audio_container_holds_the_range_and_nothing_else() {
    let folder = Folder::with(&format!(
        "{} -f lavfi -i sine=d=2:r=48000 -metadata title=Talk in.mp4",
        pattern("32x32", 2.0)
    ));
    for (name, codec) in [
        ("a.wav", "pcm_s24le"),
        ("a.m4a", "aac"),
        ("a.mp3", "mp3"),
        ("a.flac", "flac"),
        ("a.opus", "opus"),
    ] {
        let report = folder.convert(&format!("in.mp4 {name} --start 0.5 --end 1.5"));
        assert_eq!(fields(&report, "frames encoder"), "0 none");
        let facts = folder.ffprobe(&format!("-show_streams -show_format {name}"));
        let [stream] = &facts["streams"].as_array().unwrap()[..] else { panic!("{facts}") };
        assert!(stream["codec_name"] == codec && facts.to_string().contains("Talk"), "{facts}");
        let slack = if codec == "aac" { 1024 } else { 0 };
        assert!(folder.samples(name, "").len().abs_diff(48_000) <= slack, "{name}");
    }
    folder.convert("a.flac again.wav --strict");
    assert_eq!(folder.samples("again.wav", ""), folder.samples("a.flac", ""));

    folder.ffmpeg("-i in.mp4 -an -c copy mute.mp4");
    assert!(folder.fail("convert mute.mp4 b.wav", 1).contains("no audio"));
    assert!(folder.fail("convert in.mp4 b.wav --start 9", 2).contains("no audio in the range"));
    assert!(folder.fail("convert in.mp4 b.mp3 --bitrate 128k", 2).contains("--audio-bitrate"));
}
