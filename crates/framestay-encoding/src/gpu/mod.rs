//! The backend that works in compute kernels. They use whole numbers and no optional feature.
//!
//! | Kernel | A workgroup for each | Work |
//! |---|---|---|
//! | `import` | macroblock | gathers its samples, and measures its activity and its part of the thumbnail |
//! | `halve` | patch | makes the frame at half size |
//! | `coarse` | region | tries every step within reach in another thumbnail |
//! | `estimate` | four macroblocks | searches at half size, and finds their intra and inter costs |
//! | `tree` | patch | passes each macroblock's worth to its references |
//! | `interpolate` | patch | makes a reference picture's samples at half pixels |
//!
//! A [`KernelCoder`] adds the kernels that code a picture.

mod buffers;
mod coder;
mod dispatches;
mod kernels;
mod parameters;
mod read_back;
mod recording;
mod stopwatch;
mod trial;
pub mod wgsl;

pub use buffers::{Frame, MARGIN, Sizes, storage};
pub use coder::{CodingBuffers, KernelCoder};
pub use dispatches::Dispatcher;
pub use kernels::{Kernels, Source, sources};
pub use recording::Dispatch;
pub use trial::try_out;

use crate::backend::{Backend, Batch, Coding, Needs, Outcome};
use crate::lookahead::{NEAR_REACH, Totals, reach};
use crate::{Error, Format, Options, Result};
use buffers::{Miniatures, Spares};
use dispatches::lists;
use framestay_gpu::{Gpu, GpuPixels, bind};
use parameters::Parameters;
use read_back::{Contents, Expectations, InFlight, PackedPicture, readable};
use recording::{Recording, Stage, side_by_side};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;
use stopwatch::Stopwatch;
use wgpu::{Buffer, BufferUsages as Usage};

/// More pictures than a tree's window ever has.
const MOST_TOTALS: usize = 256;

/// The backend that works on a GPU. Its frames are buffers in our own `FrameLayout`.
pub struct GpuBackend<S: KernelCoder> {
    gpu: Gpu,
    format: Format,
    sizes: Sizes,
    dispatcher: Dispatcher,
    tables: Buffer,
    /// The buffer of parameters, and group 0 of every kernel.
    setup: Option<(Buffer, wgpu::BindGroup)>,
    totals: Buffer,
    imported: u64,
    frames: BTreeMap<u64, Frame>,
    miniatures: BTreeMap<u64, Miniatures>,
    references: BTreeMap<u64, Buffer>,
    workspaces: Vec<S::Workspace>,
    spare_frames: Spares<Frame>,
    spare_miniatures: Spares<Miniatures>,
    spare_references: Spares<Buffer>,
    spare_packed: Spares<Buffer>,
    spare_results: Spares<Buffer>,
    expectations: Expectations,
    in_flight: VecDeque<InFlight>,
    gives_decoded: bool,
    stopwatch: Option<Stopwatch>,
}

impl<S: KernelCoder> GpuBackend<S> {
    /// A backend for an encoder with the same `format` and `options`.
    pub fn new(
        gpu: &Gpu,
        kernels: &Kernels<S>,
        format: &Format,
        options: &Options,
    ) -> Result<Self> {
        let sizes = Sizes { grid: S::grid(format), depth: format.depth() };
        let limits = gpu.device().limits();
        let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let bytes = S::reference_bytes(sizes) as u64;
        if bytes > limit {
            return Err(Error::TooLarge { bytes, limit });
        }

        let dispatcher = Dispatcher::new(gpu, kernels, format, options)?;
        let mut tables = S::tables(format);
        tables.extend(dispatcher.steps().map(parameters::step_word));
        Ok(Self {
            gpu: gpu.clone(),
            format: *format,
            sizes,
            dispatcher,
            tables: gpu.upload(
                "the encoder's tables",
                bytemuck::cast_slice(&tables),
                Usage::STORAGE,
            )?,
            setup: None,
            totals: storage(gpu, "the lookahead's totals", MOST_TOTALS * size_of::<Totals>())?,
            imported: 0,
            frames: BTreeMap::new(),
            miniatures: BTreeMap::new(),
            references: BTreeMap::new(),
            workspaces: Vec::new(),
            spare_frames: Spares::default(),
            spare_miniatures: Spares::default(),
            spare_references: Spares::default(),
            spare_packed: Spares::default(),
            spare_results: Spares::default(),
            expectations: Expectations::new(sizes),
            in_flight: VecDeque::new(),
            gives_decoded: false,
            stopwatch: None,
        })
    }

