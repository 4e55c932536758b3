//! Making a video of tensors.

mod options;
mod route;
mod sound;
mod unpacker;

pub use options::WriterOptions;

use crate::destination::{self, Destination};
use crate::input::Timing;
use crate::load::Share;
use crate::pipeline::{Crew, Muxer, Site, SoundSource, Soundtrack, Tally};
use crate::setup::{Backends, Contents, Installed};
use crate::{
    Bridge, Device, Encoder, Error, ErrorKind, Fallback, Filters, FrameRate, Pictures, PixelBytes,
    Result, Route, VideoFormat,
};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::Output;
use framestay_core::codec::Container;
use framestay_core::color::{HdrMetadata, Transfer};
use framestay_core::crop::Area;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Request, Sink, Source, check_settings};
use framestay_core::pool::Generation;
use framestay_core::tensor::planes_for;
use framestay_core::time::{Fraction, Timestamp};
use framestay_interop::tensor::Courier;
use framestay_interop::{Frame, FrameInfo};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use unpacker::Unpacker;

/// The clock has at least so many ticks a second, for pictures with times of their own, and a whole number for a frame.
const FINEST_RATE: u32 = 90_000;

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

/// The stages, once the first picture has come. The crew goes before the queue, whose end would finish the file.
struct Running {
    crew: Crew,
    frames: Option<Sender<Frame>>,
    bell: Receiver<()>,
    unpacker: Unpacker,
    courier: Courier,
    life: Generation,
    device: Device,
    format: PictureFormat,
    route: Route,
    output: VideoFormat,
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
    destination: Destination,
    name: PathBuf,
    container: Container,
    options: WriterOptions,
    timing: Timing,
    /// Until the stages have it.
    sound: Option<(SoundSource, Contents)>,
    tally: Tally,
    /// The time of the last picture.
    last: Option<i64>,
    /// What has spoilt the file.
    failure: Option<Error>,
    pub(crate) backends: Arc<dyn Backends>,
}

impl VideoWriter {
    /// Checks the options and that `output` can be written. Its extension names the container. The encoder is
    /// opened with the first picture.
    pub fn create(
        output: impl AsRef<Path>,
        rate: FrameRate,
        options: &WriterOptions,
    ) -> Result<Self> {
        let (name, tally) = (output.as_ref(), Tally::default());
        let container = destination::container(name)?;
        options.check()?;
        check_settings(Request { settings: &options.settings, sink: Sink::File(container) })
            .map_err(Error::planning)?;

        let input = options.audio.as_deref();
        let destination =
            Destination::create(input.unwrap_or(Path::new("")), name, options.overwrite)?;
        let sound = input.map(|path| sound::open(path, options, container, &tally)).transpose()?;

        let rate = rate.fraction();
        let ticks_of_a_frame = FINEST_RATE.div_ceil(rate.parts().0 as u32) as i32;
        let tick = Fraction::new(1, rate.parts().0 * ticks_of_a_frame).unwrap_or(rate.inverse());
        Ok(Self {
            running: None,
            destination,
            name: name.to_owned(),
            container,
            options: options.clone(),
            timing: Timing { tick, rate },
            sound,
            tally,
            last: None,
            failure: None,
            backends: Arc::new(Installed),
        })
    }

    /// Adds pictures, each one frame's time after the last. They may be changed again on return.
    ///
    /// All must have the first one's size and device, and be bytes only if it is.
    pub fn write(&mut self, pictures: &Pictures) -> Result<()> {
        let step = self.timing.usual_duration();
        let first = self.last.map_or(0, |last| last + step);
        self.write_all(
            pictures,
            (0..pictures.len() as i64).map(|index| first + index * step).collect(),
        )
    }

    /// The same at these times, which must rise.
    pub fn write_at(&mut self, pictures: &Pictures, times: &[Duration]) -> Result<()> {
        let ticks: Vec<_> =
            times.iter().map(|&time| Timestamp::from(time).ticks_of(self.timing.tick)).collect();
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
        self.tally.notes().warnings().map(str::to_owned).collect()
    }

