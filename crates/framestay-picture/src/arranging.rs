//! The copy of a frame that some steps need before them, with the same samples in other places.

use crate::deband;
use framestay_core::crop::Area;
use framestay_core::orientation::Orientation;
use framestay_core::pixel::PictureFormat;
use framestay_core::render_params::RenderParams;

/// Three lobes of a kernel on subsampled chroma reach so many pixels, before it is stretched.
const KERNEL_REACH: u32 = 6;

/// No margin is wider. A kernel that reaches further finds the margin's last sample repeated.
const WIDEST_MARGIN: u32 = 1024;

/// The parameters of the copy, if `params` need one, and those that take its result to their target.
pub(crate) fn split(params: RenderParams) -> (Option<RenderParams>, RenderParams) {
    let RenderParams { source, crop, orientation, source_panes, .. } = params;
    let kept = PictureFormat { size: crop.size, ..source };
    let margin = margin_for(&params);

    let (copy, rest) = if params.reframing.is_some() && orientation != Orientation::UPRIGHT {
        let upright = PictureFormat { size: orientation.turn(crop.size), ..source };
        let copy =
            RenderParams { orientation, dithers: false, ..RenderParams::plain(kept, upright) };
        (copy, RenderParams { orientation: Orientation::UPRIGHT, ..params })
    } else if margin > 0 {
        let stored = source_panes.turned(orientation);
        let copy = RenderParams::with_margins(kept, stored, stored.with_margin(margin));
        (copy, RenderParams { source_panes: source_panes.with_margin(margin), ..params })
    } else {
        return (None, params);
    };
    let rest = RenderParams { source: copy.target, crop: Area::whole(copy.target.size), ..rest };
    (Some(RenderParams { source, crop, ..copy }), rest)
}

/// The margin that the source's panes lack. Scaling keeps panes apart by its weights alone, and needs one only at a seam.
fn margin_for(params: &RenderParams) -> u32 {
    let panes = params.source_panes;
    if panes.has_margins() || !panes.with_margin(2).has_margins() {
        return 0;
    }
    let stretch = params.unscaled().width.div_ceil(params.place.size.width);
    let crosses_seam = panes.across.wraps && params.scaler().is_some();
    let scaling = if crosses_seam { KERNEL_REACH * stretch } else { 0 };
    let debanding =
        if params.look.deband { deband::radius(params.source.size).ceil() as u32 } else { 0 };
    scaling.max(debanding).min(WIDEST_MARGIN).next_multiple_of(2)
}
