//! The names of an image sequence, which count up from the first picture's.

use std::path::{Path, PathBuf};

/// A name with a number in it, as in `shot_0001.png`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NumberedName {
    folder: PathBuf,
    before: String,
    /// The number in the name.
    pub number: u32,
    /// The fewest digits that a number has.
    width: usize,
    after: String,
}

impl NumberedName {
    /// Takes the last digits before the extension of `path` for its number. `%04d` stands for `0001`, as in FFmpeg.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let stem = &name[..name.rfind('.').unwrap_or(name.len())];
        let named = |start: usize, end: usize, number, width| Self {
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            before: name[..start].into(),
            number,
            width,
            after: name[end..].into(),
        };

        if let Some((before, rest)) = stem.rsplit_once('%')
            && let Some((digits, after)) = rest.split_once('d')
            && !after.starts_with(char::is_alphabetic)
            && digits.len() <= 2
            && let Ok(width) = format!("0{digits}").parse()
        {
            return Some(named(before.len(), before.len() + digits.len() + 2, 1, width));
        }
        let is_digit = |letter: char| letter.is_ascii_digit();
        let end = stem.rfind(is_digit)? + 1;
        let start = stem[..end].trim_end_matches(is_digit).len();
        let number = stem[start..end].parse().ok().filter(|&number| number <= i32::MAX as u32)?;
        Some(named(start, end, number, end - start))
    }

    /// The name that has another `number`.
    pub fn with(&self, number: u64) -> PathBuf {
        let Self { before, width, after, .. } = self;
        self.folder.join(format!("{before}{number:0width$}{after}"))
    }

    /// The name that it was made of.
    pub fn first(&self) -> PathBuf {
        self.with(self.number.into())
    }

    /// The numbers, from its own on, of the files that exist, in order.
    pub fn existing(&self) -> std::io::Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for entry in self.folder.join(".").read_dir()? {
            let name = entry?.file_name();
            let digits = name.to_str().and_then(|name| {
                name.strip_prefix(&self.before)?.strip_suffix(&self.after)?.parse().ok()
            });
            let is_ours = |&number: &u64| {
                number >= self.number.into() && self.with(number).file_name() == Some(&name)
            };
            numbers.extend(digits.filter(is_ours));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// FFmpeg's pattern for all the names.
    pub fn pattern(&self) -> Option<PathBuf> {
        let start = self.folder.join(&self.before);
        let [start, end] = [start.to_str()?, &self.after].map(|text| text.replace('%', "%%"));
        Some(format!("{start}%0{}d{end}", self.width).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(name: &str) -> Option<String> {
        let name = NumberedName::of(Path::new(name))?;
        Some(name.with(u64::from(name.number) + 1).display().to_string())
    }

    #[test]
    fn the_last_digits_before_the_extension_count() {
        for (first, second) in [
            ("a2/shot_v3.0099.jp2", "a2/shot_v3.0100.jp2"),
            ("9.png", "10.png"),
            ("é 100% (7).png", "é 100% (8).png"),
            ("f%04d_v2.png", "f0002_v2.png"),
            ("f%d.png", "f2.png"),
            ("50%discount_001.png", "50%discount_002.png"),
        ] {
            assert_eq!(next(first).as_deref(), Some(second));
        }
        assert_eq!(next("take2/shot.jp2"), None);
    }

    #[test]
    fn a_percent_sign_in_a_name_stays_text() {
        let name = NumberedName::of(Path::new("50%/a%b_007.png")).unwrap();
        assert_eq!(name.pattern().unwrap(), Path::new("50%%/a%%b_%03d.png"));
    }
}
