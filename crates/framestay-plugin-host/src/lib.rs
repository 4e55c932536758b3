//! Finding plug-ins, reading their manifests, and loading and calling those that a job chooses.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

#![allow(unsafe_code, reason = "this crate loads and calls other people's libraries")]

mod decoder;
mod discovery;
mod encoder;
mod instance;
mod library;
mod manifest;
mod sent_packets;

pub use decoder::{Decoder, DecoderConfig};
pub use discovery::{Found, Installed, PATH_VARIABLE, folders, installed};
pub use encoder::open_session;
pub use library::Plugin;
