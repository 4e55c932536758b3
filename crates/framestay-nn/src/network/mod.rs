//! A model at one size, in the few operations that the executor has kernels for.

mod function;
mod reach;
mod taps;

pub use function::Function;
pub use reach::Reach;
pub use taps::Taps;

use std::collections::BTreeSet;
use std::sync::Arc;

/// A node's place in its network.
pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub channels: usize,
    pub height: usize,
    pub width: usize,
}

impl Shape {
    pub fn new(channels: usize, [height, width]: [usize; 2]) -> Self {
        Self { channels, height, width }
    }

    /// Down and across, as in every pair of this module.
    pub fn sides(self) -> [usize; 2] {
        [self.height, self.width]
    }

    pub fn area(self) -> usize {
        self.height * self.width
    }

    /// Kernels take channels in fours.
    pub fn quads(self) -> usize {
        self.channels.div_ceil(4)
    }
}

/// As in `1x3x384x576`.
impl std::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "1x{}x{}x{}", self.channels, self.height, self.width)
    }
}

/// Beyond its input's edges it reads zeros.
#[derive(Debug)]
pub struct Convolution {
    /// By output channel, input channel, row and column.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub taps: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    /// How far before the input's first pixel the first output's first tap lies.
    pub lead: [usize; 2],
}

impl Convolution {
    pub fn tap_count(&self) -> usize {
        self.taps[0] * self.taps[1]
    }

    /// The input pixels from an output's first tap to its last.
    pub fn extent(&self, axis: usize) -> usize {
        (self.taps[axis] - 1) * self.dilation[axis] + 1
    }

    /// The input pixels that a run of so many `outputs` reads.
    pub fn inputs_for(&self, axis: usize, outputs: usize) -> usize {
        (outputs - 1) * self.stride[axis] + self.extent(axis)
    }

    /// Zero for a channel that it does not have.
    pub fn weight(&self, output: usize, input: usize, tap: usize) -> f32 {
        let inputs = self.weights.len() / self.bias.len() / self.tap_count();
        let exists = output < self.bias.len() && input < inputs;
        if exists { self.weights[(output * inputs + input) * self.tap_count() + tap] } else { 0.0 }
    }
}

/// Values that only move: between channels, and between channels and blocks of pixels.
#[derive(Debug)]
pub struct Rearrangement {
    /// A block of `up` by `up` pixels of the output comes of one of `down` by `down` of the inputs.
    pub up: usize,
    pub down: usize,
    /// By row in the output's block, column in it, and channel.
    pub picks: Vec<Pick>,
}

impl Rearrangement {
    /// If it only moves whole fours of channels: where each run of them starts in the output, in fours, and its
    /// first pick.
    pub fn quad_runs(&self) -> Option<Vec<(usize, Pick)>> {
        let mut runs: Vec<(usize, Pick)> = Vec::new();
        for (channel, pick) in self.picks.iter().enumerate() {
            let continues = runs.last().is_some_and(|&(first, start)| {
                *pick == Pick { channel: start.channel + channel - 4 * first, ..start }
            });
            match continues {
                true => {}
                false if channel % 4 + pick.channel % 4 == 0 => runs.push((channel / 4, *pick)),
                false => return None,
            }
        }
        self.keeps_places().then_some(runs)
    }

    /// Whether each four of the output's channels is one four of the only input, at some place in its block.
    pub fn moves_whole_quads(&self) -> bool {
        let is_whole = |quad: &[Pick]| {
            let first = Pick { input: 0, channel: quad[0].channel / 4 * 4, ..quad[0] };
            (0..quad.len())
                .all(|lane| quad[lane] == Pick { channel: first.channel + lane, ..first })
        };
        let channels = self.picks.len() / (self.up * self.up);
        self.picks.chunks(channels).all(|place| place.chunks(4).all(is_whole))
    }

    /// Whether values only move between channels.
    pub fn keeps_places(&self) -> bool {
        self.up * self.down == 1
    }

    /// If it only shuffles a few channels: for each four of the output, the inputs' fours that it reads, as the
    /// input and the place in it.
    pub fn swizzled_quads(&self) -> Option<Vec<BTreeSet<(usize, usize)>>> {
        const MOST_CHANNELS: usize = 16;
        let read =
            |picks: &[Pick]| picks.iter().map(|pick| (pick.input, pick.channel / 4)).collect();
        let is_small = self.keeps_places() && self.picks.len() <= MOST_CHANNELS;
        is_small.then(|| self.picks.chunks(4).map(read).collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// Among the node's inputs.
    pub input: usize,
    pub channel: usize,
    /// The place in the input's block.
    pub place: [usize; 2],
}

/// How a picture is read at places that another node gives, from -1 at one edge to 1 at the other.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Whether -1 and 1 are the middles of the outermost pixels, and not their outer edges.
    pub aligns_corners: bool,
    /// Whether the edges go on for ever. Otherwise zeros lie beyond them.
    pub repeats_edges: bool,
}

impl Sampling {
    /// The factor and the offset that make a place along a `side` into pixels.
    pub fn to_pixels(self, side: usize) -> [f32; 2] {
        let middle = (side - 1) as f32 / 2.0;
        [if self.aligns_corners { middle } else { side as f32 / 2.0 }, middle]
    }
}

/// What a model's input is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// The frame, or the tile in hand.
    Picture,
    /// The whole frame at a quarter of its size.
    Overview,
    /// For an interpolator, the next frame, or its part in the tile in hand.
    Later,
    /// How far the wanted frame lies on the way to that one, from 0 to 1.
    Phase,
}

