//! Playback comes first: while a player of the same user plays, jobs give way.
//!
//! A player says so by holding a lock on a file. The system lets go of it when the process ends, however it
//! does, so no job waits for a player that has crashed.
//!
//! A headset asks for more, since a view that is late is felt: no work of a job may be in a view's way on the GPU.

mod allowance;

use crate::runtime::StageId;
use allowance::Allowance;
use framestay_core::sync::{Mutex, MutexGuard, PerProcess};
use framestay_gpu::{Gpu, Priority};
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often a process that runs jobs looks for players.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);

/// More players than this add nothing.
const MOST_PLAYERS: usize = 64;

/// Who holds a claim.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claimant {
    Player,
    Headset,
}

impl Claimant {
    fn folder(self) -> Option<PathBuf> {
        let name = match self {
            Self::Player => "playing",
            Self::Headset => "headset",
        };
        Some(dirs::runtime_dir().or_else(dirs::cache_dir)?.join("framestay").join(name))
    }

    fn holds_a_claim(self) -> bool {
        let files =
            self.folder().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
        let mut files = files.flatten().filter_map(|entry| File::open(entry.path()).ok());
        files.any(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whoever asks the most, of those who hold a claim now.
    fn foremost() -> Option<Self> {
        [Self::Headset, Self::Player].into_iter().find(|claimant| claimant.holds_a_claim())
    }
}

/// Makes this user's jobs give way, for as long as it is held.
pub struct Claim(#[allow(dead_code, reason = "closing it ends the lock")] File);

impl Claim {
    /// `None` if there is no place to say so.
    pub fn take() -> Option<Self> {
        Self::of(Claimant::Player)
    }

    /// A claim that also keeps the work of all jobs, and of the player's own models, out of a headset's way.
    pub fn for_headset() -> Option<Self> {
        Self::of(Claimant::Headset)
    }

    fn of(claimant: Claimant) -> Option<Self> {
        let folder = claimant.folder()?;
        fs::create_dir_all(&folder).ok()?;
        (0..MOST_PLAYERS).find_map(|number| {
            let file = File::options()
                .create(true)
                .append(true)
                .read(true)
                .open(folder.join(number.to_string()));
            file.ok().filter(|file| file.try_lock().is_ok()).map(Self)
        })
    }
}

/// All the jobs and lanes of a process share one allowance.
struct Process {
    allowance: Allowance<StageId>,
    claimant: Option<Claimant>,
    looked: Instant,
    updated: Instant,
}

fn process() -> MutexGuard<'static, Process> {
    static PROCESS: PerProcess<Mutex<Process>> = PerProcess::new();
    let start = || {
        let allowance = Allowance::default();
        let now = Instant::now();
        Mutex::new(Process { allowance, claimant: Claimant::foremost(), looked: now, updated: now })
    };
    let mut process = PROCESS.get(start).lock();
    if process.looked.elapsed() >= LOOK_INTERVAL {
        process.claimant = Claimant::foremost();
        process.looked = Instant::now();
    }
    process
}

/// How long the stage at `stage_id` must rest before its next step, or `None` if no job has to give way.
pub fn rest(stage_id: StageId) -> Option<Duration> {
    let process = &mut *process();
    let now = Instant::now();
    let elapsed = now - std::mem::replace(&mut process.updated, now);
    process.allowance.pass(elapsed, process.claimant.is_some());
    process.allowance.rest(stage_id)
}

/// The priority that a job should open a GPU with.
///
/// The priority is low only beside a headset. Otherwise a game, or the training that a loader feeds, could starve the job.
pub fn queue_priority() -> Priority {
    if process().claimant == Some(Claimant::Headset) { Priority::Low } else { Priority::Normal }
}

/// Asks for short slices on those of a job's `gpus` where a headset's view could not overtake a long submission.
pub fn slice_for_headset(gpus: &[Gpu]) {
    for gpu in gpus {
        let has_headset = process().claimant == Some(Claimant::Headset);
        gpu.ask_for_short_slices(has_headset && !gpu.queue_facts().can_be_overtaken());
    }
}

/// Enters a step that was taken while jobs had to give way.
pub fn charge(stage_id: StageId, work: Duration) {
    process().allowance.charge(stage_id, work);
}
