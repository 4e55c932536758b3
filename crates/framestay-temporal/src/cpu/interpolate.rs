//! Pictures between two others. Each sample mixes what the paths of the cells around it bring from both.

use super::image::{Block, Grid, Image};
use super::paths::{Motion, Path};
use super::picture::{Picture, pack, unpack};
use super::search::{SCALE, around};
use crate::geometry::Geometry;
use crate::tuning::*;
use fearless_simd::{Level, dispatch};
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PictureFormat;
use glam::{IVec2, Vec2};
use rayon::prelude::*;
use std::array::from_fn;

/// Makes frames between the last two that it has been given, which have one format.
pub struct Interpolator {
    geometry: Geometry,
    earlier: Option<Picture>,
    later: Option<Picture>,
    /// The motion between them and their titles, once a frame between them has been asked for.
    found: Option<(Motion, Image)>,
}

impl Interpolator {
    /// An interpolator for frames of `format`.
    pub fn new(format: PictureFormat) -> Self {
        Self { geometry: Geometry::of_frame(format), earlier: None, later: None, found: None }
    }

    /// Takes in the next frame.
    pub fn load(&mut self, planes: &[Plane]) {
        self.earlier = self.later.replace(Picture::unpack(self.geometry, planes));
        self.found = None;
    }

    /// Writes the frame at a `phase` from 0, which is the last frame but one, to 1, which is the last. If a model has
    /// `made` that frame, only a cut or a title changes it.
    pub fn make(&mut self, phase: f32, made: Option<&[Plane]>, target: &mut [PlaneMut]) {
        let later = self.later.as_ref().expect("a frame has been loaded");
        let pictures = [self.earlier.as_ref().unwrap_or(later), later];
        let components = self.geometry.components().into_iter().enumerate();
        let is_between = 0.0 < phase && phase < 1.0;
        if is_between && self.found.is_none() {
            self.found = Some((
                Motion::search(pictures),
                titles(pictures.map(|picture| picture.component(0))),
            ));
        }
        let Some((motion, titles)) =
            self.found.as_ref().filter(|(motion, _)| is_between && !motion.is_lost())
        else {
            let nearer = pictures[usize::from(phase > 0.5)];
            for (index, component) in components {
                pack(self.geometry, component, &nearer.component(index).values, target);
            }
            return;
        };

        if let Some(planes) = made {
            for (index, component) in components {
                let made = unpack(self.geometry, component, planes[component.plane]);
                let adopted = Image::of(component.size, |place| {
                    let [earlier, later] =
                        pictures.map(|picture| picture.component(index).at(place));
                    let is_title = titles.at(place * component.scale().as_ivec2()) > 0.0;
                    if is_title { earlier + phase * (later - earlier) } else { made.at(place) }
                });
                pack(self.geometry, component, &adopted.values, target);
            }
            return;
        }

        let paths = &motion.paths(pictures, phase);
        for (index, component) in components {
            let scale = component.scale();
            let mixer = Mixer {
                images: pictures.map(|picture| picture.component(index)),
                titles: Image::of(component.size, |place| titles.at(place * scale.as_ivec2())),
                paths,
                scale,
                phase,
            };
            pack(self.geometry, component, &mixer.mix(), target);
        }
    }
}

/// One for each sample that stands still at a hard edge, whatever moves behind it, and else zero.
fn titles([one, other]: [&Image; 2]) -> Image {
    let stays = |place| (one.at(place) - other.at(place)).abs() <= STILL;
    Image::of(one.size, |place| {
        let value = one.at(place);
        let is_across_edge = |step: IVec2| {
            (one.at(place + step) - value).abs().min((other.at(place + step) - value).abs())
                > TITLE_EDGE
        };
        let has_edge = |reach: i32| (0..9).any(|index| is_across_edge(reach * around(index)));
        // One sample alone may stay by chance.
        f32::from(
            stays(place)
                && (has_edge(1) || has_edge(3))
                && (0..9).filter(|&index| stays(place + around(index))).count() >= 3,
        )
    })
}

/// Makes one component.
struct Mixer<'a> {
    images: [&'a Image; 2],
    titles: Image,
    paths: &'a Grid<Path>,
    scale: Vec2,
    phase: f32,
}

