//! Taking a flat view of spherical video. The result has 16 bits and the target's size, so later steps only colour and pack it.

use framestay_core::color::{Color, Levels};
use framestay_core::crop::Area;
use framestay_core::look::Scaler;
use framestay_core::pixel::{PictureFormat, PixelFormat, subsampling};
use framestay_core::render_params::{Reframing, RenderParams};
use framestay_core::size::Size;
use framestay_core::sphere::{Lattice, Ray, SphereKernel, View};
use glam::{Vec2, Vec3};

/// The eye whose picture a view shows.
pub(crate) const EYE: usize = 0;

pub(crate) struct Reframer {
    pub reframing: Reframing,
    pub source: PictureFormat,
    pub result: PictureFormat,
    pub kernel: SphereKernel,
    /// Where the source's luma samples lie, and its chroma samples.
    pub lattices: [Lattice; 2],
    /// From each component's values in the source to those in the result: `value * gain + offset`.
    pub gain: Vec3,
    pub offset: Vec3,
    /// The value of each component where the sphere has no picture.
    pub black: Vec3,
}

/// The lattices of the luma and the chroma in the `shown` part of a frame.
fn lattices(format: PictureFormat, shown: Area) -> [Lattice; 2] {
    let position = format.color.chroma_location.position();
    [Size::new(1, 1), subsampling(format.pixel.chroma)]
        .map(|step| Lattice::new(shown, step, position))
}

impl Reframer {
    /// The reframer of `params` that have a view, and whose source is upright.
    pub fn new(params: &RenderParams) -> Option<Self> {
        let RenderParams { source, target, .. } = *params;
        let result = PictureFormat {
            size: target.size,
            pixel: PixelFormat::planar(target.pixel.chroma, 16),
            color: Color { chroma_location: target.color.chroma_location, ..source.color },
        };
        let levels = Levels::new(result.color, result.pixel.depth);
        let Levels { gain, offset } = Levels::new(source.color, source.pixel.depth).to(levels);
        let is_bilinear = params.look.downscaler == Scaler::Bilinear;
        Some(Self {
            reframing: params.reframing.clone()?,
            source,
            result,
            kernel: if is_bilinear { SphereKernel::Triangle } else { SphereKernel::Cubic },
            lattices: lattices(source, params.crop),
            gain: gain.as_vec3(),
            offset: offset.as_vec3(),
            black: levels.offset.as_vec3(),
        })
    }

    /// The rays through the first luma sample and the first chroma sample of a `view`. Each steps by its own samples.
    pub fn first_rays(&self, view: View) -> [Ray; 2] {
        let size = self.result.size;
        let corner = Ray::at_corner(view, size);
        let pixels = Vec2::new(size.width as f32, size.height as f32);
        lattices(self.result, Area::whole(size))
            .map(|lattice| corner.widened(pixels / lattice.size).moved(lattice.siting))
    }

    /// The sample of a `component` whose filter has given `value`, where the picture has this `coverage`.
    #[inline(always)]
    pub fn finish(&self, component: usize, value: f32, coverage: f32) -> u16 {
        let black = self.black[component];
        let own = value * self.gain[component] + self.offset[component];
        (black + (own - black) * coverage + 0.5) as u16
    }
}
