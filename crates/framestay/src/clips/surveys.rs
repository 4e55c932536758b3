//! What earlier epochs have learnt of each file. Surveying a short one takes longer than decoding its clip.

use framestay_av::Location;
use framestay_core::sync::Mutex;
use framestay_engine::source::{Input, Stamp, Survey, stamp};
use std::collections::HashMap;

/// Each file's survey by its place in the loader's list, with the stamp that the file had then.
#[derive(Default)]
pub struct Surveys(Mutex<HashMap<usize, (Stamp, Survey)>>);

impl Surveys {
    /// The survey of a `file`, unless that has none or has changed since.
    pub fn of(&self, file: usize, location: &Location) -> Option<Survey> {
        let (then, survey) = self.0.lock().get(&file).cloned()?;
        (stamp(location) == Some(then)).then_some(survey)
    }

    pub fn note(&self, file: usize, input: &Input) {
        if let Some(stamp) = input.stamp {
            self.0.lock().insert(file, (stamp, input.video.survey.clone()));
        }
    }
}
