//! Python's pickles, read as data. A call that a pickle asks for is written down, and is never made.
//!
//! The opcodes are those of protocols 2 to 5, with the names that Python's `pickletools` gives them.

use std::collections::HashMap;

/// The largest networks of this field have a tenth as many.
const MOST_OPCODES: usize = 1 << 21;

/// An object's place in its pickle. Objects refer to each other by it, so no nesting is too deep.
pub type Id = usize;

pub enum Object<'a> {
    Integer(i64),
    Text(&'a str),
    /// A tuple, a list or a set.
    Sequence(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    /// A class or a function, by its name within its module.
    Global(&'a str),
    /// The result of calling a global with a sequence of arguments, and the keys and values that were then set in it.
    Call {
        callee: Id,
        arguments: Id,
        items: Vec<Id>,
    },
    /// Something that is stored outside the pickle, as this object describes it.
    Persistent(Id),
    /// Anything whose value no checkpoint's weights depend on.
    Other,
}

pub struct Pickle<'a> {
    objects: Vec<Object<'a>>,
    pub root: Id,
}

impl<'a> Pickle<'a> {
    /// Reads one from the start of `bytes`, and leaves them at its end. `None` if it is damaged or enormous.
    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        const STOP: u8 = b'.';
        let mut machine = Machine { bytes, ..Machine::default() };
        for _ in 0..MOST_OPCODES {
            let opcode = machine.take(1)?[0];
            if opcode == STOP {
                *bytes = machine.bytes;
                return Some(Self { root: machine.stack.pop()?, objects: machine.objects });
            }
            machine.step(opcode)?;
        }
        None
    }

    pub fn objects(&self) -> &[Object<'a>] {
        &self.objects
    }

    /// The value of a text, or the name of a global.
    pub fn text(&self, id: Id) -> Option<&'a str> {
        match self.objects[id] {
            Object::Text(text) | Object::Global(text) => Some(text),
            _ => None,
        }
    }

    pub fn count(&self, id: Id) -> Option<usize> {
        match self.objects[id] {
            Object::Integer(integer) => integer.try_into().ok(),
            _ => None,
        }
    }

    pub fn sequence(&self, id: Id) -> Option<&[Id]> {
        match &self.objects[id] {
            Object::Sequence(members) => Some(members),
            _ => None,
        }
    }

    /// The entries of a dictionary whose keys are texts.
    pub fn entries(&self, id: Id) -> impl Iterator<Item = (&'a str, Id)> {
        let items = match &self.objects[id] {
            Object::Dict(items) | Object::Call { items, .. } => &items[..],
            _ => &[],
        };
        items.as_chunks().0.iter().filter_map(|&[key, value]| Some((self.text(key)?, value)))
    }
}

#[derive(Default)]
struct Machine<'a> {
    bytes: &'a [u8],
    objects: Vec<Object<'a>>,
    stack: Vec<Id>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

