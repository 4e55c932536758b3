//! A sphere as shaders read it.

use super::{Bounds, Ray, Shape, Sphere};
use glam::{Mat3, Vec2};

/// The functions of `sphere.wgsl`, whose first lines say what a shader must add to them.
pub const WGSL: &str = include_str!("sphere.wgsl");

/// The values of `shape` in `sphere.wgsl`.
const EQUIRECTANGULAR: u32 = 0;
const SCREEN: u32 = 1;
const FACETS: u32 = 2;

/// A matrix as WGSL lays it out, with four words for each column.
fn matrix_words(matrix: Mat3) -> impl Iterator<Item = u32> {
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    columns.into_iter().flat_map(|column| column.extend(0.0).to_array()).map(f32::to_bits)
}

fn bounds_words(Bounds { corner, size }: Bounds) -> [u32; 4] {
    [corner.x, corner.y, size.x, size.y].map(f32::to_bits)
}

impl Ray {
    /// The numbers of a `Ray` in `sphere.wgsl`.
    pub fn to_words(self) -> [[f32; 4]; 3] {
        [self.direction, self.across, self.down].map(|vector| vector.extend(0.0).to_array())
    }
}

impl Sphere {
    /// The words of a `Sphere` in `sphere.wgsl`.
    pub fn table(&self) -> Vec<u32> {
        let (shape, to_share, pixel, [wraps, has_poles]) = match self.shape {
            Shape::Equirectangular { to_share, pixel, wraps, has_poles } => {
                (EQUIRECTANGULAR, to_share, pixel, [wraps, has_poles])
            }
            Shape::Screen { to_share } => (SCREEN, to_share, Vec2::ZERO, [false; 2]),
            Shape::Facets(_) => (FACETS, Mat3::ZERO, Vec2::ZERO, [false; 2]),
        };
        let mut words: Vec<_> =
            matrix_words(self.from_world).chain(matrix_words(to_share)).collect();
        words.extend(self.eyes.into_iter().flat_map(bounds_words));
        words.extend(pixel.to_array().map(f32::to_bits));
        words.extend([shape, wraps.into(), has_poles.into()]);

        let Shape::Facets(facets) = &self.shape else {
            // The array of words cannot be empty, and the struct's size is a multiple of four words.
            words.resize(words.len() + 3, 0);
            return words;
        };
        let lists_start = facets.starts.len() as u32;
        words.push(lists_start + facets.listed.len() as u32);
        words.extend(facets.starts.iter().map(|start| lists_start + start));
        words.extend(&facets.listed);
        for facet in &facets.all {
            let matrices = [facet.to_weights, facet.to_place, facet.to_direction];
            words.extend(matrices.iter().flat_map(Mat3::to_cols_array).map(f32::to_bits));
            words.extend(bounds_words(facet.bounds));
        }
        words
    }
}
