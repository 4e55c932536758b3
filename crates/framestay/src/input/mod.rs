//! The input of a job: its packets, its video and its time.

mod interpret;
mod reader;
mod timeline;
mod trim;
mod video;

pub use interpret::Interpreter;
pub use reader::Reader;
pub use timeline::{Cut, Timeline};
pub use trim::{Placed, Trim};
pub use video::{Primed, VideoInput};
