//! Operators that tell a shape or change one, and leave the values alone.

use super::{Call, Lowered, Value, axis, indexing};
use crate::onnx::Tensor;
use crate::onnx::messages::element;
use crate::onnx::tensor::{count, is_whole};

/// Lowers an operator that works on shapes. `None` for any other operator.
pub(super) fn lower(call: &Call) -> Lowered<Option<Value>> {
    let dims = || call.value(0).map(Value::dims);
    let reshaped = match call.node.operator.as_str() {
        "Identity" | "Dropout" => return call.value(0).cloned().map(Some),
        "Cast" | "CastLike" => return cast(call).map(Some),
        "Shape" => return Ok(Some(Value::Known(shape(call, &dims()?)))),
        "Size" => {
            return Ok(Some(Value::Known(Tensor::scalar(
                dims()?.iter().product::<usize>() as f64,
                true,
            ))));
        }
        "Transpose" => return transpose(call).map(Some),
        "Expand" | "Tile" => return repeat(call),
        "Reshape" => reshape(call, &dims()?)?,
        "Flatten" => flatten(call, &dims()?)?,
        "Squeeze" => squeeze(call, &dims()?)?,
        "Unsqueeze" => unsqueeze(call, dims()?)?,
        _ => return Ok(None),
    };
    Ok(Some(match call.value(0)? {
        Value::Pixels(view) => Value::Pixels(view.reshaped(&reshaped)?),
        Value::Known(_) if count(&reshaped).is_none() => return Err("makes too many axes".into()),
        Value::Known(tensor) => Value::Known(Tensor { dims: reshaped, ..tensor.clone() }),
    }))
}

/// The executor chooses its own precision, so only a cast to whole numbers does anything.
fn cast(call: &Call) -> Lowered<Value> {
    let is_whole = match call.value(1) {
        Ok(like) => matches!(like, Value::Known(Tensor { is_whole: true, .. })),
        Err(_) => is_whole(call.node.integer("to", 0) as i32),
    };
    match call.value(0)? {
        Value::Pixels(_) if is_whole => Err("makes whole numbers of pixels".into()),
        Value::Known(tensor) if call.node.integer("to", 0) == i64::from(element::BOOL) => {
            let values = tensor.values.iter().map(|&value| f64::from(value != 0.0)).collect();
            Ok(Value::Known(Tensor { dims: tensor.dims.clone(), values, is_whole }))
        }
        Value::Known(tensor) if is_whole && !tensor.is_whole => {
            let values = tensor.values.iter().map(|value| value.trunc()).collect();
            Ok(Value::Known(Tensor { dims: tensor.dims.clone(), values, is_whole }))
        }
        Value::Known(tensor) => Ok(Value::Known(Tensor { is_whole, ..tensor.clone() })),
        pixels => Ok(pixels.clone()),
    }
}

fn shape(call: &Call, dims: &[usize]) -> Tensor {
    let bounds = [call.node.integer("start", 0), call.node.integer("end", i64::MAX)];
    let places = indexing::Run::new(dims.len(), bounds, 1).places();
    Tensor::list(places.into_iter().map(|place| dims[place] as f64), true)
}

fn transpose(call: &Call) -> Lowered<Value> {
    let rank = call.value(0)?.dims().len();
    let order: Vec<_> = match call.node.attribute("perm") {
        Some(order) => {
            order.integers.iter().map(|&given| axis(given, rank)).collect::<Lowered<_>>()?
        }
        None => (0..rank).rev().collect(),
    };
    if order.len() != rank || (0..rank).any(|axis| !order.contains(&axis)) {
        return Err(format!("has the order {order:?} for {rank} axes"));
    }
    Ok(match call.value(0)? {
        Value::Pixels(view) => Value::Pixels(view.transposed(&order)),
        Value::Known(tensor) => Value::Known(indexing::transposed(tensor, &order)),
    })
}

/// `None` for a constant, which is folded.
fn repeat(call: &Call) -> Lowered<Option<Value>> {
    let Value::Pixels(view) = call.value(0)? else { return Ok(None) };
    let (dims, mut times): (_, Vec<_>) =
        (view.dims(), call.known(1)?.values.iter().map(|&dim| dim as usize).collect());
    if call.node.operator == "Expand" {
        times = indexing::broadcast(&[dims.clone(), times])?;
        times.iter_mut().rev().zip(dims.iter().rev()).for_each(|(wanted, own)| *wanted /= own);
    }
    view.repeated(&times).map(|view| Some(Value::Pixels(view)))
}

fn reshape(call: &Call, from: &[usize]) -> Lowered<Vec<usize>> {
    let given = call.known(1)?.integers();
    let total = from.iter().product::<usize>();
    let copies = call.node.integer("allowzero", 0) == 0;
    let length = |(place, &dim): (usize, &i64)| match dim {
        0 if copies => from.get(place).copied(),
        -1 => Some(1),
        _ => usize::try_from(dim).ok(),
    };
    let product =
        |dims: &[usize]| dims.iter().try_fold(1usize, |product, &dim| product.checked_mul(dim));

    let dims =
        given.iter().enumerate().map(length).collect::<Option<Vec<_>>>().and_then(|mut dims| {
            if let Some(free) = given.iter().position(|&dim| dim == -1) {
                dims[free] = total.checked_div(product(&dims)?)?;
            }
            (product(&dims)? == total).then_some(dims)
        });
    dims.ok_or_else(|| format!("cannot make the shape {given:?} of {from:?}"))
}

fn flatten(call: &Call, dims: &[usize]) -> Lowered<Vec<usize>> {
    let given = call.node.integer("axis", 1);
    let place = if given == dims.len() as i64 { dims.len() } else { axis(given, dims.len())? };
    let (before, after) = dims.split_at(place);
    Ok(vec![before.iter().product(), after.iter().product()])
}

fn squeeze(call: &Call, dims: &[usize]) -> Lowered<Vec<usize>> {
    let named = call.integers("axes", 1)?;
    let named: Option<Lowered<Vec<_>>> =
        named.map(|axes| axes.iter().map(|&given| axis(given, dims.len())).collect());
    let named = named.transpose()?;
    let stays = |&(place, &dim): &(usize, &usize)| {
        dim != 1 || named.as_ref().is_some_and(|named| !named.contains(&place))
    };
    Ok(dims.iter().enumerate().filter(stays).map(|(_, &dim)| dim).collect())
}

fn unsqueeze(call: &Call, mut dims: Vec<usize>) -> Lowered<Vec<usize>> {
    let given = call.integers("axes", 1)?.unwrap_or_default();
    let rank = dims.len() + given.len();
    let mut places = given.iter().map(|&given| axis(given, rank)).collect::<Lowered<Vec<_>>>()?;
    places.sort_unstable();
    for place in places {
        dims.insert(place.min(dims.len()), 1);
    }
    Ok(dims)
}
