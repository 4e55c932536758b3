//! The settings file, whose values stand in for flags that are not given.

use crate::{OwnPreset, Theme, WrongUsage};
use anyhow::{Context, Result, anyhow};
use framestay::{
    AiDevice, Effort, FilterChoice, Hwaccel, Load, Look, Preset, ToneCurve, parse_time,
};
use serde::de::{Deserialize, Deserializer, Error};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

/// The version of the file's format, which a file need not state.
const VERSION: u32 = 1;

/// Each key has the name and the values of its flag.
#[derive(Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Defaults {
    version: Option<u32>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) hwaccel: Option<Hwaccel>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) filters: Option<FilterChoice>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) load: Option<Load>,
    /// The GPUs that jobs may use.
    pub gpus: Vec<usize>,
    pub(crate) lanes: Option<usize>,
    #[serde(deserialize_with = "seconds", alias = "segment_seconds")]
    pub(crate) segment_seconds: Option<Duration>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) effort: Option<Effort>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) picture: Option<Look>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) tonemap: Option<ToneCurve>,
    #[serde(deserialize_with = "by_name")]
    pub(crate) ai_device: Option<AiDevice>,
    /// The window's colours, which no flag sets.
    pub(crate) theme: Theme,
    /// The user's own presets, by their names.
    pub presets: BTreeMap<String, OwnPreset>,
}

impl Defaults {
    /// The defaults in `framestay/config.toml` in the platform's configuration folder, if it is there.
    pub fn read() -> Result<Self> {
        let Some(path) = Self::path() else { return Ok(Self::default()) };
        let read = match std::fs::read(&path) {
            // A service often has a home that is not its own.
            Err(error) if error.kind() == ErrorKind::NotFound || !path.exists() => {
                return Ok(Self::default());
            }
            Err(error) => Err(error.into()),
            Ok(bytes) => Self::parse(&bytes),
        };
        read.with_context(|| WrongUsage(format!("cannot use the settings in {}", path.display())))
    }

    pub(crate) fn path() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("framestay").join("config.toml"))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(|_| anyhow!("it must be saved as UTF-8"))?;
        let version = text.parse::<toml::Table>()?.get("version").and_then(toml::Value::as_integer);
        if version.is_some_and(|version| version > VERSION.into()) {
            return Err(anyhow!("they are for a later version of Framestay"));
        }
        let defaults: Self = toml::from_str(text)?;
        match defaults.presets.keys().find(|name| name.parse::<Preset>().is_ok()) {
            Some(name) => Err(anyhow!(
                "'{name}' is a built-in preset; give yours another name, and preset = '{name}'"
            )),
            None => Ok(defaults),
        }
    }

    /// Drops those that say how to make pictures, for a job that may make none.
    pub fn drop_picture_options(&mut self) {
        self.effort = None;
        self.picture = None;
        self.tonemap = None;
        self.ai_device = None;
    }
}

fn by_name<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    value: D,
) -> Result<Option<T>, D::Error> {
    String::deserialize(value)?.parse().map(Some).map_err(Error::custom)
}

fn seconds<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    let text = match toml::Value::deserialize(value)? {
        toml::Value::String(text) => text,
        toml::Value::Integer(number) => number.to_string(),
        toml::Value::Float(number) => number.to_string(),
        other => other.type_str().into(),
    };
    parse_time(&text).map(Some).map_err(Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_the_first_version_opens_whole() {
        let text = "version = 1\nhwaccel = 'off'\nfilters = 'cpu'\nload = 'low'\ngpus = [1, 0]\nlanes = 3\n\
            segment-seconds = 2.5\neffort = 'best'\npicture = 'fast'\ntonemap = 'hable'\n";
        let expected = Defaults {
            version: Some(1),
            hwaccel: Some(Hwaccel::Off),
            filters: Some(FilterChoice::Cpu),
            load: Some(Load::Low),
            gpus: vec![1, 0],
            lanes: Some(3),
            segment_seconds: Some(Duration::from_millis(2500)),
            effort: Some(Effort::Best),
            picture: Some(Look::FAST),
            tonemap: Some(ToneCurve::Hable),
            ..Defaults::default()
        };
        assert_eq!(Defaults::parse(text.as_bytes()).unwrap(), expected);

        let from_notepad = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(Defaults::parse(from_notepad.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, named) in [
            ("load = 'low'\nhwacel = 'off'", "unknown field `hwacel`"),
            ("\nload = 'high'", "expected one of low, balanced, full"),
            ("\nsegment-seconds = -1", "'-1' is not valid"),
            ("\n[convert]\nload = 'low'", "unknown field `convert`"),
        ] {
            let said = Defaults::parse(text.as_bytes()).unwrap_err().to_string();
            assert!(said.contains(named) && said.contains("line 2"), "{said}");
        }
        let later = Defaults::parse(b"version = 2\nnew-key = 1").unwrap_err();
        assert!(later.to_string().contains("later version"));
    }
}
