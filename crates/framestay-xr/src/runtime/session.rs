//! An OpenXR session: its states, its frames and its swapchain.
//!
//! The runtime uses our queue in each call that begins or ends a frame, or acquires or releases an image. No other
//! thread may submit meanwhile, so those calls are made within [`Gpu::undisturbed`].

use super::controllers::Controllers;
use super::tracker::{Spaces, runtime_time, view_of};
use super::{EYES, lost, refused};
use crate::{Button, Error, Headset, Pose, Refresh, Result, Swapchain, Tracker};
use ash::vk::{self, Handle};
use framestay_core::size::Size;
use framestay_gpu::Gpu;
use openxr as xr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// How often a session that is not running looks for the runtime's word to begin.
const IDLE_CHECK: Duration = Duration::from_millis(20);

pub struct Session {
    name: String,
    eye_size: Size,
    blend_mode: xr::EnvironmentBlendMode,
    is_running: bool,
    kind: Swapchain,
    /// The swapchain's images, which must be dropped before it is.
    textures: Vec<wgpu::Texture>,
    swapchain: xr::Swapchain<xr::Vulkan>,
    controllers: Controllers,
    spaces: Arc<Spaces>,
    waiter: xr::FrameWaiter,
    frames: xr::FrameStream<xr::Vulkan>,
    gpu: Gpu,
}

fn name(instance: &xr::Instance, system: xr::SystemId) -> xr::Result<String> {
    let runtime = instance.properties()?;
    let headset = instance.system_properties(system)?.system_name;
    Ok(format!("{headset} ({} {})", runtime.runtime_name, runtime.runtime_version))
}

/// The size that the runtime recommends.
fn eye_size(instance: &xr::Instance, system: xr::SystemId) -> xr::Result<Size> {
    let views = instance.enumerate_view_configuration_views(system, EYES)?;
    let [left, right] = views[..] else {
        return Err(xr::sys::Result::ERROR_VIEW_CONFIGURATION_TYPE_UNSUPPORTED);
    };
    Ok(Size::new(
        left.recommended_image_rect_width.max(right.recommended_image_rect_width),
        left.recommended_image_rect_height.max(right.recommended_image_rect_height),
    ))
}

/// Opaque, unless the glasses are see-through.
fn blend_mode(
    instance: &xr::Instance,
    system: xr::SystemId,
) -> xr::Result<xr::EnvironmentBlendMode> {
    let opaque = xr::EnvironmentBlendMode::OPAQUE;
    let offered = instance.enumerate_environment_blend_modes(system, EYES)?;
    Ok(offered.first().copied().filter(|_| !offered.contains(&opaque)).unwrap_or(opaque))
}

/// The best kind of swapchain that the runtime can make.
fn best_swapchain(
    session: &xr::Session<xr::Vulkan>,
    size: Size,
) -> xr::Result<(Swapchain, xr::Swapchain<xr::Vulkan>)> {
    let made = |kind| swapchain(session, size, kind).map(|swapchain| (kind, swapchain));
    made(Swapchain::Linear).or_else(|error| {
        tracing::debug!("the runtime has no half floats that kernels can write: {error}");
        made(Swapchain::Srgb)
    })
}

fn swapchain(
    session: &xr::Session<xr::Vulkan>,
    size: Size,
    kind: Swapchain,
) -> xr::Result<xr::Swapchain<xr::Vulkan>> {
    use xr::SwapchainUsageFlags as Usage;
    let (format, filling) = match kind {
        Swapchain::Linear => (vk::Format::R16G16B16A16_SFLOAT, Usage::UNORDERED_ACCESS),
        Swapchain::Srgb => (vk::Format::R8G8B8A8_SRGB, Usage::TRANSFER_DST),
    };
    session.create_swapchain(&xr::SwapchainCreateInfo {
        create_flags: xr::SwapchainCreateFlags::EMPTY,
        usage_flags: Usage::COLOR_ATTACHMENT | filling,
        format: format.as_raw() as u32,
        sample_count: 1,
        width: size.width,
        height: size.height,
        face_count: 1,
        array_size: 2,
        mip_count: 1,
    })
}

fn spaces(session: xr::Session<xr::Vulkan>, controllers: &Controllers) -> xr::Result<Spaces> {
    Ok(Spaces {
        local: session
            .create_reference_space(xr::ReferenceSpaceType::LOCAL, xr::Posef::IDENTITY)?,
        gaze: controllers.gaze_space(&session)?,
        session,
    })
}

