//! The command `app`.

use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;

/// `launcher` is the command that starts the program again.
pub fn open(files: Vec<PathBuf>, launcher: &[OsString]) -> Result<()> {
    #[cfg(windows)]
    close_own_console();
    framestay_app::run(files, [launcher, &["queue-worker".into()]].concat())
}

/// Windows gives a console to a program that is started from its menu. One that a shell shares stays.
#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library knows nothing of consoles")]
fn close_own_console() {
    unsafe extern "system" {
        fn GetConsoleProcessList(processes: *mut u32, room: u32) -> u32;
        fn FreeConsole() -> i32;
    }
    let mut process = 0;
    // SAFETY: there is room for the one number that it may write. What is printed later is dropped.
    unsafe {
        if GetConsoleProcessList(&mut process, 1) == 1 {
            FreeConsole();
        }
    }
}
