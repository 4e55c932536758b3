//! A route, worked out into a cue for every step. So its length is known before it is played, and
//! the character sees its true future.

use super::terrain::Landscape;
use super::walker::{Goal, Hindrance, Walker, braking, corner};
use super::{Route, Waypoint, detour};
use crate::error::refuse;
use crate::geometry::{flat, yaw_of};
use crate::{Cue, Error, Pilot, Place, RATE, Result};
use glam::{Vec2, Vec3};

/// In metres a second, where no waypoint gives a pace.
const WALK: f32 = 1.3;
/// How long a stop lasts unless the route says, in seconds.
const PAUSE: f32 = 1.0;
/// From how far a character looks at a sight unless the route says, in metres.
const SIGHT: f32 = 5.0;
/// Waypoints that are nearer than this are at one place.
const SAME_PLACE: f32 = 0.01;
/// In metres a second: the fastest that it comes to a grapple.
const TAKE_OFF: f32 = 1.5;

/// A goal, with what is done on the way to it and there.
#[derive(Clone, Copy)]
struct Leg {
    goal: Goal,
    anchor: Option<Vec3>,
    wait: Option<f32>,
    /// The number of the waypoint that it leads to, counting from 1.
    number: usize,
}

#[derive(Clone, Debug)]
pub struct Itinerary {
    pub cues: Vec<Cue>,
    step: usize,
}

impl Itinerary {
    pub fn of(route: &Route, land: &Landscape) -> Result<Self> {
        let first = &route.waypoints[0];
        let mut legs = legs(route, land)?;
        limit_speeds(first.position(), &mut legs);

        let away = |leg: &&Leg| leg.goal.position.distance(first.position()) > SAME_PLACE;
        let way =
            legs.iter().find(away).map(|leg| (leg.goal.position - first.position(), leg.goal));
        let speed = way.map_or(0.0, |(way, goal)| {
            goal.paces[0].min(braking(goal.limit, way.length() - goal.lead.unwrap_or(0.0)))
        });
        let mut walker = Walker::new(
            land,
            Place { position: first.position(), yaw: way.map_or(0.0, |(way, _)| yaw_of(way)) },
            speed,
        );
        if let Some(seconds) = wait_at(first).or(way.is_none().then_some(PAUSE)) {
            walker.wait(seconds).map_err(|hindrance| explain(hindrance, 1))?;
        }
        for leg in legs {
            let gone = match leg.anchor {
                Some(anchor) => walker.swing(leg.goal.position, anchor),
                None => walker.go(leg.goal),
            };
            let waited =
                gone.and_then(|()| leg.wait.map_or(Ok(()), |seconds| walker.wait(seconds)));
            waited.map_err(|hindrance| explain(hindrance, leg.number))?;
        }

        if walker.is_in_air() {
            walker.wait(PAUSE).map_err(|hindrance| explain(hindrance, route.waypoints.len()))?;
        }

        let mut cues = walker.cues;
        for cue in &mut cues {
            cue.look_at = sight(route, cue.place);
        }
        Ok(Self { cues, step: 0 })
    }

    /// Beyond its end it goes straight on.
    fn place(&self, step: usize) -> Place {
        let last = self.cues.len() - 1;
        let [before, place] =
            [last.saturating_sub(1), step.min(last)].map(|step| self.cues[step].place);
        Place {
            position: place.position
                + (place.position - before.position) * step.saturating_sub(last) as f32,
            ..place
        }
    }
}

impl Pilot for Itinerary {
    fn step(&mut self) -> Cue {
        self.step += 1;
        Cue { place: self.place(self.step), ..self.cues[self.step.min(self.cues.len() - 1)] }
    }

    fn ahead(&self, seconds: f32) -> Place {
        let steps = seconds * RATE;
        let step = self.step + steps as usize;
        self.place(step).lerp(self.place(step + 1), steps.fract())
    }
}

fn wait_at(waypoint: &Waypoint) -> Option<f32> {
    let stop = (waypoint.speed == Some(0.0)).then(|| waypoint.wait.unwrap_or(PAUSE));
    stop.or(waypoint.wait.filter(|seconds| *seconds > 0.0))
}

