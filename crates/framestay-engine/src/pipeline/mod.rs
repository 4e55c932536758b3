//! Building a pipeline, running it, and going on after a fault.
//!
//! ```text
//! demux -> decode -> bridge in -> filters -+-> picture -> models -> filters -> bridge out -> encode -> mux
//!      \                                   +-> ...                                                     ^
//!       \-> audio and subtitles -----------------------------------------------------------------------+
//! ```
//!
//! Each stage is a thread. A full queue holds back the stages before it, so memory does not grow with the file.
//! The stages up to the bridges out make one *run*, which a seek or a fault replaces. The sinks outlast it.

mod advice;
mod builder;
mod chain;
mod deliver;
mod file;
mod job;
mod open_route;
mod recovery;
mod remux;
mod route_info;
mod runner;

pub use builder::{BuildError, Builder};
pub use job::{Backends, JobSpec, OutputSpec};
pub use remux::Remux;
pub use route_info::RouteInfo;
pub use runner::Pipeline;
