//! A filter along one axis, as a table.

#[derive(Clone, Debug, PartialEq)]
pub struct Taps {
    /// How many each output has.
    pub count: usize,
    /// An input's place and its weight, for each tap of each output.
    pub entries: Vec<(usize, f32)>,
    /// The inputs from one output to the next. `None` if the filter depends on where the picture ends, so that
    /// a part of it would come out differently.
    pub step: Option<f64>,
}

impl Taps {
    /// `of` gives an output's taps, always as many. Places beyond the `inputs` count as the nearest edge.
    pub fn new<I: IntoIterator<Item = (i64, f64)>>(
        [inputs, outputs]: [usize; 2],
        step: Option<f64>,
        of: impl Fn(i64) -> I,
    ) -> Self {
        let inside = |(place, weight): (i64, f64)| {
            (place.clamp(0, inputs as i64 - 1) as usize, weight as f32)
        };
        let entries: Vec<_> = (0..outputs as i64).flat_map(of).map(inside).collect();
        Self { count: entries.len() / outputs, entries, step }
    }

    /// Every `step`-th input from `first` on.
    pub fn slice(lengths: [usize; 2], first: i64, step: i64) -> Self {
        Self::new(lengths, Some(step as f64), |output| [(first + output * step, 1.0)])
    }

    pub fn outputs(&self) -> usize {
        self.entries.len() / self.count
    }

    pub fn of(&self, output: usize) -> &[(usize, f32)] {
        &self.entries[output * self.count..][..self.count]
    }

    /// The number that is added to each place, if it only crops or repeats the edges of so many `inputs`.
    pub fn shift(&self, inputs: usize) -> Option<i64> {
        let middle = self.entries.len() / 2;
        let shift = self.entries[middle].0 as i64 - middle as i64;
        (self.entries == Self::slice([inputs, self.outputs()], shift, 1).entries).then_some(shift)
    }
}
