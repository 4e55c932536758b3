//! The boxes of MP4 and MOV files (ISO/IEC 14496-12; QuickTime File Format), for all that FFmpeg does
//! not read or write.

mod amend;
mod codec_string;
mod edit_list;
mod index;
pub mod keys;
mod read;
mod rewrite;
mod sample_times;

pub use amend::{Amendments, TrackAmendments};
pub use codec_string::codec_string;
pub use edit_list::Edit;
pub use index::{TrackIndex, has_several_edits, pauses};
pub use read::read_headers;
pub use rewrite::{IndexPlace, amend_header, rewrite};
pub use sample_times::{SampleTime, sample_times};

/// The four characters that say what a box is.
pub type Name = [u8; 4];

/// A size and a name.
const HEADER_BYTES: usize = 8;

/// A box, with those inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mp4Box {
    /// The box's four-character type.
    pub name: Name,
    /// Its contents up to its first child.
    pub data: Vec<u8>,
    /// The boxes inside it, if it is of a kind that is known to have any.
    pub children: Vec<Mp4Box>,
    /// The bytes after its last child, which are too few for a box.
    padding: Vec<u8>,
    /// The size of contents that were passed over, and so are not in `data`.
    pub unread: u64,
}

impl Mp4Box {
    /// A box without children.
    pub fn new(name: &Name, data: impl Into<Vec<u8>>) -> Self {
        Self { name: *name, data: data.into(), ..Self::default() }
    }

    /// A box of nothing but children.
    pub fn parent(name: &Name, children: impl Into<Vec<Self>>) -> Self {
        Self { name: *name, children: children.into(), ..Self::default() }
    }

    /// The box's first child of this name.
    pub fn child(&self, name: &Name) -> Option<&Self> {
        self.children.iter().find(|child| child.name == *name)
    }

    /// The box at the end of a path of names.
    pub fn find(&self, path: &[&Name]) -> Option<&Self> {
        path.iter().try_fold(self, |parent, name| parent.child(name))
    }

    fn find_mut(&mut self, path: &[&Name]) -> Option<&mut Self> {
        path.iter().try_fold(self, |parent, &name| {
            parent.children.iter_mut().find(|child| child.name == *name)
        })
    }

    /// The big-endian number of 32 bits at a byte of its data.
    pub fn number_at(&self, byte: usize) -> Option<u32> {
        Some(u32::from_be_bytes(*self.data.get(byte..)?.first_chunk()?))
    }

    /// The contents of a `uuid` box that has this identifier.
    pub fn extension(&self, uuid: u128) -> Option<&[u8]> {
        if self.name == *b"uuid" { self.data.strip_prefix(&uuid.to_be_bytes()) } else { None }
    }

    /// Its name as text. QuickTime's names may begin with a copyright sign.
    pub fn label(&self) -> String {
        let shown = |&byte: &u8| match byte {
            b' '..=b'~' | 0xa9 => char::from(byte),
            _ => '?',
        };
        self.name.iter().map(shown).collect::<String>().trim_end().into()
    }

    /// The bytes that it takes in a file.
    pub fn size(&self) -> u64 {
        let own = HEADER_BYTES + self.data.len() + self.padding.len();
        own as u64 + self.unread + self.children.iter().map(Self::size).sum::<u64>()
    }

    /// Adds it to `bytes`. It must have been read whole, and be smaller than 4 GiB.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.size() as u32).to_be_bytes());
        bytes.extend(self.name);
        bytes.extend(&self.data);
        for child in &self.children {
            child.write(bytes);
        }
        bytes.extend(&self.padding);
    }

    /// The first description of a `trak` box's samples, which is named for their codec.
    pub fn sample_entry(&self) -> Option<&Self> {
        self.find(SAMPLE_DESCRIPTIONS)?.children.first()
    }

    /// The number of a `trak` box.
    pub fn track_id(&self) -> Option<u32> {
        let header = self.child(b"tkhd")?;
        header.number_at(if header.has_wide_times() { 20 } else { 12 })
    }

    /// What a `trak`, `mdia` or `meta` box holds, such as `vide`.
    pub fn handler(&self) -> Option<Name> {
        let handler = self.child(b"mdia").unwrap_or(self).child(b"hdlr")?;
        handler.number_at(HANDLER_AT).map(u32::to_be_bytes)
    }

    /// Whether a header has its version 1, whose times take 64 bits.
    fn has_wide_times(&self) -> bool {
        self.data.first() == Some(&1)
    }
}

/// The path from a `trak` box to the descriptions of its samples.
pub const SAMPLE_DESCRIPTIONS: &[&Name] = &[b"mdia", b"minf", b"stbl", b"stsd"];

/// Where an `hdlr` box names the kind of its track.
const HANDLER_AT: usize = 8;
