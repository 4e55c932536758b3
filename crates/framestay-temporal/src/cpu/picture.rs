//! Between a frame's planes and the floats that the filters work on.

use super::image::Image;
use crate::geometry::{Component, Geometry};
use framestay_core::layout::{Plane, PlaneMut};
use glam::Vec2;

/// A picture that is ready for the filters.
pub struct Picture {
    /// Luma, and then each level of its pyramid.
    pub levels: Vec<Image>,
    chroma: [Image; 2],
}

impl Picture {
    pub fn unpack(geometry: Geometry, planes: &[Plane]) -> Self {
        let [luma, cb, cr] = unpack_all(geometry, planes);
        let mut levels = vec![luma];
        for &size in &geometry.levels()[1..] {
            levels.push(levels[levels.len() - 1].halved(size));
        }
        Self { levels, chroma: [cb, cr] }
    }

    pub fn component(&self, index: usize) -> &Image {
        if index == 0 { &self.levels[0] } else { &self.chroma[index - 1] }
    }
}

/// Luma, Cb and Cr.
pub fn unpack_all(geometry: Geometry, planes: &[Plane]) -> [Image; 3] {
    geometry.components().map(|component| unpack(geometry, component, planes[component.plane]))
}

pub fn unpack(geometry: Geometry, component: Component, plane: Plane) -> Image {
    let pixel = geometry.format.pixel;
    let scale = 1.0 / geometry.unit();
    Image::of(component.size, |place| {
        let row = plane.row((geometry.rows.first + place.y as u32 * geometry.rows.step) as usize);
        let index = (component.first + place.x as u32 * component.step) as usize;
        let stored = match pixel.sample_bytes() {
            1 => row[index].into(),
            _ => u16::from_le_bytes(row.as_chunks().0[index]),
        };
        f32::from(stored >> pixel.shift()) * scale
    })
}

/// Rounds a component's `values`, in rows, into the planes of its frame.
pub fn pack(geometry: Geometry, component: Component, values: &[f32], planes: &mut [PlaneMut]) {
    let pixel = geometry.format.pixel;
    let unit = geometry.unit();
    let top = pixel.max_value() as f32;
    let rows = planes[component.plane]
        .rows()
        .skip(geometry.rows.first as usize)
        .step_by(geometry.rows.step as usize);
    for (row, values) in rows.zip(values.chunks(component.size.width as usize)) {
        for (x, value) in values.iter().enumerate() {
            let stored = (((value * unit).clamp(0.0, top) + 0.5) as u16) << pixel.shift();
            let index = component.first as usize + x * component.step as usize;
            match pixel.sample_bytes() {
                1 => row[index] = stored as u8,
                _ => row.as_chunks_mut().0[index] = stored.to_le_bytes(),
            }
        }
    }
}

impl Component {
    /// The samples of luma, across and down, for each of its own.
    pub fn scale(self) -> Vec2 {
        Vec2::new(self.subsampling.width as f32, self.subsampling.height as f32)
    }
}
