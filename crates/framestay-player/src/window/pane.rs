//! A window and its surface.

use crate::feed::Screen;
use crate::player::Display;
use crate::render::gpu_failed;
use crate::surface::{headroom, present_mode};
use crate::{Offer, Surface, monitors};
use framestay::{Result, Settings, Size};
use framestay_gpu::Gpu;
use std::sync::Arc;
use wgpu::CurrentSurfaceTexture as Current;
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;

pub struct Pane {
    surface: wgpu::Surface<'static>,
    pub window: Arc<Window>,
    pub screen: Screen,
    offer: Offer,
    present_mode: wgpu::PresentMode,
    /// What the surface is configured for, unless that no longer holds.
    configured: Option<(Surface, Size)>,
    pub size: Size,
    pub is_hidden: bool,
}

fn offer(window: &Window, surface: &wgpu::Surface, screen: &Screen) -> Option<Offer> {
    let adapter = screen.gpu.adapter();
    let headroom = headroom(&surface.display_hdr_info(adapter));
    let offer = Offer::new(&surface.get_capabilities(adapter).format_capabilities, headroom)?;
    let monitor = || window.current_monitor().and_then(|monitor| monitor.name());
    Some(Offer { hdr: offer.hdr.filter(|_| !monitors::lacks_hdr(monitor().as_deref())), ..offer })
}

fn is_on_wayland(window: &Window) -> bool {
    window
        .window_handle()
        .is_ok_and(|handle| matches!(handle.as_raw(), RawWindowHandle::Wayland(_)))
}

impl Pane {
    /// Opens on the card of a `headset`'s device, if there is one.
    pub fn open(window: Window, settings: &Settings, headset: Option<&Gpu>) -> Result<Self> {
        let window = Arc::new(window);
        let surface = framestay_gpu::instance().create_surface(Arc::clone(&window));
        let surface = surface
            .map_err(|error| gpu_failed(format_args!("{error}; install a Vulkan driver")))?;
        let screen = Screen::open_beside(headset, settings, |card| {
            card.adapter().is_some_and(|adapter| adapter.is_surface_supported(&surface))
        })?;
        let offer = offer(&window, &surface, &screen)
            .ok_or_else(|| gpu_failed("the display has no usual format"))?;
        let size = Size::new(window.inner_size().width, window.inner_size().height);
        let modes = surface.get_capabilities(screen.gpu.adapter()).present_modes;
        let present_mode = present_mode(&modes, is_on_wayland(&window));
        Ok(Self {
            surface,
            window,
            screen,
            offer,
            present_mode,
            configured: None,
            size,
            is_hidden: false,
        })
    }

    /// Drops it while no thread submits.
    pub fn close(self) {
        self.screen.gpu.clone().undisturbed(|| drop(self));
    }

    /// Asks again what the display can show, since the window may be on another.
    pub fn look_again(&mut self) {
        self.offer = offer(&self.window, &self.surface, &self.screen).unwrap_or(self.offer);
    }

    fn configure(&mut self, surface: Surface) -> Result<()> {
        let gpu = &self.screen.gpu;
        let size = self.size();
        if self.configured.replace((surface, size)) == Some((surface, size)) {
            return Ok(());
        }
        let configuration = wgpu::SurfaceConfiguration {
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            format: surface.format,
            color_space: surface.color_space(),
            width: size.width,
            height: size.height,
            present_mode: self.present_mode,
            desired_maximum_frame_latency: 2,
            alpha_mode: wgpu::CompositeAlphaMode::Auto,
            view_formats: Vec::new(),
        };
        gpu.undisturbed(|| self.surface.configure(gpu.device(), &configuration));
        #[cfg(target_os = "macos")]
        framestay_gpu::describe_edr(&self.surface, surface.encoding == crate::Encoding::Pq);
        gpu.check().map_err(gpu_failed)
    }
}

impl Display for Pane {
    fn size(&self) -> Size {
        Size::new(self.size.width.max(1), self.size.height.max(1))
    }

    fn pixels_per_point(&self) -> f32 {
        self.window.scale_factor() as f32
    }

    fn offer(&self) -> Offer {
        self.offer
    }

    fn show(
        &mut self,
        surface: Surface,
        draw: impl FnOnce(&wgpu::Texture) -> Result<()>,
    ) -> Result<()> {
        if self.is_hidden || self.size.area() == 0 {
            return Ok(());
        }
        self.configure(surface)?;
        match self.surface.get_current_texture() {
            Current::Success(frame) | Current::Suboptimal(frame) => {
                draw(&frame.texture)?;
                self.screen.gpu.present(frame);
            }
            Current::Timeout | Current::Occluded => {}
            Current::Outdated => {
                self.configured = None;
                self.window.request_redraw();
            }
            Current::Lost | Current::Validation => {
                self.screen.gpu.check().map_err(gpu_failed)?;
                return Err(gpu_failed("the window's surface was lost"));
            }
        }
        Ok(())
    }
}
