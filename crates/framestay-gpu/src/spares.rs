//! Parts that a job has finished with and that are slow to make, kept for a moment in case the next job wants them.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::Once;
use std::thread;
use std::time::{Duration, Instant};

/// How long a spare is kept. After that a process which has finished with the GPU holds none of a job's memory.
pub const SPARE_LIFETIME: Duration = Duration::from_secs(2);

/// The most bytes of spares that may lie idle while another part of their kind is made.
const IDLE_BYTES: u64 = 512 << 20;

/// How long the process's exit waits for spares that are being destroyed.
const EXIT_WAIT: Duration = Duration::from_secs(2);

/// Held while old spares are destroyed, and for good once the process exits, since the drivers are then unloaded.
static DESTROYING: Mutex<()> = Mutex::new(());

struct Spare<T> {
    part: T,
    bytes: u64,
    since: Instant,
}

struct Shelf<T> {
    /// The oldest comes first.
    spares: VecDeque<Spare<T>>,
    /// Whether a thread waits to destroy those that grow old.
    is_watched: bool,
}

/// The process's spares of one type.
pub struct Spares<T>(Mutex<Shelf<T>>);

impl<T: Send> Spares<T> {
    /// An empty list.
    #[expect(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self(Mutex::new(Shelf { spares: VecDeque::new(), is_watched: false }))
    }

    /// Keeps a `part` that takes about so many `bytes` of a GPU's memory.
    pub fn keep(&'static self, part: T, bytes: u64) {
        guard_the_exit();
        let mut shelf = self.0.lock();
        if !shelf.is_watched {
            let watcher = thread::Builder::new().name("Spares".into()).spawn(|| self.expire());
            shelf.is_watched = watcher.is_ok();
        }
        if shelf.is_watched {
            shelf.spares.push_back(Spare { part, bytes, since: Instant::now() });
        }
    }

    /// The newest part that `fits`. If none does, the oldest make room for the one that the caller will make.
    pub fn take(&self, fits: impl Fn(&T) -> bool) -> Option<T> {
        let mut shelf = self.0.lock();
        if let Some(place) = shelf.spares.iter().rposition(|spare| fits(&spare.part)) {
            return shelf.spares.remove(place).map(|spare| spare.part);
        }

        let mut idle_bytes: u64 = shelf.spares.iter().map(|spare| spare.bytes).sum();
        let mut surplus = Vec::new();
        while idle_bytes > IDLE_BYTES
            && let Some(oldest) = shelf.spares.pop_front()
        {
            idle_bytes -= oldest.bytes;
            surplus.push(oldest);
        }
        drop(shelf);
        drop(surplus);
        None
    }

    /// Destroys all spares, and says whether there were any.
    pub fn clear(&self) -> bool {
        let spares = std::mem::take(&mut self.0.lock().spares);
        !spares.is_empty()
    }

    /// Destroys each spare once it is old, until none is left.
    fn expire(&self) {
        loop {
            let mut shelf = self.0.lock();
            let Some(age) = shelf.spares.front().map(|oldest| oldest.since.elapsed()) else {
                shelf.is_watched = false;
                return;
            };
            if age < SPARE_LIFETIME {
                drop(shelf);
                thread::sleep(SPARE_LIFETIME - age);
                continue;
            }
            let oldest = shelf.spares.pop_front();
            drop(shelf);
            let _destroying = DESTROYING.lock();
            drop(oldest);
        }
    }
}

/// Has the process's exit stop the destruction of spares. Handlers run from the last to the first, so this one runs
/// before those of the drivers, which are loaded by now.
fn guard_the_exit() {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    extern "C" fn stop_destroying() {
        std::mem::forget(DESTROYING.try_lock_for(EXIT_WAIT));
    }

    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| _ = atexit(stop_destroying));
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc;

    #[test]
    fn only_a_miss_makes_room_and_the_oldest_go_first() {
        static SPARES: Spares<u32> = Spares::new();
        for part in 0..5 {
            SPARES.keep(part, IDLE_BYTES / 2);
        }
        assert_eq!(SPARES.take(|part| part % 2 == 1), Some(3));
        assert_eq!(SPARES.take(|&part| part == 9), None);

        let left: Vec<_> = std::iter::from_fn(|| SPARES.take(|_| true)).collect();
        assert_eq!(left, [4, 2]);
    }

    #[test]
    fn a_spare_that_nobody_takes_is_destroyed() {
        static SPARES: Spares<mpsc::Sender<()>> = Spares::new();
        for _ in 0..2 {
            let (part, watcher) = mpsc::channel();
            SPARES.keep(part, 1);
            let outcome = watcher.recv_timeout(30 * SPARE_LIFETIME);
            assert_eq!(outcome, Err(mpsc::RecvTimeoutError::Disconnected));
        }
    }
}
