//! Threads to spread work over, also in a process that was forked.
//!
//! A fork has none of its parent's threads, and rayon would wait for them for ever.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;

/// The process's own threads, or others.
pub struct Threads(Option<ThreadPool>);

impl Threads {
    /// The process's own, unless those stayed behind in its parent.
    pub fn usual() -> Self {
        static FIRST_USER: OnceLock<u32> = OnceLock::new();
        let is_fork = *FIRST_USER.get_or_init(std::process::id) != std::process::id();
        if is_fork && rayon::current_thread_index().is_none() {
            Self::starting_with(|| ())
        } else {
            Self(None)
        }
    }

    /// New ones, each of which calls `start` first.
    pub fn starting_with(start: impl Fn() + Send + Sync + 'static) -> Self {
        Self(ThreadPoolBuilder::new().start_handler(move |_| start()).build().ok())
    }

    /// Starts `work` on one of them. A panic in it ends the process.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        match &self.0 {
            Some(threads) => threads.spawn(work),
            None => rayon::spawn(work),
        }
    }

    /// Runs `work`, whose parallel iterators then use them.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }
}