    /// Has every picture decoded and read back, so that a test can compare it with a decoder's.
    pub fn giving_decoded(self) -> Self {
        Self { gives_decoded: true, ..self }
    }

    /// Has each kernel timed, which makes each batch wait for the last.
    pub fn timed(self) -> Self {
        Self { stopwatch: Some(Stopwatch::new(&self.gpu)), ..self }
    }

    /// Each kernel's name and time so far, if it is [`timed`](Self::timed).
    pub fn kernel_times(&self) -> Vec<(&'static str, Duration)> {
        self.stopwatch.as_ref().map(Stopwatch::totals).unwrap_or_default()
    }

    /// Gives the next so many frames their buffers, and returns their numbers.
    fn admit(&mut self, count: usize) -> Result<Range<u64>> {
        let numbers = self.imported..self.imported + count as u64;
        self.imported = numbers.end;
        for number in numbers.clone() {
            self.frames
                .insert(number, self.spare_frames.take_or(|| Frame::new(&self.gpu, self.sizes))?);
            self.miniatures.insert(
                number,
                self.spare_miniatures.take_or(|| Miniatures::new(&self.gpu, self.sizes))?,
            );
        }
        Ok(numbers)
    }

    /// The lookahead's work on a `batch` whose imports have these `numbers`. Its large stages are cut up, so that
    /// they fill the GPU beside the coding of a P picture, which alone leaves most of it idle.
    fn look_ahead(&self, batch: &Batch<GpuPixels>, numbers: Range<u64>) -> Vec<Stage> {
        let dispatcher = &self.dispatcher;
        let mut imports = Stage::new();
        let mut searches = Stage::new();
        for (number, input) in numbers.zip(&batch.imports) {
            let frame = &self.frames[&number];
            let small = &self.miniatures[&number];
            let before = &self.miniatures[&number.saturating_sub(1)];
            imports.push(dispatcher.import(input.buffer(), frame, small));
            searches.extend([
                dispatcher.coarse(small, [Some(before), None], NEAR_REACH),
                dispatcher.halve(frame, small),
            ]);
        }
        let mut estimates = Stage::new();
        for picture in &batch.estimates {
            let small = &self.miniatures[&picture.frame];
            let references = picture.references.map(|number| Some(&self.miniatures[&number?]));
            if picture.lists() > 0 {
                searches.push(dispatcher.coarse(small, references, reach(picture)));
            }
            let mut estimate = dispatcher.estimate(&self.frames[&picture.frame], small, references);
            estimate.parameters.set_weight(picture.weight);
            estimates.push(estimate);
        }

        let mut stages = vec![imports];
        stages.extend(searches.chunks(3).chain(estimates.chunks(1)).map(<[_]>::to_vec));
        let is_in_window = |frame: &u64| batch.window.iter().any(|picture| picture.frame == *frame);
        for (position, picture) in batch.window.iter().enumerate().rev() {
            let ancestors =
                picture.references.map(|number| Some(&self.frames[&number.filter(is_in_window)?]));
            let mut dispatch =
                dispatcher.tree(&self.frames[&picture.frame], ancestors, &self.totals);
            dispatch.parameters.position = position as u32;
            dispatch.parameters.is_settled = (position < batch.settled).into();
            stages.push(vec![dispatch]);
        }
        stages
    }

