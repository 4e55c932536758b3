//! Late latching: the host keeps writing poses into mapped memory, and the GPU picks one as it begins a view.
//!
//! One kernel copies the newest whole pose into an ordinary buffer, which all of the view's pixels then read. Its
//! sequence number comes back to the host, which so knows the very pose that was used.

use crate::{Error, Eye, Pose, Result};
use bytemuck::{Pod, Zeroable};
use framestay_core::sync::Mutex;
use framestay_gpu::{Commands, Gpu, KernelSource, MappedWords, failed};
use glam::Quat;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};
use std::time::Instant;
use wgpu::BufferUsages;

/// WGSL for a scene's shaders: `LatchedPose`, which [`Canvas::pose`](crate::Canvas::pose) holds, and `eye_direction`.
pub const POSE_WGSL: &str = include_str!("pose.wgsl");

const LATCH_WGSL: &str = include_str!("latch.wgsl");

/// Only one slot is written at a time, so the others are whole unless the kernel stalls for milliseconds.
const SLOTS: usize = 4;

const POSE_WORDS: usize = 32;
const SEQUENCE_WORD: usize = std::mem::offset_of!(EyeRecord, sequence) / 4;

/// `LatchedEye` in `pose.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EyeRecord {
    orientation: [f32; 4],
    tangents: [f32; 4],
    position: [f32; 3],
    fovea_radius: f32,
    fovea_centre: [f32; 2],
    sequence: u32,
    padding: u32,
}

fn words_of(pose: &Pose, sequence: u32) -> [u32; POSE_WORDS] {
    let record = |eye: Eye| {
        let fovea = pose.fovea(&eye);
        EyeRecord {
            orientation: eye.orientation.to_array(),
            tangents: eye.field_of_view.tangents().to_array(),
            position: eye.position.to_array(),
            fovea_radius: fovea.radius,
            fovea_centre: fovea.centre.to_array(),
            sequence,
            padding: 0,
        }
    };
    bytemuck::cast(pose.eyes.map(record))
}

/// A pose, and when the tracker was asked for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub pose: Pose,
    pub taken: Instant,
}

/// The host's side of the latch.
pub struct PoseRing {
    ring: MappedWords,
    /// The sample that was latched last and all later ones, by their sequence numbers. It is never empty.
    written: Mutex<Vec<(u32, Sample)>>,
}

impl PoseRing {
    /// Offers a sample to the next latch that runs, whether that has been submitted yet or not.
    pub fn write(&self, sample: Sample) {
        let mut written = self.written.lock();
        let (last, _) = written[written.len() - 1];
        let sequence = last.wrapping_add(1);
        written.push((sequence, sample));
        self.store(sequence, &words_of(&sample.pose, sequence));
    }

    /// Fills the slot of a sequence number, from its start, with tagged halves of `words`.
    fn store(&self, sequence: u32, words: &[u32]) {
        let slot = &self.ring.words()[sequence as usize % SLOTS * POSE_WORDS * 2..];
        let tag = sequence << 16;
        for (pair, word) in slot.chunks_exact(2).zip(words) {
            pair[0].store(tag | word & 0xffff, Ordering::Relaxed);
            pair[1].store(tag | word >> 16, Ordering::Relaxed);
        }
        // Mapped memory is often write-combined, and would otherwise hold the stores back.
        fence(Ordering::SeqCst);
    }

    /// The sample that the GPU has latched. Earlier ones can no longer be, and are forgotten.
    fn settle(&self, sequence: u32) -> Option<Sample> {
        let mut written = self.written.lock();
        let place = written.iter().position(|(known, _)| *known == sequence)?;
        written.drain(..place);
        Some(written[0].1)
    }
}

/// The GPU's side of the latch.
pub struct Latch {
    pub ring: Arc<PoseRing>,
    /// Holds a `LatchedPose`.
    pub pose: wgpu::Buffer,
    gpu: Gpu,
    kernel: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    read_back: wgpu::Buffer,
}

