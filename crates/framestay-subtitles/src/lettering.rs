//! Drawing the user's own text, in which nothing is markup.

use crate::libass::Typesetter;
use crate::{Error, Script, text};
use framestay_core::overlay::Overlay;
use framestay_core::size::Size;
use std::time::Duration;

/// A character of no width, which keeps a backslash from making an escape of the letter after it.
const WORD_JOINER: char = '\u{2060}';

/// White letters with a black edge, for pictures of one size.
pub struct Lettering {
    typesetter: Typesetter,
    size: Size,
    /// Each text is a cue of its own, a second after the last.
    texts: u64,
}

impl Lettering {
    /// For lines that are so many pixels high.
    pub fn new(size: Size, line_height: u32) -> Result<Self, Error> {
        let Size { width, height } = size;
        let edge = f64::from(line_height) / 16.0;
        // An encoding of -1 lets each paragraph run in the direction of its script.
        let styles = format!(
            "[Script Info]\nScriptType: v4.00+\nPlayResX: {width}\nPlayResY: {height}\nWrapStyle: 1\n\
             ScaledBorderAndShadow: yes\n\n[V4+ Styles]\n\
             Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BorderStyle, Outline, Shadow, Alignment, \
             ScaleX, ScaleY, Encoding\n\
             Style: Default,sans-serif,{line_height},&H00FFFFFF,&H00000000,1,{edge},0,7,100,100,-1\n\n[Events]\n\
             Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
        );
        let script = Script { styles: styles.into(), stored: Some(size), ..Script::default() };
        Ok(Self { typesetter: Typesetter::new(&script)?, size, texts: 0 })
    }

    /// Lines from the top left, within these margins to the left, to the right and above.
    pub fn paragraph(&mut self, text: &str, [left, right, top]: [u32; 3]) -> Overlay {
        self.draw(&format!("0,0,Default,,{left},{right},{top},,{}", escaped(text)))
    }

    /// One letter, with its middle at a pixel.
    pub fn letter(&mut self, letter: char, [x, y]: [u32; 2]) -> Overlay {
        let letter = escaped(&letter.to_string());
        self.draw(&format!(r"0,0,Default,,0,0,0,,{{\an5\bord0\pos({x},{y})}}{letter}"))
    }

    /// Whether a letter so far has been drawn as a box, since no font has it.
    pub fn lacks_letters(&self) -> bool {
        self.typesetter.lacks_glyphs()
    }

    fn draw(&mut self, event: &str) -> Overlay {
        self.texts += 1;
        let time = Duration::from_secs(self.texts);
        self.typesetter.add(event, time, Duration::from_millis(500));
        text::compose(&self.typesetter.render(time, self.size).0).into()
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let mut is_indent = true;
    for letter in text.chars() {
        match letter {
            '\\' => escaped.extend(['\\', WORD_JOINER]),
            '{' | '}' => escaped.extend(['\\', letter]),
            '\n' => escaped += r"\N",
            ' ' | '\t' if is_indent => escaped += r"\h",
            '\t' => escaped.push(' '),
            _ if letter.is_control() => {}
            _ => escaped.push(letter),
        }
        is_indent = letter == '\n' || (is_indent && letter.is_whitespace());
    }
    escaped
}
