//! Which kernels run on which buffers, for each piece of work.

use super::buffers::{Frame, Miniatures, Sizes, storage};
use super::kernels::{
    COARSE, Compiled, ESTIMATE, HALVE, IMPORT, INTERPOLATE, Kernels, Source, TREE,
};
use super::parameters::Parameters;
use super::{Dispatch, KernelCoder};
use crate::lookahead::regions;
use crate::picture::SliceType;
use crate::search_program::{Step, Sweep};
use crate::{Format, Options, Result};
use framestay_core::settings::Effort;
use framestay_gpu::{Gpu, bind};
use wgpu::Buffer;

/// Makes the dispatches of one encoder.
pub struct Dispatcher {
    /// The sizes of the encoder's pictures.
    pub sizes: Sizes,
    /// The effort that the encoder was asked for.
    pub effort: Effort,
    device: wgpu::Device,
    pub(super) setup_layout: wgpu::BindGroupLayout,
    kernels: Vec<Compiled>,
    parameters: Parameters,
    /// The sweeps of P pictures and of B pictures, whose steps stand in this order in the tables.
    sweeps: [&'static [Sweep]; 2],
    /// Bound where a picture has no reference: one to be read, and one for each list to be written.
    unused: [Buffer; 3],
}

/// A bit for each of the references that is there.
pub fn lists<T>(references: [Option<T>; 2]) -> u32 {
    u32::from(references[0].is_some()) + 2 * u32::from(references[1].is_some())
}

impl Dispatcher {
    pub(super) fn new<S: KernelCoder>(
        gpu: &Gpu,
        kernels: &Kernels<S>,
        format: &Format,
        options: &Options,
    ) -> Result<Self> {
        let unused = || storage(gpu, "no reference", 64);
        Ok(Self {
            sizes: Sizes { grid: S::grid(format), depth: format.depth() },
            effort: options.effort,
            device: gpu.device().clone(),
            setup_layout: kernels.setup_layout.clone(),
            kernels: kernels.compiled.clone(),
            parameters: Parameters::new::<S>(format, options),
            sweeps: [SliceType::P, SliceType::B]
                .map(|slice_type| S::sweeps(options.effort, slice_type)),
            unused: [unused()?, unused()?, unused()?],
        })
    }

    /// The steps of all sweeps, in the order of the tables.
    pub(super) fn steps(&self) -> impl Iterator<Item = Step> {
        self.sweeps.into_iter().flatten().flat_map(|sweep| sweep.steps.iter().copied())
    }

    /// One run of the kernel with this `source`, on its `buffers`.
    pub fn dispatch(
        &self,
        source: &Source,
        buffers: &[&Buffer],
        workgroups: [usize; 3],
    ) -> Dispatch {
        let kernel = self.kernels.iter().find(|kernel| kernel.name == source.name);
        let kernel = kernel.expect("a standard lists all its kernels").clone();
        let resources = buffers.iter().map(|buffer| buffer.as_entire_binding());
        let buffers = bind(&self.device, &kernel.layout, resources);
        Dispatch { kernel, buffers, parameters: self.parameters, workgroups }
    }

    /// A workgroup for each macroblock.
    pub fn each_macroblock(&self) -> [usize; 3] {
        [self.sizes.grid.across, self.sizes.grid.down, 1]
    }

    /// For a picture whose macroblocks have this `side`.
    fn each_strip_row(&self, side: usize) -> [usize; 3] {
        let [strips, rows] = self.sizes.strips(side);
        [rows.div_ceil(32), strips.div_ceil(4), 1]
    }

    /// The `references`, with a small buffer in the place of any that is missing.
    pub fn or_unused<'a>(&'a self, references: [Option<&'a Buffer>; 2]) -> [&'a Buffer; 2] {
        references.map(|buffer| buffer.unwrap_or(&self.unused[0]))
    }

    pub(super) fn import(&self, input: &Buffer, frame: &Frame, small: &Miniatures) -> Dispatch {
        self.dispatch(
            &IMPORT,
            &[input, &frame.source, &frame.analyses, &small.thumbnail],
            self.each_macroblock(),
        )
    }

    pub(super) fn halve(&self, frame: &Frame, small: &Miniatures) -> Dispatch {
        self.dispatch(&HALVE, &[&frame.source, &small.halved], self.each_strip_row(8))
    }

    pub(super) fn coarse(
        &self,
        small: &Miniatures,
        references: [Option<&Miniatures>; 2],
        reach: usize,
    ) -> Dispatch {
        let [past, future] = self.or_unused(references.map(|other| Some(&other?.thumbnail)));
        let regions = regions(self.sizes.grid);
        let workgroups = [regions.across, regions.down, lists(references).count_ones() as usize];
        let mut dispatch =
            self.dispatch(&COARSE, &[&small.thumbnail, past, future, &small.matches], workgroups);
        dispatch.parameters.reach = reach as u32;
        dispatch
    }

    pub(super) fn estimate(
        &self,
        frame: &Frame,
        small: &Miniatures,
        references: [Option<&Miniatures>; 2],
    ) -> Dispatch {
        let [past, future] = self.or_unused(references.map(|other| Some(&other?.halved)));
        let workgroups = [self.sizes.grid.across.div_ceil(2), self.sizes.grid.down.div_ceil(2), 1];
        let mut dispatch = self.dispatch(
            &ESTIMATE,
            &[past, future, &small.halved, &small.matches, &frame.analyses],
            workgroups,
        );
        dispatch.parameters.lists = lists(references);
        dispatch
    }

    /// `ancestors` are the picture's references that are in the window.
    pub(super) fn tree(
        &self,
        frame: &Frame,
        ancestors: [Option<&Frame>; 2],
        totals: &Buffer,
    ) -> Dispatch {
        let [past, future] = [0, 1]
            .map(|list| ancestors[list].map_or(&self.unused[1 + list], |other| &other.analyses));
        let workgroups = [self.sizes.grid.across.div_ceil(16), self.sizes.grid.down.div_ceil(4), 1];
        let mut dispatch =
            self.dispatch(&TREE, &[&frame.analyses, past, future, totals], workgroups);
        dispatch.parameters.lists = lists(ancestors);
        dispatch
    }

    /// The turns of all sweeps of a picture's motion search, by the kernel with this `source`.
    pub fn search(
        &self,
        source: &Source,
        buffers: &[&Buffer],
        slice_type: SliceType,
    ) -> Vec<Dispatch> {
        let mut search = self.dispatch(source, buffers, [0; 3]);
        let earlier = self.sweeps[..slice_type as usize].iter().copied().flatten();
        let mut first = earlier.map(|sweep| sweep.steps.len() as u32).sum();
        let mut turns = Vec::new();
        for sweep in self.sweeps[slice_type as usize] {
            let end = first + sweep.steps.len() as u32;
            search.parameters.steps = [first, end];
            turns.extend(search.in_turns(self.sizes.grid, sweep.colours));
            first = end;
        }
        turns
    }

    /// Makes the phases at the start of a `reference` picture, from its macroblocks' `samples`.
    pub fn interpolate(&self, samples: &Buffer, reference: &Buffer) -> Dispatch {
        self.dispatch(&INTERPOLATE, &[samples, reference], self.each_strip_row(16))
    }
}
