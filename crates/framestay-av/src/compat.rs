//! All that differs between the supported versions of FFmpeg.

use crate::ff;
use framestay_core::fields::FieldOrder;
use std::slice;

/// Whether FFmpeg writes and reads a Matroska track's rotation.
pub const MATROSKA_HOLDS_ROTATION: bool = cfg!(ffmpeg_6_1);

/// The side data in which a container's crop comes, if FFmpeg reads it.
#[cfg(ffmpeg_7_1)]
pub const CROPPING: Option<ff::AVPacketSideDataType> =
    Some(ff::AVPacketSideDataType::FRAME_CROPPING);
#[cfg(not(ffmpeg_7_1))]
pub const CROPPING: Option<ff::AVPacketSideDataType> = None;

/// Whether FFmpeg writes a crop into a container.
pub const WRITES_CROPS: bool = cfg!(ffmpeg_7_1);

/// The side data in which a frame's ambient viewing environment comes, if FFmpeg reads it.
#[cfg(ffmpeg_6_0)]
pub const AMBIENT_LIGHT: Option<ff::AVFrameSideDataType> =
    Some(ff::AVFrameSideDataType::AMBIENT_VIEWING_ENVIRONMENT);
#[cfg(not(ffmpeg_6_0))]
pub const AMBIENT_LIGHT: Option<ff::AVFrameSideDataType> = None;

/// A frame's duration, in ticks; 0 if unknown.
pub fn frame_duration(frame: &ff::AVFrame) -> i64 {
    #[cfg(ffmpeg_6_0)]
    return frame.duration;
    #[cfg(not(ffmpeg_6_0))]
    return frame.pkt_duration;
}

pub fn set_frame_duration(frame: &mut ff::AVFrame, ticks: i64) {
    #[cfg(ffmpeg_6_0)]
    let duration = &mut frame.duration;
    #[cfg(not(ffmpeg_6_0))]
    let duration = &mut frame.pkt_duration;
    *duration = ticks;
}

/// Makes a decoder pass each packet's `opaque` on to its frame. It must be called before opening.
pub fn number_frames(_decoder: &mut ff::AVCodecContext) {
    #[cfg(ffmpeg_6_0)]
    {
        _decoder.flags |= ff::AV_CODEC_FLAG_COPY_OPAQUE as i32;
    }
}

/// What that takes before each packet is sent.
pub fn announce_packet(_decoder: &mut ff::AVCodecContext, _packet: &ff::AVPacket) {
    #[cfg(not(ffmpeg_6_1))]
    {
        _decoder.reordered_opaque = _packet.opaque.addr() as i64;
    }
}

/// The `opaque` of a frame's packet, or else 0.
pub fn packet_opaque(frame: &ff::AVFrame) -> u64 {
    #[cfg(ffmpeg_6_0)]
    return frame.opaque.addr() as u64;
    #[cfg(not(ffmpeg_6_0))]
    return frame.reordered_opaque.max(0) as u64;
}

/// Sets what [`packet_opaque`] gives.
pub fn set_packet_opaque(frame: &mut ff::AVFrame, opaque: u64) {
    #[cfg(ffmpeg_6_0)]
    {
        frame.opaque = std::ptr::without_provenance_mut(opaque as usize);
    }
    #[cfg(not(ffmpeg_6_0))]
    {
        frame.reordered_opaque = opaque as i64;
    }
}

/// Notes the `packet` that a frame is made of, as a decoder would.
pub fn set_origin(frame: &mut ff::AVFrame, packet: &ff::AVPacket, is_keyframe: bool) {
    set_packet_opaque(frame, packet.opaque.addr() as u64);
    #[cfg(ffmpeg_6_1)]
    {
        frame.flags |= i32::from(is_keyframe) * ff::AV_FRAME_FLAG_KEY;
    }
    #[cfg(not(ffmpeg_6_1))]
    {
        frame.key_frame = is_keyframe.into();
    }
}

pub fn is_keyframe(frame: &ff::AVFrame) -> bool {
    #[cfg(ffmpeg_6_1)]
    return frame.flags & ff::AV_FRAME_FLAG_KEY != 0;
    #[cfg(not(ffmpeg_6_1))]
    return frame.key_frame != 0;
}

pub fn fields(frame: &ff::AVFrame) -> Option<FieldOrder> {
    #[cfg(ffmpeg_6_1)]
    let [interlaced, top_first] = [ff::AV_FRAME_FLAG_INTERLACED, ff::AV_FRAME_FLAG_TOP_FIELD_FIRST]
        .map(|flag| frame.flags & flag != 0);
    #[cfg(not(ffmpeg_6_1))]
    let [interlaced, top_first] = [frame.interlaced_frame != 0, frame.top_field_first != 0];
    interlaced.then_some(if top_first { FieldOrder::TopFirst } else { FieldOrder::BottomFirst })
}

/// Forgets how a frame was coded, which an encoder would take as an order, and flags its `fields`.
pub fn set_coding_flags(frame: &mut ff::AVFrame, fields: Option<FieldOrder>) {
    let [interlaced, top_first] =
        [fields.is_some(), fields == Some(FieldOrder::TopFirst)].map(i32::from);
    frame.pict_type = ff::AVPictureType::NONE;
    frame.repeat_pict = 0;
    #[cfg(ffmpeg_6_1)]
    {
        frame.flags = (interlaced * ff::AV_FRAME_FLAG_INTERLACED)
            | (top_first * ff::AV_FRAME_FLAG_TOP_FIELD_FIRST);
    }
    #[cfg(not(ffmpeg_6_1))]
    {
        frame.flags = 0;
        frame.key_frame = 0;
        frame.interlaced_frame = interlaced;
        frame.top_field_first = top_first;
    }
}

