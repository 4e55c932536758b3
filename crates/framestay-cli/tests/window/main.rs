//! `framestay play` and `framestay app` in real windows, driven by real keys and a real pointer.

#![cfg(target_os = "linux")]

mod app;
mod copying;
mod desktop;
#[allow(dead_code, reason = "the program's other tests use the rest")]
#[path = "../program/folder.rs"]
mod folder;
mod headset;
mod playing;
mod queueing;
mod screen_reader;
#[allow(dead_code, reason = "the program's other tests use the rest")]
#[path = "../program/server.rs"]
mod server;
mod tasks;
