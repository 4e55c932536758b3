//! Making, filling and reading plain buffers and textures, with failures as errors.

use crate::{Error, GPU_LIMIT, Gpu, Result, failed};
use std::sync::mpsc;
use std::time::{Duration, Instant};

impl Gpu {
    /// A buffer that holds `bytes`. wgpu's own helper for this panics when memory has run out.
    pub fn upload(
        &self,
        label: &str,
        bytes: &[u8],
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let size = bytes.len().max(1).next_multiple_of(16) as u64;
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: true };
        let buffer = self.device().create_buffer(&descriptor);
        self.check()?;
        let mut mapped = buffer.get_mapped_range_mut(..).map_err(failed("filling a buffer"))?;
        mapped.slice(..bytes.len()).copy_from_slice(bytes);
        drop(mapped);
        buffer.unmap();
        Ok(buffer)
    }

    /// A buffer of zeros.
    pub fn buffer(
        &self,
        label: &str,
        size: usize,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.device().create_buffer(&descriptor);
        self.check().map(|()| buffer)
    }

    /// Maps a buffer that the GPU has finished with.
    pub fn map(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode) -> Result<()> {
        let (sender, outcome) = mpsc::channel();
        buffer.map_async(mode, .., move |result| drop(sender.send(result)));

        // The answer comes from whichever thread polls first, which need not be this one.
        let deadline = Instant::now() + GPU_LIMIT;
        while Instant::now() < deadline {
            self.poll(wgpu::PollType::Poll)?;
            if let Ok(result) = outcome.recv_timeout(Duration::from_millis(1)) {
                return result.map_err(failed("mapping a buffer"));
            }
        }
        Err(Error::Device(format!("the GPU did not release a buffer in {GPU_LIMIT:?}")))
    }

    /// The bytes of a texture's first level, row after row and layer after layer, once earlier work is done.
    pub fn read_texture(&self, texture: &wgpu::Texture) -> Result<Vec<u8>> {
        let row = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let rows = texture.height() * texture.depth_or_array_layers();
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = &self.buffer("a texture's bytes", pitch as usize * rows as usize, usage)?;

        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(pitch),
            rows_per_image: Some(texture.height()),
        };
        let mut commands = self.encoder();
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        commands.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.submit_ticket(commands, &[])?.wait()?;

        self.map(buffer, wgpu::MapMode::Read)?;
        let bytes = buffer.get_mapped_range(..).map_err(failed("reading a texture"))?;
        let rows: Vec<_> =
            bytes.chunks(pitch as usize).map(|bytes| &bytes[..row as usize]).collect();
        Ok(rows.concat())
    }
}
