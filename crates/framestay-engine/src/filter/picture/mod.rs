//! The filter that makes an output's pictures of the source's frames, on a GPU or on the CPU: fields, size, colour
//! and all else in `docs/picture.md`. It also chooses which pictures the output has.

mod alpha;
mod gpu;
mod host;
mod live;
mod processing;
mod selector;
mod steps;

pub use gpu::GpuRenderer;
pub use live::{Demand, Live};
pub use processing::Processing;
pub use selector::{Selection, take_passed};
pub use steps::OtherSteps;

use crate::context::{OpenContext, VideoInfo};
use crate::demux::Window;
use crate::filter::Filter;
use crate::runtime::Result;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Request, SinkKind, Target};
use framestay_core::render_params::PEAK_WINDOW;

/// Opens it where the route's filters are. `first` is the format of its first frame, and the stages after it keep up
/// to `frames_held` of its pictures.
pub fn open(
    context: &OpenContext,
    processing: &Processing,
    first: PictureFormat,
    frames_held: usize,
) -> Result<Box<dyn Filter>, Failure> {
    Ok(match context.filter_gpu {
        Some(open) => Box::new(gpu::OnGpu::open(context, open, processing, first, frames_held)?),
        None => Box::new(host::OnHost::new(context, processing)),
    })
}

/// The neighbours that an output's pictures need, to come out the same wherever the job begins and ends.
pub fn window(video: &VideoInfo, request: Request) -> Result<Window> {
    let VideoInfo { facts, timing, field_rule, .. } = video;
    let settings = request.settings;
    let target = Target::new(facts, request)?;
    let reach = field_rule.reach();

    // A seek must be quick. Its picture does without the peak's history, and has neighbours only if it has fields.
    if let SinkKind::Screen { .. } = request.sink {
        let has_fields = field_rule.applies_to(settings.field_order.or(facts.fields));
        return Ok(Window::of_frames(if has_fields { reach } else { 0 }, reach + 1, *timing));
    }

    let frames = reach + usize::from(processing::looks_ahead(request));
    let mut window = Window::of_frames(frames, frames, *timing);
    if target.params(facts, settings).measures_peak() {
        window.preroll += PEAK_WINDOW;
    }
    if settings.mask.is_some() {
        window.preroll += video.mask_preroll();
    }
    // A run may begin at any frame between two pictures, and needs both.
    if let Some(preroll) = video.longest_interpolated(request) {
        window = window + Window { preroll, look_ahead: 1 };
    }
    Ok(window)
}
