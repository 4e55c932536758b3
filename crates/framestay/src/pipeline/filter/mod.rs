//! The stage that makes the output's pictures of the source's frames, on a GPU or on the CPU.

mod alpha;
mod burn;
mod director;
mod gpu;
mod host;
mod live;
mod models;
mod split;
mod wishes;

pub use alpha::Alpha;
pub use burn::Burn;
pub use director::{Director, Showing, take_passed};
pub use gpu::on_gpu;
pub use host::OnHost;
pub use live::{Demand, Live};
pub use models::ModelStage;
pub use split::Split;
pub use wishes::Wishes;
