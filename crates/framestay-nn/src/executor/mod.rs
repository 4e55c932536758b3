//! The built-in executor: a network as compute kernels that are written for it, on any GPU.

mod convolution;
mod cooperative;
mod memory;
mod program;
mod schedule;
mod writer;

use crate::device::Dispatch;
use crate::{Device, Error, MustStop, Pass, Result, ends};
use framestay_interop::{GpuPixels, Ticket};
use program::Program;

/// The multiplications after which a submission is ended. A slow GPU must not fall behind by more than anyone
/// waits, nor miss a call to stop.
const WORK_IN_SUBMISSION: u64 = 1_000_000_000_000;
const WORK_IN_SUBMISSION_IN_SOFTWARE: u64 = 1_000_000_000;

struct Step {
    dispatch: Dispatch,
    touches_canvas: bool,
    work: u64,
}

/// Runs one pass on canvases in GPU memory.
pub struct Executor {
    device: Device,
    /// The last writes the target. So many at the start run only for the first tile, and see the whole frame.
    steps: Vec<Step>,
    prelude: usize,
    tiles: Vec<wgpu::Buffer>,
    last_submission: Option<Ticket>,
}

impl Executor {
    /// Compiles the model for the pass's size, and sets its memory aside.
    pub fn new(device: &Device, pass: &Pass) -> Result<Self> {
        let program = Program::new(device, pass)?;
        let Program { tiling, network, schedule, memory, .. } = &program;
        tracing::debug!(
            "a model takes {} tiles of {:?}, and {} MiB",
            tiling.tiles.len(),
            tiling.sides,
            memory.bytes >> 20
        );

        let tensors = device.gpu.buffer(
            "a model's tensors",
            memory.bytes as usize,
            wgpu::BufferUsages::STORAGE,
        )?;
        let kernels = program.kernels(device, pass);
        let dispatches =
            device.prepare(&kernels.iter().map(|kernel| (kernel, &tensors)).collect::<Vec<_>>())?;
        let step = |(index, dispatch): (usize, Dispatch)| Step {
            dispatch,
            touches_canvas: kernels[index].touches_canvas,
            work: schedule.kernels.get(index).map_or(0, |members| network.work_of(members[0])),
        };
        Ok(Self {
            device: device.clone(),
            steps: dispatches.into_iter().enumerate().map(step).collect(),
            prelude: schedule.prelude(network),
            tiles: ends::upload_tiles(device, tiling)?,
            last_submission: None,
        })
    }

    /// How many tiles a frame is cut into.
    pub fn tiles(&self) -> usize {
        self.tiles.len()
    }

    /// How many kernels run for each.
    pub fn kernels(&self) -> usize {
        self.steps.len() - self.prelude
    }

    /// Submits the work on one frame.
    pub fn run(
        &mut self,
        source: &mut GpuPixels,
        target: &mut GpuPixels,
        must_stop: MustStop,
    ) -> Result<()> {
        let Self { device, steps, prelude, tiles, last_submission } = self;
        let limit = if device.abilities.is_software {
            WORK_IN_SUBMISSION_IN_SOFTWARE
        } else {
            WORK_IN_SUBMISSION
        };
        let all = tiles.iter().enumerate().flat_map(|(number, tile)| {
            (if number == 0 { 0 } else { *prelude }..steps.len()).map(move |index| (tile, index))
        });

        let mut all = all.peekable();
        while all.peek().is_some() {
            let (mut commands, mut work) = (device.gpu.encoder(), 0);
            let mut pass = commands.begin_compute_pass(&Default::default());
            while let Some((tile, index)) = all.next_if(|_| work < limit) {
                let (step, canvas) =
                    (&steps[index], if index + 1 == steps.len() { &*target } else { &*source });
                step.dispatch.record(
                    &mut pass,
                    step.touches_canvas.then(|| device.bind(1, &[canvas.buffer(), tile])).as_ref(),
                );
                work += step.work;
            }
            drop(pass);

            // The wait is for the submission before this one, so that the GPU is never idle.
            let ticket = device.gpu.submit_ticket(commands, &mut [&mut *source, &mut *target])?;
            last_submission.replace(ticket).map(|earlier| earlier.wait()).transpose()?;
            if must_stop() {
                return Err(Error::Stopped);
            }
        }
        Ok(())
    }
}
