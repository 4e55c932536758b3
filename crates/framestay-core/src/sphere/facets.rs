//! Projections that are made of flat triangles, as cubemaps and meshes are, and finding the one in a direction.

use super::mesh::{Triangle, Vertex};
use super::{Bounds, Projected, Ray};
use glam::{Mat3, Vec2, Vec3, vec2};

/// The cells along a side of each face of the cube that sorts the facets.
pub(super) const CELLS_A_SIDE: usize = 32;
const CELLS: usize = 6 * CELLS_A_SIDE * CELLS_A_SIDE;

/// The most facets that all cells list together, and that one does. They bound the time that a pixel takes.
const MOST_LISTED: usize = 1 << 21;
const MOST_IN_A_CELL: usize = 2048;

/// Rounding may leave a direction so far outside each of the facets that meet there, as a share of their size.
const SLACK: f32 = 1e-3;

/// The middle of each face in a cubemap's picture, row by row, with the way to its top.
const CUBE_FACES: [(Vec3, Vec3); 6] = [
    (Vec3::X, Vec3::Y),
    (Vec3::NEG_X, Vec3::Y),
    (Vec3::Y, Vec3::NEG_Z),
    (Vec3::NEG_Y, Vec3::Z),
    (Vec3::NEG_Z, Vec3::Y),
    (Vec3::Z, Vec3::Y),
];

/// A triangle of the picture, seen from the middle of the sphere.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facet {
    /// From a direction to the weights of the three corners, none of which is negative inside the facet.
    pub to_weights: Mat3,
    /// From a direction to a place in the picture, in homogeneous coordinates.
    pub to_place: Mat3,
    /// The reverse of `to_place`, which goes on beyond the facet's edges.
    pub to_direction: Mat3,
    /// The part of the picture that continues the facet.
    pub bounds: Bounds,
}

impl Facet {
    /// The facet of a triangle in an `eye`'s part of the picture, unless it is seen edge on.
    fn new(triangle: &Triangle, eye: Bounds, bounds: Bounds) -> Option<Self> {
        let directions = triangle.map(|corner| corner.direction.as_dvec3());
        let places = triangle.map(|corner| eye.at(corner.place).extend(1.0).as_dvec3());
        let [directions, places] =
            [directions, places].map(|[a, b, c]| glam::DMat3::from_cols(a, b, c));

        let to_weights = directions.try_inverse()?;
        let to_place = places * to_weights;
        // A facet that shows one line of the picture has nothing beyond its edges.
        let nowhere =
            glam::DMat3::from_cols(Default::default(), Default::default(), directions.x_axis);
        let facet = Self {
            to_weights: to_weights.as_mat3(),
            to_place: to_place.as_mat3(),
            to_direction: to_place.try_inverse().unwrap_or(nowhere).as_mat3(),
            bounds,
        };
        (facet.to_weights.is_finite() && facet.to_place.is_finite()).then_some(facet)
    }

    /// How far inside the facet a `direction` lies, up to a third. Outside it is negative.
    fn depth(&self, direction: Vec3) -> f32 {
        let weights = self.to_weights * direction;
        weights.min_element() / weights.abs().element_sum()
    }
}

/// The place that a homography takes a `ray` to, and how far that moves for a pixel across and down.
pub(super) fn project(homography: Mat3, ray: Ray) -> Projected {
    let point = homography * ray.direction;
    let place = point.truncate() / point.z;
    let moved = |step: Vec3| {
        let change = homography * step;
        (change.truncate() - place * change.z) / point.z
    };
    Projected { place, across: moved(ray.across), down: moved(ray.down) }
}

/// Each eye's facets, sorted into cells by their directions.
#[derive(Debug, Default)]
pub(super) struct Facets {
    pub all: Vec<Facet>,
    /// For each cell of the left eye and then of the right, where its part of `listed` begins. The last entry is the end.
    pub starts: Vec<u32>,
    /// The numbers of the facets that may lie in each cell.
    pub listed: Vec<u32>,
}

