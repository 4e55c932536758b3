//! Routes' files, and what is in a route besides its waypoints.

use crate::trace::{GENERATED, Trace, most, route, through};
use framestay_motion::glam::{Vec2, Vec3, Vec3Swizzles};
use framestay_motion::{Performance, Route, Waypoint};

const PLAIN: &str = r#"{
  "waypoints": [
    {"x": 0, "z": 0, "speed": 1.5},
    {"x": 2, "z": 10, "speed": 1.5}
  ]
}"#;

#[test]
fn the_same_route_saved_in_other_ways_is_the_same() {
    let own = Route::new(vec![Waypoint::new(0.0, 0.0, 1.5), Waypoint::new(2.0, 10.0, 1.5)]);
    let texts = [
        PLAIN.into(),
        PLAIN.replace('\n', "\r\n").replace("  ", "\t"),
        PLAIN.replace(['\n', ' '], ""),
        format!("\u{feff}{PLAIN}\n\n"),
        PLAIN.replace("10", "1.0E+1").replace("\"x\": 2", "\"\\u0078\": 2.000"),
        PLAIN.replace(r#""x": 0, "z": 0"#, r#""wait": null, "z": -0.0, "x": 0"#),
        PLAIN.replacen('{', r#"{"version": 1, "terrain": [],"#, 1),
    ];
    assert!(texts.iter().all(|text| route(text) == own));
    let wide: Vec<_> =
        format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Route::from_json(&wide).unwrap(), own);
}

#[test]
fn a_count_may_have_a_point_but_no_fraction() {
    let stairs = |count: &str| {
        let steps = r#"], "terrain": [{"type": "steps", "from": {"x": 0, "z": 0},
            "to": {"x": 0, "y": 1, "z": 2}, "width": 1, "count": N}]"#;
        Route::from_json(PLAIN.replace(']', &steps.replace('N', count)).as_bytes())
    };
    assert_eq!(stairs("7.0").unwrap(), stairs("7").unwrap());
    assert!(stairs("7.5").is_err() && stairs("-7").is_err());
}

