//! Meeting a target size: sharing it between video and audio, choosing the picture's size, and correcting the quality
//! until the file fits.
//!
//! One quality for the whole video spends the bytes where they are needed, as two passes would.

use super::ladder::BITS_BY_AREA;
use crate::settings::{Bitrate, Encoder, FileSize, Rate, Settings};
use crate::size::{Size, SizeLimit};
use crate::tracks::AudioCodec;
use serde::{Deserialize, Serialize};

/// The share of the target that is aimed at, and the least that is accepted.
const AIM: f64 = 0.978;
const CLOSE_ENOUGH: f64 = 0.955;
/// After so many attempts any size under the target is accepted, and after so many the search gives up.
const USUAL_ATTEMPTS: usize = 6;
const MOST_ATTEMPTS: usize = 10;

/// The rate factor that samples are made at.
const SAMPLE_CRF: f64 = 23.0;
/// Finer than this nobody sees a gain, and no encoder goes coarser than that.
const BEST_CRF: f64 = 10.0;
const WORST_CRF: f64 = 51.0;
/// Beyond this rate factor, a smaller picture looks better for the same bytes.
const CRF_TO_SHRINK_AT: f64 = 32.0;
/// A target that would take more than this at the smallest size is not tried. Samples can be wrong by the difference.
const HOPELESS_CRF: f64 = WORST_CRF + 6.0;
/// About so many steps of the rate factor halve the video's bytes.
const CRF_OF_A_HALVING: f64 = 6.0;

/// The shorter sides that a picture is shrunk to.
const SHORT_SIDES: [u32; 10] = [2160, 1440, 1080, 720, 540, 480, 360, 270, 180, 144];

/// Audio that takes more of the target than this is encoded to take about that, in stereo or less.
const MOST_AUDIO_SHARE: f64 = 0.2;
const USUAL_AUDIO_SHARE: f64 = 0.12;
const AUDIO_BITRATES: [f64; 2] = [16e3, 160e3];
const LEAST_STEREO_BITRATE: f64 = 48e3;

/// What a container adds to each packet, about, and the packets in a second of audio.
const PACKET_OVERHEAD: f64 = 12.0;
const AUDIO_PACKET_RATE: f64 = 47.0;

/// What the whole job would come to at the sample's rate factor, by a few seconds of it.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The output's length.
    pub seconds: f64,
    /// The output's frames.
    pub frames: f64,
    /// The output's picture.
    pub size: Size,
    /// The encoder that the job gets.
    pub encoder: Option<Encoder>,
    /// The video's bytes.
    pub video_bytes: f64,
    /// The bytes of all audio tracks.
    pub audio_bytes: f64,
    /// The audio tracks.
    pub audio_tracks: usize,
    /// The most channels that one of those has.
    pub audio_channels: u32,
    /// The bytes of headers, fonts, subtitles and the like.
    pub other_bytes: f64,
}

impl Sample {
    /// The rate that samples are to be made at.
    pub const RATE: Rate = Rate::Crf(SAMPLE_CRF as f32);
}

/// What is settled before the first attempt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    target: u64,
    seconds: f64,
    /// The bytes that are not the video's.
    fixed_bytes: f64,
    /// The video's bytes at the sample's rate factor, in the size that it gets.
    sample_bytes: f64,
    /// The box that the picture is shrunk into.
    pub shrunk: Option<Size>,
    /// The bitrate and the most channels of each audio track, if they are encoded to save room.
    pub audio: Option<(u64, u32)>,
    /// Whether the encoder's quality has steps too coarse to meet a size, so that it is given a bitrate.
    goes_by_bitrate: bool,
}

/// One encoding of the whole video.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    crf: f64,
    /// The size of the file that came of it.
    bytes: u64,
}

/// The state of a search, from which the next attempt follows. Journals hold it, by the names of its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SizeSearch {
    /// What was settled beforehand.
    pub budget: Budget,
    attempts: Vec<Attempt>,
}

fn crf_for(bytes: f64, sample_bytes: f64) -> f64 {
    SAMPLE_CRF + CRF_OF_A_HALVING * (sample_bytes / bytes.max(1.0)).log2()
}

