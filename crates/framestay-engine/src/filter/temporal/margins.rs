//! The filters on both sides of the denoiser and of the interpolator. One gives each pane of a picture margins, so that motion
//! is followed across the seam and never into another eye, and the other takes them away.

use super::place::{Layer, Place};
use crate::context::{MemoryKind, OpenContext, VideoInfo};
use crate::demux::Window;
use crate::filter::converter::whole;
use crate::filter::{Filter, FilterEntry, FilterStage, Models, Placement};
use crate::runtime::Result;
use framestay_core::crop::Area;
use framestay_core::panes::Panes;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Request, Target};
use framestay_core::render_params::RenderParams;
use framestay_core::settings::Bridge;
use framestay_interop::{Frame, FrameInfo};
use framestay_picture::{cpu, gpu};

/// The filter that sees the margins.
#[derive(Clone, Copy, PartialEq)]
pub enum Around {
    Denoiser,
    Interpolator,
}

impl Around {
    /// The panes of the pictures that the filter is given, if the job has that filter and they need margins.
    fn panes(self, video: &VideoInfo, request: Request) -> Option<Panes> {
        let source = &video.facts;
        let panes = match self {
            Self::Denoiser => {
                request.settings.denoise?;
                let is_whole = source.shown == Area::whole(source.format.size);
                is_whole.then_some(source.panes.turned(source.orientation))?
            }
            Self::Interpolator => {
                video.longest_interpolated(request)?;
                Target::new(source, request).ok()?.panes
            }
        };
        let panes = panes.with_margin(Panes::WIDE_MARGIN);
        panes.has_margins().then_some(panes)
    }

    /// The format of the pictures that the filter is given, if those have margins.
    pub(super) fn format(self, context: &OpenContext, own: PictureFormat) -> Option<PictureFormat> {
        let panes = self.panes(context.video, context.request)?;
        Some(PictureFormat { size: panes.frame_size(own.size), ..own })
    }
}

#[derive(Clone, Copy)]
pub enum Margins {
    Before(Around),
    After(Around),
}

impl FilterEntry for Margins {
    fn placement(&self, video: &VideoInfo, request: Request) -> Option<Placement> {
        let (Self::Before(around) | Self::After(around)) = *self;
        around.panes(video, request)?;
        Some(match around {
            Around::Denoiser => Placement::Trunk(Window::default()),
            Around::Interpolator => Placement::Branch,
        })
    }

    fn open(
        &self,
        context: &OpenContext,
        _: &Models,
        frames_held: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        let (Self::Before(around) | Self::After(around)) = *self;
        let wide = around
            .panes(context.video, context.request)
            .expect("the filter has a place only in such a job");
        let bare = wide.with_margin(0);
        let (own, bridge) = match around {
            Around::Denoiser => (context.video.facts.format, Bridge::Copy),
            Around::Interpolator => {
                (context.route.target.format, context.route.edges.out_of_filters)
            }
        };
        let (from, to, bridge) = match self {
            Self::Before(_) => (bare, wide, Bridge::Copy),
            Self::After(_) => (wide, bare, bridge),
        };
        let result = PictureFormat { size: to.frame_size(own.size), ..own };
        Ok(Box::new(MarginFilter {
            place: Place::open(context, result, bridge, frames_held)?,
            kernels: context.filter_gpu.map(|open| open.kernels.clone()),
            from,
            to,
            source: None,
        }))
    }
}

struct MarginFilter {
    place: Place<gpu::Processor, cpu::Processor>,
    kernels: Option<gpu::Kernels>,
    /// The panes of the frames that come, and of those that go.
    from: Panes,
    to: Panes,
    /// The format that the worker is made for.
    source: Option<PictureFormat>,
}

impl MarginFilter {
    fn convert(&mut self, frame: Frame) -> Result<Frame> {
        let params = RenderParams::with_margins(frame.info.format, self.from, self.to);
        if self.source != Some(params.source) {
            let kernels = || self.kernels.as_ref().expect("a place on a GPU has its kernels");
            self.place.renew(
                |_| gpu::Processor::new(kernels(), &params),
                || cpu::Processor::new(&params),
            )?;
            self.source = Some(params.source);
        }

        let pixels = frame.gpu_pixels().ok();
        let buffer = pixels.map(|pixels| whole(pixels.buffer().clone(), &frame.info));
        let planes = frame.planes().ok().map(|planes| whole(planes, &frame.info));
        let memory = self.place.write_reading(
            Layer::Picture(params.target),
            pixels,
            |worker, pass, target| {
                worker.record(pass, &buffer.expect("it is on the GPU"), Some(target))
            },
            |worker, target| worker.run(&planes.expect("it is in system memory"), Some(target)),
        )?;

        // No filter between reads the part that is shown, which is right again once the margins have gone.
        let info = FrameInfo { format: params.target, ..frame.info };
        Ok(Frame { info, memory, ..frame })
    }
}

impl Filter for MarginFilter {
    fn accepts(&self) -> MemoryKind {
        self.place.memory()
    }

    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        stage.send(stage.worker.step(|| self.convert(frame))?)
    }
}
