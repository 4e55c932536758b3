//! What Framestay knows without a GPU or FFmpeg: formats, time, colour science, filter weights,
//! pools and the planning of routes.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

#[macro_use]
mod named;

pub mod adts;
pub mod ass_times;
pub mod audio;
pub mod background;
mod bits;
pub mod bitstream;
pub mod boxes;
pub mod cfr;
pub mod clock;
pub mod codec;
pub mod color;
mod container_rates;
pub mod copy_times;
pub mod crop;
pub mod cues;
pub mod decode_times;
pub mod dynamic_hdr;
pub mod ebml;
pub mod fields;
pub mod hdr_bitstream;
pub mod layout;
pub mod look;
pub mod manifest;
pub mod models;
pub mod numbered;
pub mod orientation;
pub mod outliers;
pub mod overlay;
pub mod palette;
pub mod panes;
pub mod pixel;
pub mod plan;
pub mod plugin_name;
pub mod pool;
pub mod profile;
pub mod rate;
pub mod recording_date;
pub mod references;
pub mod render_params;
pub mod resample;
pub mod salvage;
pub mod settings;
pub mod settings_keys;
pub mod size;
pub mod spatial;
pub mod speed;
pub mod sphere;
pub mod sync;
pub mod tensor;
pub mod threads;
pub mod time;
pub mod timecode;
pub mod tracks;
pub mod traffic;
pub mod transport;
mod units;
pub mod watchdog;

pub use named::ParseError;
#[doc(hidden)]
pub use serde;
