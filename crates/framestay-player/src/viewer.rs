//! The player's picture, with its divider and its zoom, as a part of another program's window.

use crate::controls::picture;
use crate::feed::{Screen, Waker};
use crate::render::{self, Renderer};
use crate::session::{Opening, Session};
use crate::timing::Decision;
use crate::view::View;
use crate::{Options, Surface};
use egui::{Color32, Rect, TextureId, Ui, pos2};
use framestay::{Result, Size};
use std::ops::Range;
use std::time::Duration;

/// The name under which its texture is drawn.
pub(crate) const TEXTURE: TextureId = TextureId::User(0);

/// How often the first picture is looked for.
const FIRST_PICTURE_CHECK: Duration = Duration::from_millis(5);

/// One playback, always in SDR. Its pictures stay on the screen's GPU.
///
/// Opening it and dropping it take time, so do both on another thread than the window's.
pub struct Viewer {
    session: Session,
    renderer: Renderer,
    view: View,
    texture: wgpu::Texture,
    /// The view that the texture shows, unless another picture has come since.
    drawn: Option<View>,
}

impl Viewer {
    /// Returns once it has the picture at `time`, unless the options' token is cancelled first.
    pub fn open(options: Options, time: Duration, screen: &Screen, wake: &Waker) -> Result<Self> {
        let opening = Opening::of(&options)?;
        opening.programme.main.needed_video()?;
        let mut viewer = Self {
            session: Session::new(options, opening, screen.clone(), false, wake.clone())?,
            renderer: Renderer::new(screen),
            view: View::default(),
            texture: render::texture(&screen.gpu, Size::new(1, 1), Surface::PLAIN.format),
            drawn: None,
        };
        viewer.seek_to(time);
        while viewer.session.transport.is_seeking() {
            viewer.session.options.cancel.check()?;
            std::thread::sleep(FIRST_PICTURE_CHECK);
            viewer.advance()?;
        }
        // Shaders are compiled when they first draw.
        viewer.draw()?;
        Ok(viewer)
    }

    /// Takes any picture that is due, and returns how soon the next may be.
    fn advance(&mut self) -> Result<Option<Duration>> {
        match self.session.advance()? {
            Decision::Draw(pictures) => {
                self.renderer.take(pictures)?;
                self.session.transport.drawn(self.session.now());
                self.drawn = None;
                self.renderer.describe(&mut self.view);
                Ok(Some(Duration::ZERO))
            }
            Decision::Wait(wake) => Ok(wake.map(|wake| wake.saturating_sub(self.session.now()))),
            Decision::Again => Ok(Some(Duration::ZERO)),
        }
    }

    fn draw(&mut self) -> Result<()> {
        let size = Size::new(self.view.window.x as u32, self.view.window.y as u32);
        if size != Size::new(self.texture.width(), self.texture.height()) {
            self.texture = render::texture(self.renderer.gpu(), size, Surface::PLAIN.format);
        }
        if self.drawn.replace(self.view) != Some(self.view) {
            self.renderer.draw(&self.texture, Surface::PLAIN, &self.view)?;
        }
        Ok(())
    }

    /// Fills `area` with the picture, and returns where all of that lies, which may be beyond the area.
    pub fn show(&mut self, ui: &Ui, area: Rect) -> Result<Rect> {
        if let Some(wait) = self.advance()? {
            ui.ctx().request_repaint_after(wait);
        }
        let density = ui.pixels_per_point();
        let corner = (area.min * density).round();
        self.view.window = (area.size() * density).floor().max(egui::Vec2::ONE);
        let area = Rect::from_min_size(corner, self.view.window) / density;

        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(TEXTURE, area, whole, Color32::WHITE);
        picture::show(ui, area, &mut self.view);
        if let Some(other) = &self.session.programme.other {
            picture::show_divider(ui, area, &mut self.view, &other.labels);
        }
        self.draw()?;
        Ok(self.view.placed().translate(corner.to_vec2()) / density)
    }

    pub(crate) fn texture(&self) -> wgpu::Texture {
        self.texture.clone()
    }

    /// Takes on the zoom and the divider of the viewer that it replaces.
    pub fn look_like(&mut self, other: &Self) {
        self.view = other.view.for_picture(self.view.picture);
        self.renderer.describe(&mut self.view);
    }

    /// Enlarges the middle of what is shown, or with a `factor` below one shrinks it until it fits.
    pub fn zoom_by(&mut self, factor: f32) {
        self.view.zoom_by(factor, (self.view.window / 2.0).to_pos2());
    }

    /// Whether only a part of the picture may be shown.
    pub fn is_zoomed(&self) -> bool {
        self.view.is_zoomed()
    }

    /// Fits the whole picture into its area.
    pub fn fit(&mut self) {
        self.view.reset();
    }

    /// Where the user is looking, if the picture is spherical.
    pub fn look(&self) -> Option<framestay::View> {
        self.view.is_spherical.then_some(self.view.look)
    }

    /// The times of the picture that it shows.
    pub fn shown(&self) -> Range<Duration> {
        self.session.shown().unwrap_or_default()
    }

    /// The time in the file that playback is at, or that a seek is going to.
    pub fn position(&self) -> Duration {
        self.session.position()
    }

    /// How long the file is.
    pub fn length(&self) -> Duration {
        self.session.length()
    }

    /// The size that a crop of the file counts in.
    pub fn stored_size(&self) -> Size {
        self.session.media().video.as_ref().map_or(Size::new(1, 1), |video| video.stored_size())
    }

    /// The file's codec, size, samples and rate.
    pub fn description(&self) -> String {
        self.session.media().video.as_ref().map(|video| video.description()).unwrap_or_default()
    }

    /// Whether the picture of a seek has yet to arrive.
    pub fn is_seeking(&self) -> bool {
        self.session.transport.is_seeking()
    }

    /// Goes to a time of the file.
    pub fn seek_to(&mut self, time: Duration) {
        self.session.seek_to(time);
    }

    /// Whether playback is paused.
    pub fn is_paused(&self) -> bool {
        self.session.transport.is_paused()
    }

    /// Pauses, or plays.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.session.set_paused(is_paused);
    }
}