/// The bitrate and the channels for each track, if the audio is to make room.
fn smaller_audio(target: f64, sample: &Sample, settings: &Settings) -> Option<(u64, u32)> {
    let is_chosen = settings.audio_bitrate.is_some()
        || settings
            .audio_codec
            .is_some_and(|codec| codec == AudioCodec::Copy || codec.is_lossless());
    if is_chosen || sample.audio_bytes <= MOST_AUDIO_SHARE * target {
        return None;
    }
    let track_seconds = sample.seconds * sample.audio_tracks as f64;
    let [least, most] = AUDIO_BITRATES;
    let bitrate = (8.0 * USUAL_AUDIO_SHARE * target / track_seconds).clamp(least, most);
    let channels = if bitrate < LEAST_STEREO_BITRATE { 1 } else { 2 };
    let is_smaller = bitrate * track_seconds / 8.0 < sample.audio_bytes;
    is_smaller.then_some((bitrate as u64 / 1000 * 1000, channels.min(sample.audio_channels)))
}

/// The picture's own size, and then the smaller ones that it may be given.
fn sizes(own: Size, settings: &Settings) -> impl Iterator<Item = Size> {
    let short = own.width.min(own.height);
    let most = if settings.size.is_some() || settings.preserve { 0 } else { short };
    let scaled = move |side: u32| {
        let scale =
            |length: u32| (u64::from(length) * u64::from(side)).div_ceil(short.into()) as u32;
        Size::new(scale(own.width).next_multiple_of(2), scale(own.height).next_multiple_of(2))
    };
    [own].into_iter().chain(SHORT_SIDES.into_iter().filter(move |&side| side < most).map(scaled))
}

impl SizeSearch {
    /// Shares out the `target`, or gives about the least size that could be met.
    pub fn new(target: FileSize, sample: &Sample, settings: &Settings) -> Result<Self, FileSize> {
        let audio = smaller_audio(target.0 as f64, sample, settings);
        let track_seconds = sample.seconds * sample.audio_tracks as f64;
        let audio_bytes =
            audio.map_or(sample.audio_bytes, |(bitrate, _)| bitrate as f64 * track_seconds / 8.0);
        let packets = sample.frames + AUDIO_PACKET_RATE * track_seconds;
        let fixed_bytes = audio_bytes + sample.other_bytes + PACKET_OVERHEAD * packets;

        let room = AIM * target.0 as f64 - fixed_bytes;
        let bytes_at = |size: Size| {
            sample.video_bytes * (size.area() as f64 / sample.size.area() as f64).powf(BITS_BY_AREA)
        };
        let mut size = sample.size;
        for smaller in sizes(sample.size, settings) {
            size = smaller;
            if crf_for(room, bytes_at(size)) <= CRF_TO_SHRINK_AT {
                break;
            }
        }

        let sample_bytes = bytes_at(size);
        if crf_for(room, sample_bytes) > HOPELESS_CRF || room <= 0.0 {
            let least_video = sample_bytes * ((SAMPLE_CRF - WORST_CRF) / CRF_OF_A_HALVING).exp2();
            return Err(FileSize(((fixed_bytes + least_video) / CLOSE_ENOUGH) as u64));
        }
        let has_fine_steps = matches!(
            sample.encoder,
            Some(Encoder::X264 | Encoder::X265 | Encoder::H264Gpu | Encoder::HevcGpu)
        );
        let budget = Budget {
            target: target.0,
            seconds: sample.seconds,
            fixed_bytes,
            sample_bytes,
            shrunk: (size != sample.size).then_some(size),
            audio,
            goes_by_bitrate: !has_fine_steps,
        };
        Ok(Self { budget, attempts: Vec::new() })
    }

    /// The size that is to be met.
    pub fn target(&self) -> FileSize {
        FileSize(self.budget.target)
    }

    /// The user's `settings`, as the next attempt is to have them.
    pub fn settings(&self, settings: &Settings) -> Settings {
        let Budget { seconds, sample_bytes, shrunk, audio, goes_by_bitrate, .. } = self.budget;
        let crf = self.next_crf();
        let bytes = sample_bytes * ((SAMPLE_CRF - crf) / CRF_OF_A_HALVING).exp2();
        let cap = settings.max_bitrate.map_or(u64::MAX, |cap| cap.0);
        let bitrate = Bitrate(((8.0 * bytes / seconds) as u64).min(cap).max(1_000));

        let mut settings = settings.clone();
        settings.rate =
            Some(if goes_by_bitrate { Rate::Bitrate(bitrate) } else { Rate::Crf(crf as f32) });
        settings.max_size = shrunk.map(SizeLimit::Box).or(settings.max_size);
        if let Some((bitrate, channels)) = audio {
            settings.audio_bitrate = Some(Bitrate(bitrate));
            settings.max_audio_channels = Some(channels);
        }
        settings
    }