    /// Waits for the encoder, and gives the file its name.
    pub fn finish(mut self) -> Result<WriterReport> {
        self.failure.take().map_or(Ok(()), Err)?;
        let Some(running) = &mut self.running else {
            return Err(wrong(format_args!("{} was given no picture", self.name.display())));
        };
        running.frames = None;
        while !running.crew.is_done() && running.crew.fault().is_none() {
            _ = running.bell.recv();
        }
        running.crew.fault().map_or(Ok(()), |fault| Err(explain(&self.name, fault.error)))?;

        let (notes, Route { bridge, filters, encoder, gpus, .. }) =
            (self.tally.notes(), running.route.clone());
        let report = WriterReport {
            version: crate::FORMAT_VERSION,
            frames: self.tally.standing().done.frames,
            output: running.output.clone(),
            bridge,
            filters,
            encoder: encoder.expect("a file's route has an encoder"),
            gpus,
            pixel_bytes: self.tally.traffic.totals(),
            warnings: notes.warnings().map(str::to_owned).collect(),
            fallbacks: notes.fallbacks,
        };
        self.destination.commit().map(|()| report)
    }

    fn write_all(&mut self, pictures: &Pictures, times: Vec<i64>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let (arrangement, device) = (pictures.arrangement, pictures.device());
        let format = PictureFormat {
            size: arrangement.size,
            pixel: planes_for(arrangement.data_type),
            color: self.options.color(),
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

        self.last = times.last().copied();
        let running = self.running.take().map_or_else(|| self.start(pictures, format), Ok);
        let written = running.and_then(|running| {
            self.running.insert(running).supply(pictures, &times, self.timing, &*self.backends)
        });
        written.map_err(|error| self.failure.insert(explain(&self.name, error)).clone())
    }

    fn start(&mut self, pictures: &Pictures, format: PictureFormat) -> Result<Running> {
        let (device, settings) = (pictures.device(), &self.options.settings);
        let hdr = if format.color.transfer == Transfer::Pq {
            HdrMetadata::unmeasured()
        } else {
            HdrMetadata::default()
        };
        let job = route::Job {
            source: Source {
                hdr,
                is_in_cuda: device != Device::Cpu,
                ..Source::plain("rawvideo", format)
            },
            device,
            arrangement: pictures.arrangement,
            timing: self.timing,
            request: Request { settings, sink: Sink::File(self.container) },
            backends: &*self.backends,
        };
        let route::Opened { parts, unpacker, cuda, route } = job.open(&self.tally)?;
        let courier = Courier::new(cuda, &self.tally.traffic).map_err(Error::failed)?;

        let (source, contents) =
            self.sound.take().unwrap_or_else(|| (SoundSource::none(), Contents::default()));
        let output = Output::create(self.destination.partial_path(), self.container);
        let muxer =
            Muxer::start_from(output, &self.name, None, parts.encoder.description(), &contents)?;
        let (site, bell) = Site::of(&self.backends, Share::at(settings.load), &self.tally);
        let (life, target) = (parts.life.clone(), parts.route.target);
        let crew = Crew::new(&site, life.clone());
        let sound = Soundtrack::start(&crew, source, contents, &muxer)?;
        let frames = Some(parts.start((&crew, &site), self.timing.tick, muxer, sound)?);

        let output = VideoFormat::new(target.codec.name(), target.format);
        Ok(Running { crew, frames, bell, unpacker, courier, life, device, format, route, output })
    }
}

impl Running {
    fn supply(
        &mut self,
        pictures: &Pictures,
        times: &[i64],
        timing: Timing,
        backends: &dyn Backends,
    ) -> Result<()> {
        let mut supply = || {
            self.unpacker.prepare(pictures.arrangement, backends, &self.life)?;
            self.courier.follow_default_stream().map_err(Error::failed)?;
            for (span, &time) in pictures.spans().zip(times) {
                let memory = self.unpacker.unpack(
                    (span, &pictures.arrangement),
                    self.format,
                    &mut self.courier,
                );
                let [time, duration] =
                    [time, timing.usual_duration()].map(|ticks| Timestamp::new(ticks, timing.tick));
                let (format, shown) = (self.format, Area::whole(self.format.size));
                let info = FrameInfo {
                    format,
                    shown,
                    pixel_aspect: Fraction::ONE,
                    fields: None,
                    time,
                    duration,
                    hdr: HdrMetadata::default(),
                };
                let frame = Frame::new(info, memory.map_err(Error::failed)?);
                self.frames
                    .as_ref()
                    .and_then(|queue| queue.send(frame).ok())
                    .ok_or_else(|| Error::failed("its stages have stopped"))?;
            }
            Ok(())
        };
        let supplied = supply();
        self.crew.fault().map_or(supplied, |fault| Err(fault.error))
    }
}

fn explain(name: &Path, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Failed => {
            Error::failed(format_args!("writing {} failed: {error}", name.display()))
        }
        _ => error,
    }
}

fn wrong(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}