/// What the paths so far have brought to a block.
#[derive(Default)]
struct Sums {
    values: Block,
    weights: Block,
    doubt: Block,
}

impl Mixer<'_> {
    fn mix(&self) -> Vec<f32> {
        let size = self.titles.size;
        let width = size.width as usize;
        let mut values = vec![0.0; size.area() as usize];
        let level = Level::new();
        values.par_chunks_mut(8 * width).enumerate().for_each(|(index, band)| {
            dispatch!(level, _simd => {
                for left in (0..width).step_by(8) {
                    let block = self.block(IVec2::new(left as i32, 8 * index as i32));
                    for (row, made) in band.chunks_mut(width).zip(block) {
                        let count = made.len().min(width - left);
                        row[left..][..count].copy_from_slice(&made[..count]);
                    }
                }
            });
        });
        values
    }

    /// A sample's place among the cells' middles.
    #[inline(always)]
    fn in_cells(&self, place: IVec2) -> Vec2 {
        (place.as_vec2() + 0.5) * self.scale / (CELL as f32 * SCALE) - 0.5
    }

    #[inline(always)]
    fn block(&self, corner: IVec2) -> Block {
        let first = (self.in_cells(corner) - MIXED_CELLS).floor().as_ivec2() + 1;
        let last = (self.in_cells(corner + 7) + MIXED_CELLS).floor().as_ivec2();
        let mut sums = Sums::default();
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                self.add_path(&mut sums, corner, IVec2::new(x, y));
            }
        }

        let earlier = self.images[0].block(corner);
        let later = self.images[1].block(corner);
        let titles = self.titles.block(corner);
        let mut block = Block::default();
        for y in 0..8 {
            for x in 0..8 {
                let moved = sums.values[y][x] / sums.weights[y][x];
                let faded = earlier[y][x] + self.phase * (later[y][x] - earlier[y][x]);
                let doubt = (sums.doubt[y][x] / MIXED_CELLS.powi(4)).max(titles[y][x]);
                block[y][x] = moved + doubt * (faded - moved);
            }
        }
        block
    }

    #[inline(always)]
    fn add_path(&self, sums: &mut Sums, corner: IVec2, cell: IVec2) {
        let path = self.paths.at(cell);
        let nearness: [Vec2; 8] = from_fn(|step| {
            (MIXED_CELLS - (cell.as_vec2() - self.in_cells(corner + step as i32)).abs())
                .max(Vec2::ZERO)
        });
        let across = nearness.map(|nearness| nearness.x);
        let back = corner.as_vec2() - self.phase * path.vector / self.scale;
        let on = corner.as_vec2() + (1.0 - self.phase) * path.vector / self.scale;
        let earlier = self.images[0].cubic_block(back);
        let later = self.images[1].cubic_block(on);
        let seen_earlier = self.visibility(back);
        let seen_later = self.visibility(on);

        for y in 0..8 {
            for x in 0..8 {
                let of_later = path.share * seen_later[y][x];
                let share = of_later / ((1.0 - path.share) * seen_earlier[y][x] + of_later);
                let change = later[y][x] - earlier[y][x];
                let misfit = MIX_TOLERANCE + path.mismatch + change.abs();
                let near = across[x] * nearness[y].y;
                let weight = near / (misfit * misfit);
                sums.values[y][x] += weight * (earlier[y][x] + share * change);
                sums.weights[y][x] += weight;
                sums.doubt[y][x] += near * path.doubt;
            }
        }
    }

    /// How much each sample of the block at `corner` shows of what moves.
    #[inline(always)]
    fn visibility(&self, corner: Vec2) -> Block {
        let corner = (corner + 0.5).floor().as_ivec2();
        let size = self.titles.size;
        let mut block = self.titles.block(corner);
        for (y, row) in (corner.y..).zip(&mut block) {
            for (x, sample) in (corner.x..).zip(row) {
                let is_hidden =
                    (*sample > 0.0) | (x as u32 >= size.width) | (y as u32 >= size.height);
                *sample = if is_hidden { HIDDEN } else { 1.0 };
            }
        }
        block
    }
}
