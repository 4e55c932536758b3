//! The pieces of WGSL that a standard's kernels can begin with. Each one's first line says what it is for.

/// `candidates.wgsl`.
pub const CANDIDATES: &str = include_str!("candidates.wgsl");
/// `distortion.wgsl`.
pub const DISTORTION: &str = include_str!("distortion.wgsl");
/// `fetch.wgsl`.
pub const FETCH: &str = include_str!("fetch.wgsl");
/// `lookahead.wgsl`.
pub const LOOKAHEAD: &str = include_str!("lookahead.wgsl");
/// `luma.wgsl`.
pub const LUMA: &str = include_str!("luma.wgsl");
/// `phases.wgsl`.
pub const PHASES: &str = include_str!("phases.wgsl");
/// `search_steps.wgsl`.
pub const SEARCH_STEPS: &str = include_str!("search_steps.wgsl");
/// `tallies.wgsl`.
pub const TALLIES: &str = include_str!("tallies.wgsl");
