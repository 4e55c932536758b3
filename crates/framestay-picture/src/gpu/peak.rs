//! The driver of `measure.wgsl`, `smooth.wgsl` and `mix.wgsl`, which give each frame its colour table.

use super::GpuError;
use super::builder::{Builder, Plane, Renewed, Step};
use super::kernels::Kernel;
use crate::RenderTables;
use crate::color_table::{Node, STEPS};
use crate::peak::{BINS, FRACTION_BITS, Meter, Window};
use crate::render_tables::ColorStep;
use framestay_core::pixel::subsampling;
use framestay_core::time::Timestamp;

/// `Parameters` in `measure.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Measuring {
    planes: [Plane; 3],
    to_bins: [[i32; 4]; 3],
    corner: [u32; 2],
    grid: [u32; 2],
    chroma_shift: [u32; 2],
    step: u32,
    fraction_bits: u32,
}

/// The bytes of `History` in `smooth.wgsl`.
const HISTORY_BYTES: u64 = 4 * (2 + 2 * BINS as u64);

pub struct Peak {
    /// The measuring of frames, unless each frame's metadata gives its peak.
    measurement: Option<Measurement>,
    stated: Renewed<u32>,
    mix: Step,
}

struct Measurement {
    window: Window,
    held: u32,
    measure: Step,
    smooth: Step,
    history: wgpu::Buffer,
}

/// The steps, if the peak changes, and the buffer in which a frame finds its colour table.
pub fn prepare(
    builder: &Builder,
    render_tables: &RenderTables,
) -> Result<(Option<Peak>, wgpu::Buffer), GpuError> {
    let ColorStep::Table(tables) = &render_tables.color else {
        return Ok((None, builder.buffer("no colour table", size_of::<Node>() as u64)?));
    };
    let layers: Vec<_> = (0..tables.layer_count()).map(|layer| tables.layer(layer)).collect();
    let stack = builder.table("the colour tables", &layers)?;
    if layers.len() == 1 {
        return Ok((None, stack));
    }

    let nodes = builder.buffer("a frame's colour table", size_of_val(layers[0]) as u64)?;
    let side = tables.side as u32;
    let last_layer = layers.len() as u32 - 1;
    let meter = render_tables.meter.as_ref();
    let peak = Peak {
        measurement: meter
            .map(|meter| Measurement::new(builder, render_tables, meter))
            .transpose()?,
        stated: Renewed::new("a frame's peak"),
        mix: builder.step(Kernel::Mix).with(
            [side, last_layer, STEPS],
            &[&stack, &nodes],
            [side * side, side],
        )?,
    };
    Ok((Some(peak), nodes))
}

impl Measurement {
    fn new(
        builder: &Builder,
        render_tables: &RenderTables,
        meter: &Meter,
    ) -> Result<Self, GpuError> {
        let histogram = builder.buffer("a histogram", 4 * BINS as u64)?;
        let heights = builder.table("a histogram's levels", &[&meter.heights])?;
        let history = builder.buffer("the peak's history", HISTORY_BYTES)?;
        let smoothing = [meter.below_peak, meter.bulk, meter.cut, meter.held];
        Ok(Self {
            window: Window::default(),
            held: meter.held,
            measure: builder.step(Kernel::Measure).with(
                measuring(render_tables, meter),
                &[&histogram],
                meter.grid,
            )?,
            smooth: builder.step(Kernel::Smooth).with(
                smoothing,
                &[&heights, &histogram, &history],
                [1, 1],
            )?,
            history,
        })
    }
}

fn measuring(render_tables: &RenderTables, meter: &Meter) -> Measuring {
    let source = render_tables.params.source;
    let shared = subsampling(source.pixel.chroma);
    Measuring {
        planes: Plane::of_components(source.size, source.pixel),
        to_bins: meter.to_bins,
        corner: meter.corner,
        grid: meter.grid,
        chroma_shift: [shared.width, shared.height].map(u32::ilog2),
        step: meter.step,
        fraction_bits: FRACTION_BITS,
    }
}

impl Peak {
    pub fn forget(&mut self) {
        if let Some(measurement) = &mut self.measurement {
            measurement.window = Window::default();
        }
    }

    /// Records the measuring of a `frame`, if frames are measured.
    pub fn measure(&mut self, pass: &mut wgpu::ComputePass, frame: &wgpu::Buffer, time: Timestamp) {
        if let Some(Measurement { window, held, measure, smooth, .. }) = &mut self.measurement {
            measure.record(pass, &[frame], &[]);
            smooth.record(pass, &[], &[window.admit(time, *held)]);
        }
    }

    /// Records the making of the colour table for the last frame that was measured, or else for the `stated` height.
    pub fn make_table(
        &mut self,
        builder: &Builder,
        pass: &mut wgpu::ComputePass,
        stated: Option<u32>,
    ) -> Result<(), GpuError> {
        let height = match &self.measurement {
            Some(measurement) => &measurement.history,
            None => self.stated.holding(builder, stated.unwrap_or(0))?,
        };
        self.mix.record(pass, &[height], &[]);
        Ok(())
    }
}
