//! The `framestay` program, used as people use it. FFmpeg's own programs make the inputs and judge the outputs.

mod animation;
mod audio;
mod batch;
mod broadcast;
mod burning;
mod channels;
mod clocks;
mod color;
mod damage;
#[cfg(target_os = "linux")]
mod defaults;
mod dynamic_hdr;
mod encoding;
mod extras;
mod files;
mod folder;
mod framing;
mod geometry;
mod grading;
mod h264;
mod inspection;
mod interlacing;
mod limits;
mod models;
mod mp4;
mod nvidia;
mod playlists;
mod presentation;
mod preserve;
mod preview;
mod profiles;
mod prores;
mod rate;
mod recipes;
#[cfg(unix)]
mod resume;
mod routes;
mod segments;
mod split;
mod stills;
#[cfg(unix)]
mod stops;
mod subtitle_text;
mod time;
mod tracks;
mod transparency;
