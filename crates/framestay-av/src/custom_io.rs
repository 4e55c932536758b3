//! FFmpeg's way into bytes that we read for it.

use crate::error::allocated;
use crate::{Result, ff};
use std::ffi::{c_int, c_void};
use std::io::{Read, Seek, SeekFrom};
use std::ptr::NonNull;

/// The buffer size of FFmpeg's own files.
const BUFFER_BYTES: usize = 32 << 10;

type SeekCallback = unsafe extern "C" fn(*mut c_void, i64, c_int) -> i64;

/// What FFmpeg's callbacks are given.
struct Source<R> {
    reader: R,
    length: u64,
    /// What the reader fills. FFmpeg's own buffer is not initialised, and must stay as it is at the end of the
    /// file, since FFmpeg seeks back within it.
    scratch: Vec<u8>,
}

/// It must outlive the demuxer that reads it.
pub(crate) struct CustomIo<R> {
    raw: NonNull<ff::AVIOContext>,
    source: NonNull<Source<R>>,
}

impl<R: Read + Seek> CustomIo<R> {
    /// Lets FFmpeg read from a `reader` of `length` bytes.
    pub fn with_reader(reader: R, length: u64) -> Result<Self> {
        Self::allocate(reader, length, Some(seek::<R>))
    }
}

impl<R: Read> CustomIo<R> {
    /// Lets FFmpeg read from a `reader` that cannot seek.
    pub fn with_stream(reader: R) -> Result<Self> {
        Self::allocate(reader, 0, None)
    }

    fn allocate(reader: R, length: u64, seek: Option<SeekCallback>) -> Result<Self> {
        // SAFETY: the context owns the buffer, and we own it and the source that its callbacks are given.
        unsafe {
            let buffer = allocated(ff::av_malloc(BUFFER_BYTES))?.as_ptr();
            let source = Source { reader, length, scratch: vec![0; BUFFER_BYTES] };
            let source = NonNull::from(Box::leak(Box::new(source)));
            let raw = ff::avio_alloc_context(
                buffer.cast(),
                BUFFER_BYTES as c_int,
                0,
                source.as_ptr().cast(),
                Some(read::<R>),
                None,
                seek,
            );
            if raw.is_null() {
                ff::av_free(buffer);
                drop(Box::from_raw(source.as_ptr()));
            }
            Ok(Self { raw: allocated(raw)?, source })
        }
    }
}

impl<R> CustomIo<R> {
    pub fn raw(&self) -> *mut ff::AVIOContext {
        self.raw.as_ptr()
    }

    pub fn reader(&mut self) -> &mut R {
        // SAFETY: we own it, and FFmpeg uses it only within calls on the demuxer, whose owner has lent us.
        unsafe { &mut self.source.as_mut().reader }
    }
}

impl<R> Drop for CustomIo<R> {
    fn drop(&mut self) {
        // SAFETY: we own all three. FFmpeg may have replaced the buffer.
        unsafe {
            ff::av_free(self.raw.as_ref().buffer.cast());
            ff::avio_context_free(&mut self.raw.as_ptr());
            drop(Box::from_raw(self.source.as_ptr()));
        }
    }
}

unsafe extern "C" fn read<R: Read>(source: *mut c_void, buffer: *mut u8, room: c_int) -> c_int {
    // SAFETY: it is the context's source, which only its demuxer's thread uses.
    let source = unsafe { &mut *source.cast::<Source<R>>() };
    let room = source.scratch.len().min(room.max(0) as usize);
    let bytes = match source.reader.read(&mut source.scratch[..room]) {
        Ok(0) => return ff::AVERROR_EOF,
        Ok(count) => &source.scratch[..room][..count],
        Err(_) => return ff::AVERROR(libc::EIO),
    };
    // SAFETY: the buffer has room for so many bytes.
    unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    bytes.len() as c_int
}

unsafe extern "C" fn seek<R: Seek>(source: *mut c_void, offset: i64, whence: c_int) -> i64 {
    // SAFETY: it is the context's source, which only its demuxer's thread uses.
    let source = unsafe { &mut *source.cast::<Source<R>>() };
    let target = match whence & !ff::AVSEEK_FORCE {
        ff::AVSEEK_SIZE => return source.length as i64,
        libc::SEEK_CUR => Some(SeekFrom::Current(offset)),
        libc::SEEK_END => Some(SeekFrom::End(offset)),
        _ => offset.try_into().ok().map(SeekFrom::Start),
    };
    let reached = target.and_then(|target| source.reader.seek(target).ok());
    reached.map_or(ff::AVERROR(libc::EINVAL).into(), |byte| byte as i64)
}