fn legs(route: &Route, land: &Landscape) -> Result<Vec<Leg>> {
    let walls = detour::Walls::of(land);
    for (waypoint, number) in route.waypoints.iter().zip(1..) {
        if let Some(wall) = walls.at(waypoint.position()) {
            refuse!(
                "waypoint {number} is in obstacle {wall}, or within {} m of it",
                detour::CLEARANCE
            );
        }
    }

    let pace_of = |waypoint: &Waypoint| waypoint.speed.filter(|speed| *speed > 0.0);
    let mut legs = Vec::new();
    let mut usual = WALK;
    for (pair, number) in route.waypoints.windows(2).zip(2..) {
        let (from, to, anchor) =
            (pair[0].position(), pair[1].position(), pair[0].grapple.map(Vec3::from));
        // Next to a stop, the other end's pace holds for the whole way.
        let start = pace_of(&pair[0])
            .or(pace_of(&pair[1]).filter(|_| pair[0].speed.is_some() || number == 2))
            .unwrap_or(usual);
        usual = pace_of(&pair[1]).unwrap_or(start);

        let corners = if anchor.is_some() { Some(Vec::new()) } else { walls.detour(from, to) };
        let Some(corners) = corners else { refuse!("obstacles leave no way to waypoint {number}") };
        let parts = (corners.len() + 1) as f32;
        for (part, position) in corners.into_iter().chain([to]).enumerate() {
            let paces = [part, part + 1].map(|end| start + (usual - start) * end as f32 / parts);
            let wait = if position == to { wait_at(&pair[1]) } else { None };
            legs.push(Leg {
                goal: Goal { position, paces, limit: 0.0, lead: None },
                anchor,
                wait,
                number,
            });
        }
    }
    Ok(legs)
}

/// From the end backwards, since each goal must leave room to slow down for the next.
fn limit_speeds(start: Vec2, legs: &mut [Leg]) {
    for index in (0..legs.len()).rev() {
        let Leg { goal, wait, .. } = legs[index];
        let next = legs.get(index + 1);
        let before = legs[..index]
            .iter()
            .map(|leg| leg.goal.position)
            .rfind(|at| at.distance(goal.position) > SAME_PLACE);
        let way_in = goal.position - before.unwrap_or(start);
        (legs[index].goal.limit, legs[index].goal.lead) = match next {
            _ if wait.is_some() => (0.0, None),
            None => (goal.paces[1], None),
            Some(next) if next.anchor.is_some() => (TAKE_OFF, None),
            Some(Leg { goal: next, .. }) if next.position.distance(goal.position) <= SAME_PLACE => {
                (next.limit, next.lead)
            }
            Some(Leg { goal: next, .. }) => {
                let way_out = next.position - goal.position;
                let angle = way_in.perp_dot(way_out).atan2(way_in.dot(way_out)).abs();
                let (limit, lead) = corner(angle, goal.paces[1]);
                let room = way_out.length() - next.lead.unwrap_or(0.0);
                (
                    limit.min(braking(next.limit, room)),
                    Some(lead.min(way_in.length().min(way_out.length()) / 2.0).max(0.15)),
                )
            }
        };
    }
}

/// The nearest that is in range and not behind.
fn sight(route: &Route, place: Place) -> Option<Vec3> {
    let way = |point: &Vec3| flat(*point) - place.position;
    let in_range = route
        .look_at
        .iter()
        .filter(|sight| way(&sight.point.into()).length() <= sight.within.unwrap_or(SIGHT));
    let in_view = in_range
        .map(|sight| sight.point.into())
        .filter(|point| way(point).normalize_or_zero().dot(place.forward()) > -0.5);
    in_view.min_by(|one, other| way(one).length().total_cmp(&way(other).length()))
}

fn explain(hindrance: Hindrance, number: usize) -> Error {
    match hindrance {
        Hindrance::TooLong => {
            Error::new(format_args!("it takes more than four hours by waypoint {number}"))
        }
        Hindrance::InSwing(Vec2 { x, y: z }) => Error::new(format_args!(
            "the swing to waypoint {number} hits the terrain or an obstacle at x = {x:.2}, z = {z:.2}; raise its anchor"
        )),
        Hindrance::Wall(Vec2 { x, y: z }) => Error::new(format_args!(
            "the way to waypoint {number} meets ground that is too high or too steep, at x = {x:.2}, z = {z:.2}; \
             add steps or a slope, a waypoint around it, or a grapple with a high anchor"
        )),
    }
}
