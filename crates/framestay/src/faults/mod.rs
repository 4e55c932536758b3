//! Tests that break parts of real jobs on purpose.

mod lanes;
mod nvidia;
mod prores;
mod remedies;
mod scenes;
mod seeded;
mod stand_ins;
