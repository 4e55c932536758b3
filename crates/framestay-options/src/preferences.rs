//! The keys of the settings file that the window changes.

use crate::{Defaults, Theme};
use anyhow::{Context, Result};
use framestay::{AiDevice, Hwaccel, Load};
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use toml_edit::{DocumentMut, Item, Value};

/// How jobs use the machine, and how the window looks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preferences {
    /// Whether hardware decoders and encoders are used.
    pub hwaccel: Hwaccel,
    /// Where models run.
    pub ai_device: AiDevice,
    /// How much of the machine a job takes.
    pub load: Load,
    /// The GPUs that it may use. Empty means all.
    pub gpus: Vec<usize>,
    /// How many segments run at once, unless that follows from the load.
    pub lanes: Option<usize>,
    /// The window's colours.
    pub theme: Theme,
}

impl Preferences {
    /// The preferences among the `defaults` that the settings file gives.
    pub fn of(defaults: &Defaults) -> Self {
        Self {
            hwaccel: defaults.hwaccel.unwrap_or_default(),
            ai_device: defaults.ai_device.unwrap_or_default(),
            load: defaults.load.unwrap_or_default(),
            gpus: defaults.gpus.clone(),
            lanes: defaults.lanes,
            theme: defaults.theme,
        }
    }

    /// Writes what differs from the `earlier` ones into the settings file. All else in it stays, with its comments.
    pub fn save(&self, earlier: &Self) -> Result<()> {
        let path = Defaults::path().context("this user has no folder for settings")?;
        // The file may be a link into a folder of the user's own.
        let path = path.canonicalize().unwrap_or(path);
        let save = || {
            let text = match fs::read_to_string(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
                text => text?,
            };
            anyhow::Ok(replace_file(&path, &self.edited(earlier, &text)?)?)
        };
        save().with_context(|| format!("cannot save the settings in {}", path.display()))
    }

    /// Each key with its value, unless that is the default.
    fn keys(&self) -> [(&'static str, Option<Value>); 6] {
        fn unless_default<T: Default + PartialEq>(
            value: T,
            name: fn(T) -> &'static str,
        ) -> Option<Value> {
            (value != T::default()).then(|| name(value).into())
        }
        let gpus: Value = self.gpus.iter().map(|&gpu| gpu as i64).collect();
        [
            ("hwaccel", unless_default(self.hwaccel, Hwaccel::name)),
            ("ai-device", unless_default(self.ai_device, AiDevice::name)),
            ("load", unless_default(self.load, Load::name)),
            ("gpus", (!self.gpus.is_empty()).then_some(gpus)),
            ("lanes", self.lanes.map(|lanes| (lanes as i64).into())),
            ("theme", unless_default(self.theme, Theme::name)),
        ]
    }

    fn edited(&self, earlier: &Self, text: &str) -> Result<String> {
        Defaults::parse(text.as_bytes())?;
        let mut document: DocumentMut = text.parse()?;
        for ((key, new), (_, old)) in self.keys().into_iter().zip(earlier.keys()) {
            if new.as_ref().map(Value::to_string) == old.as_ref().map(Value::to_string) {
                continue;
            }
            match (new, document.get_mut(key).and_then(Item::as_value_mut)) {
                (Some(mut new), Some(stored)) => {
                    *new.decor_mut() = stored.decor().clone();
                    *stored = new;
                }
                (Some(new), None) => document[key] = new.into(),
                (None, _) => remove_keeping_comments(&mut document, key),
            }
        }
        Ok(document.to_string())
    }
}

/// The lines above a key belong to it, and may be about the whole file. They move to its end.
fn remove_keeping_comments(document: &mut DocumentMut, key: &str) {
    let Some((key, _)) = document.remove_entry(key) else { return };
    let above = key.leaf_decor().prefix().and_then(|text| text.as_str()).unwrap_or_default();
    let trailing = format!("{}{above}", document.trailing().as_str().unwrap_or_default());
    document.set_trailing(trailing);
}

/// No reader ever sees a part of the new `text`.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(existing) = path.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_changes_only_what_has_changed_and_keeps_comments_and_presets() {
        let text = "# Mine\nlanes = 2\nload = 'full' # at night\nhwaccel = 'off'\n\n[presets.small]\ncrf = 30\n";
        let changed = Preferences {
            load: Load::Low,
            gpus: vec![1],
            theme: Theme::Light,
            ..Preferences::default()
        };
        let earlier = Preferences { lanes: Some(2), load: Load::Full, ..Preferences::default() };
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let saved = changed.edited(&earlier, &text).unwrap();
            let defaults = Defaults::parse(saved.as_bytes()).unwrap();
            assert_eq!(
                Preferences::of(&defaults),
                Preferences { hwaccel: Hwaccel::Off, ..changed.clone() }
            );
            assert_eq!(defaults.presets["small"].to_string(), "--crf 30");
            assert!(saved.contains("# Mine") && saved.contains("# at night"), "{saved}");
        }
        assert!(changed.edited(&earlier, "version = 2").is_err());
    }
}
