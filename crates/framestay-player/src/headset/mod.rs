//! Playing in a headset.
