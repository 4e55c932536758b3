//! A job's plan and its report.

use super::{Table, name, sizes};
use framestay::{
    AnimationReport, Candidate, Fallback, FetchReport, PixelBytes, Plan, PreviewReport,
    RecoveryReport, Report, Route, Segments, StillsReport, VideoFormat,
};
use indicatif::{DecimalBytes, HumanDuration};
use std::path::Path;
use std::time::Duration;

/// A job of audio alone has no formats to show.
fn formats(input: &VideoFormat, outputs: &[VideoFormat]) -> Table {
    let mut table = Table::default();
    if input.size.area() > 0 {
        table.row([&"from", input]);
        for output in outputs {
            table.row([&"to", output]);
        }
    }
    table
}

fn add_route(table: &mut Table, route: &Route, picture: &[String]) {
    if !picture.is_empty() {
        table.row([&"picture", &picture.join(", ")]);
    }
    table.row([&"route", route]);
    if !route.gpus.is_empty() {
        table.row([&"on", &route.gpus.join(", ")]);
    }
}

fn add_fallbacks(table: &mut Table, fallbacks: &[Fallback]) {
    for Fallback { what, why, frame, .. } in fallbacks {
        let when = if *frame > 0 { format!(" at frame {frame}") } else { String::new() };
        table.row([&"fallback", &format_args!("{what}{when}: {why}")]);
    }
}

fn add_pixel_bytes(table: &mut Table, bytes: PixelBytes) {
    let to_host = DecimalBytes(bytes.to_host);
    let to_gpu = DecimalBytes(bytes.to_gpu);
    table.row([&"pixels", &format_args!("{to_host} to the host, {to_gpu} to the GPU")]);
}

pub fn report(report: &Report, output: Option<&Path>) -> String {
    let name = output.map_or_else(|| "discarded".into(), name);
    let mut table = formats(&report.input, &report.renditions);
    if let Some(sizes) = sizes(report.input_bytes, report.output_bytes) {
        table.row([&"size", &sizes]);
    }
    add_route(&mut table, &report.route, &report.picture);
    if !report.route.gpus.is_empty() {
        add_pixel_bytes(&mut table, report.pixel_bytes);
    }
    if report.segments.total > 1 {
        table.row([&"segments", &segments(report.segments)]);
    }
    table.row([&"bottleneck", &report.bottleneck]);
    add_fallbacks(&mut table, &report.fallbacks);
    let Report { frames, seconds, fps, .. } = report;
    match frames {
        0 => format!("{name}: done in {seconds:.1} s\n{}", table.text("  ")),
        _ => {
            format!("{name}: {frames} frames in {seconds:.1} s, {fps:.0} fps\n{}", table.text("  "))
        }
    }
}

pub fn recovery(report: &RecoveryReport, output: &Path) -> String {
    let mut table = Table::default();
    table.row([&"video", &format_args!("{:.2} s of {}", report.video_seconds, report.video)]);
    table.row([&"audio", &format_args!("{:.2} s", report.audio_seconds)]);
    table.row([&"left out", &format_args!("{} of other data", DecimalBytes(report.unknown_bytes))]);
    format!("{}: {} frames recovered\n{}", name(output), report.frames, table.text("  "))
}

pub fn download(FetchReport { output, bytes, reused_bytes, seconds, .. }: &FetchReport) -> String {
    let earlier = match reused_bytes {
        0 => String::new(),
        _ => format!(", {} from an earlier run", DecimalBytes(*reused_bytes)),
    };
    format!("{}: {} in {seconds:.1} s{earlier}\n", name(output), DecimalBytes(*bytes))
}

fn segments(Segments { total, reused, lanes, uncut, .. }: Segments) -> String {
    let mut text = total.to_string();
    if lanes > 1 {
        text += &format!(" in {lanes} lanes");
    }
    if reused > 0 {
        text += &format!(", {reused} from an earlier run");
    }
    text + &uncut.map_or_else(String::new, |reason| format!(", as {reason}"))
}

pub fn preview(report: &PreviewReport, output: &Path) -> String {
    let mut table = formats(&report.input, std::slice::from_ref(&report.output));
    let estimate = report.estimate;
    add_route(&mut table, &report.route, &report.picture);
    add_fallbacks(&mut table, &report.fallbacks);

    let time = HumanDuration(
        Duration::try_from_secs_f64(estimate.seconds.max(1.0)).unwrap_or(Duration::MAX),
    );
    let size = DecimalBytes(estimate.bytes);
    table.row([
        &"estimate",
        &format_args!("about {time} and {size} for the whole job's {} frames", estimate.frames),
    ]);
    format!("{}: before on the left, after on the right\n{}", name(output), table.text("  "))
}

pub fn stills(report: &StillsReport) -> String {
    let mut table = Table::default();
    add_route(&mut table, &report.route, &report.picture);
    add_fallbacks(&mut table, &report.fallbacks);

    let files = match &report.files[..] {
        [first, .., last] => {
            format!("{} stills, {} to {}", report.files.len(), name(first), name(last))
        }
        files => files.iter().map(|file| name(file)).collect(),
    };
    format!("{files}\n{}", table.text("  "))
}

pub fn animation(report: &AnimationReport, output: &Path) -> String {
    let AnimationReport { frames, duration, seconds, clips, poses, .. } = report;
    let mut table = Table::default();
    match clips {
        0 => table.row([&"motion", &format_args!("{poses} generated poses")]),
        1 => table.row([&"motion", &format_args!("{poses} poses from 1 clip")]),
        _ => table.row([&"motion", &format_args!("{poses} poses from {clips} clips")]),
    }
    if let Some(video) = &report.rendering {
        table.row([&"to", &video.output]);
        table.row([&"route", &format_args!("renderer -> {}", video.encoder)]);
        table.row([&"on", &video.gpus.join(", ")]);
        add_pixel_bytes(&mut table, video.pixel_bytes);
        add_fallbacks(&mut table, &video.fallbacks);
    }
    let name = name(output);
    format!(
        "{name}: {frames} frames, {duration:.1} s of motion, in {seconds:.1} s\n{}",
        table.text("  ")
    )
}

fn summary(plan: &Plan) -> Table {
    let mut summary = formats(&plan.input, &plan.renditions);
    add_route(&mut summary, &plan.route, &plan.picture);
    add_fallbacks(&mut summary, &plan.fallbacks);
    for warning in &plan.warnings {
        summary.row([&"warning", warning]);
    }
    summary
}

pub fn dry_run(plan: &Plan) -> String {
    format!("nothing was written; the job would be\n{}", summary(plan).text("  "))
}

pub fn plan(plan: &Plan) -> String {
    let stages = plan.candidates.chunk_by(|a, b| a.role == b.role);
    summary(plan).text("")
        + &stages
            .map(|stage| format!("\n{}\n{}", stage[0].role, ranking(stage)))
            .collect::<String>()
}

fn ranking(candidates: &[Candidate]) -> String {
    let mut table = Table::default();
    for candidate in candidates {
        let terms: Vec<_> = candidate
            .terms
            .iter()
            .map(|term| format!("{} {:+}", term.reason, term.points))
            .collect();
        let reasons = candidate.excluded.clone().unwrap_or_else(|| terms.join(", "));
        let score = candidate.score.map_or("out".into(), |score| format!("{score:3}"));
        let place = candidate.gpu.as_ref().map_or(String::new(), |gpu| format!(" [{gpu}]"));

        let mark = if candidate.chosen { "*" } else { " " };
        table.row([
            &format_args!("{mark} {}", candidate.name),
            &score,
            &format_args!("{reasons}{place}"),
        ]);
    }
    table.text("")
}
