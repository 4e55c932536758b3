//! Filter weights for resampling along one axis. Every route reads these same tables.

use std::f64::consts::PI;

/// Weights below this change no 16-bit sample, and are left out.
const NEGLIGIBLE: f64 = 1e-7;

/// The shape of a resampling filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// A sinc windowed by a sinc, with three lobes (Duchon, 1979).
    Lanczos3,
    /// Linear interpolation. It does not ring.
    Triangle,
}

impl Kernel {
    fn radius(self) -> f64 {
        match self {
            Self::Lanczos3 => 3.0,
            Self::Triangle => 1.0,
        }
    }

    fn at(self, distance: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        match self {
            _ if distance.abs() >= self.radius() => 0.0,
            Self::Lanczos3 => sinc(distance) * sinc(distance / 3.0),
            Self::Triangle => 1.0 - distance.abs(),
        }
    }
}

/// Evenly spaced samples along one axis of a picture, which runs from 0 at one edge to 1 at the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    count: usize,
    first: f64,
    step: f64,
}

impl Grid {
    /// One sample at the centre of each of `pixels` pixels.
    pub fn luma(pixels: u32) -> Self {
        Self::chroma(pixels, 1, 0.0)
    }

    /// One sample for each `subsampling` pixels, at `position` between the centres of the first
    /// (0) and the last (1) of them.
    pub fn chroma(pixels: u32, subsampling: u32, position: f64) -> Self {
        let pixel = 1.0 / f64::from(pixels);
        Self {
            count: pixels.div_ceil(subsampling) as usize,
            first: (0.5 + position * f64::from(subsampling - 1)) * pixel,
            step: f64::from(subsampling) * pixel,
        }
    }

    /// The same grid counted from the other edge, if `flip` is set.
    pub fn flipped(self, flip: bool) -> Self {
        if flip { Self { first: 1.0 - self.first, step: -self.step, ..self } } else { self }
    }
}

/// For each output sample, the run of input samples that make it and their weights.
///
/// Every run has the same length and lies inside the input; beyond an edge the edge sample repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    inputs: usize,
    taps: usize,
    starts: Vec<u32>,
    values: Vec<f32>,
}

impl Weights {
    /// Weights that take samples on `from` to samples on `to`.
    ///
    /// The kernel widens when `to` is coarser, so that detail too fine for it is removed rather
    /// than folded back. Where the grids coincide there is a single tap.
    pub fn new(kernel: Kernel, from: Grid, to: Grid) -> Self {
        let stretch = (to.step / from.step).abs().max(1.0);
        let runs: Vec<_> = (0..to.count)
            .map(|index| (to.first + index as f64 * to.step - from.first) / from.step)
            .map(|centre| run(kernel, centre, stretch, from.count))
            .collect();
        let taps = runs.iter().map(|(_, weights)| weights.len()).max().unwrap_or(1);

        let mut values = vec![0.0; taps * to.count];
        let place = |((first, weights), padded): (&(usize, Vec<f32>), &mut [f32])| {
            let start = (*first).min(from.count - taps);
            padded[first - start..][..weights.len()].copy_from_slice(weights);
            start as u32
        };
        let starts = runs.iter().zip(values.chunks_mut(taps)).map(place).collect();
        Self { inputs: from.count, taps, starts, values }
    }

    /// The number of input samples.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of output samples.
    pub fn outputs(&self) -> usize {
        self.starts.len()
    }

    /// The length of every run.
    pub fn taps(&self) -> usize {
        self.taps
    }

    /// The first input sample of an output sample's run, and the run's weights, which sum to 1.
    #[inline]
    pub fn at(&self, output: usize) -> (usize, &[f32]) {
        (self.starts[output] as usize, &self.values[output * self.taps..][..self.taps])
    }
}

/// The first input index and the weights around `centre`, which is in input samples.
fn run(kernel: Kernel, centre: f64, stretch: f64, inputs: usize) -> (usize, Vec<f32>) {
    let reach = kernel.radius() * stretch;
    let taps: Vec<_> = ((centre - reach).ceil() as i64..=(centre + reach).floor() as i64)
        .map(|index| (index, kernel.at((index as f64 - centre) / stretch)))
        .filter(|(_, weight)| weight.abs() > NEGLIGIBLE)
        .map(|(index, weight)| (index.clamp(0, inputs as i64 - 1) as usize, weight))
        .collect();

    // Both kernels are well above zero within half a sample of the centre, so a tap always remains.
    let (first, last) = (taps[0].0, taps[taps.len() - 1].0);
    let total: f64 = taps.iter().map(|(_, weight)| weight).sum();
    let mut weights = vec![0.0; last - first + 1];
    for (index, weight) in taps {
        weights[index - first] += weight / total;
    }
    (first, weights.into_iter().map(|weight| weight as f32).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn apply(weights: &Weights, input: impl Fn(usize) -> f64) -> Vec<f64> {
        let sample = |output| {
            let (start, taps) = weights.at(output);
            (start..).zip(taps).map(|(index, &weight)| input(index) * f64::from(weight)).sum()
        };
        (0..weights.outputs()).map(sample).collect()
    }

    #[test]
    fn equal_grids_need_one_tap_also_when_flipped() {
        let grid = Grid::luma(1081);
        let flipped = Weights::new(Kernel::Lanczos3, grid, grid.flipped(true));
        assert_eq!(Weights::new(Kernel::Lanczos3, grid, grid).at(7), (7, &[1.0][..]));
        assert_eq!(flipped.at(0), (1080, &[1.0][..]));
    }

    #[test]
    fn chroma_is_taken_from_where_it_is_sited() {
        let halve = |position| {
            Weights::new(Kernel::Triangle, Grid::luma(16), Grid::chroma(16, 2, position))
        };
        assert_eq!(halve(0.0).at(2), (3, &[0.25, 0.5, 0.25][..]));
        assert_eq!(halve(0.5).at(2), (3, &[0.125, 0.375, 0.375, 0.125][..]));
    }

    #[test]
    fn shrinking_removes_detail_that_would_alias_and_keeps_the_rest() {
        let weights = Weights::new(Kernel::Lanczos3, Grid::luma(400), Grid::luma(100));
        let amplitude = |period: f64| {
            let output = apply(&weights, |x| (x as f64 * 2.0 * PI / period).sin());
            output[10..90].iter().fold(0.0, |most: f64, value| most.max(value.abs()))
        };
        assert!(amplitude(4.7) < 0.02);
        assert!((amplitude(41.0) - 1.0).abs() < 0.02);
    }

    proptest! {
        #[test]
        fn flat_stays_flat_and_runs_stay_inside(
            from in 1..300u32, to in 1..300u32, subsampling in 1..3u32, flip: bool,
        ) {
            let source = Grid::chroma(from, subsampling, 0.0);
            let weights = Weights::new(Kernel::Lanczos3, source, Grid::luma(to).flipped(flip));
            let inside = |index| if index < weights.inputs() { 1.0 } else { f64::NAN };
            prop_assert!(apply(&weights, inside).iter().all(|value| (value - 1.0).abs() < 1e-5));
        }
    }
}
