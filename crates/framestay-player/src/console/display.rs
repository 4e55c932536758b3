//! A console's screen as the player's display.
//!
//! [`Display::show`] only draws. The loop then knows whether that was a picture or the controls, and either queues the
//! buffer for a flip or sets a mode with it.

use super::ladder::Ladder;
use super::swapchain::{Shape, Swapchain};
use super::{ConsoleReport, DisplayReport, Scanout, kms_failed};
use crate::feed::Media;
use crate::player::Display;
use crate::{Encoding, Offer, Report, Surface, monitors};
use framestay::{Error, ErrorKind, Result, Size};
use framestay_core::color::HdrMetadata;
use framestay_gpu::Gpu;
use framestay_kms::{Console, FlipQueue, Mode, Output, Signal, Update, monotonic_time};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// The controls are laid out for a screen of so many lines, and grow with a larger one, which is seen from further away.
const USUAL_LINES: f32 = 720.0;

/// A driver that is still busy is asked for a flip again after this.
const BUSY_RETRY: Duration = Duration::from_millis(1);

/// What a file asks of the screen.
pub struct Content {
    media: Weak<Media>,
    /// The signal that suits the file, if the screen takes HDR.
    signal: Signal,
}

impl Content {
    pub fn of(media: &Arc<Media>) -> Self {
        let frame_rate = media.video.as_ref().map(|video| video.picture_rate());
        let hdr = media.video.as_ref().and_then(|video| video.hdr_metadata());
        Self { media: Arc::downgrade(media), signal: Signal { frame_rate, hdr } }
    }

    pub fn is_of(&self, media: &Arc<Media>) -> bool {
        self.media.as_ptr() == Arc::as_ptr(media)
    }
}

pub struct ConsoleDisplay {
    /// The console is dropped before the buffer that it shows.
    console: Console,
    gpu: Gpu,
    sdr: Ladder,
    /// The ways to show HDR, or why there is none.
    hdr: std::result::Result<Ladder, String>,
    /// The buffers that a mode was last set with.
    swapchain: Option<Swapchain>,
    /// Buffers for another surface, which take those ones' place once a mode set has shown that they work.
    untried: Option<Swapchain>,
    queue: FlipQueue,
    /// The signal that the screen is sent. There is none while the screen is not ours.
    signal: Option<Signal>,
    /// Whether a buffer has been drawn in, and neither queued nor shown yet.
    has_drawn: bool,
    wants_redraw: bool,
    warnings: Vec<String>,
    bytes_read_back: u64,
    report: DisplayReport,
}

impl ConsoleDisplay {
    pub fn new(console: Console, gpu: Gpu, forced: Option<Scanout>) -> Result<Self> {
        let output = &console.output;
        let sdr = Ladder::new(output.formats(), Encoding::Srgb, forced).ok_or_else(|| {
            let why = format_args!("{} reads no RGB format of 8 bits a colour", output.name());
            Error::new(ErrorKind::Unavailable, why)
        })?;
        let report = DisplayReport {
            card: output.card().path().display().to_string(),
            driver: output.card().driver(),
            connector: output.name(),
            ..DisplayReport::default()
        };
        Ok(Self {
            hdr: hdr_ladder(output, forced),
            console,
            gpu,
            sdr,
            swapchain: None,
            untried: None,
            queue: FlipQueue::default(),
            signal: None,
            has_drawn: false,
            wants_redraw: false,
            warnings: Vec::new(),
            bytes_read_back: 0,
            report,
        })
    }

    /// The signal for the buffers that were last drawn in.
    fn signal_for(&self, content: &Content) -> Signal {
        let chain = self.untried.as_ref().or(self.swapchain.as_ref());
        let is_hdr = chain.is_some_and(|chain| chain.shape.surface.encoding == Encoding::Pq);
        // In a comparison, only the other side may be HDR.
        let hdr = is_hdr.then(|| content.signal.hdr.unwrap_or_else(HdrMetadata::unmeasured));
        Signal { hdr, ..content.signal }
    }

    /// Whether something has been drawn that a flip alone cannot show.
    pub fn needs_mode_set(&self, content: &Content) -> bool {
        self.has_drawn && (self.untried.is_some() || self.signal != Some(self.signal_for(content)))
    }

