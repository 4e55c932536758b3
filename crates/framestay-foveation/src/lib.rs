//! Drawing with full detail at the gaze, and less around it.
