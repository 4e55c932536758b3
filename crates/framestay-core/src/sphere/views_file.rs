//! Reading a file of timed views. `docs/spherical.md` describes the format.

use super::View;
use super::camera_move::{CameraMove, CameraMoveError, TimedView};
use crate::time::parse_time;

/// The newest version of the format. A file that names none has the first.
const VERSION: &str = "1";

const COLUMNS: [&str; 4] = ["time", "yaw", "pitch", "fov"];

/// What a spreadsheet writes into a cell that has no value. None begins a comment.
const SPREADSHEET_ERRORS: [&str; 6] = ["#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!"];

impl CameraMove {
    /// Reads lines of `TIME YAW,PITCH,FOV`, or a spreadsheet's export of those four columns.
    pub fn from_text(bytes: &[u8]) -> Result<Self, CameraMoveError> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n");
        let mut views = Vec::new();
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let view =
                read_line(line).map_err(|why| CameraMoveError(format!("line {number}: {why}")))?;
            views.extend(view);
        }
        Self::new(views)
    }
}

/// The view of a line that has one.
fn read_line(line: &str) -> Result<Option<TimedView>, String> {
    let line = line.to_lowercase();
    if let Some(error) = SPREADSHEET_ERRORS.iter().find(|&error| line.contains(error)) {
        return Err(format!("a cell holds {} in place of a number", error.to_uppercase()));
    }
    let content = line.split('#').next().unwrap_or_default().to_owned();
    // Where semicolons part the columns, a comma is the decimal mark.
    let content = if content.contains(';') { content.replace(',', ".") } else { content };
    let is_separator = |letter: char| letter.is_whitespace() || ",;\"".contains(letter);
    let is_unit = |word: &str| word.starts_with(['(', '[']);
    let words: Vec<_> =
        content.split(is_separator).filter(|word| !word.is_empty() && !is_unit(word)).collect();

    match words[..] {
        [] | ["version", VERSION] | ["sep="] => Ok(None),
        _ if words == COLUMNS => Ok(None),
        _ if words.contains(&"yaw") => {
            Err(format!("the columns must be just {}, in that order", COLUMNS.join(", ")))
        }
        ["version", other] => {
            Err(format!("it is of version {other}, and this Framestay reads {VERSION}"))
        }
        [time, yaw, pitch, fov] => {
            let view = [yaw, pitch, fov].join(",").parse::<View>();
            let timed = parse_time(time).and_then(|time| Ok((time, view?)));
            timed.map(Some).map_err(|error| error.to_string())
        }
        _ if content.contains('\0') => Err("it is not UTF-8 text; save it as that".into()),
        _ => Err(format!(
            "expected the 4 numbers of TIME YAW,PITCH,FOV, with a point for decimals, and found {}",
            words.len()
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: impl AsRef<[u8]>) -> Result<CameraMove, String> {
        CameraMove::from_text(text.as_ref()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        let clean = "version 1\n0 -10.5,0,90\n1:30.5 20,5,60 # the lake\n";
        let wide: Vec<u8> =
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved: [&[u8]; 6] = [
            b"\xef\xbb\xbfsep=,\r\nTime (s),Yaw,Pitch,FOV\r\n0,-10.5,0,90\r\n90.5,20,5,60\r\n,,,\r\n",
            b"0;-10,5;0;90\r90,5;20;5;60",
            b"\"0\",\"-10.5\",\"0\",\"90\"\n\n90.5\t20\t5\t60  \n",
            b"# Bl\xe9d\n0 -10.5, 0, 90\n90.5 20, 5, 60",
            "0\u{a0}-10.5,0,90\n90.5 20,5,60".as_bytes(),
            &wide,
        ];
        for bytes in saved {
            assert_eq!(read(bytes).unwrap(), read(clean).unwrap());
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let cases = [
            ("0 0,0,90\n1,5 0,0,90", "line 2: expected the 4 numbers"),
            ("soon 0,0,90", "line 1: 'soon' is not valid: expected a time"),
            ("0 0,100,90", "expected a pitch"),
            ("version 2", "version 2"),
            ("#N/A,40,0,90", "a cell holds #N/A"),
            ("time,pitch,yaw,fov", "the columns must be just time, yaw, pitch, fov"),
            ("2 0,0,90\n1 0,0,90", "the view at 1 s follows the one at 2 s"),
            ("# nothing", "it has no view"),
        ];
        for (text, expected) in cases {
            assert!(read(text).unwrap_err().contains(expected), "{text}");
        }
    }
}
