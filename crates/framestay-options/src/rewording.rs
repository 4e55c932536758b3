//! The program's messages in Python's words.

use crate::Options;
use clap::{Arg, Args, Command};
use std::sync::LazyLock;

/// The flags of single commands that are keywords too, and whether each is a switch.
const OTHER_FLAGS: [(&str, bool); 6] = [
    ("overwrite", true),
    ("restart", true),
    ("skip-existing", true),
    ("container", false),
    ("like", false),
    ("suffix", false),
];

/// The commands that are functions too.
const FUNCTIONS: [&str; 3] = ["devices", "plugins", "recover"];

static OPTIONS: LazyLock<Command> = LazyLock::new(|| {
    let mut command = Options::augment_args(Command::new("framestay"));
    command.build();
    command
});

/// A `message` in which each flag has become its keyword, as `--color sdr` does `color="sdr"`.
pub fn with_keywords(message: &str) -> String {
    let mut reworded = String::new();
    let mut rest = message;
    while let Some((before, after)) = rest.split_once("--") {
        reworded += before;
        let starts_a_word = reworded.is_empty() || reworded.ends_with([' ', '(', '`', '\'']);
        let keyword = if starts_a_word { keyword(after) } else { None };
        let (text, following) = keyword.unwrap_or(("--".into(), after));
        reworded += &text;
        rest = following;
    }
    reworded += rest;

    for name in FUNCTIONS {
        reworded = reworded.replace(&format!("`framestay {name}`"), &format!("framestay.{name}()"));
    }
    reworded
}

/// The keyword for the flag whose name `text` begins with, and what follows that flag and its value.
fn keyword(text: &str) -> Option<(String, &str)> {
    let (name, rest) = split_word(text);
    let option = OPTIONS.get_arguments().find(|option| option.get_long() == Some(name));
    let is_switch = match option {
        Some(option) => !option.get_action().takes_values(),
        None => OTHER_FLAGS.iter().find(|(other, _)| *other == name)?.1,
    };
    let keyword = name.replace('-', "_");
    if is_switch {
        return Some((format!("{keyword}=True"), rest));
    }

    let Some(after_space) = rest.strip_prefix(' ') else { return Some((keyword, rest)) };
    if after_space.starts_with('<') {
        let (_, after_placeholder) = after_space.split_once('>')?;
        return Some((keyword, after_placeholder));
    }
    let (value, after_value) = split_word(after_space);
    let is_number = value.parse::<f64>().is_ok_and(f64::is_finite);
    // A word with an extension ends the name of a file.
    if value.contains('.') && !is_number {
        return None;
    }
    Some(if is_number {
        (format!("{keyword}={value}"), after_value)
    } else if is_value(value, option) {
        (format!("{keyword}=\"{value}\""), after_value)
    } else {
        (keyword, rest)
    })
}

/// Whether the `word` after a flag is its value, and not the rest of the sentence.
fn is_value(word: &str, option: Option<&Arg>) -> bool {
    let choices = option.map(Arg::get_possible_values).unwrap_or_default();
    word.contains(|letter: char| letter.is_ascii_digit())
        || choices.iter().any(|choice| choice.matches(word, false))
}

/// The first word of `text`, and the rest. A full stop within a word is part of it, as in a file's name.
fn split_word(text: &str) -> (&str, &str) {
    let is_past = |letter: char| !letter.is_alphanumeric() && !"-_./".contains(letter);
    let word = &text[..text.find(is_past).unwrap_or(text.len())];
    text.split_at(word.trim_end_matches('.').len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_become_keywords_with_their_values() {
        let cases = [
            ("it exists (use --overwrite)", "it exists (use overwrite=True)"),
            ("give --color sdr, or --fps 60.", "give color=\"sdr\", or fps=60."),
            ("--input-fps gives the right one", "input_fps gives the right one"),
            ("try --max-size 720p", "try max_size=\"720p\""),
            ("invalid value 'x' for '--codec <CODEC>'", "invalid value 'x' for 'codec'"),
            ("`framestay recover` rebuilds it", "framestay.recover() rebuilds it"),
        ];
        for (message, expected) in cases {
            assert_eq!(with_keywords(message), expected);
        }
    }

    #[test]
    fn the_names_of_files_stay_as_they_are() {
        for message in [
            "--size.mp4 is empty",
            "a--size b",
            "/tmp/--crf 3",
            "my --take 2.mov",
            "take --crf 3.mp4",
        ] {
            assert_eq!(with_keywords(message), message);
        }
    }
}
