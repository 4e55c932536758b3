//! A decoder that goes on with another file gives the frames that a new one would. FFmpeg's software decoders keep the
//! same state between files as they do with NVDEC, but for its surfaces.

use crate::clips::Folder;
use framestay_av::{Decoder, Frame, Stream, StreamKey, Threads};
use framestay_engine::demux::Reader;
use std::sync::Arc;

/// Each frame's time, size and luma.
type Seen = Vec<(Option<i64>, String, Vec<u8>)>;

fn make(folder: &Folder, name: &str, source: &str, encoding: &str) {
    folder.ffmpeg(&format!(
        "-f lavfi -i {source}=s=96x72:r=25:d=0.8 -pix_fmt yuv420p -g 8 {encoding} {name}"
    ));
}

fn open(folder: &Folder, name: &str) -> (Reader, Arc<Stream>) {
    let reader = Reader::open(&folder.path(name)).unwrap();
    let stream = Arc::clone(&reader.streams()[0]);
    (reader, stream)
}

fn key(folder: &Folder, name: &str) -> StreamKey {
    StreamKey::of(&open(folder, name).1).unwrap()
}

fn new_decoder(stream: &Stream) -> Decoder {
    Decoder::software(stream, Threads::Throughput(None)).unwrap()
}

/// Decodes so many `packets`, or all of them and the end.
fn frames(decoder: &mut Decoder, reader: &mut Reader, packets: usize) -> Vec<Frame> {
    let mut frames = Vec::new();
    for _ in 0..packets {
        let packet = reader.read().unwrap();
        decoder.send(packet.as_ref()).unwrap();
        frames.extend(std::iter::from_fn(|| decoder.receive().unwrap()));
        if packet.is_none() {
            break;
        }
    }
    frames
}

fn decode(decoder: &mut Decoder, reader: &mut Reader, packets: usize) -> Seen {
    let see = |frame: Frame| {
        let luma = frame.planes().unwrap()[0].rows().flatten().copied().collect();
        (frame.time(), frame.size().to_string(), luma)
    };
    frames(decoder, reader, packets).into_iter().map(see).collect()
}

#[test]
fn the_next_file_has_its_own_frames_wherever_the_last_one_stopped() {
    let folder = Folder::new();
    // The two files differ in their SPS and their PPS.
    let first = "-c:v libx264 -level 3.1";
    let second = "-c:v libx264 -level 4 -coder cavlc -crf 30";
    for suffix in ["mp4", "ts"] {
        let names = ["first", "second"].map(|stem| format!("{stem}.{suffix}"));
        make(&folder, &names[0], "testsrc2", first);
        make(&folder, &names[1], "rgbtestsrc", second);
        let (_, stream) = open(&folder, &names[0]);
        let mut kept = new_decoder(&stream).reusable(key(&folder, &names[0])).unwrap();

        for (turn, packets) in
            [usize::MAX, usize::MAX, 11, usize::MAX, 1, 0, usize::MAX].into_iter().enumerate()
        {
            let name = &names[turn % 2];
            let (mut reader, stream) = open(&folder, name);
            if turn > 0 {
                assert!(kept.is_free_for(&key(&folder, name)), "{name}, turn {turn}");
                kept.go_on_with(&stream);
            }
            let seen = decode(&mut kept, &mut reader, packets);
            let expected =
                decode(&mut new_decoder(&stream), &mut open(&folder, name).0, usize::MAX);
            let count = if packets == usize::MAX { 20 } else { seen.len() };
            assert!(seen == expected[..count], "{name}, turn {turn}");
        }
    }
}

#[test]
fn a_file_with_another_crop_colour_or_number_of_references_gets_another_decoder() {
    let folder = Folder::new();
    make(&folder, "plain.mp4", "testsrc2", "-c:v libx264");
    let others = [
        "-vf crop=96:70",
        "-bsf:v h264_metadata=crop_top=2",
        "-colorspace bt709",
        "-color_range pc",
        "-vf setsar=2",
        "-refs 9",
        "-bf 0",
        "-x264-params cqm=jvt:ref=7",
    ];
    for other in others {
        make(&folder, "other.mp4", "testsrc2", &format!("-c:v libx264 {other}"));
        assert_ne!(key(&folder, "other.mp4"), key(&folder, "plain.mp4"), "{other}");
    }
}

#[test]
fn codecs_whose_damage_would_show_the_last_file_are_not_reused() {
    let folder = Folder::new();
    for codec in ["libx265 -x265-params log-level=none", "libvpx-vp9"] {
        make(&folder, "other.mp4", "testsrc2", &format!("-c:v {codec}"));
        assert_eq!(StreamKey::of(&open(&folder, "other.mp4").1), None, "{codec}");
    }
}

#[test]
fn a_decoder_is_not_free_while_a_frame_is_held_or_once_its_video_has_changed() {
    let folder = Folder::new();
    make(&folder, "plain.ts", "testsrc2", "-c:v libx264");
    let plain = key(&folder, "plain.ts");
    let (mut reader, stream) = open(&folder, "plain.ts");
    let mut decoder = new_decoder(&stream).reusable(plain.clone()).unwrap();
    let held = frames(&mut decoder, &mut reader, usize::MAX).pop();
    assert!(!decoder.is_free_for(&plain));
    drop(held);
    assert!(decoder.is_free_for(&plain));

    for change in ["-colorspace bt709", "-vf crop=96:70", "-flags +ildct"] {
        make(&folder, "later.ts", "testsrc2", &format!("-c:v libx264 {change}"));
        let mut decoder = new_decoder(&stream).reusable(plain.clone()).unwrap();
        assert_eq!(frames(&mut decoder, &mut open(&folder, "later.ts").0, usize::MAX).len(), 20);
        assert!(!decoder.is_worth_keeping(), "{change}");
    }
}
