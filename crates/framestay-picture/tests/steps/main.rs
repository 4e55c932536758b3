//! The picture steps on the GPU and the CPU, against their reference and against what is known to be right.

mod agreement;
mod detail;
mod fields;
mod harness;
mod peak;
mod pictures;
mod rearranging;
mod spheres;
mod stamps;
