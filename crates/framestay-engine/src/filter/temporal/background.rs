//! The colour, the picture or the video that goes behind a mask's subject. Its frames are made on the CPU.

use crate::context::{OpenContext, PoolDescriptor, blame};
use crate::filter::overlay::read_picture;
use crate::runtime::{CancelToken, Error, Result, Worker};
use crate::source::LoopingVideo;
use framestay_core::background::Background;
use framestay_core::color::{Color, rgb_to_samples};
use framestay_core::crop::Area;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::fields::{FieldWindow, OutputPicture, Subject};
use framestay_core::layout::Plane;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::plan::{Failure, SourceInfo};
use framestay_core::render_params::RenderParams;
use framestay_core::settings::{Bridge, Settings};
use framestay_core::size::Size;
use framestay_core::speed::Speed;
use framestay_core::time::Timestamp;
use framestay_gpu::Direction;
use framestay_interop::{Accepts, Frame, FrameInfo, FrameTransfer, HostPool, Memory};
use framestay_picture::cpu::Processor;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageFormat, ImageReader, Rgb, RgbImage, Rgba};
use std::path::Path;
use std::time::Duration;

/// Fails for a background whose file cannot be read.
pub fn check_background(settings: &Settings) -> Result<()> {
    let file = settings.background.as_ref().and_then(Background::path);
    file.map_or(Ok(()), |path| Content::of_file(path, &CancelToken::default()).map(drop))
}

enum Content {
    /// A picture, until it has been given out.
    Still(Option<DynamicImage>),
    Video(Box<LoopingVideo>),
}

impl Content {
    fn of_file(path: &Path, cancel: &CancelToken) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::input(
                path,
                "a background is blur, a colour like green or #00b140, or a file",
            ));
        }
        let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
        match reader.map_err(|error| Error::input(path, error))?.format() {
            Some(ImageFormat::Png | ImageFormat::Jpeg) => Ok(Self::Still(Some(
                read_picture(path).map_err(|error| Error::input(path, error))?,
            ))),
            _ => Ok(Self::Video(LoopingVideo::open(path, cancel)?.into())),
        }
    }
}

pub struct Backdrop {
    content: Content,
    /// A video keeps its own speed, whatever the subject's is.
    speed: Speed,
    processor: Option<Processor>,
    frames: HostPool,
    /// The way to the filters' GPU, if they are on one.
    upload: Option<FrameTransfer>,
}

impl Backdrop {
    pub fn open(context: &OpenContext, background: &Background) -> Result<Self, Failure> {
        let part = context.filter_part();
        let content = match background {
            Background::File(path) => {
                Content::of_file(path, &context.resources.cancel).map_err(blame(part))?
            }
            Background::Color(color) => {
                Content::Still(Some(RgbImage::from_pixel(1, 1, Rgb(*color)).into()))
            }
            _ => return Err(blame(part)("that background has no frames")),
        };
        let mut upload = None;
        if let Some(open) = context.filter_gpu {
            let layout = context.route.target.format.layout();
            let bridge = Bridge::Copy;
            let descriptor = PoolDescriptor {
                gpu: &open.gpu,
                bridge,
                direction: Direction::In,
                layout,
                slots: 2,
            };
            upload = Some(context.transfer(Accepts::Gpu(context.pool(descriptor, part)?), bridge));
        }
        Ok(Self {
            content,
            speed: context.request.settings.speed,
            processor: None,
            frames: HostPool::new(context.cancel_scope),
            upload,
        })
    }

    pub fn is_video(&self) -> bool {
        matches!(self.content, Content::Video(_))
    }

