//! The crate as a game or a tool uses it.

mod captured;
mod courses;
mod trace;
