//! The list of plug-ins.

use super::Table;
use framestay::{Plugin, Plugins};

pub fn plugins(Plugins { folders, plugins, .. }: &Plugins) -> String {
    let mut found = Table::default();
    for plugin in plugins {
        let name = if plugin.name.is_empty() { "?" } else { plugin.name };
        found.row([&name, &if plugin.refused.is_none() { "yes" } else { "no" }, &plugin.path]);
        if !plugin.name.is_empty() {
            found.row([&"", &"", &facts(plugin)]);
        }
        if let Some(reason) = &plugin.refused {
            found.row([&"", &"", reason]);
        }
    }
    if plugins.is_empty() {
        found.row([&"none found"]);
    }

    let mut places = Table::default();
    for folder in folders {
        places.row([folder]);
    }
    format!("Plug-ins\n{}\nFolders\n{}", found.text("  "), places.text("  "))
}

fn facts(plugin: &Plugin) -> String {
    let mut facts = format!("version {}, by {}", plugin.version, plugin.vendor);
    for (verb, codecs) in [("decodes", &plugin.decodes), ("encodes", &plugin.encodes)] {
        if !codecs.is_empty() {
            facts += &format!("; {verb} {}", codecs.join(", "));
        }
    }
    facts
}
