//! A video file that is made of frames which are handed in, wherever they come from.

use super::{WriterOptions, WriterReport, audio};
use crate::destination::{self, Companions, Destination, Inputs, stale_picture};
use crate::report::fallbacks;
use crate::tensor_device::hold_to_device;
use crate::{CancelToken, Device, Error, ErrorKind, FrameRate, Result, Route, VideoFormat};
use framestay_core::codec::Container;
use framestay_core::color::{HdrMetadata, Transfer};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Origin, Request, SinkKind, SourceInfo, check_settings};
use framestay_core::time::Fraction;
use framestay_engine::context::VideoInfo;
use framestay_engine::demux::Timing;
use framestay_engine::pipeline::{Backends, Builder, JobSpec, Pipeline};
use framestay_engine::runtime::{JobStats, shared};
use framestay_engine::sink::{EncodeSink, FileSink, OutputFile, OutputStreams, SideSource};
use framestay_engine::source::{Producer, PushedSource};
use framestay_interop::tensor::Cuda;
use std::path::{Path, PathBuf};

/// The clock has at least so many ticks a second, for pictures with times of their own, and a whole number for a frame.
const FINEST_RATE: u32 = 90_000;

pub type WriterPipeline<P> = Pipeline<PushedSource<P>, EncodeSink>;

/// Dropping it before it is finished leaves nothing behind.
pub struct VideoFile {
    destination: Destination,
    /// Where it is written meanwhile: a file, or the folder of a sequence's pictures.
    place: PathBuf,
    pub name: PathBuf,
    /// The name in full, as the process may change its folder meanwhile.
    full_name: PathBuf,
    container: Container,
    pub options: WriterOptions,
    pub timing: Timing,
    /// The audio's tracks and their source, until the pipeline has them.
    audio: (OutputStreams, Option<SideSource>),
    pub stats: JobStats,
    pub backends: Backends,
}

impl VideoFile {
    /// `inputs` are the files that its frames are made from.
    pub fn create(
        mut inputs: Inputs,
        name: &Path,
        rate: FrameRate,
        options: &WriterOptions,
        stats: JobStats,
    ) -> Result<Self> {
        let container = destination::container(name)?;
        let is_written = |kind: Container| !(kind.is_audio_only() || kind.is_adaptive());
        if !is_written(container) {
            let message = format!(
                "a writer makes one file of video, or an image sequence; end its name in {}",
                Container::list(is_written)
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        options.check()?;
        check_settings(Request { settings: &options.settings, sink: SinkKind::File(container) })?;

        let input = options.audio.as_deref();
        if let Some(audio) = input {
            inputs.add_content(audio);
        }
        let name = &if container.is_sequence() {
            destination::first_picture(name)?
        } else {
            name.to_owned()
        };
        if let Some(companions) = Companions::of(name) {
            companions.check(&inputs, options.overwrite)?;
        }
        let destination = Destination::create(inputs, name, options.overwrite)?;
        let place = if container.is_sequence() {
            destination
                .make_scratch_folder()
                .map_err(|error| destination::cannot_create(name, error))?
        } else {
            destination.partial_path().to_owned()
        };
        let (mut streams, side_source) = input
            .map(|path| audio::open(path, options, container, &stats))
            .transpose()?
            .unwrap_or_default();
        if !options.settings.loses_layout() {
            let (projection, stereo) = options.layout();
            streams.metadata.state_layout(container, projection, stereo)?;
        }

        let rate = rate.fraction();
        let ticks_of_a_frame = FINEST_RATE.div_ceil(rate.parts().0 as u32) as i32;
        let time_base =
            Fraction::new(1, rate.parts().0 * ticks_of_a_frame).unwrap_or(rate.inverse());
        Ok(Self {
            destination,
            place,
            name: name.to_owned(),
            full_name: std::path::absolute(name).map_err(|error| Error::output(name, error))?,
            container,
            options: options.clone(),
            timing: Timing { time_base, rate },
            audio: (streams, side_source),
            stats,
            backends: Backends::default(),
        })
    }

    /// What the planner is told of pictures that the caller hands in.
    pub fn facts(format: PictureFormat, origin: Origin) -> SourceInfo {
        let is_pq = format.color.transfer == Transfer::Pq;
        let hdr = if is_pq { HdrMetadata::unmeasured() } else { HdrMetadata::default() };
        SourceInfo { hdr, origin, ..SourceInfo::plain("rawvideo", format) }
    }

    /// Looks at the machine for frames that are made on `device`, and gives that device's memory.
    pub fn builder(&self, device: Device) -> Result<(Builder, Option<Cuda>)> {
        let job =
            JobSpec::new(&self.options.settings, SinkKind::File(self.container), &self.backends);
        let mut scope = job.drivers(true);
        scope.cuda |= device != Device::Cpu;
        scope.kernels |= job.allows_kernel_encoders();
        let survey = self.backends.hardware.survey(scope);
        let mut builder = Builder::new(job, survey, &self.stats, &CancelToken::new());
        let cuda = hold_to_device(&mut builder, device)?;
        Ok((builder, cuda))
    }

    /// Finds a route from the `producer` of frames like `facts`, and starts it.
    pub fn start<P: Producer>(
        &mut self,
        builder: Builder,
        mut facts: SourceInfo,
        producer: P,
    ) -> Result<WriterPipeline<P>> {
        let (projection, stereo) = self.options.layout();
        facts.lay_out(projection.as_ref(), stereo, &self.options.settings).map_err(Error::usage)?;
        let source = PushedSource::new(VideoInfo::plain(&self.name, facts, self.timing), producer);
        let mut pipeline = builder.open(source, vec![EncodeSink::default()])?;

        let file = OutputFile::new(&self.place, &self.name, self.container);
        let (streams, side_source) = std::mem::take(&mut self.audio);
        pipeline.sinks[0].write_to(shared(FileSink::new(file, streams, side_source)), None);
        pipeline.poll()?;
        Ok(pipeline)
    }

    /// What came of handing in frames. A stage's own fault says more than what it did to their producer.
    pub fn outcome<T>(
        &self,
        pipeline: &mut WriterPipeline<impl Producer>,
        pushed: Result<T>,
    ) -> Result<T> {
        pipeline.poll()?;
        pushed.map_err(|error| match error.kind() {
            ErrorKind::Failed => {
                Error::failed(format_args!("writing {} failed: {error}", self.name.display()))
            }
            _ => error,
        })
    }

    /// Waits for the encoder unless `beat` fails meanwhile, and gives the file its name.
    pub fn finish(
        self,
        mut pipeline: WriterPipeline<impl Producer>,
        beat: impl FnMut() -> Result<()>,
    ) -> Result<WriterReport> {
        pipeline.source.end();
        pipeline.run(beat)?;
        if !self.container.is_sequence() {
            self.destination.commit()?;
        } else if let Some(picture) =
            self.destination.commit_sequence(&self.full_name, &self.place)?
        {
            self.stats.warn(stale_picture(&picture));
        }

        let diagnostics = self.stats.diagnostics();
        let target = pipeline.plan(0).route.target;
        let Route { bridge, filters, encoder, gpus, .. } = Route::from(&pipeline.route_info(0));
        Ok(WriterReport {
            version: crate::FORMAT_VERSION,
            frames: pipeline.frames_written(0),
            output: VideoFormat::new(target.codec.name(), target.format),
            bridge,
            filters,
            encoder: encoder.expect("a file's route has an encoder"),
            gpus,
            pixel_bytes: self.stats.traffic.totals(),
            warnings: diagnostics.messages(),
            fallbacks: fallbacks(&diagnostics),
        })
    }
}
