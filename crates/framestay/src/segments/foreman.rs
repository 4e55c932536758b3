//! Keeping the lanes at work, on the thread that runs the job.

use super::lanes::{Assignment, Made, Mishap};
use super::schedule::Task;
use super::{Joiner, Lanes, Schedule};
use crate::capacity::Seat;
use crate::disk::Disk;
use crate::pipeline::{Account, Done, Standing, Tally, Watch};
use crate::setup::Parts;
use crate::store::Shelf;
use crate::{CancelToken, Error, Fallback, Load, LoadControl, Result, Segments};
use crossbeam_channel::{Sender, never, select, unbounded};
use framestay_core::plan::Failure;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

/// How long the last lane waits before it asks again for an encoder that other jobs hold.
const PATIENCE: Duration = Duration::from_millis(500);

/// Why the segments cannot all be made.
pub enum Setback {
    Stop(Error),
    /// The encoder or the filters fail even in a lane that is alone.
    Parts(Vec<Failure>, Error),
    /// The encoder has other headers each time it is opened.
    Headers(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Stop(error)
    }
}

/// A lane at work.
struct Running {
    task: Task,
    place: Option<usize>,
    cancel: CancelToken,
    tally: Tally,
    /// Whether any other lane has run beside it, which may have taken what it needed.
    had_company: bool,
}

type Answer = (usize, thread::Result<std::result::Result<Made, Mishap>>);

pub struct Foreman<'job, 'a> {
    pub schedule: Schedule,
    pub lanes: Lanes<'a>,
    /// Both are absent in a job without an output.
    pub output: Option<(Arc<Shelf>, Joiner)>,
    pub disk: Option<Disk>,
    /// Parts that are open at the job's start, for its first segment.
    pub parts: Option<Parts>,
    pub control: &'job LoadControl,
    pub seat: &'job Seat,
    pub tally: &'job Tally,
    pub account: Account,
}

/// What changes as it goes.
struct Shift {
    running: Vec<Running>,
    /// How many lanes there is work for.
    wanted: usize,
    most_lanes: usize,
    joined_frames: u64,
    /// The last level that came from the control.
    load: Option<Load>,
    not_before: Instant,
}

