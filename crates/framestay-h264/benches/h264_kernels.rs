//! The time of each kernel of the H.264 encoder.
//!
//!     cargo bench -p framestay-h264 -- /path/to/clip

fn main() -> Result<(), Box<dyn std::error::Error>> {
    framestay_encoding_check::benchmark::run::<framestay_h264::H264>()
}
