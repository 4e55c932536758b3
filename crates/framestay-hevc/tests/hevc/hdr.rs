//! That the smooth parts of PQ and HLG do not band.

use crate::HARNESS;
use framestay_core::color::Transfer;
use framestay_encoding::Options;
use framestay_encoding_check::clips::{Clip, Content, format};

/// The worst frame's PSNR for a glow that drifts, and rises by one 10-bit step every five pixels from its `darkest`.
fn psnr_of_ramp(transfer: Transfer, darkest: f64) -> f64 {
    let mut format = format(192, 128);
    format.picture.pixel.depth = 10;
    format.picture.color.transfer = transfer;
    let mut clip = Clip::new(format, Content::Black, 20);
    for (frame, (bytes, _)) in (0..).zip(&mut clip.frames) {
        let mut planes = format.picture.layout().view_mut(bytes);
        for (y, row) in (0..).zip(planes[0].rows()) {
            for (x, sample) in (0..).zip(row.chunks_mut(2)) {
                let distance = f64::from(x - 60 - frame).hypot(f64::from(y - 50));
                sample.copy_from_slice(&((darkest + distance / 5.0) as u16).to_le_bytes());
            }
        }
    }
    HARNESS.by_reference(&clip, &Options::default()).least_psnr(&clip)
}

#[test]
fn a_dark_ramp_and_a_sky_stay_within_a_step_and_closer_than_in_sdr() {
    // The mean error is then under one step of 1023.
    const WITHIN_A_STEP: f64 = 60.2;
    for darkest in [70.0, 700.0] {
        let sdr = psnr_of_ramp(Transfer::Bt709, darkest);
        for transfer in [Transfer::Pq, Transfer::Hlg] {
            let psnr = psnr_of_ramp(transfer, darkest);
            assert!(
                psnr > WITHIN_A_STEP && psnr > sdr + 0.5,
                "{transfer:?} from {darkest}: {psnr} against {sdr}"
            );
        }
    }
}
