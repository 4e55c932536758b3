//! The stage that makes the output's pictures of the source's frames, on a GPU or on the CPU.

mod director;
mod gpu;
mod host;

pub use director::{Director, Showing, take_passed};
pub use gpu::on_gpu;
pub use host::OnHost;
