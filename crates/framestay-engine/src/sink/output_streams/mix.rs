//! Audio that is mixed to other channels, brought to a loudness, or played at another speed.

use super::tracks::Wanted;
use super::{Choice, StreamMode};
use framestay_av::{self as av, AudioConfig, AudioTranscoder, Speaker, Stream, StreamKind};
use framestay_core::audio::Matrix;
use framestay_core::codec::Container;
use framestay_core::tracks::AudioCodec;
use std::sync::Arc;
use std::time::Duration;

/// One track that is made of the samples of one or several.
pub struct Mix {
    pub sources: Vec<Arc<Stream>>,
    /// The samples a second that they are mixed at.
    pub rate: u32,
    pub matrix: Matrix,
    /// The speaker of each channel of the mix.
    pub speakers: Vec<Speaker>,
    /// The loudness to bring it to, in LUFS.
    pub loudness: Option<f32>,
    /// The output track's encoder, which takes the mix as packets of floats.
    pub encoder: AudioTranscoder,
    pub is_lossless: bool,
}

impl Mix {
    /// What turns a source into floats at this `rate`, from time zero on and for this `length`.
    pub fn decoder(
        stream: &Arc<Stream>,
        rate: u32,
        length: Option<Duration>,
    ) -> av::Result<AudioTranscoder> {
        let config = AudioConfig {
            encoders: &["pcm_f32le"],
            rate: Some(rate),
            duration: length,
            starts_at_zero: true,
            ..AudioConfig::default()
        };
        AudioTranscoder::open(stream, &config)
    }
}

/// Two opposite microphones in an ambisonic field, whose first channels are W and Y.
fn from_ambisonic(sources: usize, channels: usize) -> Matrix {
    let weight = |channel, source| match (channel, source) {
        (0 | 1, 0) => 1.0,
        (0, 1) if channels > 1 => 1.0,
        (1, 1) => -1.0,
        _ => 0.0,
    };
    let row = |channel: usize| (0..sources).map(|source| weight(channel, source)).collect();
    Matrix::normalised((0..channels).map(row).collect())
}

fn is_mono(stream: &Stream) -> bool {
    stream.kind == StreamKind::Audio && stream.audio_format().0 == 1 && stream.can_be_decoded()
}

impl Choice<'_> {
    /// Makes one of the mono tracks of each language, where the user has asked for a number of channels.
    pub(super) fn gather_mono_tracks(&self, wanted: Vec<Wanted>) -> Vec<Wanted> {
        if self.settings.audio_channels.is_none() {
            return wanted;
        }
        let mut gathered = Vec::<Wanted>::new();
        for track in wanted {
            let is_partner = |first: &&mut Wanted| {
                is_mono(&track.stream)
                    && is_mono(&first.stream)
                    && first.stream.language == track.stream.language
            };
            match gathered.iter_mut().find(is_partner) {
                Some(first) => first.partners.push(track.stream),
                None => gathered.push(track),
            }
        }
        gathered
    }

    /// The channels that a track is to be mixed to, if its samples are to be worked on at all.
    pub(super) fn mixed_channels(&self, wanted: &Wanted) -> Option<usize> {
        let settings = self.settings;
        let own = wanted.stream.audio_format().0;
        let is_mp3 =
            self.container == Container::Mp3 || settings.audio_codec == Some(AudioCodec::Mp3);
        let most = settings.max_audio_channels.unwrap_or(if is_mp3 { 2 } else { own });
        let channels = settings.audio_channels.unwrap_or(own.min(most));
        let is_mixed = channels != own
            || !wanted.partners.is_empty()
            || settings.loudness.is_some()
            || settings.changes_speed();
        is_mixed.then_some(channels as usize)
    }

    pub(super) fn mix(
        &self,
        wanted: &Wanted,
        channels: usize,
        config: AudioConfig,
    ) -> av::Result<StreamMode> {
        let first = &wanted.stream;
        let rate = config.rate.unwrap_or(first.audio_format().1);
        let decoded = Mix::decoder(first, rate, None)?.output()?;
        let sources = decoded.audio_format().0 as usize + wanted.partners.len();
        let keeps_layout = sources == channels && wanted.partners.is_empty();
        let matrix = if keeps_layout || !wanted.partners.is_empty() {
            Matrix::by_place(sources, channels)
        } else if first.is_ambisonic() {
            from_ambisonic(sources, channels)
        } else {
            decoded.downmix(channels).unwrap_or_else(|| Matrix::by_place(sources, channels))
        };

        let mixed =
            Arc::new(if keeps_layout { decoded } else { decoded.with_channels(channels)? });
        let encoder = AudioTranscoder::open(&mixed, &config)?;
        Ok(StreamMode::Mixed(Box::new(Mix {
            sources: [first].into_iter().chain(&wanted.partners).cloned().collect(),
            rate,
            matrix,
            speakers: mixed.speakers(),
            loudness: self.settings.loudness,
            is_lossless: super::audio::is_lossless(&encoder.codec()),
            encoder,
        })))
    }
}
