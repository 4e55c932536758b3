//! Reading a file's boxes into a tree.

use super::{HEADER_BYTES, Mp4Box, Name};
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

/// Boxes that hold boxes, each after the box that it does so in. The list has no cycle, which bounds the depth.
const PARENTS: [(&Name, &Name); 18] = [
    (&FILE, b"moov"),
    (&FILE, b"meta"),
    (b"moov", b"trak"),
    (b"moov", b"udta"),
    (b"moov", b"meta"),
    (b"trak", b"edts"),
    (b"trak", b"mdia"),
    (b"trak", b"udta"),
    (b"trak", b"tref"),
    (b"udta", b"meta"),
    (b"meta", b"ilst"),
    (b"mdia", b"minf"),
    (b"minf", b"stbl"),
    (b"stbl", b"stsd"),
    (&ENTRY, b"sv3d"),
    (&ENTRY, b"vexu"),
    (b"sv3d", b"proj"),
    (b"vexu", b"proj"),
];

/// What stands for the whole file in that list, and for any sample entry.
const FILE: Name = *b"file";
const ENTRY: Name = *b"\0ent";

/// Boxes that grow with the file, or say nothing.
const BULK: [&Name; 11] = [
    b"mdat", b"free", b"skip", b"stsz", b"stz2", b"stco", b"co64", b"stsc", b"ctts", b"stss",
    b"sdtp",
];

/// Far more than any tag, thumbnail or mesh takes.
const LARGEST_HEADER: u64 = 16 << 20;

/// Far more than any file has outside its fragments.
const MOST_BOXES: usize = 100_000;

/// The bytes before the children of a video's sample entry, and of each version of an audio one.
const VIDEO_ENTRY_BYTES: usize = 78;
const AUDIO_ENTRY_BYTES: [usize; 3] = [28, 44, 64];

/// A box whose children are those of the whole file, up to its first fragment. Media and sample tables
/// are passed over.
pub fn read_headers(file: impl Read + Seek) -> io::Result<Mp4Box> {
    Parser::new(file, |name, size| !BULK.contains(&name) && size <= LARGEST_HEADER)?.read_file()
}

/// Reads the boxes that [`read_headers`] does, and each track's composition offsets.
pub(super) fn read_times(file: impl Read + Seek) -> io::Result<Mp4Box> {
    Parser::new(file, |name, size| {
        (name == b"ctts" || !BULK.contains(&name)) && size <= LARGEST_HEADER
    })?
    .read_file()
}

/// Reads the index with its sample tables, and where each of the file's boxes begins.
pub(super) fn read_index(file: impl Read + Seek) -> io::Result<(Mp4Box, Vec<u64>)> {
    let mut parser = Parser::new(file, |name, _| name != b"mdat")?;
    Ok((parser.read_file()?, parser.starts))
}

struct Parser<R> {
    file: BufReader<R>,
    position: u64,
    length: u64,
    is_wanted: fn(&Name, u64) -> bool,
    boxes: usize,
    starts: Vec<u64>,
}

impl<R: Read + Seek> Parser<R> {
    fn new(mut file: R, is_wanted: fn(&Name, u64) -> bool) -> io::Result<Self> {
        let length = file.seek(SeekFrom::End(0))?;
        let file = BufReader::new(file);
        Ok(Self { file, position: length, length, is_wanted, boxes: 0, starts: Vec::new() })
    }

    fn read_file(&mut self) -> io::Result<Mp4Box> {
        let mut file = Mp4Box::parent(&FILE, []);
        self.read_children(&mut file, 0..self.length)?;
        Ok(file)
    }

    fn bytes(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.file.seek_relative(range.start as i64 - self.position as i64)?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact(&mut bytes)?;
        self.position = range.end;
        Ok(bytes)
    }

    /// The name and the place of the contents of the box that `range` begins with, if it holds one whole.
    fn header(&mut self, range: &Range<u64>) -> io::Result<Option<(Name, Range<u64>)>> {
        let bytes = self.bytes(range.start..range.end.min(range.start + 16))?;
        let ([size, name, wide @ ..], _) = bytes.as_chunks::<4>() else { return Ok(None) };
        let (header, size) = match (u32::from_be_bytes(*size), wide.as_flattened().first_chunk()) {
            (0, _) => (8, range.end - range.start),
            (1, Some(wide)) => (16, u64::from_be_bytes(*wide)),
            (size, _) => (8, size.into()),
        };
        let fits = (header..=range.end - range.start).contains(&size);
        Ok(fits.then(|| (*name, range.start + header..range.start + size)))
    }

    /// Reads boxes until `range` has no more, and says whether they filled it.
    fn read_children(&mut self, parent: &mut Mp4Box, mut range: Range<u64>) -> io::Result<bool> {
        while let Some((name, contents)) = self.header(&range)? {
            self.boxes += 1;
            if self.boxes > MOST_BOXES {
                return Err(io::Error::other("it has too many boxes"));
            }
            if parent.name == FILE {
                if name == *b"moof" {
                    break;
                }
                self.starts.push(range.start);
            }
            range.start = contents.end;
            parent.children.push(self.read_box(&parent.name, name, contents)?);
        }

        let is_full = range.end - range.start < HEADER_BYTES as u64;
        if is_full {
            parent.padding = self.bytes(range)?;
        }
        Ok(is_full)
    }

