//! A decoded picture, in system memory or on a hardware surface.

mod foreign;
mod likeness;
mod side_data_tags;
mod weave;

use crate::error::{allocated, call};
use crate::packet::Mark;
use crate::{DolbyVision, Error, Result, compat, ff, pixel_format, side_data, tags};
use framestay_core::color::{ColorTags, HdrMetadata, Range};
use framestay_core::crop::Area;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::fields::FieldOrder;
use framestay_core::layout::{FrameLayout, Plane};
use framestay_core::orientation::Orientation;
use framestay_core::pixel::{Packing, PixelFormat};
use framestay_core::size::Size;
use framestay_core::time::Fraction;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

/// Bytes after a frame's last row, which FFmpeg's vector code may read.
const PADDING: usize = 128;

/// Memory of ours that a [`Frame`] can be made of. It is dropped with the frame's last user.
pub trait HostMemory: Send + 'static {
    /// The bytes, which start on a multiple of 64. [`Frame::wrap`] refuses any other.
    fn bytes(&mut self) -> &mut [u8];
}

/// Where a frame lies in CUDA's memory.
#[derive(Clone, Debug)]
pub struct CudaPlanes {
    /// The `CUcontext` that owns it.
    pub context: *mut c_void,
    /// The `CUstream` in whose order it is ready.
    pub stream: *mut c_void,
    /// The address and the pitch of each plane.
    pub planes: Vec<(u64, usize)>,
}

/// One of FFmpeg's frames.
pub struct Frame {
    raw: NonNull<ff::AVFrame>,
    /// The significant bits of each sample, where the format's name may claim more.
    pub(crate) depth: Option<u8>,
    /// The dynamic HDR metadata that was read from the frame's packet.
    pub dynamic_hdr: DynamicHdr,
    /// The frame's pixels, if FFmpeg has no buffers for them.
    pub(crate) foreign: Option<Arc<foreign::Foreign>>,
}

// SAFETY: a frame's buffers are reference-counted atomically, and may be released on any thread.
unsafe impl Send for Frame {}
// SAFETY: only `&mut` changes a frame.
unsafe impl Sync for Frame {}

/// The public head of `AVCUDADeviceContext`, whose header the bindings leave out.
#[repr(C)]
pub(crate) struct CudaDevice {
    pub context: *mut std::ffi::c_void,
    pub stream: *mut std::ffi::c_void,
}

impl Frame {
    pub(crate) fn empty() -> Result<Self> {
        // SAFETY: no preconditions.
        let raw = allocated(unsafe { ff::av_frame_alloc() })?;
        Ok(Self { raw, depth: None, dynamic_hdr: DynamicHdr::default(), foreign: None })
    }

    /// A frame that has no buffers yet.
    fn described(size: Size, format: ff::AVPixelFormat) -> Result<Self> {
        let mut frame = Self::empty()?;
        let raw = frame.raw_mut();
        raw.width = size.width as i32;
        raw.height = size.height as i32;
        raw.format = format.0;
        Ok(frame)
    }

    /// The bytes of [`HostMemory`] that a frame of this layout needs.
    pub fn bytes_for(layout: &FrameLayout) -> usize {
        layout.bytes() + PADDING
    }

