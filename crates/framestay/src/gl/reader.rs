//! A video's frames as textures.

use super::{Context, GlBridge, GlRoute, hold_to_context, kernels_of, unavailable};
use crate::report::fallbacks;
use crate::{
    CancelToken, ColorTarget, Crop, DataType, Deinterlace, Error, Fallback, FilterChoice, Hwaccel,
    Look, PixelBytes, Result, Route, Settings, Size, SizeLimit, VideoFormat,
};
use framestay_core::plan::{Failure, Request, SinkKind, check_settings};
use framestay_core::time::Timestamp;
use framestay_engine::context::{MemoryKind, OpenContext};
use framestay_engine::demux::Span;
use framestay_engine::filter::Selection;
use framestay_engine::pipeline::{Backends, Builder, JobSpec, Pipeline};
use framestay_engine::runtime::{Fault, JobStats, StageId};
use framestay_engine::sink::{Consumer, PullSink};
use framestay_engine::source::{FileSource, Seeker};
use framestay_gl::{Kernels, Picture, Texture, TextureBridge};
use framestay_gpu::Direction;
use framestay_interop::{Frame, Memory};
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// How a [`TextureReader`] reads. The default gives upright, progressive SDR pictures with square pixels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureOptions {
    /// The box for the picture. By default it keeps its size.
    pub size: Option<SizeLimit>,
    /// The part of the upright picture to keep.
    pub crop: Option<Crop>,
    /// What the texels mean. By default HDR is tone-mapped, and a wide gamut is brought into BT.709.
    pub color: ColorTarget,
    /// The methods of scaling and tone mapping.
    pub look: Look,
    /// Which frames are deinterlaced.
    pub deinterlace: Deinterlace,
    /// The video, by its place among all the file's tracks. By default, the one that a player would show.
    pub video_track: Option<usize>,
    /// Whether hardware decoders are used.
    pub hwaccel: Hwaccel,
    /// Where pictures are processed.
    pub filters: FilterChoice,
    /// The only rung that may be used.
    pub bridge: Option<GlBridge>,
}

impl Default for TextureOptions {
    fn default() -> Self {
        let Settings { size, crop, look, deinterlace, video_track, hwaccel, filters, .. } =
            Settings::default();
        Self {
            size,
            crop,
            color: ColorTarget::Sdr,
            look,
            deinterlace,
            video_track,
            hwaccel,
            filters,
            bridge: None,
        }
    }
}

impl TextureOptions {
    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.size = self.size;
        settings.crop = self.crop;
        settings.color = self.color;
        settings.look = self.look;
        settings.deinterlace = self.deinterlace;
        settings.video_track = self.video_track;
        settings.hwaccel = self.hwaccel;
        settings.filters = self.filters;
        settings
    }
}

/// The frame that a reader's texture has now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TextureFrame {
    /// The name of a `GL_TEXTURE_2D` of `GL_RGB10_A2`, with the top row first. It is the reader's, and the same for all
    /// frames: what is drawn with it before the next frame is asked for shows this one.
    pub texture: u32,
    /// When the frame appears, from the start of the file.
    pub time: Duration,
    /// For how long it is shown.
    pub duration: Duration,
}

/// How a reader reads, and what it has met so far.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TextureReaderReport {
    /// The version of this format.
    pub version: u32,
    /// The video that is read.
    pub input: VideoFormat,
    /// The size and the colour of the textures.
    pub output: VideoFormat,
    /// The way that the frames take to the filters.
    #[serde(flatten)]
    pub route: Route,
    /// The way that they take from there.
    pub gl: GlRoute,
    /// Pixel bytes that have crossed between system memory and a GPU.
    pub pixel_bytes: PixelBytes,
    /// Each step down before the bridge to OpenGL, in order.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Takes pictures wherever the route's filters leave them.
#[derive(Default)]
struct WithFilters(Option<Kernels>);

impl Consumer for WithFilters {
    fn connect(&mut self, context: &OpenContext) -> Result<MemoryKind, Failure> {
        self.0 = kernels_of(context);
        Ok(self
            .0
            .as_ref()
            .map_or(MemoryKind::SYSTEM, |kernels| MemoryKind::Gpu(kernels.gpu.clone())))
    }
}

/// Decodes a video into a texture of the program's context, frame after frame. Later frames are decoded meanwhile.
pub struct TextureReader {
    bridge: TextureBridge,
    pub(super) texture: Texture,
    context: Context,
    forced: Option<GlBridge>,
    pipeline: Pipeline<FileSource, PullSink<WithFilters>>,
    /// The index of keyframes, which is made for the first seek.
    seeker: Option<Arc<Seeker>>,
}

impl TextureReader {
    /// Opens the video, its route and the bridge to the `context`.
    pub fn open(
        context: &Context,
        path: impl AsRef<Path>,
        options: &TextureOptions,
    ) -> Result<Self> {
        Self::open_on(&Backends::default(), context, path.as_ref(), options)
    }

