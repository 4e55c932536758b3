//! ESRGAN's network of residual-in-residual dense blocks (Wang et al., 2018), under each of its three sets of names.

use super::graph::{Built, GraphBuilder, Output, PICTURE, Setting};
use super::weights::{Kernels, Weights};

const SLOPE: f32 = 0.2;
const RESIDUAL_SHARE: f32 = 0.2;

#[derive(Clone, Copy)]
enum Names {
    /// The first release's, which most published models have.
    Numbered,
    /// The second release's, and BSRGAN's.
    Trunk,
    /// BasicSR's, and so Real-ESRGAN's.
    Body,
}

impl Names {
    fn of(weights: &Weights) -> Option<Self> {
        [Self::Numbered, Self::Trunk, Self::Body]
            .into_iter()
            .find(|names| weights.has(&names.dense(0, 1, 1)))
    }

    fn first(self) -> &'static str {
        match self {
            Self::Numbered => "model.0",
            Self::Trunk | Self::Body => "conv_first",
        }
    }

    /// A `layer` of a dense `part` of a `block`. Only blocks count from 0.
    fn dense(self, block: usize, part: usize, layer: usize) -> String {
        match self {
            Self::Numbered => format!("model.1.sub.{block}.RDB{part}.conv{layer}.0"),
            Self::Trunk => format!("RRDB_trunk.{block}.RDB{part}.conv{layer}"),
            Self::Body => format!("body.{block}.rdb{part}.conv{layer}"),
        }
    }

    fn after_blocks(self, blocks: usize) -> String {
        match self {
            Self::Numbered => format!("model.1.sub.{blocks}"),
            Self::Trunk => "trunk_conv".into(),
            Self::Body => "conv_body".into(),
        }
    }

    /// The layer after a doubling, which counts from 1.
    fn after_doubling(self, doubling: usize) -> String {
        match self {
            Self::Numbered => format!("model.{}", 3 * doubling),
            Self::Trunk => format!("upconv{doubling}"),
            Self::Body => format!("conv_up{doubling}"),
        }
    }

    /// The two layers at the end, after so many `doublings`.
    fn last(self, doublings: usize) -> [String; 2] {
        match self {
            Self::Numbered => [2, 4].map(|place| format!("model.{}", 3 * doublings + place)),
            Self::Trunk => ["HRconv", "conv_last"].map(String::from),
            Self::Body => ["conv_hr", "conv_last"].map(String::from),
        }
    }
}

pub fn is_layout(weights: &Weights) -> bool {
    Names::of(weights).is_some()
}

pub fn build(builder: &mut GraphBuilder) -> Built {
    let names = Names::of(&builder.weights).ok_or("it has no dense block")?;
    let blocks = (0..).take_while(|&block| builder.weights.has(&names.dense(block, 1, 1))).count();
    let doublings =
        (1..).take_while(|&doubling| builder.weights.has(&names.after_doubling(doubling))).count();
    let [last_but_one, last] = names.last(doublings);
    if let Some(&[outputs, ..]) = builder.weights.shape(&last) {
        builder.channels = outputs;
    }

    let first = first_layer(builder, names)?;
    let mut features = first.clone();
    for block in 0..blocks {
        let mut inner = features.clone();
        for part in 1..=3 {
            inner = dense_part(builder, &inner, |layer| names.dense(block, part, layer))?;
        }
        features = add_share(builder, &inner, &features);
    }
    let trunk = builder.layer(&names.after_blocks(blocks), &features)?;
    features = builder.node("Add", &[&first, &trunk]);

    for doubling in 1..=doublings {
        let doubled = builder.enlarge(&features, 2);
        features = leaky_layer(builder, &names.after_doubling(doubling), &doubled)?;
    }
    features = leaky_layer(builder, &last_but_one, &features)?;
    builder.layer(&last, &features)
}

/// A model that enlarges less than its doublings do takes blocks of pixels as channels.
fn first_layer(builder: &mut GraphBuilder, names: Names) -> Built {
    let kernels = builder.weights.convolution(names.first())?;
    let side = builder.block_side(kernels.inputs)?;
    if side == 1 {
        return Ok(builder.convolve(PICTURE, kernels));
    }

    // PyTorch counts a block's pixels within each colour, and ONNX the colours within each pixel.
    let colors = builder.channels;
    let mut weights = Vec::new();
    for output in 0..kernels.outputs() {
        for input in 0..kernels.inputs {
            weights.extend(kernels.taps(output, input % colors * side * side + input / colors));
        }
    }
    let blocks =
        builder.node_with("SpaceToDepth", &[PICTURE], vec![("blocksize", Setting::Integer(side))]);
    Ok(builder.convolve(&blocks, Kernels { weights, ..kernels }))
}

/// Five layers, each of which sees the `input` and all before it.
fn dense_part(builder: &mut GraphBuilder, input: &str, name: impl Fn(usize) -> String) -> Built {
    let mut seen = vec![Output::from(input)];
    let mut all = Output::from(input);
    for layer in 1..=4 {
        seen.push(leaky_layer(builder, &name(layer), &all)?);
        all = builder.concatenate(&Vec::from_iter(seen.iter().map(String::as_str)));
    }
    let change = builder.layer(&name(5), &all)?;
    Ok(add_share(builder, &change, input))
}

fn add_share(builder: &mut GraphBuilder, change: &str, input: &str) -> Output {
    let share = builder.with_numbers("Mul", change, &[RESIDUAL_SHARE]);
    builder.node("Add", &[&share, input])
}

fn leaky_layer(builder: &mut GraphBuilder, name: &str, input: &str) -> Built {
    let sums = builder.layer(name, input)?;
    Ok(builder.node_with("LeakyRelu", &[&sums], vec![("alpha", Setting::Float(SLOPE))]))
}
