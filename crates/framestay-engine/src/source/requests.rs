//! Which output pictures are made for a reader, which may want more while its run goes on.

use crate::runtime::Shared;
use framestay_core::time::Timestamp;

#[derive(Default)]
struct List {
    times: Vec<Timestamp>,
    reads_ahead: bool,
    latest: Option<Timestamp>,
}

/// The times of the pictures that are wanted. Clones are the same list.
#[derive(Clone, Default)]
pub struct FrameRequests(Shared<List>);

impl FrameRequests {
    /// The `times` do not fall, and are on the pictures' clock. If it `reads_ahead`, all after them are made too.
    pub fn set(&self, times: Vec<Timestamp>, reads_ahead: bool) {
        let mut list = self.0.lock();
        list.times = times;
        list.reads_ahead = reads_ahead;
    }

    /// Whether the picture at `time` is in the list, or comes after all in a list that reads ahead.
    pub fn includes(&self, time: Timestamp) -> bool {
        let list = self.0.lock();
        let ticks = |other: &Timestamp| other.ticks_of(time.time_base);
        match list.times.binary_search_by_key(&time.ticks, ticks) {
            Ok(_) => true,
            Err(place) => place == list.times.len() && list.reads_ahead,
        }
    }

    /// The number of different pictures that are wanted, unless it reads ahead.
    pub fn count(&self) -> Option<usize> {
        let list = self.0.lock();
        let pictures = list.times.chunk_by(|one, next| one.ticks == next.ticks).count();
        (!list.reads_ahead).then_some(pictures)
    }

    /// The time of the last output picture that has come by, made or not.
    pub fn latest(&self) -> Option<Timestamp> {
        self.0.lock().latest
    }

    /// Whether to make the picture at `time`. It also stands for any that was wanted since the `previous` one, and
    /// never came.
    pub fn wants(&self, previous: Option<Timestamp>, time: Timestamp) -> bool {
        let mut list = self.0.lock();
        list.latest = Some(time);
        let count_by =
            |time: Timestamp| list.times.partition_point(|other| other.ticks <= time.ticks);
        let due = count_by(time);
        due > previous.map_or(0, count_by) || (due == list.times.len() && list.reads_ahead)
    }
}
