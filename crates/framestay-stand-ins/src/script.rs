//! What is to go wrong in one job.

use crate::{Quirk, SurfaceQuirk};
use framestay_engine::runtime::StageId;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Error,
    Panic,
    /// The device is destroyed, and the step goes on.
    DeviceLoss,
    /// The step asks the device for more memory than it has, and goes on.
    Exhaustion,
}

#[derive(Clone, Copy, Debug)]
pub struct InjectedFault {
    pub stage_id: StageId,
    /// The step of that stage at which it strikes, counted over the whole job.
    pub step: usize,
    /// Whether it strikes at every later step too.
    pub lasts: bool,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub faults: Vec<InjectedFault>,
    /// Whether they strike what runs on the CPU too, below which there is nothing.
    pub spares_nothing: bool,
    /// The attempts to open a piece of hardware that fail, counted over the whole job.
    pub refusals: Vec<usize>,
    /// Whether NVDEC announces pictures twice.
    pub stutters: bool,
    /// Whether NVENC writes other headers each time it is opened.
    pub is_fickle: bool,
    /// Whether the card's encoders take 10 bits as well as 8.
    pub encodes_10_bits: bool,
    /// What else its encoder does wrong. With Quick Sync's, the card is Intel's.
    pub quirk: Option<Quirk>,
    /// The attempts to open NVENC that find no session free, counted over the whole job.
    pub busy: Range<usize>,
    /// Whether there are two cards, which are one adapter underneath.
    pub has_twin: bool,
    /// The stage whose hardware hangs, and the call at which it does in each session. Call 0 is its opening.
    pub hang: Option<(StageId, usize)>,
    /// How the bridge to its surfaces behaves. With any, the card is Intel's and has VAAPI.
    pub surfaces: Option<SurfaceQuirk>,
    pub free_space: Option<u64>,
}

impl Script {
    /// One fault, at this step of a stage.
    pub fn fault_at(stage_id: StageId, step: usize, kind: FaultKind) -> Self {
        Self {
            faults: vec![InjectedFault { stage_id, step, lasts: false, kind }],
            ..Self::default()
        }
    }

    /// A fault at this step of a stage, and at every later one.
    pub fn fault_from(stage_id: StageId, step: usize, kind: FaultKind) -> Self {
        Self {
            faults: vec![InjectedFault { stage_id, step, lasts: true, kind }],
            ..Self::default()
        }
    }
}
