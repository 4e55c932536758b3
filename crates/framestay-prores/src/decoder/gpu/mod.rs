//! The decoder as compute kernels over storage buffers.
//!
//! | Kernel | Takes a component of a slice in each | Work |
//! |---|---|---|
//! | `entropy` | invocation | reads its codes into levels, or into the plane of alpha |
//! | `samples` | workgroup | dequantises and transforms its levels, and writes its part of the picture |
//!
//! Codes can only be read one after another, and one frame has too few slices to fill a large GPU with that. So `entropy`
//! runs on a whole batch at once. No optional feature is needed.

mod tables;

use super::{CodedFrame, Output};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::PictureFormat;
use framestay_core::pool::{CancelScope, Pool, Slot};
use framestay_gpu::{Error, Gpu, GpuPixels, Result, STALL_LIMIT, Ticket, bind_buffers, failed};
use tables::Tables;
use wgpu::BufferUsages as Usage;

const ENTROPY: &str =
    concat!(include_str!("frame.wgsl"), include_str!("bits.wgsl"), include_str!("entropy.wgsl"));
const SAMPLES: &str = concat!(include_str!("frame.wgsl"), include_str!("samples.wgsl"));

/// The most frames in one submission.
pub const BATCH: usize = 4;
/// The most batches that a decoder's user has at once, counting the one that is being filled.
const BATCHES: usize = 3;

/// The size of a workgroup of `entropy`.
const SLICES_IN_A_WORKGROUP: u32 = 32;
/// The workgroups of `samples` lie in rows of so many, as a frame can have more slices than one dimension may.
const SLICES_ACROSS: u32 = 256;
/// `peek` in `bits.wgsl` reads so far past a packet's last word.
const BYTES_AFTER_PACKET: usize = 8;
/// The size of `damage` in `entropy.wgsl`.
const FLAG_BYTES: u64 = 4;

/// The decoder's kernels on one device. They serve every format.
#[derive(Clone)]
pub struct Kernels {
    entropy: wgpu::ComputePipeline,
    samples: wgpu::ComputePipeline,
}

impl Kernels {
    /// Compiles the kernels. One that does not compile is an error of the device.
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            entropy: crate::gpu::compile(device, "entropy", ENTROPY),
            samples: crate::gpu::compile(device, "samples", SAMPLES),
        }
    }
}

/// The buffers that one frame is decoded into.
#[derive(Clone)]
pub struct Target {
    /// Room for the picture, in the [samples](Output::pixel) of the decoder's output.
    pub picture: GpuPixels,
    /// Room for a frame of [`PictureFormat::alpha`], if the frame has transparency.
    pub alpha: Option<GpuPixels>,
}

/// A frame whose bytes lie ready for the GPU to fetch.
pub struct Upload {
    staging: Slot<wgpu::Buffer>,
    bytes: u64,
    level_bytes: u64,
    slices: u32,
    has_damaged_slice: bool,
    target: Target,
}

/// Frames that have been submitted together.
pub struct Batch {
    ticket: Ticket,
    uploads: Vec<Upload>,
    /// Each frame's `damage`, on its way to the host.
    flags: Slot<wgpu::Buffer>,
}

/// What the kernels work in for one frame of a batch. The queue keeps one batch's work after another's.
struct Workspace {
    frame: wgpu::Buffer,
    levels: wgpu::Buffer,
    damage: wgpu::Buffer,
    /// What is bound in place of the alpha that a frame lacks.
    no_alpha: wgpu::Buffer,
}

/// Decodes frames of any size and kind. Its buffers grow with them.
pub struct Decoder {
    gpu: Gpu,
    kernels: Kernels,
    output: Output,
    staging_pool: Pool<wgpu::Buffer>,
    flag_pool: Pool<wgpu::Buffer>,
    workspaces: Vec<Workspace>,
}

impl Decoder {
    /// A decoder whose buffers are given up with `cancel_scope`.
    pub fn new(gpu: &Gpu, kernels: &Kernels, output: Output, cancel_scope: &CancelScope) -> Self {
        Self {
            gpu: gpu.clone(),
            kernels: kernels.clone(),
            output,
            staging_pool: Pool::new(BATCHES * BATCH, cancel_scope.clone()),
            flag_pool: Pool::new(BATCHES, cancel_scope.clone()),
            workspaces: Vec::new(),
        }
    }

