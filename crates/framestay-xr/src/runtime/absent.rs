//! Stands in for the `runtime` module where there is no Vulkan.

use crate::{Error, Headset, Result};

/// Always fails, since this system has no OpenXR runtime that takes Metal.
pub fn connect(_wants_gaze: bool) -> Result<Box<dyn Headset>> {
    Err(Error::Unavailable("headsets need Vulkan, which only Linux and Windows have".into()))
}
