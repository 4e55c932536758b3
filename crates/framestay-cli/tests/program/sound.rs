//! Sound: copied where it can be, encoded where it must be, and always in step.

use crate::folder::{Folder, fields, number, pattern};

/// Four seconds of picture, and of silence with a tone from 2 to 2.5 s.
fn clip(options: &str) -> Folder {
    let tone = r"-f lavfi -i aevalsrc=0.5*sin(2*PI*880*t)*between(t\,2\,2.5):s=44100:d=4";
    Folder::with(&format!("{} {tone} -g 25 {options}", pattern("64x64", 4.0)))
}

/// When the tone starts and the sound ends, in seconds from the first picture.
fn tone_and_end(folder: &Folder, name: &str) -> (f64, f64) {
    let bytes = folder.ffmpeg(&format!("-copyts -i {name} -map 0:a:0 -af aresample=48000:async=1:min_hard_comp=0.002:first_pts=0 -ac 1 -f s16le -"));
    let samples = bytes.as_chunks().0;
    let onset = samples
        .iter()
        .position(|&sample| i16::from_le_bytes(sample).unsigned_abs() > 2000)
        .unwrap();
    let first_picture = folder.times(name)[0] as f64 / 1000.0;
    (onset as f64 / 48_000.0 - first_picture, samples.len() as f64 / 48_000.0 - first_picture)
}

#[test]
fn sound_that_the_container_holds_is_copied_with_its_language() {
    let folder =
        clip("-map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 ac3 -metadata:s:a:1 language=fin in.mp4");
    folder.convert("in.mp4 out.mp4 --effort fast");

    let packets = |name| folder.ffmpeg(&format!("-i {name} -map 0:a -c copy -f streamhash -"));
    assert_eq!(packets("out.mp4"), packets("in.mp4"));
    assert_eq!(folder.stream("out.mp4", "a:1")["tags"]["language"], "fin");
}

#[test]
fn sound_stays_in_step_whether_copied_or_encoded_and_cut_or_whole() {
    let cases = [
        ("-c:a aac in.mp4", "out.mp4", "aac"),
        ("-c:a aac in.mp4", "out.mkv", "aac"),
        ("-c:a aac in.mp4", "out.webm", "opus"),
        ("-c:a pcm_s24le in.mov", "out.mp4", "aac"),
        ("-c:a flac in.mkv", "out.mov", "aac"),
        ("-c:v libx264 -c:a aac in.ts", "out.mkv", "aac"),
    ];
    for (options, output, codec) in cases {
        let (folder, input) = (clip(options), options.rsplit(' ').next().unwrap());
        for (cut, tone, end) in [("", 2.0, 4.0), ("--start 1.6 --duration 1.2", 0.4, 1.2)] {
            folder.convert(&format!("{input} {output} --effort fast {cut}"));
            assert_eq!(folder.stream(output, "a")["codec_name"], codec);
            let actual = tone_and_end(&folder, output);
            assert!(
                (actual.0 - tone).abs() < 0.005 && (actual.1 - end).abs() < 0.05,
                "{input} to {output} {cut}: {actual:?}"
            );
        }
    }
}

#[test]
fn sound_that_an_edit_list_hides_stays_hidden() {
    for codec in ["aac", "libopus", "ac3", "libmp3lame"] {
        let folder = clip(&format!("-c:a {codec} whole.mp4"));
        folder.ffmpeg("-ss 1.6 -i whole.mp4 -c copy in.mp4");
        let tone = tone_and_end(&folder, "in.mp4").0;
        assert!((tone - 0.4).abs() < 0.005, "{codec}: {tone}");

        for (output, options) in
            [("out.mkv", ""), ("out.mp4", ""), ("out.mkv", "--audio-codec flac")]
        {
            folder.convert(&format!("in.mp4 {output} --effort fast {options}"));
            assert!(folder.times(output)[0] < 70);
            let tone = tone_and_end(&folder, output).0;
            assert!((tone - 0.4).abs() < 0.005, "{codec} to {output} {options}: {tone}");
        }
    }
}

#[test]
fn a_cut_keeps_as_much_before_it_as_a_decoder_drops() {
    // Opus drops 312 samples, and these packets have 240.
    let folder = clip("-c:a libopus -frame_duration 5 in.mp4");
    folder.convert("in.mp4 out.mp4 --effort fast --start 2.2");
    let first = folder.ffprobe("-select_streams a -show_packets out.mp4")["packets"][0].take();
    assert!((-552.0..=-312.0).contains(&number(&first["pts"])), "{first}");
}

#[test]
fn a_gap_in_encoded_sound_stays_a_gap() {
    let folder = clip(r"-af aselect=not(between(t\,0.5\,1.5)) -c:a flac -frame_size 1024 in.mkv");
    folder.convert("in.mkv out.mp4 --effort fast");
    assert!((tone_and_end(&folder, "out.mp4").0 - 2.0).abs() < 0.03);
    assert!((number(&folder.stream("out.mp4", "a")["duration"]) - 4.0).abs() < 0.05);
}

#[test]
fn surround_sound_keeps_its_channels() {
    let folder = clip("-af aformat=channel_layouts=5.1(side) -c:a flac -t 0.4 in.mkv");
    for output in ["out.mp4", "out.webm"] {
        folder.convert(&format!("in.mkv {output} --effort fast"));
        assert_eq!(fields(&folder.stream(output, "a"), "channels channel_layout"), "6 5.1");
    }
}

#[test]
fn no_channel_moves_to_another_speaker() {
    // The tone is in the bass channel alone, which Opus has only from 5.1 on.
    let folder =
        clip("-af pan=2.1|LFE=c0,asetrate=5000,aresample=48000 -c:a pcm_s16le -t 20 in.mov");
    folder.convert("in.mov out.webm --effort fast");
    let loudest = |channel| {
        folder
            .ffmpeg(&format!("-i out.webm -af pan=mono|c0={channel} -f u8 -"))
            .into_iter()
            .max()
            .unwrap()
    };
    assert!(loudest("LFE") > 160 && loudest("FC") < 132);
}

#[test]
fn packets_shorter_than_the_containers_tick_do_not_stretch_the_sound() {
    let folder = clip("-ar 48000 -ac 2 -c:a truehd -strict -2 in.mkv");
    for name in ["out.mkv", "out.mp4"] {
        folder.convert(&format!("in.mkv {name} --effort fast"));
        let length = number(&folder.ffprobe(&format!("-show_format {name}"))["format"]["duration"]);
        assert!((length - 4.0).abs() < 0.05, "{name}: {length}");
    }
}

#[test]
fn samples_that_run_ahead_of_their_times_are_held_to_them() {
    let folder = clip("-c:a pcm_s16le even.mkv");
    for (times, tone) in [("TS*0.9", 1.8), ("0", 2.0)] {
        folder.ffmpeg(&format!("-i even.mkv -c copy -bsf:a setts=ts={times} in.mkv"));
        folder.convert("in.mkv out.mp4 --effort fast");
        let (actual, _) = tone_and_end(&folder, "out.mp4");
        assert!((actual - tone).abs() < 0.06, "{times}: {actual}");
    }
}

#[test]
fn mp3_of_a_rate_that_mp4_lacks_is_encoded() {
    let folder = clip("-c:a mp3 -ar 11025 in.avi");
    for (name, codec) in [("out.mp4", "aac"), ("out.mov", "mp3")] {
        folder.convert(&format!("in.avi {name} --effort fast"));
        assert_eq!(folder.stream(name, "a")["codec_name"], codec);
    }
}
