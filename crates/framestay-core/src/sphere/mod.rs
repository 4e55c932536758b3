//! Spherical video: which part of its picture lies in a direction, and the views that are taken of it.
//!
//! Directions have x to the right, y up and -z ahead, as in OpenXR. A place in a picture runs from 0 to 1 across and down.
//! `sphere.wgsl` does for shaders what [`Sphere`] does here, step for step.

mod camera_move;
mod facets;
mod filter;
mod mesh;
mod table;
#[cfg(test)]
mod tests;
mod view;
mod views_file;

pub use camera_move::{CameraMove, CameraMoveError, TimedView};
pub use filter::{Footprint, Lattice, SphereKernel};
pub use table::WGSL;
pub use view::View;

use crate::size::Size;
use crate::spatial::{Mapping, Packing, Projection, Stereo};
use facets::{Facets, project};
use glam::{BVec2, Mat3, Vec2, Vec3, vec2, vec3};
use std::f32::consts::{PI, TAU};

/// A ray that passes a pole more closely than this counts as so far from it, which keeps its longitude finite.
const NEAR_POLE: f32 = 1e-12;

/// The share of a turn on each side of the seam over which [`inset`] fades out.
const NEAR_SEAM: f32 = 1.0 / 64.0;

/// The tangent of half of the angle that a virtual screen takes across, and the most that it takes down.
const SCREEN: Vec2 = vec2(0.7, 0.5);

/// A direction, and how it changes from one output pixel to the next. None need have a length of 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The direction through the pixel.
    pub direction: Vec3,
    /// The change for a pixel to the right.
    pub across: Vec3,
    /// The change for a pixel down.
    pub down: Vec3,
}

impl Ray {
    /// The ray through the top left corner of a flat picture of this `size` that shows a `view`.
    pub fn at_corner(view: View, size: Size) -> Self {
        let pixel = 2.0 * view.half_width() / f64::from(size.width);
        let rotation = view.rotation();
        let across = rotation.x_axis * pixel;
        let down = -rotation.y_axis * pixel;
        let to_middle = (across * f64::from(size.width) + down * f64::from(size.height)) / 2.0;
        let direction = -rotation.z_axis - to_middle;
        Self { direction: direction.as_vec3(), across: across.as_vec3(), down: down.as_vec3() }
    }

    /// The ray so many `pixels` further across and down.
    pub fn moved(self, pixels: Vec2) -> Self {
        Self { direction: self.direction + self.across * pixels.x + self.down * pixels.y, ..self }
    }

    /// Returns this ray with its footprint scaled by `pixels`, across and down.
    pub fn widened(self, pixels: Vec2) -> Self {
        Self { across: self.across * pixels.x, down: self.down * pixels.y, ..self }
    }
}

/// A rectangle in a picture, whose sides run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Bounds {
    corner: Vec2,
    size: Vec2,
}

impl Bounds {
    const WHOLE: Self = Self { corner: Vec2::ZERO, size: Vec2::ONE };

    /// The place at this `share` of the way across and down.
    fn at(self, share: Vec2) -> Vec2 {
        self.corner + self.size * share
    }

    /// The left eye's part of a picture and the right eye's.
    fn of_eyes(stereo: Option<Stereo>) -> [Self; 2] {
        let half = match stereo.map(|stereo| stereo.packing) {
            Some(Packing::SideBySide) => vec2(0.5, 0.0),
            Some(Packing::TopBottom) => vec2(0.0, 0.5),
            _ => Vec2::ZERO,
        };
        let mut eyes = [Vec2::ZERO, half].map(|corner| Self { corner, size: 1.0 - half });
        if stereo.is_some_and(|stereo| stereo.is_right_first) {
            eyes.reverse();
        }
        eyes
    }
}

/// The point that a ray meets, and how far that point moves for a pixel across and down.
#[derive(Clone, Copy)]
struct Projected {
    place: Vec2,
    across: Vec2,
    down: Vec2,
}

impl Projected {
    /// The width and the height of the ellipse that the two steps span.
    fn spread(self) -> Vec2 {
        (self.across * self.across + self.down * self.down).map(f32::sqrt)
    }
}

/// The part of a picture that one output pixel shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spot {
    /// The place of the spot's middle.
    pub place: Vec2,
    /// The spot's width and height, as shares of the picture's.
    pub spread: Vec2,
    /// The share of the pixel that the picture covers. The rest is black.
    pub coverage: f32,
    /// The number of the facet that the spot lies on, in a cubemap or a mesh.
    facet: u32,
}

