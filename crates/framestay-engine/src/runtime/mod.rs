//! A job's threads and queues, and what those tell its caller. It uses no other part of the engine.

mod cancel;
mod error;
mod events;
mod in_use;
mod precedence;
mod queues;
mod share;
mod stage_group;
mod stage_id;
mod stats;
mod stop;
mod worker;

pub use cancel::CancelToken;
pub use error::{Error, ErrorKind, Result, name_of};
pub use events::{Change, Fallback, Warning};
pub use in_use::{Access, check_not_in_use};
pub use precedence::{Claim, queue_priority};
pub use queues::{
    BATCH, DECODED_FRAMES_HELD, ENCODER_QUEUE, FRAME_QUEUE, GPU_SLOTS, PACKET_QUEUE, Queue, queue,
};
pub use share::{Share, join};
pub use stage_group::{Fault, StageGroup};
pub use stage_id::{StageId, StagePlace};
pub use stats::{Diagnostics, Done, JobStats, ProgressState};
pub use worker::{StageContext, Worker};

/// A part that outlasts the threads which use it. A stage keeps it locked for as long as it runs.
pub type Shared<T> = std::sync::Arc<framestay_core::sync::Mutex<T>>;

pub fn shared<T>(part: T) -> Shared<T> {
    Shared::new(framestay_core::sync::Mutex::new(part))
}
