//! The keys, which are mpv's wherever it has one for the same thing. The help is made of the table that they are looked up in.

use crate::Action::{self, *};
use std::time::Duration;
use winit::keyboard::{Key, ModifiersState, NamedKey};

const ZOOM_STEP: f32 = std::f32::consts::SQRT_2;
const PAN_STEP: f32 = 0.1;
const DIVIDER_STEP: f32 = 0.05;
const DELAY_STEP: i32 = 100;
/// The fourth root of two.
const WHEEL_ZOOM: Action = Zoom(1.189_207);

/// One line of the help.
struct Row {
    /// Each key's name, with what it does. The wheel's is that of one notch up.
    keys: &'static [(&'static str, Action)],
    meaning: &'static str,
    /// If it holds only in a comparison or only outside one, which.
    in_comparison: Option<bool>,
}

const fn row(keys: &'static [(&'static str, Action)], meaning: &'static str) -> Row {
    Row { keys, meaning, in_comparison: None }
}

impl Row {
    const fn comparing(self, is_comparing: bool) -> Self {
        Self { in_comparison: Some(is_comparing), ..self }
    }

    fn holds(&self, is_comparing: bool) -> bool {
        self.in_comparison.is_none_or(|only| only == is_comparing)
    }
}

#[rustfmt::skip]
const GROUPS: [(&str, &[Row]); 6] = [
    ("Playing", &[
        row(&[("Space", TogglePause), ("p", TogglePause), ("Right click", TogglePause)], "Pause or play"),
        row(&[("Left", SeekBy(-5)), ("Right", SeekBy(5))], "5 seconds back, on"),
        row(&[("Shift+Left", SeekBy(-1)), ("Shift+Right", SeekBy(1))], "1 second back, on"),
        row(&[("Down", SeekBy(-60)), ("Up", SeekBy(60))], "1 minute back, on"),
        row(&[("Shift+Down", SeekBy(-5)), ("Shift+Up", SeekBy(5))], "5 seconds back, on"),
        row(&[(",", Step(-1)), (".", Step(1))], "One frame back, on"),
        row(&[("PgDn", Chapter(-1)), ("PgUp", Chapter(1))], "Previous, next chapter"),
        row(&[("Home", SeekTo(Duration::ZERO))], "From the start"),
    ]),
    ("Order and speed", &[
        row(&[("<", PreviousFile), (">", NextFile), ("Enter", NextFile)], "Previous, next file"),
        row(&[("L", ToggleLoop)], "Loop"),
        row(&[("l", MarkSection)], "A-B loop: mark A, mark B, end it"),
        row(&[("{", SpeedBy(-1)), ("}", SpeedBy(1))], "Slower, faster"),
        row(&[("[", SpeedBy(-1)), ("]", SpeedBy(1))], "Slower, faster").comparing(false),
        row(&[("\\", NormalSpeed)], "Normal speed"),
    ]),
    ("Audio", &[
        row(&[("9", VolumeBy(-2)), ("/", VolumeBy(-2))], "Quieter"),
        row(&[("0", VolumeBy(2)), ("*", VolumeBy(2))], "Louder"),
        row(&[("Wheel", VolumeBy(2))], "Volume").comparing(false),
        row(&[("m", ToggleMute)], "Mute"),
        row(&[("Ctrl+-", DelayAudio(-DELAY_STEP)), ("Ctrl++", DelayAudio(DELAY_STEP)), ("Ctrl+=", DelayAudio(DELAY_STEP))], "Audio earlier, later"),
    ]),
    ("Tracks", &[
        row(&[("#", NextAudio), ("_", NextVideo)], "Next audio, next video"),
        row(&[("J", NextSubtitles(-1)), ("j", NextSubtitles(1))], "Previous, next subtitles"),
        row(&[("v", ToggleSubtitles)], "Hide subtitles"),
        row(&[("z", DelaySubtitles(-DELAY_STEP)), ("Z", DelaySubtitles(DELAY_STEP)), ("x", DelaySubtitles(DELAY_STEP))], "Subtitles earlier, later"),
    ]),
    ("Looking", &[
        row(&[("f", ToggleFullScreen), ("Double click", ToggleFullScreen)], "Full screen"),
        row(&[("-", Zoom(1.0 / ZOOM_STEP)), ("+", Zoom(ZOOM_STEP)), ("=", Zoom(ZOOM_STEP))], "Zoom out, in"),
        row(&[("Ctrl+Wheel", WHEEL_ZOOM)], "Zoom at the pointer"),
        row(&[("Wheel", WHEEL_ZOOM)], "Zoom at the pointer").comparing(true),
        row(&[("1", ActualSize), ("Backspace", Fit)], "Actual size, fit"),
        row(&[("Alt+Left", Pan(-PAN_STEP, 0.0)), ("Alt+Right", Pan(PAN_STEP, 0.0))], "Pan, as dragging does"),
        row(&[("Alt+Up", Pan(0.0, -PAN_STEP)), ("Alt+Down", Pan(0.0, PAN_STEP))], "Pan"),
        row(&[("4", Pan(-PAN_STEP, 0.0)), ("6", Pan(PAN_STEP, 0.0)), ("8", Pan(0.0, -PAN_STEP)), ("2", Pan(0.0, PAN_STEP))], "Pan, on the number pad"),
        row(&[("r", Recentre)], "Look straight ahead, in 360° video"),
        row(&[("c", CopyView), ("C", CopyTimedView)], "Copy the view, with its time"),
        row(&[("[", MoveDivider(-DIVIDER_STEP)), ("]", MoveDivider(DIVIDER_STEP))], "Move the divider").comparing(true),
    ]),
    ("More", &[
        row(&[("s", SaveFrame), ("S", SaveFrame)], "Save the frame"),
        row(&[("Ctrl+s", SaveWindow)], "Save the window"),
        row(&[("t", ToggleTimecode)], "Timecode and frame number"),
        row(&[("o", ShowProgress), ("P", ShowProgress)], "Seek bar"),
        row(&[("i", ToggleStatistics), ("I", ToggleStatistics)], "Statistics and route"),
        row(&[("?", ToggleHelp), ("F1", ToggleHelp)], "These keys"),
        row(&[("Esc", Escape)], "Close this, or leave full screen"),
        row(&[("q", Quit), ("Q", Quit), ("Ctrl+w", Quit), ("Ctrl+c", Quit)], "Quit"),
    ]),
];

