//! The player on real files and a real adapter, with a texture for its window.

mod clips;
mod comparing;
mod hdr;
mod headset;
mod order;
mod seeking;
mod spherical;
mod tracks;
