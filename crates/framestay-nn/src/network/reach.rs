//! How far a network looks, which says how a frame may be cut into tiles.

use super::{Feed, Network, Node, Operation};

/// No model of this field halves its picture more than six times.
const LARGEST_UNIT: usize = 192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    /// The input's sides, and the corners of its tiles, must be multiples of this.
    pub unit: usize,
    /// The input pixels around its own that a result depends on, apart from means of the whole. `None` if a
    /// tile cannot stand for its part of the frame.
    pub halo: Option<usize>,
}

type Span = [i64; 2];

impl Reach {
    /// The reach of a network at a size well above twice the halo, which enlarges by `scale`.
    pub fn of(network: &Network, scale: usize) -> Self {
        let mut unit = 1;
        let mut halo = Some(0);
        for axis in [0, 1] {
            let steps = steps(network, axis);
            let live = needs(network, axis, [0, 0]);
            let steps = || {
                steps.iter().zip(&live).filter(|(_, need)| need.is_some()).map(|(step, _)| *step)
            };
            let is_whole = |ratio: f64| (ratio - ratio.round()).abs() < 1e-6;
            let suits = |unit: &usize| steps().flatten().all(|step| is_whole(*unit as f64 / step));
            let fitting = (unit..=LARGEST_UNIT).step_by(unit).find(suits);
            unit = fitting.unwrap_or(unit);

            let first =
                (network.shape(network.result()).sides()[axis] / scale / unit / 2 * unit) as i64;
            let end = first + unit as i64;
            let scale = scale as i64;
            let needs = needs(network, axis, [first * scale, end * scale - 1]);
            for (node, need) in network.nodes.iter().zip(needs) {
                halo = match (&node.operation, need) {
                    (Operation::Input(Feed::Overview) | Operation::Sample(_), Some(_)) => None,
                    (Operation::Input(Feed::Picture), Some([low, high])) => {
                        halo.map(|halo: i64| halo.max(first - low).max(high + 1 - end))
                    }
                    _ => halo,
                };
            }
            halo =
                if fitting.is_some() && steps().all(|step| step.is_some()) { halo } else { None };
        }
        if network.nodes.iter().any(is_table) {
            halo = None;
        }
        Self { unit, halo: halo.map(|halo| halo as usize) }
    }
}

/// Whether a node is a constant that differs from place to place.
fn is_table(node: &Node) -> bool {
    matches!(node.operation, Operation::Constant(_)) && node.shape.area() > 1
}

/// Whether a node's places stand for no part of the picture.
fn is_global(node: &Node) -> bool {
    node.shape.area() == 1 || matches!(node.operation, Operation::RowMeans | Operation::Constant(_))
}

/// The input pixels from one of each node's pixels to the next.
fn steps(network: &Network, axis: usize) -> Vec<Option<f64>> {
    let mut steps: Vec<Option<f64>> = Vec::new();
    for node in &network.nodes {
        // The last input, since sampling makes a pixel for each of its places.
        let local = node.inputs.iter().rfind(|&&input| !is_global(&network.nodes[input]));
        let factor = match &node.operation {
            Operation::Convolve(convolution) => Some(convolution.stride[axis] as f64),
            Operation::Rearrange(moves) => Some(moves.down as f64 / moves.up as f64),
            Operation::Resample(taps) => taps[axis].step,
            _ => Some(1.0),
        };
        steps.push(local.map_or(Some(1.0), |&input| Some(steps[input]? * factor?)));
    }
    steps
}

/// The first and last place of each node that `wanted` of the result depends on, not counting global nodes.
fn needs(network: &Network, axis: usize, wanted: Span) -> Vec<Option<Span>> {
    let mut needs = vec![None; network.nodes.len()];
    needs[network.result()] = Some(wanted);
    let join = |[a, b]: Span, [c, d]: Span| [a.min(c), b.max(d)];

    for (id, node) in network.nodes.iter().enumerate().rev() {
        let Some([low, high]) = needs[id] else { continue };
        let span = match &node.operation {
            Operation::Convolve(convolution) => {
                let first =
                    |at| at * convolution.stride[axis] as i64 - convolution.lead[axis] as i64;
                [first(low), first(high) + convolution.extent(axis) as i64 - 1]
            }
            Operation::Rearrange(moves) => {
                let up = moves.up as i64;
                let down = moves.down as i64;
                [low / up * down, high / up * down + down - 1]
            }
            Operation::Resample(taps) => {
                let places = (low..=high).flat_map(|at| taps[axis].of(at as usize));
                places.map(|&(place, _)| [place as i64; 2]).fold([i64::MAX, 0], join)
            }
            _ => [low, high],
        };
        for &input in node.inputs.iter().filter(|&&input| !is_global(&network.nodes[input])) {
            let last = network.shape(input).sides()[axis] as i64 - 1;
            let span = span.map(|place| place.clamp(0, last));
            needs[input] = Some(needs[input].map_or(span, |known| join(known, span)));
        }
    }
    needs
}