    pub(super) fn open_on(
        backends: &Backends,
        context: &Context,
        path: &Path,
        options: &TextureOptions,
    ) -> Result<Self> {
        let settings = options.settings();
        let sink = SinkKind::Tensors { data_type: DataType::U16, in_cuda: false };
        check_settings(Request { settings: &settings, sink })?;
        let job = JobSpec::new(&settings, sink, backends);
        let (mut builder, input, reader) =
            Builder::for_file(job, path, None, &JobStats::default(), &CancelToken::new())?;
        hold_to_context(&mut builder, context);
        let source = FileSource::new(input, reader).for_activity("reading");
        let pipeline = builder.open(source, vec![PullSink::new(WithFilters::default())])?;

        let texture = Texture::new(context, pipeline.plan(0).route.target.format.size)
            .map_err(unavailable)?;
        let bridge = open_bridge(context, &pipeline, &texture, options.bridge)?;
        Ok(Self {
            bridge,
            texture,
            context: context.clone(),
            forced: options.bridge,
            pipeline,
            seeker: None,
        })
    }

    /// The size of the texture.
    pub fn size(&self) -> Size {
        self.pipeline.plan(0).route.target.format.size
    }

    /// How long the video lasts, if the file says.
    pub fn duration(&self) -> Option<Duration> {
        self.pipeline.source.input.length
    }

    /// Waits for the next frame, and has OpenGL put it into the texture before the context's later commands. `None` is
    /// the video's end.
    pub fn next_frame(&mut self) -> Result<Option<TextureFrame>> {
        while let Some(frame) = self.pipeline.next_frame(|| Ok(()))? {
            let shown = frame.info.span();
            let time = frame.info.time;
            let Err(error) = self.show(frame) else {
                return Ok(Some(TextureFrame {
                    texture: self.texture.name(),
                    time: shown.start,
                    duration: shown.end - shown.start,
                }));
            };
            let gpu = self.pipeline.sinks[0].consumer.0.as_ref().map(|kernels| &kernels.gpu);
            if !gpu.is_some_and(framestay_gpu::Gpu::is_lost) {
                return Err(error);
            }
            self.pipeline
                .recover(Fault { place: StageId::BridgeOut.into(), error: Error::failed(error) })?;
            self.go_to(time)?;
        }
        Ok(None)
    }

    /// Makes the next frame the first that appears at `time` or later.
    pub fn seek(&mut self, time: Duration) -> Result<()> {
        self.go_to(time.into())
    }

    /// The reader's route, and what it has met so far.
    pub fn report(&self) -> TextureReaderReport {
        let stats = &self.pipeline.builder.resources.stats;
        let source = &self.pipeline.source.input.video.source;
        let diagnostics = stats.diagnostics();
        TextureReaderReport {
            version: crate::FORMAT_VERSION,
            input: VideoFormat::of_source(source),
            output: VideoFormat::new("rawvideo", self.pipeline.plan(0).route.target.format),
            route: Route::from(&self.pipeline.route_info(0)),
            gl: GlRoute::of(&self.bridge),
            pixel_bytes: stats.traffic.totals(),
            fallbacks: fallbacks(&diagnostics),
            warnings: diagnostics.messages(),
        }
    }

    fn go_to(&mut self, time: Timestamp) -> Result<()> {
        let seeker = self
            .seeker
            .take()
            .map_or_else(|| Seeker::open(&self.pipeline.source.input).map(Arc::new), Ok)?;
        let seeker = self.seeker.insert(seeker);
        let span = Span { start: Some(time), ..Span::default() };
        self.pipeline.seek(seeker, span, Selection::All, &CancelToken::new())
    }

    /// A route that has recovered may have another device or none, and then gets another bridge.
    fn show(&mut self, frame: Frame) -> Result<()> {
        let fits = match (&frame.memory, self.bridge.gpu()) {
            (Memory::Gpu(pixels), Some(gpu)) => pixels.gpu().is(gpu),
            (memory, gpu) => gpu.is_none() && !matches!(memory, Memory::Gpu(_)),
        };
        if !fits {
            self.bridge = open_bridge(&self.context, &self.pipeline, &self.texture, self.forced)?;
        }
        let written = match &frame.memory {
            Memory::Gpu(pixels) => self.bridge.write(Picture::Gpu(pixels), &self.texture),
            _ => self
                .bridge
                .write(Picture::Host(&frame.planes().map_err(Error::failed)?), &self.texture),
        };
        written.map_err(Error::failed)
    }
}

fn open_bridge(
    context: &Context,
    pipeline: &Pipeline<FileSource, PullSink<WithFilters>>,
    texture: &Texture,
    forced: Option<GlBridge>,
) -> Result<TextureBridge> {
    let kernels = pipeline.sinks[0].consumer.0.clone();
    let traffic = &pipeline.builder.resources.stats.traffic;
    TextureBridge::open(context, kernels, texture, Direction::Out, forced, traffic)
        .map_err(unavailable)
}
