//! Codecs and containers, and which go together.

use std::path::Path;

named! {
    /// A video codec that Framestay writes.
    #[non_exhaustive]
    pub enum Codec {
        /// H.264, or AVC.
        H264 = "h264",
        /// H.265.
        Hevc = "hevc",
        /// AV1.
        Av1 = "av1",
        /// VP9.
        Vp9 = "vp9",
        /// ProRes, in one of its profiles.
        Prores = "prores",
        /// FFV1, which is lossless.
        Ffv1 = "ffv1",
        /// Avid's DNxHR, in one of its profiles.
        Dnxhr = "dnxhr",
        /// The input's own packets, which are not encoded again.
        Copy = "copy",
        /// The pictures of a GIF.
        Gif = "gif",
        /// PNG, for an image sequence.
        Png = "png",
        /// JPEG, for an image sequence.
        Jpeg = "jpeg",
    }
}

named! {
    /// A codec that some hardware decodes, by FFmpeg's name. Software decodes many more.
    pub enum HardwareCodec {
        /// MPEG-1.
        Mpeg1 = "mpeg1video",
        /// MPEG-2.
        Mpeg2 = "mpeg2video",
        /// MPEG-4 part 2.
        Mpeg4 = "mpeg4",
        /// VC-1.
        Vc1 = "vc1",
        /// H.264.
        H264 = "h264",
        /// H.265.
        Hevc = "hevc",
        /// VP8.
        Vp8 = "vp8",
        /// VP9.
        Vp9 = "vp9",
        /// AV1.
        Av1 = "av1",
        /// ProRes.
        Prores = "prores",
    }
}

named! {
    /// A container that Framestay writes, by its usual extension.
    #[non_exhaustive]
    pub enum Container {
        /// MP4.
        Mp4 = "mp4",
        /// QuickTime.
        Mov = "mov",
        /// Matroska.
        Mkv = "mkv",
        /// WebM.
        Webm = "webm",
        /// An MPEG transport stream.
        Ts = "ts",
        /// MXF, in the pattern OP1a.
        Mxf = "mxf",
        /// HLS: a master playlist, and beside it a folder of fragmented MP4.
        Hls = "m3u8",
        /// MPEG-DASH: a manifest, and beside it a folder of fragmented MP4.
        Dash = "mpd",
        /// An animated GIF.
        Gif = "gif",
        /// A sequence of PNG files.
        Png = "png",
        /// A sequence of JPEG files.
        Jpeg = "jpg",
        /// Plain samples, with no video.
        Wav = "wav",
        /// MP4 with no video.
        M4a = "m4a",
        /// MP3.
        Mp3 = "mp3",
        /// FLAC.
        Flac = "flac",
        /// Opus in Ogg.
        Opus = "opus",
    }
}

/// Further extensions of the same containers.
const OTHER_EXTENSIONS: [(&str, Container); 2] =
    [("m4v", Container::Mp4), ("jpeg", Container::Jpeg)];

impl Codec {
    /// FFmpeg's name for it.
    pub(crate) fn ffmpeg_name(self) -> &'static str {
        match self {
            Self::Dnxhr => "dnxhd",
            Self::Jpeg => "mjpeg",
            _ => self.name(),
        }
    }
}

impl Container {
    /// The container that a file name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        let other = OTHER_EXTENSIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(extension));
        other.map(|&(_, container)| container).or(extension.parse().ok())
    }

    /// Whether players expect `codec` in this container.
    pub fn holds(self, codec: Codec) -> bool {
        match codec {
            Codec::Copy => !self.is_audio_only() && !self.is_pictures_only(),
            Codec::Gif | Codec::Png | Codec::Jpeg => codec == self.default_codec(false),
            _ => self.holds_video(codec.ffmpeg_name()),
        }
    }

    /// Whether video that FFmpeg calls `codec` can be copied in and will play.
    #[doc(hidden)]
    pub fn holds_video(self, codec: &str) -> bool {
        let codecs = match self {
            Self::Mp4 => "h264 hevc av1 vp9 mpeg4 mpeg2video mpeg1video mjpeg",
            Self::Mov => {
                "h264 hevc prores dnxhd mpeg4 mpeg2video mpeg1video mjpeg h263 dvvideo qtrle png cfhd"
            }
            Self::Mkv => {
                "h264 hevc av1 vp9 vp8 prores dnxhd ffv1 mpeg4 mpeg2video mpeg1video mjpeg h263 dvvideo \
                 theora vc1 wmv1 wmv2 wmv3 msmpeg4v2 msmpeg4v3 flv1 huffyuv ffvhuff utvideo magicyuv png cfhd"
            }
            Self::Webm => "av1 vp9 vp8",
            Self::Ts => "h264 hevc mpeg2video mpeg1video",
            Self::Mxf => "dnxhd prores",
            Self::Hls | Self::Dash => "h264 hevc av1",
            _ => "",
        };
        codecs.split_whitespace().any(|known| known == codec)
    }

    /// The codec that plays in most places.
    pub fn default_codec(self, hdr: bool) -> Codec {
        match self {
            Self::Webm => Codec::Vp9,
            Self::Mxf => Codec::Dnxhr,
            Self::Gif => Codec::Gif,
            Self::Png => Codec::Png,
            Self::Jpeg => Codec::Jpeg,
            _ if hdr => Codec::Hevc,
            _ => Codec::H264,
        }
    }

    /// Whether it holds audio and no video.
    pub fn is_audio_only(self) -> bool {
        matches!(self, Self::Wav | Self::M4a | Self::Mp3 | Self::Flac | Self::Opus)
    }

    /// Whether it holds nothing but R'G'B' pictures.
    #[doc(hidden)]
    pub fn is_pictures_only(self) -> bool {
        self == Self::Gif || self.is_sequence()
    }

    /// Whether it has a file for each frame.
    #[doc(hidden)]
    pub fn is_sequence(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg)
    }

    /// Whether it is renditions in short media segments, among which a player switches.
    #[doc(hidden)]
    pub fn is_adaptive(self) -> bool {
        matches!(self, Self::Hls | Self::Dash)
    }

    /// Whether it is one file of MP4's boxes, whose edit lists can hide the ends of a track.
    #[doc(hidden)]
    pub fn is_quicktime(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov | Self::M4a)
    }

    /// Whether it is Matroska or its subset.
    #[doc(hidden)]
    pub fn is_matroska(self) -> bool {
        matches!(self, Self::Mkv | Self::Webm)
    }

    /// Whether it is whole without going back to its start, and so can go into a pipe as it is made.
    #[doc(hidden)]
    pub fn can_be_streamed(self) -> bool {
        self.is_matroska() || self == Self::Ts
    }

    /// The extensions of the containers that pass a `test`, as in `.mp4, .mov or .mkv`.
    #[doc(hidden)]
    pub fn list(test: impl Fn(Self) -> bool) -> String {
        let passing = Self::ALL.iter().filter(|&&container| test(container));
        let names: Vec<_> = passing.map(|container| format!(".{container}")).collect();
        match names.split_last() {
            Some((last, others)) if !others.is_empty() => {
                format!("{} or {last}", others.join(", "))
            }
            _ => names.concat(),
        }
    }
}
