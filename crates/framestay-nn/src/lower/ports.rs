//! How a model takes and gives pictures.

use crate::network::{Feed, Shape};

#[derive(Clone, Copy, Debug)]
pub struct Ports {
    /// The channels of each picture that it takes.
    pub channels: usize,
    /// Whether channels are the last axis, as TensorFlow has them.
    pub channels_last: bool,
    /// What the graph's inputs are given, in their order. It may have fewer.
    pub feeds: [Feed; 3],
    /// The axes of the phase, if that is one number. `None` if it is a picture of one channel.
    pub phase_rank: Option<usize>,
}

impl Ports {
    /// The ports of a model that takes a picture, and perhaps its overview after it.
    pub fn plain(channels: usize, channels_last: bool) -> Self {
        let feeds = [Feed::Picture, Feed::Overview, Feed::Phase];
        Self { channels, channels_last, feeds, phase_rank: None }
    }

    /// The shape of what is fed with a picture of these `sides`.
    pub fn shape(self, feed: Feed, sides: [usize; 2]) -> Shape {
        match feed {
            Feed::Picture | Feed::Later => Shape::new(self.channels, sides),
            Feed::Overview => Shape::new(self.channels, sides.map(|side| (side / 4).max(1))),
            Feed::Phase if self.phase_rank.is_some() => Shape::new(1, [1, 1]),
            Feed::Phase => Shape::new(1, sides),
        }
    }

    /// The axes that the graph expects of it.
    pub fn rank(self, feed: Feed) -> usize {
        match (feed, self.phase_rank) {
            (Feed::Phase, Some(rank)) => rank,
            _ => 4,
        }
    }
}
