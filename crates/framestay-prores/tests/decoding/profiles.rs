//! Sound frames of every kind.

use crate::ffmpeg::{self, Clip};
use crate::kernels::decode_as_the_reference_does;
use framestay_core::fields::FieldOrder::{BottomFirst, TopFirst};
use framestay_core::size::Size;
use framestay_prores::decoder::reference::Decoded;
use framestay_prores::decoder::{CodedFrame, Output};

/// FFmpeg's options, the samples that its encoder takes, and the depth that is decoded.
pub const ENCODINGS: [(&str, &str, u8); 12] = [
    ("-c:v prores_ks -profile:v proxy", "yuv422p10le", 10),
    ("-c:v prores_ks -profile:v lt -mbs_per_slice 2", "yuv422p10le", 10),
    ("-c:v prores_ks -profile:v standard -mbs_per_slice 1", "yuv422p10le", 10),
    ("-c:v prores_ks -profile:v hq -mbs_per_slice 4", "yuv422p10le", 10),
    ("-c:v prores_ks -profile:v hq -qscale:v 1", "yuv422p10le", 10),
    ("-c:v prores_ks -profile:v 4444", "yuv444p10le", 12),
    ("-c:v prores_ks -profile:v 4444 -alpha_bits 8 -bits_per_mb 8000", "yuva444p10le", 12),
    ("-c:v prores_ks -profile:v 4444 -alpha_bits 16 -bits_per_mb 8000", "yuva444p10le", 12),
    ("-c:v prores_ks -profile:v 4444xq", "yuv444p10le", 12),
    ("-c:v prores_ks -profile:v 4444xq -alpha_bits 16 -bits_per_mb 8000", "yuva444p10le", 12),
    ("-c:v prores_aw -profile:v 3", "yuv422p10le", 10),
    ("-c:v prores_aw -profile:v 4", "yuva444p10le", 12),
];

/// Where a frame's header has its length, its flags for the matrices, and the matrices.
const HEADER_LENGTH: usize = 9;
const MATRIX_FLAGS: usize = 27;
const MATRICES: usize = 28;

pub fn parse_all(frames: &[Vec<u8>]) -> Vec<CodedFrame<'_>> {
    frames.iter().map(|frame| CodedFrame::parse(frame).unwrap()).collect()
}

fn decode(frames: &[Vec<u8>], depth: u8) -> Vec<Decoded> {
    decode_as_the_reference_does(&parse_all(frames), Output { depth, lays_over_black: false })
}

/// Colours may differ from FFmpeg's by one 10-bit level. Alpha must be the same, as far as FFmpeg keeps its bits.
fn assert_like_ffmpeg(frames: &[Vec<u8>], depth: u8, case: &str) {
    let mut theirs = ffmpeg::decode(frames, depth).into_iter();
    for (index, decoded) in decode(frames, depth).into_iter().enumerate() {
        assert!(!decoded.is_damaged, "frame {index} of {case}");
        for ours in decoded.planes.iter().flat_map(|plane| &plane.values) {
            let error = ours.abs_diff(theirs.next().unwrap());
            assert!(error <= 1 << (depth - 10), "frame {index} of {case} is off by {error}");
        }
        for ours in decoded.alpha.iter().flat_map(|plane| &plane.values) {
            assert_eq!(Some(ours >> (16 - depth)), theirs.next(), "frame {index} of {case}");
        }
    }
    assert_eq!(theirs.next(), None, "{case}");
}

#[test]
fn every_profile_decodes_as_in_ffmpeg_at_any_size_and_in_either_order_of_fields() {
    for (seed, (encoder, samples, depth)) in (0..).zip(ENCODINGS) {
        let random = &mut fastrand::Rng::with_seed(seed);
        for fields in [None, Some(TopFirst), Some(BottomFirst)] {
            let mut size = Size::new(random.u32(16..280), random.u32(16..70));
            if encoder.contains("prores_aw") {
                size = Size::new(size.width / 2 * 2, size.height / 2 * 2);
            }
            let clip = Clip { encoder, samples, size, fields };
            let frames = clip.encode(random);
            let first = CodedFrame::parse(&frames[0]).unwrap();
            assert_eq!((first.size, first.fields), (size, fields), "{clip:?}");
            assert_like_ffmpeg(&frames, depth, &format!("{clip:?}"));
        }
    }
}

#[test]
fn tiny_frames_and_fields_of_unequal_height_decode_as_in_ffmpeg() {
    let random = &mut fastrand::Rng::with_seed(0);
    let (encoder, samples, depth) = ENCODINGS[3];
    for (width, height, fields) in
        [(1, 1, None), (3, 2, None), (50, 33, Some(TopFirst)), (50, 65, Some(BottomFirst))]
    {
        let clip = Clip { encoder, samples, size: Size::new(width, height), fields };
        assert_like_ffmpeg(&clip.encode(random), depth, &format!("{clip:?}"));
    }
}

#[test]
fn matrices_may_be_the_frame_s_own_or_left_out() {
    let random = &mut fastrand::Rng::with_seed(0);
    let (encoder, samples, depth) = ENCODINGS[0];
    let clip = Clip { encoder, samples, size: Size::new(90, 40), fields: None };
    let encoded = clip.encode(random);
    for flags in 0..4_u8 {
        let mut frames = encoded.clone();
        for frame in &mut frames {
            // No weight grows, so that the samples keep to their range.
            let weights: Vec<_> = (0..64 * flags.count_ones()).map(|_| random.u8(2..=4)).collect();
            frame[HEADER_LENGTH] = 20 + weights.len() as u8;
            frame[MATRIX_FLAGS] = flags;
            frame.splice(MATRICES..MATRICES + 128, weights);
        }
        assert_like_ffmpeg(&frames, depth, &format!("flags {flags}"));
    }
}

#[test]
fn one_decoder_takes_frames_of_every_size_and_kind_in_turn() {
    let random = &mut fastrand::Rng::with_seed(0);
    let mut frames = Vec::new();
    // The last has more slices than one row of workgroups.
    for (encoding, width, height) in [(7, 40, 20), (0, 200, 50), (5, 17, 99), (2, 400, 200)] {
        let (encoder, samples, _) = ENCODINGS[encoding];
        let clip = Clip { encoder, samples, size: Size::new(width, height), fields: None };
        frames.extend(clip.encode(random));
    }
    random.shuffle(&mut frames);
    decode(&frames, 12);
}

#[test]
fn a_picture_that_is_laid_over_black_is_black_where_it_is_clear_and_itself_where_it_is_opaque() {
    let random = &mut fastrand::Rng::with_seed(0);
    let (encoder, samples, depth) = ENCODINGS[6];
    let clip = Clip { encoder, samples, size: Size::new(75, 37), fields: Some(TopFirst) };
    let frames = clip.encode(random);
    let output = Output { depth, lays_over_black: true };
    let laid = decode_as_the_reference_does(&parse_all(&frames), output);

    let mut seen = [false; 2];
    for (laid, plain) in laid.iter().zip(decode(&frames, depth)) {
        for (index, &opacity) in plain.alpha.as_ref().unwrap().values.iter().enumerate() {
            let pixel = |frame: &Decoded| frame.planes.each_ref().map(|plane| plane.values[index]);
            match opacity {
                0 => assert_eq!(pixel(laid), [256, 2048, 2048]),
                u16::MAX => assert_eq!(pixel(laid), pixel(&plain)),
                _ => continue,
            }
            seen[usize::from(opacity > 0)] = true;
        }
    }
    assert_eq!(seen, [true; 2]);
}
