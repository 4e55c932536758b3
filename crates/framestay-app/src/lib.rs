//! Framestay's window. It shows and steers what `framestay-queue` and `framestay-player` do, and decides nothing itself.
//!
//! Its thread waits for no video and no job: all that may take time runs on another thread, or in a worker's process.
//!
//! This crate serves the `framestay` program.

mod app;
mod background;
mod chooser;
mod editor;
mod queue_page;
mod settings_page;
mod theme;
mod widgets;
mod window;
mod words;

pub use window::run;
