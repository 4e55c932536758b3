//! The encoder against its reference, against decoders, and against what it is asked for.

mod hdr;
mod levels;
mod limits;

use framestay_encoding_check::harness::Harness;
use framestay_hevc::Hevc;

static HARNESS: Harness<Hevc> = Harness::new("hevc");

framestay_encoding_check::shared_tests!(HARNESS);
