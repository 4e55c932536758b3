//! Times for coded frames that are copied. Containers state only some of them, and a muxer needs all.

use crate::decode_times::Times;
use std::collections::{BTreeSet, VecDeque};

/// H.264 and HEVC hold back up to 16 frames, which may be 32 fields.
const MOST_REORDERED: usize = 32;
/// So many frames are held, so that each has its own time and those of all that can be shown before it.
const WINDOW: usize = 2 * MOST_REORDERED + 1;

/// What is known of a coded frame.
#[derive(Clone, Copy, Debug)]
pub struct Stated {
    /// A number that rises in the order of showing.
    pub order: i128,
    /// When it is shown, if the container says.
    pub pts: Option<i64>,
    /// When it is decoded, in a container that says nothing else.
    pub dts: Option<i64>,
    /// How long it lasts.
    pub duration: i64,
}

struct Held<T> {
    item: T,
    stated: Stated,
    pts: Option<i64>,
}

/// Takes frames in the order of decoding, and gives them back in that order with their times.
///
/// A frame without a `pts` takes the next of the decoding times, or else follows the frame that is shown before it.
pub struct CopyTimes<T> {
    held: VecDeque<Held<T>>,
    /// The frames that have been given back.
    given: usize,
    /// The order and the place of each frame that has no time yet.
    unshown: BTreeSet<(i128, usize)>,
    /// The stated decoding times that no frame has been shown at.
    slots: VecDeque<Option<i64>>,
    /// The time and the end of the last frame that has a time.
    last_shown: Option<(i64, i64)>,
    /// The times of showing that have not become a decoding time.
    shown: VecDeque<i64>,
    /// By how many frames decoding runs ahead.
    delay: usize,
    last_dts: Option<i64>,
}

impl<T> CopyTimes<T> {
    /// For video whose headers say that it reorders by so many frames.
    pub fn new(delay: usize) -> Self {
        Self {
            held: VecDeque::new(),
            given: 0,
            unshown: BTreeSet::new(),
            slots: VecDeque::new(),
            last_shown: None,
            shown: VecDeque::new(),
            delay: delay.min(MOST_REORDERED),
            last_dts: None,
        }
    }

    /// Takes the next frame, and gives back an earlier one if that is settled.
    pub fn push(&mut self, item: T, stated: Stated) -> Option<(T, Times)> {
        self.unshown.insert((stated.order, self.given + self.held.len()));
        self.slots.push_back(stated.dts);
        self.held.push_back(Held { item, stated, pts: None });
        if self.unshown.len() > MOST_REORDERED {
            self.show_next();
        }
        if self.held.len() > WINDOW { self.pop() } else { None }
    }

    /// Gives back the next frame, when no more will come.
    pub fn drain(&mut self) -> Option<(T, Times)> {
        while !self.unshown.is_empty() {
            self.show_next();
        }
        self.pop()
    }

    fn show_next(&mut self) {
        let Some((_, place)) = self.unshown.pop_first() else { return };
        self.show(place);
    }

    fn show(&mut self, place: usize) {
        let shown_before = self.given + self.held.len() - self.unshown.len() - 1;
        if self.given == 0 {
            self.delay = self.delay.max(place.saturating_sub(shown_before));
        }
        let frame = &mut self.held[place - self.given];
        let slot = self.slots.pop_front().flatten();
        let follows = self.last_shown.map(|(_, end)| end);
        let pts = frame.stated.pts.or(slot).or(follows).unwrap_or(0);
        let pts = self.last_shown.map_or(pts, |(last, _)| pts.max(last.saturating_add(1)));
        frame.pts = Some(pts);
        self.last_shown = Some((pts, pts.saturating_add(frame.stated.duration)));
        self.shown.push_back(pts);
    }

