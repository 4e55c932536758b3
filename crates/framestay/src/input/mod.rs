//! The input of a job: its packets, its video and its time.

pub mod bars;
mod decoder;
mod entry;
mod interpret;
mod keyframes;
mod mender;
pub mod pulldown;
mod reader;
mod sampler;
mod samples;
mod seeker;
mod span;
mod timeline;
mod timing;
mod trim;
mod video;

pub use decoder::{Decoder, Primed};
pub use entry::{Entry, LEADING_FRAMES};
pub use interpret::Interpreter;
pub use keyframes::{Index, Keyframe};
pub use reader::Reader;
pub use sampler::Sampler;
pub use samples::Samples;
pub use seeker::Seeker;
pub use span::Span;
pub use timeline::{Cut, Timeline};
pub use timing::Timing;
pub use trim::{Margin, Placed, Trim};
pub use video::VideoInput;
