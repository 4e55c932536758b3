//! A conversion whose parts are all open, before it runs whole or is cut into segments.

use crate::store::Pins;
use crate::{Result, VideoFormat};
use framestay_av::Description;
use framestay_core::plan::Route;
use framestay_engine::demux::Reader;
use framestay_engine::pipeline::{Builder, Pipeline};
use framestay_engine::sink::{EncodeSink, OutputStreams, choose_for_rendition};
use framestay_engine::source::inventory::Extent;
use framestay_engine::source::{FileSource, Input};

pub struct OpenJob {
    pub pipeline: Pipeline<FileSource, EncodeSink>,
    /// All that the output is to have beside its pictures.
    streams: OutputStreams,
}

impl OpenJob {
    /// Opens the best route, and warns of all that is known before the start. The reader is at the place to start from.
    pub fn new(builder: Builder, input: Input, reader: Reader) -> Result<Self> {
        let extent = Extent::of_range(input.trim);
        Self::within(builder, input, reader, extent)
    }

    /// Opens it as [`new`](Self::new) does, but looks for tracks which begin late only to this `extent`.
    pub fn within(builder: Builder, input: Input, reader: Reader, extent: Extent) -> Result<Self> {
        let source = FileSource::new(input, reader);
        let sinks = builder.job.outputs.iter().map(|_| EncodeSink::default()).collect();
        let mut pipeline = builder.open(source, sinks)?;
        let streams = pipeline.choose_streams(0, extent)?;
        pipeline.advise(0);
        Ok(Self { pipeline, streams })
    }

    pub fn builder(&self) -> &Builder {
        &self.pipeline.builder
    }

    pub fn input(&self) -> &Input {
        &self.pipeline.source.input
    }

    pub fn route(&self) -> &Route {
        &self.pipeline.plan(0).route
    }

    /// The route to each rendition.
    pub fn routes(&self) -> Vec<Route> {
        (0..self.pipeline.sinks.len())
            .map(|output| self.pipeline.plan(output).route.clone())
            .collect()
    }

    /// Gives up what each rendition is to have beside its pictures.
    pub fn take_streams(&mut self) -> Vec<OutputStreams> {
        let later: Vec<_> =
            (1..self.pipeline.sinks.len()).map(|_| choose_for_rendition(&self.streams)).collect();
        [std::mem::take(&mut self.streams)].into_iter().chain(later).collect()
    }

    /// The video track that a rendition's encoder would make, unless frames are discarded.
    pub fn track(&self, rendition: usize) -> Option<&Description> {
        self.pipeline.sinks[rendition].description()
    }

    /// What each rendition's segments must have in common.
    pub fn pins(&self) -> Vec<Pins> {
        let pins = |(rendition, route)| Some(Pins::new(route, self.track(rendition)?));
        self.routes().iter().enumerate().filter_map(pins).collect()
    }

    /// The video that goes in, and that of each rendition that comes out.
    pub fn formats(&self) -> (VideoFormat, Vec<VideoFormat>) {
        let input = VideoFormat::of_source(&self.input().video.source);
        let format = |Route { target, .. }| {
            let mut output = VideoFormat::new(target.codec.name(), target.format);
            if self.builder().job.request().settings.preserve {
                output.sampling = input.sampling;
            }
            output
        };
        let outputs = self.routes().into_iter().map(format).collect();
        (input, outputs)
    }
}
