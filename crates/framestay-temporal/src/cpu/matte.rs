//! From a model's coarse mask to the opacity of each sample. It is steadied where the picture stands still, and then
//! fitted to the picture's colours.

use super::image::{Grid, Image};
use super::picture::{pack, unpack_all};
use crate::geometry::{Geometry, background_blur};
use crate::tuning::*;
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PictureFormat;
use framestay_core::size::Size;
use glam::{IVec2, Mat3, Vec2, Vec3, Vec4};
use std::collections::VecDeque;

/// Four numbers for each cell of a mask.
type Cells = Grid<Vec4>;

/// Makes a model's masks into the opacity of each sample, for frames of one format.
pub struct Matte {
    geometry: Geometry,
    mask_size: Size,
    picture: Option<[Image; 3]>,
    background: Option<[Image; 3]>,
    /// The last masks, each after its cell's colour. The newest comes first.
    masks: VecDeque<Cells>,
    /// The same for the steadied mask, and each sample's opacity.
    fitted: Option<(Cells, Image)>,
}

impl Matte {
    /// A matte for frames of `format`, whose masks have the size `mask`.
    pub fn new(format: PictureFormat, mask: Size) -> Self {
        let geometry = Geometry::of_frame(format);
        Self {
            geometry,
            mask_size: mask,
            picture: None,
            background: None,
            masks: VecDeque::new(),
            fitted: None,
        }
    }

    /// Takes in the next frame.
    pub fn load(&mut self, planes: &[Plane]) {
        self.picture = Some(unpack_all(self.geometry, planes));
    }

    /// Takes in the frame that goes behind the subject from now on.
    pub fn load_background(&mut self, planes: &[Plane]) {
        self.background = Some(unpack_all(self.geometry, planes));
    }

    fn picture(&self) -> &[Image; 3] {
        self.picture.as_ref().expect("a frame has been loaded")
    }

    fn fitted(&self) -> &(Cells, Image) {
        self.fitted.as_ref().expect("a mask has been fitted")
    }

