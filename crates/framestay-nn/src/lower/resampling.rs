//! `Resize`, `Pad` and `AveragePool`, as tables of taps, and `GridSample`. The formulas are those of ONNX's operator reference.

use super::{Builder, Call, Lowered, Value, axis, convolution, indexing};
use crate::network::{NodeId, Operation, Sampling, Shape, Taps};
use crate::onnx::Tensor;

const MOST_TAPS: usize = 64;
const ONLY_PIXELS: &str = "changes the batch or the channels";

/// The node through these filters, or itself if they do nothing.
pub(super) fn push(builder: &mut Builder, node: NodeId, taps: [Taps; 2]) -> Lowered<NodeId> {
    let from = builder.shape(node);
    let shape = Shape::new(from.channels, [taps[0].outputs(), taps[1].outputs()]);
    if shape == from && (0..2).all(|axis| taps[axis].shift(from.sides()[axis]) == Some(0)) {
        return Ok(node);
    }
    builder.reserve(taps.iter().map(|taps| taps.entries.len() * 4).sum())?;
    builder.push(Operation::Resample(taps.into()), &[node], shape)
}

/// The values for all four axes, of those for the ones that are `named`.
fn for_all_axes<T: Copy>(given: &[T], named: Option<&[i64]>, mut all: [T; 4]) -> Lowered<[T; 4]> {
    let named = named.unwrap_or(&[0, 1, 2, 3]);
    if given.len() != named.len() {
        return Err(format!("has {} numbers for {} axes", given.len(), named.len()));
    }
    for (&place, &value) in named.iter().zip(given) {
        all[axis(place, 4)?] = value;
    }
    Ok(all)
}

/// Keys' cubic, whose slope at a distance of 1 is `a`.
pub fn cubic(distance: f64, a: f64) -> f64 {
    match distance.abs() {
        x @ ..1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x @ ..2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * a,
        _ => 0.0,
    }
}

pub(super) fn resize(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    let from = builder.shape(node);
    let dims = [1, from.channels, from.height, from.width].map(|dim| dim as f64);
    let named = call.node.attribute("axes").map(|axes| &axes.integers[..]);
    let listed =
        |index| call.optional(index).map(|given| given.filter(|list| !list.values.is_empty()));

    let (scales, sizes) = match (listed(if call.opset < 11 { 1 } else { 2 })?, listed(3)?) {
        (Some(scales), _) => {
            let scales = for_all_axes(&scales.values, named, [1.0; 4])?;
            (scales, [0, 1, 2, 3].map(|axis| f64::from((dims[axis] * scales[axis]) as f32).floor()))
        }
        (_, Some(sizes)) if call.node.text("keep_aspect_ratio_policy", "stretch") == "stretch" => {
            let sizes = for_all_axes(&sizes.values, named, dims)?;
            ([0, 1, 2, 3].map(|axis| sizes[axis] / dims[axis]), sizes)
        }
        _ => return Err("does not give its size plainly".into()),
    };
    if sizes[..2] != dims[..2] {
        return Err(ONLY_PIXELS.into());
    }
    let to = Builder::check(Shape::new(from.channels, [sizes[2] as usize, sizes[3] as usize]))?;
    let along =
        |axis: usize| resizing(call, [from.sides()[axis], to.sides()[axis]], scales[2 + axis]);
    push(builder, node, [along(0)?, along(1)?])
}

fn resizing(call: &Call, lengths: [usize; 2], scale: f64) -> Lowered<Taps> {
    let node = call.node;
    let is_old = call.opset < 11;
    let [inputs, outputs] = lengths.map(|length| length as f64);
    let step = 1.0 / scale;
    let centred = (step - 1.0) / 2.0;
    let mapping = node
        .text("coordinate_transformation_mode", if is_old { "asymmetric" } else { "half_pixel" });
    let (first, cfr) = match mapping {
        "pytorch_half_pixel" | "align_corners" if outputs == 1.0 => (0.0, step),
        "half_pixel" | "pytorch_half_pixel" => (centred, step),
        "half_pixel_symmetric" => (centred + (inputs - outputs * step) / 2.0, step),
        "asymmetric" => (0.0, step),
        "tf_half_pixel_for_nn" => (step / 2.0, step),
        "align_corners" => (0.0, (inputs - 1.0) / (outputs - 1.0)),
        _ => return Err(format!("maps its coordinates by {mapping:?}")),
    };
    // The nudge undoes the rounding of a step such as a third.
    let centre = |output: i64| ((first + output as f64 * cfr) * 1e6).round() / 1e6;
    let steady = (cfr == step).then_some(step);

    let slope = f64::from(node.float("cubic_coeff_a", -0.75));
    let (radius, kernel): (f64, &dyn Fn(f64) -> f64) = match node.text("mode", "nearest") {
        "linear" | "bilinear" => (1.0, &|distance| (1.0 - distance.abs()).max(0.0)),
        "cubic" => (2.0, &|distance| cubic(distance, slope)),
        "nearest" => {
            // Before opset 11 the rounding was not specified. This is ONNX Runtime's.
            let usual = match (is_old, scale < 1.0) {
                (true, true) => "ceil",
                (true, false) => "floor",
                (false, _) => "round_prefer_floor",
            };
            let round: fn(f64) -> f64 = match node.text("nearest_mode", usual) {
                "floor" => f64::floor,
                "ceil" => f64::ceil,
                "round_prefer_ceil" => |place| (place + 0.5).floor(),
                _ => |place| (place - 0.5).ceil(),
            };
            return Ok(Taps::new(lengths, steady, |output| [(round(centre(output)) as i64, 1.0)]));
        }
        mode => return Err(format!("has the mode {mode:?}")),
    };

    let antialiases = node.integer("antialias", 0) == 1;
    let stretch = if antialiases { step.max(1.0) } else { 1.0 };
    let half = (radius * stretch).ceil() as i64;
    let excludes = node.integer("exclude_outside", 0) == 1;
    if half as usize * 2 > MOST_TAPS {
        return Err("shrinks too much".into());
    }
    Ok(Taps::new(lengths, steady, |output| {
        let centre = centre(output);
        let is_inside = |place| (0..inputs as i64).contains(&place);
        let weight = |place: i64| {
            if excludes && !is_inside(place) {
                0.0
            } else {
                kernel((place as f64 - centre) / stretch)
            }
        };
        let places = centre.floor() as i64 + 1 - half..=centre.floor() as i64 + half;
        let sum: f64 = places.clone().map(weight).sum();
        places.map(|place| (place, weight(place) / sum)).collect::<Vec<_>>()
    }))
}