    /// Shows what has been drawn, in the mode that suits the `content`. If new buffers fail, the next kind is tried.
    pub fn set_mode(&mut self, content: &Content) -> Result<()> {
        self.has_drawn = false;
        let signal = self.signal_for(content);
        let index = self.queue.back_buffer();
        let Some(chain) = self.untried.as_ref().or(self.swapchain.as_ref()) else { return Ok(()) };
        let outcome = self.console.output.set_mode(&chain.framebuffers[index], signal);

        let mode = match (outcome, self.untried.take()) {
            (Ok(mode), None) => mode,
            (Ok(mode), Some(proven)) => {
                self.adopt(proven);
                mode
            }
            (Err(error), None) => return Err(kms_failed(error)),
            (Err(error), Some(failed)) => {
                // The flip that was under way has been waited for, so the queue no longer knows what is on screen.
                self.signal = None;
                self.wants_redraw = true;
                return self.step_down(failed.shape.surface, error.to_string());
            }
        };
        self.signal = Some(signal);
        self.begin_mode(mode, index, content);
        Ok(())
    }

    /// Takes buffers that have reached the screen in place of the last, and says if they are not the best kind.
    fn adopt(&mut self, chain: Swapchain) {
        let ladder = self.ladder(chain.shape.surface);
        let reasons = ladder.reasons();
        let fallbacks = ladder.fallbacks.clone();
        if !fallbacks.is_empty() {
            let how = match chain.scanout {
                Scanout::Dumb => "each picture is copied to a dumb buffer by the CPU",
                Scanout::Gpu | Scanout::Shared => "the GPU draws in the screen's dumb buffers",
            };
            self.warnings
                .push(format!("the screen cannot read the GPU's memory, so {how} ({reasons})"));
        }
        self.report.scanout = Some(chain.scanout);
        self.report.format = Some(chain.shape.format.to_string());
        self.report.modifier = Some(format!("{:#x}", chain.modifier));
        self.report.fallbacks = fallbacks;
        self.swapchain = Some(chain);
    }

    fn begin_mode(&mut self, mode: Mode, on_screen: usize, content: &Content) {
        let cadence = content.signal.frame_rate.and_then(|rate| mode.refreshes_per_frame(rate));
        self.queue.restart(on_screen, mode.refresh_rate(), cadence);
        if self.report.modes.last() != Some(&mode.to_string()) {
            self.report.modes.push(mode.to_string());
        }
    }

    /// Says why HDR is not sent, if the `content` has it and the screen does not take it.
    pub fn check_hdr(&mut self, content: &Content) {
        if content.signal.hdr.is_some() {
            self.warn_of_tone_mapping();
        }
    }

    fn warn_of_tone_mapping(&mut self) {
        if let Err(why) = &self.hdr {
            let name = &self.report.connector;
            self.warnings.push(format!("HDR is tone-mapped to SDR for {name}, since {why}"));
        }
    }

    fn ladder(&mut self, surface: Surface) -> &mut Ladder {
        self.hdr.as_mut().ok().filter(|hdr| hdr.surface == surface).unwrap_or(&mut self.sdr)
    }

    /// Gives up the best way to show a `surface`. When none is left, HDR gives way to SDR, and SDR to an error.
    fn step_down(&mut self, surface: Surface, why: String) -> Result<()> {
        let ladder = self.ladder(surface);
        ladder.step_down(why);
        if ladder.best().is_some() {
            return Ok(());
        }
        let reasons = ladder.reasons();
        if surface.encoding == Encoding::Pq {
            self.hdr = Err(format!("its driver refuses HDR ({reasons})"));
            self.warn_of_tone_mapping();
            self.wants_redraw = true;
            return Ok(());
        }
        let name = &self.report.connector;
        Err(Error::new(
            ErrorKind::Unavailable,
            format_args!("{name} can show no picture ({reasons})"),
        ))
    }

    /// Buffers of the best kind that can be made. `None` if the surface is no longer offered.
    fn allocate(&mut self, surface: Surface) -> Result<Option<Swapchain>> {
        let size = self.size();
        while self.ladder(surface).surface == surface {
            let ladder = self.ladder(surface);
            let shape = Shape { size, surface, format: ladder.format };
            let card = self.console.output.card().clone();
            let made = match self.ladder(surface).best().cloned() {
                Some(rung) => Swapchain::new(&self.gpu, &card, shape, &rung),
                None => {
                    Err(Error::new(ErrorKind::Unavailable, "its plane reads no linear buffers"))
                }
            };
            match made {
                Ok(chain) => return Ok(Some(chain)),
                Err(error) => self.step_down(surface, error.to_string())?,
            }
        }
        Ok(None)
    }

