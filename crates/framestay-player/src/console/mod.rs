//! Playing on a screen that has no desktop.
