//! What became of a batch and of each of its files.

use super::{clock, kept_work, line, name, sizes};
use framestay::{BatchFile, BatchReport, FileStatus};
use indicatif::DecimalBytes;

pub fn batch_file(BatchFile { input, output, status, .. }: &BatchFile) -> String {
    let input = name(input);
    let output = name(output);
    match status {
        FileStatus::Converted { report } => {
            let frames = report.frames;
            let seconds = report.seconds;
            let route = &report.route;
            let sizes = sizes(report.input_bytes, report.output_bytes).unwrap_or_default();
            format!("{input} -> {output}: {sizes}, {frames} frames in {seconds:.1} s, {route}\n")
        }
        FileStatus::Failed { error } => {
            format!("error: {input}: {}{}\n", line(&error.to_string()), kept_work(error))
        }
        FileStatus::Planned => format!("{input} -> {output}\n"),
        _ => format!("{input}: skipped, as {output} exists\n"),
    }
}

pub fn batch(report: &BatchReport) -> String {
    let BatchReport { converted, skipped, failed, planned, input_bytes, output_bytes, .. } =
        *report;
    let time = clock(report.seconds);
    let mut text = match planned {
        0 => format!("{converted} converted, {skipped} skipped, {failed} failed, in {time}\n"),
        _ => format!(
            "{planned} would be converted, {skipped} skipped, {failed} would fail; nothing was written\n"
        ),
    };
    if converted > 0 {
        let sizes = sizes(Some(input_bytes), Some(output_bytes)).unwrap_or_default();
        let change = DecimalBytes(input_bytes.abs_diff(output_bytes));
        let share = 100.0 * input_bytes.abs_diff(output_bytes) as f64 / input_bytes.max(1) as f64;
        let verb = if output_bytes <= input_bytes { "saves" } else { "adds" };
        text += &format!("  {sizes}, which {verb} {change} ({share:.0}%)\n");
    }
    for file in report.files.iter().filter(|file| matches!(file.status, FileStatus::Failed { .. }))
    {
        text += &format!("  failed: {}\n", name(&file.input));
    }
    match &report.ignored[..] {
        [] => text,
        [one] => format!("{text}  not taken for an input: {}\n", name(one)),
        [first, others @ ..] => {
            let first = name(first);
            let others = others.len();
            format!("{text}  not taken for inputs: {first} and {others} more\n")
        }
    }
}
