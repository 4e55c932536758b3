//! Fitting a palette to a whole video, and bringing its pictures into that.

use glam::Vec3A;

/// A pixel's red, green and blue.
pub type Rgb = [u8; 3];

/// The index that leaves a pixel as it was. The palette has all the others.
pub const UNCHANGED: u8 = 255;

/// Colours that agree in so many upper bits of each part are counted together.
const BIN_BITS: usize = 6;
const REFINEMENTS: usize = 8;

/// The share of a pixel's error that its neighbours make up for. All of it would add more noise than it hides bands.
const DIFFUSION: f32 = 0.8;
/// A pixel stays as it was where its squared error is then at most this much larger.
const SLACK: f32 = 6.0;

fn vector(color: Rgb) -> Vec3A {
    Vec3A::from_array(color.map(f32::from))
}

/// The colours of a video, by how often they occur.
pub struct Histogram {
    /// The sums of red, green and blue, and the count.
    bins: Vec<[u64; 4]>,
}

#[derive(Clone, Copy)]
struct Bin {
    color: Vec3A,
    weight: f32,
}

/// Bins that share one colour of the palette.
struct Cluster {
    bins: Vec<Bin>,
    mean: Vec3A,
    /// The squared error along each axis.
    error: Vec3A,
}

impl Cluster {
    fn new(bins: Vec<Bin>) -> Self {
        let mean = mean_of(&bins).unwrap_or_default();
        let error =
            bins.iter().map(|bin| (bin.color - mean) * (bin.color - mean) * bin.weight).sum();
        Self { bins, mean, error }
    }

    /// The halves on either side of its mean, along the axis on which it is widest.
    fn split(self) -> [Self; 2] {
        let axis = self.error.max_position();
        let (lower, upper) = self.bins.iter().partition(|bin| bin.color[axis] <= self.mean[axis]);
        [lower, upper].map(Self::new)
    }
}

fn mean_of(bins: &[Bin]) -> Option<Vec3A> {
    let weight: f64 = bins.iter().map(|bin| f64::from(bin.weight)).sum();
    let sum: glam::DVec3 =
        bins.iter().map(|bin| bin.color.as_dvec3() * f64::from(bin.weight)).sum();
    (weight > 0.0).then(|| (sum / weight).as_vec3().into())
}

fn nearest(colors: &[Vec3A], color: Vec3A) -> usize {
    let distances = colors.iter().map(|known| known.distance_squared(color).to_bits());
    distances.zip(0..).min().map_or(0, |(_, index)| index)
}

impl Default for Histogram {
    fn default() -> Self {
        Self { bins: vec![[0; 4]; 1 << (3 * BIN_BITS)] }
    }
}

impl Histogram {
    /// Counts a picture.
    pub fn add(&mut self, pixels: &[Rgb]) {
        for pixel in pixels {
            let index = pixel
                .iter()
                .fold(0, |index, &part| index << BIN_BITS | usize::from(part) >> (8 - BIN_BITS));
            for (sum, part) in self.bins[index].iter_mut().zip([pixel[0], pixel[1], pixel[2], 1]) {
                *sum += u64::from(part);
            }
        }
    }

    /// The colours with about the least squared error: the worst cluster is halved until there are enough, and then
    /// each colour moves to the mean of those nearest to it (Lloyd's method).
    pub fn palette(&self) -> Palette {
        let bin = |&[red, green, blue, count]: &[u64; 4]| Bin {
            color: Vec3A::from_array(
                [red, green, blue].map(|sum| (sum as f64 / count as f64) as f32),
            ),
            weight: count as f32,
        };
        let bins: Vec<_> = self.bins.iter().filter(|[.., count]| *count > 0).map(bin).collect();

        let mut clusters = vec![Cluster::new(bins.clone())];
        while clusters.len() < UNCHANGED.into() {
            let divisible = (0..clusters.len()).filter(|&index| clusters[index].bins.len() > 1);
            let worst =
                divisible.max_by_key(|&index| clusters[index].error.element_sum().to_bits());
            let Some(worst) = worst else { break };
            let halves = clusters.swap_remove(worst).split();
            clusters.extend(halves);
        }

        let mut colors: Vec<_> = clusters.iter().map(|cluster| cluster.mean).collect();
        for _ in 0..REFINEMENTS {
            let mut members = vec![Vec::new(); colors.len()];
            for &bin in &bins {
                members[nearest(&colors, bin.color)].push(bin);
            }
            for (color, members) in colors.iter_mut().zip(&members) {
                *color = mean_of(members).unwrap_or(*color);
            }
        }
        Palette {
            colors: colors.into_iter().map(Vec3A::round).collect(),
            nearest: vec![UNCHANGED; 1 << 24],
        }
    }
}

