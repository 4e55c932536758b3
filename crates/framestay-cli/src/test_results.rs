//! What `devices --test` has found.

use serde::{Deserialize, Serialize};

/// The version of their JSON.
pub const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    /// The part says that it cannot do this, as an older card does of a newer codec.
    Refused,
    Failed,
    Hung,
    Crashed,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    /// How near the result came, or why there is none.
    pub detail: String,
}

#[derive(Serialize)]
pub struct Row {
    pub role: String,
    pub name: String,
    pub case: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct Results {
    pub version: u32,
    pub machine: Vec<String>,
    pub tests: Vec<Row>,
}
