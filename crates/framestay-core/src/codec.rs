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
    }
}

impl Container {
    /// The container that a file name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            extension if extension.eq_ignore_ascii_case("m4v") => Some(Self::Mp4),
            extension => extension.parse().ok(),
        }
    }

    /// Whether players expect `codec` in this container.
    pub fn holds(self, codec: Codec) -> bool {
        use Codec::*;
        match self {
            Self::Mp4 => matches!(codec, H264 | Hevc | Av1 | Vp9),
            Self::Mov => matches!(codec, H264 | Hevc | Prores | Dnxhr),
            Self::Mkv => true,
            Self::Webm => matches!(codec, Av1 | Vp9),
        }
    }

    /// The codec that plays in most places.
    pub fn default_codec(self, hdr: bool) -> Codec {
        match self {
            Self::Webm => Codec::Vp9,
            _ if hdr => Codec::Hevc,
            _ => Codec::H264,
        }
    }
}
