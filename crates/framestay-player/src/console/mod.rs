//! Playing on a screen that has no desktop.
//!
//! `framestay-kms` has the card and the terminal. Here are the buffers that the player draws in, and its event loop.

mod display;
mod keyboard;
mod ladder;
mod report;
mod swapchain;

pub use framestay_kms::{ModeChoice, OutputChoice};
pub use ladder::Scanout;
pub use report::{ConsoleReport, DisplayReport, ScanoutFallback};

use crate::feed::Screen;
use crate::player::{Display, Player};
use crate::session::{Opening, Session};
use crate::{Options, keys};
use display::{ConsoleDisplay, Content};
use framestay::{Error, ErrorKind, Result, Settings};
use framestay_kms::{Console, Update};
use keyboard::Keyboard;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A signal that cancels does not end the wait, so it is looked for this often.
const SIGNAL_CHECK: Duration = Duration::from_millis(250);

/// Which screen is played on, and how it is driven.
#[derive(Clone, Debug, Default)]
pub struct ConsoleOptions {
    /// The card and the connector.
    pub output: OutputChoice,
    /// The modes that may be set.
    pub mode: ModeChoice,
    /// The only kind of memory that may be scanned out. Without it, the best that works is.
    pub scanout: Option<Scanout>,
}

/// Plays on a screen with no desktop until the user quits, with keys from standard input.
pub fn play(options: Options, wanted: &ConsoleOptions) -> Result<ConsoleReport> {
    let opening = Opening::of(&options)?;
    let console = Console::open(&wanted.output, wanted.mode).map_err(kms_failed)?;
    let screen = open_gpu(&options.settings, console.output.card().path())?;
    let doorbell = console.doorbell().map_err(kms_failed)?;
    let wake = Arc::new(move || doorbell.ring());

    let display = ConsoleDisplay::new(console, screen.gpu.clone(), wanted.scanout)?;
    let player = Player::new(options, opening, screen, display.offer(), wake)?;
    let mut running = Running { display, player, keyboard: Keyboard::default(), content: None };
    loop {
        let wake = running.draw()?;
        if running.player.has_quit {
            return Ok(running.display.report(running.player.report()));
        }
        running.wait(wake)?;
    }
}

fn kms_failed(error: framestay_kms::Error) -> Error {
    let kind = match error {
        framestay_kms::Error::Unavailable(_) => ErrorKind::Unavailable,
        framestay_kms::Error::Failed(_) => ErrorKind::Failed,
    };
    Error::new(kind, error)
}

/// The GPU of the `card`, whose memory its screens are surest to read, unless it cannot draw or others are asked for.
fn open_gpu(settings: &Settings, card: &Path) -> Result<Screen> {
    // The card may have been named by a link, such as one in /dev/dri/by-path.
    let node = card.canonicalize().unwrap_or_else(|_| card.to_owned());
    if settings.gpus.is_empty()
        && let Ok(screen) = Screen::open(settings, |gpu| gpu.has_drm_node(&node))
    {
        return Ok(screen);
    }
    Screen::open(settings, |_| true)
}

struct Running {
    /// The display is dropped first, so that the console is back even if the player's threads are slow to end.
    display: ConsoleDisplay,
    player: Player,
    keyboard: Keyboard,
    /// The video whose picture was drawn last. Until there is one, the console stays on screen.
    content: Option<Content>,
}

impl Running {
    /// Draws what is due, and returns when to do so again.
    fn draw(&mut self) -> Result<Option<Instant>> {
        let shown = self.player.session.transport.record.shown;
        let wake = self.player.advance(&mut self.display)?;
        let session = &mut self.player.session;
        let is_picture = session.transport.record.shown != shown;

        if is_picture && !self.content.as_ref().is_some_and(|known| known.is_of(session.media())) {
            self.display.check_hdr(self.content.insert(Content::of(session.media())));
        }
        if let Some(content) = &self.content {
            if self.display.needs_mode_set(content) {
                with_clock_stopped(session, || self.display.set_mode(content))?;
            } else {
                self.display.queue(update(session, is_picture));
            }
        }
        for warning in self.display.take_warnings() {
            session.warn(warning);
        }
        Ok(wake)
    }

    /// Flips what is due, and waits until `wake` or until something happens.
    fn wait(&mut self, wake: Option<Instant>) -> Result<()> {
        let times = [wake, self.keyboard.deadline()].into_iter().flatten();
        let until = times.fold(Instant::now() + SIGNAL_CHECK, Instant::min);
        let typed = self.display.wait(until)?;
        self.player.is_stale |= self.display.take_redraw();

        for key in self.keyboard.take(&typed, Instant::now()) {
            let session = &self.player.session;
            let action = keys::action(&key.name, key.held, session.programme.other.is_some());
            // A held key waits for its last picture, so that it stops when it is let go.
            let is_early = key.is_repeat && session.transport.is_seeking();
            if let Some(action) = action.filter(|action| !(is_early && keys::repeats(action))) {
                self.player.act(action);
            }
        }
        Ok(())
    }
}

fn update(session: &Session, is_picture: bool) -> Update {
    if session.transport.is_paused() || session.media().video.is_none() {
        Update::Still
    } else if is_picture {
        Update::Picture
    } else {
        Update::Controls
    }
}

/// A mode set can take most of a second, which must not be lost from the video.
fn with_clock_stopped<T>(session: &mut Session, work: impl FnOnce() -> T) -> T {
    if session.transport.is_paused() {
        return work();
    }
    session.set_paused(true);
    let outcome = work();
    session.set_paused(false);
    outcome
}