    fn read_box(&mut self, parent: &Name, name: Name, contents: Range<u64>) -> io::Result<Mp4Box> {
        let mut found = Mp4Box::new(&name, []);
        let size = contents.end - contents.start;
        if !PARENTS.contains(&(parent, &name)) {
            if (self.is_wanted)(&name, size) {
                found.data = self.bytes(contents)?;
            } else {
                found.unread = size;
            }
            return Ok(found);
        }

        let start = self.bytes(contents.start..contents.start + size.min(8))?;
        let own_bytes = match &name {
            b"stsd" => 8,
            // ISO's has a version, and QuickTime's has none.
            b"meta" if !start.ends_with(b"hdlr") => 4,
            _ => 0,
        };
        found.data = start[..own_bytes.min(start.len())].to_vec();
        let rest = contents.start + found.data.len() as u64..contents.end;
        self.read_children(&mut found, rest)?;
        if name == *b"mdia" {
            open_sample_entries(&mut found);
        }
        Ok(found)
    }
}

/// Finds the boxes inside a track's sample entries. Where they begin depends on the kind of track.
fn open_sample_entries(media: &mut Mp4Box) {
    let handler = media.handler();
    let Some(descriptions) = media.find_mut(&[b"minf", b"stbl", b"stsd"]) else { return };
    for entry in &mut descriptions.children {
        let version = entry.number_at(8).map_or(0, |number| number >> 16) as usize;
        let own_bytes = match handler.as_ref() {
            Some(b"vide") => Some(VIDEO_ENTRY_BYTES),
            Some(b"soun") => AUDIO_ENTRY_BYTES.get(version).copied(),
            _ => None,
        };
        if let Some(opened) = own_bytes.and_then(|own_bytes| open_entry(entry, own_bytes)) {
            *entry = opened;
        }
    }
}

fn open_entry(entry: &Mp4Box, own_bytes: usize) -> Option<Mp4Box> {
    let (own, rest) = entry.data.split_at_checked(own_bytes)?;
    let mut opened = Mp4Box::new(&ENTRY, own);
    let mut parser = Parser::new(Cursor::new(rest), |_, _| true).ok()?;
    let is_full = parser.read_children(&mut opened, 0..rest.len() as u64).ok()?;
    is_full.then_some(Mp4Box { name: entry.name, ..opened })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn bytes_of(boxes: &[Mp4Box]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for each in boxes {
            each.write(&mut bytes);
        }
        bytes
    }

    fn movie() -> Mp4Box {
        let mut entry = Mp4Box::new(b"avc1", [0; VIDEO_ENTRY_BYTES]);
        entry.children.push(Mp4Box::new(b"st3d", [0, 0, 0, 0, 2]));
        entry.padding = vec![0; 4];
        let descriptions = Mp4Box { children: vec![entry], ..Mp4Box::new(b"stsd", [0; 8]) };
        let tables = Mp4Box::parent(b"stbl", [descriptions, Mp4Box::new(b"stsz", [7; 20])]);
        let handler = Mp4Box::new(b"hdlr", *b"\0\0\0\0mhlrvide");
        let media = Mp4Box::parent(b"mdia", [handler, Mp4Box::parent(b"minf", [tables])]);
        Mp4Box::parent(b"moov", [Mp4Box::parent(b"trak", [media])])
    }

    #[test]
    fn an_index_is_read_as_it_was_written() {
        let bytes = bytes_of(&[Mp4Box::new(b"mdat", [1; 100]), movie()]);
        let (file, starts) = read_index(Cursor::new(bytes)).unwrap();
        assert_eq!(file.child(b"moov"), Some(&movie()));
        assert_eq!(starts, [0, 108]);
    }

    #[test]
    fn headers_leave_out_the_tables_but_know_their_size() {
        let file = read_headers(Cursor::new(bytes_of(&[movie()]))).unwrap();
        let track = file.find(&[b"moov", b"trak"]).unwrap();
        assert_eq!(track.find(&[b"mdia", b"minf", b"stbl", b"stsz"]).unwrap().unread, 20);
        assert_eq!(track.sample_entry().unwrap().child(b"st3d").unwrap().data[4], 2);
        assert_eq!(file.children[0].size(), movie().size());
    }

    proptest! {
        #[test]
        fn a_damaged_file_gives_no_more_than_it_holds(at in 0..200usize, value: u8, length in 0..240usize) {
            let mut bytes = bytes_of(&[movie()]);
            bytes[at] = value;
            bytes.truncate(length);
            let file = read_headers(Cursor::new(&bytes)).unwrap();
            prop_assert!(file.size() <= (HEADER_BYTES + bytes.len()) as u64);
        }
    }
}
