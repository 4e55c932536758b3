//! The player without its window: a session, its controls, and drawing them on any display.

mod actions;

use crate::controls::Controls;
use crate::feed::{Screen, Waker};
use crate::render::Renderer;
use crate::report::{self, milliseconds};
use crate::screenshot::Screenshots;
use crate::session::{Opening, Session, Shown};
use crate::timing::Decision;
use crate::view::View;
use crate::{Action, Encoding, Offer, Options, Report, Surface, SyncError};
use egui::vec2;
use framestay::{Result, Size};
use std::time::{Duration, Instant};

/// Controls that have changed wait for the next picture if that is due so soon, and do not take its turn.
const NEXT_PICTURE: Duration = Duration::from_millis(25);

/// Where the player is seen.
pub trait Display {
    fn size(&self) -> Size;

    fn pixels_per_point(&self) -> f32;

    fn offer(&self) -> Offer;

    /// Shows what `draw` puts on a texture of that kind. A display that is hidden need not call it.
    fn show(
        &mut self,
        surface: Surface,
        draw: impl FnOnce(&wgpu::Texture) -> Result<()>,
    ) -> Result<()>;

    /// Makes these the pictures that are drawn.
    fn take(&mut self, renderer: &mut Renderer, pictures: Shown) -> Result<()> {
        renderer.take(pictures)
    }

    /// Shows the pictures, with the renderer's graphics over them.
    fn draw(&mut self, renderer: &mut Renderer, surface: Surface, view: &View) -> Result<()> {
        self.show(surface, |target| renderer.draw(target, surface, view))
    }
}

pub struct Player {
    pub session: Session,
    pub controls: Controls,
    pub renderer: Renderer,
    pub is_full_screen: bool,
    /// Whether the window no longer shows what it should.
    pub is_stale: bool,
    pub has_quit: bool,
    /// Text that the user has copied, until the display takes it for its clipboard.
    pub copied: Option<String>,
    view: View,
    surfaces: Vec<Encoding>,
    screenshots: Screenshots,
}

impl Player {
    pub fn new(
        options: Options,
        opening: Opening,
        screen: Screen,
        offer: Offer,
        wake: Waker,
    ) -> Result<Self> {
        Ok(Self {
            renderer: Renderer::new(&screen),
            controls: Controls::new(screen.gpu.device().limits().max_texture_dimension_2d, &wake),
            is_full_screen: options.full_screen,
            session: Session::new(options, opening, screen, offer.hdr.is_some(), wake)?,
            is_stale: true,
            has_quit: false,
            copied: None,
            view: View::default(),
            surfaces: Vec::new(),
            screenshots: Screenshots::default(),
        })
    }

    /// Draws if anything is due, and returns when to call again if nothing else happens first.
    pub fn advance(&mut self, display: &mut impl Display) -> Result<Option<Instant>> {
        self.session.set_hdr(display.offer().hdr.is_some())?;
        self.take_news();
        self.has_quit |= self.session.options.cancel.is_cancelled();
        let wake = match self.session.advance()? {
            Decision::Draw(pictures) => {
                display.take(&mut self.renderer, pictures)?;
                let actions = self.draw(display)?;
                self.session.transport.drawn(self.session.now());
                for action in actions {
                    self.act(action);
                }
                return Ok(Some(Instant::now()));
            }
            Decision::Wait(wake) => wake.map(|wake| wake.saturating_sub(self.session.now())),
            Decision::Again => Some(Duration::ZERO),
        };

        let Session { options, transport, .. } = &self.session;
        self.has_quit |= options.exit_at_end && transport.is_finished();
        self.is_stale |= self.controls.is_stale(&mut self.session, &self.view);
        if self.is_stale && wake.is_none_or(|wake| wake > NEXT_PICTURE) {
            for action in self.draw(display)? {
                self.act(action);
            }
            return Ok(Some(Instant::now()));
        }

        let saving = self.screenshots.is_busy().then_some(Duration::from_millis(50));
        let controls = if self.is_stale { None } else { self.controls.next_change() };
        Ok([wake, saving]
            .into_iter()
            .flatten()
            .map(|wait| Instant::now() + wait)
            .chain(controls)
            .min())
    }

    fn take_news(&mut self) {
        for warning in self.session.status().warnings {
            self.session.warn(warning);
        }
        if let Some(saved) = self.screenshots.finished() {
            let name = |path: std::path::PathBuf| {
                format!("Saved {}", path.file_name().unwrap_or_default().display())
            };
            self.tell(saved.map(name));
        }
    }

    /// Returns what the controls ask for.
    fn draw(&mut self, display: &mut impl Display) -> Result<Vec<Action>> {
        let Size { width, height } = display.size();
        self.view.window = vec2(width as f32, height as f32);
        self.renderer.describe(&mut self.view);
        let surface = display.offer().choose(self.renderer.shows_hdr());
        if self.renderer.picture_size().is_some() && self.surfaces.last() != Some(&surface.encoding)
        {
            self.surfaces.push(surface.encoding);
        }

        let (output, actions) = self.controls.run(
            &mut self.session,
            &mut self.view,
            surface.encoding,
            display.pixels_per_point(),
        );
        let gpu = self.renderer.gpu().clone();
        self.renderer.graphics.update(&gpu, &self.controls.context, output);
        self.is_stale = false;
        display.draw(&mut self.renderer, surface, &self.view)?;
        Ok(actions)
    }

    /// Shows a message. One that tells of a failure is a warning too.
    fn tell(&mut self, message: Result<String>) {
        let failure = |error: framestay::Error| {
            self.session.warn(error.to_string());
            error.to_string()
        };
        self.controls.say(message.unwrap_or_else(failure));
        self.is_stale = true;
    }

    /// Gives a warning, and shows it too.
    pub fn warn_aloud(&mut self, warning: String) {
        self.session.warn(warning.clone());
        self.tell(Ok(warning));
    }

    pub fn report(&self) -> Report {
        let transport = &self.session.transport;
        let status = self.session.status();
        let mut seeks = transport.record.seeks.iter().map(milliseconds);
        Report {
            version: report::VERSION,
            clock: transport.clock_source(),
            frames_shown: transport.record.shown,
            frames_dropped: transport.record.dropped,
            sync_error_ms: SyncError::of(&transport.record.sync_errors),
            first_picture_ms: seeks.next(),
            seek_ms: seeks.collect(),
            position: self
                .session
                .shown()
                .map_or(self.session.position(), |shown| shown.start)
                .as_secs_f64(),
            file: self.session.media().path.display().to_string(),
            surfaces: self.surfaces.clone(),
            headset: None,
            route: status.route,
            screen: self.session.screen.card().facts.name.clone(),
            picture: status.picture,
            pixel_bytes: status.pixel_bytes,
            fallbacks: status.fallbacks,
            warnings: self.session.warnings.clone(),
        }
    }
}
