//! The `framestay` program, used as people use it. FFmpeg's own programs make the inputs and judge the outputs.

mod color;
mod encoding;
mod files;
mod folder;
mod geometry;
mod inspection;
mod nvidia;
mod routes;
mod sound;
mod time;
