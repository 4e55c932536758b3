//! Which file each of a rank's visits reads in one epoch.

use super::options::{LoaderOptions, Sampling};
use super::random::Random;

/// One rank's way through an epoch. A *visit* opens one file and takes its clips.
pub struct Order {
    /// All ranks' files, in the epoch's order.
    files: Vec<usize>,
    seed: u64,
    epoch: u64,
    rank: usize,
    world_size: usize,
    /// The visits that the rank makes if no file is bad.
    pub visits: usize,
    /// The clips that each rank must give, where ranks have to take the same number of steps.
    pub quota: Option<usize>,
}

impl Order {
    pub fn new(options: &LoaderOptions, file_count: usize, epoch: u64) -> Self {
        let LoaderOptions { seed, rank, world_size, .. } = *options;
        let mut files: Vec<_> = (0..file_count).collect();
        if options.shuffle.unwrap_or(options.sampling == Sampling::Random) {
            Random::of(&[seed, epoch]).shuffle(&mut files);
        }
        let visits = visits(options, file_count);
        let quota = is_levelled(options).then_some(visits * options.clips);
        Self { files, seed, epoch, rank, world_size, visits, quota }
    }

    /// The file of a `visit`. Those past the last file start again from the first.
    pub fn file(&self, visit: usize) -> usize {
        self.files[self.place(visit) % self.files.len()]
    }

    /// The random numbers of one `clip` of a `visit`, which do not depend on how many ranks share the files.
    pub fn random(&self, visit: usize, clip: usize) -> Random {
        Random::of(&[self.seed, self.epoch, self.place(visit) as u64, clip as u64])
    }

    /// The number of visits after which the rank's files repeat.
    pub fn cycle(&self) -> usize {
        let count = self.files.len();
        (1..count).find(|visits| (visits * self.world_size).is_multiple_of(count)).unwrap_or(count)
    }

    fn place(&self, visit: usize) -> usize {
        visit * self.world_size + self.rank
    }
}

/// Whether all ranks give the same number of clips. Random clips are for training, where a rank that ends early
/// would leave the others waiting for ever. The other kinds are for evaluation, where no file may count twice.
pub fn is_levelled(options: &LoaderOptions) -> bool {
    options.world_size > 1 && options.sampling == Sampling::Random
}

/// The number of visits that a rank makes among so many files, if none is bad.
pub fn visits(options: &LoaderOptions, file_count: usize) -> usize {
    let ahead = if is_levelled(options) { 0 } else { options.rank };
    file_count.saturating_sub(ahead).div_ceil(options.world_size)
}
