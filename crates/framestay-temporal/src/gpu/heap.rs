//! The heap of one filter for one geometry, and the steps that several filters take. `heap.wgsl` has the same structs.

use super::kernels::{Kernel, Kernels};
use crate::geometry::{Geometry, cells, measuring_step, search_passes};
use crate::tuning::{FINEST, REACH};
use bytemuck::{Pod, Zeroable};
use framestay_core::size::Size;
use framestay_gpu::{Error, Result, bind};
use wgpu::BufferUsages;

/// A pyramid of the largest picture has fewer levels.
const MOST_LEVELS: usize = 12;

/// Bytes from one step to the next: the largest alignment that a device may ask of a binding.
const STEP_STRIDE: usize = 256;

/// The workgroup of the kernels that have an invocation for each sample or word, and of those for each cell.
pub const SAMPLES: [u32; 2] = [32, 8];
pub const CELLS: [u32; 2] = [8, 8];

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Grid {
    size: [u32; 2],
    start: u32,
    _padding: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Component {
    image: Grid,
    subsampling: [u32; 2],
    row: u32,
    pitch: u32,
    first: u32,
    step: u32,
    measuring_step: u32,
    _padding: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Plan {
    levels: [Grid; MOST_LEVELS],
    components: [Component; 3],
    bits: u32,
    shift: u32,
    top: f32,
    unit: f32,
    result: u32,
    flows: u32,
    flow_length: u32,
    rest: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    pub level: u32,
    pub last_level: u32,
    pub is_first: u32,
    pub side: u32,
    pub corner: [i32; 2],
    pub mask_size: [u32; 2],
    pub pitch: u32,
    pub source: u32,
    pub target: u32,
    pub deviation: f32,
    pub direction: [i32; 2],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Moment {
    pub pairs: [[u32; 4]; 2 * REACH],
    pub count: u32,
    pub picture: u32,
    pub phase: f32,
    pub strength: f32,
}

/// One kernel's run, with the place of its step.
#[derive(Clone, Copy)]
pub struct Dispatch {
    kernel: Kernel,
    step: u32,
    workgroups: [u32; 3],
}

/// What a filter needs room for.
pub struct Needs {
    pub pictures: u32,
    pub flows: u32,
    /// The floats and the counters for its own use.
    pub floats: u64,
    pub counters: u32,
}

/// Collects the steps of a filter's dispatches.
pub struct Steps {
    pub geometry: Geometry,
    bytes: Vec<u8>,
}

impl Steps {
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, bytes: Vec::new() }
    }

    /// A dispatch of so many `layers` of `size` invocations, in workgroups of the shape `workgroup`.
    pub fn add(
        &mut self,
        kernel: Kernel,
        step: Step,
        size: Size,
        workgroup: [u32; 2],
        layers: u32,
    ) -> Dispatch {
        let place = self.bytes.len();
        self.bytes.extend(bytemuck::bytes_of(&step));
        self.bytes.resize(place + STEP_STRIDE, 0);
        let workgroups =
            [size.width.div_ceil(workgroup[0]), size.height.div_ceil(workgroup[1]), layers];
        Dispatch { kernel, step: place as u32, workgroups }
    }

    /// From a frame to the moment's picture.
    pub fn unpacking(&mut self) -> Dispatch {
        self.add(Kernel::Unpack, Step::default(), self.geometry.levels()[0], SAMPLES, 3)
    }

    /// The same, with its pyramid.
    pub fn loading(&mut self) -> Vec<Dispatch> {
        let levels = self.geometry.levels();
        let mut dispatches = vec![self.unpacking()];
        for (level, &size) in (0..).zip(&levels).skip(1) {
            dispatches.push(self.add(
                Kernel::Halve,
                Step { level, ..Step::default() },
                size,
                SAMPLES,
                1,
            ));
        }
        dispatches
    }

    /// The search for up to so many `flows`. Its passes take turns at two sides, and the last writes the first.
    pub fn searching(&mut self, passes: usize, flows: u32) -> Vec<Dispatch> {
        let levels = self.geometry.levels();
        let passes: Vec<_> = search_passes(levels.len(), passes).collect();
        let pass = |index: usize| {
            let step = Step {
                level: passes[index] as u32,
                last_level: passes[index.saturating_sub(1)] as u32,
                is_first: (index == 0).into(),
                side: (passes.len() - 1 - index) as u32 % 2,
                ..Step::default()
            };
            self.add(Kernel::Search, step, cells(levels[passes[index]]), CELLS, flows)
        };
        (0..passes.len()).map(pass).collect()
    }

    /// From the moment's picture to a frame.
    pub fn packing(&mut self) -> Dispatch {
        let layout = self.geometry.format.layout();
        let planes = layout.planes();
        let words = planes.iter().map(|plane| plane.row_bytes.div_ceil(4)).max().unwrap_or(0);
        let size = Size::new(words as u32, self.geometry.levels()[0].height);
        self.add(Kernel::Pack, Step::default(), size, SAMPLES, planes.len() as u32)
    }
}

pub struct Heap {
    kernels: Kernels,
    bindings: wgpu::BindGroup,
    /// The floats of one picture with its pyramid.
    picture_length: u32,
    /// The start of the picture that a filter makes.
    pub result: u32,
}

impl Heap {
    pub fn new(kernels: &Kernels, Steps { geometry, bytes }: Steps, needs: Needs) -> Result<Self> {
        let gpu = &kernels.gpu;
        let (mut plan, picture_length) = plan_picture(geometry);
        let flow_length = 2 * cells(geometry.levels()[FINEST as usize]).area();
        let result = u64::from(needs.pictures) * u64::from(picture_length);
        let flows = result + u64::from(picture_length);
        let rest = flows + 2 * u64::from(needs.flows) * flow_length;
        let length = rest + needs.floats;
        if 4 * length > gpu.device().limits().max_storage_buffer_binding_size {
            return Err(Error::Device(format!(
                "pictures of {} are too large for this GPU to keep several of them",
                geometry.format.size
            )));
        }
        plan.result = result as u32;
        plan.flows = flows as u32;
        plan.flow_length = flow_length as u32;
        plan.rest = rest as u32;

        let table =
            gpu.upload("a heap's plan", bytemuck::bytes_of(&plan), BufferUsages::UNIFORM)?;
        let steps = gpu.upload("a filter's steps", &bytes, BufferUsages::UNIFORM)?;
        let heap = gpu.buffer("pictures in motion", 4 * length as usize, BufferUsages::STORAGE)?;
        let counters =
            gpu.buffer("a filter's counters", 4 * needs.counters as usize, BufferUsages::STORAGE)?;
        let step = wgpu::BufferBinding {
            buffer: &steps,
            offset: 0,
            size: wgpu::BufferSize::new(STEP_STRIDE as u64),
        };
        let resources = [
            table.as_entire_binding(),
            wgpu::BindingResource::Buffer(step),
            heap.as_entire_binding(),
            counters.as_entire_binding(),
        ];
        let bindings = bind(gpu.device(), &kernels.groups[0], resources);
        Ok(Self { kernels: kernels.clone(), bindings, picture_length, result: plan.result })
    }

    /// The start of the picture in this `slot`.
    pub fn picture(&self, slot: usize) -> u32 {
        slot as u32 * self.picture_length
    }

    /// Records `dispatches` that read or write this `frame`.
    pub fn record(
        &self,
        pass: &mut wgpu::ComputePass,
        dispatches: &[Dispatch],
        moment: &Moment,
        frame: &wgpu::Buffer,
    ) -> Result<()> {
        let gpu = &self.kernels.gpu;
        let moment =
            gpu.upload("a frame's neighbours", bytemuck::bytes_of(moment), BufferUsages::UNIFORM)?;
        let resources = [moment.as_entire_binding(), frame.as_entire_binding()];
        pass.set_bind_group(1, &bind(gpu.device(), &self.kernels.groups[1], resources), &[]);
        for &Dispatch { kernel, step, workgroups: [across, down, layers] } in dispatches {
            pass.set_pipeline(self.kernels.get(kernel));
            pass.set_bind_group(0, &self.bindings, &[step]);
            pass.dispatch_workgroups(across, down, layers);
        }
        Ok(())
    }
}

/// Lays out one picture, and gives its length too.
fn plan_picture(geometry: Geometry) -> (Plan, u32) {
    let pixel = geometry.format.pixel;
    let layout = geometry.format.layout();
    let mut length = 0;
    let mut place = |size: Size| {
        let grid = Grid { size: [size.width, size.height], start: length, ..Grid::default() };
        length += size.area() as u32;
        grid
    };

    let components = geometry.components().map(|component| {
        let plane = layout.planes()[component.plane];
        let pitch = plane.pitch as u32 / 4;
        Component {
            image: place(component.size),
            subsampling: [component.subsampling.width, component.subsampling.height],
            row: plane.offset as u32 / 4 + geometry.rows.first * pitch,
            pitch: geometry.rows.step * pitch,
            first: component.first,
            step: component.step,
            measuring_step: measuring_step(component.size),
            ..Component::default()
        }
    });
    let mut levels = [components[0].image; MOST_LEVELS];
    for (level, size) in levels.iter_mut().zip(geometry.levels()).skip(1) {
        *level = place(size);
    }
    let bits = 8 * pixel.sample_bytes() as u32;
    let top = pixel.max_value() as f32;
    (
        Plan {
            levels,
            components,
            bits,
            shift: pixel.shift(),
            top,
            unit: geometry.unit(),
            ..Plan::default()
        },
        length,
    )
}
