//! Options by name, as Python's keywords and the presets of the settings file give them.

use clap::{Args, Command};
use serde::de::{Deserialize, Deserializer, Error};
use std::ffi::OsString;
use std::fmt;

/// An option's name, with hyphens or underscores, and one of its values. A switch has none.
pub type Keyword = (String, Option<OsString>);

/// Why keywords are no options.
#[derive(Debug)]
pub enum KeywordError {
    /// No option has this name.
    Unknown(String),
    /// A value is of the wrong kind.
    Kind(String),
    /// A value is not valid, or does not go with another.
    Value(String),
}

impl fmt::Display for KeywordError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(name) => {
                write!(formatter, "'{name}' is no option of a conversion itself")
            }
            Self::Kind(message) | Self::Value(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for KeywordError {}

/// The options that these flags would give.
pub fn parse_keywords<T: Args>(keywords: Vec<Keyword>) -> Result<T, KeywordError> {
    let mut command =
        T::augment_args(Command::new("framestay").no_binary_name(true).disable_help_flag(true));
    command.build();
    let flag = |(keyword, value): Keyword| {
        let name = keyword.replace('_', "-");
        let known = command.get_arguments().find(|known| known.get_long() == Some(&name));
        let known = known.ok_or_else(|| KeywordError::Unknown(keyword.clone()))?;
        let mut flag = OsString::from(format!("--{name}"));
        let needs_value = known.get_num_args().is_some_and(|values| values.min_values() > 0);
        match (known.get_action().takes_values(), value) {
            // Joined to its flag, no value can pass for another flag.
            (true, Some(value)) => flag.extend(["=".into(), value]),
            (_, None) if needs_value => {
                return Err(KeywordError::Kind(format!("{keyword} needs a value, not True")));
            }
            (_, None) => {}
            (false, Some(_)) => {
                return Err(KeywordError::Kind(format!("{keyword} must be True or False")));
            }
        }
        Ok(flag)
    };
    let flags: Vec<_> = keywords.into_iter().map(flag).collect::<Result<_, _>>()?;

    let options =
        command.try_get_matches_from(flags).and_then(|matches| T::from_arg_matches(&matches));
    options.map_err(|error| {
        let text = error.to_string();
        let complaint = text.split("\n\n").next().unwrap_or_default();
        KeywordError::Value(complaint.trim_start_matches("error: ").trim_end().to_owned())
    })
}

/// The keywords of `flags` whose values have no spaces.
pub fn keywords_of(flags: &str) -> Vec<Keyword> {
    let keyword = |flag: &str| match flag.trim().split_once(' ') {
        Some((name, value)) => (name.to_owned(), Some(value.into())),
        None => (flag.trim().to_owned(), None),
    };
    flags.split("--").skip(1).map(keyword).collect()
}

/// One of the user's presets: a table whose keys are flags.
#[derive(Debug, PartialEq)]
pub struct OwnPreset {
    pub(crate) keywords: Vec<Keyword>,
    /// The switches that it takes back from the preset that it starts from.
    pub(crate) switched_off: Vec<String>,
}

impl<'de> Deserialize<'de> for OwnPreset {
    fn deserialize<D: Deserializer<'de>>(table: D) -> Result<Self, D::Error> {
        let mut keywords = Vec::new();
        let mut switched_off = Vec::new();
        for (name, value) in toml::Table::deserialize(table)? {
            for value in value.as_array().cloned().unwrap_or(vec![value]) {
                let text = match value {
                    toml::Value::Boolean(false) => {
                        switched_off.push(name.replace('_', "-"));
                        continue;
                    }
                    toml::Value::Boolean(true) => None,
                    toml::Value::String(text) => Some(text),
                    toml::Value::Integer(number) => Some(number.to_string()),
                    toml::Value::Float(number) => Some(number.to_string()),
                    other => {
                        return Err(Error::custom(format_args!(
                            "{name} cannot be a {}",
                            other.type_str()
                        )));
                    }
                };
                keywords.push((name.clone(), text.map(OsString::from)));
            }
        }
        Ok(Self { keywords, switched_off })
    }
}

/// The flags that it stands for.
impl fmt::Display for OwnPreset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flag = |(name, value): &Keyword| match value {
            Some(value) => format!("--{name} {}", value.display()),
            None => format!("--{name}"),
        };
        let taken_back = self.switched_off.iter().map(|name| format!("(no --{name})"));
        formatter.write_str(
            &self.keywords.iter().map(flag).chain(taken_back).collect::<Vec<_>>().join(" "),
        )
    }
}
