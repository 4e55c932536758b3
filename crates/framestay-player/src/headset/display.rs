//! The player's side: a display that hands its pictures and controls to the view thread.

use super::scene::{Shading, Showing, SphereTable, VideoScene};
use super::texture_pool::TexturePool;
use crate::feed::{Picture, Waker};
use crate::player::{Display, Player};
use crate::render::{Renderer, SIGNAL, gpu_failed, level_count};
use crate::report::HeadsetReport;
use crate::session::Shown;
use crate::view::View;
use crate::{HeadsetOptions, Offer, Surface};
use crossbeam_channel::{Receiver, Sender, unbounded};
use framestay::{Result, Size};
use framestay_core::sphere::Sphere;
use framestay_core::sync::Mutex;
use framestay_engine::runtime::Claim;
use framestay_foveation::Method;
use framestay_gpu::{Gpu, SharedTexture};
use framestay_xr::{Event, Headset, Latching, ViewThread, Views};
use std::sync::Arc;

/// The panel of controls and subtitles has about as many pixels as a headset has for it.
const PANEL: Size = Size::new(1280, 720);
const PANEL_PIXELS_PER_POINT: f32 = 1.5;

/// OpenXR has no common way to show HDR, so that is tone-mapped.
pub const OFFER: Offer = Offer { sdr: Surface::PLAIN, hdr: None };

/// How the views are drawn.
#[derive(Clone, Copy)]
pub struct Setup {
    pub shading: Shading,
    pub latching: Latching,
}

impl From<HeadsetOptions> for Setup {
    fn from(options: HeadsetOptions) -> Self {
        let shading =
            if options.foveation { Shading::Foveated } else { Shading::By(Method::Kernel) };
        Self { shading, latching: Latching::Late }
    }
}

/// Sends events to the player's thread, and wakes it.
#[derive(Clone)]
struct Notifier {
    events: Sender<Event>,
    wake: Waker,
}

impl Notifier {
    fn send(&self, event: Event) {
        _ = self.events.send(event);
        (self.wake)();
    }
}

pub struct HeadsetDisplay {
    pub thread: ViewThread,
    events: Receiver<Event>,
    notifier: Notifier,
    /// What the next view shows.
    showing: Arc<Mutex<Showing>>,
    /// The headset's device.
    gpu: Gpu,
    pictures: TexturePool,
    panels: TexturePool,
    /// The last picture's sphere, and its table.
    sphere: Option<(Arc<Sphere>, SphereTable)>,
    /// All of the report but its timings.
    facts: HeadsetReport,
    /// Held in a pause too, since views are drawn then as well.
    _claim: Option<Claim>,
}

impl HeadsetDisplay {
    /// Starts the view thread, which shows black until the player has drawn.
    pub fn start(
        headset: Box<dyn Headset>,
        player: &Player,
        setup: Setup,
    ) -> framestay_xr::Result<Self> {
        let writer = player.renderer.gpu();
        let gpu = headset.gpu().clone();
        let name = headset.name();
        let eye_size = headset.eye_size();
        let views = Views::new(headset, setup.latching)?;
        let scene =
            VideoScene::new(views.canvas(), player.renderer.filter.on_a_sphere(), setup.shading)?;

        let (sender, events) = unbounded();
        let notifier = Notifier { events: sender, wake: Arc::clone(&player.session.wake) };
        let on_thread = notifier.clone();
        Ok(Self {
            facts: HeadsetReport {
                name,
                eye_size,
                shading: scene.pass.method(),
                view_priority: gpu.queue_facts().priority,
                work_priority: writer.queue_facts().priority,
                timings: Default::default(),
            },
            showing: Arc::clone(&scene.next),
            thread: views.start(scene, move |event| on_thread.send(event))?,
            pictures: TexturePool::new(writer, &gpu, SIGNAL.format),
            panels: TexturePool::new(writer, &gpu, Surface::PLAIN.format),
            sphere: None,
            // Views that share the player's queue, as a benchmark's may, ask no more of other work than a window does.
            _claim: if gpu.is(writer) { None } else { Claim::for_headset() },
            events,
            notifier,
            gpu,
        })
    }

    /// What the view thread has to tell, if anything.
    pub fn next_event(&self) -> Option<Event> {
        self.events.try_recv().ok()
    }

    /// Puts the picture's middle where the head faces at the next view.
    pub fn recentre(&self) {
        self.showing.lock().recentrings += 1;
    }

    pub fn report(&self) -> HeadsetReport {
        HeadsetReport { timings: self.thread.timings(), ..self.facts.clone() }
    }

    /// A failure of the headset's device ends only the headset, and the player may go on in a window.
    fn or_end<T>(&self, outcome: framestay_gpu::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.notifier.send(Event::Ended(error.into()))).ok()
    }

    /// A texture to unpack a `picture` into, and the table of its sphere.
    fn room_for(
        &mut self,
        picture: &Picture,
    ) -> framestay_gpu::Result<(Arc<SharedTexture>, SphereTable)> {
        let table = match self.sphere.take() {
            Some((sphere, table)) if Arc::ptr_eq(&sphere, &picture.sphere) => table,
            _ => SphereTable::new(&self.gpu, &picture.sphere)?,
        };
        self.sphere = Some((Arc::clone(&picture.sphere), table.clone()));
        let size = picture.format.size;
        Ok((self.pictures.take(size, level_count(size))?, table))
    }
}

impl Display for HeadsetDisplay {
    fn size(&self) -> Size {
        PANEL
    }

    fn pixels_per_point(&self) -> f32 {
        PANEL_PIXELS_PER_POINT
    }

    fn offer(&self) -> Offer {
        OFFER
    }

    /// Shows what is drawn on the panel, which must be all of its mip levels.
    fn show(&mut self, _: Surface, draw: impl FnOnce(&wgpu::Texture) -> Result<()>) -> Result<()> {
        let panel = self.panels.take(PANEL, level_count(PANEL));
        let Some(panel) = self.or_end(panel) else { return Ok(()) };
        draw(panel.for_writing())?;
        panel.finish_writing().map_err(gpu_failed)?;
        self.showing.lock().panel = Some(panel);
        Ok(())
    }

    fn take(&mut self, renderer: &mut Renderer, pictures: Shown) -> Result<()> {
        let Some((picture, _)) = pictures else {
            self.showing.lock().picture = None;
            return Ok(());
        };
        let room = self.room_for(&picture);
        let Some((texture, table)) = self.or_end(room) else { return Ok(()) };
        renderer.unpack_with_levels(&picture, texture.for_writing())?;
        texture.finish_writing().map_err(gpu_failed)?;
        self.showing.lock().picture = Some((texture, table));
        Ok(())
    }

    fn draw(&mut self, renderer: &mut Renderer, surface: Surface, _: &View) -> Result<()> {
        if renderer.graphics.primitives.is_empty() {
            self.showing.lock().panel = None;
            return Ok(());
        }
        self.show(surface, |panel| renderer.draw_graphics_alone(panel, surface))
    }
}
