//! The thread that draws a view for each refresh of a headset, whatever the rest of the program does.

use crate::latch::Latch;
use crate::stopwatch::Stopwatch;
use crate::timings::{Measured, Record};
use crate::tracking::{Sampler, TrackingThread, spawn_urgent};
use crate::{Button, Error, Headset, Pose, Refresh, Result, Swapchain, Timings};
use crossbeam_channel::{Receiver, bounded};
use framestay_core::sync::Mutex;
use framestay_gpu::{Commands, Gpu};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use wgpu::TextureUsages;

/// A thread that has not ended so long after it was told to is taken to hang in the runtime, and is abandoned.
const ENDING_LIMIT: Duration = Duration::from_secs(5);

/// When a view's pose is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Latching {
    /// As the GPU begins the view.
    #[default]
    Late,
    /// Before the view is recorded. This is for comparing.
    Early,
}

/// What a [`Scene`] draws with, and on.
#[derive(Clone)]
pub struct Canvas {
    /// The headset's device.
    pub gpu: Gpu,
    /// The size of each target, which has a layer for each eye.
    pub size: wgpu::Extent3d,
    /// The format of each target: `Rgba16Float` for linear light, or `Rgba8Unorm` for sRGB values.
    pub format: wgpu::TextureFormat,
    /// A uniform buffer with the `LatchedPose` of [`POSE_WGSL`](crate::POSE_WGSL).
    pub pose: wgpu::Buffer,
}

/// What a headset shows.
pub trait Scene: Send {
    /// Records the drawing of both `eyes`, by kernels or as attachments. All that the last call recorded has run.
    ///
    /// Shaders must take the pose from [`Canvas::pose`]. `recent` is an older one, for what is decided on the host.
    fn record(
        &mut self,
        commands: &mut Commands,
        eyes: &wgpu::Texture,
        recent: &Pose,
    ) -> framestay_gpu::Result<()>;
}

/// What the view thread tells the rest of the program.
#[derive(Debug)]
pub enum Event {
    /// The wearer has pressed a button.
    Pressed(Button),
    /// The thread has ended by itself, and has closed the headset.
    Ended(Error),
}

/// A headset that is ready to be drawn for.
pub struct Views {
    canvas: Canvas,
    /// What the scene draws on, if it cannot on the headset's own textures.
    intermediate: Option<wgpu::Texture>,
    latch: Latch,
    sampler: Sampler,
    /// Absent with [`Latching::Early`].
    tracking: Option<TrackingThread>,
    stopwatch: Option<Stopwatch>,
    headset: Box<dyn Headset>,
}

impl Views {
    /// Sets aside all that the views need.
    pub fn new(headset: Box<dyn Headset>, latching: Latching) -> Result<Self> {
        let gpu = headset.gpu().clone();
        let mut target = headset.swapchain().descriptor(headset.eye_size());
        let mut intermediate = None;
        if headset.swapchain() == Swapchain::Srgb {
            target.format = target.format.remove_srgb_suffix();
            target.usage |= TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
            intermediate = Some(gpu.device().create_texture(&target));
        }

        let latch = Latch::new(&gpu)?;
        let sampler = Sampler { tracker: headset.tracker(), ring: Arc::clone(&latch.ring) };
        let tracking = match latching {
            Latching::Late => Some(TrackingThread::start(sampler.clone())?),
            Latching::Early => None,
        };
        Ok(Self {
            stopwatch: Stopwatch::new(&gpu)?,
            canvas: Canvas {
                gpu,
                size: target.size,
                format: target.format,
                pose: latch.pose.clone(),
            },
            intermediate,
            latch,
            sampler,
            tracking,
            headset,
        })
    }

    /// What a scene for these views must draw with.
    pub fn canvas(&self) -> &Canvas {
        &self.canvas
    }

    /// Shows `scene` from now on. `tell` is called on the view thread, and must not block.
    pub fn start(
        self,
        mut scene: impl Scene + 'static,
        tell: impl Fn(Event) + Send + 'static,
    ) -> Result<ViewThread> {
        let shared = Arc::<Shared>::default();
        let on_thread = Arc::clone(&shared);
        let (alive, ended) = bounded(0);
        let work = move || {
            let outcome =
                catch_unwind(AssertUnwindSafe(|| self.run(&mut scene, &on_thread, &tell)));
            let crashed = |_| Err(Error::Lost("the thread that draws its views crashed".into()));
            if let Err(error) = outcome.unwrap_or_else(crashed) {
                tell(Event::Ended(error));
            }
            drop(scene);
            drop(alive);
        };
        spawn_urgent("views", work)?;
        Ok(ViewThread { shared, ended })
    }

