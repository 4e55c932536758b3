//! The time of each kernel of the HEVC encoder.
//!
//!     cargo bench -p framestay-hevc -- /path/to/clip

fn main() -> Result<(), Box<dyn std::error::Error>> {
    framestay_encoding_check::benchmark::run::<framestay_hevc::Hevc>()
}
