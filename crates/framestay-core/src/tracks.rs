//! The tracks beside the video, and what each container can do with them. Codecs go by FFmpeg's names.

use crate::codec::Container;
use std::path::PathBuf;

named! {
    /// An audio codec that Framestay writes.
    #[non_exhaustive]
    pub enum AudioCodec {
        /// AAC-LC.
        Aac = "aac",
        /// Opus.
        Opus = "opus",
        /// AC-3, with up to 5.1 channels.
        Ac3 = "ac3",
        /// FLAC, which is lossless.
        Flac = "flac",
        /// Apple Lossless.
        Alac = "alac",
        /// Plain samples of 24 bits.
        Pcm = "pcm",
        /// MP3, with up to two channels.
        Mp3 = "mp3",
        /// The input's own packets. A track that cannot be copied is an error.
        Copy = "copy",
    }
}

impl AudioCodec {
    /// FFmpeg's name for the codec, and for its encoder.
    pub const fn ffmpeg_names(self) -> (&'static str, &'static str) {
        match self {
            Self::Opus => ("opus", "libopus"),
            Self::Pcm => ("pcm_s24le", "pcm_s24le"),
            Self::Mp3 => ("mp3", "libmp3lame"),
            _ => (self.name(), self.name()),
        }
    }

    /// Whether it keeps every sample, and so has no bitrate to choose.
    pub const fn is_lossless(self) -> bool {
        matches!(self, Self::Flac | Self::Alac | Self::Pcm)
    }
}

/// The subtitles to show.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SubtitleSource {
    /// The track that the file marks as the one to play, or else its first.
    #[default]
    Usual,
    /// A track, by its place among all the file's tracks.
    Track(usize),
    /// Another file, such as a .srt, .ass, .vtt, .sup or .idx. Its times count from the start of the video's file.
    File(PathBuf),
}

/// Which of a file's tracks of one kind the output gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TrackChoice {
    /// Every one that the container can hold.
    #[default]
    All,
    /// None.
    None,
    /// These, by their place among all the file's tracks, in this order.
    Only(Vec<usize>),
}

impl Container {
    /// Whether audio in this codec can be copied in and will play.
    pub fn holds_audio(self, codec: &str) -> bool {
        let either_endian = ["pcm_s16", "pcm_s24", "pcm_s32"]
            .iter()
            .any(|pcm| codec.strip_prefix(pcm).is_some_and(|rest| rest == "le" || rest == "be"));
        let pcm = either_endian || matches!(codec, "pcm_u8" | "pcm_f32le" | "pcm_f64le");
        let everywhere = matches!(codec, "aac" | "mp3" | "ac3" | "eac3" | "alac");
        let open = matches!(codec, "opus" | "vorbis");

        match self {
            Self::Mp4 => everywhere || codec == "opus",
            Self::Mov => everywhere || pcm,
            Self::Mkv => {
                everywhere
                    || pcm
                    || open
                    || matches!(codec, "flac" | "mp2" | "dts" | "truehd" | "wavpack")
            }
            Self::Webm => open,
            Self::Ts => matches!(codec, "aac" | "mp3" | "mp2" | "ac3" | "eac3" | "dts" | "opus"),
            Self::Mxf => matches!(codec, "pcm_s16le" | "pcm_s24le"),
            Self::Hls | Self::Dash => codec == "aac",
            Self::Wav => pcm && !codec.ends_with("be"),
            Self::M4a => matches!(codec, "aac" | "alac"),
            Self::Mp3 | Self::Flac | Self::Opus => codec == self.name(),
            Self::Gif | Self::Png | Self::Jpeg => false,
        }
    }

    /// Whether the container holds audio of this codec at `rate` samples a second. MP4 has no code for MP3 at the low
    /// rates of MPEG 2.5.
    pub fn holds_audio_at(self, codec: &str, rate: u32) -> bool {
        self.holds_audio(codec)
            && !(self == Self::Mp4 && codec == "mp3" && rate < 16_000)
            && self.only_audio_rate().is_none_or(|only| only == rate)
    }

    /// The rate that all its audio must have, if there is one.
    pub fn only_audio_rate(self) -> Option<u32> {
        (self == Self::Mxf).then_some(48_000)
    }

    /// Whether it has a place for only one audio track.
    pub fn has_one_audio_track(self) -> bool {
        self.is_audio_only() && self != Self::M4a
    }

    /// Whether it only counts its audio's samples, which then run from zero without a gap.
    pub fn counts_samples(self) -> bool {
        self == Self::Mxf || self.has_one_audio_track()
    }

    /// Whether it has a place for tags such as a title.
    pub fn holds_tags(self) -> bool {
        self.is_quicktime() || self.is_matroska() || self.is_audio_only()
    }

    /// Whether it has a place for chapters.
    pub fn holds_chapters(self) -> bool {
        self.is_quicktime() || self.is_matroska() || matches!(self, Self::Mp3 | Self::Opus)
    }

    /// Whether it has a place for a timecode and a reel's name.
    pub fn holds_timecode(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov | Self::Mxf) || self.is_matroska()
    }

    /// FFmpeg's encoders for audio that cannot be copied, best first.
    pub fn audio_encoders(self) -> &'static [&'static str] {
        match self {
            Self::Webm => &["libopus", "libvorbis"],
            Self::Mxf | Self::Wav => &["pcm_s24le"],
            Self::Mp3 => &["libmp3lame"],
            Self::Flac => &["flac"],
            Self::Opus => &["libopus"],
            _ => &["aac"],
        }
    }

    /// Whether subtitles in this codec can be copied in and will show.
    pub fn holds_subtitles(self, codec: &str) -> bool {
        match self {
            Self::Mp4 => matches!(codec, "mov_text" | "dvd_subtitle"),
            Self::Mov => codec == "mov_text",
            Self::Mkv => matches!(
                codec,
                "ass" | "subrip" | "webvtt" | "hdmv_pgs_subtitle" | "dvd_subtitle" | "dvb_subtitle"
            ),
            Self::Webm | Self::Hls | Self::Dash => codec == "webvtt",
            Self::Ts => codec == "dvb_subtitle",
            _ => false,
        }
    }

    /// FFmpeg's encoder for text subtitles that cannot be copied, if it holds any text.
    pub fn subtitle_encoder(self) -> Option<&'static str> {
        match self {
            Self::Mp4 | Self::Mov => Some("mov_text"),
            Self::Mkv => Some("subrip"),
            Self::Webm | Self::Hls | Self::Dash => Some("webvtt"),
            _ => None,
        }
    }

    /// Whether it has a place for cover art in this codec.
    pub fn holds_cover(self, codec: &str) -> bool {
        match self {
            Self::Mp4 | Self::M4a | Self::Mp3 | Self::Flac => {
                matches!(codec, "mjpeg" | "png" | "bmp")
            }
            Self::Mkv => matches!(codec, "mjpeg" | "png" | "bmp" | "gif" | "tiff" | "webp"),
            _ => false,
        }
    }
}
