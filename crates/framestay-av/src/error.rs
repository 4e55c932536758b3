//! Errors from FFmpeg, with what it logged about them.

use crate::c_text::text;
use crate::{ff, log};
use std::ffi::{c_char, c_int};
use std::fmt::Display;
use std::ptr::NonNull;

/// A call into FFmpeg failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    code: c_int,
}

/// The result of a call into FFmpeg.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error that we found ourselves.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), code: 0 }
    }

    /// Damaged data that we found ourselves.
    pub fn damage(message: &str) -> Self {
        Self { message: message.into(), code: ff::AVERROR_INVALIDDATA }
    }

    /// `action` failed with `code`. FFmpeg's codes are vague, so what it last logged is added.
    pub(crate) fn from_code(action: impl Display, code: c_int) -> Self {
        let mut buffer = [0 as c_char; ff::AV_ERROR_MAX_STRING_SIZE];
        // SAFETY: the buffer's length is passed, and the result is always terminated.
        let meaning = unsafe {
            ff::av_strerror(code, buffer.as_mut_ptr(), buffer.len());
            text(buffer.as_ptr())
        };

        let message = match log::take_complaints() {
            Some(complaints) => format!("{action}: {complaints} ({meaning})"),
            None => format!("{action}: {meaning}"),
        };
        Self { message, code }
    }

    /// Takes any failure of a decoder on the CPU for the data's fault, unless memory ran out. Decoders
    /// report damage under many codes, some of their own.
    pub(crate) fn blame_data(self) -> Self {
        let is_ours = self.code == 0 || self.code == ff::AVERROR(libc::ENOMEM);
        if is_ours { self } else { Self { code: ff::AVERROR_INVALIDDATA, ..self } }
    }

    /// Whether the data was at fault, so that later data may still be good.
    pub fn is_damage(&self) -> bool {
        self.code == ff::AVERROR_INVALIDDATA
    }
}

/// Makes a call that returns a negative code on failure.
pub(crate) fn call(action: impl Display, function: impl FnOnce() -> c_int) -> Result<c_int> {
    log::take_complaints();
    match function() {
        code if code < 0 => Err(Error::from_code(action, code)),
        value => Ok(value),
    }
}

/// Makes a call that asks for the next item. `false` means that none is ready, or none is left.
pub(crate) fn poll(action: impl Display, function: impl FnOnce() -> c_int) -> Result<bool> {
    log::take_complaints();
    match function() {
        code if code == ff::AVERROR(libc::EAGAIN) || code == ff::AVERROR_EOF => Ok(false),
        code if code < 0 => Err(Error::from_code(action, code)),
        _ => Ok(true),
    }
}

/// The result of one of FFmpeg's allocating functions.
pub(crate) fn allocated<T>(pointer: *mut T) -> Result<NonNull<T>> {
    NonNull::new(pointer).ok_or_else(|| Error::new("out of memory"))
}
