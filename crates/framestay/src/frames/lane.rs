//! One decoder with its filters, which goes to wherever frames are wanted and stays there for the next.

use super::catalog::{Catalog, Start};
use super::itinerary::OVERRUN;
use super::packer::Packer;
use super::{Opened, Plant};
use crate::input::{Reader, Span};
use crate::pipeline::{
    self, Account, Crew, Fault, Handing, Ledger, Outlets, Picture, Post, Rig, Showing, Site, Wishes,
};
use crate::setup::Parts;
use crate::{CancelToken, Error, Fallback, Result};
use crossbeam_channel::{Receiver, bounded, select};
use framestay_core::plan::{Machine, Route};
use framestay_core::pool::Generation;
use framestay_core::time::Timestamp;
use framestay_interop::tensor::{Courier, Part};
use std::sync::Arc;
use std::time::Duration;

/// How soon a lane that waits for a picture notices that it is no longer wanted.
const STOP_CHECK: Duration = Duration::from_millis(20);

/// The pipeline on its way through the file. The queue goes first, which ends the stages at once.
struct Leg {
    pictures: Receiver<Picture>,
    /// The last that has come.
    picture: Option<Picture>,
    crew: Crew,
    wishes: Wishes,
    /// The last frame that it has given.
    reached: Option<usize>,
}

/// What a lane is to make next.
#[derive(Clone, Copy)]
pub struct Errand<'a> {
    /// They do not fall.
    pub frames: &'a [usize],
    /// Whether it goes on to the frames after them, in case those are wanted next.
    pub reads_ahead: bool,
    pub catalog: &'a Catalog,
    pub cancel: &'a CancelToken,
}

pub struct Lane {
    leg: Option<Leg>,
    packer: Packer,
    rig: Rig,
    file: Arc<Opened>,
    /// Its failures are those that this lane has met.
    pub machine: Machine,
    pub account: Account,
    bell: Receiver<()>,
    /// Whether its reader and decoder are still at the start of the file.
    is_fresh: bool,
    /// The last frame that can be decoded, if the video has ended before its catalogue.
    last_frame: usize,
}

impl Lane {
    /// Opens the best route that `machine` has. The reader is at the file's start.
    pub fn open(
        file: &Arc<Opened>,
        plant: &Plant,
        machine: Machine,
        reader: Reader,
    ) -> Result<Self> {
        let mut router = plant.router(file, machine);
        let (plan, parts, _) = router.open(reader, None)?;
        plan.step_downs.iter().for_each(|step| plant.tally.fall_back_once(Fallback::of(step)));
        Self::on(file, plant, router.machine, parts)
    }

    fn on(file: &Arc<Opened>, plant: &Plant, machine: Machine, mut parts: Parts) -> Result<Self> {
        let mut router = plant.router(file, machine);
        let packer = loop {
            let courier = Courier::new(plant.cuda, &plant.tally.traffic).map_err(Error::failed)?;
            match Packer::open(file, &parts, courier) {
                Ok(packer) => break packer,
                Err(error) => {
                    let fault = Fault { post: Post::BridgeOut, error };
                    parts = pipeline::step_down(
                        &mut router,
                        (fault, &parts.route),
                        "reading",
                        &plant.tally,
                    )?;
                }
            }
        };

        let ((site, bell), account) =
            (Site::new(&router, &plant.tally), Account::new(&router, &parts));
        Ok(Self {
            leg: None,
            packer,
            rig: Rig::new(&site, parts, Handing::Untouched),
            file: Arc::clone(file),
            machine: router.machine,
            account,
            bell,
            is_fresh: true,
            last_frame: usize::MAX,
        })
    }

    pub fn route(&self) -> &Route {
        &self.rig.route
    }

    /// The frames that it must decode before `frame`, if it is on its way there. Otherwise it must seek.
    pub fn distance_to(&self, frame: usize, catalog: &Catalog) -> Option<usize> {
        let reached = self.leg.as_ref()?.reached?;
        frame.checked_sub(reached).filter(|_| catalog.decoded_from(frame) <= reached + OVERRUN)
    }

    pub fn is_under_way(&self) -> bool {
        self.leg.is_some()
    }

    /// Makes the errand's frames in turn. Each goes into the part that `claim` gives for its place in the errand,
    /// which is then handed to `deliver`.
    pub fn run(
        &mut self,
        errand: Errand,
        plant: &Plant,
        claim: impl Fn(usize) -> Result<Part>,
        deliver: impl Fn(usize, Part),
    ) -> Result<()> {
        match self.distance_to(errand.frames[0], errand.catalog).and(self.leg.as_ref()) {
            Some(leg) => leg.wishes.set(self.times(errand), errand.reads_ahead),
            None => self.leg = None,
        }

        let outcome = (0..errand.frames.len()).try_for_each(|place| {
            let rest = Errand { frames: &errand.frames[place..], ..errand };
            self.make(rest, plant, || claim(place)).map(|part| deliver(place, part))
        });
        if outcome.is_err() || !errand.reads_ahead {
            self.leg = None;
        }
        outcome
    }

