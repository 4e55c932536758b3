//! A whole change of colour, tone mapping included, as one table with tetrahedral interpolation.
//!
//! The table is indexed by the source's R'G'B' rather than its Y'CbCr. Greys then lie on the
//! diagonal that all the tetrahedra share, so they stay exactly grey.

use crate::Treatment;
use framestay_core::color::{Transform, rgb_to_samples};
use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;

/// Nodes along each axis.
pub(crate) const SIDE: usize = 49;
/// How far apart neighbouring nodes are stored, along red, green and blue.
pub(crate) const STRIDES: [usize; 3] = [1, SIDE, SIDE * SIDE];
/// The largest coordinate that still has a node above it.
pub(crate) const LIMIT: f32 = (SIDE - 1) as f32 - 1e-5;

/// Y', Cb and Cr in the target's sample values, and padding.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Node(pub [f32; 4]);

pub(crate) struct ColorTable {
    /// From the source's sample values to coordinates in the table.
    pub to_coordinates: Affine3A,
    pub nodes: Box<[Node; SIDE * SIDE * SIDE]>,
}

impl ColorTable {
    pub fn new(treatment: &Treatment) -> Self {
        let Treatment { source, target, peak, .. } = *treatment;
        let transform = Transform::new(source.color, target.color, peak);
        let to_samples = rgb_to_samples(target.color, target.pixel.depth);
        let last = (SIDE - 1) as f64;

        let node = |index: usize| {
            let signal = DVec3::from(STRIDES.map(|stride| (index / stride % SIDE) as f64)) / last;
            Node(
                to_samples
                    .transform_point3(transform.apply(signal))
                    .as_vec3()
                    .extend(0.0)
                    .to_array(),
            )
        };
        let nodes: Vec<_> = (0..SIDE.pow(3)).into_par_iter().map(node).collect();

        let to_signal = rgb_to_samples(source.color, source.pixel.depth).inverse();
        Self {
            to_coordinates: (DAffine3::from_scale(DVec3::splat(last)) * to_signal).as_affine3a(),
            nodes: nodes
                .try_into()
                .unwrap_or_else(|_| unreachable!("one node was made for each index")),
        }
    }

    /// The reference look-up: from the cell's lowest corner, step along the axes in the order of
    /// how far the point lies along them.
    pub fn look_up(&self, samples: Vec3) -> Vec3 {
        let point =
            self.to_coordinates.transform_point3(samples).clamp(Vec3::ZERO, Vec3::splat(LIMIT));
        let node = |index: usize| Vec3::from_slice(&self.nodes[index].0);

        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| point[b].fract().total_cmp(&point[a].fract()));
        let mut index: usize = (0..3).map(|axis| point[axis] as usize * STRIDES[axis]).sum();
        let mut result = node(index);
        for axis in axes {
            result += (node(index + STRIDES[axis]) - node(index)) * point[axis].fract();
            index += STRIDES[axis];
        }
        result
    }
}
