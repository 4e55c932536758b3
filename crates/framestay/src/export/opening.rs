//! Opening a conversion: afresh, on the route that its stored segments took, or again on another.

use super::Export;
use crate::open_job::OpenJob;
use crate::segments::Lanes;
use crate::store::{Journal, Pins};
use crate::{Codec, Error, ErrorKind, Result};
use framestay_core::plan::{EncoderSetup, Route, Target};
use framestay_engine::demux::{Reader, Span};
use framestay_engine::pipeline::Builder;
use framestay_engine::runtime::{JobStats, Share, Warning};
use framestay_engine::source::Input;
use framestay_engine::source::inventory::Extent;

impl Export<'_> {
    /// The journal of an earlier run of this very job, if it finished any segment.
    pub(super) fn earlier_work(&self) -> Result<Option<Journal>> {
        let Some(workspace) = self.workspace else { return Ok(None) };
        if self.restart || !workspace.has_work() {
            return Ok(None);
        }
        let journal = Journal::read(workspace)?;
        let change = match &journal {
            None => Some("their journal is damaged".into()),
            // A pipe must not be read for this, and a file that is missing fails the job before anything is given up.
            Some(_) if !self.input.can_be_read_again() => Some("the input has changed".into()),
            Some(journal) => self.identity()?.difference(&journal.job),
        };
        let Some(reason) = change else { return Ok(journal) };
        self.stats.warn(Warning::SegmentsMadeAgain { reason });
        Ok(None)
    }

    /// Opens the job so that it goes on as the `journal` began, if there is one.
    pub(super) fn open(&self, journal: Option<&Journal>) -> Result<OpenJob> {
        let opened = self.look_at_input(journal, self.stats);
        let opened =
            opened.and_then(|(builder, input, reader)| self.open_parts(builder, input, reader));
        match journal {
            Some(journal) => self.check_pins(opened, &journal.pins),
            None => opened,
        }
    }

    /// Opens the job for making one segment, which has no tracks but the video. Its warnings are left to the join.
    pub(super) fn open_for_segment(&self, journal: &Journal) -> Result<OpenJob> {
        let stats = JobStats::default();
        let opened = self.look_at_input(Some(journal), &stats);
        let opened = opened.and_then(|(builder, input, reader)| {
            OpenJob::within(builder, input, reader, Extent::Start)
        });
        for fallback in stats.diagnostics().fallbacks {
            self.stats.fall_back_once(fallback);
        }
        self.check_pins(opened, &journal.pins)
    }

    pub(super) fn open_again(&self, builder: Builder, input: Input) -> Result<OpenJob> {
        let (reader, _) = input.read_again(Span::default(), &self.cancel)?;
        self.open_parts(builder, input, reader)
    }

    /// Closes the job, and opens it on another GPU.
    pub(super) fn move_to(&self, gpu: usize, job: OpenJob) -> Result<OpenJob> {
        let mut builder = job.builder().clone();
        let input = job.input().clone();
        drop(job);
        for output in &mut builder.job.outputs {
            output.constraints.gpus = vec![gpu];
        }
        self.open_again(builder, input)
    }

    /// The job's lanes on these `routes`, at the load that it has now.
    pub(super) fn lanes(&self, builder: &Builder, input: &Input, routes: &[Route]) -> Lanes {
        let mut lanes = Lanes::new(builder, input, routes);
        if self.permit.others() == 0 && !self.permit.has_company() {
            lanes = lanes.alone();
        }
        if let Some(load) = self.control.get() {
            lanes.set_load(load, None);
        }
        lanes
    }

    fn look_at_input(
        &self,
        journal: Option<&Journal>,
        stats: &JobStats,
    ) -> Result<(Builder, Input, Reader)> {
        let mut job = self.job.clone();
        if let Some(journal) = journal {
            job.outputs[0].constraints = journal.pins[0].constraints();
        }
        let survey = journal.map(|journal| &journal.survey);
        let (mut builder, mut input, reader) =
            Builder::for_file(job, self.input, survey, stats, &self.cancel)?;
        for (output, pins) in
            builder.job.outputs.iter_mut().zip(journal.iter().flat_map(|journal| &journal.pins))
        {
            output.constraints = pins.constraints();
        }
        if let Some(load) = self.control.get() {
            builder.resources.share = Share::at(load);
        }

        // Segments that lack transparency are not followed by any that have it.
        let target = Target::new(&input.video.source, builder.job.request())?;
        if let Some(journal) = journal
            && target.alpha
            && target.codec != Codec::Prores
        {
            input.video.source.has_alpha = EncoderSetup::stores_alpha(&journal.pins[0].options);
        }
        Ok((builder, input, reader))
    }

    /// In a batch, a job that runs whole is one lane among those of the others.
    fn open_parts(&self, mut builder: Builder, input: Input, reader: Reader) -> Result<OpenJob> {
        if self.permit.others() > 0 {
            let constraints = builder.job.outputs[0].constraints.clone();
            let route = builder.plan_with(&input.video_info(), 0, constraints)?.route;
            builder.resources.share =
                self.lanes(&builder, &input, &[route]).share(1 + self.permit.others());
        }
        OpenJob::new(builder, input, reader)
    }

    fn check_pins(&self, opened: Result<OpenJob>, pins: &[Pins]) -> Result<OpenJob> {
        let job = match opened {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                return Err(self.cannot_go_on(&error));
            }
            opened => opened?,
        };
        if let Some(missing) =
            pins.iter().zip(job.pins()).find_map(|(then, now)| then.missing_from(&now))
        {
            return Err(self.cannot_go_on(&missing));
        }
        Ok(job)
    }

    pub(super) fn cannot_go_on(&self, cause: &dyn std::fmt::Display) -> Error {
        let name = self.workspace.map_or(self.input.name(), |workspace| &workspace.name).display();
        let remedy = "go on when that is put right, or start afresh on another route (--restart)";
        let work = if self.workspace.is_some_and(|workspace| workspace.is_split()) {
            "cannot have its segments made on this machine"
        } else {
            "cannot go on from its finished segments"
        };
        Error::new(ErrorKind::Unavailable, format_args!("{name} {work}: {cause}\n{remedy}"))
    }
}
