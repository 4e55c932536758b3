//! Reading frames as tensors and writing tensors as frames, judged by the `ffmpeg` program.

mod audio;
mod clips;
mod reading;
mod reuse;
mod writing;
