//! The bytes that a terminal sends, as keys by the names that they have in the player's help.
//!
//! Linux's console and the terminals that follow xterm are understood. Only xterm's say which modifiers go with an arrow.

use std::time::{Duration, Instant};
use winit::keyboard::ModifiersState;

const ESCAPE: u8 = 0x1b;

/// An escape that nothing follows within this is the Esc key. The rest of a sequence may be late over a network.
const SEQUENCE_PATIENCE: Duration = Duration::from_millis(50);

/// The same key again within this is being held. Terminals do not say so.
const REPEAT_INTERVAL: Duration = Duration::from_millis(100);

/// One press of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub name: String,
    pub held: ModifiersState,
    pub is_repeat: bool,
}

/// What the first bytes of the input stand for.
enum Decoded {
    Key(String, ModifiersState),
    /// A key that the player has no name for.
    Unknown,
}

#[derive(Default)]
pub struct Keyboard {
    /// The start of a sequence whose end has not come.
    pending: Vec<u8>,
    /// When bytes last came.
    typed_at: Option<Instant>,
    /// The name of the last key, and when it was pressed.
    last: Option<(String, Instant)>,
}

impl Keyboard {
    /// When to call [`take`](Self::take) even if nothing has been typed.
    pub fn deadline(&self) -> Option<Instant> {
        self.typed_at.filter(|_| !self.pending.is_empty()).map(|time| time + SEQUENCE_PATIENCE)
    }

    /// The keys that are complete with these `bytes`, which may be none.
    pub fn take(&mut self, bytes: &[u8], now: Instant) -> Vec<Key> {
        let mut keys = Vec::new();
        if bytes.is_empty() {
            if self.deadline().is_some_and(|deadline| now >= deadline)
                && std::mem::take(&mut self.pending) == [ESCAPE]
            {
                keys.push(self.press("Esc".into(), ModifiersState::empty(), now));
            }
            return keys;
        }

        self.typed_at = Some(now);
        self.pending.extend(bytes);
        while let Some((decoded, length)) = decode(&self.pending) {
            self.pending.drain(..length);
            if let Decoded::Key(name, held) = decoded {
                keys.push(self.press(name, held, now));
            }
        }
        keys
    }

    fn press(&mut self, name: String, held: ModifiersState, now: Instant) -> Key {
        let last = self.last.replace((name.clone(), now));
        let is_repeat =
            last.is_some_and(|(last, then)| last == name && now - then < REPEAT_INTERVAL);
        Key { name, held, is_repeat }
    }
}

/// The first key and its length in bytes. `None` if more must come.
fn decode(bytes: &[u8]) -> Option<(Decoded, usize)> {
    let plain = |name: &str| Decoded::Key(name.into(), ModifiersState::empty());
    Some(match *bytes {
        [] | [ESCAPE] | [ESCAPE, b'O'] | [ESCAPE, b'[', b'['] => return None,
        // Linux's first five function keys end in A to E.
        [ESCAPE, b'[', b'[', b'A', ..] => (plain("F1"), 4),
        [ESCAPE, b'[', b'[', ..] => (Decoded::Unknown, 4),
        [ESCAPE, b'O', b'P', ..] => (plain("F1"), 3),
        [ESCAPE, b'O', last, ..] => (sequence(&[], last), 3),
        [ESCAPE, b'[', ref rest @ ..] => {
            let end = rest.iter().position(|byte| !(b' '..=b'?').contains(byte))?;
            (sequence(&rest[..end], rest[end]), end + 3)
        }
        [ESCAPE, ESCAPE, ..] => (plain("Esc"), 1),
        [ESCAPE, byte, ..] => (character(byte, ModifiersState::ALT), 2),
        [byte, ..] => (character(byte, ModifiersState::empty()), 1),
    })
}

fn character(byte: u8, mut held: ModifiersState) -> Decoded {
    let name = match byte {
        b' ' => "Space".into(),
        b'\r' | b'\n' => "Enter".into(),
        0x08 | 0x7f => "Backspace".into(),
        b'\t' => return Decoded::Unknown,
        0x01..=0x1a => {
            held |= ModifiersState::CONTROL;
            char::from(byte - 1 + b'a').into()
        }
        // Terminals send this for Ctrl with the minus key.
        0x1f => {
            held |= ModifiersState::CONTROL;
            "-".into()
        }
        b'!'..=b'~' => char::from(byte).into(),
        _ => return Decoded::Unknown,
    };
    Decoded::Key(name, held)
}

