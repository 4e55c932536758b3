//! Running a job in segments, several at once.
//!
//! [`cutting`] finds where the timeline can be cut. The [`foreman`] gives each segment to one of the
//! [`lanes`], which runs the whole pipeline on it. The [`schedule`] sees that each fits the one before,
//! and the [`joiner`] makes one file of them and of the sound.

mod cutting;
mod foreman;
mod joiner;
mod lanes;
mod schedule;

pub use cutting::cuts;
pub use foreman::{Foreman, Setback};
pub use joiner::Joiner;
pub use lanes::{Assignment, Lanes, Made};
pub use schedule::Schedule;
