//! Plain samples between a decoder and an encoder, for mixing and measuring them.

use super::AudioTranscoder;
use super::layouts::{self, BACK, BACK_CENTER, BASS, SIDE};
use crate::codec_context::CodecContext;
use crate::error::call;
use crate::{Result, Stream, ff};
use framestay_core::audio::Matrix;
use std::f64::consts::FRAC_1_SQRT_2;

/// The kinds of speaker that a measure of loudness tells apart (ITU-R BS.1770, table 3).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    /// Any before the listener.
    Front,
    /// Any beside or behind.
    Surround,
    /// The low-frequency effects.
    Bass,
}

impl AudioTranscoder {
    /// The stream that its packets make.
    pub fn output(&self) -> Result<Stream> {
        Stream::of_context(&self.encoder)
    }
}

fn audio_context(codec: ff::AVCodecID, rate: u32, channels: u32) -> Result<CodecContext> {
    let mut context = CodecContext::bare()?;
    context.codec_type = ff::AVMediaType::AUDIO;
    context.codec_id = codec;
    context.sample_rate = rate as i32;
    context.time_base = ff::AVRational { num: 1, den: rate as i32 };
    context.ch_layout = layouts::usual(channels as i32);
    Ok(context)
}

impl Stream {
    /// A stream of this one's codec and rate, with the usual layout of so many `channels`.
    pub fn with_channels(&self, channels: usize) -> Result<Self> {
        Self::of_context(&*audio_context(
            self.parameters().codec_id,
            self.audio_format().1,
            channels as u32,
        )?)
    }

    /// A stream of AAC-LC. `None` if that has no such `rate`.
    pub fn aac(rate: u32, channels: u32) -> Result<Option<Self>> {
        // ISO/IEC 14496-3, 1.6.2.1 and table 1.18.
        const LOW_COMPLEXITY: u16 = 2;
        const RATES: [u32; 12] = [
            96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025,
            8_000,
        ];
        let Some(index) = RATES.iter().position(|&known| known == rate) else { return Ok(None) };
        let config = LOW_COMPLEXITY << 11 | (index as u16) << 7 | (channels as u16) << 3;

        let mut context = audio_context(ff::AVCodecID::AAC, rate, channels)?;
        context.frame_size = 1024;
        context.set_extradata(&config.to_be_bytes())?;
        Self::of_context(&context).map(Some)
    }

    /// The bytes of one sample of all channels, if this is plain samples.
    pub fn sample_bytes(&self) -> Option<usize> {
        // SAFETY: any value is allowed.
        let bits = unsafe { ff::av_get_exact_bits_per_sample(self.parameters().codec_id) };
        let bytes = bits as usize / 8 * self.audio_format().0 as usize;
        (self.codec.starts_with("pcm_") && bytes > 0).then_some(bytes)
    }

    /// The speaker of each channel. Channels that name none are taken to have the usual ones.
    pub fn speakers(&self) -> Vec<Speaker> {
        let layout = &self.parameters().ch_layout;
        let own = layouts::mask(layout);
        let mask = if own == 0 { layouts::mask(&layouts::usual(layout.nb_channels)) } else { own };
        let speaker = |bit: u64| match bit {
            BASS => Speaker::Bass,
            _ if bit & (BACK | SIDE | BACK_CENTER) != 0 => Speaker::Surround,
            _ => Speaker::Front,
        };
        let bits = (0..u64::BITS).map(|place| 1 << place).filter(|bit| mask & bit != 0);
        let speakers = bits.map(speaker).chain(std::iter::repeat(Speaker::Front));
        speakers.take(layout.nb_channels as usize).collect()
    }

    /// The mix of its speakers into the usual ones of so many `channels` (ITU-R BS.775, annex 4). `None` if it names
    /// none, or such as FFmpeg cannot place.
    pub fn downmix(&self, channels: usize) -> Option<Matrix> {
        let source = &self.parameters().ch_layout;
        let sources = source.nb_channels as usize;
        if layouts::mask(source).count_ones() as usize != sources {
            return None;
        }
        // Some versions of FFmpeg write a row and a column for every speaker that there is.
        const STRIDE: usize = u64::BITS as usize;
        let mut weights = vec![0.0; STRIDE * STRIDE];
        // SAFETY: both layouts are live, and the matrix has room for any two.
        let built = call("mixing audio", || unsafe {
            ff::swr_build_matrix2(
                source,
                &layouts::usual(channels as i32),
                FRAC_1_SQRT_2,
                FRAC_1_SQRT_2,
                0.0,
                1.0,
                1.0,
                weights.as_mut_ptr(),
                STRIDE as isize,
                ff::AVMatrixEncoding(0),
                std::ptr::null_mut(),
            )
        });
        let row = |row: &[f64]| row[..sources].iter().map(|&weight| weight as f32).collect();
        built
            .ok()
            .map(|_| Matrix::normalised(weights.chunks(STRIDE).take(channels).map(row).collect()))
    }
}
