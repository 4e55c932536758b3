//! What is known of the pictures around one that is denoised.

use super::image::Image;
use super::search::Flow;
use crate::tuning::TILE;
use glam::{IVec2, Vec2};

/// One component of a picture, with the same of its neighbours.
pub struct Stack<'a> {
    pub own: &'a Image,
    pub neighbours: Vec<(&'a Image, &'a Flow)>,
    /// The samples of luma for each of the component's.
    pub scale: Vec2,
}

impl Stack<'_> {
    /// Each neighbour, with the motion to it of the tile at `corner`.
    #[inline(always)]
    pub fn matches(&self, corner: IVec2) -> impl Iterator<Item = (&Image, Vec2)> {
        let middle = (corner + TILE / 2).as_vec2() * self.scale;
        self.neighbours.iter().map(move |&(image, flow)| (image, flow.at(middle) / self.scale))
    }
}
