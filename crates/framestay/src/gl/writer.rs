//! Making a video of the program's own textures.

use super::{Context, GlBridge, GlRoute, Origin, hold_to_context, kernels_of, unavailable};
use crate::destination::Inputs;
use crate::writer::{VideoFile, WriterPipeline, wrong};
use crate::{DataType, Device, Error, FrameRate, Result, Size, WriterOptions, WriterReport};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan;
use framestay_core::tensor::planes_for;
use framestay_core::time::Timestamp;
use framestay_engine::context::OpenContext;
use framestay_engine::source::{Producer, ProducerPlace};
use framestay_gl::{Kernels, Target, Texture, TextureBridge};
use framestay_gpu::{Direction, GpuPool};
use framestay_interop::{HostPool, Memory};
use serde::Serialize;
use std::path::Path;
use std::time::Duration;

/// How a [`TextureWriter`] takes its textures.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TextureInput {
    /// Where their first row is. By default at the bottom, as OpenGL renders; a reader's have it at the top.
    pub origin: Origin,
    /// The only rung that may be used.
    pub bridge: Option<GlBridge>,
}

/// What a writer has made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TextureWriterReport {
    /// The file, and the way that the frames took from the filters on.
    #[serde(flatten)]
    pub video: WriterReport,
    /// The way that they took to the filters.
    pub gl: GlRoute,
}

/// The room for pictures where the route's filters are, once a route is open.
#[derive(Default)]
struct Pools {
    kernels: Option<Kernels>,
    pool: Option<Pool>,
}

enum Pool {
    Gpu(GpuPool),
    Host(HostPool),
}

impl Producer for Pools {
    fn open(&mut self, context: &OpenContext, place: ProducerPlace) -> Result<()> {
        self.kernels = kernels_of(context);
        self.pool = Some(match place {
            ProducerPlace::Gpu(_, pool) => Pool::Gpu(pool),
            ProducerPlace::Cpu => Pool::Host(HostPool::new(context.cancel_scope)),
        });
        Ok(())
    }
}

/// What the first texture has started.
struct Running {
    bridge: TextureBridge,
    /// The last picture, in ten bits and with the top row first.
    texture: Texture,
    /// The time of that picture, while OpenGL is copying it.
    pending: Option<i64>,
    format: PictureFormat,
    pipeline: WriterPipeline<Pools>,
}

/// Encodes textures of the program's context, with any of the encoders that a conversion has.
///
/// The file gets its name in [`finish`](Self::finish). Dropping the writer before that leaves nothing behind.
/// Textures cannot be had again, so a lost device or a failed encoder ends the job.
pub struct TextureWriter {
    running: Option<Running>,
    file: VideoFile,
    context: Context,
    input: TextureInput,
    /// The time of the last picture.
    last: Option<i64>,
    /// The error that has spoilt the file.
    failure: Option<Error>,
}

impl TextureWriter {
    /// Checks the options and that `output` can be written. The encoder and the bridge are opened with the first
    /// texture. `options.input_color` says what its values mean.
    pub fn create(
        context: &Context,
        output: impl AsRef<Path>,
        rate: FrameRate,
        options: &WriterOptions,
        input: TextureInput,
    ) -> Result<Self> {
        let file = VideoFile::create(
            Inputs::default(),
            output.as_ref(),
            rate,
            options,
            Default::default(),
        )?;
        Ok(Self { running: None, file, context: context.clone(), input, last: None, failure: None })
    }

    /// Adds the picture that the `GL_TEXTURE_2D` of this name has after the context's earlier commands, one frame's time
    /// after the last. Later commands may change the texture.
    ///
    /// All must have the first one's size, and a format that can be rendered to and is not of integers. Alpha is ignored.
    pub fn write(&mut self, texture: u32) -> Result<()> {
        self.write_ticks(
            texture,
            self.last.map_or(0, |last| last + self.file.timing.usual_duration()),
        )
    }

