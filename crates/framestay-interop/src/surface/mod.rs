//! Bridges between the kernels' buffers and the surfaces of video APIs. Each API has a file here, which joins what
//! FFmpeg says of its surfaces to the GPU's way of copying them.

#[cfg(windows)]
mod direct3d;
#[cfg(target_os = "linux")]
mod dma_buf;
#[cfg(target_os = "macos")]
mod io_surface;
#[cfg(any(target_os = "linux", windows))]
mod vulkan;

use crate::{Error, Result};
use framestay_av as av;
use framestay_core::pixel::PixelFormat;
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_core::watchdog::{CODEC_TIME_LIMIT, Watchdog};
use framestay_gpu::surface::{Padding, Shape};
use framestay_gpu::{Direction, FAILED_PROOF, Gpu, GpuPixels, test_pattern};
use std::sync::Arc;

/// A decoder's frames are compared until one has a picture, but no more than so many.
const MOST_COMPARED: usize = 120;

/// Copies frames of one shape between surfaces of one device and the kernels' buffers, one way.
pub trait SurfaceCopier: Send {
    /// The copy is over on return. After [`Unfinished`](framestay_gpu::Error::Unfinished) it may still be running.
    fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()>;
}

/// Where a bridge leads from and to.
#[derive(Clone)]
pub struct Ends {
    /// The rung of the bridge ladder.
    pub bridge: Bridge,
    /// The kernels' device.
    pub gpu: Gpu,
    /// The surfaces' device.
    pub device: av::HardwareDevice,
    /// Whether frames go into the kernels' buffers or out of them.
    pub direction: Direction,
}

/// What opens a copier for frames of some shape.
pub type OpenCopier = dyn Fn(&Ends, &Shape) -> Result<Box<dyn SurfaceCopier>> + Send + Sync;

/// Opens this system's copier for a rung.
pub fn open_copier(ends: &Ends, shape: &Shape) -> Result<Box<dyn SurfaceCopier>> {
    match ends.bridge {
        #[cfg(target_os = "linux")]
        Bridge::DmaBuf => dma_buf::open(ends, shape),
        #[cfg(windows)]
        Bridge::Direct3d => direct3d::open(ends, shape),
        #[cfg(target_os = "macos")]
        Bridge::IoSurface => io_surface::open(ends, shape),
        #[cfg(any(target_os = "linux", windows))]
        Bridge::Vulkan => vulkan::open(ends, shape),
        other => Err(Error::Unfit(format!("this system has no {other}"))),
    }
}

/// A bridge that has proven itself. It belongs to one route, and so is made anew when either device is lost.
pub struct SurfaceBridge {
    /// Absent once a copy has failed. It goes to the watchdog's thread for each copy, since a decoder that only queues
    /// its work hangs there.
    copier: Option<Proven>,
    ends: Ends,
    open: Arc<OpenCopier>,
    watchdog: Watchdog,
}

struct Proven {
    copier: Box<dyn SurfaceCopier>,
    size: Size,
    pixel: PixelFormat,
    /// How many more of the decoder's own surfaces to compare. Those may be tiled or compressed in other ways.
    comparisons_left: usize,
}

/// A copier for surfaces that are larger than their pictures, and are coded whole.
struct Padded {
    padding: Padding,
    copier: Box<dyn SurfaceCopier>,
}

impl SurfaceCopier for Padded {
    fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()> {
        self.copier.copy(surface, self.padding.pad(pixels)?)
    }
}

impl SurfaceBridge {
    /// Opens a bridge for frames like these, and passes a pattern through it.
    pub fn open(ends: Ends, open: Arc<OpenCopier>, size: Size, pixel: PixelFormat) -> Result<Self> {
        let watchdog =
            Watchdog::start(CODEC_TIME_LIMIT).map_err(|error| Error::Unfit(error.to_string()))?;
        let mut bridge = Self { copier: None, ends, open, watchdog };
        bridge.copier = Some(bridge.prove(size, pixel)?);
        Ok(bridge)
    }

    /// Whether `pixels` is a buffer of the device that it leads to or from.
    pub fn reaches(&self, pixels: &GpuPixels) -> bool {
        pixels.gpu().is(&self.ends.gpu)
    }