/// Up to 255 colours.
pub struct Palette {
    colors: Vec<Vec3A>,
    /// The nearest to each colour that has been asked for.
    nearest: Vec<u8>,
}

impl Palette {
    /// All 256 entries, of which the unused are black.
    pub fn table(&self) -> [Rgb; 256] {
        let color = |index| self.colors.get(index).copied().unwrap_or_default();
        std::array::from_fn(|index| color(index).to_array().map(|part: f32| part as u8))
    }

    fn index_of(&mut self, color: Vec3A) -> u8 {
        let [red, green, blue] = color.to_array().map(|part| (part + 0.5) as u8);
        let known = &mut self.nearest[u32::from_be_bytes([0, red, green, blue]) as usize];
        if *known == UNCHANGED {
            *known = nearest(&self.colors, vector([red, green, blue])) as u8;
        }
        *known
    }

    /// The index of each pixel of a picture with rows of this `width`, with the errors diffused by Sierra's smallest
    /// filter. Where the index that is `shown` already is about as good, it stays.
    pub fn dither(&mut self, pixels: &[Rgb], width: usize, shown: Option<&[u8]>) -> Vec<u8> {
        let mut indices = Vec::with_capacity(pixels.len());
        // The errors that each pixel of a row takes from the row above, after one place to spare.
        let mut from_above = vec![Vec3A::ZERO; width + 1];
        for row in pixels.chunks(width) {
            let mut from_left = Vec3A::ZERO;
            for (x, &pixel) in row.iter().enumerate() {
                let wanted = (vector(pixel) + from_left + from_above[x + 1])
                    .clamp(Vec3A::ZERO, Vec3A::splat(255.0));
                let best = self.index_of(wanted);
                let error_of = |index: u8| wanted - self.colors[usize::from(index)];
                let is_good = |&old: &u8| {
                    error_of(old).length_squared() <= error_of(best).length_squared() + SLACK
                };
                let index = shown.map(|shown| shown[indices.len()]).filter(is_good).unwrap_or(best);
                indices.push(index);

                let quarter = error_of(index) * (DIFFUSION / 4.0);
                from_left = 2.0 * quarter;
                from_above[x] += quarter;
                from_above[x + 1] = quarter;
            }
        }
        indices
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through_palette(pixels: &[Rgb], width: usize) -> Vec<Rgb> {
        let mut histogram = Histogram::default();
        histogram.add(pixels);
        let mut palette = histogram.palette();
        let table = palette.table();
        palette
            .dither(pixels, width, None)
            .into_iter()
            .map(|index| table[usize::from(index)])
            .collect()
    }

    #[test]
    fn a_picture_of_few_colours_is_kept_exactly() {
        let pixels: Vec<_> =
            (0..600_u32).map(|at| [(at % 50 * 5) as u8, (at % 4 * 80) as u8, 7]).collect();
        assert_eq!(through_palette(&pixels, 30), pixels);
    }

    #[test]
    fn each_patch_of_a_gradient_keeps_its_mean() {
        let pixels: Vec<_> = (0..1_u32 << 16).map(|at| [at as u8, (at >> 8) as u8, 99]).collect();
        let made = through_palette(&pixels, 256);
        for corner in [32 * 256 + 32, 100 * 256 + 171, 200 * 256 + 90] {
            let patch = || (0..64).map(|at| corner + at / 8 * 256 + at % 8);
            let drift: Vec3A = patch().map(|at| vector(made[at]) - vector(pixels[at])).sum();
            assert!(drift.length() / 64.0 < 1.5, "{drift}");
        }
    }
}