impl<'a> Foreman<'_, 'a> {
    /// Makes and joins all that is missing, and returns the number of frames.
    pub fn run(&mut self, watch: &mut Watch) -> std::result::Result<(u64, Segments), Setback> {
        // Finished segments count too, since an encoder's threads bear on what it makes.
        let wanted = self.schedule.len() + self.seat.others();
        let mut shift = Shift {
            running: Vec::new(),
            wanted,
            most_lanes: 0,
            joined_frames: 0,
            load: None,
            not_before: Instant::now(),
        };
        thread::scope(|threads| {
            let outcome = self.make_all(threads, &mut shift, watch);
            shift.running.iter().for_each(|lane| lane.cancel.cancel());
            outcome
        })?;

        if let Some((_, joiner)) = &self.output {
            joiner.finish(shift.joined_frames);
            while !joiner.is_done()? {
                watch.beat()?;
                _ = joiner.bell.recv_timeout(watch.until_next_beat());
            }
        }
        watch.report();
        let [total, reused, lanes] =
            [self.schedule.len(), self.schedule.reused(), shift.most_lanes]
                .map(|count| count as u32);
        Ok((shift.joined_frames, Segments { total, reused, lanes, uncut: self.schedule.uncut }))
    }

    fn make_all<'scope>(
        &mut self,
        threads: &'scope Scope<'scope, '_>,
        shift: &mut Shift,
        watch: &mut Watch,
    ) -> std::result::Result<(), Setback>
    where
        'a: 'scope,
    {
        let (answer, answers) = unbounded();
        loop {
            self.join_what_fits(shift)?;
            self.follow_control(shift);
            while let Some(assignment) = self.next_assignment(shift) {
                self.start(threads, assignment, &answer)?;
            }
            self.publish(shift);
            watch.beat()?;
            if self.schedule.is_complete() && shift.running.is_empty() {
                return Ok(());
            }

            let bell = self.output.as_ref().map_or(never(), |(_, joiner)| joiner.bell.clone());
            select! {
                recv(answers) -> answer => answer.map_or(Ok(()), |answer| self.hear(answer, shift))?,
                recv(bell) -> _ => {}
                recv(self.seat.bell) -> _ => {}
                default(watch.until_next_beat()) => {}
            }
        }
    }

    fn join_what_fits(&mut self, shift: &mut Shift) -> Result<()> {
        loop {
            let next = self.schedule.next_to_join();
            for (segment, record) in self.schedule.rejects.drain(..) {
                self.output.iter().for_each(|(shelf, _)| shelf.discard(segment, &record.packets));
            }
            let Some((segment, record)) = next? else { break };
            self.tally.add_notes(&record.notes, shift.joined_frames);
            shift.joined_frames += record.done.frames;
            if let Some((_, joiner)) = &self.output {
                joiner.join(segment, record.packets);
            }
        }

        let is_unwanted = |lane: &&Running| lane.task.segment >= self.schedule.len();
        shift.running.iter().filter(is_unwanted).for_each(|lane| lane.cancel.cancel());
        self.output.as_ref().map_or(Ok(()), |(_, joiner)| joiner.is_done().map(drop))
    }

    /// Sends away the lanes for which a new load has no place, the latest first.
    fn follow_control(&mut self, shift: &mut Shift) {
        let Some(load) = self.control.get().filter(|&load| shift.load != Some(load)) else {
            return;
        };
        // A thread's priority cannot be raised again, and a codec's threads are out of reach.
        let changes_priority = (load == Load::Low) != (self.lanes.load == Load::Low);
        self.lanes.set_load(load, None);
        (shift.load, self.parts) = (Some(load), None);

        let mut places = if changes_priority { Vec::new() } else { self.lanes.places.clone() };
        shift.running.sort_by_key(|lane| lane.task.segment);
        shift
            .running
            .iter()
            .filter(|lane| !remove(&mut places, lane.place))
            .for_each(|lane| lane.cancel.cancel());
    }

    fn next_assignment(&mut self, shift: &mut Shift) -> Option<Assignment> {
        let mut free = self.lanes.places.clone();
        shift.running.iter().for_each(|lane| _ = remove(&mut free, lane.place));
        let has_room =
            shift.running.len() < self.lanes.count() && shift.not_before <= Instant::now();
        self.seat.tell(shift.running.len(), self.lanes.count(), self.schedule.waiting() > 0);
        let place = *free.first().filter(|_| has_room && self.seat.has_room())?;
        let task = self.schedule.take()?;

        let had_company = !shift.running.is_empty() || self.seat.has_company();
        shift.running.iter_mut().for_each(|lane| lane.had_company = true);
        let (cancel, tally) = (CancelToken::new(), self.tally.for_segment());
        shift.running.push(Running {
            task,
            place,
            cancel: cancel.clone(),
            tally: tally.clone(),
            had_company,
        });
        shift.most_lanes = shift.most_lanes.max(shift.running.len());

        // A software decoder has already started its threads, as if it were alone.
        let share = self.lanes.share(shift.wanted);
        let fits = |parts: &Parts| {
            task.segment == 0
                && (parts.route.decoder_gpu.is_some() || parts.route.cores == share.cores)
        };
        Some(Assignment {
            task,
            place,
            share,
            cancel,
            tally,
            parts: self.parts.take().filter(fits),
        })
    }

    fn start<'scope>(
        &self,
        threads: &'scope Scope<'scope, '_>,
        assignment: Assignment,
        answer: &Sender<Answer>,
    ) -> Result<()>
    where
        'a: 'scope,
    {
        let (lanes, answer, segment) =
            (self.lanes.clone(), answer.clone(), assignment.task.segment);
        let shelf = self.output.as_ref().map(|(shelf, _)| Arc::clone(shelf));
        let work = move || {
            _ = answer.send((
                segment,
                catch_unwind(AssertUnwindSafe(|| lanes.make(assignment, shelf.as_deref()))),
            ))
        };
        let started =
            thread::Builder::new().name(format!("Segment {segment}")).spawn_scoped(threads, work);
        started
            .map(drop)
            .map_err(|error| Error::failed(format_args!("cannot start a thread: {error}")))
    }

    fn hear(
        &mut self,
        (segment, outcome): Answer,
        shift: &mut Shift,
    ) -> std::result::Result<(), Setback> {
        let Some(index) = shift.running.iter().position(|lane| lane.task.segment == segment) else {
            return Ok(());
        };
        self.tally.add_work_of(&shift.running[index].tally, shift.most_lanes);
        let lane = shift.running.remove(index);

        match outcome
            .map_err(|_| Error::failed(format_args!("the lane of segment {segment} crashed")))?
        {
            Ok(Made { record, account }) => {
                self.disk.iter().for_each(|disk| {
                    disk.check_by(&record, self.schedule.standing().done, self.tally)
                });
                self.schedule.finish(segment, record);
                self.account.follow_with(account);
                Ok(())
            }
            Err(mishap) => {
                self.schedule.put_back(segment);
                if lane.cancel.is_cancelled() { Ok(()) } else { self.retire(&lane, mishap, shift) }
            }
        }
    }

    /// A lane that lacks an encoder session or GPU memory leaves its segment to the others. The last waits
    /// for as long as other jobs may be what it lacks them for.
    fn retire(
        &mut self,
        lane: &Running,
        mishap: Mishap,
        shift: &mut Shift,
    ) -> std::result::Result<(), Setback> {
        let (Mishap { error, failures, met_other_headers }, lanes) = (mishap, self.lanes.count());
        let why = match failures.last() {
            Some(Failure { part, reason }) => format!("{} {}: {reason}", part.role(), part.name()),
            None if met_other_headers => error.to_string(),
            None => return Err(Setback::Stop(error)),
        };

        if lanes > 1 {
            if remove(&mut self.lanes.places, lane.place) {
                self.tally.fall_back_once(Fallback {
                    what: format!("lanes {lanes} -> {}", lanes - 1),
                    why,
                    frame: shift.joined_frames,
                });
            }
        } else if lane.had_company {
            shift.not_before =
                Instant::now() + if self.seat.has_company() { PATIENCE } else { Duration::ZERO };
        } else if failures.is_empty() {
            return Err(Setback::Headers(error));
        } else {
            return Err(Setback::Parts(failures, error));
        }
        Ok(())
    }

    fn publish(&self, shift: &Shift) {
        let under_way =
            shift.running.iter().filter(|lane| !lane.cancel.is_cancelled()).map(|lane| {
                let (Done { frames, length }, start) =
                    (lane.tally.standing().done, lane.task.span.start);
                Done {
                    frames,
                    length: length
                        .saturating_sub(start.map_or(Duration::ZERO, |start| start.to_duration())),
                }
            });
        let finished = self.schedule.standing();
        let done = under_way.fold(finished.done, |sum, done| sum + done);
        self.tally.set_standing(Standing { done, lanes: shift.running.len(), ..finished });
    }
}

/// Removes one lane on `place`, and says whether there was one.
fn remove(places: &mut Vec<Option<usize>>, place: Option<usize>) -> bool {
    places.iter().position(|&other| other == place).map(|index| places.remove(index)).is_some()
}
