//! What a stage's thread has of its job: waits that end when it must stop, and steps that are timed.

use super::stop::Stop;
use super::{JobStats, Result, Share, Shared, StageId, Warning, precedence};
use crossbeam_channel::{Receiver, Sender, bounded, select_biased};
use framestay_core::pool::{self, CancelScope};
use framestay_gpu::Gpu;
use std::cell::Cell;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

/// How soon a stage that gives way to a player notices that it must stop.
const REST_CHECK: Duration = Duration::from_millis(10);

/// What all the stage groups of one pipeline have in common.
#[derive(Clone)]
pub struct StageContext {
    pub stats: JobStats,
    pub share: Share,
    /// Whether its stages slow down while a player plays.
    pub gives_way: bool,
    /// Rings when one of its threads ends.
    pub wakeup: Receiver<()>,
    pub(super) bell: Sender<()>,
    /// What stops the run that is under way. A fault in any group does, since the run would wait for that group.
    pub(super) run: Shared<Option<Stop>>,
    before_step: Arc<dyn Fn(StageId) -> Result<()> + Send + Sync>,
}

impl StageContext {
    /// `before_step` comes before each step of a stage, which fails if that does.
    pub fn new(
        stats: &JobStats,
        share: Share,
        before_step: impl Fn(StageId) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (bell, wakeup) = bounded(1);
        Self {
            stats: stats.clone(),
            share,
            gives_way: true,
            wakeup,
            bell,
            run: Shared::default(),
            before_step: Arc::new(before_step),
        }
    }
}

/// One thread's link to its job.
pub struct Worker {
    pub(super) stage_id: StageId,
    /// The stage whose work it is doing, or failed at.
    pub(super) at_fault: Cell<StageId>,
    pub(super) stop: Stop,
    pub(super) context: StageContext,
    pub(super) gpus: Vec<Gpu>,
}

impl Worker {
    /// Whether its stage group has failed or is being dropped.
    pub fn must_stop(&self) -> bool {
        self.stop.is_triggered()
    }

    /// The scope that is cancelled when the stage must stop, for asking from other threads.
    pub fn cancel_scope(&self) -> &CancelScope {
        &self.stop.cancel_scope
    }

    /// A channel that closes when the stage must stop, for waiting on it beside others.
    pub fn stop_signal(&self) -> &Receiver<()> {
        &self.stop.signal
    }

    pub fn stats(&self) -> &JobStats {
        &self.context.stats
    }

    /// Waits for a queue's next item. `None` means that it has closed, or that the stage must stop.
    pub fn receive<T>(&self, queue: &Receiver<T>) -> Option<T> {
        select_biased! {
            recv(self.stop.signal) -> _ => None,
            recv(queue) -> item => item.ok(),
        }
    }

    /// The items of a queue, until it closes or the stage must stop.
    pub fn each<T>(&self, queue: &Receiver<T>) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.receive(queue))
    }

    /// Waits for room in a queue. `false` means that it has closed, or that the stage must stop.
    #[must_use]
    pub fn send<T>(&self, queue: &Sender<T>, item: T) -> bool {
        select_biased! {
            recv(self.stop.signal) -> _ => false,
            send(queue, item) -> sent => sent.is_ok(),
        }
    }

    /// Sends to a queue that outlasts this stage. Its owner closes it by dropping the sender, which a thread that
    /// hangs in a driver would otherwise keep open.
    #[must_use]
    pub fn send_to<T>(&self, queue: &Weak<Sender<T>>, item: T) -> bool {
        queue.upgrade().is_some_and(|queue| self.send(&queue, item))
    }

    /// Takes one step of this stage's work, and counts its time.
    pub fn step<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.step_for(self.stage_id, work)
    }

    /// Runs a step for another stage, which then gets the time and the blame.
    pub fn step_for<T>(&self, stage_id: StageId, work: impl FnOnce() -> Result<T>) -> Result<T> {
        precedence::slice_for_headset(&self.gpus);
        if !self.give_way(stage_id) {
            return self.wait_for(stage_id, work);
        }
        self.wait_for(stage_id, || {
            let started = Instant::now();
            let waited = pool::time_waited();
            let result = work();
            // What counts is the time that a GPU takes over the step. Its faults show at the next.
            if stage_id != StageId::Decode {
                for gpu in &self.gpus {
                    _ = gpu.wait();
                }
            }
            let idle = pool::time_waited() - waited;
            precedence::charge(stage_id, started.elapsed().saturating_sub(idle));
            result
        })
    }

    /// Waits, for a stage, for the end of work that is already under way, and so need not give way to a player.
    pub fn wait_for<T>(&self, stage_id: StageId, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        self.at_fault.set(stage_id);
        let result = (self.context.before_step)(stage_id).and_then(|()| work());
        self.context.stats.add_work(stage_id, started.elapsed());
        result.inspect(|_| self.at_fault.set(self.stage_id))
    }

    /// Rests for as long as a player's precedence asks, and says whether that holds for this step.
    fn give_way(&self, stage_id: StageId) -> bool {
        let is_heavy = matches!(
            stage_id,
            StageId::Decode | StageId::Filter | StageId::Model | StageId::Encode
        );
        while self.context.gives_way && is_heavy && !self.must_stop() {
            match precedence::rest(stage_id) {
                None => break,
                Some(Duration::ZERO) => {
                    self.stats().warn(Warning::GivesWayToPlayer);
                    return true;
                }
                Some(rest) => thread::sleep(rest.min(REST_CHECK)),
            }
        }
        false
    }
}
