//! Opening a file of subtitles.

use super::Charset;
use crate::demux::Reader;
use crate::runtime::{Error, Result};
use framestay_av::Location;
use std::fs;
use std::path::Path;
use std::sync::Arc;

/// The extensions of the formats that are a text. Any other file is read as a container.
const TEXT_EXTENSIONS: [&str; 7] = ["srt", "ass", "ssa", "vtt", "smi", "sami", "txt"];

/// FFmpeg is given a text as UTF-8 with line feeds, since each of its readers takes other forms of it.
pub fn open(path: &Path, charset: Charset) -> Result<Reader> {
    let extension = path.extension().unwrap_or_default();
    if !TEXT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Reader::open(path);
    }

    let bytes = fs::read(path).map_err(|error| Error::input(path, error))?;
    let text = charset
        .decode(&bytes)
        .ok_or_else(|| Error::input(path, format_args!("it {}", charset.complaint())))?;
    let text = plain_lines(&text);
    if extension.eq_ignore_ascii_case("srt")
        && let Some(line) = timing_lines(&text).find(|line| is_damaged_timing(line))
    {
        let cause = format!(
            "its times '{}' are not written like 00:01:02,500 --> 00:01:04,000",
            line.trim()
        );
        return Err(Error::input(path, cause));
    }
    Reader::open(Location::Memory(Arc::new(text)))
        .map_err(|_| Error::input(path, "it holds no subtitles of a kind that FFmpeg knows"))
}

/// The lines of SubRip that follow a cue's number.
fn timing_lines(text: &str) -> impl Iterator<Item = &str> {
    let pairs = text.lines().zip(text.lines().skip(1));
    pairs.filter(|(number, _)| number.trim().parse::<u32>().is_ok()).map(|(_, line)| line)
}

/// Whether a line of SubRip is meant for a cue's times, but FFmpeg would take it for the last cue's words.
fn is_damaged_timing(line: &str) -> bool {
    let Some((start, end)) = line.split_once('>') else { return false };
    let time = start.trim_end_matches(['-', '\u{2013}', '\u{2014}', ' ']).trim_start();
    let arrow = start.trim_start()[time.len()..].trim_start();
    let end = end.split_whitespace().next().unwrap_or_default();
    let fields = |time: &str| {
        let is_time = time.contains(':')
            && time.split([':', ',', '.']).all(|field| field.parse::<i64>().is_ok());
        is_time.then(|| time.split([':', ',', '.']).count())
    };
    match (fields(time), fields(end)) {
        (Some(4), Some(4)) => arrow != "--",
        (Some(_), Some(_)) => !arrow.is_empty(),
        _ => false,
    }
}

fn plain_lines(text: &str) -> String {
    let text = text.trim_start().replace("\r\n", "\n").replace('\r', "\n");
    // A script that was copied from a web page has no-break spaces, which would hide the names of its fields.
    let plain = |line: &str| {
        if line.starts_with("Format:") { line.replace('\u{a0}', " ") } else { line.to_owned() }
    };
    text.split_inclusive('\n').map(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_that_would_become_words_are_noticed() {
        for line in
            ["00:00:03,000 -> 00:00:04,000", "00:03,000 --> 00:04,000", "00:00:05 --> 00:00:06"]
        {
            assert!(is_damaged_timing(line), "{line}");
        }
        for line in
            [" 0:0:3.0-->0:0:4,00 X1:5", "<i>At 10:30</i> -> noon", "10:30 > 9:15", "A --> B"]
        {
            assert!(!is_damaged_timing(line), "{line}");
        }
    }

    #[test]
    fn no_break_spaces_stay_in_the_words_and_leave_the_names_of_fields() {
        let script = "Format:\u{a0}Start,\u{a0}Text\rDialogue: 0,Oui\u{a0}!\r\n";
        assert_eq!(plain_lines(script), "Format: Start, Text\nDialogue: 0,Oui\u{a0}!\n");
    }
}