    /// Copies a frame, to the end. A new size or format must prove itself first.
    pub fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()> {
        let size = surface.size();
        let pixel =
            surface.pixel().ok_or_else(|| Error::Unfit("a surface has no known format".into()))?;
        let mut proven = match self.copier.take() {
            Some(proven) if (proven.size, proven.pixel) == (size, pixel) => proven,
            _ => self.prove(size, pixel)?,
        };

        let surface = surface.share()?;
        let pixels = pixels.clone();
        self.copier = Some(self.watch(move || {
            let surface = copy_or_keep(&mut *proven.copier, surface, &pixels)?;
            if proven.comparisons_left > 0 {
                let expected = surface.downloaded()?;
                if !holds(&pixels, &expected)? {
                    return Err(Error::Unfit(
                        "a decoded frame does not come through it unchanged".into(),
                    ));
                }
                proven.comparisons_left =
                    if is_flat(&expected) { proven.comparisons_left - 1 } else { 0 };
            }
            Ok(proven)
        })?);
        Ok(())
    }

    fn watch<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.watchdog.call(work).map_err(|hung| Error::Unfit(hung.to_string()))?
    }

    fn prove(&self, size: Size, pixel: PixelFormat) -> Result<Proven> {
        let ends = self.ends.clone();
        let open = Arc::clone(&self.open);
        self.watch(move || {
            // No API allocates a surface of 4:2:0 with an odd side, though a decoder may show such a part of one.
            let even = Size::new(size.width.next_multiple_of(2), size.height.next_multiple_of(2));
            let mut copier = open_for(&*open, &ends, even, pixel)?;
            pass_pattern(&mut *copier, &ends, even, pixel)?;
            if even != size {
                copier = open_for(&*open, &ends, size, pixel)?;
            }
            let comparisons_left = if ends.direction == Direction::In { MOST_COMPARED } else { 0 };
            Ok(Proven { copier, size, pixel, comparisons_left })
        })
    }
}

fn open_for(
    open: &OpenCopier,
    ends: &Ends,
    size: Size,
    pixel: PixelFormat,
) -> Result<Box<dyn SurfaceCopier>> {
    let picture = Shape::of_video(size, pixel)?;
    let surface = Shape::of_video(ends.device.surface_size(size), pixel)?;
    if ends.direction == Direction::In || surface == picture {
        return open(ends, &picture);
    }
    let padding = Padding::new(&ends.gpu, &picture, &surface)?;
    Ok(Box::new(Padded { padding, copier: open(ends, &surface)? }))
}

/// Gives the surface back after its copy, and keeps it for good if that may still be running.
fn copy_or_keep(
    copier: &mut dyn SurfaceCopier,
    surface: av::Frame,
    pixels: &GpuPixels,
) -> Result<av::Frame> {
    match copier.copy(&surface, pixels) {
        Ok(()) => Ok(surface),
        Err(error @ Error::Gpu(framestay_gpu::Error::Unfinished(_))) => {
            std::mem::forget(surface);
            Err(error)
        }
        Err(error) => Err(error),
    }
}

/// FFmpeg's own upload or download stands at the surface's end.
fn pass_pattern(
    copier: &mut dyn SurfaceCopier,
    ends: &Ends,
    size: Size,
    pixel: PixelFormat,
) -> Result<()> {
    let layout = Shape::of_video(size, pixel)?.layout;
    let mut pattern = test_pattern(layout.bytes(), ends.direction as u32);
    // A driver may clear the bits below a sample's own.
    for low_byte in pattern.iter_mut().step_by(2) {
        *low_byte &= u8::MAX << pixel.shift();
    }
    let planes = layout.view(&pattern);
    let pool = av::SurfacePool::new(&ends.device, size, pixel)?;
    let pixels = GpuPixels::single(&ends.gpu, ends.bridge, ends.direction, &layout)?;

    let other_end = match ends.direction {
        Direction::In => {
            let frame = av::Frame::copy_of(size, pixel, &planes)?;
            copy_or_keep(copier, pool.upload(frame.share()?)?, &pixels)?;
            frame
        }
        Direction::Out => {
            pixels.write(&planes)?;
            copy_or_keep(copier, pool.take()?, &pixels)?.downloaded()?
        }
    };
    if holds(&pixels, &other_end)? { Ok(()) } else { Err(Error::Unfit(FAILED_PROOF.into())) }
}

/// Whether all rows of a `frame` in system memory are alike, which could hide a wrong tiling.
fn is_flat(frame: &av::Frame) -> bool {
    let planes = frame.planes().unwrap_or_default();
    planes.first().is_none_or(|luma| luma.rows().all(|row| row == luma.row(0)))
}

/// Whether `pixels` has the samples of a `frame` in system memory.
fn holds(pixels: &GpuPixels, frame: &av::Frame) -> Result<bool> {
    let mut bytes = vec![0; pixels.layout().bytes()];
    pixels.read(&mut bytes)?;
    let ours = pixels.layout().view(&bytes);
    let theirs = frame.planes().unwrap_or_default();
    Ok(ours.len() == theirs.len()
        && ours.into_iter().zip(theirs).all(|(one, other)| one.rows().eq(other.rows())))
}
