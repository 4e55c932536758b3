//! The transforms of a coding unit, and its unit's QP (H.265, 7.3.8.8 and 7.3.8.10).

use super::Cabac;
use super::contexts::{CODED_CHROMA, CODED_LUMA, QP_DELTA, TRANSFORM_SPLIT};
use super::residual::Residual;
use crate::tables::{Scan, qp_range};
use crate::unit::{BLOCK_LOG, Node, UNIT_LOG, Unit};
use framestay_encoding::Format;

/// Writes the levels of one unit.
pub struct TransformTree<'a> {
    /// The unit.
    pub unit: &'a Unit,
    blocks: &'a [[i16; 16]],
    /// The change of QP, until it has been written.
    qp_delta: Option<i32>,
}

impl<'a> TransformTree<'a> {
    /// The tree of a `unit` whose coded `blocks` are these.
    pub fn new(unit: &'a Unit, blocks: &'a [[i16; 16]], format: &Format) -> Self {
        // A change reaches only half of the QPs each way, and wraps around.
        let qps = 52 + qp_range(format);
        let qp_delta = (unit.qp - unit.earlier_qp + qps / 2).rem_euclid(qps) - qps / 2;
        Self { unit, blocks, qp_delta: Some(qp_delta) }
    }

    /// Writes the transforms of a `coding_unit`.
    pub fn write(&mut self, cabac: &mut Cabac, coding_unit: Node) {
        self.write_node(cabac, coding_unit, 0, [true; 2]);
    }

    /// `parent_chroma` says whether the node around this one has levels in Cb and in Cr.
    fn write_node(
        &mut self,
        cabac: &mut Cabac,
        node: Node,
        splits: usize,
        parent_chroma: [bool; 2],
    ) {
        let is_intra = self.unit.is_intra(node.square());
        let has_smaller = self.unit.squares[node.square()].transform_log() < node.log;
        let is_split = has_smaller && (is_intra || self.unit.has_levels(node));
        let chroma = [1, 2].map(|plane| self.unit.has_levels_in(node, plane));
        if node.log > BLOCK_LOG {
            if !is_intra {
                cabac.bin(TRANSFORM_SPLIT + UNIT_LOG - node.log, is_split);
            }
            for (has_levels, _) in
                chroma.into_iter().zip(parent_chroma).filter(|&(_, may_have)| may_have)
            {
                cabac.bin(CODED_CHROMA + splits, has_levels);
            }
        }
        if is_split {
            for child in node.children() {
                self.write_node(cabac, child, splits + 1, chroma);
            }
            return;
        }

        let has_luma = self.unit.has_levels_in(node, 0);
        let has_chroma = chroma != [false; 2];
        if is_intra || splits > 0 || has_chroma {
            cabac.bin(CODED_LUMA + usize::from(splits == 0), has_luma);
        }
        if let Some(delta) = self.qp_delta.take_if(|_| has_luma || has_chroma) {
            write_qp_delta(cabac, delta);
        }
        if has_luma {
            self.write_levels(cabac, node, 0);
        }
        // The chroma of four blocks comes with the last.
        if node.log > BLOCK_LOG || node.first % 4 == 3 {
            for plane in (1..3).filter(|plane| chroma[plane - 1]) {
                self.write_levels(cabac, node, plane);
            }
        }
    }

    fn write_levels(&self, cabac: &mut Cabac, node: Node, plane: usize) {
        let log = node.log_in(plane);
        let scan = if self.unit.is_intra(node.square()) {
            let first = if plane == 0 { node.first } else { 4 * node.square() };
            Scan::of_intra(plane, log, self.unit.mode(first))
        } else {
            Scan::Diagonal
        };
        let blocks = node.blocks(plane);
        let earlier = self.unit.coded() & ((1 << blocks.start) - 1);
        let coded = self.unit.coded() >> blocks.start & ((1 << blocks.len()) - 1);
        let levels = &self.blocks[earlier.count_ones() as usize..];
        Residual { is_chroma: plane > 0, log, scan, coded: coded as u64, levels }.write(cabac);
    }
}

fn write_qp_delta(cabac: &mut Cabac, delta: i32) {
    const LONGEST_PREFIX: u32 = 5;
    let size = delta.unsigned_abs();
    for bin in 0..LONGEST_PREFIX.min(size + 1) {
        cabac.bin(QP_DELTA + usize::from(bin > 0), bin < size);
    }
    if let Some(rest) = size.checked_sub(LONGEST_PREFIX) {
        cabac.exp_golomb(rest, 0);
    }
    if size > 0 {
        cabac.bypass(delta < 0);
    }
}
