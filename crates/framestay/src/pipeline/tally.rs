//! What a job's threads tell its caller: how far they are, what to know, and who waits for whom.

use crate::{Fallback, Stage};
use framestay_core::traffic::Traffic;
use framestay_interop::FrameInfo;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

/// A bridge also waits for slots that slow kernels hold, so only this share of its time counts.
const BRIDGE_SHARE: f64 = 0.8;

/// A thread's place in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Post {
    Demux,
    Decode,
    BridgeIn,
    Filter,
    BridgeOut,
    Encode,
    Sound,
    Mux,
}

impl Post {
    pub fn stage(self) -> Stage {
        match self {
            Self::Demux => Stage::Demux,
            Self::Decode => Stage::Decode,
            Self::BridgeIn | Self::BridgeOut => Stage::Bridge,
            Self::Filter => Stage::Filter,
            Self::Encode => Stage::Encode,
            Self::Sound => Stage::Sound,
            Self::Mux => Stage::Mux,
        }
    }
}

#[derive(Default)]
struct State {
    busy: BTreeMap<Post, Duration>,
    frames: u64,
    position: Duration,
    warnings: Vec<String>,
    fallbacks: Vec<Fallback>,
    topics: BTreeSet<String>,
}

/// One job's running account. Clones add to the same.
#[derive(Clone, Default)]
pub struct Tally {
    state: Arc<Mutex<State>>,
    pub traffic: Traffic,
}

impl Tally {
    /// An account that opens with what was known beforehand.
    pub fn new(warnings: Vec<String>, fallbacks: Vec<Fallback>) -> Self {
        let state = State { warnings, fallbacks, ..State::default() };
        Self { state: Arc::new(Mutex::new(state)), traffic: Traffic::default() }
    }

    /// Notes that so many frames are finished, of which this is the last.
    pub fn count(&self, frames: u64, last: &FrameInfo) {
        let mut state = self.state.lock();
        (state.frames, state.position) =
            (frames, last.time.to_duration() + last.duration.to_duration());
    }

    /// The number of finished frames, and where the last one ends.
    pub fn position(&self) -> (u64, Duration) {
        let state = self.state.lock();
        (state.frames, state.position)
    }

    /// Whether nobody has brought up `topic` before. A stage that replaces another meets the same things.
    pub fn is_news(&self, topic: &str) -> bool {
        self.state.lock().topics.insert(topic.to_owned())
    }

    pub fn warn(&self, warning: String) {
        self.state.lock().warnings.push(warning);
    }

    pub fn fall_back(&self, fallback: Fallback) {
        self.state.lock().fallbacks.push(fallback);
    }

    pub fn notes(&self) -> (Vec<String>, Vec<Fallback>) {
        let state = self.state.lock();
        (state.warnings.clone(), state.fallbacks.clone())
    }

    pub fn add_work(&self, post: Post, time: Duration) {
        *self.state.lock().busy.entry(post).or_default() += time;
    }

    /// The stage that spent the least time waiting on its queues.
    pub fn bottleneck(&self) -> Stage {
        let state = self.state.lock();
        tracing::debug!("time at work: {:?}", state.busy);
        let weigh = |post: &Post, busy: &Duration| {
            busy.mul_f64(if post.stage() == Stage::Bridge { BRIDGE_SHARE } else { 1.0 })
        };
        state
            .busy
            .iter()
            .max_by_key(|(post, busy)| weigh(post, busy))
            .map_or(Stage::Decode, |(post, _)| post.stage())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_busiest_stage_is_the_bottleneck_and_a_bridge_must_lead_clearly() {
        let bottleneck = |times: [(Post, u64); 3]| {
            let busy = times.map(|(post, seconds)| (post, Duration::from_secs(seconds))).into();
            Tally {
                state: Arc::new(Mutex::new(State { busy, ..State::default() })),
                ..Tally::default()
            }
            .bottleneck()
        };
        assert_eq!(
            bottleneck([(Post::Decode, 5), (Post::BridgeIn, 10), (Post::Filter, 9)]),
            Stage::Filter
        );
        assert_eq!(
            bottleneck([(Post::Decode, 5), (Post::BridgeOut, 10), (Post::Encode, 6)]),
            Stage::Bridge
        );
    }
}