    /// A frame whose pixels are in `memory`, in our own [`FrameLayout`].
    pub fn wrap<T: HostMemory>(size: Size, pixel: PixelFormat, mut memory: T) -> Result<Self> {
        unsafe extern "C" fn release<T>(owner: *mut c_void, _: *mut u8) {
            // SAFETY: this is the box that `wrap` gave away, and it comes back once.
            drop(unsafe { Box::from_raw(owner.cast::<T>()) });
        }

        let mut frame = Self::empty()?;
        let layout = FrameLayout::new(size, pixel);
        frame.depth = Some(pixel.depth);
        let raw = frame.raw_mut();
        (raw.width, raw.height, raw.format) =
            (size.width as i32, size.height as i32, pixel_format::to_ffmpeg(pixel)?.0);

        if memory.bytes().len() < Self::bytes_for(&layout) {
            return Err(Error::new("a frame's memory is too small for it"));
        }

        let owner = Box::into_raw(Box::new(memory));
        // SAFETY: nothing touches the owner again until `release`, so its bytes stay valid and
        // ours alone. Slicing checks that the planes lie inside them.
        unsafe {
            let bytes = &mut (*owner).bytes()[..Self::bytes_for(&layout)];
            let start = bytes.as_mut_ptr();
            if !start.addr().is_multiple_of(64) {
                release::<T>(owner.cast(), start);
                return Err(Error::new("a frame's memory does not start on a multiple of 64"));
            }
            raw.buf[0] =
                ff::av_buffer_create(start, bytes.len(), Some(release::<T>), owner.cast(), 0);
            allocated(raw.buf[0]).inspect_err(|_| release::<T>(owner.cast(), start))?;
            for (index, plane) in layout.planes().iter().enumerate() {
                raw.data[index] = start.add(plane.offset);
                raw.linesize[index] = plane.pitch as i32;
            }
        }
        Ok(frame)
    }

    /// Another frame with the same pixels, which are not copied.
    pub fn share(&self) -> Result<Self> {
        let mut frame =
            if self.foreign.is_some() { self.share_foreign()? } else { self.share_buffers()? };
        frame.depth = self.depth;
        frame.dynamic_hdr = self.dynamic_hdr.clone();
        Ok(frame)
    }

    fn share_buffers(&self) -> Result<Self> {
        let mut frame = Self::empty()?;
        // SAFETY: both are live, and the new one is empty.
        call("repeating a frame", || unsafe { ff::av_frame_ref(frame.raw_mut(), self.raw()) })?;
        Ok(frame)
    }

    /// A frame in system memory of its own, whose samples are all zero.
    pub fn blank(size: Size, pixel: PixelFormat) -> Result<Self> {
        let mut frame = Self::zeroed(size, pixel_format::to_ffmpeg(pixel)?)?;
        frame.depth = Some(pixel.depth);
        Ok(frame)
    }

    /// A frame in system memory of its own, with a copy of these `planes`.
    pub fn copy_of(size: Size, pixel: PixelFormat, planes: &[Plane]) -> Result<Self> {
        if !FrameLayout::new(size, pixel).is_layout_of(planes) {
            return Err(Error::new("a frame's planes do not have its format"));
        }
        let frame = Self::blank(size, pixel)?;
        let (starts, pitches) = frame.addresses();
        for (index, plane) in planes.iter().enumerate() {
            for (y, row) in plane.rows().enumerate() {
                // SAFETY: the frame is new, and has such rows.
                unsafe {
                    starts[index]
                        .add(y * pitches[index])
                        .copy_from_nonoverlapping(row.as_ptr(), row.len())
                };
            }
        }
        Ok(frame)
    }

    /// A picture at time zero whose samples are all zero.
    pub(crate) fn zeroed(size: Size, format: ff::AVPixelFormat) -> Result<Self> {
        let mut frame = Self::described(size, format)?;
        let raw = frame.raw_mut();
        raw.pts = 0;
        // SAFETY: the frame is described and has no buffers yet. Those that it gets are its alone.
        unsafe {
            call("allocating a frame", || ff::av_frame_get_buffer(raw, 0))?;
            for buffer in raw.buf.iter().filter_map(|buffer| buffer.as_ref()) {
                buffer.data.write_bytes(0, buffer.size);
            }
        }
        Ok(frame)
    }

    pub(crate) fn raw(&self) -> &ff::AVFrame {
        // SAFETY: we own it.
        unsafe { self.raw.as_ref() }
    }

