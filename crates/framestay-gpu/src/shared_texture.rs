//! A texture that one device draws and another samples, with no copy between them.

use crate::{Error, Gpu, Result, vulkan};
use std::sync::atomic::{AtomicBool, Ordering};

/// One picture's memory, as a writer and a reader see it. The two may be one device.
///
/// The host orders them, so the reader's queue never waits for the writer's. Each time, the writer must draw the whole
/// texture anew, and only once the reader's work on it is over.
pub struct SharedTexture {
    writer: Gpu,
    reader: Gpu,
    written: wgpu::Texture,
    read: wgpu::Texture,
    /// Whether the writer has released the texture, and the reader has yet to take it.
    is_passing: AtomicBool,
}

impl SharedTexture {
    /// Two devices must be Vulkan's, and of one card. The texture must be two-dimensional, and one to sample.
    pub fn new(writer: &Gpu, reader: &Gpu, descriptor: &wgpu::TextureDescriptor) -> Result<Self> {
        let [written, read] = if writer.is(reader) {
            let texture = writer.device().create_texture(descriptor);
            [texture.clone(), texture]
        } else if writer.identity().is_some() && writer.identity() == reader.identity() {
            // SAFETY: both devices are of one card and one driver.
            unsafe {
                vulkan::share_texture(
                    writer.adapter(),
                    writer.device(),
                    reader.device(),
                    descriptor,
                )?
            }
        } else {
            return Err(Error::Device("only Vulkan devices of one GPU can share a texture".into()));
        };
        writer.check()?;
        reader.check()?;
        Ok(Self {
            writer: writer.clone(),
            reader: reader.clone(),
            written,
            read,
            is_passing: AtomicBool::new(false),
        })
    }

    /// The texture on the writer's device.
    pub fn for_writing(&self) -> &wgpu::Texture {
        &self.written
    }

    /// Returns once all that has been submitted for the texture is drawn, and the reader may have it.
    pub fn finish_writing(&self) -> Result<()> {
        let mut commands = self.writer.encoder();
        let state = wgpu::TextureUses::RESOURCE;
        let sampled = wgpu::TextureTransition { texture: &self.written, selector: None, state };
        commands.transition_resources(std::iter::empty(), std::iter::once(sampled));
        let mut ticket = self.writer.submit_ticket(commands, &[])?;

        let has_two_devices = !self.writer.is(&self.reader);
        if has_two_devices {
            let mut release = self.writer.encoder();
            vulkan::record_release(self.writer.device(), &mut release, &self.written)?;
            ticket = self.writer.submit_ticket(release, &[])?;
        }
        ticket.wait()?;
        self.is_passing.store(has_two_devices, Ordering::Release);
        Ok(())
    }

    /// The texture on the reader's device, for sampling only. Ask again after each [`Self::finish_writing`].
    pub fn for_reading(&self) -> Result<&wgpu::Texture> {
        if self.is_passing.swap(false, Ordering::AcqRel) {
            let mut taking = self.reader.encoder();
            vulkan::record_taking(self.reader.device(), &mut taking, &self.read)?;
            self.reader.submit(taking, &[])?;
        }
        Ok(&self.read)
    }
}
