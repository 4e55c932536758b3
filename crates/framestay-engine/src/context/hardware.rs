//! All that a job asks of the machine, its codecs aside. Tests put stand-ins here, for hardware that is missing and
//! for faults that it would not have on demand.

use super::{MachineSurvey, OpenGpu};
use crate::runtime::{Result, Shared, StageId};
use framestay_core::layout::FrameLayout;
use framestay_core::plan::{Part, Runtime};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_core::watchdog::CODEC_TIME_LIMIT;
use framestay_gpu::{Card, Direction, Gpu, GpuPool, Scope};
use framestay_interop::surface::{OpenCopier, open_copier};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// A pool of buffers that kernels can bind.
pub struct PoolDescriptor<'a> {
    pub gpu: &'a Gpu,
    pub bridge: Bridge,
    pub direction: Direction,
    pub layout: FrameLayout,
    pub slots: usize,
}

/// The provided methods are the real thing.
pub trait Hardware: Send + Sync {
    /// Starts the drivers in `scope`, and describes what they find.
    fn survey(&self, scope: Scope) -> MachineSurvey {
        MachineSurvey::of(framestay_gpu::survey(scope))
    }

    /// ONNX Runtime, which is loaded only for a job with models.
    fn runtime(&self) -> Result<Runtime, String> {
        framestay_nn::runtime::find()
    }

    /// A scope for the pools of one route.
    fn cancel_scope(&self) -> CancelScope {
        CancelScope::default()
    }

    fn gpu(&self, index: usize, cards: &[Card]) -> Result<OpenGpu> {
        OpenGpu::shared(index, &cards[index])
    }

    /// How many streams a card's NVDEC decodes at once.
    fn decoder_engines(&self, card: &Card) -> usize {
        card.decoder_engines().unwrap_or(1)
    }

    fn codec_time_limit(&self) -> Duration {
        CODEC_TIME_LIMIT
    }

    /// The codecs that have hung. Each later job would wait for them again, and leave another thread behind.
    fn hung_parts(&self) -> Shared<Vec<Part>> {
        static HUNG: LazyLock<Shared<Vec<Part>>> = LazyLock::new(Shared::default);
        HUNG.clone()
    }

    /// The bytes that can still be written to `folder`, if the system says.
    fn free_space(&self, folder: &Path) -> Option<u64> {
        fs4::available_space(folder).ok()
    }

    fn pool(
        &self,
        descriptor: PoolDescriptor,
        cancel_scope: &CancelScope,
    ) -> framestay_gpu::Result<GpuPool> {
        let PoolDescriptor { gpu, bridge, direction, layout, slots } = descriptor;
        GpuPool::new(gpu, bridge, direction, layout, slots, cancel_scope)
    }

    /// What opens the copiers between surfaces and the kernels' buffers.
    fn surface_copiers(&self) -> Arc<OpenCopier> {
        Arc::new(open_copier)
    }

    /// Comes before each step of a stage, which fails if this does.
    fn before_step(&self, _: StageId) -> Result<()> {
        Ok(())
    }
}

/// This machine's own hardware.
pub struct Installed;

impl Hardware for Installed {}
