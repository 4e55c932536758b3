//! Which kernel computes which node.
//!
//! Only convolutions, means and inputs need kernels of their own. A function of a convolution's result is done
//! before that result leaves its registers. Anything else is *lazy*: whoever reads it works it out on the
//! spot, unless that would cost too much.

use crate::network::{Network, NodeId, Operation, Rearrangement};
use std::collections::BTreeSet;

/// The most loads and functions that reading one lazy value may take.
const MOST_COST: usize = 24;
/// The most that an input may cost to compute where a filter without a tile reads it for each of its taps.
const MOST_COST_FOR_EACH_TAP: usize = 3;
const MOST_MEMBERS: usize = 64;

pub struct Schedule {
    /// The nodes of each kernel, in order. Those after the first are functions of it.
    pub kernels: Vec<Vec<NodeId>>,
    /// The kernel that computes each node, unless it is lazy.
    owner: Vec<Option<usize>>,
    /// The last kernel that each node depends on.
    ready: Vec<Option<usize>>,
    cost: Vec<usize>,
}

/// What reading the inputs, which have these `costs`, takes for four channels of a rearrangement.
fn cost_of_moving(moves: &Rearrangement, costs: &[usize]) -> usize {
    if moves.quad_runs().is_some() || moves.moves_whole_quads() {
        costs.iter().copied().max().unwrap_or(0)
    } else if let Some(quads) = moves.swizzled_quads() {
        let of_quad = |read: &BTreeSet<_>| read.iter().map(|&(input, _)| costs[input]).sum();
        quads.iter().map(of_quad).max().unwrap_or(0)
    } else {
        costs.iter().sum::<usize>() * 4
    }
}

impl Schedule {
    /// `reads_once` says whether a convolution's kernel keeps its input in a tile.
    pub fn new(network: &Network, reads_once: impl Fn(NodeId) -> bool) -> Self {
        let count = network.nodes.len();
        let mut schedule = Self {
            kernels: Vec::new(),
            owner: vec![None; count],
            ready: vec![None; count],
            cost: vec![1; count],
        };

        for (id, node) in network.nodes.iter().enumerate() {
            let taps = match &node.operation {
                Operation::Convolve(convolution) if !reads_once(id) => convolution.tap_count(),
                Operation::Resample(taps) => taps[0].count * taps[1].count,
                Operation::Sample(_) => 4,
                _ => 1,
            };
            if taps > 1 && schedule.cost[node.inputs[0]] > MOST_COST_FOR_EACH_TAP {
                schedule.start_kernel(node.inputs[0]);
            }

            let costs: Vec<_> = node.inputs.iter().map(|&input| schedule.cost[input]).collect();
            schedule.ready[id] =
                node.inputs.iter().filter_map(|&input| schedule.ready[input]).max();
            schedule.cost[id] = match &node.operation {
                Operation::Constant(_) => 0,
                Operation::Rearrange(moves) => cost_of_moving(moves, &costs) + 1,
                Operation::Sample(_) => costs[0] * taps + costs[1] + 1,
                _ => costs.iter().sum::<usize>() * taps + 1,
            };
            match node.operation {
                Operation::Input(_) | Operation::Convolve(_) | Operation::RowMeans => {
                    schedule.start_kernel(id)
                }
                Operation::Map(_) if schedule.join(network, id) => {}
                _ if schedule.cost[id] > MOST_COST => schedule.start_kernel(id),
                _ => {}
            }
        }
        schedule
    }

    fn start_kernel(&mut self, node: NodeId) {
        self.kernels.push(Vec::new());
        self.add(node, self.kernels.len() - 1);
    }

    fn add(&mut self, node: NodeId, kernel: usize) {
        self.kernels[kernel].push(node);
        self.owner[node] = Some(kernel);
        self.ready[node] = Some(kernel);
        self.cost[node] = 1;
    }

    /// Makes a function part of the convolution that it waits for, if all else that it needs comes earlier.
    fn join(&mut self, network: &Network, id: NodeId) -> bool {
        let Some(kernel) = self.ready[id] else { return false };
        let node = &network.nodes[id];
        let root = &network.nodes[self.kernels[kernel][0]];
        let is_at_hand =
            |&input: &NodeId| self.owner[input] == Some(kernel) || self.ready[input] < Some(kernel);
        let joins = matches!(root.operation, Operation::Convolve(_))
            && root.shape == node.shape
            && self.kernels[kernel].len() < MOST_MEMBERS
            && node.inputs.iter().all(is_at_hand);
        if joins {
            self.add(id, kernel);
        }
        joins
    }

    /// Whether `kernel` finds the node in memory. The one that writes the frame comes after all others.
    pub fn is_loaded(&self, node: NodeId, kernel: usize) -> bool {
        self.owner[node].is_some_and(|owner| owner < kernel)
    }

    /// The nodes that `kernel` loads.
    pub fn loads(&self, network: &Network, kernel: usize) -> BTreeSet<NodeId> {
        let mut open = self.kernels.get(kernel).cloned().unwrap_or_else(|| vec![network.result()]);
        let mut seen = BTreeSet::new();
        while let Some(node) = open.pop() {
            if seen.insert(node) && !self.is_loaded(node, kernel) {
                open.extend(&network.nodes[node].inputs);
            }
        }
        seen.retain(|&node| self.is_loaded(node, kernel));
        seen
    }

    /// The kernels at the start that run once for a frame.
    pub fn prelude(&self, network: &Network) -> usize {
        self.kernels.partition_point(|members| members[0] < network.prelude)
    }
}
