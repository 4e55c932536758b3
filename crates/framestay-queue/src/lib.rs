//! All that `framestay app` does, without its window: tasks, the jobs that they make, and a queue that outlasts a crash.
//!
//! ```text
//! Task -> Recipe -> Job -> Queue -> a worker process -> Conversion, Recovery or Fetch
//!                    |       \-> the journal
//!                    \-> a command for the shell
//! ```
//!
//! A job is kept as the program's own flags, so running it and running its command are the same thing.
//!
//! This crate serves the `framestay` program, whose queue file is the stable interface.

mod choosing;
mod flags;
mod job;
mod journal;
mod list;
mod outcome;
mod queue;
mod recipe;
mod runner;
mod serve;
mod shell;
mod task;
mod worker;

pub use flags::{Choices, Flags};
pub use job::{Job, JobKind, StoredPath};
pub use list::{Entry, JobId, List, State};
pub use outcome::{Failure, FailureKind, Finished, JobProgress, Outcome, Sampled};
pub use queue::Queue;
pub use recipe::{Clip, Existing, Recipe};
pub use serve::serve;
pub use task::{Setting, Task};
pub use worker::{Launcher, Message, Order, Worker};
