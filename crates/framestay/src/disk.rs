//! Warning early that the output will not fit on its disk.

use crate::open_job::OpenJob;
use crate::store::{Packets, Record, Workspace};
use framestay_core::plan::expected_bytes;
use framestay_engine::context::Hardware;
use framestay_engine::runtime::{Done, JobStats, Warning};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub struct Disk {
    hardware: Arc<dyn Hardware>,
    stats: JobStats,
    folder: PathBuf,
    /// The length of the output.
    length: Duration,
    /// Whether the segments lie beside the output until it is whole, and so take as much again.
    holds_twice: bool,
}

impl Disk {
    /// Checks by a guess at the rate of the video, of which `done` is on the disk already. `None` if its length is not known.
    pub fn check(
        job: &OpenJob,
        workspace: &Workspace,
        holds_twice: bool,
        done: Done,
    ) -> Option<Self> {
        let builder = job.builder();
        let disk = Self {
            hardware: Arc::clone(&builder.resources.hardware),
            stats: builder.resources.stats.clone(),
            folder: workspace.folder.clone(),
            length: job.input().length?,
            holds_twice,
        };
        let request = builder.job.request();
        let rate = job.input().video_info().output_timing(request).rate.value();
        let bytes_a_second = expected_bytes(&job.route().target, request.settings, rate);
        disk.check_at(bytes_a_second / request.settings.speed.fraction().value(), done.length);
        Some(disk)
    }

    /// Checks again by the first segment that is finished, which comes on top of `done`.
    pub fn check_by(&self, record: &Record, done: Done) {
        let length = record.done.length;
        if done.frames == 0 && record.done.frames > 0 && !length.is_zero() {
            self.check_at(
                record.packets.iter().map(Packets::bytes).sum::<u64>() as f64
                    / length.as_secs_f64(),
                length,
            );
        }
    }

    fn check_at(&self, bytes_a_second: f64, done: Duration) {
        let mut seconds_to_write = self.length.saturating_sub(done).as_secs_f64();
        if self.holds_twice {
            seconds_to_write += self.length.as_secs_f64();
        }
        let needed_bytes = bytes_a_second * seconds_to_write;
        if let Some(free_bytes) = self.hardware.free_space(&self.folder)
            && (free_bytes as f64) < needed_bytes
        {
            self.stats.warn(Warning::SmallDisk { needed_bytes, free_bytes });
        }
    }
}