    /// Copies a frame to where the GPU can fetch it. The frame's bytes are free again on return.
    pub fn upload(&self, frame: &CodedFrame, target: Target) -> Result<Upload> {
        self.check_target(frame, &target)?;
        let Tables { words, level_bytes } = Tables::new(frame, self.output);
        let tables: &[u8] = bytemuck::cast_slice(&words);
        let packet_end = tables.len() + frame.bytes.len();
        let bytes = (packet_end.next_multiple_of(4) + BYTES_AFTER_PACKET) as u64;
        self.check_can_bind(bytes.max(level_bytes).max(target.picture.buffer().size()))?;

        let make =
            || self.room_for(bytes, "a coded frame's staging", Usage::MAP_WRITE | Usage::COPY_SRC);
        let mut staging = self.staging_pool.acquire(STALL_LIMIT, make)?;
        if staging.size() < bytes {
            *staging = make()?;
        }
        self.gpu.map(&staging, wgpu::MapMode::Write)?;
        let written = staging.get_mapped_range_mut(..).map(|mut mapped| {
            mapped.slice(..tables.len()).copy_from_slice(tables);
            mapped.slice(tables.len()..packet_end).copy_from_slice(frame.bytes);
        });
        staging.unmap();
        written.map_err(failed("writing a frame to the GPU"))?;

        let slices = frame.slices.len() as u32;
        let has_damaged_slice = frame.has_damaged_slice();
        Ok(Upload { staging, bytes, level_bytes, slices, has_damaged_slice, target })
    }

    /// Starts decoding up to [`BATCH`] frames, and does not wait. Work that is submitted later sees their pictures.
    pub fn submit(&mut self, uploads: Vec<Upload>) -> Result<Batch> {
        assert!(uploads.len() <= BATCH, "a batch has at most {BATCH} frames");
        for (index, upload) in uploads.iter().enumerate() {
            self.prepare_workspace(index, upload)?;
        }
        let flags = self.flag_pool.acquire(STALL_LIMIT, || {
            let bytes = BATCH * FLAG_BYTES as usize;
            self.gpu.buffer("a batch's damage", bytes, Usage::MAP_READ | Usage::COPY_DST)
        })?;

        let mut commands = self.gpu.encoder();
        let mut bound = Vec::new();
        for (upload, workspace) in uploads.iter().zip(&self.workspaces) {
            commands.copy_buffer_to_buffer(&upload.staging, 0, &workspace.frame, 0, upload.bytes);
            commands.clear_buffer(&workspace.damage, 0, None);
            bound.push(&upload.target.picture);
            bound.extend(&upload.target.alpha);
        }
        self.record(&mut commands.begin_compute_pass(&Default::default()), &uploads);
        for (index, workspace) in (0..).zip(&self.workspaces[..uploads.len()]) {
            commands.copy_buffer_to_buffer(
                &workspace.damage,
                0,
                &flags,
                index * FLAG_BYTES,
                FLAG_BYTES,
            );
        }
        let ticket = self.gpu.submit_ticket(commands, &bound)?;
        Ok(Batch { ticket, uploads, flags })
    }

    /// Waits until a batch is decoded, and says of each of its frames whether it is damaged.
    pub fn finish(&self, Batch { ticket, uploads, flags }: Batch) -> Result<Vec<bool>> {
        ticket.wait()?;
        self.gpu.map(&flags, wgpu::MapMode::Read)?;
        let words =
            flags.get_mapped_range(..).map(|bytes| bytemuck::pod_collect_to_vec::<u8, u32>(&bytes));
        flags.unmap();
        let words = words.map_err(failed("reading from the GPU"))?;

        let is_damaged = |(upload, flag): (&Upload, u32)| upload.has_damaged_slice || flag != 0;
        Ok(uploads.iter().zip(words).map(is_damaged).collect())
    }

