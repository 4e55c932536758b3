//! Timing a view on the GPU's own clock.

use crate::Result;
use framestay_gpu::{Commands, Gpu, failed};
use std::time::Duration;
use wgpu::BufferUsages;

/// Before the latch, after it, and after the view.
const STAMPS: u32 = 3;

/// How long the GPU took over one view, with any time that it spent on other work in between.
#[derive(Clone, Copy)]
pub struct GpuTime {
    pub whole: Duration,
    pub after_latch: Duration,
}

pub struct Stopwatch {
    gpu: Gpu,
    stamps: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    read_back: wgpu::Buffer,
}

impl Stopwatch {
    /// `None` if the GPU has no clock.
    pub fn new(gpu: &Gpu) -> Result<Option<Self>> {
        if !gpu.device().features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let label = "a view's timestamps";
        let descriptor = wgpu::QuerySetDescriptor {
            label: Some(label),
            ty: wgpu::QueryType::Timestamp,
            count: STAMPS,
        };
        let size = (STAMPS * wgpu::QUERY_SIZE) as usize;
        Ok(Some(Self {
            gpu: gpu.clone(),
            stamps: gpu.device().create_query_set(&descriptor),
            resolved: gpu.buffer(
                label,
                size,
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            )?,
            read_back: gpu.buffer(label, size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
        }))
    }

    /// The description of the latch's pass, which starts the stopwatch.
    pub fn latch_pass(&self) -> wgpu::ComputePassDescriptor<'_> {
        self.pass(Some(0), 1)
    }

    /// Records the end of the view.
    pub fn stop(&self, commands: &mut Commands) {
        drop(commands.begin_compute_pass(&self.pass(None, 2)));
        commands.resolve_query_set(&self.stamps, 0..STAMPS, &self.resolved, 0);
        commands.copy_buffer_to_buffer(&self.resolved, 0, &self.read_back, 0, None);
    }

    fn pass(&self, beginning: Option<u32>, end: u32) -> wgpu::ComputePassDescriptor<'_> {
        let writes = wgpu::ComputePassTimestampWrites {
            query_set: &self.stamps,
            beginning_of_pass_write_index: beginning,
            end_of_pass_write_index: Some(end),
        };
        wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) }
    }

    /// The times of the last view, once its commands have run.
    pub fn read(&self) -> Result<GpuTime> {
        self.gpu.map(&self.read_back, wgpu::MapMode::Read)?;
        let bytes = self.read_back.get_mapped_range(..).map_err(failed("reading timestamps"))?;
        let [begun, latched, ended]: [u64; STAMPS as usize] = bytemuck::pod_read_unaligned(&bytes);
        drop(bytes);
        self.read_back.unmap();
        Ok(GpuTime {
            whole: self.gpu.time_of(ended.saturating_sub(begun)),
            after_latch: self.gpu.time_of(ended.saturating_sub(latched)),
        })
    }
}
