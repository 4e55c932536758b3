//! What a user can ask of the encoder.

use framestay_core::settings::Effort;

/// What decides the size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rate {
    /// A constant quality on x264's scale, from 1 to 51.
    Crf(f64),
    /// The mean bits in a second.
    Bitrate(f64),
}

/// A decoder's buffer, which fills at a constant rate and must hold each picture by its time (annex C of both standards).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cap {
    /// The bits that arrive in a second.
    pub bitrate: f64,
    /// The bits that the buffer holds.
    pub buffer: f64,
}

impl Cap {
    /// How full the buffer is once a picture has taken its `bits`, or all that there are, and has been shown for its `seconds`.
    pub(crate) fn after(self, fullness: f64, bits: f64, seconds: f64) -> f64 {
        ((fullness - bits).max(0.0) + self.bitrate * seconds).min(self.buffer)
    }
}

/// How to encode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// What decides the size.
    pub rate: Rate,
    /// A limit on the rate over any stretch of time.
    pub cap: Option<Cap>,
    /// How long to search for motion.
    pub effort: Effort,
    /// The most frames from one keyframe to the next.
    pub keyframe_interval: u32,
    /// Whether a scene cut gets a keyframe.
    pub follows_cuts: bool,
}

impl Options {
    /// The bitrate and the buffer that a level must allow. At a constant quality neither is known, and both are zero.
    pub fn level_needs(&self) -> Cap {
        match (self.cap, self.rate) {
            (Some(cap), _) => cap,
            (None, Rate::Bitrate(bitrate)) => Cap { bitrate, buffer: 0.0 },
            (None, Rate::Crf(_)) => Cap { bitrate: 0.0, buffer: 0.0 },
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rate: Rate::Crf(23.0),
            cap: None,
            effort: Effort::Balanced,
            keyframe_interval: 250,
            follows_cuts: true,
        }
    }
}
