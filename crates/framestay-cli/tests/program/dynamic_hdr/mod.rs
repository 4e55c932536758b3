//! Dolby Vision, HDR10+ and the ambient viewing environment, in clips whose metadata is written here, bit by bit.

mod bitrate;
mod clips;
mod kept;
mod left_out;
mod messages;
mod profile_5;
mod scene_peaks;
