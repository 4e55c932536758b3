//! The plainest way to follow a recipe, one sample at a time. It defines what the fast routes must give.

use crate::recipe::{ColorStep, Resampling};
use crate::{Recipe, dither};
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PixelFormat;
use framestay_core::size::Size;
use framestay_core::time::Timestamp;
use glam::Vec3;

/// One component of a picture.
struct Samples {
    size: Size,
    values: Vec<f32>,
}

impl Samples {
    fn new(size: Size, value: impl Fn(usize, usize) -> f32) -> Self {
        let (width, height) = (size.width as usize, size.height as usize);
        Self {
            size,
            values: (0..width * height).map(|index| value(index % width, index / width)).collect(),
        }
    }

    fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.size.width as usize + x]
    }

    fn resample(&self, filter: &Resampling) -> Self {
        let sum = |(start, weights): (usize, &[f32]), input: &dyn Fn(usize) -> f32| -> f32 {
            (start..).zip(weights).map(|(index, weight)| input(index) * weight).sum()
        };
        let size = filter.output();
        let tall = Size::new(self.size.width, size.height);
        let columns = Self::new(tall, |x, y| sum(filter.down.at(y), &|row| self.at(x, row)));
        Self::new(size, |x, y| sum(filter.across.at(x), &|column| columns.at(column, y)))
    }
}

/// The plane that holds sample `x` of a component (0 to 2), and the sample's bytes within a row.
pub fn locate(pixel: PixelFormat, component: usize, x: usize) -> (usize, std::ops::Range<usize>) {
    let (plane, index) = if pixel.is_interleaved() && component > 0 {
        (1, 2 * x + component - 1)
    } else {
        (component, x)
    };
    (plane, index * pixel.sample_bytes()..(index + 1) * pixel.sample_bytes())
}

/// The value of one sample of a frame.
pub fn read_sample(
    planes: &[Plane],
    pixel: PixelFormat,
    component: usize,
    x: usize,
    y: usize,
) -> u32 {
    let (plane, bytes) = locate(pixel, component, x);
    planes[plane].row(y)[bytes].iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
        >> pixel.shift()
}

/// Sets one sample of a frame.
pub fn write_sample(
    planes: &mut [PlaneMut],
    pixel: PixelFormat,
    component: usize,
    [x, y]: [usize; 2],
    value: u32,
) {
    let (plane, bytes) = locate(pixel, component, x);
    let PlaneMut { data, pitch, .. } = &mut planes[plane];
    data[y * *pitch..][bytes]
        .copy_from_slice(&(value << pixel.shift()).to_le_bytes()[..pixel.sample_bytes()]);
}

/// Makes the target frame of `recipe` from a source frame shown at `time`.
pub fn run(recipe: &Recipe, source: &[Plane], target: &mut [PlaneMut], time: Timestamp) {
    let format = recipe.treatment.source;
    let unpack = |component, size| {
        Samples::new(size, |x, y| read_sample(source, format.pixel, component, x, y) as f32)
    };

    let luma = unpack(0, format.size).resample(&recipe.luma);
    let [blue, red] = [1, 2]
        .map(|index| unpack(index, format.pixel.chroma_size(format.size)).resample(&recipe.chroma));
    let [luma, blue, red] = color(&recipe.color, [luma, blue, red]);

    for (component, samples) in
        [luma, blue.resample(&recipe.subsample), red.resample(&recipe.subsample)].iter().enumerate()
    {
        pack(recipe, samples, component, target, time);
    }
}

fn color(step: &ColorStep, components: [Samples; 3]) -> [Samples; 3] {
    let pixel = |x, y| Vec3::from(components.each_ref().map(|samples| samples.at(x, y)));
    [0, 1, 2].map(|index| {
        Samples::new(components[index].size, |x, y| match step {
            ColorStep::Levels { gain, offset } => {
                components[index].at(x, y) * gain[index] + offset[index]
            }
            ColorStep::Table(table) => table.look_up(pixel(x, y))[index],
        })
    })
}

fn pack(
    recipe: &Recipe,
    samples: &Samples,
    component: usize,
    target: &mut [PlaneMut],
    time: Timestamp,
) {
    let pixel = recipe.treatment.target.pixel;
    let seed = dither::seed(dither::phase(time), component as u32);

    for y in 0..samples.size.height as usize {
        for x in 0..samples.size.width as usize {
            let dithered = samples.at(x, y) + dither::noise(seed, x as u32, y as u32);
            let value = dithered.clamp(0.0, pixel.max_value() as f32).round_ties_even() as u32;
            let position = if recipe.treatment.orientation.transpose { [y, x] } else { [x, y] };
            write_sample(target, pixel, component, position, value);
        }
    }
}
