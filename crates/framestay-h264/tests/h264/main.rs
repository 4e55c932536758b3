//! The encoder against its reference, against decoders, and against what it is asked for.

mod clips;
mod conformance;
mod gops;
mod harness;
mod headers;
mod kernels;
mod quality;
mod rate;
