//! Which kernels run on which buffers, for each piece of work.

use super::buffers::{Frame, Miniatures, Sizes, Workspace};
use super::kernels::{Kernel, Kernels};
use super::parameters::Parameters;
use super::recording::Dispatch;
use crate::backend::Coding;
use crate::lookahead::regions;
use crate::macroblock::Grid;
use crate::picture::SliceType;
use crate::search_program::Sweep;
use framestay_gpu::bind;
use wgpu::Buffer;

/// The buffers that the coding of one picture binds.
pub struct CodingBuffers<'a> {
    pub frame: &'a Frame,
    pub references: [Option<&'a Buffer>; 2],
    pub workspace: &'a Workspace,
    pub packed: &'a Buffer,
    /// Where the decoded picture goes, if it is wanted.
    pub decoded: Option<&'a Buffer>,
}

/// Makes the dispatches of one encoder.
pub struct Dispatcher {
    pub device: wgpu::Device,
    pub kernels: Kernels,
    pub grid: Grid,
    pub parameters: Parameters,
    /// The sweeps of P pictures and of B pictures, whose steps stand in this order in the tables.
    pub sweeps: [&'static [Sweep]; 2],
    /// Bound where a picture has no reference: one to be read, and one for each list to be written.
    pub unused: [Buffer; 3],
}

/// A bit for each of the references that is there.
fn lists<T>(references: [Option<T>; 2]) -> u32 {
    u32::from(references[0].is_some()) + 2 * u32::from(references[1].is_some())
}

impl Dispatcher {
    fn dispatch(&self, kernel: Kernel, buffers: &[&Buffer], workgroups: [usize; 3]) -> Dispatch {
        let resources = buffers.iter().map(|buffer| buffer.as_entire_binding());
        let buffers = bind(&self.device, &self.kernels.get(kernel).layout, resources);
        Dispatch { kernel, buffers, parameters: self.parameters, workgroups }
    }

    fn each_macroblock(&self) -> [usize; 3] {
        [self.grid.across, self.grid.down, 1]
    }

    /// For a picture whose macroblocks have this `side`.
    fn each_strip_row(&self, side: usize) -> [usize; 3] {
        let [strips, rows] = Sizes(self.grid).strips(side);
        [rows.div_ceil(32), strips.div_ceil(4), 1]
    }

    fn or_unused<'a>(&'a self, references: [Option<&'a Buffer>; 2]) -> [&'a Buffer; 2] {
        references.map(|buffer| buffer.unwrap_or(&self.unused[0]))
    }

    pub fn import(&self, input: &Buffer, frame: &Frame, small: &Miniatures) -> Dispatch {
        self.dispatch(
            Kernel::Import,
            &[input, &frame.source, &frame.analyses, &small.thumbnail],
            self.each_macroblock(),
        )
    }

    pub fn halve(&self, frame: &Frame, small: &Miniatures) -> Dispatch {
        self.dispatch(Kernel::Halve, &[&frame.source, &small.halved], self.each_strip_row(8))
    }

    pub fn coarse(
        &self,
        small: &Miniatures,
        references: [Option<&Miniatures>; 2],
        reach: usize,
    ) -> Dispatch {
        let [past, future] = self.or_unused(references.map(|other| Some(&other?.thumbnail)));
        let regions = regions(self.grid);
        let workgroups = [regions.across, regions.down, lists(references).count_ones() as usize];
        let mut dispatch = self.dispatch(
            Kernel::Coarse,
            &[&small.thumbnail, past, future, &small.matches],
            workgroups,
        );
        dispatch.parameters.reach = reach as u32;
        dispatch
    }

    pub fn estimate(
        &self,
        frame: &Frame,
        small: &Miniatures,
        references: [Option<&Miniatures>; 2],
    ) -> Dispatch {
        let [past, future] = self.or_unused(references.map(|other| Some(&other?.halved)));
        let workgroups = [self.grid.across.div_ceil(2), self.grid.down.div_ceil(2), 1];
        let mut dispatch = self.dispatch(
            Kernel::Estimate,
            &[past, future, &small.halved, &small.matches, &frame.analyses],
            workgroups,
        );
        dispatch.parameters.lists = lists(references);
        dispatch
    }