    /// Makes the errand's first frame, over as many legs and routes as that takes.
    fn make(
        &mut self,
        errand: Errand,
        plant: &Plant,
        claim: impl Fn() -> Result<Part>,
    ) -> Result<Part> {
        let mut claimed = None;
        loop {
            let frame = errand.frames[0].min(self.last_frame);
            let (start, time) = (errand.catalog.start_for(frame), errand.catalog.time(frame));
            let mut leg = self.leg.take().map_or_else(|| self.start_leg(errand, start), Ok)?;

            let fault = match leg.advance_to(time, &self.bell, errand.cancel)? {
                Ok(Some(picture)) => {
                    if picture.info.time != errand.catalog.time(errand.frames[0]) {
                        let missing = errand.frames[0];
                        let warning = format_args!(
                            "frame {missing} cannot be decoded; the nearest one that can stands in for it"
                        );
                        plant.tally.warn("missing frames", warning);
                    }
                    let mut part = claimed.take().map_or_else(&claim, Ok)?;
                    let Err(error) = self.packer.pack(&picture.content, &mut part) else {
                        self.leg = Some(Leg { reached: Some(frame), ..leg });
                        return Ok(part);
                    };
                    claimed = Some(part);
                    Fault { post: Post::BridgeOut, error }
                }
                Ok(None) => {
                    self.learn_from_end(leg.wishes.latest(), frame, start, errand.catalog)?;
                    continue;
                }
                Err(fault) => fault,
            };

            drop(leg);
            self.rig.life.retire();
            let mut router = plant.router(&self.file, self.machine.clone());
            let parts = pipeline::step_down(
                &mut router,
                (fault, &self.rig.route),
                "reading",
                &plant.tally,
            )?;
            *self = Self::on(&self.file, plant, router.machine, parts)?;
        }
    }

    /// A leg has ended before `frame`, with its `latest` picture. Either its start is false, or the video's end is missing.
    fn learn_from_end(
        &mut self,
        latest: Option<Timestamp>,
        frame: usize,
        start: Option<&Start>,
        catalog: &Catalog,
    ) -> Result<()> {
        match (latest.map(|time| catalog.at(time.to_duration())), start) {
            (Some(last), _) if last < frame => self.last_frame = last,
            (None, Some(start)) => start.distrust(),
            _ => {
                self.file.input.check_unchanged()?;
                return Err(Error::input(
                    &self.file.input.path,
                    format_args!("frame {frame} cannot be decoded"),
                ));
            }
        }
        Ok(())
    }

    fn times(&self, errand: Errand) -> Vec<Timestamp> {
        errand.frames.iter().map(|&frame| errand.catalog.time(frame.min(self.last_frame))).collect()
    }

    fn start_leg(&mut self, errand: Errand, start: Option<&Start>) -> Result<Leg> {
        let mut input = self.file.input.clone();
        input.check_unchanged()?;
        let is_there =
            std::mem::take(&mut self.is_fresh) && start.is_none_or(|start| start.picture == 0);
        let start = start.filter(|_| !is_there);
        if !is_there {
            self.rig.rewind();
            let mut reader = self.rig.reader.lock();
            match start {
                Some(start) => {
                    start.keyframe.go_to(&mut reader, &input.video.stream, errand.cancel)?
                }
                None => *reader = reader.again()?,
            }
        }

        let (times, tick) = (self.times(errand), input.video.stream.tick);
        let end =
            times.last().map(|last| Timestamp::new(last.ticks_of(tick).saturating_add(1), tick));
        let (first, end) = (times[0].on(tick), end.filter(|_| !errand.reads_ahead));
        input.span = Span { start: Some(first), end, keyframe: None };

        let (wishes, (sender, pictures)) = (Wishes::default(), bounded(0));
        wishes.set(times, errand.reads_ahead);
        let outlets = Outlets {
            showing: Showing::Wished(wishes.clone()),
            pictures: sender,
            passes_sound: false,
            side_packets: bounded(0).0,
        };
        let (life, entry) =
            (Generation::within([&self.rig.life]), start.map(|start| start.entry.clone()));
        let crew = self.rig.start(life, (&input, entry), &Ledger::new(&input), outlets)?;
        Ok(Leg { pictures, picture: None, crew, wishes, reached: None })
    }
}

impl Leg {
    /// The first picture from `time` on, unless the video ends or a stage fails before that.
    fn advance_to(
        &mut self,
        time: Timestamp,
        bell: &Receiver<()>,
        cancel: &CancelToken,
    ) -> Result<std::result::Result<Option<&Picture>, Fault>> {
        while self.picture.as_ref().is_none_or(|picture| picture.info.time.ticks < time.ticks) {
            cancel.check()?;
            if let Some(fault) = self.crew.fault() {
                return Ok(Err(fault));
            }
            self.picture = None;
            select! {
                recv(self.pictures) -> picture => match picture {
                    Ok(picture) => self.picture = Some(picture),
                    Err(_) => return Ok(self.crew.fault().map_or(Ok(None), Err)),
                },
                recv(bell) -> _ => {}
                default(STOP_CHECK) => {}
            }
        }
        Ok(Ok(self.picture.as_ref()))
    }
}