    /// The frame that goes behind a `picture`, unless that is the last one still.
    pub fn next_at(&mut self, picture: FrameInfo, worker: &Worker) -> Result<Option<Frame>> {
        let target = picture.format;
        let mut convert = |subject: Subject<Vec<Plane>>,
                           mut params: RenderParams,
                           time: Duration,
                           dynamic_hdr: DynamicHdr| {
            // Its result must not depend on where the job began.
            params.look.measure_peak = false;
            self.processor.take_if(|processor| *processor.params() != params);
            let processor = self.processor.get_or_insert_with(|| Processor::new(&params));
            let source = OutputPicture {
                subject,
                time: Timestamp::from(time),
                duration: picture.duration,
                dynamic_hdr,
            };
            self.frames
                .frame_with_planes(target, |target| processor.run(&source, Some(target)))
                .map_err(Error::failed)
        };
        let pixels = match &mut self.content {
            Content::Still(still) => {
                let Some(still) = still.take() else { return Ok(None) };
                let (format, bytes) = as_frame(&still, target.size);
                convert(
                    Subject::Whole(format.layout().view(&bytes)),
                    RenderParams::plain(format, target),
                    Duration::ZERO,
                    DynamicHdr::default(),
                )?
            }
            Content::Video(video) => {
                if !video.move_to(self.speed.played(picture.time.to_duration()))? {
                    return Ok(None);
                }
                let shown = video.picture()?;
                let subject = deinterlaced(video.source(), shown.planes);
                let params = filling(video.source(), shown.format, target);
                convert(subject, params, shown.time, shown.dynamic_hdr.clone())?
            }
        };
        let frame = Frame::new(picture, Memory::System(pixels));
        match &mut self.upload {
            Some(upload) => worker.step(|| upload.carry(frame).map(Some).map_err(Error::failed)),
            None => Ok(Some(frame)),
        }
    }
}

/// The `current` frame as it is, or its first field alone if the `source` is interlaced.
fn deinterlaced<F>(source: &SourceInfo, current: F) -> Subject<F> {
    let Some(order) = source.fields else { return Subject::Whole(current) };
    let frames = FieldWindow { previous: None, current, next: None, order, may_pair_across: false };
    Subject::Field { frames, second: false }
}

/// A `picture` in sRGB over black, as the format and the bytes of a frame of this `size` that it fills.
fn as_frame(picture: &DynamicImage, size: Size) -> (PictureFormat, Vec<u8>) {
    let kept = covering(Area::whole(Size::new(picture.width(), picture.height())), 1.0, size);
    let cropped = picture.crop_imm(kept.left, kept.top, kept.size.width, kept.size.height);
    let mut over_black = cropped.into_rgba32f();
    for Rgba([color @ .., alpha]) in over_black.pixels_mut() {
        *color = color.map(|value| value * *alpha);
    }
    let pixels = imageops::resize(&over_black, size.width, size.height, FilterType::CatmullRom);

    let format =
        PictureFormat { size, pixel: PixelFormat::planar(Chroma::Yuv444, 16), color: Color::BT709 };
    let to_samples = rgb_to_samples(format.color, 16);
    let mut bytes = vec![0; format.layout().bytes()];
    for (index, mut plane) in format.layout().view_mut(&mut bytes).into_iter().enumerate() {
        for (row, pixels) in plane.rows().zip(pixels.rows()) {
            for (sample, Rgba([color @ .., _])) in row.as_chunks_mut().0.iter_mut().zip(pixels) {
                let value = to_samples.transform_point3(color.map(f64::from).into())[index];
                *sample = (value.round() as u16).to_le_bytes();
            }
        }
    }
    (format, bytes)
}

/// What makes a frame of the `source`, which has this `format`, upright and fill the `target`.
fn filling(source: &SourceInfo, format: PictureFormat, target: PictureFormat) -> RenderParams {
    let shown =
        if format.size == source.format.size { source.shown } else { Area::whole(format.size) };
    RenderParams {
        crop: covering(shown, source.pixel_aspect.value(), source.orientation.turn(target.size)),
        reshapes: source.needs_reshaping,
        orientation: source.orientation,
        stated_peak: source.hdr.peak(format.color.transfer),
        ..RenderParams::plain(format, target)
    }
}

/// The largest part in the middle of an `area`, whose pixels have this `aspect`, that is shaped like `target`.
fn covering(area: Area, aspect: f64, target: Size) -> Area {
    let Size { width, height } = area.size;
    let widening = f64::from(width) * aspect / f64::from(height) * f64::from(target.height)
        / f64::from(target.width);
    let part = |side: u32, share: f64| ((f64::from(side) * share).round() as u32).clamp(1, side);
    let size = Size::new(part(width, 1.0 / widening), part(height, widening));
    // Subsampled chroma starts at even places.
    let margin = |whole: u32, kept: u32| (whole - kept) / 4 * 2;
    Area {
        left: area.left + margin(width, size.width),
        top: area.top + margin(height, size.height),
        size,
    }
}
