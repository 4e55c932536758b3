//! An Intel card's surfaces. FFmpeg makes real ones on the Vulkan adapter, and the bridge from those stands in for dma-buf.

use framestay_av::{self as av, Coder, Frame, Packet, SurfacePool};
use framestay_core::layout::FrameLayout;
use framestay_core::settings::Bridge;
use framestay_engine::codec::VideoDecoder;
use framestay_gpu::surface::Shape;
use framestay_gpu::{Direction, GpuPixels};
use framestay_interop::surface::{Ends, SurfaceCopier, open_copier};
use framestay_interop::{Error, Result};

/// How the bridge to the surfaces behaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SurfaceQuirk {
    Sound,
    /// Copies in this direction do nothing, and do not fail.
    Zeros(Direction),
    /// Only the first copy into the kernels' buffers is right, as if a decoder tiled its surfaces in a way of its own.
    PassesOnlyThePattern,
    /// A copier in this direction fails at its copy of this number.
    Fails(Direction, usize),
}

struct Copier {
    quirk: SurfaceQuirk,
    direction: Direction,
    copies: usize,
    /// The real bridge from Vulkan's frames. There is none to them.
    real: Box<dyn SurfaceCopier>,
}

pub fn open(quirk: SurfaceQuirk, ends: &Ends, shape: &Shape) -> Result<Box<dyn SurfaceCopier>> {
    let real = open_copier(
        &Ends { bridge: Bridge::Vulkan, direction: Direction::In, ..ends.clone() },
        shape,
    )?;
    Ok(Box::new(Copier { quirk, direction: ends.direction, copies: 0, real }))
}

impl SurfaceCopier for Copier {
    fn copy(&mut self, surface: &Frame, pixels: &GpuPixels) -> Result<()> {
        self.copies += 1;
        match (self.quirk, self.direction) {
            (SurfaceQuirk::Zeros(faulty), direction) if faulty == direction => Ok(()),
            (SurfaceQuirk::PassesOnlyThePattern, Direction::In) if self.copies > 1 => Ok(()),
            (SurfaceQuirk::Fails(faulty, copy), direction)
                if faulty == direction && copy == self.copies =>
            {
                Err(Error::Unfit("injected failure".into()))
            }
            (_, Direction::In) => self.real.copy(surface, pixels),
            (_, Direction::Out) => {
                let mut bytes = vec![0; pixels.layout().bytes()];
                pixels.read(&mut bytes)?;
                let pixel = surface.pixel().expect("the pool has a known format");
                Ok(surface.fill_from(Frame::copy_of(
                    surface.size(),
                    pixel,
                    &pixels.layout().view(&bytes),
                )?)?)
            }
        }
    }
}

/// A software decoder of 8-bit 4:2:0, whose frames are put on surfaces.
pub struct OntoSurfaces {
    pub inner: Box<dyn VideoDecoder>,
    pub pool: SurfacePool,
}

impl VideoDecoder for OntoSurfaces {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        self.inner.send(packet)
    }

    fn receive(&mut self) -> av::Result<Option<Frame>> {
        let Some(frame) = self.inner.receive()? else { return Ok(None) };
        let pixel = frame.pixel().expect("the clips have a known format").for_hardware();
        let layout = FrameLayout::new(frame.size(), pixel);
        let from = frame.planes().expect("it is in system memory");
        let mut bytes = vec![0; layout.bytes()];
        let mut to = layout.view_mut(&mut bytes);
        for (row, luma) in to[0].rows().zip(from[0].rows()) {
            row.copy_from_slice(luma);
        }
        for (y, row) in to[1].rows().enumerate() {
            for (x, sample) in row.iter_mut().enumerate() {
                *sample = from[1 + x % 2].row(y)[x / 2];
            }
        }
        let mut surface =
            self.pool.upload(Frame::copy_of(frame.size(), pixel, &layout.view(&bytes))?)?;
        surface.take_properties(&frame).map(|()| Some(surface))
    }

    fn reset(&mut self) {
        self.inner.reset();
    }
}

/// A software encoder that is given surfaces.
pub struct FromSurfaces(pub Box<dyn Coder>);

impl Coder for FromSurfaces {
    fn send(&mut self, surface: Option<&Frame>) -> av::Result<()> {
        let Some(surface) = surface else { return self.0.send(None) };
        let mut frame = surface.downloaded()?;
        frame.take_properties(surface)?;
        self.0.send(Some(&frame))
    }

    fn receive(&mut self) -> av::Result<Option<Packet>> {
        self.0.receive()
    }
}