    pub(crate) fn raw_mut(&mut self) -> &mut ff::AVFrame {
        // SAFETY: we own it.
        unsafe { self.raw.as_mut() }
    }

    pub(crate) fn surfaces(&self) -> Option<&ff::AVHWFramesContext> {
        // SAFETY: the reference, if any, holds a frames context for as long as the frame lives.
        unsafe { self.raw().hw_frames_ctx.as_ref()?.data.cast::<ff::AVHWFramesContext>().as_ref() }
    }

    /// The format of the samples, wherever they are.
    pub(crate) fn sample_format(&self) -> ff::AVPixelFormat {
        self.surfaces().map_or(ff::AVPixelFormat(self.raw().format), |surfaces| surfaces.sw_format)
    }

    pub(crate) fn side_data(&self, kind: ff::AVFrameSideDataType) -> Option<&[u8]> {
        // SAFETY: side data has `size` bytes, and lives as long as the frame.
        unsafe {
            ff::av_frame_get_side_data(self.raw(), kind)
                .as_ref()
                .map(|entry| compat::array(entry.data, entry.size))
        }
    }

    /// The size without the codec's padding on the right and below.
    pub fn size(&self) -> Size {
        Size::new(self.raw().width as u32, self.raw().height as u32)
    }

    /// The part that is shown. FFmpeg cannot take a margin off the left or the top of a surface.
    pub fn shown(&self) -> Area {
        let [left, top] = [self.raw().crop_left, self.raw().crop_top].map(|margin| margin as u32);
        Area::inside(self.size(), [left, top, 0, 0]).unwrap_or(Area::whole(self.size()))
    }

    /// How the samples are stored, if the kernels can read them.
    pub fn pixel(&self) -> Option<PixelFormat> {
        let named = pixel_format::from_ffmpeg(self.sample_format())?;
        Some(match self.depth {
            Some(depth) if named.depth == 16 && (9..16).contains(&depth) => {
                let packing =
                    if named.is_interleaved() { Packing::SemiPlanar } else { Packing::PlanarHigh };
                PixelFormat { depth, packing, ..named }
            }
            _ => named,
        })
    }

    /// FFmpeg's name for the format of the samples.
    pub fn format_name(&self) -> String {
        pixel_format::name(self.sample_format())
    }

    /// Whether it has a component or a palette with transparency.
    pub fn has_alpha(&self) -> bool {
        pixel_format::describe(self.sample_format())
            .is_some_and(|format| matches!(format.nb_components, 2 | 4))
            || self.has_clear_palette()
    }

    /// Whether the pixels are on a hardware surface rather than in system memory.
    pub fn is_surface(&self) -> bool {
        self.surfaces().is_some() || self.foreign.is_some()
    }

    /// Fails with this `reason` if the pixels are on a hardware surface.
    pub fn check_in_system_memory(&self, reason: &str) -> Result<()> {
        if self.is_surface() { Err(Error::new(reason)) } else { Ok(()) }
    }

    /// When it is shown, in ticks of its stream's clock, if the file says or implies that.
    pub fn time(&self) -> Option<i64> {
        tags::known(self.raw().best_effort_timestamp)
    }

    /// Gives it another time, or none.
    pub fn set_time(&mut self, ticks: Option<i64>) {
        self.raw_mut().best_effort_timestamp = ticks.unwrap_or(ff::AV_NOPTS_VALUE);
        if self.has_pts() {
            self.raw_mut().pts = self.raw().best_effort_timestamp;
        }
    }

    /// Gives it another duration, or none.
    pub fn set_duration(&mut self, ticks: Option<i64>) {
        compat::set_frame_duration(self.raw_mut(), ticks.unwrap_or(0));
    }

    /// Whether the file states that time. Otherwise it is when the frame left the decoder, as in AVI.
    pub fn has_pts(&self) -> bool {
        tags::known(self.raw().pts).is_some()
    }