    /// Adds a picture at this `time`, which must be later than the last.
    pub fn write_at(&mut self, texture: u32, time: Duration) -> Result<()> {
        let ticks = Timestamp::from(time).ticks_of(self.file.timing.time_base);
        if Some(ticks) <= self.last {
            return Err(wrong("each picture's time must be later than the one before"));
        }
        self.write_ticks(texture, ticks)
    }

    /// Waits for the encoder, and gives the file its name.
    pub fn finish(mut self) -> Result<TextureWriterReport> {
        self.pass_on()?;
        let (Some(running), Some(_)) = (self.running, self.last) else {
            return Err(wrong(format_args!("{} was given no picture", self.file.name.display())));
        };
        let gl = GlRoute::of(&running.bridge);
        Ok(TextureWriterReport { video: self.file.finish(running.pipeline, || Ok(()))?, gl })
    }

    fn write_ticks(&mut self, name: u32, time: i64) -> Result<()> {
        self.pass_on()?;
        let size = Texture::size_of(&self.context, name).map_err(wrong)?;
        let running = match self.running.take() {
            Some(running) => running,
            None => self.start(size).map_err(|error| self.failure.insert(error).clone())?,
        };
        let Running { bridge, texture, pending, format, .. } = self.running.insert(running);
        if size != format.size {
            return Err(wrong(format_args!(
                "the textures have been {}, and this one is {size}",
                format.size
            )));
        }

        texture.copy_from(name, self.input.origin).map_err(wrong)?;
        bridge
            .start_reading(texture)
            .map_err(|error| self.failure.insert(Error::failed(error)).clone())?;
        *pending = Some(time);
        self.last = Some(time);
        Ok(())
    }

    /// Hands the last picture to the pipeline. OpenGL has had the time since it was written to copy it.
    fn pass_on(&mut self) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let Some(running) = &mut self.running else { return Ok(()) };
        let Some(time) = running.pending.take() else { return Ok(()) };
        let pushed = running
            .unpack()
            .map_err(Error::failed)
            .and_then(|memory| running.pipeline.source.push(memory, time));
        self.file
            .outcome(&mut running.pipeline, pushed)
            .map_err(|error| self.failure.insert(error).clone())
    }

    fn start(&mut self, size: Size) -> Result<Running> {
        let format = PictureFormat {
            size,
            pixel: planes_for(DataType::U16),
            color: self.file.options.color(),
        };
        let (mut builder, _) = self.file.builder(Device::Cpu)?;
        hold_to_context(&mut builder, &self.context);
        let pipeline = self.file.start(
            builder,
            VideoFile::facts(format, plan::Origin::System),
            Pools::default(),
        )?;

        let texture = Texture::new(&self.context, size).map_err(unavailable)?;
        let kernels = pipeline.source.producer.kernels.clone();
        let bridge = TextureBridge::open(
            &self.context,
            kernels,
            &texture,
            Direction::In,
            self.input.bridge,
            &self.file.stats.traffic,
        );
        Ok(Running {
            bridge: bridge.map_err(unavailable)?,
            texture,
            pending: None,
            format,
            pipeline,
        })
    }
}

impl Running {
    fn unpack(&mut self) -> framestay_interop::Result<Memory> {
        let Self { bridge, texture, format, pipeline, .. } = self;
        match pipeline.source.producer.pool.as_mut().expect("a route is open") {
            Pool::Gpu(pool) => {
                let planes = pool.acquire(*format)?;
                bridge.finish_reading(texture, Target::Gpu(&planes))?;
                Ok(Memory::Gpu(planes))
            }
            Pool::Host(pool) => {
                let fill = |bytes: &mut [u8]| {
                    Ok(bridge.finish_reading(
                        texture,
                        Target::Host(&mut format.layout().view_mut(bytes)),
                    )?)
                };
                pool.frame(*format, fill).map(Memory::System)
            }
        }
    }
}