impl Session {
    /// `gpu` must have been opened through this instance, for this system.
    pub fn open(instance: &xr::Instance, system: xr::SystemId, gpu: Gpu) -> Result<Self> {
        let handles = gpu.vulkan_handles()?;
        let binding = xr::vulkan::SessionCreateInfo {
            instance: handles.instance.as_raw() as _,
            physical_device: handles.physical_device.as_raw() as _,
            device: handles.device.as_raw() as _,
            queue_family_index: handles.queue_family,
            queue_index: handles.queue_index,
        };
        // SAFETY: the handles are of a device that the runtime has made, which the session keeps open.
        let opened =
            unsafe { instance.create_session_with_guard(system, &binding, Box::new(gpu.clone())) };
        let (session, waiter, frames) = opened.map_err(refused("opening a session"))?;

        let eye_size = eye_size(instance, system).map_err(refused("describing two eyes"))?;
        let (kind, swapchain) =
            best_swapchain(&session, eye_size).map_err(refused("making a swapchain"))?;
        let mut textures = Vec::new();
        for image in swapchain.enumerate_images().map_err(refused("listing its images"))? {
            let descriptor = kind.descriptor(eye_size);
            // SAFETY: the swapchain was described so, and each view is finished before the swapchain can be dropped.
            textures.push(unsafe { gpu.borrow_image(vk::Image::from_raw(image), &descriptor) }?);
        }

        let controllers = Controllers::attach(&session).map_err(refused("binding controllers"))?;
        Ok(Self {
            name: name(instance, system).map_err(refused("naming the headset"))?,
            blend_mode: blend_mode(instance, system).map_err(refused("listing blend modes"))?,
            spaces: Arc::new(spaces(session, &controllers).map_err(refused("making a space"))?),
            is_running: false,
            eye_size,
            kind,
            textures,
            swapchain,
            controllers,
            waiter,
            frames,
            gpu,
        })
    }

    fn take_events(&mut self) -> Result<()> {
        let instance = self.spaces.session.instance().clone();
        let mut storage = xr::EventDataBuffer::new();
        while let Some(event) = instance.poll_event(&mut storage).map_err(lost)? {
            match event {
                xr::Event::SessionStateChanged(change) => self.enter(change.state())?,
                xr::Event::InstanceLossPending(_) => {
                    return Err(Error::Lost("its OpenXR runtime is shutting down".into()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn enter(&mut self, state: xr::SessionState) -> Result<()> {
        tracing::debug!("the headset's session is {state:?}");
        let session = &self.spaces.session;
        match state {
            xr::SessionState::READY => {
                session.begin(EYES).map_err(lost)?;
                self.is_running = true;
            }
            xr::SessionState::STOPPING => {
                self.is_running = false;
                session.end().map_err(lost)?;
            }
            xr::SessionState::EXITING => {
                return Err(Error::Lost("its OpenXR runtime has closed the session".into()));
            }
            xr::SessionState::LOSS_PENDING => {
                return Err(Error::Lost("its OpenXR runtime has lost it".into()));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Headset for Session {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    fn eye_size(&self) -> Size {
        self.eye_size
    }

    fn swapchain(&self) -> Swapchain {
        self.kind
    }

    fn tracker(&self) -> Arc<dyn Tracker> {
        self.spaces.clone()
    }

    fn next_refresh(&mut self) -> Result<Option<Refresh>> {
        self.take_events()?;
        if !self.is_running {
            thread::sleep(IDLE_CHECK);
            return Ok(None);
        }

        let frame = self.waiter.wait().map_err(lost)?;
        self.gpu.undisturbed(|| self.frames.begin()).map_err(lost)?;
        let duration = |nanoseconds: i64| Duration::from_nanos(nanoseconds.max(0) as u64);
        let refresh = Refresh {
            time: duration(frame.predicted_display_time.as_nanos()),
            period: duration(frame.predicted_display_period.as_nanos()),
        };
        if !frame.should_render {
            return self.skip(refresh).map(|()| None);
        }
        Ok(Some(refresh))
    }

    fn buttons(&mut self) -> Result<Vec<Button>> {
        if !self.is_running {
            return Ok(Vec::new());
        }
        self.controllers.pressed(&self.spaces.session).map_err(lost)
    }

    fn acquire(&mut self) -> Result<wgpu::Texture> {
        let index = self.gpu.undisturbed(|| self.swapchain.acquire_image()).map_err(lost)?;
        self.swapchain.wait_image(xr::Duration::INFINITE).map_err(lost)?;
        let texture = self.textures.get(index as usize).cloned();
        texture.ok_or_else(|| lost(xr::sys::Result::ERROR_INDEX_OUT_OF_RANGE))
    }

    fn present(&mut self, refresh: Refresh, pose: &Pose) -> Result<()> {
        self.gpu.undisturbed(|| self.swapchain.release_image()).map_err(lost)?;

        let Size { width, height } = self.eye_size;
        let extent = xr::Extent2Di { width: width as i32, height: height as i32 };
        let views = [0, 1].map(|eye| {
            let image = xr::SwapchainSubImage::new()
                .swapchain(&self.swapchain)
                .image_array_index(eye as u32)
                .image_rect(xr::Rect2Di { offset: Default::default(), extent });
            let view = view_of(&pose.eyes[eye]);
            xr::CompositionLayerProjectionView::new().pose(view.pose).fov(view.fov).sub_image(image)
        });
        let layer = xr::CompositionLayerProjection::new().space(&self.spaces.local).views(&views);
        let time = runtime_time(refresh.time);
        self.gpu.undisturbed(|| self.frames.end(time, self.blend_mode, &[&layer])).map_err(lost)
    }

    fn skip(&mut self, refresh: Refresh) -> Result<()> {
        let time = runtime_time(refresh.time);
        self.gpu.undisturbed(|| self.frames.end(time, self.blend_mode, &[])).map_err(lost)
    }
}
