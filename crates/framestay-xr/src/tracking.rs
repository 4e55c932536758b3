//! The thread that keeps the pose fresh while a view waits for the GPU.

use crate::latch::{PoseRing, Sample};
use crate::{Error, Result, Tracker};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use thread_priority::{ThreadPriority, set_current_thread_priority};

/// Headsets read their gyroscopes about this often.
const INTERVAL: Duration = Duration::from_millis(1);

/// Starts a thread that runs before others, if the system allows that.
pub fn spawn_urgent(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let urgently = || {
        if let Err(error) = set_current_thread_priority(ThreadPriority::Max) {
            tracing::debug!("a headset's thread keeps the usual priority: {error}");
        }
        work();
    };
    let spawned = thread::Builder::new().name(name.into()).spawn(urgently);
    spawned.map_err(|error| Error::Unavailable(format!("no thread starts: {error}")))
}

/// A tracker, and the ring that its poses go to.
#[derive(Clone)]
pub struct Sampler {
    pub tracker: Arc<dyn Tracker>,
    pub ring: Arc<PoseRing>,
}

impl Sampler {
    /// Writes the newest prediction for a refresh's `time` into the ring, and returns it.
    pub fn sample(&self, time: Duration) -> Result<Option<Sample>> {
        let taken = Instant::now();
        let sample = self.tracker.predict(time)?.map(|pose| Sample { pose, taken });
        if let Some(sample) = sample {
            self.ring.write(sample);
        }
        Ok(sample)
    }

    fn serve(&self, times: &Receiver<Option<Duration>>) {
        let mut wanted = None;
        let mut due = Instant::now();
        loop {
            let order = match wanted {
                Some(_) => times.recv_deadline(due),
                None => times.recv().map_err(RecvTimeoutError::from),
            };
            due = Instant::now() + INTERVAL;
            match order {
                Ok(time) => wanted = time,
                // The view's own thread meets a tracker's failure too, at its next sample.
                Err(RecvTimeoutError::Timeout) => {
                    wanted = wanted.filter(|&time| self.sample(time).is_ok());
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }
}

/// Samples every millisecond on request. Its thread ends when it is dropped.
pub struct TrackingThread {
    times: Option<Sender<Option<Duration>>>,
    thread: Option<JoinHandle<()>>,
}

impl TrackingThread {
    pub fn start(sampler: Sampler) -> Result<Self> {
        let (times, orders) = unbounded();
        let thread = spawn_urgent("tracking", move || sampler.serve(&orders))?;
        Ok(Self { times: Some(times), thread: Some(thread) })
    }

    /// Predicts for a refresh's `time` from now on, or with `None` rests.
    pub fn aim_at(&self, time: Option<Duration>) {
        if let Some(times) = &self.times {
            _ = times.send(time);
        }
    }
}

impl Drop for TrackingThread {
    fn drop(&mut self) {
        self.times = None;
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
