//! The encoder against its reference, against decoders, and against what it is asked for.

mod levels;
mod limits;

use framestay_encoding_check::harness::Harness;
use framestay_h264::H264;

static HARNESS: Harness<H264> = Harness::new("h264");

framestay_encoding_check::shared_tests!(HARNESS);
