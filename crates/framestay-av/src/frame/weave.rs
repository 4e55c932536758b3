//! One frame of two pictures that each hold a field, or an eye.

use super::Frame;
use crate::error::call;
use crate::presentation::RawEye;
use crate::{Error, Result, compat, ff, side_data};
use framestay_core::fields::FieldOrder;
use framestay_core::layout::{FrameLayout, Plane};
use framestay_core::size::Size;
use framestay_core::spatial::{Packing, Stereo};

/// `AV_STEREO3D_VIEW_RIGHT`.
const RIGHT_VIEW: u32 = 2;

impl Frame {
    /// A frame of twice the height, whose fields are this picture and `second`, in that `order`. It has this
    /// one's time, tags and side data.
    pub fn woven_with(&self, second: &Self, order: FieldOrder) -> Result<Self> {
        self.check_in_system_memory("video that is coded as single fields is woven on the CPU")?;
        let Size { width, height } = self.size();
        let (mut frame, mut fields) = self.with_room_for(second, Size::new(width, 2 * height))?;
        if order == FieldOrder::BottomFirst {
            fields.reverse();
        }

        let from = self.raw();
        let to = frame.raw_mut();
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

        for (parity, planes) in fields.iter().enumerate() {
            frame.copy_rows(planes, |_, y| [0, 2 * y + parity]);
        }
        Ok(frame)
    }

    /// Whether this is the picture of another layer of MV-HEVC that goes with `first`.
    pub(crate) fn is_other_view_of(&self, first: &Self) -> bool {
        self.packet() == first.packet() && self.time() == first.time()
    }

    /// A frame of this `layout` that has this picture of a base layer and the `other` eye's. It has this one's time and tags.
    pub(crate) fn beside(&self, other: &Self, layout: Stereo) -> Result<Self> {
        let Size { width, height } = self.size();
        let is_beside = layout.packing == Packing::SideBySide;
        let size =
            if is_beside { Size::new(2 * width, height) } else { Size::new(width, 2 * height) };
        let (mut frame, mut eyes) = self.with_room_for(other, size)?;

        let kind = ff::AVFrameSideDataType::STEREO3D;
        let view = side_data::read(self.side_data(kind)).map(|[_, _, view]: RawEye| view);
        if (view == Some(RIGHT_VIEW)) != layout.is_right_first {
            eyes.reverse();
        }
        // SAFETY: the frame is ours alone.
        unsafe { ff::av_frame_remove_side_data(frame.raw_mut(), kind) };

        frame.copy_rows(&eyes[0], |_, y| [0, y]);
        frame.copy_rows(&eyes[1], |plane, y| {
            if is_beside {
                [plane.row_bytes, y]
            } else {
                [0, plane.data.len().div_ceil(plane.pitch) + y]
            }
        });
        Ok(frame)
    }

    /// A blank frame of this `size` that is otherwise like this picture, with the planes of this and of the `second`.
    fn with_room_for<'a>(
        &'a self,
        second: &'a Self,
        size: Size,
    ) -> Result<(Self, [Vec<Plane<'a>>; 2])> {
        let [Some(first_planes), Some(second_planes)] = [self.planes(), second.planes()] else {
            return Err(Error::new(format!(
                "two pictures of {} cannot make one frame",
                self.format_name()
            )));
        };
        if (self.size(), self.sample_format()) != (second.size(), second.sample_format()) {
            return Err(Error::new("two pictures of one frame differ in size or format"));
        }

        let mut frame = Self::empty()?;
        frame.dynamic_hdr = self.dynamic_hdr.clone();
        let from = self.raw();
        let to = frame.raw_mut();
        to.width = size.width as i32;
        to.height = size.height as i32;
        to.format = from.format;
        // SAFETY: both are live, and the new one is described and has no buffers yet.
        unsafe {
            call("allocating a frame", || ff::av_frame_get_buffer(to, 0))?;
            call("copying a frame's properties", || ff::av_frame_copy_props(to, from))?;
        }
        to.decode_error_flags |= second.raw().decode_error_flags;
        Ok((frame, [first_planes, second_planes]))
    }

    /// Copies each row of some `planes` to the byte and the row that `place` gives it, as far as it fits. The frame must be
    /// new from [`with_room_for`](Self::with_room_for).
    fn copy_rows(&mut self, planes: &[Plane], place: impl Fn(&Plane, usize) -> [usize; 2]) {
        let layout = FrameLayout::new(self.size(), self.pixel().expect("it has planes"));
        let to = self.raw_mut();
        for (index, (plane, room)) in planes.iter().zip(layout.planes()).enumerate() {
            for (y, row) in plane.rows().enumerate() {
                let [x, y] = place(plane, y);
                if y >= room.rows {
                    break;
                }
                let bytes = row.len().min(room.row_bytes.saturating_sub(x));
                // SAFETY: the new plane has this row and these bytes in it, and nobody else has the plane.
                unsafe {
                    let start = to.data[index].add(y * to.linesize[index] as usize + x);
                    start.copy_from_nonoverlapping(row.as_ptr(), bytes);
                }
            }
        }
    }
}