#[derive(Debug)]
enum Shape {
    /// From longitude, latitude downward and 1 to a share of the eye's picture, of which one `pixel` takes so much.
    Equirectangular {
        to_share: Mat3,
        pixel: Vec2,
        wraps: bool,
        has_poles: bool,
    },
    /// From a direction to a share of the eye's picture, in homogeneous coordinates.
    Screen {
        to_share: Mat3,
    },
    Facets(Facets),
}

/// How a video's picture surrounds its viewer.
#[derive(Debug)]
pub struct Sphere {
    /// The turn that undoes the projection's pose.
    from_world: Mat3,
    eyes: [Bounds; 2],
    shape: Shape,
}

/// Each sphere equals only itself, since its facets would take too long to compare for every frame.
impl PartialEq for Sphere {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Sphere {
    /// The sphere of an upright picture of this `size`, or what is wrong with its projection.
    pub fn new(
        projection: &Projection,
        stereo: Option<Stereo>,
        size: Size,
    ) -> Result<Self, String> {
        let eyes = Bounds::of_eyes(stereo);
        let eye = eyes[0].size * vec2(size.width as f32, size.height as f32);
        let shape = match &projection.mapping {
            Mapping::Equirectangular { bounds } => Self::equirectangular(*bounds, eye),
            Mapping::Cubemap { padding } => {
                let padding = *padding as f32 / eye;
                if padding.cmpge(vec2(1.0 / 6.0, 0.25)).any() {
                    Err("has more padding than picture".into())
                } else {
                    Facets::cube(eyes, padding).map(Shape::Facets)
                }
            }
            Mapping::Mesh(contents) => mesh::read(contents)
                .and_then(|meshes| Facets::mesh(eyes, &meshes))
                .map(Shape::Facets),
        };
        let shape =
            shape.map_err(|fault| format!("its {} projection {fault}", projection.name()))?;

        // As FFmpeg has it, these move what is ahead to the right, upward and clockwise.
        let [yaw, pitch, roll] =
            projection.pose.map(|angle| (angle as f32 / 65_536.0).to_radians());
        let pose = Mat3::from_rotation_y(-yaw)
            * Mat3::from_rotation_x(pitch)
            * Mat3::from_rotation_z(-roll);
        Ok(Self { from_world: pose.transpose(), eyes, shape })
    }

    fn equirectangular(bounds: [u32; 4], pixels: Vec2) -> Result<Shape, String> {
        let [top, bottom, left, right] =
            bounds.map(|bound| (f64::from(bound) / 2f64.powi(32)) as f32);
        let kept = vec2(1.0 - left - right, 1.0 - top - bottom);
        if kept.min_element() <= 0.0 {
            return Err("has bounds that leave no picture".into());
        }
        let to_share = Mat3::from_translation((0.5 - vec2(left, top)) / kept)
            * Mat3::from_scale(1.0 / (vec2(TAU, PI) * kept));
        let pixel = 1.0 / pixels.max(Vec2::ONE);
        Ok(Shape::Equirectangular {
            to_share,
            pixel,
            wraps: kept.x == 1.0,
            has_poles: kept == Vec2::ONE,
        })
    }

    /// A flat picture on a screen straight ahead. Each eye's picture is `aspect` times as wide as it is high.
    pub fn screen(aspect: f32, stereo: Option<Stereo>) -> Self {
        let width = 2.0 * SCREEN.x.min(SCREEN.y * aspect);
        let to_share =
            Mat3::from_cols(Vec3::X / width, Vec3::NEG_Y * aspect / width, -vec3(0.5, 0.5, 1.0));
        let eyes = Bounds::of_eyes(stereo);
        Self { from_world: Mat3::IDENTITY, eyes, shape: Shape::Screen { to_share } }
    }

    /// Whether the picture is spherical, rather than flat on a screen.
    pub fn is_spherical(&self) -> bool {
        !matches!(self.shape, Shape::Screen { .. })
    }

