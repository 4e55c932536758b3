//! Real-ESRGAN's SRVGG compact: convolutions and PReLUs in turn, which add to the picture enlarged by repeating.

use super::graph::{Built, GraphBuilder, Output, PICTURE};
use super::weights::Weights;

pub fn is_layout(weights: &Weights) -> bool {
    weights.has("body.0")
        && weights.has("body.2")
        && weights.names().all(|name| name.starts_with("body."))
}

pub fn build(builder: &mut GraphBuilder) -> Built {
    if let Some(&[_, inputs, _, _]) = builder.weights.shape("body.0") {
        builder.channels = inputs;
    }
    let mut features = Output::from(PICTURE);
    let mut place = 0;
    while builder.weights.has(&format!("body.{}", place + 2)) {
        let sums = builder.layer(&format!("body.{place}"), &features)?;
        let slopes = builder.weights.take(&format!("body.{}.weight", place + 1))?;
        features = builder.with_numbers("PRelu", &sums, &slopes.values);
        place += 2;
    }
    let (change, scale) = builder.shuffled_layer(&format!("body.{place}"), &features)?;
    let plain = builder.enlarge(PICTURE, scale);
    Ok(builder.node("Add", &[&change, &plain]))
}
