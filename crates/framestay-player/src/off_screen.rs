//! The player with a texture in place of a window, for tests and benchmarks.

use crate::feed::Screen;
use crate::player::{Display, Player};
use crate::render::{self, Filter, gpu_failed};
use crate::session::Opening;
use crate::{Action, Offer, Options, Report, Surface};
use crossbeam_channel::{Receiver, bounded};
use framestay::{Result, Size};
use framestay_gpu::Gpu;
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

/// A player that runs only while it is asked to. It scales as on a real GPU, also on a software adapter.
pub struct OffScreen {
    player: Player,
    canvas: Canvas,
    bell: Receiver<()>,
}

impl OffScreen {
    /// As on a display of this `size` that has these surfaces.
    pub fn open(options: Options, size: Size, offer: Offer) -> Result<Self> {
        let opening = Opening::of(&options)?;
        let screen = Screen::open(&options.settings, |_| true)?;
        let gpu = screen.gpu.clone();
        let (ring, bell) = bounded(1);
        let wake = Arc::new(move || _ = ring.try_send(()));
        let mut player = Player::new(options, opening, screen, offer, wake)?;
        player.renderer.filter = Filter::Cubic;
        let texture = render::texture(&gpu, size, offer.sdr.format);
        Ok(Self { player, canvas: Canvas { gpu, offer, texture }, bell })
    }

    /// Does what a key with this action would.
    pub fn act(&mut self, action: Action) {
        self.player.act(action);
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
            let wake = self.player.advance(&mut self.canvas)?;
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

    /// How it has gone so far.
    pub fn report(&self) -> Report {
        self.player.report()
    }
}
