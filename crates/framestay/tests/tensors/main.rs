//! Reading frames as tensors and writing tensors as frames, judged by the `ffmpeg` program.

mod clips;
mod reading;
mod sound;
mod writing;
