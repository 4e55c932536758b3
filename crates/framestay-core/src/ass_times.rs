//! The times within an ASS cue: those of karaoke, fades, moves and transforms.

use crate::speed::Speed;

/// The text of an ASS `cue`, with the times in its override tags scaled for playing at `speed`.
pub fn retime(cue: &str, speed: Speed) -> String {
    let part = |part: &str| match part.split_once('{') {
        Some((text, tags)) if tags.ends_with('}') => {
            let tags = tags[..tags.len() - 1].split('\\').map(|tag| retime_tag(tag, speed));
            format!("{text}{{{}}}", Vec::from_iter(tags).join("\\"))
        }
        _ => part.to_owned(),
    };
    cue.split_inclusive('}').map(part).collect()
}

/// Scales the times of one override `tag`. It ends at the next backslash, so `\t(` comes without the tags that it animates.
fn retime_tag(tag: &str, speed: Speed) -> String {
    let is_of_name = |letter: char| letter.is_ascii_alphabetic() || letter == '(';
    let rest = tag.trim_start_matches(is_of_name);
    let name = &tag[..tag.len() - rest.len()];
    let listed = rest.trim_end_matches([')', ',', ' ']);
    let mut arguments: Vec<_> = listed.split(',').map(String::from).collect();

    let times = match (name, arguments.len()) {
        ("k" | "K" | "kf" | "ko" | "kt", 1) => 0..1,
        ("fad(" | "fade(", 2) | ("t(", 2 | 3) => 0..2,
        ("fad(" | "fade(", 7) => 3..7,
        ("move(", 6) => 4..6,
        _ => 0..0,
    };
    for argument in &mut arguments[times] {
        if let Ok(time) = argument.trim().parse::<f64>() {
            *argument = (time / speed.fraction().value()).round().to_string();
        }
    }
    format!("{name}{}{}", arguments.join(","), &rest[listed.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_times_change() {
        let double = Speed::new(2, 1).unwrap();
        for (cue, expected) in [
            (
                r"0,0,Sign,,0,0,0,,{\fad(200,100)\k50}A{\kf30}B",
                r"0,0,Sign,,0,0,0,,{\fad(100,50)\k25}A{\kf15}B",
            ),
            (
                r"{\move(1,2,30,40,500,900)\t(0,400,2,\fs20)}",
                r"{\move(1,2,30,40,250,450)\t(0,200,2,\fs20)}",
            ),
            (r"{\fade(255,0,255,0,20,40,60)}é", r"{\fade(255,0,255,0,10,20,30)}é"),
        ] {
            assert_eq!(retime(cue, double), expected);
        }
        for cue in [r"{\move(1,2,30,40)\t(2,\fs20)\fnkit 2}", r"\k50 } {\k50", "{}"] {
            assert_eq!(retime(cue, double), cue);
        }
    }
}
