//! Write a decoder or an encoder for Framestay. Implement [`Encoder`] or [`Decoder`] in a `cdylib`, name the types in
//! [`export!`], and put a manifest beside the library. `docs/plugins.md` has the steps.
//!
//! ```
//! use framestay_plugin::{Encoder, EncoderConfig, Frame, Packet, Pixels, Result, Stream};
//!
//! struct Mine(Option<Packet>);
//!
//! impl Encoder for Mine {
//!     fn open(_: &EncoderConfig) -> Result<(Self, Stream)> {
//!         Ok((Self(None), Stream::default()))
//!     }
//!
//!     fn send(&mut self, frame: Option<(&Frame, Pixels)>) -> Result<()> {
//!         let Some((frame, pixels)) = frame else { return Ok(()) };
//!         let [luma, ..] = pixels.planes().ok_or("it takes only system memory")?;
//!         self.0 = Some(Packet { data: luma.data.to_vec(), id: frame.id, is_keyframe: true });
//!         Ok(())
//!     }
//!
//!     fn receive(&mut self) -> Result<Option<Packet>> {
//!         Ok(self.0.take())
//!     }
//! }
//!
//! framestay_plugin::export!(encoder: Mine);
//! # let plugin = framestay_plugin();
//! # assert!(plugin.encoder.is_some() && plugin.decoder.is_none());
//! ```
//!
//! An error or a panic fails the codec, and Framestay goes on with another. [`abi`] has the types of the C header,
//! `include/framestay_plugin.h`, which states the contract.

#![allow(unsafe_code, reason = "this crate is the boundary to C")]

pub mod abi;
mod decoder;
mod encoder;
mod instance;
mod pixels;

pub use abi::{Color, Format, Frame, Host};
pub use decoder::{Decoder, DecoderConfig};
pub use encoder::{Encoder, EncoderConfig, Packet, Stream};
pub use instance::Result;
pub use pixels::{Pixels, Plane, Target};

/// Exports the function that Framestay loads: `export!(encoder: A)`, `export!(decoder: B)`, or
/// `export!(decoder: B, encoder: A)`.
#[macro_export]
macro_rules! export {
    (decoder: $decoder:ty $(, encoder: $encoder:ty)?) => {
        $crate::export!($crate::abi::Plugin::EMPTY.with_decoder::<$decoder>()$(.with_encoder::<$encoder>())?);
    };
    (encoder: $encoder:ty) => {
        $crate::export!($crate::abi::Plugin::EMPTY.with_encoder::<$encoder>());
    };
    ($plugin:expr) => {
        /// The plug-in's entry point.
        #[allow(unsafe_code, reason = "Framestay finds the function by this name")]
        #[unsafe(no_mangle)]
        pub extern "C" fn framestay_plugin() -> &'static $crate::abi::Plugin {
            static PLUGIN: $crate::abi::Plugin = $plugin;
            &PLUGIN
        }
    };
}
