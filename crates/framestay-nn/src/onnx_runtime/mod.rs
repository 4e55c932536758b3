//! The binding to ONNX Runtime, which is found at run time.

#![allow(unsafe_code, reason = "ONNX Runtime is bound to memory by its address")]

mod library;
mod session;
mod tensor;

pub use library::find;
pub use session::Provider;
pub(crate) use session::{Session, Sessions};
pub(crate) use tensor::{Layout, Tensor};