    /// The work on `codings`, and the buffer that each is packed into.
    fn code(&mut self, codings: &[Coding]) -> Result<(Vec<Stage>, Vec<Buffer>)> {
        let mut packed = Vec::new();
        for Coding { picture, .. } in codings {
            packed
                .push(self.spare_packed.take_or(|| {
                    storage(&self.gpu, "a packed picture", self.sizes.packed::<S>())
                })?);
            if (picture.is_reference || self.gives_decoded)
                && !self.references.contains_key(&picture.frame)
            {
                let buffer = self.spare_references.take_or(|| {
                    storage(&self.gpu, "a reference picture", S::reference_bytes(self.sizes))
                })?;
                self.references.insert(picture.frame, buffer);
            }
        }

        let mut stages = Vec::new();
        for wave in waves(codings, S::batch(&self.format)) {
            while self.workspaces.len() < wave.len() {
                self.workspaces.push(S::workspace(&self.gpu, self.sizes)?);
            }
            let sequence = |(&index, workspace): (&usize, &S::Workspace)| {
                let picture = codings[index].picture;
                let buffers = CodingBuffers {
                    frame: &self.frames[&picture.frame],
                    references: picture.references.map(|number| Some(&self.references[&number?])),
                    workspace,
                    packed: &packed[index],
                    decoded: self.references.get(&picture.frame),
                };
                self.stages_of(&codings[index], &buffers)
            };
            stages.extend(side_by_side(wave.iter().zip(&self.workspaces).map(sequence)));
        }
        Ok((stages, packed))
    }

    /// The work on one `coding`, with a stage for each dispatch.
    fn stages_of(&self, coding: &Coding, buffers: &CodingBuffers<S::Workspace>) -> Vec<Stage> {
        let mut dispatches = S::dispatches(&self.dispatcher, coding, buffers);
        for Dispatch { parameters, .. } in &mut dispatches {
            parameters.lists = lists(buffers.references);
            parameters.distances = coding.picture.distances();
            parameters.set_weight(coding.picture.weight);
            parameters.qp = coding.qp;
            parameters.damping = coding.damping();
            parameters.is_decoded = (buffers.decoded.is_some() || coding.intra_rounds > 0).into();
        }
        dispatches.into_iter().map(|dispatch| vec![dispatch]).collect()
    }

    /// Records all of a `batch`, and says where its results will be.
    fn record(&mut self, batch: &Batch<GpuPixels>, recording: &mut Recording) -> Result<Contents> {
        let numbers = self.admit(batch.imports.len())?;
        let (coding, packed) = self.code(&batch.codings)?;
        for stage in side_by_side([coding, self.look_ahead(batch, numbers.clone())]) {
            recording.add(stage);
        }

        let matches = numbers
            .map(|number| recording.fetch(&self.miniatures[&number].matches, self.sizes.matches()))
            .collect();
        let totals = recording.fetch(&self.totals, batch.window.len() * size_of::<Totals>());
        let mut pictures = Vec::new();
        for (&Coding { picture, .. }, packed) in batch.codings.iter().zip(packed) {
            let fetched = recording.fetch(&packed, self.expectations.bytes::<S>(&picture));
            let decoded = self.gives_decoded.then(|| {
                recording.fetch(&self.references[&picture.frame], S::reference_bytes(self.sizes))
            });
            pictures.push(PackedPicture { picture, packed, fetched, decoded });
        }

        // No later picture is searched for in a frame before the latest that has been.
        let latest = batch.estimates.iter().map(|picture| picture.frame).max();
        self.spare_miniatures.take_from(&mut self.miniatures, |frame| Some(frame) < latest);
        Ok(Contents { matches, pictures, totals })
    }

