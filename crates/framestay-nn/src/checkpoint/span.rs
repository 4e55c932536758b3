//! SPAN, the swift parameter-free attention network (Wan et al., 2024).

use super::graph::{Built, GraphBuilder, Output, PICTURE};
use super::weights::{Kernels, Weights};

const BLOCKS: usize = 6;
/// It was trained on pictures less these means, and times this range.
const MEANS: [f32; 3] = [0.4488, 0.4371, 0.4040];
const RANGE: f32 = 255.0;
/// Merging a layer takes a moment up to so many multiplications. The published ones need a thousandth of that.
const MOST_MERGING: usize = 1 << 32;

pub fn is_layout(weights: &Weights) -> bool {
    weights.has("conv_cat") && weights.names().any(|name| name.starts_with("block_1.c1_r."))
}

pub fn build(builder: &mut GraphBuilder) -> Built {
    let mut picture = Output::from(PICTURE);
    // A model that was trained without the means has a tensor of this name.
    if builder.weights.take("no_norm").is_err() {
        let centred = builder.with_numbers("Sub", &picture, &MEANS);
        picture = builder.with_numbers("Mul", &centred, &[RANGE]);
    }
    let head = merged(&mut builder.weights, "conv_1")?;
    builder.channels = head.inputs;
    let first = builder.convolve(&picture, head);

    let (early, mut inner) = block(builder, 1, &first)?;
    let mut features = early.clone();
    for number in 2..=BLOCKS {
        (features, inner) = block(builder, number, &features)?;
    }
    let late = layer(builder, "conv_2", &features)?;
    let all = builder.concatenate(&[&first, &late, &early, &inner]);
    let joined = builder.layer("conv_cat", &all)?;
    Ok(builder.shuffled_layer("upsampler.0", &joined)?.0)
}

/// A block's result, and its first layer's after the activation.
fn block(builder: &mut GraphBuilder, number: usize, input: &str) -> Built<(Output, Output)> {
    let first = layer(builder, &format!("block_{number}.c1_r"), input)?;
    let first = silu(builder, &first);
    let second = layer(builder, &format!("block_{number}.c2_r"), &first)?;
    let second = silu(builder, &second);
    let third = layer(builder, &format!("block_{number}.c3_r"), &second)?;

    let sum = builder.node("Add", &[&third, input]);
    let gate = builder.node("Sigmoid", &[&third]);
    let attention = builder.with_numbers("Sub", &gate, &[0.5]);
    Ok((builder.node("Mul", &[&sum, &attention]), first))
}

fn silu(builder: &mut GraphBuilder, input: &str) -> Output {
    let gate = builder.node("Sigmoid", &[input]);
    builder.node("Mul", &[input, &gate])
}

fn layer(builder: &mut GraphBuilder, name: &str, input: &str) -> Built {
    let kernels = merged(&mut builder.weights, name)?;
    Ok(builder.convolve(input, kernels))
}

/// A layer is trained as three convolutions in a row with a fourth beside them, and runs as the one that equals them.
/// Where a file has both forms, the one for running may be stale.
fn merged(weights: &mut Weights, name: &str) -> Built<Kernels> {
    let for_running = weights.convolution(&format!("{name}.eval_conv"));
    if !weights.has(&format!("{name}.sk")) {
        return for_running;
    }
    let [widening, middle, narrowing, skip] = ["conv.0", "conv.1", "conv.2", "sk"]
        .map(|part| weights.convolution(&format!("{name}.{part}")));
    let misfit = || format!("the parts of {name:?} do not fit together");
    let widened = in_a_row(&widening?, &middle?).ok_or_else(misfit)?;
    let mut whole = in_a_row(&widened, &narrowing?).ok_or_else(misfit)?;
    let skip = skip?;
    if (skip.side, skip.inputs, skip.outputs()) != (1, whole.inputs, whole.outputs()) {
        return Err(misfit());
    }

    for (taps, weight) in whole.weights.chunks_mut(whole.side * whole.side).zip(skip.weights) {
        taps[taps.len() / 2] += weight;
    }
    for (sum, bias) in whole.bias.iter_mut().zip(skip.bias) {
        *sum += bias;
    }
    Ok(whole)
}

/// The convolution that equals the `first` and then the `second`, of which one must have a single tap.
fn in_a_row(first: &Kernels, second: &Kernels) -> Option<Kernels> {
    let side = first.side.max(second.side);
    let work = second.weights.len().saturating_mul(first.inputs * first.side * first.side);
    if first.side.min(second.side) > 1 || first.outputs() != second.inputs || work > MOST_MERGING {
        return None;
    }

    let mut weights =
        vec![0.0; crate::onnx::tensor::count(&[second.outputs(), first.inputs, side, side])?];
    let mut bias = second.bias.clone();
    for (output, of_output) in weights.chunks_mut(first.inputs * side * side).enumerate() {
        for between in 0..second.inputs {
            let outer = second.taps(output, between);
            bias[output] += first.bias[between] * outer.iter().sum::<f32>();
            for (input, sums) in of_output.chunks_mut(side * side).enumerate() {
                let inner = first.taps(between, input);
                for (tap, sum) in sums.iter_mut().enumerate() {
                    *sum += outer[tap % outer.len()] * inner[tap % inner.len()];
                }
            }
        }
    }
    Some(Kernels { inputs: first.inputs, side, weights, bias })
}
