//! One frame of two pictures that each hold a field.

use super::Frame;
use crate::error::call;
use crate::{Error, Result, compat, ff};
use framestay_core::fields::FieldOrder;
use framestay_core::layout::FrameLayout;
use framestay_core::size::Size;

impl Frame {
    /// A frame of twice the height, whose fields are this picture and `second`, in that `order`. It has this
    /// one's time, tags and side data.
    pub fn woven_with(&self, second: &Self, order: FieldOrder) -> Result<Self> {
        self.check_in_system_memory("video that is coded as single fields is woven on the CPU")?;
        let fields = match order {
            FieldOrder::TopFirst => [self.planes(), second.planes()],
            FieldOrder::BottomFirst => [second.planes(), self.planes()],
        };
        let [Some(top), Some(bottom)] = fields else {
            return Err(Error::new(format!("fields of {} cannot be woven", self.format_name())));
        };
        if (self.size(), self.sample_format()) != (second.size(), second.sample_format()) {
            return Err(Error::new("two fields of one frame differ in size or format"));
        }

        let mut frame = Self::empty()?;
        frame.dynamic_hdr = self.dynamic_hdr.clone();
        let from = self.raw();
        let to = frame.raw_mut();
        to.width = from.width;
        to.height = 2 * from.height;
        to.format = from.format;
        // SAFETY: both are live, and the new one is described and has no buffers yet.
        unsafe {
            call("allocating a frame", || ff::av_frame_get_buffer(to, 0))?;
            call("copying a frame's properties", || ff::av_frame_copy_props(to, from))?;
        }
        to.decode_error_flags |= second.raw().decode_error_flags;
        // Of the coding flags only the order changes: an entry must stay one.
        let picture_type = from.pict_type;
        let is_keyframe = compat::is_keyframe(from);
        compat::set_coding_flags(to, Some(order));
        to.pict_type = picture_type;
        #[cfg(ffmpeg_6_1)]
        {
            to.flags |= i32::from(is_keyframe) * ff::AV_FRAME_FLAG_KEY;
        }
        #[cfg(not(ffmpeg_6_1))]
        {
            to.key_frame = is_keyframe.into();
        }

        let pixel = self.pixel().expect("it has planes");
        let layout = FrameLayout::new(Size::new(to.width as u32, to.height as u32), pixel);
        for (index, (top, bottom)) in top.into_iter().zip(bottom).enumerate() {
            let rows = top.rows().zip(bottom.rows()).flat_map(|(top, bottom)| [top, bottom]);
            for (y, row) in rows.take(layout.planes()[index].rows).enumerate() {
                // SAFETY: the new plane has so many rows of the fields' width, and nobody else has it.
                unsafe {
                    let start = to.data[index].add(y * to.linesize[index] as usize);
                    start.copy_from_nonoverlapping(row.as_ptr(), row.len());
                }
            }
        }
        Ok(frame)
    }
}
