//! A picture in the making: how it starts, and what is kept of it.

use super::planes::Planes;
use super::{ReferencePicture, Scene};
use crate::Hevc;
use crate::tables::{QPS, QpFacts, qp_range};
use crate::tuning::NOISE_ALLOWANCE;
use crate::unit::{BLOCKS, SQUARES, Unit, units_of, z_place};
use crate::vector_prediction::scaled;
use bytemuck::Zeroable;
use framestay_encoding::Decisions;
use framestay_encoding::backend::Coding;
use framestay_encoding::fixed_point::ONE;
use framestay_encoding::grid::Grid;
use framestay_encoding::lookahead::Analysis;
use framestay_encoding::motion::{Motion, NO_MOTION, Vector};
use framestay_encoding::reference::planes::Phases;
use framestay_encoding::reference::tree::qp_offset;

/// A picture in the making.
pub struct Draft<'a> {
    pub scene: &'a Scene<'a>,
    pub coding: &'a Coding,
    /// The picture's units.
    pub grid: Grid,
    pub source: Planes,
    /// The samples as a decoder has them, as far as the work has come.
    pub decoded: Planes,
    pub units: Vec<Unit>,
    /// The best motion of each macroblock as a whole.
    pub found: Vec<Motion>,
    /// The eighths of a bit that each coding unit's motion takes, at its first square.
    pub motion_bits: Vec<[u32; SQUARES]>,
    /// The levels of each unit's blocks.
    pub levels: Vec<[[i16; 16]; BLOCKS]>,
}

impl<'a> Draft<'a> {
    /// Gives each unit its QP and its temporal motion, and each macroblock the lookahead's motion to start from.
    pub fn prepare(scene: &'a Scene<'a>, coding: &'a Coding) -> Self {
        let grid = units_of(&scene.format);
        let source = Planes::source_of(scene);
        let mut draft = Self {
            scene,
            coding,
            grid,
            decoded: source.clone(),
            source,
            units: Vec::new(),
            found: (0..scene.grid.count()).map(|index| scene.first_motion(index)).collect(),
            motion_bits: vec![[0; SQUARES]; grid.count()],
            levels: vec![[[0; 16]; BLOCKS]; grid.count()],
        };
        for (index, place) in grid.places().enumerate() {
            let mut unit = Unit::zeroed();
            unit.motion = [NO_MOTION; SQUARES];
            unit.temporal = [0, 1, 2, 3].map(|macroblock| draft.temporal_motion(index, macroblock));
            unit.qp = draft.qp_for(draft.analyses(place));
            draft.units.push(unit);
        }
        draft
    }

    /// The column and row of one `macroblock` of the unit at `place`.
    pub fn macroblock_place(place: [usize; 2], macroblock: usize) -> [usize; 2] {
        [0, 1].map(|axis| 2 * place[axis] + z_place(macroblock)[axis])
    }

    /// What the lookahead knows of the macroblocks of the unit at `place`.
    pub fn analyses(&self, place: [usize; 2]) -> [&Analysis; 4] {
        [0, 1, 2, 3].map(|macroblock| {
            &self.scene.analyses[self.scene.grid.index(Self::macroblock_place(place, macroblock))]
        })
    }

    /// What follows from the QP of the unit at `place`.
    pub fn facts(&self, place: [usize; 2]) -> QpFacts {
        QpFacts::new(&self.scene.format, self.units[self.grid.index(place)].qp)
    }

    fn qp_for(&self, analyses: [&Analysis; 4]) -> i32 {
        let offsets = analyses.map(qp_offset::<Hevc>);
        let wanted = self.coding.qp + (offsets.iter().sum::<i32>() >> 2);
        let noise_floor =
            analyses.iter().map(|analysis| analysis.finest_qp).fold(i32::MIN, i32::max)
                - NOISE_ALLOWANCE;
        ((wanted + ONE / 2) >> 8).max(noise_floor).clamp(-qp_range(&self.scene.format), *QPS.end())
    }

    /// The collocated picture is the last of the references (H.265, 8.5.3.2.9).
    fn temporal_motion(&self, unit: usize, macroblock: usize) -> Motion {
        let Some(collocated) = self.scene.references.last() else { return NO_MOTION };
        let (vector, span) = collocated.collocated[unit][macroblock];
        let for_list = |distance| {
            if vector.is_used() && distance != 0 {
                scaled(vector, span, distance)
            } else {
                Vector::NONE
            }
        };
        self.coding.picture.distances().map(for_list)
    }

    /// Tells each unit the QP that a decoder has when it comes to it.
    pub fn note_earlier_qps(&mut self) {
        let mut qp = self.units[0].qp;
        for unit in &mut self.units {
            unit.earlier_qp = qp;
            if unit.coded() != 0 {
                qp = unit.qp;
            }
        }
    }

    /// What the bitstream needs.
    pub fn pack(&self) -> Decisions<Unit> {
        let mut blocks = Vec::new();
        for (unit, levels) in self.units.iter().zip(&self.levels) {
            blocks.extend(
                (0..BLOCKS)
                    .filter(|block| unit.coded() >> block & 1 != 0)
                    .map(|block| levels[block]),
            );
        }
        Decisions { units: self.units.clone(), blocks }
    }

    /// What later pictures need.
    pub fn into_reference(self) -> ReferencePicture {
        let distances = self.coding.picture.distances();
        let collocated = |motion: Motion| {
            let list = usize::from(!motion[0].is_used());
            (motion[list], distances[list])
        };
        ReferencePicture {
            phases: Phases::interpolated(
                &self.decoded.coarse_luma(self.scene.grid),
                self.scene.grid,
            ),
            planes: self.decoded,
            collocated: self
                .units
                .iter()
                .map(|unit| [0, 4, 8, 12].map(|square| collocated(unit.motion[square])))
                .collect(),
        }
    }
}
