//! A character that goes a route.

use super::itinerary::Itinerary;
use super::nearby::{Nearby, VALID_FOR};
use super::terrain::Landscape;
use super::{Route, scenery};
use crate::{Character, Clip, Database, Ground, Mesh, Pilot, Place, RATE, Result, World};
use std::sync::Arc;
use std::time::Duration;

/// A [`Character`] with a [`Route`] for its pilot and its world.
#[derive(Clone, Debug)]
pub struct Performance {
    character: Character,
    itinerary: Itinerary,
    land: Landscape,
    nearby: Nearby,
    database: Arc<Database>,
    time: Duration,
}

impl Performance {
    /// At its start. It fails for a value that is out of range, and for a way that cannot be gone.
    pub fn new(database: &Arc<Database>, route: &Route) -> Result<Self> {
        route.check()?;
        let land = Landscape::of(route);
        let itinerary = Itinerary::of(route, &land)?;
        let world = World::new(&land).with_volumes(&land.volumes);
        let height = land.height(itinerary.ahead(0.0).position);
        let aim = itinerary.cues[0].aim;
        let mut character = Character::aiming(database, &itinerary, &world, height, aim);
        character.stiffness = route.stiffness;
        let nearby = Nearby::new(&land.volumes);
        let database = Arc::clone(database);
        Ok(Self { character, itinerary, land, nearby, database, time: Duration::ZERO })
    }

    /// From the first waypoint to the last, with their waits.
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.itinerary.cues.len() as u64 - 1) / RATE as u32
    }

    /// Goes on to this time from the start. It never goes back, and after the end it keeps its last velocity.
    pub fn advance_to(&mut self, time: Duration) {
        loop {
            let elapsed = time.saturating_sub(self.time).min(VALID_FOR);
            let volumes =
                self.nearby.choose(&self.land.volumes, &self.itinerary, self.database.rig());
            let world = World::new(&self.land).with_volumes(volumes);
            self.character.update(elapsed, &mut self.itinerary, &world);
            self.time += elapsed;
            if self.time >= time {
                return;
            }
        }
    }

    /// The one who goes.
    pub fn character(&self) -> &Character {
        &self.character
    }

    /// Where the route has the character at any time, which is held at its end.
    pub fn place_at(&self, time: Duration) -> Place {
        let cues = &self.itinerary.cues;
        let steps = time.as_secs_f64() * f64::from(RATE);
        let [one, next] = [0, 1]
            .map(|next| cues[(steps as usize).saturating_add(next).min(cues.len() - 1)].place);
        one.lerp(next, steps.fract() as f32)
    }

    /// The floor, the terrain and the obstacles.
    pub fn ground(&self) -> &dyn Ground {
        &self.land
    }

    /// The terrain and the obstacles as triangles.
    pub fn scenery(&self) -> Mesh {
        scenery::mesh(&self.land, self.itinerary.cues.iter().map(|cue| cue.place.position))
    }

    /// The rest of it, at `rate` frames a second. It fails for a rate that a [`Clip`] cannot have.
    pub fn record(&mut self, rate: f64) -> Result<Clip> {
        let skeleton = Arc::clone(self.character.pose().skeleton());
        let start = self.time;
        let mut transforms = self.character.pose().local().to_vec();
        Clip::new(&skeleton, rate, transforms.clone())?;
        for frame in
            1..=(self.duration().saturating_sub(start).as_secs_f64() * rate - 1e-4).ceil() as usize
        {
            self.advance_to(start + Duration::from_secs_f64(frame as f64 / rate));
            transforms.extend(self.character.pose().local());
        }
        Clip::new(&skeleton, rate, transforms)
    }
}
