//! What the user should know about the picture before a job starts.

use crate::runtime::Warning;
use crate::source::Input;
use crate::source::{FileSource, Source};
use framestay_av::{DolbyVision, MATROSKA_HOLDS_ROTATION};
use framestay_core::codec::{Codec, Container};
use framestay_core::color::ToneCurve;
use framestay_core::fields::FieldRule;
use framestay_core::orientation::Orientation;
use framestay_core::plan::{GpuKind, Machine, Request, Route};

pub fn about(
    source: &FileSource,
    route: &Route,
    machine: &Machine,
    request: Request,
) -> impl Iterator<Item = Warning> + use<> {
    let input = &source.input;
    let video = &input.video;
    let skips = input.trim.skips() || source.span().start.is_some_and(|start| start.ticks > 0);
    let target = route.target.format;
    let settings = request.settings;
    let unused_bridge = if route.bridge.is_none() { settings.bridge } else { None };

    let graded = route.target.params(&video.source, settings).color_change().graded();
    let curve = settings.look.tone_curve;
    let tone_maps = graded.transfer.is_hdr() && !target.color.transfer.is_hdr();
    let unused_curve = (curve != ToneCurve::default() && !tone_maps).then_some(curve);

    let model_gpu = route.models.and_then(|(_, gpu)| gpu).map(|gpu| machine.gpus[gpu].kind);

    let warnings = [
        (model_gpu == Some(GpuKind::Software)).then(|| {
            "the models run on a software adapter, which is very slow; a GPU is far faster, and so is ONNX Runtime \
             on the CPU (`pip install onnxruntime`)".into()
        }),
        about_fields(input, route),
        about_subtitles(input),
        (!video.starts_with_keyframe && !skips)
            .then(|| "the video starts without a keyframe, so its first pictures are missing or incomplete".into()),
        input.unwanted_pulldown.then(|| {
            "the video looks like film with 3:2 pulldown; --detelecine would give back its 24 frames a second".into()
        }),
        (video.source.has_alpha && !settings.preserve && !route.target.alpha && settings.mask.is_none())
            .then(|| "the video's transparency is left out, and its picture laid over black; VP9 in WebM, FFV1 or ProRes 4444 would keep it".into()),
        (video.source.has_alpha && settings.mask.is_some())
            .then(|| "the mask takes the place of the video's own transparency, whose picture is laid over black".into()),
        about_dolby_vision(input, request),
        about_rotation(input, request),
        route.target.is_enlarged_to_fit(&video.source, settings).then(|| {
            format!("--size enlarges the picture to {}; --max-size would only shrink larger ones", target.size)
        }),
        (target.color.transfer.is_hdr() && target.pixel.depth == 8)
            .then(|| "HDR at 8 bits shows bands; 10 would not".into()),
        unused_curve.map(|curve| format!("the {curve} curve is not used, since this job does not make SDR of HDR (--color sdr)")),
        unused_bridge.map(|bridge| {
            format!("the {bridge} bridge is forced, but no frame of this job changes memory")
        }),
    ];
    warnings.into_iter().flatten().map(Warning::Advice)
}

/// The warning that Dolby Vision is left out, for an output that is no video file. Those have warnings of their own.
fn about_dolby_vision(input: &Input, request: Request) -> Option<String> {
    let DolbyVision { profile, has_ordinary_base } = input.video.dolby_vision?;
    let is_video_file =
        request.sink.container().is_some_and(|container| !container.is_pictures_only());
    (has_ordinary_base && !is_video_file)
        .then(|| format!("Dolby Vision (profile {profile}) is left out; its base layer is used"))
}

/// For an output that has the pictures as they are stored, whether its container cannot say how to turn them.
pub fn about_rotation(input: &Input, Request { settings, sink }: Request) -> Option<String> {
    let container = sink.container()?;
    if !settings.keeps_pictures() || input.video.source.orientation == Orientation::UPRIGHT {
        None
    } else if container.is_matroska() {
        (!MATROSKA_HOLDS_ROTATION).then(|| {
            "FFmpeg before 6.1 cannot give Matroska a display matrix, so the rotation is kept as a ROTATE tag, \
             which Framestay obeys but few players do".into()
        })
    } else {
        matches!(container, Container::Ts | Container::Mxf).then(|| {
            format!("the rotation is left out: a .{container} file has no place for it, so players show the picture turned")
        })
    }
}

fn about_subtitles(input: &Input) -> Option<String> {
    let burn_in = input.burn_in.as_ref()?;
    match burn_in.damaged {
        0 => burn_in
            .script
            .cues
            .lock()
            .is_empty()
            .then(|| "the subtitles to burn in are empty".into()),
        count => Some(format!("{count} of the subtitles cannot be read, and are left out")),
    }
}

fn about_fields(input: &Input, route: &Route) -> Option<String> {
    let flags = input.video.source.fields;
    let codec = route.target.codec;
    let is_left = flags.is_some() && !input.field_rule.applies_to(flags);

    if input.field_rule == FieldRule::Detelecine(None) {
        Some("the video does not have 30 frames a second, so its fields are matched but no frame is dropped".into())
    } else if route.target.fields.is_some()
        && !matches!(codec, Codec::H264 | Codec::Prores | Codec::Ffv1)
    {
        Some(format!(
            "{codec} is encoded as whole frames, so only the container says that the video is interlaced"
        ))
    } else if is_left && route.target.fields.is_none() {
        Some(
            "the video is interlaced and is processed as whole frames, so motion will show combing"
                .into(),
        )
    } else {
        None
    }
}
