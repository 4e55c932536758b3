//! A screen that is driven through Linux's kernel mode setting, and the terminal that it is borrowed from.
//!
//! A [`Console`] takes a card, shows [`Framebuffer`]s on one of its connectors, and gives everything back however the
//! process ends. A [`FlipQueue`] says which buffer goes to the screen when. Nothing here draws.
//!
//! This crate serves the player, and is empty on other systems.

#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "this crate is the boundary to the kernel's displays and terminals")]

mod card;
mod console;
mod flip_queue;
mod formats;
mod framebuffer;
mod guardian;
mod hdr_metadata;
mod mode;
mod output;
mod pipe;
mod properties;
mod request;
mod search;
mod terminal;
mod virtual_terminal;

pub use card::Card;
pub use console::{Console, Doorbell, Events};
pub use drm::buffer::DrmFourcc;
pub use flip_queue::{BUFFERS, FlipQueue, FlipStatistics, Update, Vblank, monotonic_time};
pub use formats::{LINEAR, PlaneFormats};
pub use framebuffer::{BufferLayout, DumbBuffer, Framebuffer};
pub use mode::{Mode, ModeChoice};
pub use output::{Output, Signal};
pub use search::OutputChoice;

/// Why a screen cannot be driven.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The machine has no such screen, or this process may not use it.
    #[error("{0}")]
    Unavailable(String),
    /// The kernel refused something.
    #[error("{0}")]
    Failed(String),
}

/// The result of work with a screen.
pub type Result<T> = std::result::Result<T, Error>;

/// Turns the kernel's error into ours, saying what was being done.
fn failed<E: std::fmt::Display>(action: &'static str) -> impl FnOnce(E) -> Error {
    move |error| Error::Failed(format!("{action}: {error}"))
}
