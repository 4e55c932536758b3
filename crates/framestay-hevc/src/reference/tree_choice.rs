//! Choosing a unit's tree from what each transform of each size would cost.

use crate::tuning::{
    CODED_HEADER_BITS, LEVEL_LAMBDA, MERGE_BITS, SPLIT_BITS, TRANSFORM_SPLIT_BITS,
};
use crate::unit::{BLOCK_LOG, Node, SQUARE_LOG, SQUARES, Square, UNIT_LOG};

/// The cost of what has not been tried. It is more than that of any unit.
pub const NEVER: u32 = 1 << 29;

/// The costs of a node with transforms of one size. Those of 4x4 are summed for their square.
#[derive(Clone, Copy)]
pub struct Trial {
    /// The cost of inter prediction with no levels.
    pub error: u32,
    /// The cost of inter prediction with levels.
    pub inter: u32,
    /// The cost of intra prediction, with its flags and modes.
    pub intra: u32,
}

/// Each node's trials, by the logarithm of the transforms' side and by the node's first square.
pub type Trials = [[Trial; SQUARES]; UNIT_LOG + 1];

/// How a square is coded.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Uncoded,
    Inter,
    Intra,
}

/// The squares of a node, and what they cost.
pub struct Choice {
    cost: u32,
    pub squares: Vec<(Kind, Square)>,
}

/// The cost of so many eighths of a bit.
pub fn worth(bits: i32) -> u32 {
    (LEVEL_LAMBDA * bits) as u32
}

/// The cost of a `node`'s best inter transforms, and the logarithm of their side in each of its squares.
fn choose_transforms(node: Node, trials: &Trials) -> (u32, Vec<usize>) {
    let whole = trials[node.log][node.square()].inter;
    let mut split = (trials[BLOCK_LOG][node.square()].inter, vec![BLOCK_LOG]);
    if node.log > SQUARE_LOG {
        let children = node.children().map(|child| choose_transforms(child, trials));
        split = (
            children.iter().map(|child| child.0).sum(),
            children.into_iter().flat_map(|child| child.1).collect(),
        );
    }
    split.0 += worth(TRANSFORM_SPLIT_BITS);
    if split.0 < whole { split } else { (whole, vec![node.log; node.squares().len()]) }
}

/// The cheapest way to code a `node`, of a unit whose coding units' motion takes these `motion_bits`.
pub fn choose_tree(node: Node, trials: &Trials, motion_bits: &[u32; SQUARES]) -> Choice {
    let trial = trials[node.log][node.square()];
    let alike = |cost, kind, transform_log| Choice {
        cost,
        squares: vec![(kind, Square::new(node.log, transform_log)); node.squares().len()],
    };
    let own_bits = motion_bits[node.squares()].iter().sum::<u32>() as i32;
    let motion_cost = worth(own_bits.max(MERGE_BITS));

    let mut choices = vec![alike(trial.error + motion_cost, Kind::Uncoded, node.log)];
    if trial.error < NEVER {
        let (cost, logs) = choose_transforms(node, trials);
        let squares =
            logs.into_iter().map(|log| (Kind::Inter, Square::new(node.log, log))).collect();
        choices.push(Choice { cost: cost + motion_cost + worth(CODED_HEADER_BITS), squares });
    }
    choices.push(alike(trial.intra, Kind::Intra, node.log));
    if node.log == SQUARE_LOG {
        choices.push(alike(trials[BLOCK_LOG][node.square()].intra, Kind::Intra, BLOCK_LOG));
    } else {
        let children = node.children().map(|child| choose_tree(child, trials, motion_bits));
        let cost = children.iter().map(|child| child.cost).sum::<u32>() + worth(SPLIT_BITS);
        choices.push(Choice {
            cost,
            squares: children.into_iter().flat_map(|child| child.squares).collect(),
        });
    }
    choices.into_iter().min_by_key(|choice| choice.cost).expect("there are choices")
}
