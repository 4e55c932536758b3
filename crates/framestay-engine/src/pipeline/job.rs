//! What a job is asked to make, and what it has to make that with.

use crate::codec::Codecs;
use crate::context::{Hardware, Installed, VideoInfo};
use crate::demux::{Reader, Window};
use crate::filter::{self, FilterEntry, Models, Placement, picture};
use crate::runtime::{CancelToken, Result};
use crate::sink::metadata_bytes;
use crate::source::{Input, Survey};
use framestay_av::Location;
use framestay_core::plan::{
    self, Constraints, EncoderInput, EncoderRow, Prospect, Request, SinkKind, SourceInfo, Target,
};
use framestay_core::settings::{Decoder, FilterChoice, Hwaccel, Settings};
use framestay_gpu::Scope;
use std::sync::Arc;

/// The hardware and the registries that a job chooses from. The default has this machine's, and all that is built in.
#[derive(Clone)]
pub struct Backends {
    pub hardware: Arc<dyn Hardware>,
    pub codecs: Codecs,
    /// The filters that a job may have, in the order in which frames pass them.
    pub filters: Vec<Arc<dyn FilterEntry>>,
}

impl Default for Backends {
    fn default() -> Self {
        Self::on(Arc::new(Installed))
    }
}

impl Backends {
    /// All that is built in, on other hardware.
    pub fn on(hardware: Arc<dyn Hardware>) -> Self {
        Self { hardware, codecs: Codecs::default(), filters: filter::registered() }
    }
}

/// One output of a job.
#[derive(Clone)]
pub struct OutputSpec {
    /// The user's choices, which the engine never changes.
    pub settings: Arc<Settings>,
    pub sink: SinkKind,
    pub constraints: Constraints,
    /// Whether it is a later rendition of the first output, from which it differs only in its size and its bitrate.
    pub follows_first: bool,
}

impl OutputSpec {
    pub fn new(settings: &Settings, sink: SinkKind) -> Self {
        Self {
            settings: Arc::new(settings.clone()),
            sink,
            constraints: Constraints::default(),
            follows_first: false,
        }
    }

    pub fn request(&self) -> Request<'_> {
        Request { settings: &self.settings, sink: self.sink }
    }
}

#[derive(Clone)]
pub struct JobSpec {
    /// The job's outputs, at least one. The first one's settings also say how the source is read and decoded.
    pub outputs: Vec<OutputSpec>,
    pub models: Models,
    pub backends: Backends,
    /// For a sample of a longer job, that job's frames. The sample then takes the route that it would.
    pub whole_frames: Option<u64>,
    /// Why the output must not have Dolby Vision, in a job that is part of a larger one.
    pub dolby_vision_obstacle: Option<&'static str>,
}

impl JobSpec {
    /// A job with one output, and without models.
    pub fn new(settings: &Settings, sink: SinkKind, backends: &Backends) -> Self {
        // Only the registry knows what a plug-in writes.
        let mut named = settings.clone();
        named.codec = settings.codec.or_else(|| backends.codecs.only_codec_of(settings.encoder?));
        let outputs = vec![OutputSpec::new(&named, sink)];
        Self {
            outputs,
            models: Models::default(),
            backends: backends.clone(),
            whole_frames: None,
            dolby_vision_obstacle: None,
        }
    }

    pub fn with_models(self, models: &Models) -> Self {
        Self { models: models.clone(), ..self }
    }

