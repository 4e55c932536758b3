//! A file name from what a server suggests, which can never choose a folder.

use percent_encoding::percent_decode_str;
use url::Url;

/// This leaves room for an extension and for the name of the download's folder, in a name of 255 bytes.
const LONGEST_STEM: usize = 180;
const LONGEST_EXTENSION: usize = 5;

/// Names that Windows takes for devices, with any extension.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// The extensions that a server may give a file. Any other could make a program of it.
const EXTENSIONS: &str = "3gp aac asf avi dv flac flv gif m2ts m4a m4v mka mkv mov mp3 mp4 mpeg mpg mts mxf oga ogg ogv \
    opus ts vob wav webm wmv y4m";

pub fn is_of_media(extension: &str) -> bool {
    EXTENSIONS.split_whitespace().any(|known| known == extension)
}

/// The name in a `Content-Disposition` header (RFC 6266), or else the last of the `url`.
pub fn suggested(disposition: Option<&str>, url: &Url) -> String {
    let parameter = |name: &str| {
        let (_, rest) = disposition?.split_once(name)?;
        match rest.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(';').next(),
        }
    };
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let extended = parameter("filename*=").and_then(|value| value.splitn(3, '\'').nth(2));
    let in_url = || {
        decoded(
            url.path_segments().into_iter().flatten().rfind(|name| !name.is_empty()).unwrap_or(""),
        )
    };
    let name =
        extended.map(decoded).or(parameter("filename=").map(String::from)).unwrap_or_else(in_url);
    name.rsplit(['/', '\\']).next().unwrap_or_default().trim().into()
}

/// A `name` without its extension, and that if it is a plausible one.
pub fn split(name: &str) -> (&str, Option<String>) {
    let is_plausible = |text: &str| {
        (1..=LONGEST_EXTENSION).contains(&text.len())
            && text.bytes().all(|letter| letter.is_ascii_alphanumeric())
    };
    match name.rsplit_once('.') {
        Some((stem, extension)) if is_plausible(extension) => {
            (stem, Some(extension.to_ascii_lowercase()))
        }
        _ => (name, None),
    }
}

/// `text` as the stem of a file that is not hidden, is no option and is allowed on every system.
pub fn safe_stem(text: &str) -> String {
    let turns_text = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_unsafe =
        |letter: char| letter.is_control() || turns_text(letter) || r#"/\:*?"<>|"#.contains(letter);
    let mut stem = text.replace(is_unsafe, "_");
    while stem.len() > LONGEST_STEM {
        stem.pop();
    }
    let stem = stem.trim_start_matches(['.', '-', ' ', '~']).trim_end_matches(['.', ' ']);
    let first = stem
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end_matches(|digit: char| digit.is_ascii_digit());
    match stem {
        "" => "video".into(),
        _ if DEVICES.iter().any(|device| first.eq_ignore_ascii_case(device)) => format!("_{stem}"),
        _ => stem.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_name_is_one_plain_name() {
        let url = Url::parse("http://localhost/a/..%2F..%2Fmy%20clip.MP4?name=x").unwrap();
        for (disposition, wanted) in [
            (None, "my clip"),
            (Some("attachment; filename=\"../../etc/a;b.mp4\""), "a;b"),
            (Some("attachment; filename=C:\\Windows\\b.mp4; size=1"), "b"),
            (
                Some("attachment; filename=x.mp4; filename*=UTF-8''%2e%2e%2f%C3%A9t%C3%A9.mp4"),
                "été",
            ),
            (Some("attachment; filename=\".hidden.mp4\""), "hidden"),
            (Some("attachment; filename=\"--overwrite.mp4\""), "overwrite"),
            (Some("attachment; filename=\"C:a\u{1b}.mp4\""), "C_a_"),
            (Some("attachment; filename=\"LPT1.mp4\""), "_LPT1"),
            (Some("attachment; filename=\"...mp4\""), "video"),
        ] {
            let name = suggested(disposition, &url);
            let (stem, extension) = split(&name);
            assert_eq!(
                (&*safe_stem(stem), extension.as_deref()),
                (wanted, Some("mp4")),
                "{disposition:?}"
            );
        }
        assert_eq!(safe_stem(&"é".repeat(500)).len(), LONGEST_STEM);
    }
}
