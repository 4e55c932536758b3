//! The options of `play` that choose between a window and a screen with no desktop.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use framestay_options::{WrongUsage, one_of};
use framestay_player::console::{ConsoleOptions, ModeChoice, OutputChoice, Scanout};
use std::path::PathBuf;

const HEADING: &str = "Screen with no desktop";

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Display {
    #[default]
    Window,
    Drm,
}

#[derive(Args)]
pub struct DisplayArguments {
    /// 'drm' drives a screen directly, from a text console, with keys from the terminal
    #[arg(long, value_enum, default_value_t, help_heading = HEADING)]
    display: Display,

    /// The card, such as /dev/dri/card1 [default: the first free one with a screen]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    drm_device: Option<PathBuf>,

    /// The connector, such as HDMI-A-1 [default: the first with a screen]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    drm_connector: Option<String>,

    /// 'current', a size such as 1920x1080, or 1920x1080@50 [default: auto, which is the console's size at a rate that suits each file]
    #[arg(long, value_name = "MODE", help_heading = HEADING)]
    drm_mode: Option<ModeChoice>,

    /// The memory that the screen reads, and no other [default: the first that works]
    #[arg(long, value_name = "MEMORY", value_parser = one_of!(Scanout), help_heading = HEADING)]
    drm_scanout: Option<Scanout>,
}

impl DisplayArguments {
    /// The screen to drive, unless a window is wanted.
    pub fn console(&self) -> Result<Option<ConsoleOptions>> {
        if self.display == Display::Drm {
            let card = self.drm_device.clone();
            let connector = self.drm_connector.clone();
            return Ok(Some(ConsoleOptions {
                output: OutputChoice { card, connector },
                mode: self.drm_mode.unwrap_or_default(),
                scanout: self.drm_scanout,
            }));
        }

        let flags = [
            ("--drm-device", self.drm_device.is_some()),
            ("--drm-connector", self.drm_connector.is_some()),
            ("--drm-mode", self.drm_mode.is_some()),
            ("--drm-scanout", self.drm_scanout.is_some()),
        ];
        if let Some((flag, _)) = flags.into_iter().find(|&(_, is_given)| is_given) {
            bail!(WrongUsage(format!("{flag} needs --display drm")));
        }
        Ok(None)
    }
}
