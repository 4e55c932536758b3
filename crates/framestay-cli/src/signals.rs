//! Signals that would end the process before it has removed its partial file.

use crate::INTERRUPTED;
use anyhow::{Context, Result};
use framestay::CancelToken;
use signal_hook::{consts, flag};
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A token that a signal cancels.
pub fn listen() -> Result<CancelToken> {
    let signalled = Arc::default();
    register(&signalled).context("cannot listen for Ctrl-C")?;
    Ok(signalled.into())
}

fn register(signalled: &Arc<AtomicBool>) -> io::Result<()> {
    // The first ends the job in good order. The second ends the process, in case a driver hangs.
    for signal in [consts::SIGINT, consts::SIGTERM] {
        flag::register_conditional_shutdown(signal, INTERRUPTED, Arc::clone(signalled))?;
        flag::register(signal, Arc::clone(signalled))?;
    }

    #[cfg(unix)]
    {
        // With any handler, a write past `ulimit -f` fails as one to a full disk does.
        flag::register(consts::SIGXFSZ, Arc::default())?;
        // A closing terminal and its shell may each send one, so the second is no sign of impatience.
        if is_ignored(consts::SIGHUP) == Some(false) {
            flag::register(consts::SIGHUP, Arc::clone(signalled))?;
        }
    }
    Ok(())
}

/// Whether the process was started with `signal` ignored, as by `nohup`. Only Linux says.
#[cfg(unix)]
fn is_ignored(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    Some(u128::from_str_radix(mask.trim(), 16).ok()? >> (signal - 1) & 1 == 1)
}
