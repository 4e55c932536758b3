//! Quoting words for a shell.

use std::ffi::OsStr;
use std::fmt::Write;

/// One word of a command, for PowerShell on Windows and else for a POSIX shell.
pub fn quote(word: &OsStr) -> String {
    if cfg!(windows) {
        for_powershell(&word.to_string_lossy())
    } else {
        for_posix(word.as_encoded_bytes())
    }
}

fn is_plain(word: &str, marks: &str) -> bool {
    !word.is_empty()
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}

fn for_posix(word: &[u8]) -> String {
    match str::from_utf8(word) {
        Ok(text) if is_plain(text, "-_./:+,") => text.into(),
        Ok(text) if !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        // A terminal would obey a control character as it is pasted, and a clipboard holds only Unicode.
        _ => {
            let mut quoted = String::from("$'");
            for &byte in word {
                if byte.is_ascii_alphanumeric() || b"-_./ ".contains(&byte) {
                    quoted.push(byte.into());
                } else {
                    _ = write!(quoted, r"\{byte:03o}");
                }
            }
            quoted + "'"
        }
    }
}

fn for_powershell(word: &str) -> String {
    // It would read a word like 1e3 or 10MB as a number.
    if is_plain(word, "-_") && !word.starts_with(|letter: char| letter.is_ascii_digit()) {
        return word.into();
    }
    let mut quoted = String::from("'");
    for letter in word.chars() {
        // It takes typographic quotes for plain ones.
        if matches!(letter, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(letter);
        }
        quoted.push(letter);
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_shell_reads_back_the_very_bytes() {
        let words: [&[u8]; 7] = [
            b"a.mp4",
            b"",
            b"it's $(here) `x` !! *",
            "日本 \\n \"".as_bytes(),
            b"a\nb'\x1b1",
            b"caf\xe9",
            b"~",
        ];
        for word in words {
            let quoted = for_posix(word);
            let said = std::process::Command::new("bash")
                .args(["-c", &format!("printf %s. {quoted}")])
                .output();
            assert_eq!(said.unwrap().stdout, [word, b"."].concat(), "{quoted}");
            assert!(!quoted.contains(char::is_control));
        }
    }

    #[test]
    fn powershell_gets_every_kind_of_quote_doubled() {
        let quoted = ["--crf", "10MB", r"C:\it's $x’.mp4"].map(for_powershell);
        assert_eq!(quoted, ["--crf", "'10MB'", r"'C:\it''s $x’’.mp4'"]);
    }
}
