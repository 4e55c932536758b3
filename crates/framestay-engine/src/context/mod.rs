//! What a part of a route is opened with: the machine's hardware, the route, and the video.

mod hardware;
mod memory;
mod open_gpu;
mod resources;
mod video_info;

pub use hardware::{Hardware, Installed, PoolDescriptor};
pub use memory::MemoryKind;
pub use open_gpu::OpenGpu;
pub use resources::{MachineSurvey, Resources};
pub use video_info::VideoInfo;

use crate::demux::Timing;
use crate::runtime::Error;
use framestay_av::VideoFacts;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Part, Request, Route};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_gpu::{Direction, GpuPool};
use framestay_interop::surface::{Ends, SurfaceBridge};
use framestay_interop::{Accepts, FrameTransfer};

/// One try at opening the route to one output.
#[derive(Clone, Copy)]
pub struct OpenContext<'a> {
    pub resources: &'a Resources,
    pub video: &'a VideoInfo,
    pub request: Request<'a>,
    pub route: &'a Route,
    /// The scope that the route's pools end with.
    pub cancel_scope: &'a CancelScope,
    /// The GPU of the route's filters. Decoders and encoders do without it, as they open while it does.
    pub filter_gpu: Option<&'a OpenGpu>,
}

impl OpenContext<'_> {
    /// Opens the GPU at `index` for `user`, which is to blame if that fails.
    pub fn gpu(&self, index: usize, user: Part) -> Result<OpenGpu, Failure> {
        let Resources { hardware, cards, .. } = self.resources;
        hardware.gpu(index, cards).map_err(blame(user))
    }

    /// Opens a pool for `user`. If even plain buffers cannot be had, that is to blame, and else the route's bridge.
    pub fn pool(&self, descriptor: PoolDescriptor, user: Part) -> Result<GpuPool, Failure> {
        let culprit = match self.route.edges.rung_at(descriptor.bridge) {
            Some(rung) if descriptor.bridge != Bridge::Copy => Part::Bridge(rung),
            _ => user,
        };
        self.resources.hardware.pool(descriptor, self.cancel_scope).map_err(blame(culprit))
    }

    /// Opens and proves a bridge for surfaces of this `format`. The rung is to blame if that fails.
    pub fn surface_bridge(
        &self,
        ends: Ends,
        format: PictureFormat,
    ) -> Result<SurfaceBridge, Failure> {
        let culprit = match ends.direction {
            Direction::In => Part::Bridge(ends.bridge),
            Direction::Out => Part::EncoderBridge(ends.bridge),
        };
        let copiers = self.resources.hardware.surface_copiers();
        SurfaceBridge::open(ends, copiers, format.size, format.pixel).map_err(blame(culprit))
    }

    pub fn transfer(&self, accepts: Accepts, bridge: Bridge) -> FrameTransfer {
        FrameTransfer::new(accepts, bridge, &self.resources.stats.traffic, self.cancel_scope)
    }

    /// The video that the route's encoder is to make.
    pub fn video_facts(&self) -> VideoFacts {
        let Timing { time_base, rate } = self.video.output_timing(self.request);
        let original = if self.request.settings.preserve { self.video.original } else { None };
        VideoFacts { target: self.route.target, original, time_base, frame_rate: rate }
    }

    /// The route's filters. The CPU's stand in for a route that has none.
    pub fn filter_part(&self) -> Part {
        self.route.filter_part().unwrap_or(Part::CpuFilters)
    }
}

/// Why a route did not open.
pub enum OpenError {
    /// The parts that did not open. A route without them may work.
    Parts(Vec<Failure>),
    /// An error that every route would meet.
    Fatal(Error),
}

impl From<Failure> for OpenError {
    fn from(failure: Failure) -> Self {
        Self::Parts(vec![failure])
    }
}

impl From<Error> for OpenError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// Turns an error into the failure of `part`.
pub fn blame<E: std::fmt::Display>(part: Part) -> impl Fn(E) -> Failure {
    move |error| Failure { part, reason: error.to_string() }
}