    /// Fits the frame's `mask`, which is a first plane of 16 bits, steadied by so many `earlier` ones.
    pub fn fit(&mut self, mask: &[Plane], earlier: usize) {
        let size = self.geometry.format.size;
        let subsampling = self.geometry.components()[1].scale().as_ivec2();
        let [luma, cb, cr] = self.picture.as_ref().expect("a frame has been loaded");
        let color_at = |place: IVec2| {
            let chroma = place / subsampling;
            Vec3::new(luma.at(place), cb.at(chroma), cr.at(chroma))
        };
        let scale = as_vector(size) / as_vector(self.mask_size);
        let guided = Cells::of(self.mask_size, |cell| {
            let inside =
                square(GUIDE_SAMPLES).map(|step| (step.as_vec2() + 0.5) / GUIDE_SAMPLES as f32);
            let sum: Vec3 =
                inside.map(|inside| color_at(((cell.as_vec2() + inside) * scale).as_ivec2())).sum();
            let stored =
                u16::from_le_bytes(mask[0].row(cell.y as usize).as_chunks().0[cell.x as usize]);
            (sum / GUIDE_SAMPLES.pow(2) as f32).extend(f32::from(stored) / f32::from(u16::MAX))
        });
        self.masks.truncate(earlier);
        self.masks.push_front(guided);

        let steadied = Cells::of(self.mask_size, |cell| steady(&self.masks, cell));
        let factors =
            blurred(&Cells::of(self.mask_size, |cell| fit(&steadied, cell)), [FIT_BLUR; 2]);
        let opacities = Image::of(size, |place| {
            let mask = between_cells(&factors, place, size).dot(color_at(place).extend(1.0));
            let share = ((mask - CLEAR) / (1.0 - 2.0 * CLEAR)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        });
        self.fitted = Some((steadied, opacities));
    }

    /// Writes the subject over the background, or over a blur if none has been loaded.
    pub fn compose(&mut self, target: &mut [PlaneMut]) {
        if let Some(background) = &self.background {
            return self.compose_over(|index, place| background[index].at(place), target);
        }
        let weighted = Cells::of(self.mask_size, |cell| {
            let own = self.fitted().0.at(cell);
            own.with_w(1.0) * (1.0 - own.w / CLEAR).max(SUBJECT_IN_BLUR)
        });
        let blur = blurred(&weighted, background_blur(self.geometry.format.size, self.mask_size));
        let components = self.geometry.components();
        let behind = |index: usize, place| {
            let weighted = between_cells(&blur, place, components[index].size);
            weighted[index] / weighted.w
        };
        self.compose_over(behind, target);
    }

    fn compose_over(&self, behind: impl Fn(usize, IVec2) -> f32 + Sync, target: &mut [PlaneMut]) {
        let opacities = &self.fitted().1;
        for (index, component) in self.geometry.components().into_iter().enumerate() {
            let subsampling = component.scale().as_ivec2();
            let subject = &self.picture()[index];
            let composed = Image::of(component.size, |place| {
                let corner = place * subsampling;
                let opacity = (opacities.at(corner) + opacities.at(corner + subsampling - 1)) / 2.0;
                let behind = behind(index, place);
                behind + opacity * (subject.at(place) - behind)
            });
            pack(self.geometry, component, &composed.values, target);
        }
    }

    /// Writes the frame as it is.
    pub fn write_picture(&mut self, target: &mut [PlaneMut]) {
        for (component, image) in self.geometry.components().into_iter().zip(self.picture()) {
            pack(self.geometry, component, &image.values, target);
        }
    }

    /// Writes its opacities to a frame of [`PictureFormat::alpha`].
    pub fn write_alpha(&mut self, target: &mut [PlaneMut]) {
        for (y, row) in (0..).zip(target[0].rows()) {
            for (sample, opacity) in row.as_chunks_mut().0.iter_mut().zip(self.fitted().1.row(y)) {
                *sample = ((opacity * f32::from(u16::MAX) + 0.5) as u16).to_le_bytes();
            }
        }
    }
}

fn as_vector(size: Size) -> Vec2 {
    Vec2::new(size.width as f32, size.height as f32)
}

/// The steps from the corner of a square of this `side` to each of its places.
fn square(side: i32) -> impl Iterator<Item = IVec2> {
    (0..side).flat_map(move |y| (0..side).map(move |x| IVec2::new(x, y)))
}

/// A cell's colour, and its mask averaged with the earlier ones where the picture has not changed since.
fn steady(masks: &VecDeque<Cells>, cell: IVec2) -> Vec4 {
    let own = masks[0].at(cell);
    let mut sum = own.w;
    let mut weights = 1.0;
    for earlier in masks.iter().skip(1) {
        let near = square(5).map(|step| cell + STEADY_SPREAD * (step - 2));
        let squares: f32 = near
            .map(|near| (earlier.at(near) - masks[0].at(near)).with_w(0.0).length_squared())
            .sum();
        let weight = (-squares / (25.0 * 2.0 * STEADY_CHANGE * STEADY_CHANGE)).exp();
        sum += weight * earlier.at(cell).w;
        weights += weight;
    }
    own.with_w(sum / weights)
}

/// The factors on a colour, and then the offset, that best give the mask around a cell.
fn fit(steadied: &Cells, cell: IVec2) -> Vec4 {
    // Sums are of differences from the cell's own values, which keeps their precision.
    let own = steadied.at(cell);
    let side = 2 * FIT_REACH + 1;
    let share = 1.0 / (side * side) as f32;
    let mut mean = Vec4::ZERO;
    let mut products = [Vec4::ZERO; 3];
    for step in square(side) {
        let value = steadied.at(cell + step - FIT_REACH) - own;
        mean += share * value;
        for (index, product) in products.iter_mut().enumerate() {
            *product += share * value[index] * value;
        }
    }
    let [luma, cb, cr] = [0, 1, 2].map(|index| products[index] - mean[index] * mean);
    let covariance = Mat3::from_cols(luma.truncate(), cb.truncate(), cr.truncate())
        + Mat3::IDENTITY * FIT_VARIANCE;
    let factors = covariance.inverse() * Vec3::new(luma.w, cb.w, cr.w);
    let middle = own + mean;
    factors.extend(middle.w - factors.dot(middle.truncate()))
}

/// A Gaussian blur with these deviations across and down.
fn blurred(cells: &Cells, [across, down]: [f32; 2]) -> Cells {
    let along = |cells: &Cells, direction: IVec2, deviation: f32| {
        let reach = ((3.0 * deviation) as i32).min(BLUR_REACH);
        let weight = |tap: i32| (tap, (-0.5 * (tap as f32 / deviation).powi(2)).exp());
        let taps: Vec<_> = (-reach..=reach).map(weight).collect();
        let weights: f32 = taps.iter().map(|(_, weight)| weight).sum();
        Cells::of(cells.size, |cell| {
            taps.iter()
                .map(|&(tap, weight)| weight * cells.at(cell + tap * direction))
                .sum::<Vec4>()
                / weights
        })
    };
    along(&along(cells, IVec2::X, across), IVec2::Y, down)
}

/// The `cells`, bilinearly, at a `place` of an image of this `size`.
#[inline(always)]
fn between_cells(cells: &Cells, place: IVec2, size: Size) -> Vec4 {
    let in_cells = (place.as_vec2() + 0.5) * as_vector(cells.size) / as_vector(size) - 0.5;
    let first = in_cells.floor().as_ivec2();
    let share = in_cells - in_cells.floor();
    let [upper, lower] = [first, first + IVec2::Y]
        .map(|left| cells.at(left).lerp(cells.at(left + IVec2::X), share.x));
    upper.lerp(lower, share.y)
}
