//! The player with a texture in place of a window, for tests and benchmarks.

use crate::feed::Screen;
use crate::headset::{HeadsetLink, Setup, Shading};
use crate::player::{Display, Player};
use crate::render::{self, Filter, gpu_failed};
use crate::session::Opening;
use crate::{Action, Offer, Options, Report, Surface};
use crossbeam_channel::{Receiver, bounded};
use framestay::{Result, Size};
use framestay_gpu::{Gpu, Priority};
use framestay_xr::{Latching, Simulated, Swapchain, Wearer};
use std::sync::Arc;
use std::time::{Duration, Instant};

struct Canvas {
    gpu: Gpu,
    offer: Offer,
    texture: wgpu::Texture,
}

impl Display for Canvas {
    fn size(&self) -> Size {
        Size::new(self.texture.width(), self.texture.height())
    }

    fn pixels_per_point(&self) -> f32 {
        1.0
    }

    fn offer(&self) -> Offer {
        self.offer
    }

    /// A picture counts as drawn only when the GPU has finished it.
    fn show(
        &mut self,
        surface: Surface,
        draw: impl FnOnce(&wgpu::Texture) -> Result<()>,
    ) -> Result<()> {
        if self.texture.format() != surface.format {
            self.texture = render::texture(&self.gpu, self.size(), surface.format);
        }
        draw(&self.texture)?;
        self.gpu.wait().map_err(gpu_failed)
    }
}

/// A headset with textures in place of its display.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    /// The pixels of each eye.
    pub eye_size: Size,
    /// The refreshes in a second.
    pub refresh_rate: u32,
    /// The kind of texture that it takes.
    pub swapchain: Swapchain,
    /// How its views are shaded.
    pub shading: Shading,
    /// When a view's pose is chosen.
    pub latching: Latching,
    /// Whether its views have a queue of their own, as a real headset's do. If not, they wait in the player's.
    pub has_own_queue: bool,
}

/// A player that runs only while it is asked to. It scales as on a real GPU, also on a software adapter.
pub struct OffScreen {
    headset: HeadsetLink,
    player: Player,
    canvas: Canvas,
    bell: Receiver<()>,
}

impl OffScreen {
    /// As on a display of this `size` that has these surfaces.
    pub fn open(options: Options, size: Size, offer: Offer) -> Result<Self> {
        let screen = Screen::open(&options.settings, |_| true)?;
        Self::open_on(screen, options, size, offer)
    }

    /// As in a headset, which is drawn for at its rate from now on, beside a window of this `size`.
    pub fn open_in_headset(
        mut options: Options,
        size: Size,
        simulation: Simulation,
    ) -> Result<(Self, Wearer)> {
        let Simulation { eye_size, refresh_rate, swapchain, shading, latching, has_own_queue } =
            simulation;
        options.settings.prefers_both_eyes = true;
        let priority = if has_own_queue { Priority::Low } else { Priority::Normal };
        let screen = Screen::open_at(priority, None, &options.settings, |_| true)?;
        let mut gpu = screen.gpu.clone();
        if has_own_queue {
            gpu = gpu.open_sibling(Priority::High).map_err(gpu_failed)?;
        }

        let (headset, wearer) = Simulated::new(&gpu, eye_size, refresh_rate, swapchain);
        let mut opened =
            Self::open_on(screen, options, size, Offer { sdr: Surface::PLAIN, hdr: None })?;
        let setup = Setup { shading, latching };
        opened.headset = HeadsetLink::start(Ok(Box::new(headset)), &opened.player, setup);
        Ok((opened, wearer))
    }

    fn open_on(screen: Screen, options: Options, size: Size, offer: Offer) -> Result<Self> {
        let opening = Opening::of(&options)?;
        let gpu = screen.gpu.clone();
        let (ring, bell) = bounded(1);
        let wake = Arc::new(move || _ = ring.try_send(()));
        let mut player = Player::new(options, opening, screen, offer, wake)?;
        player.renderer.filter = Filter::Cubic;
        let texture = render::texture(&gpu, size, offer.sdr.format);
        Ok(Self {
            headset: HeadsetLink::default(),
            player,
            canvas: Canvas { gpu, offer, texture },
            bell,
        })
    }

    /// Does what a key with this action would.
    pub fn act(&mut self, action: Action) {
        self.headset.act(&mut self.player, action);
    }

    /// As when the window moves to another display.
    pub fn move_to(&mut self, offer: Offer) {
        self.canvas.offer = offer;
    }

    /// Plays for so long, or until the file is over.
    pub fn play_for(&mut self, time: Duration) -> Result<()> {
        self.run_until(Some(Instant::now() + time), |player| player.session.transport.is_finished())
    }

    /// Runs until the picture of the last seek or step has been drawn, and all else that has changed.
    pub fn settle(&mut self) -> Result<()> {
        self.run_until(None, |player| !player.session.transport.is_seeking() && !player.is_stale)
    }

    fn run_until(
        &mut self,
        limit: Option<Instant>,
        is_done: impl Fn(&Player) -> bool,
    ) -> Result<()> {
        loop {
            let wake = self.headset.advance(&mut self.player, &mut self.canvas)?;
            if is_done(&self.player) || limit.is_some_and(|limit| Instant::now() >= limit) {
                return Ok(());
            }
            match [wake, limit].into_iter().flatten().min() {
                Some(wake) => drop(self.bell.recv_deadline(wake)),
                None => drop(self.bell.recv()),
            }
        }
    }

    /// The bytes of what was last drawn, row after row, in the format of its surface.
    pub fn pixels(&self) -> Result<Vec<u8>> {
        render::read(&self.canvas.gpu, &self.canvas.texture)
    }

    /// Leaves the headset's views so far out of the report, as a benchmark does once all is warm.
    pub fn restart_view_timings(&self) {
        if let Some(display) = &self.headset.display {
            display.thread.restart_timings();
        }
    }

    /// How it has gone so far.
    pub fn report(&self) -> Report {
        self.headset.report(&self.player)
    }
}
