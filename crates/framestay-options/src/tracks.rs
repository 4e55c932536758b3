//! The options for audio, subtitles and tags.

use crate::{WrongUsage, set};
use anyhow::{Result, anyhow};
use clap::Args;
use framestay::{AudioCodec, Bitrate, Settings, SubtitleSource, Timecode, TrackChoice};
use std::path::PathBuf;

/// What the output holds beside its video.
#[derive(Args)]
#[command(next_help_heading = "Tracks")]
pub struct Tracks {
    /// Keep only this audio track, by the number that probe gives it; repeat it for several
    #[arg(long, value_name = "N", value_delimiter = ',')]
    audio_track: Vec<usize>,

    /// Leave out all audio
    #[arg(long, conflicts_with_all = ["audio_track", "audio_codec", "audio_bitrate", "audio_rate", "audio_channels", "loudness"])]
    no_audio: bool,

    /// Keep only this subtitle track; repeat it for several
    #[arg(long, value_name = "N", value_delimiter = ',')]
    subtitle_track: Vec<usize>,

    /// Draw subtitles into the picture: those of --subtitles or --subtitle-track, or else the usual track
    #[arg(long)]
    burn_subtitles: bool,

    /// Add a .srt, .ass, .vtt, .sup or .idx file as a track; film.de.srt is German; repeat it for several
    #[arg(long, value_name = "FILE")]
    pub subtitles: Vec<PathBuf>,

    /// The character set of subtitles that are not UTF-8, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME")]
    subtitle_encoding: Option<String>,

    /// Leave out all subtitles and their fonts
    #[arg(long, conflicts_with = "subtitle_track")]
    no_subtitles: bool,

    /// 'copy' never encodes it [default: copied if the container can hold it; else aac, or opus in WebM]
    #[arg(long, value_name = "CODEC", value_parser = one_of!(AudioCodec))]
    audio_codec: Option<AudioCodec>,

    /// Bits per second for each audio track, such as 128k
    #[arg(long, value_name = "RATE")]
    audio_bitrate: Option<Bitrate>,

    /// Audio samples per second, such as 48000
    #[arg(long, value_name = "HZ")]
    audio_rate: Option<u32>,

    /// Mix to 1, 2, 6 or 8 channels; mono tracks become one track
    #[arg(long, value_name = "N")]
    audio_channels: Option<u32>,

    /// Bring the audio to this loudness by EBU R 128: -23 for broadcast, -16 for the web
    #[arg(long, value_name = "LUFS", allow_negative_numbers = true)]
    loudness: Option<f32>,

    /// The output's title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,

    /// The timecode of the output's first frame, such as 01:00:00:00
    #[arg(long)]
    timecode: Option<Timecode>,

    /// The name of the output's reel
    #[arg(long, value_name = "NAME")]
    reel: Option<String>,

    /// Leave out tags, XMP, timecode, chapters, cover art, telemetry and attachments other than fonts
    #[arg(long)]
    strip_metadata: bool,
}

impl Tracks {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let choice = |none, named: &[usize]| match named {
            _ if none => Some(TrackChoice::None),
            [] => None,
            named => Some(TrackChoice::Only(named.to_vec())),
        };
        set(&mut settings.audio_tracks, choice(self.no_audio, &self.audio_track));
        set(&mut settings.subtitle_tracks, choice(self.no_subtitles, &self.subtitle_track));
        match (self.burn_subtitles, &self.subtitles[..]) {
            (false, files) => settings.subtitle_files.extend_from_slice(files),
            (true, [file]) => settings.burn_subtitles = Some(SubtitleSource::File(file.clone())),
            (true, []) => {
                let track = self.subtitle_track.first().copied().map(SubtitleSource::Track);
                settings.burn_subtitles = Some(track.unwrap_or_default());
            }
            (true, _) => {
                return Err(anyhow!(WrongUsage(
                    "--burn-subtitles draws one file of --subtitles".into()
                )));
            }
        }
        set(&mut settings.subtitle_encoding, self.subtitle_encoding.clone());

        if self.audio_codec.is_some() {
            settings.audio_bitrate = None;
        }
        if self.audio_codec == Some(AudioCodec::Copy) {
            settings.audio_channels = None;
        }
        set(&mut settings.audio_codec, self.audio_codec);
        set(&mut settings.audio_bitrate, self.audio_bitrate);
        set(&mut settings.audio_rate, self.audio_rate);
        set(&mut settings.audio_channels, self.audio_channels);
        set(&mut settings.loudness, self.loudness);
        set(&mut settings.title, self.title.clone());
        set(&mut settings.timecode, self.timecode);
        set(&mut settings.reel, self.reel.clone());
        settings.strip_metadata |= self.strip_metadata;
        Ok(())
    }
}
