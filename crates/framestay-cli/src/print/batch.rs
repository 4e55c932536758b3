//! What became of a batch and of each of its files.

use super::{clock, kept_work};
use framestay::{BatchFile, BatchReport, FileStatus};

pub fn batch_file(BatchFile { input, output, status, .. }: &BatchFile) -> String {
    let (input, output) = (input.display(), output.display());
    match status {
        FileStatus::Converted { report } => {
            let (frames, seconds, route) = (report.frames, report.seconds, &report.route);
            format!("{input} -> {output}: {frames} frames in {seconds:.1} s, {route}\n")
        }
        FileStatus::Failed { error } => format!("error: {input}: {error}{}\n", kept_work(error)),
        _ => format!("{input}: skipped, as {output} exists\n"),
    }
}

pub fn batch(report: &BatchReport) -> String {
    let BatchReport { converted, skipped, failed, .. } = report;
    let time = clock(report.seconds);
    let mut text =
        format!("{converted} converted, {skipped} skipped, {failed} failed, in {time}\n");
    for file in report.files.iter().filter(|file| matches!(file.status, FileStatus::Failed { .. }))
    {
        text += &format!("  failed: {}\n", file.input.display());
    }
    match &report.ignored[..] {
        [] => text,
        [one] => format!("{text}  not a video by its name: {}\n", one.display()),
        [first, others @ ..] => {
            let (first, others) = (first.display(), others.len());
            format!("{text}  not videos by their names: {first} and {others} more\n")
        }
    }
}
