//! A headset with textures in place of a display, for tests and benchmarks.

use crate::{Button, Error, Headset, Pose, Refresh, Result, Swapchain, Tracker};
use crossbeam_channel::{Sender, bounded};
use framestay_core::size::Size;
use framestay_core::sync::Mutex;
use framestay_gpu::Gpu;
use glam::Quat;
use half::f16;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

type Motion = Box<dyn Fn(Instant) -> Option<Pose> + Send>;

/// One view, as the headset was given it.
pub struct SeenView {
    /// The pose that the headset was told the view had been drawn from.
    pub pose: Pose,
    /// The size of each eye.
    pub size: Size,
    /// The sRGB pixels of the left eye and of the right, row after row.
    pub eyes: [Vec<[u8; 4]>; 2],
}

struct State {
    motion: Motion,
    pressed: Vec<Button>,
    /// Those who wait to see the next view. `None` once the headset is unplugged or closed.
    watchers: Option<Vec<Sender<SeenView>>>,
}

/// Whoever wears a [`Simulated`] headset. Clones are the same wearer.
#[derive(Clone)]
pub struct Wearer(Arc<Mutex<State>>);

impl Wearer {
    /// Gives the head's pose at each moment from now on, or `None` while it is not tracked.
    pub fn move_as(&self, motion: impl Fn(Instant) -> Option<Pose> + Send + 'static) {
        self.0.lock().motion = Box::new(motion);
    }

    /// Keeps the head still.
    pub fn hold(&self, pose: Pose) {
        self.move_as(move |_| Some(pose));
    }

    /// Presses a controller's button once.
    pub fn press(&self, button: Button) {
        self.0.lock().pressed.push(button);
    }

    /// Makes the session lost.
    pub fn unplug(&self) {
        self.0.lock().watchers = None;
    }

    /// Waits for a view that is begun after this call. `None` means that the headset is gone.
    pub fn look(&self) -> Option<SeenView> {
        let (watcher, view) = bounded(1);
        self.0.lock().watchers.as_mut()?.push(watcher);
        view.recv().ok()
    }
}

impl Tracker for Wearer {
    /// A prediction is simply the pose of the moment.
    fn predict(&self, _: Duration) -> Result<Option<Pose>> {
        Ok((self.0.lock().motion)(Instant::now()))
    }
}

/// A headset that refreshes by the system's clock.
pub struct Simulated {
    gpu: Gpu,
    swapchain: Swapchain,
    texture: wgpu::Texture,
    period: Duration,
    started: Instant,
    wearer: Wearer,
    /// Those who are shown the view that is being drawn.
    watchers: Vec<Sender<SeenView>>,
}

impl Simulated {
    /// A headset on this device with so many refreshes a second, whose wearer faces ahead.
    pub fn new(
        gpu: &Gpu,
        eye_size: Size,
        refresh_rate: u32,
        swapchain: Swapchain,
    ) -> (Self, Wearer) {
        let mut descriptor = swapchain.descriptor(eye_size);
        descriptor.usage |= wgpu::TextureUsages::COPY_SRC;
        let wearer = Wearer(Arc::new(Mutex::new(State {
            motion: Box::new(|_| Some(Pose::facing(Quat::IDENTITY))),
            pressed: Vec::new(),
            watchers: Some(Vec::new()),
        })));
        let headset = Self {
            gpu: gpu.clone(),
            swapchain,
            texture: gpu.device().create_texture(&descriptor),
            period: Duration::from_secs(1) / refresh_rate,
            started: Instant::now(),
            wearer: wearer.clone(),
            watchers: Vec::new(),
        };
        (headset, wearer)
    }

    /// Both eyes, as a display of eight bits would show them.
    fn pixels(&self) -> Result<Vec<[u8; 4]>> {
        let bytes = self.gpu.read_texture(&self.texture)?;
        Ok(match self.swapchain {
            Swapchain::Srgb => bytes.as_chunks().0.to_vec(),
            Swapchain::Linear => {
                let pixel = |bytes| bytemuck::pod_read_unaligned::<[f16; 4]>(bytes).map(srgb_level);
                bytes.chunks(size_of::<[f16; 4]>()).map(pixel).collect()
            }
        })
    }
}

/// IEC 61966-2-1.
fn srgb_level(light: f16) -> u8 {
    let light = light.to_f32();
    let signal =
        if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (signal * 255.0).round() as u8
}

impl Headset for Simulated {
    fn name(&self) -> String {
        "off screen".into()
    }

    fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    fn eye_size(&self) -> Size {
        Size::new(self.texture.width(), self.texture.height())
    }

    fn swapchain(&self) -> Swapchain {
        self.swapchain
    }

    fn tracker(&self) -> Arc<dyn Tracker> {
        Arc::new(self.wearer.clone())
    }

    /// A view is begun one period before it is shown.
    fn next_refresh(&mut self) -> Result<Option<Refresh>> {
        let periods = self.started.elapsed().div_duration_f64(self.period) as u32;
        let begin = self.period * (periods + 1);
        thread::sleep(begin.saturating_sub(self.started.elapsed()));

        match &mut self.wearer.0.lock().watchers {
            Some(watchers) => self.watchers.append(watchers),
            None => return Err(Error::Lost("it was unplugged".into())),
        }
        Ok(Some(Refresh { time: begin + self.period, period: self.period }))
    }

    fn buttons(&mut self) -> Result<Vec<Button>> {
        Ok(std::mem::take(&mut self.wearer.0.lock().pressed))
    }

    fn acquire(&mut self) -> Result<wgpu::Texture> {
        Ok(self.texture.clone())
    }

    fn present(&mut self, _: Refresh, pose: &Pose) -> Result<()> {
        let size = self.eye_size();
        for watcher in std::mem::take(&mut self.watchers) {
            let pixels = self.pixels()?;
            let (left, right) = pixels.split_at(pixels.len() / 2);
            _ = watcher.send(SeenView { pose: *pose, size, eyes: [left.into(), right.into()] });
        }
        Ok(())
    }

    fn skip(&mut self, _: Refresh) -> Result<()> {
        Ok(())
    }
}

impl Drop for Simulated {
    fn drop(&mut self) {
        self.wearer.unplug();
    }
}
