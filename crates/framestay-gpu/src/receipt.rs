//! Proof that a submission has run.
//!
//! Metal aborts a command buffer after a timeout, a page fault or a lack of memory, and wgpu takes that for success.
//! The frames' slots would then still hold earlier pictures. wgpu makes a command buffer of each pass, and of the
//! copies between passes, so each of those ends by writing a mark into a receipt, which is read after a wait.

use crate::commands::PassCounter;
use crate::{Commands, KernelSource, Result, bind_buffers, failed};
use parking_lot::Mutex;
use std::collections::VecDeque;
use wgpu::BufferUsages as Usage;

const WORD: u64 = 4;

/// A receipt's words: a one from the copies before the work, from those that end it and from those after it, and
/// then the number of compute passes that have run.
type Marks = [u32; 4];

/// The marks of one submission, and what they should be.
pub struct Receipt {
    marks: wgpu::Buffer,
    expected: Marks,
}

impl Receipt {
    /// Whether all of the submission ran. The submission must be over, and `map` makes a buffer readable.
    pub fn is_whole(&self, map: impl FnOnce(&wgpu::Buffer) -> Result<()>) -> Result<bool> {
        map(&self.marks)?;
        let marks = self.marks.get_mapped_range(..).map_err(failed("reading a receipt"))?;
        Ok(*marks == *bytemuck::bytes_of(&self.expected))
    }
}

/// The receipts of one device.
pub struct Receipts {
    pipeline: wgpu::ComputePipeline,
    /// A word that holds the number one.
    one: wgpu::Buffer,
    /// In the order of submission, each with the number of its batch.
    unread: Mutex<VecDeque<(u64, Receipt)>>,
}

impl Receipts {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let source = KernelSource::new("counting a pass", include_str!("receipt.wgsl"));
        let pipeline = source.compile(device);
        let one = zeros(device, WORD, Usage::COPY_SRC | Usage::COPY_DST);
        queue.write_buffer(&one, 0, bytemuck::bytes_of(&1u32));
        Self { pipeline, one, unread: Mutex::default() }
    }

    pub fn counter(&self, device: &wgpu::Device) -> PassCounter {
        let passes_run = zeros(device, WORD, Usage::STORAGE | Usage::COPY_SRC);
        let bindings = bind_buffers(device, &self.pipeline, 0, &[&passes_run]);
        PassCounter { pipeline: self.pipeline.clone(), bindings, passes_run, passes_recorded: 0 }
    }

    /// Ends the three parts of a submission with their marks.
    pub fn issue(
        &self,
        device: &wgpu::Device,
        before: &mut wgpu::CommandEncoder,
        work: &mut Commands,
        after: &mut wgpu::CommandEncoder,
    ) -> Receipt {
        let marks = zeros(device, size_of::<Marks>() as u64, Usage::MAP_READ | Usage::COPY_DST);
        before.copy_buffer_to_buffer(&self.one, 0, &marks, 0, WORD);
        work.copy_buffer_to_buffer(&self.one, 0, &marks, WORD, WORD);
        after.copy_buffer_to_buffer(&self.one, 0, &marks, 2 * WORD, WORD);

        let mut passes = 0;
        if let Some(counter) = &work.counter {
            after.copy_buffer_to_buffer(&counter.passes_run, 0, &marks, 3 * WORD, WORD);
            passes = counter.passes_recorded;
        }
        Receipt { marks, expected: [1, 1, 1, passes] }
    }

    /// Keeps the receipts of a batch that has been submitted.
    pub fn file(&self, batch: u64, receipts: Vec<Receipt>) {
        self.unread.lock().extend(receipts.into_iter().map(|receipt| (batch, receipt)));
    }

    pub fn unread(&self) -> usize {
        self.unread.lock().len()
    }

    /// Has `judge` read the receipts up to `batch`, which must be over.
    pub fn read_through(&self, batch: u64, judge: impl Fn(Receipt)) {
        // The lock is held until the verdict, so that no other thread passes a receipt that is being read.
        let mut unread = self.unread.lock();
        let count = unread.partition_point(|(number, _)| *number <= batch);
        for (_, receipt) in unread.drain(..count) {
            judge(receipt);
        }
    }
}

fn zeros(device: &wgpu::Device, size: u64, usage: Usage) -> wgpu::Buffer {
    let label = Some("a submission's marks");
    device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::queue::Opened;
    use crate::{Card, Gpu, Scope, survey};

    fn open() -> Gpu {
        let cards = survey(Scope { cuda: false, kernels: true });
        let adapter = cards.iter().find_map(Card::adapter).expect("lavapipe is installed");
        let open = |descriptor: &wgpu::DeviceDescriptor| Opened::plainly(adapter, descriptor);
        Gpu::open_by(adapter, None, true, open).unwrap()
    }

    fn two_passes(gpu: &Gpu) -> Commands {
        let mut commands = gpu.encoder();
        for _ in 0..2 {
            drop(commands.begin_compute_pass(&Default::default()));
        }
        commands
    }

    #[test]
    fn a_pass_that_did_not_run_fails_the_wait_for_any_later_work() {
        let gpu = open();
        gpu.submit_ticket(two_passes(&gpu), &[]).unwrap().wait().unwrap();
        assert!(!gpu.is_lost());

        // A pass that is recorded for another encoder, which is never submitted, stands in for an aborted one.
        let mut aborted = two_passes(&gpu);
        let mut elsewhere = gpu.device().create_command_encoder(&Default::default());
        let counter = aborted.counter.as_mut().unwrap();
        counter.count(&mut elsewhere.begin_compute_pass(&Default::default()));
        gpu.submit(aborted, &[]).unwrap();

        let later = gpu.submit_ticket(two_passes(&gpu), &[]).unwrap();
        assert!(later.wait().unwrap_err().to_string().contains("aborted"));
        assert!(gpu.is_lost());
    }

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all(
            "src",
            &[include_str!("receipt.wgsl"), include_str!("surface/repitch.wgsl")],
            &[],
        );
    }
}
