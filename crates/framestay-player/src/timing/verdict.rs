//! Whether a frame is waited for, drawn or dropped.

/// A frame is drawn up to this share of its interval early, since waking takes time too.
const EARLY: f64 = 0.05;

/// It is dropped once it is this many intervals late, if the next is at hand.
const LATE: f64 = 1.0;

/// A picture that is held for longer than this, in seconds, is no less urgent for it.
const LONGEST_INTERVAL: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Wait,
    Draw,
    Drop,
}

/// Both times are in seconds. A frame without a successor is drawn however late: it is the best there is.
pub fn verdict(lateness: f64, interval: f64, has_successor: bool) -> Verdict {
    if lateness < -EARLY * interval.min(LONGEST_INTERVAL) {
        Verdict::Wait
    } else if lateness >= LATE * interval && has_successor {
        Verdict::Drop
    } else {
        Verdict::Draw
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict::*, *};

    #[test]
    fn the_thresholds_follow_the_interval() {
        let verdicts =
            |interval| [-0.003, -0.001, 0.02, 0.05].map(|late| verdict(late, interval, true));
        assert_eq!(verdicts(1.0 / 120.0), [Wait, Wait, Drop, Drop]);
        assert_eq!(verdicts(1.0 / 24.0), [Wait, Draw, Draw, Drop]);
        assert_eq!(verdicts(5.0), [Wait, Draw, Draw, Draw]);
        assert_eq!(verdict(9.0, 0.04, false), Draw);
    }
}
