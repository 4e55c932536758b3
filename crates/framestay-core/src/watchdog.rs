//! Calls into a driver that may never return. They are made on a thread of their own, which is abandoned then.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel, sync_channel};
use std::time::Duration;
use std::{fmt, io, thread};

/// How long a hardware codec may take to open, to close, or over one packet or frame, before it counts as hung.
pub const CODEC_TIME_LIMIT: Duration = Duration::from_secs(30);

/// The time limit is counted in waits of this length. A process that was stopped has used up only one of them.
const SLICE: Duration = Duration::from_millis(100);

/// A call has not returned within this time.
#[derive(Clone, Copy, Debug)]
pub struct Hung(pub Duration);

impl Hung {
    /// The words that the message of a hang begins with.
    pub const WORDS: &str = "it has not answered";
}

impl fmt::Display for Hung {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} for {} seconds", Self::WORDS, self.0.as_secs())
    }
}

/// A thread that makes calls, and ends with this unless it hangs.
pub struct Watchdog {
    calls: Sender<Box<dyn FnOnce() + Send>>,
    limit: Duration,
}

impl Watchdog {
    /// Starts a watchdog that gives each call this time `limit`.
    pub fn start(limit: Duration) -> io::Result<Self> {
        let (calls, queue) = channel::<Box<dyn FnOnce() + Send>>();
        thread::Builder::new().name("Driver".into()).spawn(move || {
            for call in queue {
                call();
            }
        })?;
        Ok(Self { calls, limit })
    }

    /// Makes a call and waits for it. Its panic becomes this thread's. Any call after one that has hung hangs too.
    pub fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Hung> {
        let (sender, outcome) = sync_channel(1);
        _ = self
            .calls
            .send(Box::new(move || _ = sender.send(catch_unwind(AssertUnwindSafe(call)))));
        for _ in 0..self.limit.as_millis().div_ceil(SLICE.as_millis()) {
            match outcome.recv_timeout(SLICE) {
                Ok(outcome) => return Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(Hung(self.limit))
    }
}