    /// `ancestors` are the picture's references that are in the window.
    pub fn tree(&self, frame: &Frame, ancestors: [Option<&Frame>; 2], totals: &Buffer) -> Dispatch {
        let [past, future] = [0, 1]
            .map(|list| ancestors[list].map_or(&self.unused[1 + list], |other| &other.analyses));
        let workgroups = [self.grid.across.div_ceil(16), self.grid.down.div_ceil(4), 1];
        let mut dispatch =
            self.dispatch(Kernel::Tree, &[&frame.analyses, past, future, totals], workgroups);
        dispatch.parameters.lists = lists(ancestors);
        dispatch
    }

    /// All that codes one picture, each dispatch depending on the one before.
    pub fn code(&self, coding: &Coding, buffers: &CodingBuffers) -> Vec<Dispatch> {
        let Frame { source, analyses, .. } = buffers.frame;
        let Workspace { macroblocks, costs, levels, samples, .. } = buffers.workspace;
        let [past, future] = self.or_unused(buffers.references);
        let each_row = [self.grid.down, 1, 1];

        let mut chain =
            vec![self.dispatch(Kernel::Prepare, &[analyses, future, macroblocks, costs], each_row)];
        let slice_type = coding.picture.slice_type();
        if slice_type != SliceType::I {
            let search = self.dispatch(
                Kernel::Search,
                &[past, future, source, analyses, macroblocks, costs],
                [0; 3],
            );
            chain.extend(self.sweep(search, slice_type));
            chain.push(self.dispatch(
                Kernel::Inter,
                &[past, future, source, macroblocks, costs, levels, samples],
                self.each_macroblock(),
            ));
        }
        if coding.intra_rounds > 0 {
            let intra = self.dispatch(
                Kernel::Intra,
                &[source, costs, macroblocks, levels, samples],
                [0; 3],
            );
            chain.extend(self.in_turns(&intra, coding.intra_rounds));
        }
        chain.push(self.dispatch(Kernel::Pack, &[macroblocks, levels, buffers.packed], each_row));
        if let Some(decoded) = buffers.decoded {
            chain.extend(self.finish_decoding(buffers, decoded));
        }

        for dispatch in &mut chain {
            dispatch.parameters.lists = lists(buffers.references);
            dispatch.parameters.set_weight(coding.picture.weight);
            dispatch.parameters.qp = coding.qp;
            dispatch.parameters.damping = coding.damping();
            dispatch.parameters.is_decoded =
                (buffers.decoded.is_some() || coding.intra_rounds > 0).into();
        }
        chain
    }

    fn sweep(&self, mut search: Dispatch, slice_type: SliceType) -> Vec<Dispatch> {
        let earlier = self.sweeps[..slice_type as usize].iter().copied().flatten();
        let mut first = earlier.map(|sweep| sweep.steps.len() as u32).sum();
        let mut turns = Vec::new();
        for sweep in self.sweeps[slice_type as usize] {
            let end = first + sweep.steps.len() as u32;
            search.parameters.steps = [first, end];
            turns.extend(self.in_turns(&search, sweep.colours));
            first = end;
        }
        turns
    }

    /// A dispatch for each of so many `colours`.
    fn in_turns(&self, dispatch: &Dispatch, colours: usize) -> Vec<Dispatch> {
        let turn = |colour: usize| {
            let mut turn = dispatch.clone();
            turn.parameters.colour = colour as u32;
            turn.parameters.colours = colours as u32;
            turn.workgroups = [self.grid.across.div_ceil(colours), self.grid.down, 1];
            turn
        };
        (0..colours).map(turn).collect()
    }

    fn finish_decoding(&self, buffers: &CodingBuffers, decoded: &Buffer) -> [Dispatch; 5] {
        let Workspace { samples, edges, half_filtered, .. } = buffers.workspace;
        let Grid { across, down } = self.grid;
        let crossings = [(2 * across + 1).div_ceil(16), (2 * down + 1).div_ceil(4), 1];
        [
            self.dispatch(
                Kernel::Edges,
                &[buffers.packed, edges, decoded],
                [across.div_ceil(8), down, 1],
            ),
            self.dispatch(Kernel::DeblockChroma, &[samples, edges, decoded], crossings),
            self.dispatch(
                Kernel::DeblockRows,
                &[samples, edges, half_filtered],
                [across + 1, down, 1],
            ),
            self.dispatch(
                Kernel::DeblockColumns,
                &[half_filtered, edges, samples],
                [across.div_ceil(2), down + 1, 1],
            ),
            self.dispatch(Kernel::Interpolate, &[samples, decoded], self.each_strip_row(16)),
        ]
    }
}
