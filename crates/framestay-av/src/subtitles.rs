//! Writing text subtitles in another format, for a container that cannot hold their own.

use crate::codec_context::{CodecContext, find_decoder, find_encoder};
use crate::error::{allocated, call};
use crate::{Error, Packet, Result, Stream, ff};

/// Far more than any cue takes.
const LONGEST_CUE: usize = 1 << 16;

/// Converts one stream's cues, by way of ASS.
pub struct SubtitleTranscoder {
    decoder: CodecContext,
    pub(crate) encoder: CodecContext,
}

impl SubtitleTranscoder {
    /// Opens FFmpeg's `encoder` for a stream, if that is text.
    pub fn open(stream: &Stream, encoder: &str) -> Result<Self> {
        // SAFETY: any value is allowed, and descriptors are static.
        let codec = unsafe { ff::avcodec_descriptor_get(stream.parameters().codec_id).as_ref() };
        if codec.is_none_or(|codec| codec.props & ff::AV_CODEC_PROP_TEXT_SUB == 0) {
            return Err(Error::new("it is not text, and this container cannot hold it as it is"));
        }
        let mut decoder = CodecContext::for_stream(find_decoder(stream)?, stream)?;
        decoder.open([])?;

        let mut encoder = CodecContext::new(find_encoder(encoder)?)?;
        (encoder.time_base, encoder.subtitle_header_size) =
            (decoder.pkt_timebase, decoder.subtitle_header_size);
        let size = decoder.subtitle_header_size as usize;
        // SAFETY: the copy has room for the styles and a terminator, and the encoder frees it.
        unsafe {
            encoder.subtitle_header = allocated(ff::av_mallocz(size + 1))?.as_ptr().cast();
            let styles = crate::compat::array(decoder.subtitle_header, size);
            encoder.subtitle_header.copy_from_nonoverlapping(styles.as_ptr(), styles.len());
        }
        encoder.open([])?;
        Ok(Self { decoder, encoder })
    }

    /// The same cue at the same time, unless it has no text.
    pub fn transcode(&mut self, mut packet: Packet) -> Result<Option<Packet>> {
        let (mut bytes, mut found) = (vec![0; LONGEST_CUE], 0);
        // SAFETY: a cue may be all zeros, and is freed on every path. The buffer's length is passed.
        let length = unsafe {
            let mut cue: ff::AVSubtitle = std::mem::zeroed();
            call("reading a subtitle", || {
                ff::avcodec_decode_subtitle2(
                    &mut *self.decoder,
                    &mut cue,
                    &mut found,
                    packet.raw_mut(),
                )
            })?;
            let length = match found != 0 && cue.num_rects > 0 {
                true => call("writing a subtitle", || {
                    ff::avcodec_encode_subtitle(
                        &mut *self.encoder,
                        bytes.as_mut_ptr(),
                        LONGEST_CUE as i32,
                        &cue,
                    )
                }),
                false => Ok(0),
            };
            ff::avsubtitle_free(&mut cue);
            length? as usize
        };
        (length > 0).then(|| packet.with_data(&bytes[..length])).transpose()
    }
}
