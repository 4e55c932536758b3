//! Joins the two versions of Direct3D and the kernels.

use super::copy_queue::CopyQueue;
use super::d3d11::{self, Context};
use super::turns::{Calls, Queue, Turns};
use crate::surface::Shape;
use crate::surface::repitch::Repitch;
use crate::{Direction, Error, Gpu, GpuPixels, Result, failed};
use std::ffi::c_void;
use windows::Win32::Graphics::Direct3D11::ID3D11Texture2D;
use windows::Win32::Graphics::Direct3D12::{ID3D12Fence, ID3D12Resource};
use windows::core::Interface;

/// A texture of a video API's.
#[derive(Clone, Copy)]
pub enum Surface<'a> {
    /// A texture of Direct3D 11.
    D3d11 {
        /// The `ID3D11Texture2D`.
        texture: *mut c_void,
        /// The frame's place in the texture's array.
        slice: u32,
        /// Runs its argument while no other thread uses the device's immediate context.
        alone: &'a dyn Fn(&mut dyn FnMut()),
    },
    /// A texture of Direct3D 12, in its common state.
    D3d12 {
        /// The `ID3D12Resource`.
        texture: *mut c_void,
        /// The frame's place in the texture's array.
        slice: u32,
        /// The `ID3D12Fence` of the last work on the texture, and the value that this signals.
        ready: (*mut c_void, u64),
    },
}

/// Copies frames of one shape and one device, one way.
pub struct Direct3dCopier {
    gpu: Gpu,
    shape: Shape,
    direction: Direction,
    repitch: Repitch,
    turns: Turns,
    /// It is made on the device of the first surface.
    shared: Option<Shared>,
}

/// The importers come first, so that they let go before the allocators do.
struct Shared {
    buffer: GpuPixels,
    context: Option<Context>,
    copy_queue: CopyQueue,
}

impl Direct3dCopier {
    /// A copier into or out of the buffers of `gpu`.
    pub fn new(gpu: &Gpu, shape: &Shape, direction: Direction) -> Result<Self> {
        let repitch = Repitch::new(gpu, shape, &shape.layout.padded(), direction)?;
        Ok(Self {
            gpu: gpu.clone(),
            shape: shape.clone(),
            direction,
            repitch,
            turns: Turns::default(),
            shared: None,
        })
    }

    /// Copies between `pixels` and a surface.
    ///
    /// # Safety
    /// The surface's pointers must be what they say, and all surfaces must be of one device. After
    /// [`Error::Unfinished`] the surface must be kept for good.
    pub unsafe fn copy(&mut self, surface: Surface, pixels: &GpuPixels) -> Result<()> {
        let Self { gpu, shape, direction, repitch, turns, shared } = self;
        let shared = match shared {
            Some(shared) => shared,
            // SAFETY: the caller's contract.
            none => none.insert(unsafe { Shared::new(gpu, shape, surface) }?),
        };
        let queues: &[_] =
            if shared.context.is_some() { &[Queue::Context, Queue::Copy] } else { &[Queue::Copy] };
        let mut passage =
            Passage { gpu, shape, direction: *direction, repitch, shared, surface, pixels };
        turns.pass(&mut passage, queues, *direction)
    }
}

impl Drop for Direct3dCopier {
    fn drop(&mut self) {
        if self.turns.is_stuck {
            std::mem::forget(self.shared.take());
        }
    }
}

/// # Safety
/// `pointer` must be null or a live `T`.
unsafe fn borrow<T: Interface>(pointer: &*mut c_void) -> Result<&T> {
    // SAFETY: the caller's contract.
    unsafe { T::from_raw_borrowed(pointer) }
        .ok_or_else(|| Error::Device("a frame has no texture or no fence".into()))
}

impl Shared {
    /// # Safety
    /// The surface's pointers must be what they say.
    unsafe fn new(gpu: &Gpu, shape: &Shape, surface: Surface) -> Result<Self> {
        const ACTION: &str = "sharing memory with Direct3D 12";
        let bytes = shape.layout.padded().bytes() as u64;
        let (copy_queue, context) = match &surface {
            Surface::D3d11 { texture, .. } => {
                // SAFETY: the caller's contract.
                let texture = unsafe { borrow::<ID3D11Texture2D>(texture) }?;
                let copy_queue = d3d11::twin_device(texture)
                    .and_then(|device| CopyQueue::new(device, bytes))
                    .map_err(failed(ACTION))?;
                let context = Context::new(texture, shape, &copy_queue).map_err(failed(ACTION))?;
                (copy_queue, Some(context))
            }
            Surface::D3d12 { texture, .. } => {
                let mut device = None;
                // SAFETY: the caller's contract.
                unsafe { borrow::<ID3D12Resource>(texture)?.GetDevice(&mut device) }
                    .map_err(failed(ACTION))?;
                let device = device.ok_or_else(windows::core::Error::empty);
                (
                    device
                        .and_then(|device| CopyQueue::new(device, bytes))
                        .map_err(failed(ACTION))?,
                    None,
                )
            }
        };
        Ok(Self { buffer: copy_queue.buffer_on(gpu, shape)?, context, copy_queue })
    }
}