#[test]
fn a_broken_route_is_refused_with_its_place() {
    let cases = [
        (PLAIN, "", "line 1: EOF"),
        (PLAIN, "[]", "a route is an object"),
        (PLAIN, r#"{"waypoints": []}"#, "it has no waypoint"),
        ("1.5},", "1.5}", "line 4: expected `,` or `]`"),
        (r#""z": 10, "#, "", "line 4: missing field `z`"),
        ("10", "\"ten\"", "line 4: invalid type: string \"ten\""),
        ("10", "1e9", "waypoint 2: z must be from -2000 to 2000"),
        ("1.5},", "-1},", "waypoint 1: speed"),
        ("10,", r#"10, "grapple": {"x": 0, "y": 5, "z": 0},"#, "its last waypoint has a grapple"),
        ("]", r#"], "version": 2"#, "its version is not 1"),
        ("]", r#"], "terrain": [{"type": "lake"}]"#, "line 5: unknown variant `lake`"),
        ("]", r#"], "stiffness": {"arms": 2}"#, "a stiffness must be from 0 to 1"),
    ];
    for (right, wrong, message) in cases {
        let error = Route::from_json(PLAIN.replace(right, wrong).as_bytes()).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
    let mut made = route(PLAIN);
    made.waypoints[1].x = f32::NAN;
    assert!(Performance::new(&GENERATED, &made).is_err());
}

#[test]
fn a_misspelt_key_is_reported() {
    let route = Route::from_json(PLAIN.replacen("speed", "sped", 1).as_bytes()).unwrap();
    assert_eq!(route.unknown_keys, ["waypoints.0.sped"]);
}

#[test]
fn it_starts_at_the_first_waypoint_and_keeps_the_pace_and_the_waits() {
    let trace = Trace::of(&GENERATED, &through(&[(3.0, -4.0, 2.0), (3.0, 16.0, 2.0)], ""));
    assert!(trace.hips()[0].xz().distance(Vec2::new(3.0, -4.0)) < 0.1);
    assert!((trace.performance.duration().as_secs_f32() - 10.0).abs() < 0.1);

    let waits =
        r#"{"waypoints": [{"x": 0, "z": 0}, {"x": 0, "z": 3, "wait": 4}, {"x": 0, "z": 6}]}"#;
    let hips = Trace::of(&GENERATED, &route(waits)).hips();
    let there = hips.iter().filter(|at| at.xz().distance(Vec2::Y * 3.0) < 0.1).count();
    assert!((240..320).contains(&there), "{there}");
}

#[test]
fn waypoints_that_are_one_place_make_it_stand_there() {
    for waypoints in [&[(1.0, 2.0, 1.3)][..], &[(1.0, 2.0, 1.3); 3], &[(1.0, 2.0, 0.0); 2]] {
        let hips = Trace::of(&GENERATED, &through(waypoints, "")).hips();
        assert!(most(hips.iter().map(|at| at.xz().distance(Vec2::new(1.0, 2.0)))) < 0.1);
    }
}

fn past(obstacle: &str) -> Trace {
    let rest = format!(r#", "obstacles": [{{"z": 4, {obstacle}}}]"#);
    Trace::of(&GENERATED, &through(&[(0.0, 0.0, 1.2), (0.0, 8.0, 1.2)], &rest))
}

#[test]
fn a_tall_obstacle_is_walked_around() {
    let hips = past(r#""x": 0, "width": 1.5, "depth": 1, "height": 2"#).hips();
    let outside = |at: &Vec3| (at.x.abs() - 0.75).max((at.z - 4.0).abs() - 0.5);
    assert!(hips.iter().all(|at| outside(at) > 0.2 && at.y < 1.1));
    assert!(hips.last().unwrap().xz().distance(Vec2::Y * 8.0) < 0.2);
}

#[test]
fn a_foot_is_put_on_a_volume_wherever_the_stride_would_have_fallen() {
    for depth in [0.3, 0.4, 0.55] {
        let trace = past(&format!(
            r#""x": 0, "width": 2, "depth": {depth}, "height": 0.25, "tag": "foot""#
        ));
        let is_on_it = |moment: &&crate::trace::Moment| {
            let soles = GENERATED.rig().soles(&moment.pose);
            (0..2).any(|side| moment.contacts[side] && (soles[side][1].y - 0.25).abs() < 0.02)
        };
        assert!(trace.moments.iter().filter(is_on_it).count() > 10, "{depth}");
        let (hover, depth) = trace.footing();
        assert!(hover < 0.02 && depth < 0.02, "{hover} {depth}");
    }
}

#[test]
fn the_nearer_hand_rests_on_a_volume_while_the_body_passes() {
    for (side, x) in [(0, 0.65), (1, -0.65)] {
        let table = format!(r#""x": {x}, "width": 0.6, "depth": 0.8, "height": 1.1"#);
        let wrist = GENERATED.rig().arms()[side][2];
        let resting = |trace: Trace| {
            let is_on_it = |at: Vec3| (at.y - 1.125).abs() < 0.015 && (at.x - x).abs() < 0.3;
            let is_still = |pair: &&[Vec3]| is_on_it(pair[0]) && pair[0].distance(pair[1]) < 0.002;
            trace.way_of(wrist).windows(2).filter(is_still).count()
        };
        let frames = resting(past(&format!(r#"{table}, "tag": "hand""#)));
        assert!(frames >= 12, "{frames}");
        assert_eq!(resting(past(&table)), 0);
    }
}

#[test]
fn it_looks_at_a_sight_only_while_that_is_near() {
    let sight = Vec3::new(2.0, 2.2, 9.0);
    let head = GENERATED.rig().head();
    let rest = r#", "look_at": [{"x": 2, "y": 2.2, "z": 9, "within": 5}]"#;
    let trace = Trace::of(&GENERATED, &through(&[(0.0, 0.0, 1.0), (0.0, 16.0, 1.0)], rest));
    let gaze = |second: usize| trace.moments[60 * second].pose.world()[head];
    let to_sight = sight - gaze(7).translation;
    assert!((gaze(7).rotation * Vec3::Z).angle_between(to_sight) < 0.2);
    for second in [2, 15] {
        assert!((gaze(second).rotation * Vec3::Z).angle_between(Vec3::Z) < 0.2);
    }
}

/// From z to z, about this x.
fn platform(x: f32, [from, to]: [f32; 2], width: f32, y: f32) -> String {
    format!(
        r#"{{"type": "slope", "from": {{"x": {x}, "y": {y}, "z": {from}}},
            "to": {{"x": {x}, "y": {y}, "z": {to}}}, "width": {width}}}"#
    )
}

#[test]
fn a_detour_takes_the_side_that_can_be_walked() {
    for side in [1.0, -1.0] {
        let obstacle =
            format!(r#"{{"x": {}, "z": 5, "width": 1.6, "depth": 1, "height": 1}}"#, -0.3 * side);
        let terrace = platform(2.0 * side, [2.0, 8.0], 3.0, 2.0);
        let ledge = platform(-2.3 * side, [-1.0, 11.0], 6.0, 2.0);
        for terrain in [terrace, ledge] {
            let rest = format!(r#", "obstacles": [{obstacle}], "terrain": [{terrain}]"#);
            let hips =
                Trace::of(&GENERATED, &through(&[(0.0, 0.0, 1.3), (0.0, 10.0, 1.3)], &rest)).hips();
            assert!(hips.iter().all(|at| at.x * side < 0.2 && (at.y - hips[0].y).abs() < 0.2));
        }
    }
}

#[test]
fn a_fall_ends_on_the_ground_on_a_rope_or_beyond_a_crack_and_never_in_a_leap() {
    let high = platform(0.0, [-1.0, 4.0], 2.0, 4.0);
    let beyond = format!("{high}, {}", platform(0.0, [4.05, 9.0], 2.0, 4.0));
    let rope = r#"{"x": 0, "z": 4.2, "grapple": {"x": 0, "y": 9, "z": 8}}, {"x": 0, "z": 12}"#;
    for (rest, terrain, end) in [
        (r#"{"x": 0, "z": 4.3}"#, &high, 0.0),
        (rope, &high, 0.0),
        (r#"{"x": 0, "z": 8}"#, &beyond, 4.0),
    ] {
        let json =
            format!(r#"{{"waypoints": [{{"x": 0, "z": 0}}, {rest}], "terrain": [{terrain}]}}"#);
        let hips = Trace::of(&GENERATED, &route(&json)).hips();
        assert!((hips[hips.len() - 1].y - end - 0.95).abs() < 0.15, "{rest}");
        let leap = most(hips.windows(2).map(|pair| pair[0].distance(pair[1])));
        assert!(leap < 0.17, "{rest}: {leap}");
    }
}

#[test]
fn a_way_that_cannot_be_gone_is_refused_with_the_place() {
    let wall = platform(0.0, [4.0, 5.0], 9.0, 3.0);
    for (grapple, message) in [
        (
            "null",
            "the way to waypoint 2 meets ground that is too high or too steep, at x = 0.00, z = 4.0",
        ),
        (r#"{"x": 0, "y": 4, "z": 4}"#, "the swing to waypoint 2 hits"),
    ] {
        let waypoints =
            format!(r#"[{{"x": 0, "z": 0, "grapple": {grapple}}}, {{"x": 0, "z": 9}}]"#);
        let route = route(&format!(r#"{{"waypoints": {waypoints}, "terrain": [{wall}]}}"#));
        let error = Performance::new(&GENERATED, &route).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn the_arm_goes_smoothly_from_one_rope_to_the_next() {
    let json = r#"{"waypoints": [{"x": 0, "z": 3, "grapple": {"x": 0, "y": 7, "z": 7}},
        {"x": 0, "z": 11, "grapple": {"x": 0, "y": 7, "z": 15}}, {"x": 0, "z": 19}]}"#;
    let trace = Trace::of(&GENERATED, &route(json));
    let [shoulder, _, wrist] = GENERATED.rig().arms()[1];
    let arm = |moment: &crate::trace::Moment| {
        moment.pose.position(wrist) - moment.pose.position(shoulder)
    };
    let leap = most(trace.moments.windows(2).map(|pair| arm(&pair[0]).distance(arm(&pair[1]))));
    assert!(leap < 0.12, "{leap}");
}

fn swing(stiffness: &str) -> Trace {
    let json = format!(
        r#"{{"waypoints": [{{"x": 0, "z": 0}}, {{"x": 0, "z": 2, "grapple": {{"x": 0, "y": 6, "z": 6}}}},
             {{"x": 0, "z": 10, "wait": 3}}], "stiffness": {{{stiffness}}}}}"#
    );
    Trace::of(&GENERATED, &route(&json))
}

#[test]
fn a_grapple_carries_it_by_its_hand_and_sets_it_down() {
    let trace = swing("");
    let wrist = GENERATED.rig().arms()[1][2];
    let flight: Vec<_> = trace.moments.iter().filter(|moment| moment.is_carried).collect();
    let middle = &flight[flight.len() / 2];
    let hips = middle.pose.position(GENERATED.rig().hips());
    assert!(hips.y > 3.0 && (hips.z - 6.0).abs() < 0.5, "{hips}");
    assert!(middle.pose.position(wrist).y > hips.y + 0.8 && middle.contacts == [false; 2]);

    assert_eq!(trace.moments.last().unwrap().contacts, [true; 2]);
    assert!(trace.hips().last().unwrap().xz().distance(Vec2::Y * 10.0) < 0.15);
    assert!(trace.footing().1 < 0.02);
}

#[test]
fn each_chain_gives_way_to_a_landing_by_its_own_stiffness() {
    let rig = GENERATED.rig();
    let firm = swing(r#""spine": 1, "arms": 1, "legs": 1"#);
    // How far a joint gets from where a firm body has it, and how far it is at the end.
    let give = |trace: &Trace, joint: usize| {
        let turn = |(one, other): (&crate::trace::Moment, &crate::trace::Moment)| {
            let [one, other] = [one, other].map(|moment| moment.pose.local()[joint]);
            one.rotation.angle_between(other.rotation) + one.translation.distance(other.translation)
        };
        let turns: Vec<_> = trace.moments.iter().zip(&firm.moments).map(turn).collect();
        (most(turns.iter().copied()), turns[turns.len() - 1])
    };
    let joints = [rig.skeleton().find("Spine1").unwrap(), rig.arms()[0][0], rig.hips()];
    for chain in 0..3 {
        let [soft, harder] = [0.3, 0.7].map(|value| {
            let [spine, arms, legs] = [0, 1, 2].map(|each| if each == chain { value } else { 1.0 });
            swing(&format!(r#""spine": {spine}, "arms": {arms}, "legs": {legs}"#))
        });
        let (most, last) = give(&soft, joints[chain]);
        let (less, _) = give(&harder, joints[chain]);
        assert!(most > 0.1 && less < 0.7 * most && last < 0.01, "{chain}: {most} {less} {last}");
        assert!(give(&soft, joints[(chain + 1) % 3]).0 < 0.005 || chain == 2, "{chain}");
    }
}

#[test]
fn words_are_read_in_any_letter_case() {
    let with = |kind: &str, tag: &str| {
        let hill = format!(r#"{{"type": "{kind}", "top": {{"x": 0, "z": 0}}, "radius": 1}}"#);
        let table =
            format!(r#"{{"x": 3, "z": 0, "width": 1, "depth": 1, "height": 1, "tag": "{tag}"}}"#);
        through(&[(0.0, 0.0, 1.0)], &format!(r#", "terrain": [{hill}], "obstacles": [{table}]"#))
    };
    assert_eq!(with("Hill", "HAND"), with("hill", "hand"));
}

#[test]
fn the_arm_is_up_when_the_rope_appears_and_the_rope_is_there_for_the_whole_swing() {
    // The first swing is at the very start.
    let json = r#"{"waypoints": [{"x": 0, "z": -8, "grapple": {"x": 0, "y": 6, "z": -4}},
        {"x": 0, "z": 0}, {"x": 0, "z": 2, "grapple": {"x": 0, "y": 6, "z": 6}}, {"x": 0, "z": 10}]}"#;
    let mut performance = Performance::new(&GENERATED, &route(json)).unwrap();
    let mut frames = 0;
    for step in 0..600 {
        performance.advance_to(std::time::Duration::from_secs(step) / 60);
        let character = performance.character();
        assert_eq!(character.rope().is_some(), character.cue().height.is_some(), "{step}");
        if let Some([wrist, _]) = character.rope() {
            assert!(wrist.y > character.pose().position(GENERATED.rig().arms()[1][0]).y + 0.2);
            frames += 1;
        }
    }
    assert!(frames > 60);
}

#[test]
fn a_long_fence_is_walked_around_and_a_closed_one_is_refused() {
    let post = |[x, z]: [f32; 2]| {
        format!(r#"{{"x": {x}, "z": {z}, "width": 1, "depth": 1, "height": 2}}"#)
    };
    let start = |posts: Vec<String>| {
        let rest = format!(r#", "obstacles": [{}]"#, posts.join(", "));
        Performance::new(&GENERATED, &through(&[(0.0, 0.0, 2.0), (0.0, 10.0, 2.0)], &rest))
    };
    // The nearer end is 20.5 m aside, so the way is about 44 m long.
    let fence = start((-20..60).map(|x| post([x as f32, 5.0])).collect()).unwrap();
    assert!((21.0..26.0).contains(&fence.duration().as_secs_f32()), "{:?}", fence.duration());

    let ring = (0..24).map(|at| Vec2::Y * 10.0 + Vec2::from_angle(at as f32 * 0.262) * 3.0);
    let error = start(ring.map(|at| post(at.into())).collect()).unwrap_err();
    assert_eq!(error.to_string(), "obstacles leave no way to waypoint 2");
}
