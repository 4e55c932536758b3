//! Buffers of OpenGL's, as CUDA reaches them.

use super::{Stream, driver as cu};
use crate::Result;
use std::ffi::c_void;
use std::ptr;

/// A buffer that is registered with CUDA. It stays on the thread of its context.
pub struct GlBuffer {
    stream: Stream,
    resource: *mut c_void,
}

impl GlBuffer {
    /// Registers the buffer of this `name`, for work on `stream`.
    ///
    /// # Safety
    /// The buffer must outlive the result, and its context must be current whenever that is used or dropped.
    pub unsafe fn register(stream: &Stream, name: u32) -> Result<Self> {
        let mut resource = ptr::null_mut();
        // SAFETY: the caller's contract.
        stream.context.call("registering a buffer of OpenGL with CUDA", || unsafe {
            cu::cuGraphicsGLRegisterBuffer(&mut resource, name, 0)
        })?;
        Ok(Self { stream: stream.clone(), resource })
    }

    /// Lets `enqueue` put work on the buffer's address on the stream, after OpenGL's earlier work and before its later.
    pub fn mapped(&self, enqueue: impl FnOnce(u64) -> Result<()>) -> Result<()> {
        const ACTION: &str = "mapping a buffer of OpenGL in CUDA";
        let Stream { context, raw, .. } = self.stream;
        let mut resource = self.resource;
        let mut address = 0;
        // SAFETY: the resource is registered, and the pointers are to live locals.
        unsafe {
            context.call(ACTION, || cu::cuGraphicsMapResources(1, &mut resource, raw))?;
            let found = context.call(ACTION, || {
                cu::cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut 0, resource)
            });
            let enqueued = found.and_then(|()| enqueue(address));
            enqueued
                .and(context.call(ACTION, || cu::cuGraphicsUnmapResources(1, &mut resource, raw)))
        }
    }
}

impl Drop for GlBuffer {
    fn drop(&mut self) {
        _ = self.stream.finish();
        // SAFETY: we own it, and it is not mapped.
        self.stream.context.release(|| unsafe { cu::cuGraphicsUnregisterResource(self.resource) });
    }
}
