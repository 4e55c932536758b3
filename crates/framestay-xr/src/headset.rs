//! What drawing needs of a headset.

use crate::{Pose, Result};
use framestay_core::size::Size;
use framestay_gpu::Gpu;
use std::sync::Arc;
use std::time::Duration;

/// One refresh of a headset's display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refresh {
    /// When its light is expected, on the headset's own clock.
    pub time: Duration,
    /// The time from one refresh to the next.
    pub period: Duration,
}

/// The kind of texture that a headset takes its views in. Each has a layer for each eye.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swapchain {
    /// Half floats of linear light, which a scene draws on directly.
    Linear,
    /// Bytes of sRGB, which every runtime has. Kernels cannot write them, so each view is copied there.
    Srgb,
}

impl Swapchain {
    pub(crate) fn descriptor(
        self,
        Size { width, height }: Size,
    ) -> wgpu::TextureDescriptor<'static> {
        let (format, filling) = match self {
            Self::Linear => {
                (wgpu::TextureFormat::Rgba16Float, wgpu::TextureUsages::STORAGE_BINDING)
            }
            Self::Srgb => (wgpu::TextureFormat::Rgba8UnormSrgb, wgpu::TextureUsages::COPY_DST),
        };
        wgpu::TextureDescriptor {
            label: Some("both eyes"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 2 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | filling,
            view_formats: &[],
            texture_binding_view_dimension: None,
        }
    }
}

/// What the wearer asks for with a controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    /// Pause, or play.
    Pause,
    /// Seek back.
    Back,
    /// Seek on.
    Forward,
    /// Put the picture's middle where the head faces now.
    Recentre,
}

/// Predicts the head's pose. It is asked from several threads.
pub trait Tracker: Send + Sync {
    /// The best guess, as of now, for a [`Refresh::time`]. `None` while the head is not tracked.
    fn predict(&self, time: Duration) -> Result<Option<Pose>>;
}

/// A display with two eyes. Each refresh is either [skipped](Self::skip), or [acquired](Self::acquire) and then
/// [presented](Self::present).
pub trait Headset: Send {
    /// The names of the headset and of its runtime.
    fn name(&self) -> String;

    /// The device that its views must be drawn with.
    fn gpu(&self) -> &Gpu;

    /// The pixels of each eye.
    fn eye_size(&self) -> Size;

    /// The kind of texture that [`acquire`](Self::acquire) gives.
    fn swapchain(&self) -> Swapchain;

    /// What predicts its poses.
    fn tracker(&self) -> Arc<dyn Tracker>;

    /// Waits until a view should be begun. `None`, after a short wait, means that none is wanted for now.
    fn next_refresh(&mut self) -> Result<Option<Refresh>>;

    /// The buttons that have been pressed since the last call.
    fn buttons(&mut self) -> Result<Vec<Button>>;

    /// The texture for this refresh's view, which must be left as a colour attachment.
    fn acquire(&mut self) -> Result<wgpu::Texture>;

    /// Shows the acquired texture, which has been drawn from this `pose`.
    fn present(&mut self, refresh: Refresh, pose: &Pose) -> Result<()>;

    /// Shows nothing at this refresh.
    fn skip(&mut self, refresh: Refresh) -> Result<()>;
}