    /// The number of the packet that it was decoded from, if the decoder passes that on.
    pub fn packet(&self) -> Option<u64> {
        self.mark().number()
    }

    /// Whether the file says that its packet is no keyframe. Some decoders, such as APNG's, call every frame one.
    pub fn has_dependent_packet(&self) -> bool {
        self.mark().is_dependent()
    }

    fn mark(&self) -> Mark {
        Mark(compat::packet_opaque(self.raw()))
    }

    /// Whether it is one picture that the decoder has given twice, if `last` has been kept up by this. Times that
    /// repeat in a file belong to different packets.
    pub fn repeats(&self, last: &mut Option<(u64, Option<i64>)>) -> bool {
        let identity = self.packet().map(|packet| (packet, self.time()));
        identity.is_some() && std::mem::replace(last, identity) == identity
    }

    /// Whether it and all that is shown after it can be decoded without any earlier packet. The start of
    /// a gradual refresh is flagged as a keyframe too, but is not a whole picture.
    pub fn is_entry(&self) -> bool {
        compat::is_keyframe(self.raw()) && self.raw().pict_type == ff::AVPictureType::I
    }

    /// How long it is shown, in the same ticks, if that is known.
    pub fn duration(&self) -> Option<i64> {
        Some(compat::frame_duration(self.raw())).filter(|&ticks| ticks > 0)
    }

    /// The colour tags. It is an error if they name a matrix that we cannot undo.
    pub fn color(&self) -> Result<ColorTags> {
        let raw = self.raw();
        let tags = tags::read((
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_location,
        ))?;
        let implied = || self.format_name().starts_with("yuvj").then_some(Range::Full);
        Ok(ColorTags { range: tags.range.or_else(implied), ..tags })
    }

    /// The static HDR metadata that came with it.
    pub fn hdr(&self) -> HdrMetadata {
        let mastering = self.side_data(ff::AVFrameSideDataType::MASTERING_DISPLAY_METADATA);
        side_data::read_hdr(mastering, self.side_data(ff::AVFrameSideDataType::CONTENT_LIGHT_LEVEL))
    }

    /// Whether the decoder had to make up part of it.
    pub fn is_damaged(&self) -> bool {
        self.raw().decode_error_flags != 0
    }

    /// The kind of Dolby Vision whose metadata came with it.
    pub fn dolby_vision(&self) -> Option<DolbyVision> {
        self.side_data(ff::AVFrameSideDataType::DOVI_METADATA).and_then(DolbyVision::from_metadata)
    }

    /// Whether closed captions came with it.
    pub fn has_captions(&self) -> bool {
        self.side_data(ff::AVFrameSideDataType::A53_CC).is_some()
    }

    /// The orientation that came with it.
    pub fn orientation(&self) -> Option<Orientation> {
        side_data::read(self.side_data(ff::AVFrameSideDataType::DISPLAYMATRIX))
            .map(side_data::orientation)
    }

    /// A pixel's width over its height, if the bitstream says.
    pub fn pixel_aspect(&self) -> Option<Fraction> {
        tags::fraction(self.raw().sample_aspect_ratio)
    }

    /// The order of its fields, if it is flagged as having two.
    pub fn fields(&self) -> Option<FieldOrder> {
        compat::fields(self.raw())
    }

