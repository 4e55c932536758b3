//! A few seconds as the encoder leaves them, played in a loop beside their source.

use super::slot::Slot;
use crate::editor::Services;
use crate::editor::sample::{Sample, Sampling};
use framestay::Settings;
use framestay_player::{Comparison, Options};
use framestay_queue::Job;
use std::time::Duration;

pub struct Encoded {
    pub slot: Slot,
    pub seconds: u64,
    sampling: Sampling,
    /// The sample, whose file lasts as long as this does.
    sample: Option<Sample>,
    original: Comparison,
}

impl Encoded {
    pub fn start(
        services: &Services,
        job: &Job,
        settings: &Settings,
        start: Duration,
        seconds: u64,
    ) -> Self {
        Self {
            slot: Slot::default(),
            seconds,
            sampling: Sampling::start(services, job, start, Duration::from_secs(seconds)),
            sample: None,
            original: Comparison::Original {
                path: job.input.clone(),
                settings: settings.clone().into(),
                start,
            },
        }
    }

    pub fn update(&mut self, services: &Services) {
        match self.sampling.take() {
            Some(Ok(sample)) => {
                let paths = vec![sample.file.clone()];
                let options = Options {
                    paths,
                    comparison: Some(self.original.clone()),
                    loops: true,
                    ..Options::default()
                };
                self.slot.open(services, options, Duration::ZERO);
                self.sample = Some(sample);
            }
            Some(Err(why)) => self.slot.failure = Some(why),
            None => {}
        }
        self.slot.update();
    }
}
