//! When our own encoders are worth starting a GPU for, and what they take of its memory.

use super::{EncoderRow, SourceInfo, Target};
use crate::pixel::Chroma;
use crate::settings::{Effort, Encoder, Hwaccel, Rate, Settings};

/// What one core of x264 codes in the time that a GPU takes to start, at `--effort balanced` and at `fast`.
const PIXELS_WORTH_A_GPU: [u64; 2] = [10_000_000, 20_000_000];

/// The memory of one `h264-gpu`, in frames of its input: the lookahead, the references, and the pictures in work.
const H264_FRAMES: u64 = 290;

/// `MaxFS` of the highest levels (ITU-T H.264, table A-1).
const MOST_MACROBLOCKS: u32 = 139_264;

/// A job, as far as it is known before any driver has started.
#[derive(Clone, Copy)]
pub struct Prospect<'a> {
    /// The video that goes in.
    pub source: &'a SourceInfo,
    /// The video that comes out.
    pub target: &'a Target,
    /// What the user has asked for.
    pub settings: &'a Settings,
    /// The cores that a software encoder would have.
    pub cores: usize,
}

impl Prospect<'_> {
    /// Whether the planner might choose the encoder of this `row` unasked, given the right GPU.
    pub fn suits(self, row: &EncoderRow) -> bool {
        row.variant(self.target.codec).is_some() && self.drawback_of(row.encoder).is_none()
    }

    /// Why `encoder` is used for this job only when it is forced, on any GPU.
    pub(super) fn drawback_of(self, encoder: Encoder) -> Option<&'static str> {
        if encoder != Encoder::H264Gpu {
            return None;
        }
        let is_fast = self.settings.effort == Effort::Fast;
        let fewest_pixels = PIXELS_WORTH_A_GPU[usize::from(is_fast)] * self.cores as u64;
        let pixels =
            self.source.frames.map(|frames| frames.saturating_mul(self.target.format.size.area()));
        let pixel = self.target.format.pixel;
        let is_8_bit_420 = pixel.depth == 8 && pixel.chroma == Chroma::Yuv420;
        if self.settings.effort == Effort::Best {
            Some("--effort best keeps x264")
        } else if pixels.is_some_and(|pixels| pixels < fewest_pixels)
            && self.settings.hwaccel != Hwaccel::On
        {
            Some("x264 finishes so short a job before a GPU has started")
        } else if self.target.fields.is_some() || !is_8_bit_420 {
            Some("it encodes only progressive 8-bit 4:2:0")
        } else {
            self.obstacle_to(encoder)
        }
    }

    /// Why `encoder` cannot do this job even when it is forced, beyond what its row says.
    pub(super) fn obstacle_to(self, encoder: Encoder) -> Option<&'static str> {
        if encoder != Encoder::H264Gpu {
            return None;
        }
        let size = self.target.format.size;
        if self.settings.preserve || matches!(self.settings.rate, Some(Rate::Crf(crf)) if crf < 1.0)
        {
            Some("it does not encode without loss")
        } else if size.width.div_ceil(16) * size.height.div_ceil(16) > MOST_MACROBLOCKS {
            Some("no level of H.264 has pictures much larger than 8192x4320")
        } else {
            None
        }
    }
}

/// The GPU memory that an `encoder` keeps for itself beyond what any hardware encoder does, in frames.
pub(super) fn own_frames(encoder: Encoder) -> u64 {
    if encoder == Encoder::H264Gpu { H264_FRAMES } else { 0 }
}
