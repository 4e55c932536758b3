//! Headers' fixed and Exp-Golomb codes, and NAL units (H.264, 7.3.1 and 9.1).

use framestay_core::color::{ChromaLocation, Color, Range};
use framestay_core::size::Size;

/// A header that is being written.
#[derive(Default)]
pub struct Bits {
    bytes: Vec<u8>,
    /// The bits of the last byte that are still to be written.
    free: u32,
}

impl Bits {
    /// u(1).
    pub fn flag(&mut self, flag: bool) {
        if self.free == 0 {
            self.bytes.push(0);
            self.free = 8;
        }
        self.free -= 1;
        if let Some(last) = self.bytes.last_mut() {
            *last |= u8::from(flag) << self.free;
        }
    }

    /// The lowest `count` bits of `value`: u(n).
    pub fn fixed(&mut self, value: u32, count: u32) {
        for bit in (0..count).rev() {
            self.flag(value >> bit & 1 != 0);
        }
    }

    /// ue(v).
    pub fn unsigned(&mut self, value: u32) {
        let length = (value + 1).ilog2();
        self.fixed(0, length);
        self.fixed(value + 1, length + 1);
    }

    /// se(v).
    pub fn signed(&mut self, value: i32) {
        self.unsigned(2 * value.unsigned_abs() - u32::from(value > 0));
    }

    /// Whether less is `shown` than the width and height that are `coded`, and what is left off each side in 4:2:0.
    pub fn cropping(&mut self, coded: [u32; 2], shown: Size) {
        let right = coded[0] - shown.width;
        let bottom = coded[1] - shown.height;
        let is_cropped = right + bottom > 0;
        self.flag(is_cropped);
        if is_cropped {
            for pixels in [0, right, 0, bottom] {
                self.unsigned(pixels / 2);
            }
        }
    }

    /// The start of `vui_parameters`: square pixels, and what the samples mean.
    pub fn appearance(&mut self, color: Color) {
        const SQUARE_PIXELS: u32 = 1;
        const UNSPECIFIED_FORMAT: u32 = 5;
        self.flag(true); // aspect_ratio_info_present_flag
        self.fixed(SQUARE_PIXELS, 8);
        self.flag(false); // overscan_info_present_flag

        self.flag(true); // video_signal_type_present_flag
        self.fixed(UNSPECIFIED_FORMAT, 3);
        self.flag(color.range == Range::Full);
        self.flag(true); // colour_description_present_flag
        for code in [color.primaries.code(), color.transfer.code(), color.matrix.code()] {
            self.fixed(code, 8);
        }
        let has_other_siting = color.chroma_location != ChromaLocation::Left;
        self.flag(has_other_siting);
        if has_other_siting {
            self.unsigned(color.chroma_location.code());
            self.unsigned(color.chroma_location.code());
        }
    }

    /// The bytes, ended by `rbsp_trailing_bits`.
    pub fn with_trailing_bits(mut self) -> Vec<u8> {
        self.flag(true);
        self.bytes
    }

    /// The bytes, filled up with `cabac_alignment_one_bit`.
    pub fn aligned_for_cabac(mut self) -> Vec<u8> {
        self.fixed(u32::MAX, self.free);
        self.bytes
    }
}

/// Appends a NAL unit with its start code, and keeps start codes out of its `payload`.
pub fn append_unit(stream: &mut Vec<u8>, header: &[u8], payload: &[u8]) {
    const EMULATION_PREVENTION: u8 = 3;
    stream.reserve(payload.len() + payload.len() / 1024 + 8);
    stream.extend([0, 0, 0, 1]);
    stream.extend(header);

    let mut zeros = 0;
    for &byte in payload {
        if zeros == 2 && byte <= 3 {
            stream.push(EMULATION_PREVENTION);
            zeros = 0;
        }
        stream.push(byte);
        zeros = if byte == 0 { zeros + 1 } else { 0 };
    }
    if zeros > 0 {
        stream.push(EMULATION_PREVENTION);
    }
}
