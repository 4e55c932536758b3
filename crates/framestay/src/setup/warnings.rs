//! What the user should know about the picture before a job starts.

use crate::input::VideoInput;
use framestay_core::plan::{Request, Route};

pub fn about(video: &VideoInput, route: &Route, request: Request) -> Vec<String> {
    let target = route.target.format;
    let unused_bridge = request.settings.bridge.filter(|_| route.bridge.is_none());

    let warnings = [
        video.interlaced.then(|| {
            "the video is interlaced and is treated as progressive, so motion may show combing"
                .into()
        }),
        video.has_alpha.then(|| "the video's transparency is left out".into()),
        video.stream.dolby_vision.map(|profile| {
            format!("Dolby Vision (profile {profile}) is left out; its base layer is converted")
        }),
        (target.color.transfer.is_hdr() && target.pixel.depth == 8)
            .then(|| "HDR at 8 bits shows bands; 10 would not".into()),
        unused_bridge.map(|bridge| {
            format!("the {bridge} bridge is forced, but no frame of this job changes memory")
        }),
    ];
    warnings.into_iter().flatten().collect()
}
