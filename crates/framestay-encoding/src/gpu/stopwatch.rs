//! Each kernel's time on the GPU's own clock, for benchmarks.

use super::read_back::{read, readable};
use crate::Result;
use framestay_gpu::Gpu;
use std::collections::BTreeMap;
use std::time::Duration;

/// Adds up the times of passes that have one kernel each.
pub struct Stopwatch {
    pub times: wgpu::QuerySet,
    totals: BTreeMap<&'static str, Duration>,
}

impl Stopwatch {
    pub fn new(gpu: &Gpu) -> Self {
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: wgpu::QUERY_SET_MAX_QUERIES,
        };
        Self { times: gpu.device().create_query_set(&descriptor), totals: BTreeMap::new() }
    }

    /// Waits for the `passes` that have just been submitted, and counts them.
    pub fn count(&mut self, gpu: &Gpu, passes: &[&'static str]) -> Result<()> {
        if passes.is_empty() {
            return Ok(());
        }
        let bytes = passes.len() * size_of::<[u64; 2]>();
        let resolved = gpu.buffer(
            "times",
            bytes,
            wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
        )?;
        let fetched = readable(gpu, bytes)?;
        let mut commands = gpu.encoder();
        commands.resolve_query_set(&self.times, 0..2 * passes.len() as u32, &resolved, 0);
        commands.copy_buffer_to_buffer(&resolved, 0, &fetched, 0, None);
        gpu.submit_ticket(commands, &[])?.wait()?;

        let ticks: Vec<[u64; 2]> =
            read(gpu, &fetched, |bytes| bytemuck::cast_slice(bytes).to_vec())?;
        for (&kernel, [start, end]) in passes.iter().zip(ticks) {
            *self.totals.entry(kernel).or_default() += gpu.time_of(end.saturating_sub(start));
        }
        Ok(())
    }

    /// Each kernel's name and time so far.
    pub fn totals(&self) -> Vec<(&'static str, Duration)> {
        self.totals.iter().map(|(&kernel, &time)| (kernel, time)).collect()
    }
}
