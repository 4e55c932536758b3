//! What only a pipeline that decodes a file can do: seek, and carry the file's other tracks into its outputs.

use super::{Builder, Pipeline, advice};
use crate::demux::{Reader, Span};
use crate::filter::Selection;
use crate::runtime::{CancelToken, Result, Shared, StageGroup, shared};
use crate::sink::{
    EncodeSink, FileSink, OutputFile, OutputStreams, PacketSink, SideData, SideSource, Sink,
    choose_for_rendition, choose_streams,
};
use crate::source::inventory::Extent;
use crate::source::{FileSource, Seeker};
use framestay_av::STANDARD_STREAM;
use framestay_core::plan::Target;
use std::sync::Arc;

impl<K: Sink> Pipeline<FileSource, K> {
    /// Ends the run that is under way. The next makes the pictures of `span` that `selection` wants.
    pub fn seek(
        &mut self,
        seeker: &Arc<Seeker>,
        span: Span,
        selection: Selection,
        cancel: &CancelToken,
    ) -> Result<()> {
        // Hardware that has failed by now must not be used again. Any other fault concerns frames that nobody wants.
        if let Some(fault) = self.run.as_ref().and_then(StageGroup::fault)
            && self.is_of_hardware(&fault)
        {
            self.recover(fault)?;
        }
        self.stop();
        self.retries.earlier_frames += self.frames_written(0);
        self.checkpoints.clear();
        self.selection = selection;
        self.source.seek(seeker, span, cancel)
    }

    /// Warns of what the user should know about an output's pictures before the job starts.
    pub fn advise(&self, output: usize) {
        let Builder { job, resources } = &self.builder;
        let input = &self.source.input;
        let request = job.outputs[output].request();
        let advice =
            advice::about(&self.source, &self.plan(output).route, &resources.machine, request);
        for warning in advice.chain(job.models.doubts()).chain(input.assumptions()) {
            resources.stats.warn(warning);
        }
    }
}

impl Pipeline<FileSource, EncodeSink> {
    /// Chooses what an output keeps of the input beside its pictures, and warns of what it leaves out unasked. Tracks
    /// that begin late are looked for to this `extent`.
    pub fn choose_streams(&mut self, output: usize, extent: Extent) -> Result<OutputStreams> {
        let Builder { job, resources } = &self.builder;
        let request = job.outputs[output].request();
        let target = &self.plan(output).route.target;
        let input = &self.source.input;
        let (streams, warnings) = choose_streams(
            input,
            &self.source.reader(),
            request,
            target,
            extent,
            &resources.cancel,
        )?;
        for warning in warnings {
            resources.stats.warn(warning);
        }
        self.source.input.side_streams.extend(streams.timed_streams());
        Ok(streams)
    }

    /// The `file`, told of the input that its video is made from.
    pub fn output_file(&self, file: OutputFile) -> OutputFile {
        let keeps_pictures = self.builder.job.request().settings.preserve;
        OutputFile { input: Some(self.source.input.clone()), keeps_pictures, ..file }
    }

    /// Has an output's packets go into `file`, with the other `streams` that were chosen for it.
    pub fn write_to_file(
        &mut self,
        output: usize,
        file: OutputFile,
        streams: OutputStreams,
    ) -> Result<()> {
        let input = self.source.input.clone();
        let spec = self.builder.job.outputs[output].clone();
        let cancel = self.builder.resources.cancel.clone();
        // What has gone into a pipe cannot be taken back.
        let can_begin_anew = file.path.as_os_str() != STANDARD_STREAM;
        let sink = FileSink::new(file, streams, Some(SideSource::with_video(&input, &cancel)));
        let choose_again = move || {
            let reader = Reader::open(&input.location)?;
            let target = Target::new(&input.video.source, spec.request())?;
            let extent = Extent::of_range(input.trim);
            let (streams, _) =
                choose_streams(&input, &reader, spec.request(), &target, extent, &cancel)?;
            let streams = if spec.follows_first { choose_for_rendition(&streams) } else { streams };
            Ok((streams, Some(SideSource::with_video(&input, &cancel))))
        };
        self.write_to(
            output,
            shared(if can_begin_anew { sink.or_again(choose_again) } else { sink }),
        )
    }

    /// Has an output's packets go to `packet_sink`, with the side data that came with their frames.
    pub fn write_to(&mut self, output: usize, packet_sink: Shared<dyn PacketSink>) -> Result<()> {
        let request = self.builder.job.outputs[output].request();
        let side_data = SideData::new(&self.source.input, request)?;
        self.sinks[output].write_to(packet_sink, Some(side_data));
        Ok(())
    }
}
