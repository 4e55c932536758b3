//! Recording work for a [`Gpu`](crate::Gpu).

use std::ops::{Deref, DerefMut};

/// wgpu's command encoder, whose compute passes leave a mark where the driver would not report their failure.
pub struct Commands {
    pub(crate) encoder: wgpu::CommandEncoder,
    pub(crate) counter: Option<PassCounter>,
    pub(crate) slices: Option<Slices>,
}

/// The earlier parts of commands that are submitted one compute pass at a time, so that a headset's views get between them.
pub(crate) struct Slices {
    device: wgpu::Device,
    /// Whether the encoder that is being filled has its pass.
    has_pass: bool,
    finished: Vec<wgpu::CommandEncoder>,
}

impl Slices {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), has_pass: false, finished: Vec::new() }
    }
}

impl Commands {
    /// Starts a pass, which ends when it is dropped.
    pub fn begin_compute_pass(
        &mut self,
        descriptor: &wgpu::ComputePassDescriptor,
    ) -> ComputePass<'_> {
        if let Some(slices) = &mut self.slices
            && std::mem::replace(&mut slices.has_pass, true)
        {
            let next = slices.device.create_command_encoder(&Default::default());
            slices.finished.push(std::mem::replace(&mut self.encoder, next));
        }
        let pass = self.encoder.begin_compute_pass(descriptor);
        ComputePass { pass, counter: self.counter.as_mut() }
    }

    /// Takes out the slices that must be submitted before the rest, in their order.
    pub(crate) fn take_earlier_slices(&mut self) -> Vec<Self> {
        let finished = self.slices.take().map(|slices| slices.finished).unwrap_or_default();
        finished.into_iter().map(|encoder| Self { encoder, counter: None, slices: None }).collect()
    }
}

impl Deref for Commands {
    type Target = wgpu::CommandEncoder;

    fn deref(&self) -> &Self::Target {
        &self.encoder
    }
}

impl DerefMut for Commands {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.encoder
    }
}

/// wgpu's compute pass, as part of [`Commands`].
pub struct ComputePass<'a> {
    pass: wgpu::ComputePass<'a>,
    counter: Option<&'a mut PassCounter>,
}

impl<'a> Deref for ComputePass<'a> {
    type Target = wgpu::ComputePass<'a>;

    fn deref(&self) -> &Self::Target {
        &self.pass
    }
}

impl DerefMut for ComputePass<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.pass
    }
}

impl Drop for ComputePass<'_> {
    fn drop(&mut self) {
        if let Some(counter) = &mut self.counter {
            counter.count(&mut self.pass);
        }
    }
}

/// Counts the compute passes of one [`Commands`], on the host and on the GPU.
pub(crate) struct PassCounter {
    pub pipeline: wgpu::ComputePipeline,
    pub bindings: wgpu::BindGroup,
    pub passes_run: wgpu::Buffer,
    pub passes_recorded: u32,
}

impl PassCounter {
    /// Adds the last dispatch of a pass.
    pub fn count(&mut self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.passes_recorded += 1;
    }
}

#[cfg(test)]
mod tests {
    use crate::{Scope, survey};
    use wgpu::BufferUsages as Usage;

    #[test]
    fn commands_are_cut_before_each_later_pass_only_beside_a_headset_and_keep_their_order() {
        let cards = survey(Scope { cuda: false, kernels: true });
        let gpu = cards.iter().find_map(|card| card.open().ok()).expect("lavapipe is installed");
        for (is_beside_headset, earlier_slices) in [(false, 0), (true, 2)] {
            gpu.ask_for_short_slices(is_beside_headset);
            let first = gpu.upload("first", &[7; 16], Usage::COPY_SRC).unwrap();
            let between = gpu.buffer("between", 16, Usage::COPY_SRC | Usage::COPY_DST).unwrap();
            let last = gpu.buffer("last", 16, Usage::MAP_READ | Usage::COPY_DST).unwrap();

            let mut commands = gpu.encoder();
            commands.copy_buffer_to_buffer(&first, 0, &between, 0, 16);
            for _ in 0..3 {
                drop(commands.begin_compute_pass(&Default::default()));
            }
            commands.copy_buffer_to_buffer(&between, 0, &last, 0, 16);
            assert_eq!(
                commands.slices.as_ref().map_or(0, |slices| slices.finished.len()),
                earlier_slices
            );

            gpu.submit_ticket(commands, &[]).unwrap().wait().unwrap();
            gpu.map(&last, wgpu::MapMode::Read).unwrap();
            assert_eq!(*last.get_mapped_range(..).unwrap(), [7; 16]);
        }
    }
}
