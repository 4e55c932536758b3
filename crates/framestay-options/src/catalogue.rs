//! A conversion's options as a list, from which a window makes its controls.

use crate::Options;
use clap::{Arg, Args, Command};

/// One option of a conversion.
pub struct OptionInfo {
    /// The option's flag, without the leading hyphens.
    pub name: String,
    /// The heading that it stands under in the help.
    pub heading: String,
    /// What the help says of it.
    pub help: String,
    /// The kind of its value.
    pub takes: Takes,
}

/// The kind of an option's value.
pub enum Takes {
    /// No value: the option is a switch.
    Nothing,
    /// One of these words.
    OneOf(Vec<String>),
    /// The name of a file.
    File,
    /// Text of the form that this word stands for, such as `RATE`.
    Text(String),
}

/// Every option of a conversion, with those of one heading together.
pub fn catalogue() -> Vec<OptionInfo> {
    let mut command = Options::augment_args(Command::new("framestay").disable_help_flag(true));
    command.build();
    let mut options: Vec<_> = command.get_arguments().filter_map(describe).collect();
    let headings: Vec<_> = options.iter().map(|option| option.heading.clone()).collect();
    options.sort_by_key(|option| headings.iter().position(|heading| *heading == option.heading));
    options
}

fn describe(option: &Arg) -> Option<OptionInfo> {
    let words: Vec<_> =
        option.get_possible_values().iter().map(|word| word.get_name().to_owned()).collect();
    let form = option.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    let takes = match form {
        _ if !option.get_action().takes_values() => Takes::Nothing,
        _ if !words.is_empty() => Takes::OneOf(words),
        "FILE" | "IMAGE" | "MODEL" => Takes::File,
        _ => Takes::Text(form.into()),
    };
    Some(OptionInfo {
        name: option.get_long()?.into(),
        heading: option.get_help_heading().unwrap_or("General").into(),
        help: option.get_help().map(ToString::to_string).unwrap_or_default(),
        takes,
    })
}