    /// What the first output asks for.
    pub fn request(&self) -> Request<'_> {
        self.outputs[0].request()
    }

    /// Opens a file for this job, with the survey of an `earlier` run if there was one. The reader is at the place to
    /// start from.
    pub fn open_input(
        &self,
        location: &Location,
        earlier: Option<&Survey>,
        cancel: &CancelToken,
    ) -> Result<(Input, Reader)> {
        filter::check_background(self.request().settings)?;
        let models = self.models.chain();
        let (mut input, mut reader) =
            Input::open(location, self.request(), models, earlier, cancel)?;
        input.video.dolby_vision_obstacle = self.dolby_vision_obstacle;
        input.metadata_bytes = metadata_bytes(&input, self.request());
        input.start_with(self.window(&input.video_info())?, &mut reader, cancel)?;
        Ok((input, reader))
    }

    /// Turns an output that has a ladder into one for each rendition of `source`.
    pub(super) fn make_renditions(&mut self, source: &SourceInfo) -> Result<()> {
        let first = self.outputs[0].clone();
        if first.settings.ladder.is_empty() {
            return Ok(());
        }
        let rendition = |(place, settings)| OutputSpec {
            settings: Arc::new(settings),
            follows_first: place > 0,
            ..first.clone()
        };
        self.outputs = plan::renditions(source, first.request())?
            .into_iter()
            .enumerate()
            .map(rendition)
            .collect();
        Ok(())
    }

    /// The sum of the windows along the trunk and its widest branch.
    fn window(&self, video: &VideoInfo) -> Result<Window> {
        let mut branches = Window::default();
        for output in &self.outputs {
            branches = branches.union(picture::window(video, output.request())?);
        }
        Ok(self.trunk_filters(video).fold(branches, |sum, (_, window)| sum + window))
    }

    /// The filters that all outputs share, each with its window.
    pub(super) fn trunk_filters(
        &self,
        video: &VideoInfo,
    ) -> impl Iterator<Item = (&dyn FilterEntry, Window)> {
        self.backends.filters.iter().filter_map(move |entry| {
            match entry.placement(video, self.request())? {
                Placement::Trunk(window) => Some((&**entry, window)),
                Placement::Branch => None,
            }
        })
    }

    /// The filters that an output's finished pictures pass.
    pub(super) fn branch_filters(
        &self,
        video: &VideoInfo,
        request: Request,
    ) -> impl Iterator<Item = &dyn FilterEntry> {
        let entries = self.backends.filters.iter().map(|entry| &**entry);
        entries
            .filter(move |entry| matches!(entry.placement(video, request), Some(Placement::Branch)))
    }

    /// The source, as the planner is to see it.
    pub(super) fn source_info(&self, video: &VideoInfo) -> SourceInfo {
        SourceInfo {
            is_filtered: self.outputs.len() > 1 || self.trunk_filters(video).next().is_some(),
            frames: self.whole_frames.or(video.facts.frames),
            ..video.facts.clone()
        }
    }

    /// The drivers that the job may use, which are the only ones to be started.
    pub fn drivers(&self, is_filtered: bool) -> Scope {
        let mut scope = Scope { cuda: false, kernels: false };
        for output in &self.outputs {
            let settings = &*output.settings;
            let allowed = output.constraints.allowed(settings);
            // GPUs go by their places in the whole list, which takes every driver to make.
            let needs_all = settings.bridge.is_some_and(plan::stays_on_gpu)
                || !allowed.gpus.is_empty()
                || settings.has_models();
            let filters_on_gpu = is_filtered && allowed.filters != FilterChoice::Cpu;
            scope.cuda |= needs_all || uses_hardware(settings);
            let is_forced = |row: &EncoderRow| allowed.encoder == Some(row.encoder);
            let has_named_codec = |row: &EncoderRow| {
                settings.named_codec().is_some_and(|codec| row.variant(codec).is_some())
            };
            let encodes_in_kernels =
                self.kernel_encoders(output).any(|row| is_forced(row) || has_named_codec(row));
            scope.kernels |= needs_all || filters_on_gpu || encodes_in_kernels;
            scope.kernels |= settings.decoder.is_some_and(Decoder::runs_kernels);
        }
        scope
    }

    /// The [drivers](Self::drivers) once the `video` is known, which may call for a codec in kernels.
    pub fn drivers_for(&self, video: &VideoInfo) -> Result<Scope> {
        let source = &self.source_info(video);
        let mut is_filtered = source.is_filtered;
        let mut has_codec_in_kernels = false;
        for output in &self.outputs {
            let target = &Target::new(source, output.request())?;
            let prospect = Prospect {
                source,
                target,
                settings: &output.settings,
                cores: framestay_interop::cores(),
            };
            is_filtered |= target.needs_filters;
            has_codec_in_kernels |= prospect.may_decode_in_kernels();
            has_codec_in_kernels |= self.kernel_encoders(output).any(|row| prospect.suits(row));
        }
        let scope = self.drivers(is_filtered);
        Ok(Scope { kernels: scope.kernels || has_codec_in_kernels, ..scope })
    }

    /// Whether any output may have an encoder in kernels, for a job whose video is not known until its drivers run.
    pub fn allows_kernel_encoders(&self) -> bool {
        self.outputs.iter().any(|output| self.kernel_encoders(output).next().is_some())
    }

    /// The encoders in kernels that an `output`'s settings allow.
    fn kernel_encoders(&self, output: &OutputSpec) -> impl Iterator<Item = &EncoderRow> {
        let is_encoded = matches!(output.sink, SinkKind::File(_));
        let forced = output.constraints.allowed(&output.settings).encoder;
        let uses_hardware = uses_hardware(&output.settings);
        let is_allowed =
            move |row: &EncoderRow| forced.map_or(uses_hardware, |forced| forced == row.encoder);
        let rows = self.backends.codecs.encoders.iter().map(|entry| &entry.row);
        rows.filter(move |row| is_encoded && row.input == EncoderInput::Kernels && is_allowed(row))
    }
}

fn uses_hardware(settings: &Settings) -> bool {
    settings.hwaccel != Hwaccel::Off && !settings.preserve
}
