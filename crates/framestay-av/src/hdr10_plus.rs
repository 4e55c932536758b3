//! The HDR10+ that Matroska and WebM keep beside each packet of VP9, which has no place for it inside.

use crate::{Packet, Result};

/// Whether FFmpeg reads and writes it.
pub const HDR10_PLUS_BESIDE_PACKETS: bool = cfg!(ffmpeg_6_1);

#[cfg(not(ffmpeg_6_1))]
impl Packet {
    /// The HDR10+ message that the container has beside the packet. This FFmpeg reads none.
    pub fn hdr10_plus(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The packet as it is, since this FFmpeg writes no HDR10+ beside one.
    pub fn with_hdr10_plus(self, _: &[u8]) -> Result<Self> {
        Ok(self)
    }
}

#[cfg(ffmpeg_6_1)]
mod converting {
    use super::{Packet, Result};
    use crate::error::{allocated, call};
    use crate::{compat, ff};
    use framestay_core::dynamic_hdr::HDR10_PLUS_CODES;
    use std::ffi::{c_int, c_void};

    const KIND: ff::AVPacketSideDataType = ff::AVPacketSideDataType::DYNAMIC_HDR10_PLUS;

    // From `hdr_dynamic_metadata.h`, which the bindings leave out. These messages lack the codes at their start.
    unsafe extern "C" {
        fn av_dynamic_hdr_plus_alloc(size: *mut usize) -> *mut c_void;
        fn av_dynamic_hdr_plus_from_t35(
            fields: *mut c_void,
            message: *const u8,
            size: usize,
        ) -> c_int;
        fn av_dynamic_hdr_plus_to_t35(
            fields: *const c_void,
            message: *mut *mut u8,
            size: *mut usize,
        ) -> c_int;
    }

    impl Packet {
        /// The HDR10+ message that the container has beside the packet, or no bytes.
        pub fn hdr10_plus(&self) -> Vec<u8> {
            let fields = self.side_data(KIND);
            let mut message = std::ptr::null_mut();
            let mut size = 0;
            // SAFETY: side data of this kind is FFmpeg's own struct. The message is allocated for us, with `size` bytes.
            unsafe {
                if fields.is_empty()
                    || av_dynamic_hdr_plus_to_t35(fields.as_ptr().cast(), &mut message, &mut size)
                        < 0
                {
                    return Vec::new();
                }
                let whole = [HDR10_PLUS_CODES, compat::array(message, size)].concat();
                ff::av_free(message.cast());
                whole
            }
        }

        /// The packet with an HDR10+ `message` beside it, unless that has no bytes.
        pub fn with_hdr10_plus(mut self, message: &[u8]) -> Result<Self> {
            let Some(body) = message.strip_prefix(HDR10_PLUS_CODES) else { return Ok(self) };
            let mut size = 0;
            // SAFETY: the struct has `size` bytes, all zero at first, and is freed once they are copied.
            unsafe {
                let fields = allocated(av_dynamic_hdr_plus_alloc(&mut size))?.as_ptr();
                let read = call("writing HDR10+", || {
                    av_dynamic_hdr_plus_from_t35(fields, body.as_ptr(), body.len())
                });
                let attached =
                    read.and_then(|_| self.set_side_data(KIND, compat::array(fields.cast(), size)));
                ff::av_free(fields);
                attached?;
            }
            Ok(self)
        }
    }
}