/// One frame on its way. Its surface is as [`Direct3dCopier::copy`] demands.
struct Passage<'a> {
    gpu: &'a Gpu,
    shape: &'a Shape,
    direction: Direction,
    repitch: &'a Repitch,
    shared: &'a Shared,
    surface: Surface<'a>,
    pixels: &'a GpuPixels,
}

impl Passage<'_> {
    /// Makes a call of the immediate context, with the surface's texture and its slice.
    fn on_context(
        &self,
        call: impl Fn(&Context, &ID3D11Texture2D, u32) -> Result<()>,
    ) -> Result<()> {
        let (Some(context), Surface::D3d11 { texture, slice, alone }) =
            (&self.shared.context, &self.surface)
        else {
            return Err(Error::Device("the surfaces have changed their API".into()));
        };
        // SAFETY: the surface's pointers are what they say.
        let texture = unsafe { borrow(texture) }?;
        let mut outcome = Ok(());
        alone(&mut || outcome = call(context, texture, *slice));
        outcome
    }
}

const ORDERING: &str = "ordering the work of Direct3D";

impl Calls for Passage<'_> {
    fn wait(&mut self, queue: Queue, value: u64) -> Result<()> {
        let CopyQueue { queue: copy_queue, fence, .. } = &self.shared.copy_queue;
        // SAFETY: each fence is of the device that waits for it.
        unsafe {
            match queue {
                Queue::Context => self.on_context(|it, _, _| {
                    it.context.Wait(&it.fence, value).map_err(failed(ORDERING))
                }),
                Queue::Copy => copy_queue.Wait(fence, value).map_err(failed(ORDERING)),
            }
        }
    }

    fn copy(&mut self, queue: Queue) -> Result<()> {
        let Shared { context, copy_queue, .. } = self.shared;
        // SAFETY: the last frame's copies are over, and this one's are waited for while the caller has the surface.
        unsafe {
            match (queue, context, &self.surface) {
                (Queue::Copy, Some(context), _) => {
                    copy_queue.copy(&context.shared, 0, self.shape, self.direction)
                }
                (Queue::Copy, None, Surface::D3d12 { texture, slice, ready: (fence, value) }) => {
                    copy_queue
                        .queue
                        .Wait(borrow::<ID3D12Fence>(fence)?, *value)
                        .map_err(failed(ORDERING))?;
                    copy_queue.copy(borrow(texture)?, *slice, self.shape, self.direction)
                }
                _ => self.on_context(|context, texture, slice| {
                    context.copy(texture, slice, self.direction)
                }),
            }
        }
    }

    fn signal(&mut self, queue: Queue, value: u64) -> Result<()> {
        let CopyQueue { queue: copy_queue, fence, .. } = &self.shared.copy_queue;
        // SAFETY: each fence is of the device that signals it.
        unsafe {
            match queue {
                // The context keeps its commands to itself until it is flushed.
                Queue::Context => self.on_context(|it, _, _| {
                    it.context
                        .Signal(&it.fence, value)
                        .map(|()| it.context.Flush())
                        .map_err(failed(ORDERING))
                }),
                Queue::Copy => copy_queue.Signal(fence, value).map_err(failed(ORDERING)),
            }
        }
    }

    fn finish(&mut self, value: u64) -> Result<()> {
        self.shared.copy_queue.finish(value)?;
        self.shared.context.as_ref().map_or(Ok(()), Context::check_device)
    }

    fn run_kernel(&mut self) -> Result<()> {
        let mut commands = self.gpu.encoder();
        self.repitch.record(&mut commands, self.shared.buffer.buffer(), self.pixels.buffer());
        self.gpu.submit_ticket(commands, &[&self.shared.buffer, self.pixels])?.wait()
    }
}
