//! A network in plain loops. The kernels are tested against it, and it shows a model a few greys.

use crate::network::{Convolution, Feed, Network, Node, Operation, Sampling, Shape};

/// Values by channel, row and column.
#[derive(Clone, Debug)]
pub struct Planes {
    pub shape: Shape,
    pub values: Vec<f32>,
}

impl Planes {
    pub fn new(shape: Shape, value: impl Fn(usize, usize, usize) -> f32) -> Self {
        let at = |index| {
            value(index / shape.area(), index % shape.area() / shape.width, index % shape.width)
        };
        Self { shape, values: (0..shape.channels * shape.area()).map(at).collect() }
    }

    /// An axis of length 1 has its value everywhere.
    pub fn at(&self, channel: usize, y: usize, x: usize) -> f32 {
        let Shape { channels, height, width } = self.shape;
        self.values
            [(channel.min(channels - 1) * height + y.min(height - 1)) * width + x.min(width - 1)]
    }
}

pub fn run(network: &Network, input: impl Fn(Feed, Shape) -> Planes) -> Planes {
    let mut results: Vec<Planes> = Vec::new();
    for Node { operation, inputs, shape } in &network.nodes {
        let (from, shape): (Vec<_>, _) =
            (inputs.iter().map(|&input| &results[input]).collect(), *shape);
        let result = match operation {
            Operation::Input(feed) => input(*feed, shape),
            Operation::Constant(values) => Planes { shape, values: values.to_vec() },
            Operation::Convolve(convolution) => {
                Planes::new(shape, |channel, y, x| convolve(convolution, from[0], channel, [y, x]))
            }
            Operation::Map(function) => Planes::new(shape, |channel, y, x| {
                function.apply(from[0].at(channel, y, x), from[from.len() - 1].at(channel, y, x))
            }),
            Operation::Rearrange(moves) => Planes::new(shape, |channel, y, x| {
                let up = moves.up;
                let down = moves.down;
                let pick = moves.picks[(y % up * up + x % up) * shape.channels + channel];
                let [y, x] = [y / up * down + pick.place[0], x / up * down + pick.place[1]];
                from[pick.input].at(pick.channel, y, x)
            }),
            Operation::Resample(taps) => Planes::new(shape, |channel, y, x| {
                let row = |y| -> f32 {
                    taps[1]
                        .of(x)
                        .iter()
                        .map(|&(x, weight)| weight * from[0].at(channel, y, x))
                        .sum()
                };
                taps[0].of(y).iter().map(|&(y, weight)| weight * row(y)).sum()
            }),
            Operation::RowMeans => Planes::new(shape, |channel, _, row| {
                let width = from[0].shape.width;
                (0..width).map(|x| from[0].at(channel, row, x)).sum::<f32>() / width as f32
            }),
            Operation::Sample(sampling) => Planes::new(shape, |channel, y, x| {
                sample(*sampling, from[0], channel, [1, 0].map(|axis| from[1].at(axis, y, x)))
            }),
        };
        results.push(result);
    }
    results.pop().expect("a network has a result")
}

fn sample(sampling: Sampling, input: &Planes, channel: usize, place: [f32; 2]) -> f32 {
    let [rows, columns] = [0, 1].map(|axis| {
        let side = input.shape.sides()[axis];
        let [factor, offset] = sampling.to_pixels(side);
        let exact = place[axis] * factor + offset;
        [exact.floor(), exact.floor() + 1.0].map(|pixel| {
            let counts = sampling.repeats_edges || (0.0..side as f32).contains(&pixel);
            (pixel as usize, if counts { 1.0 - (pixel - exact).abs() } else { 0.0 })
        })
    });
    let row = |y| columns.iter().map(|&(x, weight)| weight * input.at(channel, y, x)).sum::<f32>();
    rows.iter().map(|&(y, weight)| weight * row(y)).sum()
}

fn convolve(convolution: &Convolution, input: &Planes, output: usize, at: [usize; 2]) -> f32 {
    let Convolution { taps, stride, dilation, lead, .. } = convolution;
    let place = |axis: usize, tap: usize| {
        let place = (at[axis] * stride[axis] + tap * dilation[axis]).checked_sub(lead[axis]);
        place.filter(|&place| place < input.shape.sides()[axis])
    };

    let mut sum = convolution.bias[output];
    for tap in 0..convolution.tap_count() {
        let Some((y, x)) = place(0, tap / taps[1]).zip(place(1, tap % taps[1])) else { continue };
        for channel in 0..input.shape.channels {
            sum += convolution.weight(output, channel, tap) * input.at(channel, y, x);
        }
    }
    sum
}
