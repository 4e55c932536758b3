//! The exact way from one kind of R'G'B' to another. Kernels use it through a table.

use super::tone_map::{Bt2390, fit_gamut};
use super::transfer::Curve;
use super::{Color, Nits, Primaries};
use glam::{DMat3, DVec3};

/// Takes R'G'B' of one colour description to another, tone mapping from HDR to SDR.
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    source: Curve,
    to_bt2020: DMat3,
    tone_curve: Option<Bt2390>,
    from_bt2020: DMat3,
    /// The target's luminance weights, if it is SDR and colours must be brought inside it.
    gamut: Option<DVec3>,
    target: Curve,
}

impl Transform {
    /// `peak` is the source's brightest level; it matters only from HDR to SDR.
    pub fn new(source: Color, target: Color, peak: Nits) -> Self {
        let to_sdr = !target.transfer.is_hdr();
        Self {
            source: Curve::new(source.transfer),
            to_bt2020: source.primaries.to(Primaries::Bt2020),
            tone_curve: (source.transfer.is_hdr() && to_sdr).then(|| Bt2390::new(peak)),
            from_bt2020: Primaries::Bt2020.to(target.primaries),
            gamut: to_sdr.then(|| target.primaries.luminance()),
            target: Curve::new(target.transfer),
        }
    }

    /// Both signals run from 0 to 1.
    pub fn apply(&self, signal: DVec3) -> DVec3 {
        let light = self.to_bt2020 * self.source.to_nits(signal);
        let light = self.from_bt2020 * self.tone_curve.map_or(light, |curve| curve.map(light));
        self.target.to_signal(self.gamut.map_or(light, |weights| fit_gamut(light, weights)))
    }
}