    fn run(mut self, scene: &mut impl Scene, shared: &Shared, tell: &impl Fn(Event)) -> Result<()> {
        while !shared.must_stop.load(Ordering::Relaxed) {
            let measured = match self.headset.next_refresh()? {
                Some(refresh) => self.show(scene, refresh)?,
                None => None,
            };
            match measured {
                Some(measured) => shared.record.lock().add(&measured),
                None => shared.record.lock().rest(),
            }
            for button in self.headset.buttons()? {
                tell(Event::Pressed(button));
            }
        }
        Ok(())
    }

    /// Draws and presents one view, unless the head is not tracked.
    fn show(&mut self, scene: &mut impl Scene, refresh: Refresh) -> Result<Option<Measured>> {
        let started = Instant::now();
        let Some(recent) = self.sampler.sample(refresh.time)? else {
            return self.headset.skip(refresh).map(|()| None);
        };
        let target = self.headset.acquire()?;
        let commands = self.record(scene, &recent.pose, &target)?;
        self.submit_and_wait(commands, refresh)?;
        let finished = Instant::now();

        // The runtime corrects the view from the pose that it is told to its own newest, so that must be the one used.
        let used = self.latch.used()?;
        self.headset.present(refresh, &used.pose)?;
        let on_gpu = self.stopwatch.as_ref().map(Stopwatch::read).transpose()?;
        Ok(Some(Measured { refresh, started, pose_taken: used.taken, finished, on_gpu }))
    }

    fn record(
        &self,
        scene: &mut impl Scene,
        recent: &Pose,
        target: &wgpu::Texture,
    ) -> Result<Commands> {
        let mut commands = self.canvas.gpu.encoder();
        let latch_pass = self.stopwatch.as_ref().map(Stopwatch::latch_pass).unwrap_or_default();
        self.latch.record(&mut commands, &latch_pass);
        scene.record(&mut commands, self.intermediate.as_ref().unwrap_or(target), recent)?;
        if let Some(drawn) = &self.intermediate {
            commands.copy_texture_to_texture(
                drawn.as_image_copy(),
                target.as_image_copy(),
                drawn.size(),
            );
        }

        let state = wgpu::TextureUses::COLOR_TARGET;
        let attachment = wgpu::TextureTransition { texture: target, selector: None, state };
        commands.transition_resources(std::iter::empty(), std::iter::once(attachment));

        if let Some(stopwatch) = &self.stopwatch {
            stopwatch.stop(&mut commands);
        }
        self.latch.record_read_back(&mut commands);
        Ok(commands)
    }

    fn submit_and_wait(&self, commands: Commands, refresh: Refresh) -> Result<()> {
        if let Some(tracking) = &self.tracking {
            tracking.aim_at(Some(refresh.time));
            self.sampler.sample(refresh.time)?;
        }
        let waited = self.canvas.gpu.submit_ticket(commands, &[]).and_then(|ticket| ticket.wait());
        if let Some(tracking) = &self.tracking {
            tracking.aim_at(None);
        }
        Ok(waited?)
    }
}

#[derive(Default)]
struct Shared {
    must_stop: AtomicBool,
    record: Mutex<Record>,
}

/// The thread that draws. Dropping it ends the thread and closes the headset.
pub struct ViewThread {
    shared: Arc<Shared>,
    /// Closes when the thread has ended.
    ended: Receiver<()>,
}

impl ViewThread {
    /// How the views have gone so far.
    pub fn timings(&self) -> Timings {
        self.shared.record.lock().timings()
    }

    /// Forgets the views so far, as a benchmark does once all is warm.
    pub fn restart_timings(&self) {
        *self.shared.record.lock() = Record::default();
    }
}

impl Drop for ViewThread {
    fn drop(&mut self) {
        self.shared.must_stop.store(true, Ordering::Relaxed);
        _ = self.ended.recv_timeout(ENDING_LIMIT);
    }
}
