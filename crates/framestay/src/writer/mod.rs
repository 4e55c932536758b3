//! Making a video of tensors.

mod audio;
mod file;
mod options;
mod unpacker;

pub(crate) use file::{VideoFile, WriterPipeline};
pub use options::WriterOptions;

use crate::destination::Inputs;
use crate::{
    Bridge, Device, Encoder, Error, ErrorKind, Fallback, Filters, FrameRate, Pictures, PixelBytes,
    Result, VideoFormat,
};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Origin;
use framestay_core::tensor::planes_for;
use framestay_core::time::Timestamp;
use framestay_interop::tensor::TensorTransfer;
use serde::Serialize;
use std::path::Path;
use std::time::Duration;
use unpacker::{Unpacked, Unpacker};

/// What a writer has made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WriterReport {
    /// The version of this format.
    pub version: u32,
    /// The output's frames.
    pub frames: u64,
    /// The video that came out.
    pub output: VideoFormat,
    /// The bridge, unless no picture went through one.
    #[serde(serialize_with = "crate::report::or_none")]
    pub bridge: Option<Bridge>,
    /// Where the pictures were processed.
    pub filters: Filters,
    /// The encoder.
    pub encoder: Encoder,
    /// The names of the GPUs that took part.
    pub gpus: Vec<String>,
    /// Pixel bytes that crossed between system memory and a GPU.
    pub pixel_bytes: PixelBytes,
    /// Each step down, in order.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

/// The pipeline that the first picture has started, and what all later pictures must be like.
struct Running {
    pipeline: WriterPipeline<Unpacker>,
    format: PictureFormat,
    device: Device,
}

/// A picture that was not written, by its place among those that came with it.
struct Refusal {
    index: usize,
    outlier: f32,
}

/// Encodes RGB pictures, on a GPU or not, with any of the encoders that a conversion has.
///
/// The file gets its name in [`finish`](Self::finish). Dropping the writer before that leaves nothing behind.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("fade.mp4");
/// use framestay::{DataType, Layout, Pictures, Size, VideoWriter, WriterOptions};
///
/// let mut writer = VideoWriter::create(&path, "25".parse()?, &WriterOptions::default())?;
/// for level in 0..50 {
///     let grey = vec![5 * level; 320 * 180 * 3];
///     writer.write(&Pictures::new(&grey, Size::new(320, 180), DataType::U8, Layout::Hwc)?)?;
/// }
/// assert_eq!(writer.finish()?.frames, 50);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct VideoWriter {
    running: Option<Running>,
    pub(crate) file: VideoFile,
    /// The time of the last picture.
    last: Option<i64>,
    /// The error that has spoilt the file.
    failure: Option<Error>,
}

impl VideoWriter {
    /// Checks the options and that `output` can be written. Its extension names the container. The encoder is
    /// opened with the first picture.
    pub fn create(
        output: impl AsRef<Path>,
        rate: FrameRate,
        options: &WriterOptions,
    ) -> Result<Self> {
        let file = VideoFile::create(
            Inputs::default(),
            output.as_ref(),
            rate,
            options,
            Default::default(),
        )?;
        Ok(Self { running: None, file, last: None, failure: None })
    }

    /// Adds pictures, each one frame's time after the last. They may be changed again on return.
    ///
    /// All must have the first one's size and device, and be bytes only if it is.
    ///
    /// Floats run from 0 to 1, and are clamped to that. A picture with NaN, or with a float below -0.5 or above 1.5,
    /// is refused. Those before it have then been written, and the writer can go on.
    pub fn write(&mut self, pictures: &Pictures) -> Result<()> {
        let step = self.file.timing.usual_duration();
        let first = self.last.map_or(0, |last| last + step);
        self.write_all(
            pictures,
            (0..pictures.len() as i64).map(|index| first + index * step).collect(),
        )
    }

