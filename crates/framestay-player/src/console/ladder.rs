//! The formats and the kinds of memory that a screen is tried with, from the best to the surest.

use super::ScanoutFallback;
use crate::{Encoding, Surface};
use framestay_kms::{DrmFourcc, LINEAR, PlaneFormats};
use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;
use wgpu::TextureFormat::{self, Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm};

/// The formats that the renderer draws, the best first. DRM names a pixel's channels from its highest bit down.
const FORMATS: [(DrmFourcc, TextureFormat, Encoding); 6] = [
    (DrmFourcc::Xrgb8888, Bgra8Unorm, Encoding::Srgb),
    (DrmFourcc::Xbgr8888, Rgba8Unorm, Encoding::Srgb),
    (DrmFourcc::Argb8888, Bgra8Unorm, Encoding::Srgb),
    (DrmFourcc::Abgr8888, Rgba8Unorm, Encoding::Srgb),
    (DrmFourcc::Xbgr2101010, Rgb10a2Unorm, Encoding::Pq),
    (DrmFourcc::Abgr2101010, Rgb10a2Unorm, Encoding::Pq),
];

/// The memory that a screen reads its pictures from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scanout {
    /// The GPU's own, which it draws in.
    Gpu,
    /// Dumb buffers that the GPU draws in, through dma-bufs.
    Shared,
    /// Dumb buffers that the CPU copies each picture to.
    Dumb,
}

impl Scanout {
    /// Every kind, the best first.
    pub const ALL: &[Self] = &[Self::Gpu, Self::Shared, Self::Dumb];

    /// The kind's name on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Shared => "shared",
            Self::Dumb => "dumb",
        }
    }
}

impl fmt::Display for Scanout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Scanout {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .iter()
            .copied()
            .find(|kind| kind.name() == name)
            .ok_or("write gpu, shared or dumb")
    }
}

/// One way to make buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rung {
    pub scanout: Scanout,
    /// The DRM format modifiers that the buffers may have.
    pub modifiers: Vec<u64>,
}

/// The ways that are left to show one kind of surface.
pub struct Ladder {
    pub surface: Surface,
    pub format: DrmFourcc,
    rungs: VecDeque<Rung>,
    /// The kinds of memory that have been given up.
    pub fallbacks: Vec<ScanoutFallback>,
}

impl Ladder {
    /// The ways to show this `encoding` on a plane, or only those of the `forced` kind. `None` if it has no format for it.
    pub fn new(plane: &PlaneFormats, encoding: Encoding, forced: Option<Scanout>) -> Option<Self> {
        let is_read = |&(format, _, other): &(DrmFourcc, TextureFormat, Encoding)| {
            other == encoding && !plane.modifiers(format).is_empty()
        };
        let (format, texture_format, _) = FORMATS.into_iter().find(is_read)?;
        let surface = Surface { format: texture_format, encoding };
        Some(Self {
            surface,
            format,
            rungs: rungs(plane.modifiers(format), forced),
            fallbacks: Vec::new(),
        })
    }

    /// The best way that has not failed.
    pub fn best(&self) -> Option<&Rung> {
        self.rungs.front()
    }

    /// Gives up the best way, for this reason.
    pub fn step_down(&mut self, why: String) {
        let Some(Rung { scanout, .. }) = self.rungs.pop_front() else { return };
        tracing::debug!("scan-out '{scanout}' of {} fails: {why}", self.format);
        if self.best().is_none_or(|next| next.scanout != scanout) {
            self.fallbacks.push(ScanoutFallback { scanout, why });
        }
    }

    /// Why each kind was given up, as one sentence.
    pub fn reasons(&self) -> String {
        let reason = |step: &ScanoutFallback| format!("{}: {}", step.scanout, step.why);
        self.fallbacks.iter().map(reason).collect::<Vec<_>>().join("; ")
    }
}

/// A tiled layout is the fastest to draw in, but another GPU's or a large mode's may be refused where a linear one is not.
fn rungs(modifiers: Vec<u64>, forced: Option<Scanout>) -> VecDeque<Rung> {
    let mut rungs = VecDeque::new();
    if modifiers != [LINEAR] {
        rungs.push_back(Rung { scanout: Scanout::Gpu, modifiers: modifiers.clone() });
    }
    if modifiers.contains(&LINEAR) {
        rungs.extend(Scanout::ALL.iter().map(|&scanout| Rung { scanout, modifiers: vec![LINEAR] }));
    }
    rungs.retain(|rung| forced.is_none_or(|forced| rung.scanout == forced));
    rungs
}

#[cfg(test)]
mod tests {
    use super::*;
    use DrmFourcc::*;
    use Scanout::*;

    const TILED: u64 = 1 << 56 | 2;

    #[test]
    fn a_format_without_alpha_is_preferred_and_hdr_needs_the_renderers_ten_bits() {
        let chosen = |formats: &[DrmFourcc], encoding| {
            let codes: Vec<_> = formats.iter().map(|&format| format as u32).collect();
            let ladder = Ladder::new(&PlaneFormats::linear(&codes), encoding, None)?;
            Some((ladder.format, ladder.surface.format))
        };
        let many = [Argb8888, Xrgb2101010, Xbgr2101010, Xrgb8888];
        assert_eq!(chosen(&many, Encoding::Srgb), Some((Xrgb8888, Bgra8Unorm)));
        assert_eq!(chosen(&many, Encoding::Pq), Some((Xbgr2101010, Rgb10a2Unorm)));
        assert_eq!(chosen(&[Rgb565, Abgr8888], Encoding::Srgb), Some((Abgr8888, Rgba8Unorm)));
        assert_eq!(chosen(&many[..2], Encoding::Pq), None);
    }

    #[test]
    fn tiles_come_before_rows_and_dumb_buffers_need_rows() {
        let kinds = |modifiers: &[u64], forced| -> Vec<_> {
            let rungs = rungs(modifiers.to_vec(), forced);
            rungs.iter().map(|rung| (rung.scanout, rung.modifiers.len())).collect()
        };
        assert_eq!(kinds(&[TILED, LINEAR], None), [(Gpu, 2), (Gpu, 1), (Shared, 1), (Dumb, 1)]);
        assert_eq!(kinds(&[LINEAR], None), [(Gpu, 1), (Shared, 1), (Dumb, 1)]);
        assert_eq!(kinds(&[TILED], None), [(Gpu, 1)]);
        assert_eq!(kinds(&[TILED, LINEAR], Some(Shared)), [(Shared, 1)]);
    }

    #[test]
    fn a_kind_counts_as_given_up_only_after_its_last_layout() {
        let plane = PlaneFormats::linear(&[Xrgb8888 as u32]);
        let ladder = Ladder::new(&plane, Encoding::Srgb, None).unwrap();
        let mut ladder = Ladder { rungs: rungs(vec![TILED, LINEAR], None), ..ladder };
        for why in ["no tiles", "no import", "no export"] {
            ladder.step_down(why.into());
        }
        assert_eq!(ladder.reasons(), "gpu: no import; shared: no export");
        assert_eq!(ladder.best().unwrap().scanout, Dumb);
    }
}
