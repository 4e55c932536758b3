//! A headset's display, through OpenXR.