    fn record(&self, pass: &mut wgpu::ComputePass, uploads: &[Upload]) {
        let Kernels { entropy, samples } = &self.kernels;
        let device = self.gpu.device();

        pass.set_pipeline(entropy);
        for (upload, workspace) in uploads.iter().zip(&self.workspaces) {
            let buffers = workspace.bindings(&upload.target, &workspace.damage);
            let components = 3 + u32::from(upload.target.alpha.is_some());
            pass.set_bind_group(0, &bind_buffers(device, entropy, 0, &buffers), &[]);
            pass.dispatch_workgroups(upload.slices.div_ceil(SLICES_IN_A_WORKGROUP), components, 1);
        }

        pass.set_pipeline(samples);
        for (upload, workspace) in uploads.iter().zip(&self.workspaces) {
            let buffers = workspace.bindings(&upload.target, upload.target.picture.buffer());
            let rows = upload.slices.div_ceil(SLICES_ACROSS);
            pass.set_bind_group(0, &bind_buffers(device, samples, 0, &buffers), &[]);
            pass.dispatch_workgroups(upload.slices.min(SLICES_ACROSS), rows, 3);
        }
    }

    fn check_target(&self, frame: &CodedFrame, target: &Target) -> Result<()> {
        let picture = FrameLayout::new(frame.size, self.output.pixel(frame));
        let alpha = frame.alpha_bits.map(|_| PictureFormat::alpha(frame.size).layout());
        let fits = *target.picture.layout() == picture
            && target.alpha.as_ref().map(GpuPixels::layout) == alpha.as_ref();
        if fits { Ok(()) } else { Err(Error::Device("a frame does not fit its buffers".into())) }
    }

    fn most_bound_bytes(&self) -> u64 {
        self.gpu.device().limits().max_storage_buffer_binding_size
    }

    fn check_can_bind(&self, bytes: u64) -> Result<()> {
        let limit = self.most_bound_bytes();
        if bytes > limit {
            return Err(Error::Device(crate::gpu::GpuError::TooLarge { bytes, limit }.to_string()));
        }
        Ok(())
    }

    /// A buffer for a coded frame of so many `bytes`, with room to spare, since the next frames will differ.
    fn room_for(&self, bytes: u64, label: &str, usage: Usage) -> Result<wgpu::Buffer> {
        let roomy = (bytes + bytes / 2).min(self.most_bound_bytes());
        self.gpu.buffer(label, (roomy - roomy % 4) as usize, usage)
    }

    /// Makes the workspace at `index`, or a larger one, if the frame of `upload` needs that.
    fn prepare_workspace(&mut self, index: usize, upload: &Upload) -> Result<()> {
        let filled = Usage::STORAGE | Usage::COPY_DST;
        if index == self.workspaces.len() {
            let word = |label, usage| self.gpu.buffer(label, FLAG_BYTES as usize, usage);
            self.workspaces.push(Workspace {
                frame: word("a coded frame", filled)?,
                levels: word("a frame's levels", Usage::STORAGE)?,
                damage: word("a frame's damage", filled | Usage::COPY_SRC)?,
                no_alpha: word("no alpha", Usage::STORAGE)?,
            });
        }
        if self.workspaces[index].frame.size() < upload.bytes {
            self.workspaces[index].frame = self.room_for(upload.bytes, "a coded frame", filled)?;
        }
        if self.workspaces[index].levels.size() < upload.level_bytes {
            let bytes = upload.level_bytes as usize;
            self.workspaces[index].levels =
                self.gpu.buffer("a frame's levels", bytes, Usage::STORAGE)?;
        }
        Ok(())
    }
}

impl Workspace {
    /// What a kernel binds. The kernels differ only in the `last` buffer.
    fn bindings<'a>(&'a self, target: &'a Target, last: &'a wgpu::Buffer) -> [&'a wgpu::Buffer; 4] {
        let alpha = target.alpha.as_ref().map_or(&self.no_alpha, GpuPixels::buffer);
        [&self.frame, &self.levels, alpha, last]
    }
}

#[cfg(test)]
mod tests {
    use super::{ENTROPY, SAMPLES};

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all("src/decoder/gpu", &[ENTROPY, SAMPLES], &[]);
        framestay_shader_check::check_for_fxc(ENTROPY);
        framestay_shader_check::check_for_fxc(SAMPLES);
    }
}