    /// Takes note that the next attempt has come to so many `bytes`, and says whether it is accepted. It fails if
    /// no attempt will be.
    pub fn record(&mut self, bytes: u64) -> Result<bool, FileSize> {
        let crf = self.next_crf();
        self.attempts.push(Attempt { crf, bytes });
        let target = self.budget.target;
        if bytes > target {
            let is_hopeless = crf >= WORST_CRF || self.attempts.len() >= MOST_ATTEMPTS;
            return if is_hopeless { Err(FileSize(bytes)) } else { Ok(false) };
        }
        let is_close = bytes as f64 >= CLOSE_ENOUGH * target as f64;
        Ok(is_close || crf <= BEST_CRF || self.attempts.len() >= USUAL_ATTEMPTS)
    }

    /// The rate factor on the line through the two attempts that came nearest, from either side if there are such.
    fn next_crf(&self) -> f64 {
        let Budget { target, fixed_bytes, sample_bytes, .. } = self.budget;
        // A search that has kept missing aims lower each time.
        let late = self.attempts.len().saturating_sub(USUAL_ATTEMPTS - 1);
        let aim = AIM * target as f64 * 0.95_f64.powi(late as i32);
        // The fixed bytes are an estimate, so the video keeps a share whatever that says.
        let halvings = |bytes: f64| (bytes - fixed_bytes).max(bytes / 20.0).log2();
        let miss = |attempt: &Attempt| halvings(attempt.bytes as f64) - halvings(aim);

        let mut nearest = self.attempts.clone();
        nearest.sort_by(|one, other| miss(one).abs().total_cmp(&miss(other).abs()));
        let crf = match &nearest[..] {
            [] => crf_for(aim - fixed_bytes, sample_bytes),
            [best, others @ ..] => {
                let across = others.iter().find(|other| miss(other) * miss(best) < 0.0);
                let slope = |other: &Attempt| (other.crf - best.crf) / (miss(best) - miss(other));
                let is_plausible = |slope: &f64| (1.0..60.0).contains(slope);
                let slope = across.or(others.first()).map(slope).filter(is_plausible);
                best.crf + slope.unwrap_or(CRF_OF_A_HALVING) * miss(best)
            }
        };
        ((100.0 * crf).round() / 100.0).clamp(BEST_CRF, WORST_CRF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn sample(video_bytes: f64, audio_bytes: f64) -> Sample {
        Sample {
            seconds: 60.0,
            frames: 1800.0,
            size: Size::new(1920, 1080),
            encoder: Some(Encoder::X264),
            video_bytes,
            audio_bytes,
            audio_tracks: 1,
            audio_channels: 6,
            other_bytes: 2000.0,
        }
    }

    fn search(target: u64, sample: &Sample) -> Result<SizeSearch, FileSize> {
        SizeSearch::new(FileSize(target), sample, &Settings::default())
    }

    #[test]
    fn picture_and_audio_shrink_only_where_the_target_is_tight() {
        let sample = sample(60e6, 2.9e6);
        let ample = search(50_000_000, &sample).unwrap().budget;
        assert_eq!((ample.shrunk, ample.audio), (None, None));
        let tight = search(10_000_000, &sample).unwrap().budget;
        assert_eq!((tight.shrunk, tight.audio), (Some(Size::new(960, 540)), Some((160_000, 2))));
    }

    #[test]
    fn a_refusal_names_a_size_that_is_taken() {
        let sample = sample(60e6, 1e6);
        let least = search(100_000, &sample).unwrap_err();
        assert!(search(least.0, &sample).is_ok(), "{least}");
    }

    proptest! {
        #[test]
        fn it_ends_just_under_the_target_however_wrong_the_sample_was(
            error in 0.4..2.5f64, halving in 3.5..10.0f64, seed: u64,
        ) {
            let mut search = search(30_000_000, &sample(60e6, 1e6)).unwrap();
            let mut random = fastrand::Rng::with_seed(seed);
            let bytes = loop {
                let jitter = 1.0 + 0.01 * random.f64();
                let video = 60e6 * error * jitter * ((SAMPLE_CRF - search.next_crf()) / halving).exp2();
                if search.record((video + 1.1e6) as u64).unwrap() {
                    break video + 1.1e6;
                }
            };
            prop_assert!((28.5e6..=30e6).contains(&bytes) && search.attempts.len() <= 3, "{search:?}");
        }
    }
}
