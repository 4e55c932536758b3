//! Sharing the machine's lanes among the jobs of a batch.
//!
//! Jobs differ in how many lanes the machine has for them, so each lane counts as its job's fraction of the whole.

use crossbeam_channel::{Receiver, Sender, bounded};
use framestay_core::sync::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

/// More than sums of fractions are off by, and less than any lane.
const ROUNDING: f64 = 1e-6;

struct Claim {
    running: usize,
    lanes: usize,
    /// Whether it has work that no lane has begun.
    wants_more: bool,
    /// Whether it has yet to learn how many lanes it can use.
    is_opening: bool,
    wakeup: Sender<()>,
}

#[derive(Default)]
struct Claims {
    jobs: BTreeMap<usize, Claim>,
    /// The lanes that the machine had for the last job, if that took only one of them. Jobs that are opening are then
    /// expected to be like it, so several open at once. Opening a short file takes about as long as converting it.
    lanes_for_short_jobs: Option<usize>,
    wakeup: Option<Sender<()>>,
}

impl Claims {
    fn taken(&self) -> f64 {
        self.jobs.values().map(|claim| claim.running as f64 / claim.lanes as f64).sum()
    }

    fn ring(&self) {
        for wakeup in self.jobs.values().map(|claim| &claim.wakeup).chain(&self.wakeup) {
            _ = wakeup.try_send(());
        }
    }
}

/// The machine, as the jobs of one batch see it.
#[derive(Default)]
pub struct Capacity(Arc<Mutex<Claims>>);

impl Capacity {
    /// Rings when there may be room for another job.
    pub fn wakeup(&self) -> Receiver<()> {
        let (wakeup, rings) = bounded(1);
        self.0.lock().wakeup = Some(wakeup);
        rings
    }

    /// Whether there is room that no job wants.
    pub fn has_room(&self) -> bool {
        let claims = self.0.lock();
        let opening = claims.jobs.values().filter(|claim| claim.is_opening).count();
        let expected = opening as f64 / claims.lanes_for_short_jobs.unwrap_or(1) as f64;
        claims.jobs.values().all(|claim| !claim.wants_more)
            && claims.taken() + expected < 1.0 - ROUNDING
    }

    /// A permit for the job of this `number`, beside which so many `others` are still to finish.
    pub fn permit(&self, number: usize, others: usize) -> Permit {
        let (wakeup, rings) = bounded(1);
        let claim = Claim { running: 0, lanes: 1, wants_more: false, is_opening: true, wakeup };
        self.0.lock().jobs.insert(number, claim);
        Permit { claims: Arc::clone(&self.0), number, others, wakeup: rings }
    }
}

/// One job's place, until it is dropped.
pub struct Permit {
    claims: Arc<Mutex<Claims>>,
    number: usize,
    others: usize,
    /// Rings when there may be room for another lane.
    pub wakeup: Receiver<()>,
}

impl Permit {
    pub fn alone() -> Self {
        Capacity::default().permit(0, 0)
    }

    /// The job's place in the batch.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The jobs that may come to run beside it.
    pub fn others(&self) -> usize {
        self.others
    }

    /// Says that so many are `running` of the `lanes` that the machine has for it.
    pub fn tell(&self, running: usize, lanes: usize, wants_more: bool) {
        let mut claims = self.claims.lock();
        let Some(claim) = claims.jobs.get_mut(&self.number) else { return };
        if claim.is_opening
            || (claim.running, claim.lanes, claim.wants_more) != (running, lanes, wants_more)
        {
            claim.is_opening = false;
            claim.running = running;
            claim.lanes = lanes;
            claim.wants_more = wants_more;
            if running > 1 {
                claims.lanes_for_short_jobs = None;
            }
            claims.ring();
        }
    }

    /// Says that the job runs whole, in one of the `lanes` that the machine has for it.
    pub fn take_one_of(&self, lanes: usize) {
        self.claims.lock().lanes_for_short_jobs = Some(lanes);
        self.tell(1, lanes, false);
    }

    /// Whether it may start another lane.
    pub fn has_room(&self) -> bool {
        let claims = self.claims.lock();
        claims
            .jobs
            .get(&self.number)
            .is_some_and(|claim| claims.taken() + 1.0 / claim.lanes as f64 <= 1.0 + ROUNDING)
    }

    /// Whether another job has a lane at work.
    pub fn has_company(&self) -> bool {
        self.claims
            .lock()
            .jobs
            .iter()
            .any(|(&number, claim)| number != self.number && claim.running > 0)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut claims = self.claims.lock();
        claims.jobs.remove(&self.number);
        claims.ring();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_gets_the_lanes_that_those_before_it_leave() {
        let capacity = Capacity::default();
        let first = capacity.permit(0, 1);
        first.tell(3, 4, true);
        assert!(first.has_room() && !capacity.has_room());
        first.tell(3, 4, false);
        assert!(capacity.has_room());

        let second = capacity.permit(1, 0);
        second.tell(0, 2, true);
        assert!(!second.has_room() && second.has_company());
        first.tell(2, 4, false);
        assert!(second.has_room());
    }

    #[test]
    fn after_a_short_job_as_many_open_at_once_as_there_are_free_lanes() {
        let capacity = Capacity::default();
        let first = capacity.permit(0, 9);
        assert!(!capacity.has_room());

        first.take_one_of(4);
        let mut opening = Vec::new();
        while capacity.has_room() {
            opening.push(capacity.permit(1 + opening.len(), 9));
        }
        assert_eq!(opening.len(), 3);

        drop(first);
        opening[0].tell(2, 4, false);
        opening.truncate(2);
        assert!(!capacity.has_room());
    }
}
