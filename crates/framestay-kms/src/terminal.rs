//! The terminal that keys are typed on.

use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios};
use std::io::stdin;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

/// Standard input, with the settings that it had and those that give each key at once.
pub struct Terminal {
    file: OwnedFd,
    found: Termios,
    for_keys: Termios,
}

impl Terminal {
    /// `None` if standard input is no terminal, or if we are a job in its background, which may not touch it.
    pub fn of_stdin() -> Option<Self> {
        let file = stdin().as_fd().try_clone_to_owned().ok()?;
        let found = termios::tcgetattr(&file).ok()?;
        let mut for_keys = found.clone();
        for_keys.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
        // Ctrl+S is one of the player's keys.
        for_keys.input_modes.remove(InputModes::IXON);
        for_keys.special_codes[SpecialCodeIndex::VMIN] = 0;
        for_keys.special_codes[SpecialCodeIndex::VTIME] = 0;
        // A job that Ctrl+Z had stopped would hold the screen, and no switch of terminals could take it away.
        for_keys.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
        Some(Self { file, found, for_keys }).filter(Self::is_ours)
    }

    /// Whether we are the terminal's foreground job. The system stops any other that reads from it.
    pub fn is_ours(&self) -> bool {
        termios::tcgetpgrp(&self.file) == Ok(rustix::process::getpgrp())
    }

    /// Has keys passed on as they are typed, and not echoed.
    pub fn take_keys(&self) -> rustix::io::Result<()> {
        termios::tcsetattr(&self.file, OptionalActions::Now, &self.for_keys)
    }

    /// What has been typed. It does not wait.
    pub fn read(&self) -> Vec<u8> {
        let mut bytes = [0; 256];
        let count = rustix::io::read(&self.file, &mut bytes).unwrap_or(0);
        bytes[..count].to_vec()
    }

    /// Puts the settings back, unless a shell has made its own since. The child of a fork may call this.
    pub fn restore(&self) {
        let are_ours = termios::tcgetattr(&self.file).is_ok_and(|settings| {
            settings.local_modes == self.for_keys.local_modes
                && settings.input_modes == self.for_keys.input_modes
                && settings.special_codes[SpecialCodeIndex::VMIN] == 0
        });
        if are_ours {
            // Keys that were meant for the player must not become a command of the shell.
            _ = termios::tcflush(&self.file, termios::QueueSelector::IFlush);
            _ = termios::tcsetattr(&self.file, OptionalActions::Now, &self.found);
        }
    }
}

impl AsFd for Terminal {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
