//! Handing an epoch's work to the lanes, and its results back in order.

use framestay_core::sync::{Condvar, Mutex};
use std::collections::BTreeMap;
use std::time::Duration;

/// Where a piece of work begins in an epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub visit: usize,
    pub clip: usize,
}

/// What a lane is to do: some clips of a visit, whose `file` of type `F` is open unless they are its first.
pub struct Task<F> {
    pub place: Place,
    pub file: Option<F>,
}

/// The state of a wait for the next result.
pub enum Next<R> {
    Ready(R),
    Pending,
    /// There is no more work.
    Ended,
}

struct State<F, R> {
    /// The place of the first visit that no lane has begun.
    unopened: Place,
    /// The visit before which the epoch ends.
    end: usize,
    /// The later clips of files that are open.
    waiting: BTreeMap<Place, F>,
    /// Each result, with the place of the next.
    done: BTreeMap<Place, (R, Place)>,
    /// The tasks that have been handed out, and whose results have not.
    in_hand: usize,
    due: Place,
    is_stopped: bool,
}

pub struct Schedule<F, R> {
    state: Mutex<State<F, R>>,
    /// The most tasks in hand. The one that is due may come on top of them.
    window: usize,
    has_work: Condvar,
    has_result: Condvar,
}

impl<F, R> Schedule<F, R> {
    /// The work from `start` up to the visit `end`.
    pub fn new(start: Place, end: usize, window: usize) -> Self {
        let state = State {
            unopened: start,
            end,
            waiting: BTreeMap::new(),
            done: BTreeMap::new(),
            in_hand: 0,
            due: start,
            is_stopped: false,
        };
        Self {
            state: Mutex::new(state),
            window,
            has_work: Condvar::default(),
            has_result: Condvar::default(),
        }
    }

    /// Waits for the earliest task that there is room for. `None` once the epoch is stopped.
    ///
    /// A slow lane gives a `margin`, and takes no task within so many of the one that is due or of the epoch's end.
    /// The others then never wait for it.
    pub fn take_task(&self, margin: usize) -> Option<Task<F>> {
        let can_go_on = |state: &State<F, R>| {
            let has_room = |place| state.in_hand < self.window || place == state.due;
            let is_clear =
                |place: Place| state.in_hand >= margin && place.visit + margin <= state.end;
            state.is_stopped
                || state.earliest().is_some_and(|place| has_room(place) && is_clear(place))
        };
        let mut state = self.has_work.wait_until(self.state.lock(), None, can_go_on);
        if state.is_stopped {
            return None;
        }

        let place = state.earliest()?;
        let file = state.waiting.remove(&place);
        if file.is_none() {
            state.unopened = Place { visit: place.visit + 1, clip: 0 };
        }
        state.in_hand += 1;
        self.has_work.notify_all();
        Some(Task { place, file })
    }

    /// Adds the task for a `file`'s clips from `place` on.
    pub fn add(&self, place: Place, file: F) {
        self.state.lock().waiting.insert(place, file);
        self.has_work.notify_all();
    }

    /// Hands in the result of the task at `place`, which that at `next` follows.
    pub fn finish(&self, place: Place, result: R, next: Place) {
        self.state.lock().done.insert(place, (result, next));
        self.has_result.notify_all();
    }

    /// The result that is due, and the place of the next. It waits up to `limit` for that.
    pub fn next(&self, limit: Option<Duration>) -> Next<(R, Place)> {
        let is_settled =
            |state: &State<F, R>| state.has_ended() || state.done.contains_key(&state.due);
        let mut state = self.has_result.wait_until(self.state.lock(), limit, is_settled);
        let due = state.due;
        let Some((result, next)) = state.done.remove(&due) else {
            return if state.has_ended() { Next::Ended } else { Next::Pending };
        };
        state.due = next;
        state.in_hand -= 1;
        self.has_work.notify_all();
        Next::Ready((result, next))
    }

    /// Has the epoch go on until the visit `end` at least.
    pub fn extend_to(&self, end: usize) {
        let mut state = self.state.lock();
        state.end = state.end.max(end);
        self.has_work.notify_all();
    }

    pub fn stop(&self) {
        self.state.lock().is_stopped = true;
        self.has_work.notify_all();
    }
}

impl<F, R> State<F, R> {
    fn earliest(&self) -> Option<Place> {
        let unopened = (self.unopened.visit < self.end).then_some(self.unopened);
        self.waiting.keys().next().copied().or(unopened)
    }

    fn has_ended(&self) -> bool {
        self.due.visit >= self.end
    }
}
