//! Fragmented MP4 of one track, whose segments are handed to the caller.

use super::Output;
use crate::error::call;
use crate::{Result, compat, ff};
use framestay_core::boxes;
use framestay_core::codec::Container;
use std::path::Path;
use std::ptr;

/// The header waits for the first packets, so that its edit list can hide a codec's delay.
pub(super) const FLAGS: &str = "+write_colr+frag_custom+dash+delay_moov+skip_sidx+skip_trailer";

impl Output {
    /// An output for HLS or DASH. Once it has packets, it gives its [`header`](Self::header) and then each
    /// [`fragment`](Self::fragment), in place of being finished.
    pub fn fragmented(container: Container) -> Result<Self> {
        let mut output = Self::without_file(Path::new("fragments"), container)?;
        output.open_fragment()?;
        Ok(output)
    }

    /// What a player needs before any fragment.
    pub fn header(&mut self) -> Result<Vec<u8>> {
        let header = self.fragment()?;
        boxes::amend_header(&header, &self.amendments).map_err(super::from_system)
    }

    /// The packets that have been written since the last fragment.
    pub fn fragment(&mut self) -> Result<Vec<u8>> {
        // SAFETY: the header has been written, and null asks for what is held back.
        unsafe {
            let raw = self.raw.as_ptr();
            call("writing to it", || ff::av_interleaved_write_frame(raw, ptr::null_mut()))?;
            call("writing to it", || ff::av_write_frame(raw, ptr::null_mut()))?;
        }
        let bytes = self.close_fragment();
        self.open_fragment().map(|()| bytes)
    }

    fn open_fragment(&mut self) -> Result<()> {
        // SAFETY: the context has no file at present.
        call("preparing it", || unsafe { ff::avio_open_dyn_buf(&mut self.raw.as_mut().pb) })
            .map(drop)
    }

    pub(super) fn close_fragment(&mut self) -> Vec<u8> {
        let mut bytes = ptr::null_mut();
        // SAFETY: the context's file is null or a buffer, whose bytes become ours.
        unsafe {
            let buffer = std::mem::replace(&mut self.raw.as_mut().pb, ptr::null_mut());
            let size = ff::avio_close_dyn_buf(buffer, &mut bytes);
            let copy = compat::array(bytes, size.max(0) as usize).to_vec();
            ff::av_free(bytes.cast());
            copy
        }
    }
}
