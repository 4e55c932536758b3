//! The `framestay` program, used as people use it. FFmpeg's own programs make the inputs and judge the outputs.

mod animation;
mod audio;
mod batch;
mod broadcast;
mod burning;
mod channels;
mod clocks;
mod color;
mod copying;
mod damage;
#[cfg(target_os = "linux")]
mod defaults;
mod dynamic_hdr;
mod encoding;
mod extras;
mod fetching;
mod files;
mod folder;
mod formats;
mod framing;
mod geometry;
mod grading;
mod inspection;
mod interlacing;
mod joining;
mod kernel_encoders;
mod limits;
mod masks;
mod mixing;
mod models;
mod mp4;
#[cfg(target_os = "linux")]
mod nvenc;
mod nvidia;
mod overlays;
mod playlists;
#[cfg(target_os = "linux")]
mod plugins;
mod presentation;
mod preserve;
mod preview;
mod profiles;
mod prores;
mod prores_decoder;
mod rate;
mod recipes;
mod recovering;
mod repair;
#[cfg(unix)]
mod resume;
mod routes;
mod segments;
mod server;
mod sizing;
mod speed;
mod spherical;
mod split;
mod stills;
#[cfg(unix)]
mod stops;
mod streaming;
mod subtitle_text;
mod temporal;
mod time;
mod tracks;
mod transparency;
