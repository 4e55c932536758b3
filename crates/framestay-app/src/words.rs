//! Sizes, times and messages as the window says them.

use framestay_player::clock;
use std::path::Path;
use std::time::Duration;

/// As in `85.2 MB`.
pub fn size(bytes: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let Some((factor, unit)) = units.into_iter().find(|(factor, _)| bytes as f64 >= *factor) else {
        return format!("{bytes} B");
    };
    let number = bytes as f64 / factor;
    format!("{number:.*} {unit}", usize::from(number < 100.0))
}

/// As in `40 s`, `12 min` or `2 h 5 min`.
pub fn span(seconds: f64) -> String {
    let minutes = (seconds / 60.0).round() as u64;
    match minutes {
        0 | 1 => format!("{:.0} s", seconds.max(1.0)),
        2..60 => format!("{minutes} min"),
        _ => format!("{} h {} min", minutes / 60, minutes % 60),
    }
}

/// As in `1:02.50`.
pub fn moment(time: Duration) -> String {
    format!("{}.{:02}", clock(time), time.subsec_millis() / 10)
}

/// As in `1 file` or `3 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The last part of a path.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The library's messages begin small and have no full stop, since the program puts `error:` before them.
pub fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    // A message may begin with the name of a file or a flag, which must stay as it is.
    let starts_with_word = message
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(|letter| letter.is_ascii_lowercase()));
    let first = letters
        .next()
        .map(|first| if starts_with_word { first.to_ascii_uppercase() } else { first });
    first.into_iter().chain(letters).chain(['.']).collect()
}

/// An error with its causes.
pub fn explain(error: impl Into<anyhow::Error>) -> String {
    sentence(&format!("{:#}", error.into()))
}
