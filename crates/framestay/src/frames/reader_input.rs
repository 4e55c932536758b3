//! What a reader knows of its file. Nothing in it belongs to one process.

use super::ReaderOptions;
use crate::{CancelToken, Error, Result};
use framestay_av::{Location, Stream};
use framestay_core::plan::Target;
use framestay_core::tensor::{Arrangement, Packing};
use framestay_engine::context::MachineSurvey;
use framestay_engine::demux::Reader;
use framestay_engine::pipeline::{Backends, JobSpec};
use framestay_engine::source::{Input, Survey};
use std::sync::Arc;

pub struct ReaderInput {
    pub input: Input,
    pub streams: Vec<Arc<Stream>>,
    pub options: ReaderOptions,
    pub job: JobSpec,
    pub packing: Packing,
    pub picture: Arrangement,
}

impl ReaderInput {
    /// Opens the input, with the survey of an `earlier` opening if there was one, and also gives a reader at its start.
    pub fn new(
        location: &Location,
        options: &ReaderOptions,
        backends: &Backends,
        earlier: Option<&Survey>,
        cancel: &CancelToken,
    ) -> Result<(Self, Reader)> {
        options.check()?;
        let name = location.name();
        if !location.can_be_read_again() && name.exists() && !name.is_dir() {
            return Err(Error::input(
                name,
                "a reader needs a file that can be read more than once, or its bytes",
            ));
        }

        let (input, reader) = options.job(backends).open_input(location, earlier, cancel)?;
        let file = Self::of(input, reader.streams().to_vec(), options, backends)?;
        Ok((file, reader))
    }

    /// A copy of the input for other `options`, which may change the decoder and the processing but not how the file is read.
    pub fn with_options(&self, options: &ReaderOptions) -> Result<Self> {
        Self::of(self.input.clone(), self.streams.clone(), options, &self.job.backends)
    }

    fn of(
        input: Input,
        streams: Vec<Arc<Stream>>,
        options: &ReaderOptions,
        backends: &Backends,
    ) -> Result<Self> {
        let source = &input.video.source;
        let job = JobSpec::new(&options.settings_for(source), options.sink(), backends);
        let size = Target::new(source, job.request())?.format.size;
        let packing = options.packing();
        let picture = packing.arrangement(size);
        Ok(Self { input, streams, options: options.clone(), job, packing, picture })
    }
}

impl ReaderOptions {
    /// The job of a reader whose video is not known yet.
    pub(crate) fn job(&self, backends: &Backends) -> JobSpec {
        JobSpec::new(&self.settings(), self.sink(), backends)
    }

    /// Starts the drivers that a reader with these options may use.
    pub(crate) fn survey(&self, backends: &Backends) -> MachineSurvey {
        let mut scope = self.job(backends).drivers(true);
        scope.cuda |= self.device != crate::Device::Cpu;
        backends.hardware.survey(scope)
    }
}