    /// Has what has been drawn shown by a flip, when its time comes.
    pub fn queue(&mut self, update: Update) {
        if std::mem::take(&mut self.has_drawn) {
            self.queue.push(update, monotonic_time());
        }
    }

    /// Flips if that is due, waits for an event but not past `until`, and returns what was typed.
    pub fn wait(&mut self, until: Instant) -> Result<Vec<u8>> {
        let limit = until.saturating_duration_since(Instant::now());
        let limit = self.flip()?.map_or(limit, |next_flip| next_flip.min(limit));
        let events = self.console.wait(limit).map_err(kms_failed)?;
        if let Some(vblank) = events.vblank {
            self.queue.end_flip(vblank);
        }
        if events.has_lost_screen {
            self.signal = None;
            self.has_drawn = false;
            self.wants_redraw = true;
        }
        // The next draw would replace a picture that is due.
        self.flip()?;
        Ok(events.typed)
    }

    /// Asks for the next flip if it is due. Otherwise returns how long it is until then, if a buffer is waiting.
    fn flip(&mut self) -> Result<Option<Duration>> {
        let (Some(chain), Some(_), Some((index, time))) =
            (&self.swapchain, self.signal, self.queue.next_flip())
        else {
            return Ok(None);
        };
        let wait = time.saturating_sub(monotonic_time());
        if !wait.is_zero() {
            return Ok(Some(wait));
        }
        if !self.console.output.flip(&chain.framebuffers[index]).map_err(kms_failed)? {
            return Ok(Some(BUSY_RETRY));
        }
        self.queue.begin_flip();
        Ok(None)
    }

    /// Whether the screen needs its picture drawn again, since the last call.
    pub fn take_redraw(&mut self) -> bool {
        std::mem::take(&mut self.wants_redraw)
    }

    /// What the user should know, since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Completes the `player`'s report with what only the display knows.
    pub fn report(&self, mut player: Report) -> ConsoleReport {
        let statistics = self.queue.statistics.clone();
        player.frames_shown -= statistics.pictures_replaced;
        player.frames_dropped += statistics.pictures_replaced;
        player.pixel_bytes.to_host += self.bytes_read_back;
        let display = DisplayReport {
            flips: statistics.flips,
            refreshes_per_picture: statistics.refreshes_per_picture,
            ..self.report.clone()
        };
        ConsoleReport { player, display }
    }
}

/// The ways to show HDR10 on an output, or why there is none.
fn hdr_ladder(output: &Output, forced: Option<Scanout>) -> std::result::Result<Ladder, String> {
    if !monitors::takes_hdr10(output.edid()) {
        return Err("its monitor does not announce HDR10".into());
    }
    if let Some(obstacle) = output.hdr_obstacle() {
        return Err(obstacle.into());
    }
    let ladder = Ladder::new(output.formats(), Encoding::Pq, forced);
    ladder.ok_or_else(|| "its driver does not read XBGR2101010".into())
}

impl Display for ConsoleDisplay {
    fn size(&self) -> Size {
        self.console.output.size()
    }

    fn pixels_per_point(&self) -> f32 {
        let Size { width, height } = self.size();
        (width.min(height) as f32 / USUAL_LINES).max(1.0)
    }

    fn offer(&self) -> Offer {
        Offer { sdr: self.sdr.surface, hdr: self.hdr.as_ref().ok().map(|hdr| hdr.surface) }
    }

    fn show(
        &mut self,
        surface: Surface,
        draw: impl FnOnce(&wgpu::Texture) -> Result<()>,
    ) -> Result<()> {
        if !self.console.has_screen() {
            return Ok(());
        }
        let fits = |chain: &Swapchain| chain.shape.surface == surface;
        self.untried = self.untried.take().filter(fits);
        if self.untried.is_none() && !self.swapchain.as_ref().is_some_and(fits) {
            self.untried = self.allocate(surface)?;
        }

        let chain = self.untried.as_mut().or(self.swapchain.as_mut().filter(|chain| fits(chain)));
        if let Some(chain) = chain {
            self.bytes_read_back += chain.fill(self.queue.back_buffer(), draw)?;
            self.has_drawn = true;
        }
        Ok(())
    }
}