    /// The planes, if they are in system memory, top row first, in a format that the kernels read.
    pub fn planes(&self) -> Option<Vec<Plane<'_>>> {
        let raw = self.raw();
        let pixel = self.pixel().filter(|_| !self.is_surface())?;
        let view = |(index, plane): (usize, &framestay_core::layout::PlaneLayout)| {
            let start = raw.data[index];
            let pitch = usize::try_from(raw.linesize[index]).ok()?;
            let aligned = (start as usize | pitch).is_multiple_of(pixel.sample_bytes());
            let len = pitch * plane.rows.checked_sub(1)? + plane.row_bytes;
            // SAFETY: a frame of this size and format has these rows, and nobody writes to it any more.
            let data = (aligned && pitch >= plane.row_bytes)
                .then(|| unsafe { compat::array(start, len) })?;
            Some(Plane { data, pitch, row_bytes: plane.row_bytes })
        };
        FrameLayout::new(self.size(), pixel).planes().iter().enumerate().map(view).collect()
    }

    /// FFmpeg's pointers and pitches, whose meaning depends on the frame's memory.
    pub fn addresses(&self) -> ([*mut u8; 4], [usize; 4]) {
        let raw = self.raw();
        (
            [0, 1, 2, 3].map(|index| raw.data[index]),
            [0, 1, 2, 3].map(|index| raw.linesize[index] as usize),
        )
    }

    /// Where it lies, if it is in CUDA's memory.
    pub fn cuda_planes(&self) -> Option<CudaPlanes> {
        let raw = self.raw();
        let surfaces =
            self.surfaces().filter(|surfaces| surfaces.format == ff::AVPixelFormat::CUDA)?;
        // SAFETY: a CUDA frames context keeps its CUDA device alive.
        let device = unsafe { &*(*surfaces.device_ctx).hwctx.cast::<CudaDevice>() };

        let planes = raw.data.iter().zip(raw.linesize).take(if self.pixel()?.is_interleaved() {
            2
        } else {
            3
        });
        let planes = planes.map(|(&address, pitch)| (address as u64, pitch as usize)).collect();
        Some(CudaPlanes { context: device.context, stream: device.stream, planes })
    }

    /// Copies a hardware surface into `memory`, and returns that as a frame.
    pub fn download(&self, memory: impl HostMemory) -> Result<Self> {
        self.download_into(Self::wrap(self.size(), self.readable_pixel()?, memory)?)
    }

    /// A copy of a hardware surface in system memory of its own.
    pub fn downloaded(&self) -> Result<Self> {
        self.download_into(Self::blank(self.size(), self.readable_pixel()?)?)
    }

    fn readable_pixel(&self) -> Result<PixelFormat> {
        self.pixel()
            .ok_or_else(|| Error::new(format!("surfaces of {} cannot be read", self.format_name())))
    }

    fn download_into(&self, mut target: Self) -> Result<Self> {
        // FFmpeg's download from Direct3D 12 writes all of the surface, whatever room there is.
        if let Some(pool) = self.surfaces()
            && pixel_format::name(pool.format) == "d3d12"
            && Size::new(pool.width as u32, pool.height as u32) != self.size()
        {
            return Err(Error::new("the decoder's surfaces are larger than its pictures"));
        }
        // The same layout may go by two names, and the transfer insists on the surface's.
        target.raw_mut().format = self.sample_format().0;
        // SAFETY: both frames have buffers of the same size and format.
        call("reading a frame from the GPU", || unsafe {
            ff::av_hwframe_transfer_data(target.raw_mut(), self.raw(), 0)
        })?;
        Ok(target)
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::av_frame_free(&mut self.raw.as_ptr()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use framestay_core::pixel::Chroma;

    /// So many bytes, which begin so far past a multiple of 64.
    struct Memory {
        buffer: Vec<u8>,
        past: usize,
        len: usize,
    }

    impl HostMemory for Memory {
        fn bytes(&mut self) -> &mut [u8] {
            let start = self.buffer.as_ptr().align_offset(64) + self.past;
            &mut self.buffer[start..][..self.len]
        }
    }

    #[test]
    fn memory_that_is_unaligned_or_short_is_refused() {
        let wraps = |past, len| {
            let memory = Memory { buffer: vec![0; 8192], past, len };
            Frame::wrap(Size::new(16, 16), PixelFormat::planar(Chroma::Yuv420, 8), memory).is_ok()
        };
        assert_eq!([wraps(0, 4096), wraps(1, 4096), wraps(0, 100)], [true, false, false]);
    }
}
