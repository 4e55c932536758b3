//! The decoder's kernels make the reference's samples, and both come within a 10-bit level of FFmpeg's.

mod damage;
mod ffmpeg;
mod kernels;
mod profiles;
