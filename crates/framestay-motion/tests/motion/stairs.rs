//! Flights of stairs, steep and at any angle, with the generated clips and with captured ones.

use crate::trace::{GENERATED, Trace, most, through};
use framestay_motion::Database;
use std::sync::Arc;

/// A route's terrain: a flight that begins at z = 2, and a landing after it.
fn flight(rise: f32, tread: f32, count: u8) -> String {
    let y = rise * f32::from(count);
    let z = 2.0 + tread * f32::from(count);
    let top = format!(r#"{{"x": 0, "y": {y}, "z": {z}}}"#);
    format!(
        r#", "terrain": [
            {{"type": "steps", "from": {{"x": 0, "z": 2}}, "to": {top}, "width": 12, "count": {count}}},
            {{"type": "slope", "from": {top}, "to": {{"x": 0, "y": {y}, "z": 14}}, "width": 12}}]"#
    )
}

/// Up and down flights that are as steep as any in a house, and steeper, at several paces and from several places.
pub fn climb(database: &Arc<Database>) {
    for (rise, tread) in [(0.19, 0.25), (0.2, 0.25), (0.2, 0.3), (0.25, 0.4), (0.3, 0.3)] {
        for (start, speed) in [(0.0, 0.8), (0.2, 1.3), (0.4, 1.3), (-2.0, 2.0), (-3.1, 3.0)] {
            let waypoints = [start, 10.0, 0.0].map(|z| (0.0, z, speed));
            let trace = Trace::of(database, &through(&waypoints, &flight(rise, tread, 12)));
            let (hover, depth) = trace.footing();
            let case = format!("{rise} by {tread} at {speed}");
            assert!(hover < 0.02 && depth < 0.02, "{case}: {hover} {depth}");
            assert!(most(trace.hips().iter().map(|at| at.y)) > 12.0 * rise + 0.8, "{case}");
            assert!(trace.jolt(database.rig().head()) < 0.1, "{case}");
        }
    }
}

/// Across and along the treads, with turns and stops on them. Only there may a heel graze an edge, and seldom.
pub fn wander(database: &Arc<Database>) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut frames = 0;
    let mut grazes = 0;
    for _ in 0..100 {
        let tread = 0.24 + 0.25 * random.f32();
        let count = random.u8(3..15);
        let rise = (0.1 + 0.14 * random.f32()).min(0.85 * tread);
        let waypoints = [(); 5].map(|()| {
            let speed = if random.u8(..5) == 0 { 0.0 } else { 0.6 + 2.6 * random.f32() };
            (8.0 * random.f32() - 4.0, (6.0 + tread * f32::from(count)) * random.f32(), speed)
        });
        let trace = Trace::of(database, &through(&waypoints, &flight(rise, tread, count)));
        for (clearances, moment) in trace.clearances().iter().zip(&trace.moments) {
            let mut feet = clearances.iter().zip(moment.contacts);
            grazes += usize::from(
                feet.any(|(&above, is_down)| above < -0.02 || (is_down && above > 0.02)),
            );
        }
        frames += trace.moments.len();
    }
    println!("A foot is 2 cm out in {grazes} of {frames} frames.");
    assert!(grazes < frames / 5000, "{grazes} of {frames}");
}

#[test]
fn steep_stairs_are_climbed_and_not_walked_into() {
    climb(&GENERATED);
}

#[test]
fn feet_keep_out_of_stairs_that_are_crossed_at_any_angle() {
    wander(&GENERATED);
}

#[test]
fn the_leg_that_bears_the_weight_does_not_crouch_on_stairs() {
    let waypoints = [0.0, 8.0, 0.0].map(|z| (0.0, z, 1.2));
    let trace = Trace::of(&GENERATED, &through(&waypoints, &flight(0.17, 0.3, 12)));
    let rig = GENERATED.rig();
    let mut bends = Vec::new();
    for moment in &trace.moments {
        let knee = |side: usize| {
            let [hip, knee, ankle] = rig.legs()[side].map(|joint| moment.pose.position(joint));
            (knee - hip).angle_between(ankle - knee).to_degrees()
        };
        if (2.0..5.6).contains(&moment.pose.position(rig.hips()).z) {
            bends.extend((0..2).filter(|&side| moment.contacts[side]).map(knee).reduce(f32::min));
        }
    }
    let mean = bends.iter().sum::<f32>() / bends.len() as f32;
    assert!(mean < 39.0, "{mean}");
}
