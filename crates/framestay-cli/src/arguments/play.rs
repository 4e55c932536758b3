//! The options of `play`.

use anyhow::{Context, Result};
use clap::Args;
use framestay::{ColorTarget, SubtitleSource, parse_time};
use framestay_options::{ConstantRate, Defaults, Processing, one_of};
use framestay_player::{Choice, Comparison, HeadsetOptions, Options, Volume};
use std::path::PathBuf;

#[derive(Args)]
pub struct Play {
    /// The files to play, of video or of audio, or folders of them
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,

    /// Begin again after the last file
    #[arg(long = "loop", conflicts_with = "exit_at_end")]
    loops: bool,

    /// Show the source left of a divider, and the processed picture right of it
    #[arg(long)]
    compare: bool,

    /// Show this file left of the divider, unprocessed
    #[arg(long, value_name = "FILE", conflicts_with = "compare")]
    compare_with: Option<PathBuf>,

    /// Wait on the first picture
    #[arg(long)]
    pause: bool,

    /// Fill the screen
    #[arg(long)]
    fullscreen: bool,

    /// Play in a headset, through OpenXR, and in a window if there is none
    #[arg(long, conflicts_with_all = ["compare", "compare_with", "fullscreen"])]
    #[cfg_attr(target_os = "linux", arg(conflicts_with = "display"))]
    vr: bool,

    /// Give full detail only to where the eyes look in the headset, or to the centre without an eye tracker
    #[arg(long, requires = "vr")]
    foveation: bool,

    /// Quit when the last file is over, rather than pause on its last picture
    #[arg(long)]
    exit_at_end: bool,

    /// Write how playing went, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Replace a file that is not a report
    #[arg(long, requires = "report")]
    pub overwrite: bool,

    #[cfg(target_os = "linux")]
    #[command(flatten)]
    pub display: super::display::DisplayArguments,

    #[command(flatten)]
    processing: Processing,

    #[command(flatten)]
    constant_rate: ConstantRate,

    /// 'sdr' tone-maps on an HDR screen too; 'hdr10' and 'hlg' need one
    #[arg(long, value_parser = one_of!(ColorTarget), default_value_t, help_heading = "Colour")]
    color: ColorTarget,

    /// The audio to play, by the number that probe gives it
    #[arg(long, value_name = "N", help_heading = "Tracks")]
    audio_track: Option<usize>,

    /// How loud it is, from 0 to 100
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(i32).range(0..=100), help_heading = "Tracks")]
    volume: i32,

    /// Play the audio so much later, or earlier if negative
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = parse_delay, allow_negative_numbers = true, help_heading = "Tracks")]
    audio_delay: i32,

    /// Show the subtitles so much later, or earlier if negative
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = parse_delay, allow_negative_numbers = true, help_heading = "Tracks")]
    subtitle_delay: i32,

    /// Play no audio
    #[arg(long, conflicts_with = "audio_track", help_heading = "Tracks")]
    no_audio: bool,

    /// The subtitles to show: a .srt, .ass, .vtt, .sup or .idx file [default: one of the video's name]
    #[arg(long, value_name = "FILE", help_heading = "Tracks")]
    subtitles: Option<PathBuf>,

    /// Or a track of the video's own file [default: the one that it marks]
    #[arg(long, value_name = "N", conflicts_with = "subtitles", help_heading = "Tracks")]
    subtitle_track: Option<usize>,

    /// The character set of subtitles that are not UTF-8, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", help_heading = "Tracks")]
    subtitle_encoding: Option<String>,

    /// Show no subtitles
    #[arg(long, conflicts_with_all = ["subtitles", "subtitle_track"], help_heading = "Tracks")]
    no_subtitles: bool,
}

/// The milliseconds of a time that may have a minus sign.
fn parse_delay(text: &str) -> Result<i32> {
    let (sign, time) = text.strip_prefix('-').map_or((1, text), |time| (-1, time));
    let milliseconds = i32::try_from(parse_time(time)?.as_millis()).context("it is too long")?;
    Ok(sign * milliseconds)
}

fn choice<T>(is_off: bool, named: Option<T>) -> Choice<T> {
    named.map_or(if is_off { Choice::Off } else { Choice::Usual }, Choice::Only)
}

impl Play {
    /// Every file that it names.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs
            .iter()
            .chain(&self.compare_with)
            .chain(&self.subtitles)
            .chain(self.processing.files())
            .chain(self.constant_rate.file())
    }

    pub fn options(&self) -> Result<Options> {
        let defaults = Defaults::read()?;
        let mut settings = self.processing.settings(&defaults)?;
        self.constant_rate.apply(&mut settings);
        settings.color = self.color;
        settings.gpus = defaults.gpus;
        settings.subtitle_encoding.clone_from(&self.subtitle_encoding);
        let track = self.subtitle_track.map(SubtitleSource::Track);
        Ok(Options {
            paths: self.inputs.clone(),
            settings,
            comparison: (self.compare_with.clone().map(Comparison::File))
                .or(self.compare.then_some(Comparison::Source)),
            audio: choice(self.no_audio, self.audio_track),
            subtitles: choice(
                self.no_subtitles,
                self.subtitles.clone().map(SubtitleSource::File).or(track),
            ),
            volume: Volume(self.volume),
            audio_delay: self.audio_delay,
            subtitle_delay: self.subtitle_delay,
            loops: self.loops,
            paused: self.pause,
            full_screen: self.fullscreen,
            headset: self.vr.then_some(HeadsetOptions { foveation: self.foveation }),
            exit_at_end: self.exit_at_end,
            ..Options::default()
        })
    }
}
