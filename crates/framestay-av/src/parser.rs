//! The order in which coded frames are shown, read from their headers without decoding them.

use crate::codec_context::CodecContext;
use crate::stream::find_decoder;
use crate::{Packet, Result, Stream, compat, ff};
use framestay_core::copy_times::PictureOrder;
use std::ptr::{self, NonNull};

/// Reads the whole frames of one stream, in the order of decoding.
pub struct Parser {
    raw: NonNull<ff::AVCodecParserContext>,
    context: CodecContext,
    order: PictureOrder,
    /// The frames so far that were no B-frames.
    anchors: i32,
}

// SAFETY: a parser may move between threads; only `&mut` lets it be used.
unsafe impl Send for Parser {}

impl Parser {
    /// `None` for a codec whose frames are coded in the order of showing.
    pub fn open(stream: &Stream) -> Result<Option<Self>> {
        if !matches!(&*stream.codec, "h264" | "hevc" | "mpeg1video" | "mpeg2video" | "mpeg4") {
            return Ok(None);
        }
        let context = CodecContext::for_stream(find_decoder(stream)?, stream)?;
        let mut raw = crate::error::allocated(compat::new_parser(context.codec_id))?;
        // SAFETY: we own it.
        unsafe { raw.as_mut().flags |= ff::PARSER_FLAG_COMPLETE_FRAMES };
        Ok(Some(Self { raw, context, order: PictureOrder::default(), anchors: 0 }))
    }

    /// A number for the next frame, which rises in the order of showing, and whether decoding can start there.
    pub fn read(&mut self, frame: &Packet) -> (i128, bool) {
        let mut whole = ptr::null_mut();
        let mut size = 0;
        // SAFETY: a packet's data ends in the padding that parsers need, and what it gives back is not used.
        let found = unsafe {
            ff::av_parser_parse2(
                self.raw.as_ptr(),
                &mut *self.context,
                &mut whole,
                &mut size,
                frame.raw().data,
                frame.raw().size,
                ff::AV_NOPTS_VALUE,
                ff::AV_NOPTS_VALUE,
                -1,
            );
            self.raw.as_ref()
        };

        let is_keyframe = found.key_frame == 1;
        if matches!(self.context.codec_id, ff::AVCodecID::H264 | ff::AVCodecID::HEVC) {
            return (self.order.of(found.output_picture_number, is_keyframe), is_keyframe);
        }
        // In the older codecs, B-frames are shown just before the last other frame.
        let is_anchor = found.pict_type != ff::AVPictureType::B.0 as i32;
        self.anchors = self.anchors.wrapping_add(is_anchor.into());
        (2 * i128::from(self.anchors) + i128::from(is_anchor), is_keyframe)
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::av_parser_close(self.raw.as_ptr()) };
    }
}