    fn pop(&mut self) -> Option<(T, Times)> {
        // A frame whose order is nonsense would be held for ever.
        if self.unshown.remove(&(self.held.front()?.stated.order, self.given)) {
            self.show(self.given);
        }
        let Held { stated: Stated { duration, .. }, pts, .. } = *self.held.front()?;

        let usual = match self.delay.checked_sub(self.given) {
            Some(early @ 1..) => self.shown.front()?.saturating_sub(early as i64 * duration),
            _ => self.shown.pop_front()?,
        };
        // Where it reorders further than it began to, decoding hurries so that no frame is late.
        let deadlines = (0..)
            .zip(&self.held)
            .filter_map(|(ahead, frame)| Some(frame.pts?.saturating_sub(ahead)));
        let dts = deadlines.fold(usual, i64::min);
        let dts = self.last_dts.map_or(dts, |last| dts.max(last.saturating_add(1)));

        self.last_dts = Some(dts);
        self.given += 1;
        Some((self.held.pop_front()?.item, Times { pts: pts?.max(dts), dts, duration }))
    }
}

/// Orders frames by their picture order counts, which begin again at some keyframes.
#[derive(Default)]
pub struct PictureOrder {
    restarts: i128,
    highest: Option<i32>,
}

impl PictureOrder {
    /// The [`order`](Stated::order) of the next frame.
    pub fn of(&mut self, count: i32, is_keyframe: bool) -> i128 {
        if is_keyframe && Some(count) <= self.highest {
            self.restarts += 1;
            self.highest = None;
        }
        self.highest = self.highest.max(Some(count));
        (self.restarts << 33) + i128::from(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The places of showing, in the order of coding, of pyramids of these lengths.
    fn pyramids(lengths: &[i64]) -> Vec<i64> {
        fn between(past: i64, future: i64, order: &mut Vec<i64>) {
            if future - past > 1 {
                let middle = (past + future) / 2;
                order.push(middle);
                between(past, middle, order);
                between(middle, future, order);
            }
        }
        let mut order = vec![0];
        let mut past = 0;
        for length in lengths {
            order.push(past + length);
            between(past, past + length, &mut order);
            past += length;
        }
        order
    }

    fn times(stated: impl Iterator<Item = Stated>) -> Vec<Times> {
        let mut copy_times = CopyTimes::new(0);
        let mut all: Vec<_> = stated.filter_map(|stated| copy_times.push((), stated)).collect();
        all.extend(std::iter::from_fn(|| copy_times.drain()));
        all.into_iter().map(|((), times)| times).collect()
    }

    #[test]
    fn steady_video_is_decoded_at_a_steady_rate() {
        let order = pyramids(&[4; 40]);
        let stated =
            |&place: &i64| Stated { order: place.into(), pts: None, dts: None, duration: 40 };
        for (number, times) in (0..).zip(times(order.iter().map(stated))) {
            assert_eq!((times.pts, times.dts), (40 * order[number as usize], 40 * (number - 2)));
        }
    }

    proptest! {
        #[test]
        fn each_frame_keeps_its_time_and_is_decoded_before_it(
            lengths in prop::collection::vec(1..17i64, 0..60), states_times: bool,
        ) {
            let order = pyramids(&lengths);
            let stated = (0..).zip(&order).map(|(number, &place)| Stated {
                order: place.into(),
                pts: states_times.then_some(100 * place),
                dts: (!states_times).then_some(100 * number),
                duration: 100,
            });
            let times = times(stated);
            prop_assert!(times.iter().map(|times| times.pts).eq(order.iter().map(|place| 100 * place)));
            prop_assert!(times.is_sorted_by(|one, next| one.dts < next.dts));
            prop_assert!(times.iter().all(|times| times.dts <= times.pts));
        }

        #[test]
        fn nonsense_loses_no_frame(stated in prop::collection::vec(any::<(i16, Option<i16>)>(), 0..200)) {
            let frames = stated.iter().map(|&(order, pts)| Stated {
                order: order.into(),
                pts: pts.map(i64::from),
                dts: None,
                duration: 1,
            });
            let times = times(frames);
            prop_assert_eq!(times.len(), stated.len());
            prop_assert!(times.is_sorted_by(|one, next| one.dts < next.dts));
        }
    }
}
