//! The `framestay` program, used as people use it. FFmpeg's own programs make the inputs and judge the outputs.

mod color;
mod damage;
mod encoding;
mod files;
mod folder;
mod framing;
mod geometry;
mod grading;
mod inspection;
mod interlacing;
mod nvidia;
mod preserve;
mod routes;
mod sound;
mod stills;
mod time;
mod tracks;
