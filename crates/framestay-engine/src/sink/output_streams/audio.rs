//! Whether audio is copied or encoded, so that its times, its channels and their speakers all last.

use super::left_out::Cause;
use super::tracks::Wanted;
use super::{Choice, StreamMode};
use crate::source::inventory::track_name;
use framestay_av::{AdtsCopier, AudioConfig, AudioTranscoder, Location, Stream, StreamKind, Tags};
use framestay_core::boxes::{Mp4Box, TrackAmendments};
use framestay_core::codec::{Codec, Container};
use framestay_core::settings::Settings;
use framestay_core::tracks::AudioCodec;

/// The samples that FLAC holds exactly, and its most channels.
const FITS_FLAC: [&str; 5] = ["pcm_u8", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"];
const FLAC_CHANNELS: u32 = 8;

/// The channels of an audio field of the first order. AAC has no layout for a higher one.
const FIRST_ORDER: u32 = 4;

/// Whether this is audio that can be read, and that the user asked to have encoded in some way.
pub fn has_own_options(stream: &Stream, settings: &Settings) -> bool {
    let is_asked = settings.audio_codec.is_some()
        || settings.audio_bitrate.is_some()
        || settings.audio_rate.is_some()
        || settings.audio_channels.is_some()
        || settings.loudness.is_some()
        || settings.changes_speed();
    is_asked
        && stream.kind == StreamKind::Audio
        && stream.can_be_decoded()
        && stream.audio_format().0 > 0
}

/// Whether the codec that FFmpeg calls so keeps every sample, and each of its packets stands alone.
pub fn is_lossless(codec: &str) -> bool {
    codec.starts_with("pcm_") || matches!(codec, "flac" | "alac" | "wavpack")
}

/// Whether it has more than two channels, whose speakers a player cannot assume.
fn has_surround_layout(stream: &Stream) -> bool {
    stream.audio_format().0 > 2 && stream.channel_layout().is_some() && !stream.is_ambisonic()
}

impl Choice<'_> {
    /// A mode for each track that its channels need.
    pub(super) fn audio_modes(&mut self, wanted: &Wanted) -> Result<Vec<StreamMode>, Cause> {
        let stream = &wanted.stream;
        let (channels, rate) = stream.audio_format();
        if channels == 0 || rate == 0 {
            return Err("no audio that can be read was found in it".into());
        }
        let container = self.container;
        let mixed_channels = self.mixed_channels(wanted);
        let encoders = if self.settings.audio_codec == Some(AudioCodec::Copy) {
            self.check_copy(stream)?;
            None
        } else {
            self.audio_encoders(stream, mixed_channels.is_some())
        };
        let Some(encoders) = encoders else {
            let copier = AdtsCopier::new(stream).map(Box::new);
            return Ok(vec![copier.map_or(StreamMode::Copied, StreamMode::Adts)]);
        };

        let config = AudioConfig {
            encoders: &encoders,
            rate: self.settings.audio_rate.or(container.only_audio_rate()),
            layout: None,
            bitrate: self.settings.audio_bitrate.map(|bitrate| bitrate.0),
            duration: self.trim.length().map(|length| self.trim.speed.played(length)),
            starts_at_zero: container.counts_samples()
                || matches!(self.reader.location(), Location::Clips(_)),
        };
        if let Some(channels) = mixed_channels {
            return Ok(vec![
                self.mix(wanted, channels, config).map_err(|error| error.to_string())?,
            ]);
        }
        let transcoders =
            AudioTranscoder::open_all(stream, &config).map_err(|error| error.to_string())?;
        let name = track_name(stream);
        match &transcoders[..] {
            [_] => {}
            _ if container.has_one_audio_track() => {
                return Err(format!("its codec has no layout for {channels} channels; --audio-channels mixes them").into());
            }
            [whole, _] if whole.share().is_none() => self.left_out.note(format_args!(
                "{name} does not say where its {channels} channels belong; they are taken for surround, and \
                 the fourth, which is then the bass, also gets a track of its own"
            )),
            tracks => self.left_out.note(format_args!(
                "the {channels} channels of {name} are spread over {} tracks, as the codec has no layout for them",
                tracks.len()
            )),
        }
        Ok(transcoders.into_iter().map(|each| StreamMode::Audio(Box::new(each))).collect())
    }

    fn check_copy(&self, stream: &Stream) -> Result<(), Cause> {
        let holds_it =
            |container: Container| container.holds_audio_at(&stream.codec, stream.audio_format().1);
        let cause = match Container::list(holds_it) {
            _ if self.inventory.recoded.contains(&stream.index) => {
                "its format changes on the way".into()
            }
            _ if holds_it(self.container) => return Ok(()),
            holders if holders.is_empty() => "no container that Framestay writes holds it".into(),
            holders => format!("only {holders} holds it"),
        };
        Err(format!("{cause}; leave out --audio-codec copy").into())
    }

    /// FFmpeg's encoders for it, best first, or `None` if it is copied.
    fn audio_encoders<'s>(&self, stream: &'s Stream, is_mixed: bool) -> Option<Vec<&'s str>> {
        let settings = self.settings;
        let container = self.container;
        let (channels, rate) = stream.audio_format();
        let is_pcm = stream.codec.starts_with("pcm_");
        let is_cut = self.trim.skips() || self.trim.length().is_some();
        let could_be_copied = container.holds_audio_at(&stream.codec, rate)
            && !is_mixed
            && !(container.counts_samples() && (is_cut || is_pcm))
            && settings.audio_rate.is_none_or(|wanted| wanted == rate)
            && settings.audio_bitrate.is_none()
            && !self.inventory.recoded.contains(&stream.index)
            && !stream.is_misread();

        // Editors want plain samples beside their codecs.
        let is_for_editing = container == Container::Mov
            && matches!(settings.named_codec(), Some(Codec::Prores | Codec::Dnxhr))
            && settings.audio_bitrate.is_none()
            && stream.can_be_decoded();
        let for_editing =
            (is_for_editing && !(is_pcm && could_be_copied)).then_some(AudioCodec::Pcm);
        let asked = settings.audio_codec.or(for_editing).map(AudioCodec::ffmpeg_names);

        if !could_be_copied || asked.is_some_and(|(codec, _)| codec != stream.codec) {
            let is_high_order = stream.is_ambisonic() && channels > FIRST_ORDER;
            let stays_lossless = is_lossless(&stream.codec)
                && container.holds_audio(&stream.codec)
                && settings.audio_bitrate.is_none();
            return Some(match asked {
                Some((_, encoder)) => vec![encoder],
                None if stays_lossless => vec![&*stream.codec],
                None if is_mixed || container.counts_samples() => {
                    container.audio_encoders().to_vec()
                }
                None if is_high_order && container == Container::Mov => vec!["pcm_s24le"],
                None if is_high_order => vec!["libopus"],
                None => container.audio_encoders().to_vec(),
            });
        }

        // Matroska has no place for the speakers of plain samples.
        let fits_flac = FITS_FLAC.contains(&&*stream.codec) && channels <= FLAC_CHANNELS;
        if container == Container::Mkv
            && asked.is_none()
            && fits_flac
            && has_surround_layout(stream)
        {
            return Some(vec!["flac"]);
        }
        // MOV only counts plain samples, so gaps between them must be filled.
        let may_have_gaps = is_pcm && container == Container::Mov && stream.boxes.is_none();
        (may_have_gaps || stream.may_change_rate).then(|| vec![&*stream.codec])
    }

    /// Makes a track say what its channels are, or tells that it cannot.
    pub(super) fn describe_channels(
        &mut self,
        stream: &Stream,
        mode: &StreamMode,
        tags: &mut Tags,
        amendments: &mut TrackAmendments,
    ) {
        let (codec, share) = match mode {
            StreamMode::Audio(transcoder) => (transcoder.codec(), transcoder.share()),
            StreamMode::Mixed(mix)
                if mix.encoder.channels() != stream.audio_format().0 as usize =>
            {
                return;
            }
            StreamMode::Mixed(mix) => (mix.encoder.codec(), None),
            _ => (stream.codec.clone(), None),
        };
        if let Some(channels) = share {
            let numbers: Vec<_> =
                channels.iter().map(|channel| (channel + 1).to_string()).collect();
            let title = tags.get("title").unwrap_or("Audio".into());
            *tags = tags.clone().with("title", &format!("{title}, channels {}", numbers.join(" ")));
        }

        let name = track_name(stream);
        let names_speakers = self.is_quicktime() || self.container == Container::Wav;
        if !names_speakers && codec.starts_with("pcm_") && has_surround_layout(stream) {
            self.left_out.add(format_args!("the channel layout of {name}"), Cause::NoPlace);
        }
        if !stream.is_ambisonic() || share.is_some_and(|channels| channels[0] > 0) {
            return;
        }
        // Opus says it in its own header.
        let is_in_header =
            matches!(mode, StreamMode::Copied) && codec == "opus" && stream.boxes.is_none();
        if self.is_quicktime() && share.is_none() {
            amendments.sample_entry.push(ambisonic_box(stream));
        } else if !is_in_header {
            self.left_out.add(format_args!("the mark that {name} is ambisonic"), Cause::NoPlace);
        }
    }
}

/// Google's Spatial Audio box. Without one to copy, the channels are as FFmpeg has them: in ACN order with
/// SN3D weights, and then any stereo pair that does not turn with the head.
fn ambisonic_box(stream: &Stream) -> Mp4Box {
    const HAS_STEREO_PAIR: u8 = 0x80;
    let entry = stream.boxes.as_deref().and_then(Mp4Box::sample_entry);
    if let Some(own) = entry.and_then(|entry| entry.child(b"SA3D")) {
        return own.clone();
    }

    let channels = stream.audio_format().0;
    let order = channels.isqrt() - 1;
    let kind = if (order + 1).pow(2) < channels { HAS_STEREO_PAIR } else { 0 };
    let mut data =
        [&[0, kind][..], &order.to_be_bytes(), &[0, 0], &channels.to_be_bytes()].concat();
    data.extend((0..channels).flat_map(u32::to_be_bytes));
    Mp4Box::new(b"SA3D", data)
}
