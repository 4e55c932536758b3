//! A candidate for a part of the route, and the terms that all kinds of candidate are scored by.

use super::{Job, Part, Vendor};
use crate::layout::FrameLayout;
use crate::pixel::PictureFormat;
use crate::settings::Hwaccel;

/// Pictures above this many pixels count as 4K. It lies between 1440p and wide-screen 4K.
const LARGE_PICTURE: u64 = 5_000_000;
const LARGE_PICTURE_GAIN: i32 = 20;

/// A codec that is written for one maker's GPUs reaches more of them than one for all does.
const OWN_VENDOR_GAIN: i32 = 5;

/// GPU memory is tight when less than this many times a part's need is free.
const COMFORTABLE_MEMORY: u64 = 2;
const TIGHT_MEMORY_COST: i32 = -60;

/// Enough to lift any working hardware above software under `--hwaccel on`.
const HARDWARE_DEMANDED_GAIN: i32 = 200;

/// The points that a candidate earned, each with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Score {
    /// The first is the candidate's base score.
    pub terms: Vec<(&'static str, i32)>,
}

impl Score {
    pub(super) fn new(base: i32) -> Self {
        Self { terms: vec![("base", base)] }
    }

    /// The sum of the terms.
    pub fn total(&self) -> i32 {
        self.terms.iter().map(|(_, points)| points).sum()
    }

    pub(super) fn add_if(&mut self, applies: bool, reason: &'static str, points: i32) {
        self.terms.extend(applies.then_some((reason, points)));
    }

    /// The bytes of so many `frames` of `format`, or why a part that keeps them cannot run on `gpu`.
    pub(super) fn require_memory(
        job: Job,
        gpu: usize,
        format: PictureFormat,
        frames: u64,
    ) -> Result<u64, Exclusion> {
        let need = FrameLayout::new(format.size, format.pixel).bytes() as u64 * frames;
        let free = job.machine.gpus[gpu].free_memory.unwrap_or(u64::MAX);
        if free < need {
            let reason = format!(
                "it needs about {} MiB of GPU memory and {} are free",
                need >> 20,
                free >> 20
            );
            return Err(Exclusion::Unfit(reason));
        }
        Ok(need)
    }

    /// Charges for a part that keeps `frames` of `format` on `gpu`, or rules it out.
    pub(super) fn add_memory(
        &mut self,
        job: Job,
        gpu: usize,
        format: PictureFormat,
        frames: u64,
    ) -> Result<(), Exclusion> {
        let need = Self::require_memory(job, gpu, format, frames)?;
        let free = job.machine.gpus[gpu].free_memory.unwrap_or(u64::MAX);
        self.add_if(free < need * COMFORTABLE_MEMORY, "tight GPU memory", TIGHT_MEMORY_COST);
        Ok(())
    }

    /// Adds what speaks for a hardware codec that runs on the GPUs of these `vendors`.
    pub(super) fn add_hardware(&mut self, job: Job, format: PictureFormat, vendors: &[Vendor]) {
        self.add_if(vendors.len() == 1, "made for this vendor", OWN_VENDOR_GAIN);
        self.add_if(format.size.area() > LARGE_PICTURE, "4K or more", LARGE_PICTURE_GAIN);
        self.add_if(
            job.settings.hwaccel == Hwaccel::On,
            "hardware demanded",
            HARDWARE_DEMANDED_GAIN,
        );
    }
}

/// Why a candidate is out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exclusion {
    /// The machine does not have it.
    Absent(String),
    /// The settings rule it out, or the job has no use for it.
    Unwanted(String),
    /// The machine has it, but it cannot do this job. Passing it over is a step down.
    Unfit(String),
}

impl Exclusion {
    /// The reason, in words.
    pub fn reason(&self) -> &str {
        let (Self::Absent(reason) | Self::Unwanted(reason) | Self::Unfit(reason)) = self;
        reason
    }

    /// Rules out all but the `forced` value, if there is one.
    pub(super) fn unless_allowed<T: PartialEq + std::fmt::Display>(
        value: T,
        forced: Option<T>,
    ) -> Result<(), Self> {
        match forced {
            Some(forced) if forced != value => Err(Self::Unwanted(format!("{forced} is forced"))),
            _ => Ok(()),
        }
    }

    /// Rules out a plug-in under `--preserve`.
    pub(super) fn unless_plugin_allowed(job: Job, part: Part) -> Result<(), Self> {
        if part.is_plugin() && job.settings.preserve {
            return Err(Self::Unwanted("preserve uses no plug-in".into()));
        }
        Ok(())
    }

    /// Rules out hardware codecs under `--hwaccel off`.
    pub(super) fn unless_hardware_allowed(job: Job) -> Result<(), Self> {
        match job.settings.hwaccel {
            _ if job.settings.preserve => Err(Self::Unwanted("preserve uses no hardware".into())),
            Hwaccel::Off => Err(Self::Unwanted("hardware codecs are turned off".into())),
            _ => Ok(()),
        }
    }
}

/// One way to fill a part of the route.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The decoder, filters, engine or encoder that the candidate stands for.
    pub part: Part,
    /// The candidate's score, or why it is out.
    pub verdict: Result<Score, Exclusion>,
}

impl Candidate {
    /// A candidate with this verdict, unless its GPU is not to be used or it has already failed.
    pub(super) fn new(job: Job, part: Part, verdict: Result<Score, Exclusion>) -> Self {
        let allowed = job.allowed.gpus;
        if part.gpu().is_some_and(|gpu| !allowed.is_empty() && !allowed.contains(&gpu)) {
            return Self {
                part,
                verdict: Err(Exclusion::Unwanted("other GPUs are chosen".into())),
            };
        }
        if job.constraints.trunk.is_some_and(|trunk| !trunk.admits(part)) {
            let reason = "the job's outputs share another".into();
            return Self { part, verdict: Err(Exclusion::Unwanted(reason)) };
        }
        let failure = job.machine.failure_of(part);
        let failed = failure.map(|failure| Exclusion::Unfit(failure.reason.clone()));
        Self { part, verdict: failed.map_or(verdict, Err) }
    }

    /// One candidate for each place where a back end can run, or one that says why there is none.
    pub(super) fn at_each(
        job: Job,
        places: Result<Vec<Option<usize>>, Exclusion>,
        part: impl Fn(Option<usize>) -> Part,
        score: impl Fn(Option<usize>) -> Result<Score, Exclusion>,
    ) -> Vec<Self> {
        match places {
            Ok(places) => {
                places.into_iter().map(|gpu| Self::new(job, part(gpu), score(gpu))).collect()
            }
            Err(exclusion) => vec![Self { part: part(None), verdict: Err(exclusion) }],
        }
    }
}