/// A control sequence of ECMA-48, by its parameters and its last byte.
fn sequence(parameters: &[u8], last: u8) -> Decoded {
    let mut parameters = str::from_utf8(parameters).unwrap_or_default().split(';');
    let name = match (parameters.next(), last) {
        (_, b'A') => "Up",
        (_, b'B') => "Down",
        (_, b'C') => "Right",
        (_, b'D') => "Left",
        (_, b'H') | (Some("1" | "7"), b'~') => "Home",
        (Some("5"), b'~') => "PgUp",
        (Some("6"), b'~') => "PgDn",
        (Some("11"), b'~') => "F1",
        _ => return Decoded::Unknown,
    };

    // xterm's second parameter is one more than the sum of 1 for Shift, 2 for Alt and 4 for Ctrl.
    let bits =
        parameters.next().and_then(|sum| sum.parse::<u8>().ok()).unwrap_or(1).saturating_sub(1);
    let mut held = ModifiersState::empty();
    held.set(ModifiersState::SHIFT, bits & 1 != 0);
    held.set(ModifiersState::ALT, bits & 2 != 0);
    held.set(ModifiersState::CONTROL, bits & 4 != 0);
    Decoded::Key(name.into(), held)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Action::{self, *};
    use crate::keys;

    fn actions(keys: Vec<Key>) -> Vec<Action> {
        keys.iter().filter_map(|key| keys::action(&key.name, key.held, false)).collect()
    }

    fn typing(bytes: &[u8]) -> Vec<Action> {
        actions(Keyboard::default().take(bytes, Instant::now()))
    }

    #[test]
    fn letters_and_control_characters_are_the_players_keys() {
        assert_eq!(typing(b" .\n\x7fq"), [TogglePause, Step(1), NextFile, Fit, Quit]);
        assert_eq!(typing(b"s\x13\x17\x1f"), [SaveFrame, SaveWindow, Quit, DelayAudio(-100)]);
    }

    #[test]
    fn linuxs_and_xterms_sequences_give_the_same_keys() {
        let meant = [SeekBy(-5), SeekBy(60), SeekTo(Duration::ZERO), Chapter(-1), ToggleHelp];
        assert_eq!(typing(b"\x1b[D\x1b[A\x1b[1~\x1b[6~\x1b[[A"), meant);
        assert_eq!(typing(b"\x1bOD\x1bOA\x1b[H\x1b[6~\x1bOP"), meant);
        assert_eq!(typing(b"\x1b[1;2C\x1b[1;3D"), [SeekBy(1), Pan(-0.1, 0.0)]);
    }

    #[test]
    fn no_part_of_an_unknown_sequence_is_taken_for_a_key() {
        // F2 in both dialects, F9, Pause, and a letter that is not ASCII.
        assert_eq!(typing("\x1bOQ\x1b[[B\x1b[20~\x1b[Pém".as_bytes()), [ToggleMute]);
    }

    #[test]
    fn a_sequence_may_come_byte_by_byte_and_a_lone_escape_is_a_key_after_a_moment() {
        let start = Instant::now();
        let mut keyboard = Keyboard::default();
        let keys = b"\x1b[1;2C\x1b".iter().flat_map(|&byte| keyboard.take(&[byte], start));
        assert_eq!(actions(keys.collect()), [SeekBy(1)]);

        assert_eq!(keyboard.deadline(), Some(start + SEQUENCE_PATIENCE));
        assert_eq!(keyboard.take(&[], start + SEQUENCE_PATIENCE / 2), []);
        assert_eq!(actions(keyboard.take(&[], start + SEQUENCE_PATIENCE)), [Escape]);
        assert_eq!(keyboard.deadline(), None);
    }

    #[test]
    fn only_the_same_key_in_quick_succession_is_held() {
        let start = Instant::now();
        let mut keyboard = Keyboard::default();
        let repeats = [(b".", 0), (b".", 33), (b",", 66), (b",", 400)].map(|(byte, time)| {
            keyboard.take(byte, start + Duration::from_millis(time))[0].is_repeat
        });
        assert_eq!(repeats, [false, true, false, false]);
    }
}