impl Latch {
    /// A latch that holds a pose which faces ahead.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let first = Sample { pose: Pose::facing(Quat::IDENTITY), taken: Instant::now() };
        let ring = MappedWords::new(gpu.device(), "the newest poses", SLOTS * POSE_WORDS * 2)?;
        let pose = gpu.upload(
            "the latched pose",
            bytemuck::bytes_of(&words_of(&first.pose, 0)),
            BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC,
        )?;
        let kernel = KernelSource::new("latch", LATCH_WGSL).compile(gpu.device());
        let bindings = ring.bind(gpu.device(), &kernel.get_bind_group_layout(0), &[&pose]);
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        Ok(Self {
            ring: Arc::new(PoseRing { ring, written: Mutex::new(vec![(0, first)]) }),
            read_back: gpu.buffer("the pose that was used", POSE_WORDS * 4, usage)?,
            gpu: gpu.clone(),
            pose,
            kernel,
            bindings,
        })
    }

    /// Records the latching. The passes that read the pose should follow at once.
    pub fn record(&self, commands: &mut Commands, pass: &wgpu::ComputePassDescriptor) {
        let mut pass = commands.begin_compute_pass(pass);
        pass.set_pipeline(&self.kernel);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }

    /// Records the copy that [`used`](Self::used) reads.
    pub fn record_read_back(&self, commands: &mut Commands) {
        commands.copy_buffer_to_buffer(&self.pose, 0, &self.read_back, 0, None);
    }

    /// The sample that was latched, once the commands have run.
    pub fn used(&self) -> Result<Sample> {
        self.gpu.map(&self.read_back, wgpu::MapMode::Read)?;
        let bytes = self.read_back.get_mapped_range(..).map_err(failed("reading a pose"))?;
        let words: [u32; POSE_WORDS] = bytemuck::pod_read_unaligned(&bytes);
        drop(bytes);
        self.read_back.unmap();

        let sequence = words[SEQUENCE_WORD];
        let sample = self.ring.settle(sequence);
        let sample = sample.filter(|sample| words_of(&sample.pose, sequence) == words);
        sample.ok_or_else(|| Error::Lost("the GPU latched a pose that was never written".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use framestay_gpu::{Scope, survey};
    use std::sync::atomic::AtomicBool;
    use std::thread;

    fn latch() -> Latch {
        Latch::new(&survey(Scope { cuda: false, kernels: true })[0].shared().unwrap()).unwrap()
    }

    fn sample(turn: u32) -> Sample {
        let orientation = Quat::from_scaled_axis(glam::Vec3::new(0.3, 1.0, 0.2) * turn as f32);
        Sample { pose: Pose::facing(orientation), taken: Instant::now() }
    }

    /// Fails if the GPU's copy differs in any bit from a pose that was written.
    fn run(latch: &Latch) -> Sample {
        let mut commands = latch.gpu.encoder();
        latch.record(&mut commands, &Default::default());
        latch.record_read_back(&mut commands);
        latch.gpu.submit_ticket(commands, &[]).unwrap().wait().unwrap();
        latch.used().unwrap()
    }

    #[test]
    fn the_newest_pose_is_latched_and_stays_until_there_is_a_newer() {
        let latch = latch();
        for count in 1..=2 * SLOTS as u32 {
            let samples: Vec<_> = (0..count).map(|turn| sample(100 * count + turn)).collect();
            for sample in &samples {
                latch.ring.write(*sample);
            }
            assert_eq!(Some(&run(&latch)), samples.last());
            assert_eq!(Some(&run(&latch)), samples.last());
        }
    }

    #[test]
    fn a_pose_that_is_half_written_is_passed_over_wherever_its_writing_stops() {
        let latch = latch();
        for stop in 0..POSE_WORDS {
            let whole = sample(stop as u32);
            latch.ring.write(whole);
            let next = latch.ring.written.lock().last().unwrap().0 + 1;
            latch.ring.store(next, &words_of(&sample(999).pose, next)[..stop]);
            assert_eq!(run(&latch), whole);
        }
    }

    #[test]
    fn no_pose_is_torn_by_a_writer_that_never_rests() {
        let latch = latch();
        let is_over = AtomicBool::new(false);
        thread::scope(|threads| {
            threads.spawn(|| {
                for turn in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                    latch.ring.write(sample(turn));
                }
            });
            let reader = threads.spawn(|| (0..200).map(|_| run(&latch)).collect::<Vec<_>>()).join();
            is_over.store(true, Ordering::Relaxed);
            let latched = reader.unwrap();
            assert!(latched.is_sorted_by_key(|sample| sample.taken));
            assert_ne!(latched.first(), latched.last());
        });
    }

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all("src", &[LATCH_WGSL, POSE_WGSL], &[]);
    }
}