impl Facets {
    /// A cube for each of the `eyes`, whose faces have this `padding`, as a share of the eye's picture.
    pub fn cube(eyes: [Bounds; 2], padding: Vec2) -> Result<Self, String> {
        let mut triangles = Vec::new();
        for (index, (middle, up)) in CUBE_FACES.into_iter().enumerate() {
            let size = vec2(1.0 / 3.0, 0.5);
            let face = Bounds { corner: vec2((index % 3) as f32, (index / 3) as f32) * size, size };
            let inner = Bounds { corner: face.corner + padding, size: size - 2.0 * padding };
            let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|share| {
                let offset = 2.0 * share - 1.0;
                let direction = middle + middle.cross(up) * offset.x - up * offset.y;
                Vertex { direction, place: inner.at(share) }
            });
            triangles
                .extend(corners.windows(3).map(|three| ([three[0], three[1], three[2]], face)));
        }
        Self::sort(eyes, [&triangles; 2])
    }

    /// The facets of one mesh for both `eyes`, or of one for each.
    pub fn mesh(eyes: [Bounds; 2], meshes: &[Vec<Triangle>]) -> Result<Self, String> {
        let [left, right] = [0, meshes.len() - 1].map(|eye| -> Vec<_> {
            meshes[eye].iter().map(|&triangle| (triangle, Bounds::WHOLE)).collect()
        });
        Self::sort(eyes, [&left, &right])
    }

    /// Sorts each eye's `triangles` into cells. Each comes with the part of its eye's picture that continues it.
    fn sort(eyes: [Bounds; 2], triangles: [&[(Triangle, Bounds)]; 2]) -> Result<Self, String> {
        let mut all = Vec::new();
        let mut cells = vec![Vec::new(); 2 * CELLS];
        let mut listed = 0;
        for (index, (eye, triangles)) in eyes.into_iter().zip(triangles).enumerate() {
            for (triangle, part) in triangles {
                let bounds = Bounds { corner: eye.at(part.corner), size: eye.size * part.size };
                let Some(facet) = Facet::new(triangle, eye, bounds) else { continue };
                for cell in cells_under(triangle) {
                    let cell = &mut cells[index * CELLS + cell];
                    cell.push(all.len() as u32);
                    listed += 1;
                    if cell.len() > MOST_IN_A_CELL || listed > MOST_LISTED {
                        return Err("has too many triangles that lie over one another".into());
                    }
                }
                all.push(facet);
            }
        }

        let mut starts = vec![0];
        for cell in &cells {
            starts.push(starts[starts.len() - 1] + cell.len() as u32);
        }
        Ok(Self { all, starts, listed: cells.concat() })
    }

    /// The number of the facet that an `eye` sees in a `direction`.
    pub fn find(&self, direction: Vec3, eye: usize) -> Option<u32> {
        let cell = eye * CELLS + cell_of(direction);
        let mut best = None;
        let mut deepest = -SLACK;
        for &number in &self.listed[self.starts[cell] as usize..self.starts[cell + 1] as usize] {
            let depth = self.all[number as usize].depth(direction);
            if depth > deepest {
                deepest = depth;
                best = Some(number);
            }
        }
        best
    }
}

/// A `direction` as one `face` of the sorting cube sees it: the way across it, the way up it, and the depth.
fn seen_by(face: usize, direction: Vec3) -> Vec3 {
    let axis = face / 2;
    let depth = if face.is_multiple_of(2) { direction[axis] } else { -direction[axis] };
    Vec3::new(direction[(axis + 1) % 3], direction[(axis + 2) % 3], depth)
}

/// The column and the row of a `point` on a face, which runs from -1 to 1.
fn cell_on_face(point: Vec2) -> [usize; 2] {
    let cell = (point + 1.0) * (CELLS_A_SIDE / 2) as f32;
    cell.to_array().map(|index| (index as usize).min(CELLS_A_SIDE - 1))
}

fn cell_of(direction: Vec3) -> usize {
    let axis = direction.abs().max_position();
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let seen = seen_by(face, direction);
    let [column, row] = cell_on_face(seen.truncate() / seen.z);
    (face * CELLS_A_SIDE + row) * CELLS_A_SIDE + column
}

/// The cells that a `triangle` may lie in.
fn cells_under(triangle: &Triangle) -> Vec<usize> {
    let mut cells = Vec::new();
    for face in 0..6 {
        let mut polygon = triangle.map(|corner| seen_by(face, corner.direction)).to_vec();
        for side in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
            polygon = clip(&polygon, side.extend(1.0 + SLACK));
        }
        let points = || polygon.iter().map(|point| point.truncate() / point.z);
        let Some(low) = points().reduce(Vec2::min) else { continue };
        let [left, top] = cell_on_face(low - SLACK);
        let [right, bottom] = cell_on_face(points().fold(low, Vec2::max) + SLACK);
        for row in top..=bottom {
            cells.extend(
                (left..=right).map(|column| (face * CELLS_A_SIDE + row) * CELLS_A_SIDE + column),
            );
        }
    }
    cells
}

/// The part of a `polygon` on the side of a plane through the origin that its `normal` points to.
fn clip(polygon: &[Vec3], normal: Vec3) -> Vec<Vec3> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let [height, next_height] = [from, to].map(|point| point.dot(normal));
        if height >= 0.0 {
            kept.push(from);
        }
        if height * next_height < 0.0 {
            kept.push(from.lerp(to, height / (height - next_height)));
        }
    }
    kept
}