/// A heading of the help, and the keys under it with what they do.
pub struct HelpGroup {
    pub title: &'static str,
    pub rows: Vec<(String, &'static str)>,
}

pub fn help(is_comparing: bool) -> Vec<HelpGroup> {
    let line = |row: &Row| {
        let names: Vec<_> = row.keys.iter().map(|(name, _)| *name).collect();
        (names.join("    "), row.meaning)
    };
    let group = |(title, rows): (_, &[Row])| HelpGroup {
        title,
        rows: rows.iter().filter(|row| row.holds(is_comparing)).map(line).collect(),
    };
    GROUPS.map(group).into()
}

fn bindings(is_comparing: bool) -> impl Iterator<Item = &'static (&'static str, Action)> {
    let rows = GROUPS.into_iter().flat_map(|(_, rows)| rows);
    rows.filter(move |row| row.holds(is_comparing)).flat_map(|row| row.keys)
}

/// What the key, the button or the wheel of this `name` does. A modifier that has no meaning with it does not count.
pub fn action(name: &str, held: ModifiersState, is_comparing: bool) -> Option<Action> {
    let modifiers = [
        (held.control_key(), "Ctrl+"),
        (held.alt_key(), "Alt+"),
        (held.shift_key(), "Shift+"),
        (true, ""),
    ];
    let mut prefixes =
        modifiers.into_iter().filter(|&(is_held, _)| is_held).map(|(_, prefix)| prefix);
    prefixes.find_map(|prefix| {
        let mut known = bindings(is_comparing);
        known
            .find(|(keys, _)| keys.strip_prefix(prefix) == Some(name))
            .map(|(_, action)| action.clone())
    })
}

/// The name that a key has in the help. A keyboard's media keys go by those of the keys that do the same.
pub fn name(key: &Key) -> Option<&str> {
    Some(match key.as_ref() {
        Key::Character(character) => character,
        Key::Named(NamedKey::ArrowLeft) => "Left",
        Key::Named(NamedKey::ArrowRight) => "Right",
        Key::Named(NamedKey::ArrowUp) => "Up",
        Key::Named(NamedKey::ArrowDown) => "Down",
        Key::Named(NamedKey::Space | NamedKey::MediaPlayPause) => "Space",
        Key::Named(NamedKey::MediaTrackPrevious) => "<",
        Key::Named(NamedKey::MediaTrackNext) => ">",
        Key::Named(NamedKey::PageUp) => "PgUp",
        Key::Named(NamedKey::PageDown) => "PgDn",
        Key::Named(NamedKey::Home) => "Home",
        Key::Named(NamedKey::Enter) => "Enter",
        Key::Named(NamedKey::Backspace) => "Backspace",
        Key::Named(NamedKey::Escape) => "Esc",
        Key::Named(NamedKey::F1) => "F1",
        _ => return None,
    })
}

/// Whether holding its key does it again and again.
pub fn repeats(action: &Action) -> bool {
    matches!(
        action,
        SeekBy(_)
            | Step(_)
            | VolumeBy(_)
            | Zoom(_)
            | Pan(..)
            | MoveDivider(_)
            | DelayAudio(_)
            | DelaySubtitles(_)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_of_the_help_does_what_its_own_line_says() {
        let modifiers = [
            ("Ctrl+", ModifiersState::CONTROL),
            ("Alt+", ModifiersState::ALT),
            ("Shift+", ModifiersState::SHIFT),
        ];
        for is_comparing in [false, true] {
            for (keys, meant) in bindings(is_comparing) {
                let with_modifier = modifiers
                    .into_iter()
                    .find_map(|(prefix, held)| Some((keys.strip_prefix(prefix)?, held)));
                let (name, held) = with_modifier.unwrap_or((keys, ModifiersState::empty()));
                assert_eq!(action(name, held, is_comparing).as_ref(), Some(meant), "{keys}");
            }
        }
    }
}
