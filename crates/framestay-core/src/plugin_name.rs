//! The names of plug-ins. Their prefix keeps them apart from every built-in codec, in this release and later ones.

use crate::sync::Mutex;
use std::collections::BTreeSet;

/// What the name of every plug-in begins with.
pub const PLUGIN_PREFIX: &str = "plugin:";

const LONGEST: usize = 64;

/// Whether `name` has only letters, digits, - and _, and so is the same file's on every system.
pub fn is_plain_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    (1..=LONGEST).contains(&name.len()) && name.chars().all(is_plain)
}

/// The name that forces the plug-in whose manifest has this `stem`, if that is plain.
pub fn plugin_name(stem: &str) -> Option<&'static str> {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

    if !is_plain_name(stem) {
        return None;
    }
    let name = format!("{PLUGIN_PREFIX}{}", stem.to_ascii_lowercase());
    let mut names = NAMES.lock();
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    Some(name)
}

/// Reads a name such as `plugin:openh264`.
pub fn parse_plugin_name(text: &str) -> Option<&'static str> {
    plugin_name(text.strip_prefix(PLUGIN_PREFIX)?)
}
