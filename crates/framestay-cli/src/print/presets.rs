//! The list of presets.

use super::Table;
use framestay::Preset;
use framestay_options::Defaults;

pub fn presets(defaults: &Defaults) -> String {
    let mut table = Table::default();
    for &preset in Preset::ALL {
        table.row([&preset, &preset.flags()]);
    }
    for (name, flags) in &defaults.presets {
        table.row([name, flags]);
    }
    table.text("")
}
