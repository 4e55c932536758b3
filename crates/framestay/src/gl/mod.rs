//! Frames as textures, for a program with its own OpenGL context: an editor, a streaming tool, or any Qt or SDL
//! application.
//!
//! ```no_run
//! # fn loader(_: &std::ffi::CStr) -> *const std::ffi::c_void { std::ptr::null() }
//! # fn draw(_: u32) {}
//! use framestay::gl::{Context, TextureOptions, TextureReader};
//!
//! // SAFETY: the context is current on this thread, and stays so while the reader lives.
//! let context = unsafe { Context::new(loader) }?;
//! let mut reader = TextureReader::open(&context, "clip.mp4", &TextureOptions::default())?;
//! while let Some(frame) = reader.next_frame()? {
//!     draw(frame.texture);
//! }
//! println!("by way of {}", reader.report().gl.bridge);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`TextureReader`] gives textures, and a [`TextureWriter`] encodes the program's own. Each takes the best
//! [`GlBridge`] that passes a test pattern, and steps down if that fails later. Every rung gives the same pixels, with
//! ten bits of red, green and blue.
//!
//! The context gets back all the state that a call changes. Errors that wait for `glGetError` are cleared.

mod reader;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod writer;

pub use framestay_gl::{Context, GlBridge, Origin, Unsupported};
pub use reader::{TextureFrame, TextureOptions, TextureReader, TextureReaderReport};
pub use writer::{TextureInput, TextureWriter, TextureWriterReport};

use crate::{Error, ErrorKind, FilterChoice};
use framestay_core::plan::GpuKind;
use framestay_engine::context::OpenContext;
use framestay_engine::pipeline::Builder;
use framestay_gl::{Kernels, TextureBridge};
use serde::Serialize;

/// The way between our frames and the textures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GlRoute {
    /// The rung that is in use.
    pub bridge: GlBridge,
    /// Each better rung, with why it is not used.
    pub passed_over: Vec<(GlBridge, String)>,
}

impl GlRoute {
    fn of(bridge: &TextureBridge) -> Self {
        let passed_over = bridge.step_downs().iter().map(|step| (step.from, step.reason.clone()));
        Self { bridge: bridge.rung(), passed_over: passed_over.collect() }
    }
}

/// Keeps a job's filters on the GPU that has the context, where that is known.
fn hold_to_context(builder: &mut Builder, context: &Context) {
    let Some(identity) = context.identity() else { return };
    let allows_software = builder.job.request().settings.filters == FilterChoice::Gpu;
    let index = builder.resources.cards.iter().position(|card| {
        card.identity().is_some_and(|own| own.device == identity.device)
            && (allows_software || card.facts.kind != GpuKind::Software)
    });
    if builder.job.request().settings.gpus.is_empty() {
        builder.job.outputs[0].constraints.filter_gpu = index;
    }
}

/// The GPU of a route's filters, if they are on one.
fn kernels_of(context: &OpenContext) -> Option<Kernels> {
    let open = context.filter_gpu?;
    Some(Kernels { gpu: open.gpu.clone(), card: context.resources.cards[open.index].clone() })
}

fn unavailable(error: framestay_gpu::Error) -> Error {
    Error::new(ErrorKind::Unavailable, error)
}
