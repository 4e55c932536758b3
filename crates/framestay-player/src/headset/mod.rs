//! Playing in a headset.
//!
//! ```text
//! the player's thread and device             the view thread and the headset's device
//! picture, with mip levels -.
//!                            +-> Showing -> a view for each refresh, from the latched pose
//! controls and subtitles   -'
//! ```
//!
//! The player hands over only textures that are finished, so a view never waits for it, nor for its GPU's queue.

mod anchor;
mod display;
mod scene;
mod texture_pool;

pub use display::{HeadsetDisplay, Setup};
pub use scene::Shading;

use crate::feed::Screen;
use crate::player::{Display, Player};
use crate::report::HeadsetReport;
use crate::session::Opening;
use crate::{Action, Options, Report};
use crossbeam_channel::bounded;
use display::OFFER;
use framestay::{Error, ErrorKind, Result};
use framestay_gpu::Gpu;
use framestay_xr::{Button, Event, Headset};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A signal does not wake a player, so it is looked for this often.
pub const SIGNAL_CHECK: Duration = Duration::from_millis(250);

/// As far as the arrow keys go.
const SEEK_SECONDS: i32 = 5;

/// A headset that is open, or why it is not.
pub type Connection = framestay_xr::Result<Box<dyn Headset>>;

/// Opens the headset if the `options` ask for one, and then has them ask for both eyes of the video.
pub fn connect(options: &mut Options) -> Option<Connection> {
    let connection = framestay_xr::connect(options.headset?.foveation);
    options.settings.prefers_both_eyes |= connection.is_ok();
    Some(connection)
}

/// The device of a headset that has opened.
pub fn gpu_of(connection: &Connection) -> Option<&Gpu> {
    connection.as_ref().ok().map(|headset| headset.gpu())
}

/// A player's headset, for as long as it has one.
#[derive(Default)]
pub struct HeadsetLink {
    pub display: Option<HeadsetDisplay>,
    /// Why the player is not in its headset, once it is not.
    failure: Option<String>,
    /// How it went in a headset that is gone.
    last_report: Option<HeadsetReport>,
}

impl HeadsetLink {
    /// Moves the `player` into a headset, if that has opened.
    pub fn start(connection: Connection, player: &Player, setup: Setup) -> Self {
        match connection.and_then(|headset| HeadsetDisplay::start(headset, player, setup)) {
            Ok(display) => Self { display: Some(display), ..Self::default() },
            Err(error) => Self { failure: Some(refusal(&error)), ..Self::default() },
        }
    }

    /// Advances the `player` in the headset, or in its `window` once that is gone.
    pub fn advance(
        &mut self,
        player: &mut Player,
        window: &mut impl Display,
    ) -> Result<Option<Instant>> {
        self.take_events(player);
        if let Some(display) = &mut self.display {
            return player.advance(display);
        }
        if let Some(why) = self.failure.take() {
            player.warn_aloud(format!("{why}. Playing in a window"));
        }
        player.advance(window)
    }

    fn take_events(&mut self, player: &mut Player) {
        while let Some(display) = &self.display
            && let Some(event) = display.next_event()
        {
            match event {
                Event::Pressed(Button::Pause) => player.act(Action::TogglePause),
                Event::Pressed(Button::Back) => player.act(Action::SeekBy(-SEEK_SECONDS)),
                Event::Pressed(Button::Forward) => player.act(Action::SeekBy(SEEK_SECONDS)),
                Event::Pressed(Button::Recentre) => display.recentre(),
                Event::Ended(error) => {
                    self.failure = Some(format!("the headset is gone: {error}"));
                    self.last_report = Some(display.report());
                    self.display = None;
                    // The window has no picture yet, and a paused player would bring none.
                    let session = &mut player.session;
                    let shown = session.shown().filter(|_| !session.transport.is_seeking());
                    session.seek_to(shown.map_or(session.position(), |shown| shown.start));
                }
            }
        }
    }

    /// Does what a key asks for. While the headset shows the picture, keys that work on a window's do nothing.
    pub fn act(&self, player: &mut Player, action: Action) {
        use Action::{ActualSize, CopyTimedView, CopyView, Pan, Recentre, SaveWindow, Zoom};
        match (&self.display, action) {
            (Some(display), Recentre) => display.recentre(),
            (Some(_), Zoom(_) | ActualSize | Pan(..) | CopyView | CopyTimedView | SaveWindow) => {}
            (_, action) => player.act(action),
        }
    }

    /// The `player`'s report, with how its headset has fared.
    pub fn report(&self, player: &Player) -> Report {
        let headset =
            self.display.as_ref().map(HeadsetDisplay::report).or(self.last_report.clone());
        Report { headset, ..player.report() }
    }
}

/// Plays in a headset where there is no desktop, until the user quits.
pub fn play_alone(connection: Connection, options: Options, opening: Opening) -> Result<Report> {
    let no_window = |why: &str| {
        Error::new(
            ErrorKind::Unavailable,
            format_args!("{why}. There is no desktop for a window either"),
        )
    };
    let headset = connection.map_err(|error| no_window(&refusal(&error)))?;
    let screen = Screen::open_beside(Some(headset.gpu()), &options.settings, |_| true)?;
    let (ring, bell) = bounded(1);
    let wake = Arc::new(move || _ = ring.try_send(()));
    let setup = options.headset.unwrap_or_default().into();
    let mut player = Player::new(options, opening, screen, OFFER, wake)?;
    let mut link = HeadsetLink::start(Ok(headset), &player, setup);

    while !player.has_quit {
        link.take_events(&mut player);
        let Some(display) = &mut link.display else {
            return Err(no_window(&link.failure.unwrap_or_default()));
        };
        let wake = player.advance(display)?;
        _ = bell.recv_deadline(wake.into_iter().fold(Instant::now() + SIGNAL_CHECK, Instant::min));
    }
    Ok(link.report(&player))
}

fn refusal(error: &framestay_xr::Error) -> String {
    format!("no headset opens: {error}")
}
