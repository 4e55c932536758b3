//! Describing the plug-ins that are installed, and why any is refused.

use framestay_plugin_host::{Found, folders, installed};
use serde::Serialize;

/// The plug-ins of this process.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plugins {
    /// The version of this format.
    pub version: u32,
    /// The folders that are looked in. Of plug-ins with one name, the first counts.
    pub folders: Vec<String>,
    /// Each manifest that was found, and each folder that cannot be used.
    pub plugins: Vec<Plugin>,
}

/// A decoder, an encoder or both, in a shared library.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Plugin {
    /// Where its manifest is.
    pub path: String,
    /// The name that forces it, such as `plugin:openh264`. This and the rest are empty if the manifest is refused.
    pub name: &'static str,
    /// The plug-in's own version.
    pub version: String,
    /// The plug-in's maker.
    pub vendor: String,
    /// The codecs that it decodes.
    pub decodes: Vec<&'static str>,
    /// The codecs that it encodes.
    pub encodes: Vec<&'static str>,
    /// Why it cannot be used, if it cannot.
    pub refused: Option<String>,
}

/// Lists the plug-ins. Unlike a job, it loads every library, to see whether that has what its manifest says.
pub fn plugins() -> Plugins {
    Plugins {
        version: crate::FORMAT_VERSION,
        folders: folders().iter().map(|folder| folder.display().to_string()).collect(),
        plugins: installed().0.iter().map(describe).collect(),
    }
}

fn describe(Found { path, plugin, is_hidden }: &Found) -> Plugin {
    let path = path.display().to_string();
    let plugin = match plugin {
        Ok(plugin) => plugin,
        Err(reason) => return Plugin { path, refused: Some(reason.clone()), ..Plugin::default() },
    };
    let variants = plugin.encoder.iter().flat_map(|row| row.variants);
    Plugin {
        path,
        name: plugin.name,
        version: plugin.version.clone(),
        vendor: plugin.vendor.clone(),
        decodes: plugin.decoder.iter().flat_map(|row| row.all_codecs()).collect(),
        encodes: variants.map(|variant| variant.codec.name()).collect(),
        refused: if *is_hidden {
            Some("an earlier folder has one of this name".into())
        } else {
            plugin.load().err()
        },
    }
}