    /// What an `eye` sees along a `ray`. The left eye is 0.
    #[inline]
    pub fn locate(&self, ray: Ray, eye: usize) -> Spot {
        let [direction, across, down] =
            [ray.direction, ray.across, ray.down].map(|vector| self.from_world * vector);
        let ray = Ray { direction, across, down };
        match &self.shape {
            Shape::Equirectangular { to_share, pixel, wraps, has_poles } => {
                let Projected { place: angles, across, down } = angles_of(ray);
                let share = inset(to_share.transform_point2(angles), *pixel, *wraps);
                let [across, down] = [across, down].map(|step| to_share.transform_vector2(step));
                self.spot_in(
                    eye,
                    Projected { place: share, across, down },
                    BVec2::new(*wraps, *has_poles),
                )
            }
            Shape::Screen { to_share } if direction.z < 0.0 => {
                self.spot_in(eye, project(*to_share, ray), BVec2::FALSE)
            }
            Shape::Screen { .. } => Spot::default(),
            Shape::Facets(facets) => facets.find(direction, eye).map_or(Spot::default(), |facet| {
                let projected = project(facets.all[facet as usize].to_place, ray);
                Spot { place: projected.place, spread: projected.spread(), coverage: 1.0, facet }
            }),
        }
    }

    /// The spot of a ray that is `projected` into an eye's picture. Along an axis that is not `endless`, it fades out at the edges.
    fn spot_in(&self, eye: usize, projected: Projected, endless: BVec2) -> Spot {
        let share = projected.place;
        let spread = projected.spread();
        let inside = share.min(1.0 - share) / spread.max(Vec2::splat(f32::MIN_POSITIVE)) + 0.5;
        let covered = Vec2::select(endless, Vec2::ONE, inside.clamp(Vec2::ZERO, Vec2::ONE));
        let eye = self.eyes[eye];
        let place = eye.at(share.clamp(Vec2::ZERO, Vec2::ONE));
        Spot { place, spread: spread * eye.size, coverage: covered.element_product(), facet: 0 }
    }

    /// The part of the picture that continues a `spot` without a break.
    fn bounds_of(&self, spot: &Spot, eye: usize) -> Bounds {
        match &self.shape {
            Shape::Facets(facets) => facets.all[spot.facet as usize].bounds,
            _ => self.eyes[eye],
        }
    }

    /// Where the picture goes on at a `place` outside the bounds of a `spot`, with the bounds there.
    fn across_edge(&self, spot: &Spot, eye: usize, place: Vec2) -> (Vec2, Bounds) {
        let bounds = self.bounds_of(spot, eye);
        match &self.shape {
            &Shape::Equirectangular { wraps: true, has_poles, .. } => {
                let mut share = (place - bounds.corner) / bounds.size;
                if has_poles && !(0.0..=1.0).contains(&share.y) {
                    share = vec2(share.x + 0.5, 1.0 - (1.0 - share.y.abs()).abs());
                }
                (bounds.at(share.with_x(share.x - share.x.floor())), bounds)
            }
            Shape::Facets(facets) => {
                let direction = facets.all[spot.facet as usize].to_direction * place.extend(1.0);
                facets.find(direction, eye).map_or((place, bounds), |number| {
                    let facet = &facets.all[number as usize];
                    let point = facet.to_place * direction;
                    (point.truncate() / point.z, facet.bounds)
                })
            }
            _ => (place, bounds),
        }
    }
}

/// A ray's longitude and its latitude downward, and how they change for a pixel across and down.
fn angles_of(Ray { direction, across, down }: Ray) -> Projected {
    let Vec3 { x, y, z } = direction;
    let level_squared = (x * x + z * z).max(NEAR_POLE);
    let level = level_squared.sqrt();
    let change = |step: Vec3| {
        let outward = (x * step.x + z * step.z) / level;
        let longitude = (x * step.z - z * step.x) / level_squared;
        vec2(longitude, (y * outward - level * step.y) / (level_squared + y * y))
    };
    Projected {
        place: vec2(x.atan2(-z), (-y).atan2(level)),
        across: change(across),
        down: change(down),
    }
}

/// Moves a `share` of a picture so that the middles of its outer pixels, rather than their edges, lie on its bounds. A view
/// then has each detail where FFmpeg's `v360` has it. That filter skips a column at the seam, so here the move fades out there.
fn inset(share: Vec2, pixel: Vec2, wraps: bool) -> Vec2 {
    let from_seam = if wraps { share.x.min(1.0 - share.x) / NEAR_SEAM } else { 1.0 };
    share + (0.5 - share) * pixel * vec2(from_seam.min(1.0), 1.0)
}
