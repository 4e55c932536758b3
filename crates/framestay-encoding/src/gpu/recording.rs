//! A batch's commands, arranged so that independent dispatches overlap.
//!
//! wgpu puts a barrier before a dispatch that writes a buffer which its pass has already used, and that barrier
//! waits for everything. So dispatches that are to run side by side, a *stage*, begin a pass of their own.

use super::kernels::Compiled;
use super::parameters::Parameters;
use crate::grid::Grid;
use framestay_gpu::Commands;
use std::ops::Range;

/// The distance between two dispatches' parameters, which suits every device.
pub const PARAMETERS_PITCH: usize = 256;

/// One run of a kernel.
#[derive(Clone)]
pub struct Dispatch {
    pub(super) kernel: Compiled,
    pub(super) buffers: wgpu::BindGroup,
    pub(super) parameters: Parameters,
    pub(super) workgroups: [usize; 3],
}

impl Dispatch {
    /// Sets the dispatch's `parameters.variant`, a number whose meaning the opening comment of each kernel gives.
    pub fn in_variant(mut self, variant: u32) -> Self {
        self.parameters.variant = variant;
        self
    }

    /// A dispatch for each of so many `colours`, with a workgroup for each square of that colour in a `grid`.
    pub fn in_turns(&self, grid: Grid, colours: usize) -> Vec<Self> {
        let turn = |colour: usize| {
            let mut turn = self.clone();
            turn.parameters.colour = colour as u32;
            turn.parameters.colours = colours as u32;
            turn.workgroups = [grid.across.div_ceil(colours), grid.down, 1];
            turn
        };
        (0..colours).map(turn).collect()
    }
}

/// Dispatches of which none depends on another.
pub type Stage = Vec<Dispatch>;

/// One sequence of stages for several that do not depend on each other.
pub fn side_by_side(sequences: impl IntoIterator<Item = Vec<Stage>>) -> Vec<Stage> {
    let mut merged = Vec::<Stage>::new();
    for sequence in sequences {
        merged.resize(merged.len().max(sequence.len()), Stage::new());
        for (stage, part) in merged.iter_mut().zip(sequence) {
            stage.extend(part);
        }
    }
    merged
}

enum Command {
    /// Dispatches, by their numbers.
    Pass(Range<usize>),
    /// From the start of a buffer to the batch's results.
    Fetch { buffer: wgpu::Buffer, to: Range<usize> },
}

/// What a batch is to do, in order.
#[derive(Default)]
pub struct Recording {
    dispatches: Vec<Dispatch>,
    commands: Vec<Command>,
    /// The bytes that are fetched.
    pub result_bytes: usize,
    /// Whether each pass is to have one kernel, so that it can be timed.
    pub keeps_kernels_apart: bool,
}

impl Recording {
    pub fn add(&mut self, dispatches: Stage) {
        let first = self.dispatches.len();
        self.dispatches.extend(dispatches);
        let end = self.dispatches.len();
        if self.keeps_kernels_apart {
            self.dispatches[first..].sort_by_key(|dispatch| dispatch.kernel.name);
            let mut start = first;
            for alike in
                self.dispatches[first..].chunk_by(|one, next| one.kernel.name == next.kernel.name)
            {
                self.commands.push(Command::Pass(start..start + alike.len()));
                start += alike.len();
            }
            return;
        }
        match self.commands.last_mut() {
            Some(Command::Pass(pass)) if end - first <= 1 => pass.end = end,
            _ if end > first => self.commands.push(Command::Pass(first..end)),
            _ => {}
        }
    }

    /// Adds a copy of a `buffer`'s first `bytes`, and says where among the results they will be.
    pub fn fetch(&mut self, buffer: &wgpu::Buffer, bytes: usize) -> Range<usize> {
        let to = self.result_bytes..self.result_bytes + bytes;
        self.result_bytes = to.end;
        self.commands.push(Command::Fetch { buffer: buffer.clone(), to: to.clone() });
        to
    }

    /// What the buffer of parameters must hold.
    pub fn parameters(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.dispatches.len() * PARAMETERS_PITCH];
        for (bytes, dispatch) in bytes.chunks_mut(PARAMETERS_PITCH).zip(&self.dispatches) {
            bytes[..size_of::<Parameters>()]
                .copy_from_slice(bytemuck::bytes_of(&dispatch.parameters));
        }
        bytes
    }

    /// The name of the first kernel of each pass.
    pub fn passes(&self) -> Vec<&'static str> {
        let kernel = |command: &Command| match command {
            Command::Pass(pass) => Some(self.dispatches[pass.start].kernel.name),
            Command::Fetch { .. } => None,
        };
        self.commands.iter().filter_map(kernel).collect()
    }

    /// Writes the commands. With `times`, the beginning and end of each pass are noted there.
    pub fn encode(
        &self,
        commands: &mut Commands,
        setup: &wgpu::BindGroup,
        results: &wgpu::Buffer,
        times: Option<&wgpu::QuerySet>,
    ) {
        let mut passes = 0;
        for command in &self.commands {
            match command {
                Command::Fetch { buffer, to } => commands.copy_buffer_to_buffer(
                    buffer,
                    0,
                    results,
                    to.start as u64,
                    to.len() as u64,
                ),
                Command::Pass(numbers) => {
                    let timestamp_writes =
                        times.map(|query_set| wgpu::ComputePassTimestampWrites {
                            query_set,
                            beginning_of_pass_write_index: Some(2 * passes),
                            end_of_pass_write_index: Some(2 * passes + 1),
                        });
                    passes += 1;
                    let mut pass = commands.begin_compute_pass(&wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes,
                    });
                    for number in numbers.clone() {
                        let Dispatch { kernel, buffers, workgroups, .. } = &self.dispatches[number];
                        let [x, y, z] = workgroups.map(|count| count as u32);
                        pass.set_pipeline(&kernel.pipeline);
                        pass.set_bind_group(0, setup, &[(number * PARAMETERS_PITCH) as u32]);
                        pass.set_bind_group(1, buffers, &[]);
                        pass.dispatch_workgroups(x, y, z);
                    }
                }
            }
        }
    }
}
