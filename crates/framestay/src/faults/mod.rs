//! Tests that break parts of real jobs on purpose.

mod cancelling;
mod dynamic_hdr;
mod h264;
mod hangs;
mod ladder;
mod lanes;
mod models;
mod nvidia;
mod prores;
mod prores_decoder;
mod quirks;
mod reader;
pub mod remedies;
pub mod scenes;
mod seeded;
mod stills;
mod surfaces;