impl<'a> Machine<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..count)
    }

    /// An unsigned number of so many `bytes`.
    fn number(&mut self, bytes: usize) -> Option<usize> {
        let digits = self.take(bytes)?.iter().rev();
        digits.fold(0u64, |number, &digit| number << 8 | u64::from(digit)).try_into().ok()
    }

    /// Bytes whose count comes first, in so many `bytes`.
    fn counted(&mut self, bytes: usize) -> Option<&'a [u8]> {
        let count = self.number(bytes)?;
        self.take(count)
    }

    fn text(&mut self, bytes: usize) -> Option<Object<'a>> {
        Some(str::from_utf8(self.counted(bytes)?).map_or(Object::Other, Object::Text))
    }

    fn line(&mut self) -> Option<&'a str> {
        let length = self.bytes.iter().position(|&byte| byte == b'\n')?;
        str::from_utf8(&self.take(length + 1)?[..length]).ok()
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_to_mark(&mut self) -> Option<Vec<Id>> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    /// Adds members, or keys and values, to the object on top of the stack.
    fn add(&mut self, added: Vec<Id>) -> Option<()> {
        if let Object::Sequence(items) | Object::Dict(items) | Object::Call { items, .. } =
            &mut self.objects[*self.stack.last()?]
        {
            items.extend(added);
        }
        Some(())
    }

    fn remember(&mut self, key: usize) -> Option<()> {
        self.memo.insert(key, *self.stack.last()?);
        Some(())
    }

    fn recall(&mut self, key: usize) -> Option<()> {
        self.stack.push(*self.memo.get(&key)?);
        Some(())
    }

    fn step(&mut self, opcode: u8) -> Option<()> {
        match opcode {
            // PROTO and FRAME.
            0x80 => self.take(1).map(drop),
            0x95 => self.take(8).map(drop),
            // MARK.
            b'(' => {
                self.marks.push(self.stack.len());
                Some(())
            }
            // POP, and BUILD, whose state is not needed.
            b'0' | b'b' => self.stack.pop().map(drop),
            // BINPUT, LONG_BINPUT and MEMOIZE.
            b'q' => self.number(1).and_then(|key| self.remember(key)),
            b'r' => self.number(4).and_then(|key| self.remember(key)),
            0x94 => self.remember(self.memo.len()),
            // BINGET and LONG_BINGET.
            b'h' => self.number(1).and_then(|key| self.recall(key)),
            b'j' => self.number(4).and_then(|key| self.recall(key)),
            // APPEND and SETITEM, and then APPENDS, SETITEMS and ADDITEMS.
            b'a' => self.pop(1).and_then(|added| self.add(added)),
            b's' => self.pop(2).and_then(|added| self.add(added)),
            b'e' | b'u' | 0x90 => self.pop_to_mark().and_then(|added| self.add(added)),
            _ => {
                let object = self.make(opcode)?;
                self.stack.push(self.objects.len());
                self.objects.push(object);
                Some(())
            }
        }
    }

    /// The new object of an `opcode` that makes one.
    fn make(&mut self, opcode: u8) -> Option<Object<'a>> {
        Some(match opcode {
            // NONE, NEWTRUE and NEWFALSE.
            b'N' | 0x88 | 0x89 => Object::Other,
            // BININT1, BININT2 and BININT.
            b'K' => Object::Integer(self.number(1)? as i64),
            b'M' => Object::Integer(self.number(2)? as i64),
            b'J' => Object::Integer((self.number(4)? as i32).into()),
            // LONG1, which Python 2 wrote for the lengths of axes.
            0x8a => match self.number(1)? {
                bytes @ ..8 => Object::Integer(self.number(bytes)? as i64),
                bytes => self.take(bytes).map(|_| Object::Other)?,
            },
            // BINFLOAT.
            b'G' => self.take(8).map(|_| Object::Other)?,
            // SHORT_BINUNICODE, SHORT_BINSTRING and SHORT_BINBYTES, and then their longer forms.
            0x8c | b'U' | b'C' => self.text(1)?,
            b'X' | b'T' | b'B' => self.text(4)?,
            0x8d | 0x8e | 0x96 => self.text(8)?,
            // EMPTY_DICT, and then EMPTY_TUPLE, EMPTY_LIST and EMPTY_SET.
            b'}' => Object::Dict(Vec::new()),
            b')' | b']' | 0x8f => Object::Sequence(Vec::new()),
            // TUPLE1 to TUPLE3, and then TUPLE and FROZENSET.
            0x85..=0x87 => Object::Sequence(self.pop(usize::from(opcode - 0x84))?),
            b't' | 0x91 => Object::Sequence(self.pop_to_mark()?),
            // GLOBAL and STACK_GLOBAL, which give the module first.
            b'c' => Object::Global(self.line().and_then(|_| self.line())?),
            0x93 => {
                let name = self.pop(2)?[1];
                match self.objects[name] {
                    Object::Text(name) => Object::Global(name),
                    _ => return None,
                }
            }
            // REDUCE and NEWOBJ.
            b'R' | 0x81 => {
                let arguments = self.stack.pop()?;
                Object::Call { callee: self.stack.pop()?, arguments, items: Vec::new() }
            }
            // BINPERSID.
            b'Q' => Object::Persistent(self.stack.pop()?),
            _ => return None,
        })
    }
}
