//! All the options of a conversion.

use crate::encoding::Encoding;
use crate::keywords::keywords_of;
use crate::spread::Spread;
use crate::tracks::Tracks;
use crate::{Defaults, Processing, WrongUsage, parse_keywords, set};
use anyhow::{Context, Result, anyhow};
use clap::Args;
use framestay::{Container, FileSize, Preset, Rate, Settings, SizeLimit};
use std::path::PathBuf;

/// All that a conversion takes.
#[derive(Args)]
pub struct Options {
    /// Start from these settings: web, phone, proxy, archive, or your own; `framestay presets` lists them
    #[arg(long, value_name = "NAME")]
    pub(crate) preset: Option<String>,

    /// Give the output the input's file dates
    #[arg(long)]
    keep_dates: bool,

    #[command(flatten)]
    processing: Processing,

    #[command(flatten)]
    encoding: Encoding,

    /// The size that the whole file must fit, such as 10MB; the picture shrinks if that looks better
    #[arg(long, value_name = "SIZE", conflicts_with_all = ["crf", "bitrate"], help_heading = "Encoding")]
    target_size: Option<FileSize>,

    /// The renditions of an .m3u8 or .mpd output, such as 1080p,720p,360p; none is enlarged
    #[arg(long, value_name = "SIZES", value_delimiter = ',', help_heading = "Encoding")]
    ladder: Vec<SizeLimit>,

    /// Draw each frame's timecode
    #[arg(long, help_heading = "Overlays")]
    burn_timecode: bool,

    /// Draw this text; {name} is the input's name
    #[arg(long, allow_hyphen_values = true, help_heading = "Overlays")]
    text: Option<String>,

    /// Lay a PNG or JPEG file over a corner
    #[arg(long, value_name = "IMAGE", help_heading = "Overlays")]
    watermark: Option<PathBuf>,

    #[command(flatten)]
    tracks: Tracks,

    #[command(flatten)]
    spread: Spread,
}

impl Options {
    /// Options that are not given come from the preset, or else from the `defaults`.
    pub fn settings(&self, mut defaults: Defaults) -> Result<Settings> {
        let mut settings = self.preset.as_deref().map_or(Ok(Settings::default()), preset)?;
        self.encoding.overrule(settings.keeps_pictures(), &mut defaults);
        self.processing.apply_defaults(&mut settings, &defaults);
        self.encoding.apply_defaults(&mut settings, &defaults);
        self.spread.apply_defaults(&mut settings, &defaults);
        self.apply(&mut settings)?;
        Ok(settings)
    }

    /// The settings of a job that writes this `container`, with the defaults of the settings file.
    pub fn settings_for(&self, container: Option<Container>) -> Result<Settings> {
        let mut defaults = Defaults::read()?;
        if container.is_some_and(Container::is_audio_only) {
            defaults.drop_picture_options();
        }
        self.settings(defaults)
    }

    /// Sets what is given, and takes back what that replaces of a preset.
    fn apply(&self, settings: &mut Settings) -> Result<()> {
        if !self.ladder.is_empty() {
            settings.size = None;
            settings.max_size = None;
            settings.ladder.clone_from(&self.ladder);
        }
        if self.target_size.is_some() {
            settings.audio_bitrate = None;
        }
        self.processing.apply(settings)?;
        self.encoding.apply(settings);
        self.tracks.apply(settings)?;
        self.spread.apply(settings);
        set(&mut settings.rate, self.target_size.map(Rate::TargetSize));
        set(&mut settings.text, self.text.clone());
        set(&mut settings.watermark, self.watermark.clone());
        settings.burn_timecode |= self.burn_timecode;
        settings.keep_dates |= self.keep_dates;
        Ok(())
    }

    /// What the built-in preset that they start from stands for, which explains a conflict with another flag.
    pub fn explain_preset(&self) -> Option<String> {
        let preset: Preset = self.preset.as_deref()?.parse().ok()?;
        Some(format!("--preset {preset} stands for {}", preset.flags()))
    }

    /// The files that they name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.processing
            .files()
            .chain(&self.tracks.subtitles)
            .chain(&self.watermark)
            .chain(self.encoding.constant_rate.file())
    }
}

/// The settings of a preset. One of the user's own may start from a built-in one.
fn preset(name: &str) -> Result<Settings> {
    if let Ok(preset) = name.parse::<Preset>() {
        return Ok(preset.settings());
    }
    let presets = Defaults::read()?.presets;
    let Some(own) = presets.get(name) else {
        return Err(anyhow!(WrongUsage(format!(
            "there is no preset '{name}'; `framestay presets` lists them"
        ))));
    };
    let build = || {
        let options: Options = parse_keywords(own.keywords.clone())?;
        let base = options.preset.as_deref().map(str::parse::<Preset>).transpose()?;
        let mut inherited = keywords_of(base.map_or("", Preset::flags));
        inherited.retain(|(name, _)| !own.switched_off.contains(name));
        let mut settings = Settings::default();
        parse_keywords::<Options>(inherited)?.apply(&mut settings)?;
        options.apply(&mut settings).map(|()| settings)
    };
    build().with_context(|| WrongUsage(format!("cannot use the preset '{name}'")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(flags: &str) -> Settings {
        let options = parse_keywords::<Options>(keywords_of(flags)).unwrap();
        options.settings(Defaults::default()).unwrap()
    }

    #[test]
    fn a_preset_is_the_flags_that_it_lists() {
        for &preset in Preset::ALL {
            assert_eq!(
                settings(&format!("--preset {preset}")),
                settings(preset.flags()),
                "{preset}"
            );
        }
    }

    #[test]
    fn a_flag_replaces_what_a_preset_says_of_the_same_thing() {
        let changed = settings(
            "--preset phone --size 1080p --color keep --target-size 5MB --audio-codec copy",
        );
        assert_eq!(changed, settings("--size 1080p --target-size 5MB --audio-codec copy"));
        assert_eq!(settings("--preset phone --target-size 5MB").audio_bitrate, None);
        assert_eq!(settings("--preset web --bitrate 10M").max_bitrate, None);
        assert_eq!(settings("--preset web --bitrate 5M").max_bitrate, "8M".parse().ok());
        let prores = settings("--preset web --codec prores");
        assert_eq!((prores.rate, prores.max_bitrate), (None, None));
    }
}
