//! Damaged frames. The reference indexes with Rust's checks, so kernels that make its samples have read only what it has.

use crate::ffmpeg::Clip;
use crate::kernels::decode_as_the_reference_does;
use crate::profiles::{ENCODINGS, parse_all};
use framestay_core::fields::FieldOrder;
use framestay_core::size::Size;
use framestay_prores::decoder::{CodedFrame, Output};

/// The length of the frame's and the picture's headers, as `prores_ks` writes them.
const HEADERS: usize = 164;

/// Three rows of one slice each.
fn three_slices() -> Vec<u8> {
    let (encoder, samples, _) = ENCODINGS[7];
    let clip = Clip { encoder, samples, size: Size::new(128, 48), fields: None };
    clip.encode(&mut fastrand::Rng::with_seed(0)).remove(0)
}

fn spoil(frame: &mut [u8], random: &mut fastrand::Rng) {
    let reach = if random.u32(..4) == 0 { HEADERS + 30 } else { frame.len() };
    let start = random.usize(..reach.min(frame.len()));
    let end = frame.len().min(start + random.usize(1..400));
    match random.u32(..5) {
        0 => frame[start..end].fill(0),
        1 => frame[start..end].fill(0xff),
        2 => random.fill(&mut frame[start..end]),
        // Sparse bits make the longest codes, and the largest levels.
        3 => frame[start..end].fill_with(|| u8::from(random.bool()) << random.u32(..8)),
        _ => frame[start] ^= 1 << random.u32(..8),
    }
}

#[test]
fn the_kernels_make_the_reference_s_samples_of_any_bytes() {
    let mut damaged = 0;
    let mut refused = 0;
    for (seed, (encoder, samples, depth)) in (0..).zip(ENCODINGS) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let size = Size::new(2 * random.u32(8..90), 2 * random.u32(8..25));
        let fields = [None, Some(FieldOrder::BottomFirst)][random.usize(..2)];
        let sound = Clip { encoder, samples, size, fields }.encode(random);

        let mut spoilt = Vec::new();
        for mut frame in sound.into_iter().cycle().take(60) {
            for _ in 0..random.u32(1..4) {
                spoil(&mut frame, random);
            }
            spoilt.push(frame);
        }
        let frames: Vec<_> =
            spoilt.iter().filter_map(|frame| CodedFrame::parse(frame).ok()).collect();
        let output = Output { depth, lays_over_black: random.bool() };
        let decoded = decode_as_the_reference_does(&frames, output);
        refused += spoilt.len() - frames.len();
        damaged += decoded.iter().filter(|frame| frame.is_damaged).count();
    }
    assert!(refused > 50 && damaged > 200, "{refused} refused, {damaged} damaged");
}

#[test]
fn damage_is_reported_and_stays_in_its_slice_and_its_frame() {
    let sound = three_slices();
    let size_at = |at: usize| usize::from(u16::from_be_bytes([sound[at], sound[at + 1]]));
    let start = HEADERS + 3 * 2 + size_at(HEADERS);
    let end = start + size_at(HEADERS + 2);
    let luma = start + 8;

    // The header's length, the quantiser, the size of luma, the codes of luma, and those of alpha.
    for (bytes, value) in [
        (start..start + 1, 0),
        (start + 1..start + 2, 0),
        (start + 2..start + 4, 0xff),
        (luma + 40..luma + 50, 0),
        (end - 200..end, 0xff),
    ] {
        let mut spoilt = sound.clone();
        spoilt[bytes.clone()].fill(value);
        let mut frames = vec![spoilt];
        frames.resize(6, sound.clone());
        let output = Output { depth: 12, lays_over_black: false };
        let decoded = decode_as_the_reference_does(&parse_all(&frames), output);

        assert!(decoded[0].is_damaged && !decoded[1].is_damaged, "{bytes:?}");
        assert!(decoded[1..].iter().all(|frame| *frame == decoded[1]), "{bytes:?}");
        for (spoilt, sound) in decoded[0].planes.iter().zip(&decoded[1].planes) {
            for rows in [0..16 * 128, 32 * 128..48 * 128] {
                assert_eq!(spoilt.values[rows.clone()], sound.values[rows], "{bytes:?}");
            }
        }
    }
}

#[test]
fn a_frame_that_is_cut_off_anywhere_is_refused() {
    let frame = three_slices();
    assert!(CodedFrame::parse(&frame).is_ok());
    for length in 0..frame.len() {
        assert!(CodedFrame::parse(&frame[..length]).is_err(), "{length} of {}", frame.len());
    }
}

#[test]
fn a_header_cannot_ask_for_a_larger_picture_than_it_has_slices_for() {
    for size in [[0x3f, 0xff, 0x3d, 0], [0xff; 4], [0; 4]] {
        let mut frame = three_slices();
        frame[16..20].copy_from_slice(&size);
        assert!(CodedFrame::parse(&frame).is_err(), "{size:?}");
    }
}
