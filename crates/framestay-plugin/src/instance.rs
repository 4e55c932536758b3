//! An open codec behind the C interface, which no error or panic may cross.

use crate::abi::{self, State};
use std::error::Error;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result of a codec's call. The error's words go into Framestay's report.
pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Instance<C> {
    codec: C,
    message: *mut c_char,
    /// Whether a call has failed. The host is not told of that by `reset`, and goes on.
    has_failed: bool,
}

impl<C> Instance<C> {
    pub fn into_state(codec: C, host: &abi::Host) -> State {
        Box::into_raw(Box::new(Self { codec, message: host.message, has_failed: false })).cast()
    }

    /// Makes a call of the codec, and gives its status.
    ///
    /// # Safety
    /// `state` must come from `into_state` for this type, and be in no other use.
    pub unsafe fn call(state: State, call: impl FnOnce(&mut C) -> Result<i32>) -> i32 {
        // SAFETY: the caller's contract. The host keeps its message until the codec is closed.
        unsafe {
            let instance = &mut *state.cast::<Self>();
            if instance.has_failed {
                return abi::FAILED;
            }
            let status = status_of(instance.message, || call(&mut instance.codec));
            instance.has_failed = status == abi::FAILED;
            status
        }
    }

    /// # Safety
    /// As for `call`, and `state` may not be used again.
    pub unsafe extern "C" fn close(state: State) {
        // SAFETY: the caller's contract.
        let instance = unsafe { Box::from_raw(state.cast::<Self>()) };
        _ = catch_unwind(AssertUnwindSafe(|| drop(instance)));
    }
}

/// The status of a `call`. The words of a failure go into `message`.
///
/// # Safety
/// `message` must have room for [`abi::MESSAGE_SIZE`] bytes.
pub unsafe fn status_of(message: *mut c_char, call: impl FnOnce() -> Result<i32>) -> i32 {
    let error = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => error,
        Err(_) => "it panicked".into(),
    };
    let words = error.to_string();
    let length = words.len().min(abi::MESSAGE_SIZE - 1);
    // SAFETY: the caller's contract.
    unsafe {
        message.copy_from_nonoverlapping(words.as_ptr().cast(), length);
        message.add(length).write(0);
    }
    abi::FAILED
}
