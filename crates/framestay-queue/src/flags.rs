//! A job's options, as the program's flags.

use anyhow::Result;
use framestay::Background;
use framestay_options::{Options, Takes, ViewSource, catalogue, keywords_of, parse_keywords};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The answers to one question, each with the flags that it stands for. The first is the default.
///
/// `--container` gives the output's extension.
pub type Choices = &'static [(&'static str, &'static str)];

/// Flags by their names, without the hyphens. A switch has no value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(BTreeMap<String, Option<String>>);

impl Flags {
    /// The flags of a `text` whose values have no spaces, as in `--crf 20 --repair`.
    pub fn parse(text: &str) -> Self {
        let as_text = |value: OsString| value.to_string_lossy().into_owned();
        Self(
            keywords_of(text).into_iter().map(|(name, value)| (name, value.map(as_text))).collect(),
        )
    }

    /// Whether the flag is given.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The flag's value.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_deref()
    }

    /// Gives the flag a value. An empty one takes the flag away.
    pub fn set(&mut self, name: &str, value: &str) {
        match value {
            "" => self.0.remove(name),
            _ => self.0.insert(name.into(), Some(value.into())),
        };
    }

    /// Gives a switch, or takes it away.
    pub fn switch(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.0.insert(name.into(), None);
        } else {
            self.0.remove(name);
        }
    }

    /// Adds the `others`, in place of any of the same names.
    pub fn extend(&mut self, others: &Self) {
        self.0.extend(others.0.clone());
    }

    /// Takes away every flag that any of the `choices` gives.
    pub fn clear(&mut self, choices: Choices) {
        for (_, flags) in choices {
            let owned = Self::parse(flags);
            self.0.retain(|name, _| !owned.has(name));
        }
    }

    /// A copy that keeps only the flags which one of the `choices` can set.
    pub fn part_of(&self, choices: Choices) -> Self {
        let mut rest = self.clone();
        rest.clear(choices);
        Self(self.0.clone().into_iter().filter(|(name, _)| !rest.has(name)).collect())
    }

    /// Names each file from the root, so that a job finds it from whichever folder it is run. `~` is the home folder.
    pub(crate) fn make_paths_absolute(&mut self) {
        for (name, value) in &mut self.0 {
            if let Some(text) = value
                && names_a_file(name, text)
            {
                let in_home = Path::new(text).strip_prefix("~").ok().zip(dirs::home_dir());
                let path =
                    in_home.map_or_else(|| PathBuf::from(&*text), |(rest, home)| home.join(rest));
                *text = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
            }
        }
    }

    /// Makes the choice at `place`, in place of any other of them.
    pub fn choose(&mut self, choices: Choices, place: usize) {
        self.clear(choices);
        self.extend(&Self::parse(choices[place].1));
    }

    /// The place of the choice that these flags make, unless they are set in another way.
    pub fn chosen(&self, choices: Choices) -> Option<usize> {
        (0..choices.len()).find(|&place| {
            let mut with_choice = self.clone();
            with_choice.choose(choices, place);
            with_choice == *self
        })
    }

    /// The options of a conversion that they give.
    pub fn options(&self) -> Result<Options> {
        let keywords =
            self.0.iter().map(|(name, value)| (name.clone(), value.clone().map(OsString::from)));
        Ok(parse_keywords(keywords.collect())?)
    }

    /// The words of a command line.
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(name, value)| match value {
            None => vec![format!("--{name}")],
            // Joined to its flag, a value cannot pass for another flag.
            Some(value) if value.starts_with('-') => vec![format!("--{name}={value}")],
            Some(value) => vec![format!("--{name}"), value.clone()],
        })
    }
}

fn names_a_file(flag: &str, value: &str) -> bool {
    static OF_CONVERSIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let files = catalogue().into_iter().filter(|option| matches!(option.takes, Takes::File));
        files.map(|option| option.name).collect()
    });
    match flag {
        "like" => true,
        "view" => matches!(value.parse(), Ok(ViewSource::File(_))),
        "background" => {
            Background::parse(value.as_ref()).is_ok_and(|background| background.path().is_some())
        }
        _ => OF_CONVERSIONS.iter().any(|name| name == flag),
    }
}