#[derive(Clone, Debug)]
pub enum Operation {
    Input(Feed),
    /// The values of the node's shape, by channel, row and column.
    Constant(Arc<[f32]>),
    Convolve(Arc<Convolution>),
    /// An input's axis of length 1 stands for all of that axis.
    Map(Function),
    Rearrange(Arc<Rearrangement>),
    /// Each channel through a filter down and a filter across: resizing, pooling, padding, cropping.
    Resample(Arc<[Taps; 2]>),
    /// The mean of each row, laid out as one row. Twice gives the mean of a picture.
    RowMeans,
    /// The first input, bilinearly, at the places across and down that are the second's two channels.
    Sample(Sampling),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub operation: Operation,
    pub inputs: Vec<NodeId>,
    pub shape: Shape,
}

/// Each node comes after its inputs, and the last is the result.
#[derive(Clone, Debug, Default)]
pub struct Network {
    pub nodes: Vec<Node>,
    /// So many at the start see the whole frame and run once. The others run for each tile.
    pub prelude: usize,
}

impl Network {
    pub fn result(&self) -> NodeId {
        self.nodes.len() - 1
    }

    pub fn shape(&self, node: NodeId) -> Shape {
        self.nodes[node].shape
    }

    /// The multiplications of a node, which only a convolution has many of.
    pub fn work_of(&self, node: NodeId) -> u64 {
        let Node { operation, shape, .. } = &self.nodes[node];
        let Operation::Convolve(convolution) = operation else { return 0 };
        convolution.weights.len() as u64 * shape.area() as u64
    }

    pub fn work(&self) -> u64 {
        (0..self.nodes.len()).fold(0, |sum, node| sum.saturating_add(self.work_of(node)))
    }

    /// Only what `result` needs. Small inputs come before large ones, so that what a convolution's result is
    /// combined with is there before the convolution runs.
    pub fn pruned(&self, result: NodeId) -> Self {
        let mut order = Vec::new();
        let mut seen = vec![false; self.nodes.len()];
        let mut stack = vec![(result, false)];
        while let Some((node, has_inputs)) = stack.pop() {
            if has_inputs {
                order.push(node);
            } else if !std::mem::replace(&mut seen[node], true) {
                let mut inputs = self.nodes[node].inputs.clone();
                inputs.sort_by_key(|&input| std::cmp::Reverse((self.shape(input).area(), input)));
                stack.push((node, true));
                stack.extend(inputs.into_iter().map(|input| (input, false)));
            }
        }
        order.sort_by_key(|&node| node >= self.prelude);

        let mut places = vec![0; self.nodes.len()];
        order.iter().enumerate().for_each(|(place, &node)| places[node] = place);
        let moved = |&node: &NodeId| {
            let inputs = self.nodes[node].inputs.iter().map(|&input| places[input]).collect();
            Node { inputs, ..self.nodes[node].clone() }
        };
        let prelude = order.partition_point(|&node| node < self.prelude);
        Self { nodes: order.iter().map(moved).collect(), prelude }
    }

    fn means(&self) -> impl Iterator<Item = NodeId> {
        let is_mean = |&node: &NodeId| matches!(self.nodes[node].operation, Operation::RowMeans);
        (0..self.nodes.len()).filter(is_mean)
    }

    pub fn has_means(&self) -> bool {
        self.means().next().is_some()
    }

    /// This network of a tile, with its means taken from `whole`, which is the same model at the frame's size.
    /// Both are as they were lowered, with the results that are given.
    pub fn with_means_of(&self, result: NodeId, whole: &Self) -> Option<Self> {
        let prelude = whole.nodes.len();
        let mut places: Vec<_> = (prelude..prelude + self.nodes.len()).collect();
        self.means().zip(whole.means()).for_each(|(ours, theirs)| places[ours] = theirs);

        let moved = self.nodes.iter().map(|node| Node {
            inputs: node.inputs.iter().map(|&input| places[input]).collect(),
            ..node.clone()
        });
        let both = Self { nodes: whole.nodes.iter().cloned().chain(moved).collect(), prelude };
        (self.means().count() == whole.means().count()).then(|| both.pruned(places[result]))
    }
}
