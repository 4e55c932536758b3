//! Settings for the commonest purposes.

use crate::{Bitrate, ColorTarget, Profile, Rate, Settings, SizeLimit};
use framestay_core::named;

named! {
    /// A purpose that has settings of its own. None enlarges a picture.
    #[non_exhaustive]
    pub enum Preset {
        /// For a web page: H.264 in SDR up to 1080p and 8 Mbit/s, in stereo, without the place or other tags.
        Web = "web",
        /// For sending, and for a phone's storage: H.264 in SDR up to 720p, in stereo.
        Phone = "phone",
        /// For editing: ProRes Proxy up to 1080p, with every audio channel and the timecode.
        Proxy = "proxy",
        /// For keeping: lossless FFV1 with nothing corrected, and the file's dates.
        Archive = "archive",
    }
}

impl Preset {
    /// The program's flags that it stands for.
    pub fn flags(self) -> &'static str {
        match self {
            Self::Web => {
                "--max-size 1080p --color sdr --crf 23 --max-bitrate 8M --audio-channels 2 --audio-bitrate 128k \
                 --strip-metadata"
            }
            Self::Phone => {
                "--max-size 720p --color sdr --crf 26 --audio-channels 2 --audio-bitrate 128k"
            }
            Self::Proxy => "--max-size 1080p --profile proxy",
            Self::Archive => "--preserve --keep-dates",
        }
    }

    /// The preset's settings, which can be changed further.
    pub fn settings(self) -> Settings {
        let mut settings = Settings::default();
        match self {
            Self::Web | Self::Phone => {
                let is_web = self == Self::Web;
                settings.max_size = Some(SizeLimit::Lines(if is_web { 1080 } else { 720 }));
                settings.color = ColorTarget::Sdr;
                settings.rate = Some(Rate::Crf(if is_web { 23.0 } else { 26.0 }));
                settings.max_bitrate = is_web.then_some(Bitrate(8_000_000));
                settings.audio_channels = Some(2);
                settings.audio_bitrate = Some(Bitrate(128_000));
                settings.strip_metadata = is_web;
            }
            Self::Proxy => {
                settings.max_size = Some(SizeLimit::Lines(1080));
                settings.profile = Some(Profile::Proxy);
            }
            Self::Archive => {
                settings.preserve = true;
                settings.keep_dates = true;
            }
        }
        settings
    }
}