pub(super) fn pad(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    let from = builder.shape(node);
    let mode = call.node.text("mode", "constant");
    let pads = call.integers("pads", 1)?.unwrap_or_default();
    let named = call.optional(3)?.map(Tensor::integers);
    let (before, after) = pads.split_at(pads.len() / 2);
    let [before, after] = [before, after].map(|pads| for_all_axes(pads, named.as_deref(), [0; 4]));
    let before = before?;
    let after = after?;

    let filling = call.optional(2)?.and_then(|value| value.values.first().copied());
    if before[..2] != [0; 2] || after[..2] != [0; 2] {
        return Err(ONLY_PIXELS.into());
    } else if filling.unwrap_or(call.node.float("value", 0.0).into()) != 0.0 {
        return Err("fills with another value than zero".into());
    } else if !matches!(mode, "constant" | "edge" | "reflect") {
        return Err(format!("has the mode {mode:?}"));
    }

    let [before, after] =
        [before, after].map(|pads| pads.map(|pad| pad.clamp(i32::MIN.into(), i32::MAX.into())));
    let sides = [0, 1].map(|axis| {
        (from.sides()[axis] as i64 + before[2 + axis] + after[2 + axis]).max(0) as usize
    });
    Builder::check(Shape::new(from.channels, sides))?;
    let taps = [0, 1].map(|axis| {
        let last = from.sides()[axis] as i64 - 1;
        Taps::new([from.sides()[axis], sides[axis]], Some(1.0), |output| {
            match (mode, output - before[2 + axis]) {
                ("reflect", place) => [(last - (last - place.abs()).abs(), 1.0)],
                ("constant", place) if !(0..=last).contains(&place) => [(place, 0.0)],
                (_, place) => [(place, 1.0)],
            }
        })
    });
    push(builder, node, taps)
}

pub(super) fn average(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    let (extent, stride): ([_; 2], [_; 2]) =
        (call.small("kernel_shape", 1, 1)?, call.small("strides", 1, 1)?);
    let sides = builder.shape(node).sides();
    let is_whole = extent == sides && call.small("pads", 0, 0)? == [0; 4];
    if is_whole && extent[0] * extent[1] > MOST_TAPS {
        return builder.mean(node);
    }
    let is_plain =
        call.node.integer("ceil_mode", 0) == 0 && call.small("dilations", 1, 1)? == [1, 1];
    if !is_plain || extent[0].max(extent[1]) > MOST_TAPS {
        return Err("rounds its size up, is dilated, or has a very large window".into());
    }

    let counts_padding = call.node.integer("count_include_pad", 0) == 1;
    let along = |axis: usize| -> Lowered<Taps> {
        let [lead, outputs] =
            convolution::window(call, axis, sides[axis], extent[axis], stride[axis])?;
        Ok(Taps::new([sides[axis], outputs], Some(stride[axis] as f64), |output| {
            let first = output * stride[axis] as i64 - lead as i64;
            let places = first..first + extent[axis] as i64;
            let inside = 0..sides[axis] as i64;
            let count =
                places.clone().filter(|place| counts_padding || inside.contains(place)).count();
            places.map(move |place| {
                (place, if inside.contains(&place) { 1.0 / count as f64 } else { 0.0 })
            })
        }))
    };
    push(builder, node, [along(0)?, along(1)?])
}

pub(super) fn sample(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    const PAIRS_FIRST: [usize; 4] = [0, 3, 1, 2];

    let mode = call.node.text("mode", "linear");
    let padding = call.node.text("padding_mode", "zeros");
    if !matches!(mode, "linear" | "bilinear") || !matches!(padding, "zeros" | "border") {
        return Err(format!("has the mode {mode:?} and the padding {padding:?}"));
    }

    let picture = builder.picture(call, 0)?;
    let grid = call.value(1)?;
    let [1, height, width, 2] = grid.dims()[..] else {
        return Err(format!("has a grid of the shape {:?}", grid.dims()));
    };
    let places = match grid {
        Value::Pixels(view) => view.transposed(&PAIRS_FIRST).settle(builder)?,
        Value::Known(tensor) => {
            builder.known_picture(&indexing::transposed(tensor, &PAIRS_FIRST))?
        }
    };
    if builder.shape(places) != Shape::new(2, [height, width]) {
        return Err("reads one place only".into());
    }
    let sampling = Sampling {
        aligns_corners: call.node.integer("align_corners", 0) == 1,
        repeats_edges: padding == "border",
    };
    let shape = Shape::new(builder.shape(picture).channels, [height, width]);
    builder.push(Operation::Sample(sampling), &[picture, places], shape)
}
