//! The kinds of sample that the CPU route reads and writes, and its buffers.

use framestay_core::layout::{FrameLayout, Plane, PlaneMut};

/// A sample as it is stored.
pub trait Sample: bytemuck::Pod + Into<f32> + Send + Sync {}

impl Sample for u8 {}
impl Sample for u16 {}
impl Sample for f32 {}

/// A sample of a frame: one byte or two.
pub trait Word: Sample + Into<u32> {
    /// The low bits of `value`.
    fn truncate(value: u32) -> Self;
}

impl Word for u8 {
    #[inline(always)]
    fn truncate(value: u32) -> Self {
        value as Self
    }
}

impl Word for u16 {
    #[inline(always)]
    fn truncate(value: u32) -> Self {
        value as Self
    }
}

/// A cache line of floats, which is also the widest vector.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Line([f32; Line::LEN]);

impl Line {
    pub const LEN: usize = 16;
}

/// A reusable buffer in which no vector straddles two cache lines.
#[derive(Default)]
pub struct Floats(Vec<Line>);

impl Floats {
    /// The first `len` floats, which hold whatever was left there.
    pub fn sized(&mut self, len: usize) -> &mut [f32] {
        let lines = len.div_ceil(Line::LEN);
        if self.0.len() < lines {
            self.0.resize(lines, Line::default());
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len]
    }
}

/// A reusable frame between two steps.
#[derive(Default)]
pub struct FrameBuffer(Vec<u16>);

impl FrameBuffer {
    /// Lets `write` make each plane, given with its number, and returns them all.
    pub fn fill(
        &mut self,
        layout: &FrameLayout,
        mut write: impl FnMut(usize, PlaneMut),
    ) -> Vec<Plane<'_>> {
        self.fill_together(layout, |planes| {
            for (index, PlaneMut { data, pitch, row_bytes }) in planes.iter_mut().enumerate() {
                write(index, PlaneMut { data, pitch: *pitch, row_bytes: *row_bytes });
            }
        })
    }

    /// Lets `write` make all planes at once, and returns them.
    pub fn fill_together(
        &mut self,
        layout: &FrameLayout,
        write: impl FnOnce(&mut [PlaneMut]),
    ) -> Vec<Plane<'_>> {
        self.0.resize(layout.bytes() / 2, 0);
        let bytes = bytemuck::cast_slice_mut(&mut self.0);
        write(&mut layout.view_mut(bytes));
        layout.view(bytes)
    }
}
