//! The order of the fields in a line of ASS.
//!
//! A script may declare its own. Some muxers then store lines in that order, and others in the usual
//! one, as Matroska asks, under the same header. So libass is told the usual order, and each line is
//! put in it.

use std::borrow::Cow;

/// What follows a line's number and layer.
const USUAL: [&str; 7] = ["style", "name", "marginl", "marginr", "marginv", "effect", "text"];
/// The layer, start and end, which every declaration begins with.
const FIXED: usize = 3;

/// The order that a script declares, if it is not the usual one.
pub struct Fields(Option<Vec<String>>);

impl Fields {
    pub fn declared_in(header: &[u8]) -> Self {
        let header = String::from_utf8_lossy(header).to_lowercase();
        let events = header.lines().map(str::trim).skip_while(|line| *line != "[events]");
        let format = events.filter_map(|line| line.strip_prefix("format:")).last();
        let names = format.map(|format| format.split(',').skip(FIXED));
        let names = names.map(|names| names.map(|name| name.trim().to_owned()).collect::<Vec<_>>());
        Self(names.filter(|names| *names != USUAL))
    }

    /// The header, declaring the usual order.
    pub fn header<'a>(&self, header: &'a [u8]) -> Cow<'a, [u8]> {
        if self.0.is_none() {
            return header.into();
        }
        let text = header.split(|&byte| byte == 0).next().unwrap_or_default();
        let events = format!("\n[Events]\nFormat: layer, start, end, {}\n", USUAL.join(", "));
        [text, events.as_bytes()].concat().into()
    }

    /// The line, in the usual order.
    pub fn line<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let Some(names) = self.0.as_ref().filter(|_| !is_usual(line)) else {
            return line.into();
        };
        let mut values = line.splitn(2 + names.len(), ',');
        let mut arranged: Vec<_> = values.by_ref().take(2).collect();
        let named: Vec<_> = names.iter().zip(values).collect();
        let value = |wanted| named.iter().find(|(name, _)| *name == wanted).map(|named| named.1);
        arranged.extend(USUAL.map(|name| value(name).unwrap_or_default()));
        arranged.join(",").into()
    }
}

/// It has every field, and numbers or nothing where the margins go.
fn is_usual(line: &str) -> bool {
    let values: Vec<_> = line.splitn(2 + USUAL.len(), ',').map(str::trim).collect();
    let is_margin = |value: &&str| value.is_empty() || value.parse::<i32>().is_ok();
    values.len() == 2 + USUAL.len() && values[4..7].iter().all(is_margin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_out_in_the_usual_order_whichever_they_were_stored_in() {
        let header =
            b"Format: Name\r\n[Events]\r\nFormat: Layer, Start, End, MarginV, Style, Text\r\n\0";
        let fields = Fields::declared_in(header);
        for (stored, usual) in [
            ("4,1,30,Top,Yes", "4,1,Top,,,,30,,Yes"),
            ("4,1,30,Top,a,b,c,d,e,f", "4,1,Top,,,,30,,a,b,c,d,e,f"),
            ("4,1,Top,,,,30,,Yes, sir", "4,1,Top,,,,30,,Yes, sir"),
        ] {
            assert_eq!(fields.line(stored), usual);
        }
        let rewritten = fields.header(header);
        assert!(Fields::declared_in(&rewritten).0.is_none() && !rewritten.contains(&0));
    }
}
