use super::*;
use std::io::Cursor;

const SEEDS: u64 = 150;

/// Made-up audio: a mark, a length and so many bytes.
fn audio_probe(bytes: &[u8]) -> Option<usize> {
    let [0x21, 0xaa, 0xbb, 0xcc, length, ..] = *bytes else { return None };
    Some(5 + usize::from(length)).filter(|&length| length <= bytes.len())
}

fn unit(random: &mut fastrand::Rng, header: &[u8], longest: usize) -> Vec<u8> {
    let mut bytes = header.to_vec();
    for _ in 0..random.usize(12..longest) {
        let byte = if random.u8(..8) == 0 { 0 } else { random.u8(..) };
        if bytes.ends_with(&[0, 0]) && byte <= 3 {
            bytes.push(3);
        }
        bytes.push(byte);
    }
    bytes.push(0x80);
    [&(bytes.len() as u32).to_be_bytes(), &bytes[..]].concat()
}

/// A frame of one to three slices, with any of the units that can come around those.
fn frame(random: &mut fastrand::Rng, is_hevc: bool, is_keyframe: bool) -> Vec<u8> {
    let [sequence, message, keyframe, first, further, suffix]: [&[u8]; 6] = if is_hevc {
        [&[0x42, 1], &[0x4e, 1], &[0x26, 1, 0xac], &[2, 1, 0xd0], &[2, 1, 0x40], &[0x7c, 1]]
    } else {
        [&[0x67], &[6], &[0x65, 0x88, 0x84], &[0x41, 0x9a], &[0x41, 0x46, 0x80], &[0x0c]]
    };
    let mut headers = Vec::new();
    headers.extend(is_keyframe.then_some(sequence));
    headers.extend(random.bool().then_some(message));
    headers.push(if is_keyframe { keyframe } else { first });
    headers.extend(vec![further; random.usize(..3)]);
    headers.extend(random.bool().then_some(suffix));
    headers.into_iter().flat_map(|header| unit(random, header, 400)).collect()
}

/// A recording whose `mdat` has no size yet, and the frames that are in it.
fn recording(seed: u64) -> (Syntax, Vec<u8>, Vec<Run>) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let syntax = Syntax { is_hevc: random.bool(), longest_slice: 1 << 20 };
    let mut file = b"\0\0\0\x0cftypisom\0\0\0\0mdat".to_vec();
    let mut frames = Vec::<Run>::new();
    let mut is_after_telemetry = false;
    for place in 0..40 {
        let start = file.len() as u64;
        let kind = match if std::mem::take(&mut is_after_telemetry) { 3 } else { random.u8(..4) } {
            0 => {
                let length = random.u8(..);
                file.extend([0x21, 0xaa, 0xbb, 0xcc, length]);
                file.extend((0..length).map(|_| random.u8(1..)));
                Kind::Audio
            }
            1 if place > 0 => {
                // Telemetry has many small numbers.
                file.extend(b"DEVC");
                file.extend((0..random.usize(..60)).flat_map(|_| [0, 0, 0, 0, 0, random.u8(..)]));
                file.extend([0, 0, 0, 0, 0xff]);
                is_after_telemetry = true;
                continue;
            }
            _ => {
                let is_keyframe = place % 10 == 0;
                file.extend(frame(random, syntax.is_hevc, is_keyframe));
                Kind::Video(Frame {
                    bytes: file.len() as u64 - start,
                    is_keyframe,
                    has_headers: is_keyframe,
                })
            }
        };
        frames.push((kind, start..file.len() as u64));
    }
    (syntax, file, frames)
}

fn scan(syntax: Syntax, file: &[u8]) -> Vec<Run> {
    let mut probe = audio_probe;
    let mut scanner = Scanner::new(Cursor::new(file), syntax, Some(&mut probe)).unwrap();
    std::iter::from_fn(|| scanner.next_run(100).unwrap()).collect()
}

fn known(mut runs: Vec<Run>) -> Vec<Run> {
    runs.retain(|(kind, _)| *kind != Kind::Unknown);
    runs
}

#[test]
fn every_frame_is_found_exactly_among_audio_and_telemetry() {
    for seed in 0..SEEDS {
        let (syntax, file, frames) = recording(seed);
        assert_eq!(known(scan(syntax, &file)), frames, "seed {seed}");
    }
}

#[test]
fn a_cut_costs_only_the_frame_that_it_falls_in() {
    for seed in 0..SEEDS {
        let (syntax, file, mut frames) = recording(seed);
        let cut = fastrand::Rng::with_seed(seed).u64(20..file.len() as u64);
        frames.retain(|(_, range)| range.end <= cut);
        let found = known(scan(syntax, &file[..cut as usize]));
        assert!(found.starts_with(&frames) && found.len() <= frames.len() + 1, "seed {seed}");
    }
}

#[test]
fn damage_costs_only_the_video_frames_that_it_touches() {
    for seed in 0..SEEDS {
        let (syntax, mut file, frames) = recording(seed);
        let start = fastrand::Rng::with_seed(seed).usize(20..file.len() - 64);
        file[start..start + 64].fill(0);
        let found = scan(syntax, &file);
        let is_spared =
            |range: &Range<u64>| range.end <= start as u64 || range.start >= start as u64 + 64;
        for frame in frames.iter().filter(|(kind, range)| *kind != Kind::Audio && is_spared(range))
        {
            assert!(found.contains(frame), "seed {seed}: {frame:?}");
        }
    }
}

#[test]
fn any_bytes_come_back_as_runs_that_follow_each_other_to_the_end() {
    for seed in 0..SEEDS {
        let (syntax, mut file, _) = recording(seed);
        let random = &mut fastrand::Rng::with_seed(seed);
        for _ in 0..random.usize(..2_000) {
            let place = random.usize(..file.len());
            file[place] = [0, 1, 0xff, random.u8(..)][random.usize(..4)];
        }
        let runs = scan(syntax, &file);
        assert!(runs.iter().all(|(_, range)| !range.is_empty()), "seed {seed}");
        assert!(runs.windows(2).all(|pair| pair[0].1.end == pair[1].1.start), "seed {seed}");
        assert_eq!(runs.last().unwrap().1.end, file.len() as u64, "seed {seed}");
    }
}

#[test]
fn samples_that_look_like_a_frame_are_not_taken_for_one() {
    for seed in 0..SEEDS {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut file = Vec::new();
        let mut frames = Vec::new();
        for place in 0..20 {
            let start = file.len() as u64;
            file.extend(frame(random, false, false));
            frames.push(start..file.len() as u64);
            let end = file.len() + 1024;
            file.extend((0..4 * random.usize(..50)).map(|_| 0xff));
            if place % 2 == 0 {
                file.extend(unit(random, &[0x01, 0xea], 300));
            }
            file.resize(end, 0xff);
        }
        file.truncate(frames[19].end as usize);

        let mut scanner = Scanner::new(
            Cursor::new(file),
            Syntax { is_hevc: false, longest_slice: 1 << 20 },
            None,
        )
        .unwrap();
        scanner.gaps = vec![1020, 1024];
        let found = known(std::iter::from_fn(|| scanner.next_run(100).unwrap()).collect());
        assert_eq!(
            found.into_iter().map(|(_, range)| range).collect::<Vec<_>>(),
            frames,
            "seed {seed}"
        );
    }
}
