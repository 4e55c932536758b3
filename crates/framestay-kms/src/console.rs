//! A screen and its terminal, borrowed from the kernel's console and given back.

use crate::guardian::Guardian;
use crate::output::FoundState;
use crate::terminal::Terminal;
use crate::virtual_terminal::{ACQUIRE_SIGNAL, RELEASE_SIGNAL, VirtualTerminal};
use crate::{Error, ModeChoice, Output, OutputChoice, Result, Vblank, failed};
use drm::Device;
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::{SigId, flag, low_level};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The connector is asked this often whether its screen is still there.
const LINK_CHECK: Duration = Duration::from_secs(1);

/// Ends a console's wait from another thread.
pub struct Doorbell(UnixStream);

impl Doorbell {
    /// Ends the wait that is under way, or else the next. It never blocks.
    pub fn ring(&self) {
        _ = (&self.0).write(&[0]);
    }
}

/// What happened during a wait.
#[derive(Default)]
pub struct Events {
    /// The bytes that were typed.
    pub typed: Vec<u8>,
    /// The vertical blank at which the last flip took effect.
    pub vblank: Option<Vblank>,
    /// Whether the screen no longer shows our framebuffer, so that a mode set must come before the next flip.
    pub has_lost_screen: bool,
}

/// All that is borrowed, as it was found.
struct Borrowed {
    screen: FoundState,
    terminal: Option<Terminal>,
    virtual_terminal: Option<VirtualTerminal>,
}

impl Borrowed {
    /// Makes only system calls, so that the guardian may call it.
    fn give_back(&mut self) {
        // The terminal comes first, since a shell that has seen us die is about to read its settings.
        if let Some(terminal) = &self.terminal {
            terminal.restore();
        }
        self.screen.restore();
        if let Some(virtual_terminal) = &self.virtual_terminal {
            virtual_terminal.restore();
        }
    }
}

/// A screen with no desktop, and the keys of the terminal. Both are put back when this is dropped or the process ends.
///
/// Drop it before the framebuffer that it shows, or the screen goes dark in between.
pub struct Console {
    /// The screen, which may be set and flipped while [`has_screen`](Self::has_screen) holds.
    pub output: Output,
    borrowed: Borrowed,
    has_screen: bool,
    is_switch_wanted: Arc<AtomicBool>,
    signal_handlers: Vec<SigId>,
    bell: UnixStream,
    button: UnixStream,
    link_checked: Instant,
    _guardian: Guardian,
}

impl Console {
    /// Takes a card and the terminal. The screen does not change until a mode is set.
    ///
    /// It forks, which is cheapest before a GPU is opened.
    pub fn open(choice: &OutputChoice, mode: ModeChoice) -> Result<Self> {
        let virtual_terminal = VirtualTerminal::controlling();
        if let Some(hidden) = virtual_terminal.as_ref().filter(|own| !own.is_in_front()) {
            return Err(Error::Unavailable(format!(
                "the screen belongs to another terminal; switch to this one first (chvt {})",
                hidden.number
            )));
        }
        let output = Output::open(choice, mode)?;
        let screen = output.found_state()?;
        let mut borrowed = Borrowed { screen, terminal: Terminal::of_stdin(), virtual_terminal };
        // SAFETY: `give_back` makes only system calls, on what was prepared before.
        let guardian = unsafe { Guardian::start(|| borrowed.give_back()) };
        let guardian =
            guardian.map_err(failed("starting the process that restores the console"))?;

        let (bell, button) = socket_pair().map_err(failed("making a socket"))?;
        let mut console = Self {
            output,
            borrowed,
            has_screen: true,
            is_switch_wanted: Arc::default(),
            signal_handlers: Vec::new(),
            bell,
            button,
            link_checked: Instant::now(),
            _guardian: guardian,
        };
        console.take_terminal().map_err(failed("setting up the terminal"))?;
        Ok(console)
    }

    fn take_terminal(&mut self) -> io::Result<()> {
        if let Some(terminal) = &self.borrowed.terminal {
            terminal.take_keys()?;
        }
        if let Some(virtual_terminal) = &self.borrowed.virtual_terminal {
            let is_wanted = Arc::clone(&self.is_switch_wanted);
            self.signal_handlers.push(flag::register(RELEASE_SIGNAL, is_wanted)?);
            for signal in [RELEASE_SIGNAL, ACQUIRE_SIGNAL] {
                let button = self.button.try_clone()?;
                self.signal_handlers.push(low_level::pipe::register(signal, button)?);
            }
            virtual_terminal.ask_before_switching()?;
        }
        Ok(())
    }

    /// Something for other threads to end [`wait`](Self::wait) with.
    pub fn doorbell(&self) -> Result<Doorbell> {
        self.button.try_clone().map(Doorbell).map_err(failed("sharing a socket"))
    }

    /// Whether the screen is ours, which it is not while another virtual terminal is in front.
    pub fn has_screen(&self) -> bool {
        self.has_screen
    }

    /// Waits for a key, a flip, a switch of terminals or the doorbell, for no longer than `limit`.
    pub fn wait(&mut self, limit: Duration) -> Result<Events> {
        let terminal = self.borrowed.terminal.as_ref().filter(|terminal| terminal.is_ours());
        let mut files = vec![
            PollFd::new(&self.bell, PollFlags::IN),
            PollFd::new(self.output.card(), PollFlags::IN),
        ];
        files.extend(terminal.map(|terminal| PollFd::new(terminal, PollFlags::IN)));
        match poll(&mut files, limit.try_into().ok().as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(failed("waiting for the screen")(error)),
        }
        let has_keys = files.get(2).is_some_and(|file| file.revents().contains(PollFlags::IN));
        while (&self.bell).read(&mut [0; 64]).is_ok_and(|count| count > 0) {}

        Ok(Events {
            typed: terminal.filter(|_| has_keys).map(Terminal::read).unwrap_or_default(),
            vblank: self.output.take_vblank()?,
            has_lost_screen: self.follow_switch() || self.check_link(),
        })
    }

    /// Gives the card up for a switch to another terminal, or takes it back. Says whether it did either.
    fn follow_switch(&mut self) -> bool {
        let Some(virtual_terminal) = &self.borrowed.virtual_terminal else { return false };
        if self.is_switch_wanted.swap(false, Ordering::AcqRel) {
            if std::mem::take(&mut self.has_screen) {
                self.output.finish_flip();
                self.borrowed.screen.restore();
                _ = self.output.card().release_master_lock();
            }
            virtual_terminal.allow_switch();
            return true;
        }
        if self.has_screen || !virtual_terminal.is_in_front() {
            return false;
        }
        // A desktop may be slow to let go, and then the next wait tries again.
        self.has_screen = self.output.card().become_master().is_ok();
        self.has_screen
    }

    /// Whether the screen has lost its signal since the last check.
    fn check_link(&mut self) -> bool {
        if !self.has_screen || self.link_checked.elapsed() < LINK_CHECK {
            return false;
        }
        self.link_checked = Instant::now();
        self.output.has_lost_signal()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.borrowed.give_back();
        // Framebuffers keep the card open, and the console does not draw on a card that has a master.
        _ = self.output.card().release_master_lock();
        for handler in self.signal_handlers.drain(..) {
            low_level::unregister(handler);
        }
    }
}

/// Two ends of a socket, neither of which blocks.
fn socket_pair() -> io::Result<(UnixStream, UnixStream)> {
    let (one, other) = UnixStream::pair()?;
    one.set_nonblocking(true)?;
    other.set_nonblocking(true)?;
    Ok((one, other))
}