    /// Writes a batch's `parameters`, which takes effect after all that has been submitted.
    fn set_up(&mut self, parameters: &[u8]) -> Result<wgpu::BindGroup> {
        let (buffer, group) = match self.setup.take() {
            Some((buffer, group)) if buffer.size() >= parameters.len() as u64 => (buffer, group),
            _ => {
                let bytes = 2 * parameters.len() + recording::PARAMETERS_PITCH;
                let buffer = self.gpu.buffer(
                    "the kernels' parameters",
                    bytes,
                    Usage::UNIFORM | Usage::COPY_DST,
                )?;
                let one = wgpu::BufferBinding {
                    buffer: &buffer,
                    offset: 0,
                    size: wgpu::BufferSize::new(size_of::<Parameters>() as u64),
                };
                let resources =
                    [wgpu::BindingResource::Buffer(one), self.tables.as_entire_binding()];
                let group = bind(self.gpu.device(), &self.dispatcher.setup_layout, resources);
                (buffer, group)
            }
        };
        self.gpu.queue().write_buffer(&buffer, 0, parameters);
        self.setup = Some((buffer, group.clone()));
        Ok(group)
    }

    fn results_buffer(&mut self, bytes: usize) -> Result<Buffer> {
        let make = || readable(&self.gpu, (bytes + bytes / 4 + 1).next_multiple_of(1 << 16));
        let spare = self.spare_results.take_or(make)?;
        if spare.size() >= bytes as u64 { Ok(spare) } else { make() }
    }
}

/// The `codings` by their indices, in sets of which each depends only on earlier sets. The pictures of a set are coded side
/// by side.
fn waves(codings: &[Coding], most_at_once: usize) -> Vec<Vec<usize>> {
    let mut waves: Vec<Vec<usize>> = Vec::new();
    for (index, coding) in codings.iter().enumerate() {
        let is_needed = |other: &usize| {
            coding.picture.references.contains(&Some(codings[*other].picture.frame))
        };
        let earliest =
            waves.iter().rposition(|wave| wave.iter().any(is_needed)).map_or(0, |wave| wave + 1);
        match waves[earliest..].iter_mut().find(|wave| wave.len() < most_at_once) {
            Some(wave) => wave.push(index),
            None => waves.push(vec![index]),
        }
    }
    waves
}

impl<S: KernelCoder> Backend for GpuBackend<S> {
    type Standard = S;
    type Input = GpuPixels;

    fn submit(&mut self, batch: Batch<GpuPixels>) -> Result<()> {
        let mut recording = Recording::default();
        recording.keeps_kernels_apart = self.stopwatch.is_some();
        let contents = self.record(&batch, &mut recording)?;

        let setup = self.set_up(&recording.parameters())?;
        let results = self.results_buffer(recording.result_bytes)?;
        let mut commands = self.gpu.encoder();
        commands.clear_buffer(&self.totals, 0, None);
        let times = self.stopwatch.as_ref().map(|stopwatch| &stopwatch.times);
        recording.encode(&mut commands, &setup, &results, times);
        let ticket = self.gpu.submit_ticket(commands, &batch.imports.iter().collect::<Vec<_>>())?;

        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.count(&self.gpu, &recording.passes())?;
        }
        self.in_flight.push_back(InFlight { ticket, results, contents });
        Ok(())
    }

    fn collect(&mut self) -> Result<Outcome<S>> {
        let batch = self.in_flight.pop_front().expect("each batch is collected once");
        let outcome = batch.collect(&self.gpu, &self.format, &mut self.expectations)?;
        self.spare_results.give([batch.results]);
        self.spare_packed.give(batch.contents.pictures.into_iter().map(|picture| picture.packed));
        Ok(outcome)
    }

    fn release(&mut self, needs: &Needs) {
        self.spare_frames.take_from(&mut self.frames, |frame| !needs.has_source(frame));
        self.spare_references.take_from(&mut self.references, |frame| !needs.has_reference(frame));
    }
}
