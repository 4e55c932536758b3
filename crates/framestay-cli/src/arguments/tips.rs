//! What to suggest for an option that does not exist.
//!
//! clap suggests whichever is spelt most alike, such as `--crf` for `--cut`. That helps only with a slip of the hand.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// What other programs call an option of ours.
const OTHER_NAMES: [(&str, &str); 9] = [
    ("--hqdn3d", "--denoise"),
    ("--to", "--end"),
    ("--copy", "--codec copy"),
    ("--maxrate", "--max-bitrate"),
    ("--format", "--container"),
    ("--scale", "--size"),
    ("--resolution", "--size"),
    ("--quality", "--crf"),
    ("--force", "--overwrite"),
];

pub fn correct(error: &mut clap::Error) {
    let Some(ContextValue::String(given)) = error.get(ContextKind::InvalidArg).cloned() else {
        return;
    };
    if error.kind() != ErrorKind::UnknownArgument || !given.starts_with("--") {
        return;
    }

    let suggested = error.remove(ContextKind::SuggestedArg).map(|suggested| suggested.to_string());
    let known =
        OTHER_NAMES.iter().find(|(other, _)| *other == given).map(|(_, ours)| ours.to_string());
    if let Some(tip) = known.or(suggested.filter(|suggested| is_slip(&given, suggested))) {
        error.insert(ContextKind::SuggestedArg, ContextValue::String(tip));
    }
    // The usage would repeat the suggestion. The other tip is to take the option for a file's name.
    error.remove(ContextKind::Usage);
    error.remove(ContextKind::Suggested);
}

/// Whether `given` is the start of `option`, or differs from it by one letter in five.
fn is_slip(given: &str, option: &str) -> bool {
    let allowed = (given.trim_start_matches('-').len() / 5).max(1);
    option.starts_with(given) || strsim::damerau_levenshtein(given, option) <= allowed
}
