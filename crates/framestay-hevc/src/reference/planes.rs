//! A picture's samples at their full depth, and the squares that are taken from them.

use super::Scene;
use crate::unit::{Node, PLANE_STARTS, z_place};
use framestay_encoding::grid::{BLOCKS, Grid, Samples, block_place, row_start};

/// A square of one plane.
#[derive(Clone, Copy)]
pub struct Area {
    pub plane: usize,
    /// The column and row of its first sample.
    pub corner: [i32; 2],
    /// The logarithm of its side.
    pub log: usize,
}

impl Area {
    /// What a `node` of the unit at `place` covers in a `plane`.
    pub fn of(place: [usize; 2], node: Node, plane: usize) -> Self {
        let blocks_a_side = if plane == 0 { 8 } else { 4 };
        let within = z_place(node.blocks(plane).start - PLANE_STARTS[plane]);
        let corner = [0, 1].map(|axis| 4 * (blocks_a_side * place[axis] + within[axis]) as i32);
        Self { plane, corner, log: node.log_in(plane) }
    }

    /// The column and row of each sample within it, row by row.
    pub fn offsets(self) -> impl Iterator<Item = [i32; 2]> {
        (0..1 << (2 * self.log)).map(move |index| [index % (1 << self.log), index >> self.log])
    }

    /// The column and row of each sample in its plane, row by row.
    pub fn places(self) -> impl Iterator<Item = [i32; 2]> {
        self.offsets().map(move |[x, y]| [self.corner[0] + x, self.corner[1] + y])
    }
}

/// Luma, Cb and Cr.
#[derive(Clone)]
pub struct Planes {
    /// The size of luma.
    size: [i32; 2],
    most: i32,
    samples: [Vec<u16>; 3],
}

impl Planes {
    /// The source of a `scene`.
    pub fn source_of(scene: &Scene) -> Self {
        let grid = scene.grid;
        let mut planes = Self {
            size: [grid.across, grid.down].map(|macroblocks| 16 * macroblocks as i32),
            most: scene.format.picture.pixel.max_value() as i32,
            samples: [256, 64, 64].map(|samples| vec![0; samples * grid.count()]),
        };
        let extra_bits = scene.format.depth() - 8;
        for (index, place) in grid.places().enumerate() {
            for block in 0..BLOCKS {
                let plane = (block / 4).saturating_sub(3);
                let (side, within) =
                    if plane == 0 { (4, block_place(block)) } else { (2, block_place(block % 4)) };
                let corner = [0, 1].map(|axis| 4 * (side * place[axis] + within[axis]) as i32);
                let sample = |number: usize| {
                    let upper = scene.source[index][row_start(block, number / 4) + number % 4];
                    i32::from(upper) << extra_bits
                        | (scene.fine_bits[index][block] >> (2 * number) & 3) as i32
                };
                planes.write(
                    Area { plane, corner, log: 2 },
                    &std::array::from_fn::<_, 16, _>(sample),
                );
            }
        }
        planes
    }

    /// The columns and rows of a `plane`.
    pub fn size(&self, plane: usize) -> [i32; 2] {
        self.size.map(|pixels| if plane == 0 { pixels } else { pixels / 2 })
    }

    fn index(&self, plane: usize, [x, y]: [i32; 2]) -> usize {
        let [width, height] = self.size(plane);
        (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize
    }

    /// The sample at a column and row, or the nearest that the `plane` has.
    pub fn sample(&self, plane: usize, place: [i32; 2]) -> i32 {
        self.samples[plane][self.index(plane, place)].into()
    }

    /// Sets a sample to the nearest `value` that it can have.
    pub fn set(&mut self, plane: usize, place: [i32; 2], value: i32) {
        let index = self.index(plane, place);
        self.samples[plane][index] = value.clamp(0, self.most) as u16;
    }

    /// The samples of an `area`, row by row.
    pub fn read(&self, area: Area) -> Vec<i32> {
        area.places().map(|place| self.sample(area.plane, place)).collect()
    }

    /// Sets the samples of an `area`.
    pub fn write(&mut self, area: Area, values: &[i32]) {
        for (place, &value) in area.places().zip(values) {
            self.set(area.plane, place, value);
        }
    }

    /// The samples of an `area`, less a `prediction` of them.
    pub fn residual(&self, area: Area, prediction: &[i32]) -> Vec<i32> {
        area.places()
            .zip(prediction)
            .map(|(place, predicted)| self.sample(area.plane, place) - predicted)
            .collect()
    }

    /// The upper eight bits of each macroblock's luma.
    pub fn coarse_luma(&self, grid: Grid) -> Vec<Samples> {
        let extra_bits = self.most.count_ones() - 8;
        let macroblock = |place: [usize; 2]| {
            let area =
                Area { plane: 0, corner: place.map(|macroblocks| 16 * macroblocks as i32), log: 4 };
            let mut samples = [0; 384];
            for (coarse, sample) in samples.iter_mut().zip(self.read(area)) {
                *coarse = (sample >> extra_bits) as u8;
            }
            samples
        };
        grid.places().map(macroblock).collect()
    }
}

/// The sixteen values of one `block` among those of a square whose side has this logarithm.
pub fn block_of(values: &[i32], log: usize, block: usize) -> [i32; 16] {
    std::array::from_fn(|number| values[index_in(log, block, number)])
}

/// Where the value with this `number` in a `block` lies in a square whose side has this logarithm.
pub fn index_in(log: usize, block: usize, number: usize) -> usize {
    let [x, y] = z_place(block);
    ((4 * y + number / 4) << log) + 4 * x + number % 4
}