    /// Writes pictures at these times, which must rise.
    pub fn write_at(&mut self, pictures: &Pictures, times: &[Duration]) -> Result<()> {
        let ticks: Vec<_> = times
            .iter()
            .map(|&time| Timestamp::from(time).ticks_of(self.file.timing.time_base))
            .collect();
        if ticks.len() != pictures.len() {
            return Err(wrong(format_args!(
                "there are {} times for {} pictures",
                times.len(),
                pictures.len()
            )));
        } else if !self.last.iter().chain(&ticks).is_sorted_by(|one, next| one < next) {
            return Err(wrong("each picture's time must be later than the one before"));
        }
        self.write_all(pictures, ticks)
    }

    /// What the user should know so far.
    pub fn warnings(&self) -> Vec<String> {
        self.file.stats.diagnostics().messages()
    }

    /// Waits for the encoder, and gives the file its name.
    pub fn finish(mut self) -> Result<WriterReport> {
        self.failure.take().map_or(Ok(()), Err)?;
        let (Some(running), Some(_)) = (self.running, self.last) else {
            return Err(wrong(format_args!("{} was given no picture", self.file.name.display())));
        };
        self.file.finish(running.pipeline, || Ok(()))
    }

    fn write_all(&mut self, pictures: &Pictures, times: Vec<i64>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let arrangement = pictures.arrangement;
        let device = pictures.device();
        let format = PictureFormat {
            size: arrangement.size,
            pixel: planes_for(arrangement.data_type),
            color: self.file.options.color(),
        };
        match &self.running {
            _ if pictures.is_empty() => return Ok(()),
            Some(first) if first.format.size != format.size => {
                return Err(wrong(format_args!(
                    "the pictures have been {}, and these are {}",
                    first.format.size, format.size
                )));
            }
            Some(first) if first.device != device => {
                return Err(wrong(format_args!(
                    "the pictures have been on {}, and these are on {device}",
                    first.device
                )));
            }
            Some(first) if first.format != format => {
                return Err(wrong("the pictures must all be uint8, or none of them"));
            }
            _ => {}
        }

        let running = self.running.take().map_or_else(|| self.start(pictures, format), Ok);
        let written = running.and_then(|running| {
            let running = self.running.insert(running);
            let pushed = running.push(pictures, &times);
            self.file.outcome(&mut running.pipeline, pushed)
        });
        let refusal = written.map_err(|error| self.failure.insert(error).clone())?;

        let count = refusal.as_ref().map_or(times.len(), |refusal| refusal.index);
        self.last = times[..count].last().copied().or(self.last);
        match refusal {
            Some(Refusal { index, outlier }) => Err(wrong(format_args!(
                "floats must run from 0 to 1, but picture {index} of this call holds {outlier}; \
                 scale or clamp them"
            ))),
            None => Ok(()),
        }
    }

    fn start(&mut self, pictures: &Pictures, format: PictureFormat) -> Result<Running> {
        let device = pictures.device();
        let origin = if device == Device::Cpu { Origin::System } else { Origin::Cuda };
        let facts = VideoFile::facts(format, origin);

        let (builder, cuda) = self.file.builder(device)?;
        let tensor_transfer =
            TensorTransfer::new(cuda, &self.file.stats.traffic).map_err(Error::failed)?;
        let unpacker = Unpacker::new(pictures.arrangement, format, tensor_transfer);
        Ok(Running { pipeline: self.file.start(builder, facts, unpacker)?, format, device })
    }
}

impl Running {
    /// Hands the pictures to the pipeline, up to the first that is refused.
    fn push(&mut self, pictures: &Pictures, times: &[i64]) -> Result<Option<Refusal>> {
        let source = &mut self.pipeline.source;
        source.producer.prepare(pictures.arrangement)?;
        for (index, (span, &time)) in pictures.spans().zip(times).enumerate() {
            match source.producer.unpack(span).map_err(Error::failed)? {
                Unpacked::Picture(memory) => source.push(memory, time)?,
                Unpacked::Refused(outlier) => return Ok(Some(Refusal { index, outlier })),
            }
        }
        Ok(None)
    }
}

pub(crate) fn wrong(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}
