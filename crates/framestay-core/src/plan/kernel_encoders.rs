//! When our own encoders are worth starting a GPU for, and what they take of its memory.

use super::{EncoderRow, GpuKind, SourceInfo, Target};
use crate::settings::{Effort, Encoder, Hwaccel, Rate, Settings};
use crate::size::Size;

/// What an encoder in kernels costs, where a software encoder could do the same job.
#[derive(Debug)]
pub struct KernelCosts {
    /// The software encoder that it stands in for.
    rival: Encoder,
    /// What one core of that codes in the time that a GPU takes to start, at `--effort balanced` and at `fast`.
    pixels_worth_a_gpu: [u64; 2],
    /// The GPU memory that it keeps, in frames of its input: the lookahead, the references, and the pictures in work.
    frames: u64,
    /// The lanes in which the encoder keeps a GPU busy.
    pub(super) lanes: usize,
    /// One more lane decodes for it each time that so many of its frames fit into the source's.
    pub(super) frames_for_a_lane: u64,
    /// The side of the squares that it fills a picture up to.
    unit_side: u32,
}

/// The pixels of the largest picture of any level (ITU-T H.264, table A-1; H.265, table A.8).
const MOST_PIXELS: u64 = 35_651_584;
/// A size that has about so many.
const LARGEST: Size = Size::new(8192, 4320);

pub(super) const H264_GPU: KernelCosts = KernelCosts {
    rival: Encoder::X264,
    pixels_worth_a_gpu: [10_000_000, 20_000_000],
    frames: 290,
    lanes: 3,
    frames_for_a_lane: 1,
    unit_side: 16,
};

pub(super) const HEVC_GPU: KernelCosts = KernelCosts {
    rival: Encoder::X265,
    pixels_worth_a_gpu: [4_000_000, 8_000_000],
    frames: 230,
    lanes: 1,
    frames_for_a_lane: 2,
    unit_side: 32,
};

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
        row.variant(self.target.codec).is_some() && self.drawback_of(row).is_none()
    }

    /// Why the encoder of this `row` is used for this job only when it is forced, on any GPU.
    pub(super) fn drawback_of(self, row: &EncoderRow) -> Option<String> {
        let KernelCosts { rival, pixels_worth_a_gpu, .. } = row.costs?;
        let is_fast = self.settings.effort == Effort::Fast;
        let fewest_pixels = pixels_worth_a_gpu[usize::from(is_fast)] * self.cores as u64;
        let pixels =
            self.source.frames.map(|frames| frames.saturating_mul(self.target.format.size.area()));
        let pixel = self.target.format.pixel;
        if self.settings.effort == Effort::Best {
            Some(format!("--effort best keeps {rival}"))
        } else if pixels.is_some_and(|pixels| pixels < fewest_pixels)
            && self.settings.hwaccel != Hwaccel::On
        {
            Some(format!("{rival} finishes so short a job before a GPU has started"))
        } else if !self.settings.encoder_options.is_empty() {
            Some(format!("--encoder-option is meant for {rival}"))
        } else if self.target.fields.is_some() {
            Some("it encodes only progressive video".into())
        } else if !row.variant(self.target.codec)?.takes(pixel) {
            Some(format!("it does not encode {pixel}"))
        } else {
            self.obstacle_to(row)
        }
    }

    /// Why the encoder of this `row` cannot do this job even when it is forced, beyond what its variants say.
    pub(super) fn obstacle_to(self, row: &EncoderRow) -> Option<String> {
        let unit_side = row.costs?.unit_side;
        let size = self.target.format.size;
        let coded = Size::new(
            size.width.next_multiple_of(unit_side),
            size.height.next_multiple_of(unit_side),
        );
        if self.settings.preserve || matches!(self.settings.rate, Some(Rate::Crf(crf)) if crf < 1.0)
        {
            Some("it does not encode without loss".into())
        } else if coded.area() > MOST_PIXELS {
            Some(format!(
                "no level of {} has pictures much larger than {LARGEST}",
                self.target.codec
            ))
        } else {
            None
        }
    }
}

impl EncoderRow {
    /// Why it is used only when forced on a GPU of this `kind`, for any job.
    pub(super) fn drawback_on(&self, kind: GpuKind) -> Option<String> {
        let rival = self.costs?.rival;
        (kind != GpuKind::Discrete).then(|| format!("only a discrete GPU is faster than {rival}"))
    }

    /// The GPU memory that it keeps for itself beyond what any hardware encoder does, in frames.
    pub(super) fn own_frames(&self) -> u64 {
        self.costs.map_or(0, |costs| costs.frames)
    }
}
