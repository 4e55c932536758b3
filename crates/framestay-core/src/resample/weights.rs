//! Filter weights for resampling along one axis.

use super::Grid;
use super::grid::Centre;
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

/// The inputs that make one output sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run<'a> {
    /// The first of the samples that the filter reads.
    pub start: usize,
    /// The weight of each. They sum to 1.
    pub weights: &'a [f32],
    /// The first and the last of them, counted from `start`, that lie under the kernel's main lobe.
    /// What a result has beyond their range is ringing.
    pub nearest: [usize; 2],
}

impl Run<'_> {
    pub(super) fn nearest_to(centre: Centre) -> [usize; 2] {
        let reach = centre.stretch * (1.0 - NEGLIGIBLE);
        [(centre.at - reach).ceil(), (centre.at + reach).floor()]
            .map(|index| centre.nearest_readable(index as i64))
    }
}

/// A run before it is padded, with inputs counted from the edge.
pub(super) struct Taps {
    pub first: usize,
    pub values: Vec<f32>,
    pub nearest: [usize; 2],
}

/// A [`Run`] for each output sample.
///
/// Every run has the same length and lies inside the input; beyond an edge the edge sample repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    inputs: usize,
    taps: usize,
    /// Each run's start and its nearest taps.
    places: Vec<[u32; 3]>,
    values: Vec<f32>,
}

impl Weights {
    /// Weights that take samples on `from` to samples on `to`. Where the grids coincide there is a single tap.
    pub fn new(kernel: Kernel, from: Grid, to: Grid) -> Self {
        let runs = from.places_of(to).map(|centre| taps(kernel, centre)).collect();
        Self::of_runs(from, runs, 0.0)
    }

    pub(super) fn of_runs(from: Grid, runs: Vec<Taps>, padding: f32) -> Self {
        let taps = runs.iter().map(|run| run.values.len()).max().unwrap_or(1);
        let mut values = vec![padding; taps * runs.len()];
        let place = |(run, padded): (&Taps, &mut [f32])| {
            let start = run.first.min(from.count - taps);
            let last = run.first + run.values.len() - 1;
            padded[run.first - start..=last - start].copy_from_slice(&run.values);
            let [low, high] = run.nearest.map(|index| index.clamp(run.first, last) - start);
            [start, low, high].map(|index| index as u32)
        };
        let places = runs.iter().zip(values.chunks_mut(taps)).map(place).collect();
        Self { inputs: from.count, taps, places, values }
    }

    /// The number of input samples.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of output samples.
    pub fn outputs(&self) -> usize {
        self.places.len()
    }

    /// The length of every run.
    pub fn taps(&self) -> usize {
        self.taps
    }

    /// The run of an output sample.
    #[inline]
    pub fn at(&self, output: usize) -> Run<'_> {
        let [start, low, high] = self.places[output];
        Run {
            start: start as usize,
            weights: &self.values[output * self.taps..][..self.taps],
            nearest: [low as usize, high as usize],
        }
    }
}

/// The taps around a `centre`.
fn taps(kernel: Kernel, centre: Centre) -> Taps {
    let Centre { at, stretch, .. } = centre;
    let reach = kernel.radius() * stretch;
    let taps: Vec<_> = ((at - reach).ceil() as i64..=(at + reach).floor() as i64)
        .map(|index| (index, kernel.at((index as f64 - at) / stretch)))
        .filter(|(_, weight)| weight.abs() > NEGLIGIBLE)
        .map(|(index, weight)| (centre.nearest_readable(index), weight))
        .collect();

    // Both kernels are well above zero within half a sample of the centre, so a tap always remains.
    let first = taps[0].0;
    let last = taps[taps.len() - 1].0;
    let total: f64 = taps.iter().map(|(_, weight)| weight).sum();
    let mut weights = vec![0.0; last - first + 1];
    for (index, weight) in taps {
        weights[index - first] += weight / total;
    }
    let values = weights.into_iter().map(|weight| weight as f32).collect();
    Taps { first, values, nearest: Run::nearest_to(centre) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn apply(weights: &Weights, input: impl Fn(usize) -> f64) -> Vec<f64> {
        let sample = |output| {
            let Run { start, weights: taps, .. } = weights.at(output);
            (start..).zip(taps).map(|(index, &weight)| input(index) * f64::from(weight)).sum()
        };
        (0..weights.outputs()).map(sample).collect()
    }

    fn run(weights: Weights, output: usize) -> (usize, Vec<f32>) {
        (weights.at(output).start, weights.at(output).weights.to_vec())
    }

    #[test]
    fn nothing_that_is_cropped_away_bleeds_in() {
        let weights = Weights::new(Kernel::Lanczos3, Grid::new(40, 10..30, 1, 0.0), Grid::luma(33));
        let picture = |index| if (10..30).contains(&index) { 1.0 } else { 1000.0 };
        assert!(apply(&weights, picture).iter().all(|value| (value - 1.0).abs() < 1e-5));

        let unscaled =
            Weights::new(Kernel::Lanczos3, Grid::new(40, 11..30, 1, 0.0), Grid::luma(19));
        assert_eq!(run(unscaled, 2), (13, vec![1.0]));
    }

    #[test]
    fn the_nearest_taps_are_those_of_the_main_lobe() {
        let nearest =
            |to| Weights::new(Kernel::Lanczos3, Grid::luma(100), Grid::luma(to)).at(20).nearest;
        assert_eq!([200, 50].map(nearest), [[2, 3], [4, 7]]);
    }

    #[test]
    fn equal_grids_need_one_tap_also_when_flipped() {
        let grid = Grid::luma(1081);
        let flipped = Weights::new(Kernel::Lanczos3, grid, grid.flipped(true));
        assert_eq!(run(Weights::new(Kernel::Lanczos3, grid, grid), 7), (7, vec![1.0]));
        assert_eq!(run(flipped, 0), (1080, vec![1.0]));
    }

    #[test]
    fn chroma_is_taken_from_where_it_is_sited() {
        let halve = |position| {
            Weights::new(Kernel::Triangle, Grid::luma(16), Grid::new(16, 0..16, 2, position))
        };
        assert_eq!(run(halve(0.0), 2), (3, vec![0.25, 0.5, 0.25]));
        assert_eq!(run(halve(0.5), 2), (3, vec![0.125, 0.375, 0.375, 0.125]));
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
            let source = Grid::new(from, 0..from, subsampling, 0.0);
            let weights = Weights::new(Kernel::Lanczos3, source, Grid::luma(to).flipped(flip));
            let inside = |index| if index < weights.inputs() { 1.0 } else { f64::NAN };
            prop_assert!(apply(&weights, inside).iter().all(|value| (value - 1.0).abs() < 1e-5));
        }
    }
}
