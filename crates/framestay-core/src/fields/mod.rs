//! Interlaced video: which fields of which frames make each picture of the output, and when.

mod sequencer;
mod shot;

pub use sequencer::{Arrival, Cadence, FieldRule, Sequencer};
pub use shot::{CYCLE, Shot, Subject, Trio};

named! {
    /// Which of a frame's two fields was taken first.
    pub enum FieldOrder {
        /// The one that has the top row.
        TopFirst = "top",
        /// The other.
        BottomFirst = "bottom",
    }
}

named! {
    /// Which frames are deinterlaced, and into how many.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Deinterlace {
        /// Those that are flagged as interlaced, each into one.
        #[default]
        Auto = "auto",
        /// None.
        Off = "off",
        /// All, each into one.
        Frame = "frame",
        /// All, each into two, which doubles the frame rate and keeps all the motion.
        Field = "field",
    }
}
