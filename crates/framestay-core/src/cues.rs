//! Subtitles that overlap, for a format that shows one cue at a time.

use std::ops::Range;

/// Cuts time into stretches in which the same cues are on screen.
pub struct Overlaps<T> {
    /// Each cue that is on screen at `now`, with its end, in the order in which they came.
    showing: Vec<(T, i64)>,
    now: i64,
}

impl<T> Default for Overlaps<T> {
    fn default() -> Self {
        Self { showing: Vec::new(), now: i64::MIN }
    }
}

impl<T: Clone> Overlaps<T> {
    /// Takes the next cue to begin, and gives the stretches before it.
    pub fn push(&mut self, cue: T, times: Range<i64>) -> Vec<(Vec<T>, Range<i64>)> {
        let stretches = self.advance(times.start);
        if times.end > self.now {
            self.showing.push((cue, times.end));
        }
        stretches
    }

    /// The stretches that are left.
    pub fn finish(&mut self) -> Vec<(Vec<T>, Range<i64>)> {
        self.advance(i64::MAX)
    }

    fn advance(&mut self, until: i64) -> Vec<(Vec<T>, Range<i64>)> {
        let mut stretches = Vec::new();
        while self.now < until {
            let end = self.showing.iter().map(|(_, end)| *end).fold(until, i64::min);
            if !self.showing.is_empty() {
                stretches.push((
                    self.showing.iter().map(|(cue, _)| cue.clone()).collect(),
                    self.now..end,
                ));
            }
            self.showing.retain(|(_, until)| *until > end);
            self.now = end;
        }
        stretches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cue_is_on_screen_for_just_its_own_time() {
        let (mut overlaps, mut all) = (Overlaps::default(), Vec::new());
        for (cue, times) in
            [('a', 5..40), ('b', 10..20), ('c', 10..25), ('x', 45..45), ('d', 50..55)]
        {
            all.extend(overlaps.push(cue, times));
        }
        all.extend(overlaps.finish());

        let all: Vec<_> = all
            .into_iter()
            .map(|(cues, times)| format!("{} {times:?}", String::from_iter(cues)))
            .collect();
        assert_eq!(all, ["a 5..10", "abc 10..20", "ac 20..25", "a 25..40", "d 50..55"]);
    }
}
