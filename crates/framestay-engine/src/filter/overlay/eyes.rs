//! Giving each eye of stereo video its own copy of the overlays.

use crate::context::OpenContext;
use framestay_core::crop::Area;
use framestay_core::overlay::{Overlay, Patch};
use framestay_core::size::Size;
use std::sync::Arc;

pub struct Eyes {
    areas: Vec<Area>,
    /// The overlays of the last frame, each with its copies. An overlay that stays keeps its identity, and so its stamps.
    known: Vec<(Overlay, Overlay)>,
}

impl Eyes {
    pub fn new(context: &OpenContext) -> Self {
        let target = context.route.target;
        Self { areas: target.panes.eyes(target.format.size), known: Vec::new() }
    }

    /// The size that overlays are laid out for.
    pub fn size(&self) -> Size {
        self.areas[0].size
    }

    /// The `overlays` of one eye, as they lie over all.
    pub fn spread(&mut self, overlays: Vec<Overlay>) -> Vec<Overlay> {
        if self.areas.len() == 1 {
            return overlays;
        }
        let with_copies = |overlay: Overlay| {
            let known = self.known.iter().find(|(known, _)| Arc::ptr_eq(known, &overlay));
            known.cloned().unwrap_or_else(|| (overlay.clone(), self.copies_of(&overlay)))
        };
        self.known = overlays.into_iter().map(with_copies).collect();
        self.known.iter().map(|(_, copies)| copies.clone()).collect()
    }

    fn copies_of(&self, overlay: &Overlay) -> Overlay {
        let in_eye = |&eye| {
            overlay.iter().map(move |patch| Patch { area: patch.area.within(eye), ..patch.clone() })
        };
        self.areas.iter().flat_map(in_eye).collect()
    }
}