/// # Safety
/// `stream` must belong to an open context.
pub unsafe fn stream_side_data(
    stream: &ff::AVStream,
    kind: ff::AVPacketSideDataType,
) -> Option<&[u8]> {
    #[cfg(ffmpeg_6_1)]
    // SAFETY: a stream always has parameters.
    let (list, count) =
        unsafe { ((*stream.codecpar).coded_side_data, (*stream.codecpar).nb_coded_side_data) };
    #[cfg(not(ffmpeg_6_1))]
    let (list, count) = (stream.side_data, stream.nb_side_data);

    // SAFETY: the list has `count` entries, and each has `size` bytes.
    unsafe {
        let entry = array(list, count as usize).iter().find(|entry| entry.type_ == kind)?;
        Some(array(entry.data, entry.size))
    }
}

/// The side data that a decoder with these `parameters` gives to its frames.
pub fn coded_side_data(
    _parameters: &ff::AVCodecParameters,
) -> Vec<(ff::AVPacketSideDataType, Vec<u8>)> {
    #[cfg(not(ffmpeg_6_1))]
    return Vec::new();
    #[cfg(ffmpeg_6_1)]
    // SAFETY: the list has so many entries, and each has `size` bytes.
    unsafe {
        let list = array(_parameters.coded_side_data, _parameters.nb_coded_side_data as usize);
        list.iter().map(|entry| (entry.type_, array(entry.data, entry.size).to_vec())).collect()
    }
}

/// Adds `size` uninitialised bytes of side data, or returns null.
///
/// # Safety
/// `stream` must belong to an open context.
pub unsafe fn new_stream_side_data(
    stream: &mut ff::AVStream,
    kind: ff::AVPacketSideDataType,
    size: usize,
) -> *mut u8 {
    #[cfg(ffmpeg_6_1)]
    // SAFETY: a stream always has parameters, and they own the list.
    unsafe {
        let parameters = &mut *stream.codecpar;
        let entry = ff::av_packet_side_data_new(
            &mut parameters.coded_side_data,
            &mut parameters.nb_coded_side_data,
            kind,
            size,
            0,
        );
        entry.as_ref().map_or(std::ptr::null_mut(), |entry| entry.data)
    }
    #[cfg(not(ffmpeg_6_1))]
    // SAFETY: the caller's contract.
    unsafe {
        ff::av_stream_new_side_data(stream, kind, size)
    }
}

/// Drops the side data that a context has taken from a stream's parameters.
pub fn forget_side_data(_context: &mut ff::AVCodecContext) {
    #[cfg(ffmpeg_6_1)]
    // SAFETY: the context owns the list, and the call empties it.
    unsafe {
        ff::av_packet_side_data_free(
            &mut _context.coded_side_data,
            &mut _context.nb_coded_side_data,
        );
    }
}

/// A parser for the frames of a codec, or null.
pub fn new_parser(codec: ff::AVCodecID) -> *mut ff::AVCodecParserContext {
    // SAFETY: any value is allowed. Earlier versions declare it as an `int`, which has the same form.
    unsafe { ff::av_parser_init(std::mem::transmute_copy(&codec)) }
}

/// The samples by which the packets of a Matroska track must be given to the muxer late.
///
/// Players subtract Opus's delay from its times, and FFmpeg 5.1 states the delay without adding it.
pub fn matroska_delay(track: &ff::AVCodecParameters) -> i32 {
    if cfg!(not(ffmpeg_6_0)) && track.codec_id == ff::AVCodecID::OPUS {
        track.initial_padding
    } else {
        0
    }
}

/// Declares a function that lists what an encoder takes; the list is empty if it takes anything.
macro_rules! supported {
    ($function:ident, $item:ty, $field:ident, $end:expr, $config:ident) => {
        pub fn $function(codec: &'static ff::AVCodec) -> &'static [$item] {
            #[cfg(ffmpeg_7_1)]
            // SAFETY: on success the list is static, of this type and of this length.
            unsafe {
                let mut list = std::ptr::null();
                let mut count = 0;
                ff::avcodec_get_supported_config(
                    std::ptr::null(),
                    codec,
                    ff::AVCodecConfig::$config,
                    0,
                    &mut list,
                    &mut count,
                );
                array(list.cast(), count as usize)
            }
            #[cfg(not(ffmpeg_7_1))]
            // SAFETY: the list is static, and null or closed by its end mark.
            unsafe {
                let list = codec.$field;
                array(
                    list,
                    (0..).take_while(|&index| !list.is_null() && *list.add(index) != $end).count(),
                )
            }
        }
    };
}

supported!(pixel_formats, ff::AVPixelFormat, pix_fmts, ff::AVPixelFormat::NONE, PIX_FORMAT);
supported!(
    sample_formats,
    ff::AVSampleFormat,
    sample_fmts,
    ff::AVSampleFormat::NONE,
    SAMPLE_FORMAT
);
supported!(sample_rates, i32, supported_samplerates, 0, SAMPLE_RATE);

/// A C array as a slice; empty for null.
///
/// # Safety
/// `pointer` must be null, or point to `len` items that stay unchanged for `'a`.
pub unsafe fn array<'a, T>(pointer: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller's contract.
    if pointer.is_null() { &[] } else { unsafe { slice::from_raw_parts(pointer, len) } }
}
