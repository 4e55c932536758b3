//! A frame's pixels, for the length of one call.

use crate::abi::{self, Format};

/// One plane in system memory.
#[derive(Debug)]
pub struct Plane<Bytes> {
    /// The plane from its first sample to its last.
    pub data: Bytes,
    /// The bytes from one row to the next.
    pub pitch: usize,
}

/// The pixels of a frame that Framestay has allocated.
#[derive(Clone, Copy, Debug)]
pub struct Pixels<'a> {
    pub(crate) raw: &'a abi::Pixels,
    pub(crate) format: Format,
    pub(crate) memory: u32,
}

impl<'a> Pixels<'a> {
    /// The addresses or the surface, as the C header describes them.
    pub fn raw(self) -> &'a abi::Pixels {
        self.raw
    }

    /// The planes of Y', Cb and Cr, if they are in system memory.
    pub fn planes(self) -> Option<[Plane<&'a [u8]>; 3]> {
        // SAFETY: Framestay's frames have these bytes, and keep them for the call.
        let borrow = |data: *mut [u8]| unsafe { &*data };
        Some(self.places()?.map(|Plane { data, pitch }| Plane { data: borrow(data), pitch }))
    }

    pub(crate) fn places(self) -> Option<[Plane<*mut [u8]>; 3]> {
        let Format { width, height, chroma, depth } = self.format;
        let place = |plane: usize| {
            let width = if plane > 0 && chroma != 444 { width.div_ceil(2) } else { width };
            let rows = if plane > 0 && chroma == 420 { height.div_ceil(2) } else { height };
            let pitch = self.raw.pitches[plane];
            let length = pitch * (rows as usize - 1) + (width * depth.div_ceil(8)) as usize;
            Plane {
                data: std::ptr::slice_from_raw_parts_mut(self.raw.planes[plane], length),
                pitch,
            }
        };
        (self.memory == abi::MEMORY_SYSTEM).then(|| [0, 1, 2].map(place))
    }
}

/// The frame that a decoder is to fill.
#[derive(Debug)]
pub struct Target<'a>(pub(crate) Pixels<'a>);

impl<'a> Target<'a> {
    /// The addresses or the surface, as the C header describes them.
    pub fn raw(&self) -> &'a abi::Pixels {
        self.0.raw
    }

    /// The planes of Y', Cb and Cr, if they are in system memory.
    pub fn planes(self) -> Option<[Plane<&'a mut [u8]>; 3]> {
        // SAFETY: the planes do not overlap, they are initialised, and nothing else uses them during the call.
        let borrow = |data: *mut [u8]| unsafe { &mut *data };
        Some(self.0.places()?.map(|Plane { data, pitch }| Plane { data: borrow(data), pitch }))
    }
}
