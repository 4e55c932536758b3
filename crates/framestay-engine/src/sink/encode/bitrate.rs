//! Leaving room in a bitrate for the dynamic HDR metadata, which is added to packets that the encoder has finished.

use crate::context::OpenContext;
use crate::runtime::Warning;
use framestay_core::plan::EncoderSetup;

/// The options that hold the mean bitrate and the cap.
const BITRATE_OPTIONS: [&str; 2] = ["b", "maxrate"];

/// The pictures keep this share of a bitrate, however much the metadata takes.
const LEAST_SHARE: f64 = 0.25;

/// The `setup` with bitrates that are lower by that of the metadata. Warns if one is too low to hold the metadata.
pub fn less_metadata(context: &OpenContext, setup: &EncoderSetup) -> EncoderSetup {
    let frame_rate = context.video_facts().frame_rate.value();
    let metadata = 8.0 * context.video.metadata_bytes as f64 * frame_rate;

    let mut setup = setup.clone();
    for (_, value) in setup.options.iter_mut().filter(|(key, _)| BITRATE_OPTIONS.contains(key)) {
        // Zero stands for no limit.
        let Some(whole) = value.parse().ok().filter(|&whole: &f64| whole > 0.0) else { continue };
        let least = LEAST_SHARE * whole;
        if whole - metadata < least {
            context.resources.stats.warn(Warning::Advice(format!(
                "the frames' HDR metadata alone takes {:.0} kb/s, so the video exceeds its bitrate; raise that, or \
                 leave the metadata out with --color sdr",
                metadata / 1000.0
            )));
        }
        *value = (whole - metadata).max(least).round().to_string();
    }
    setup
}
