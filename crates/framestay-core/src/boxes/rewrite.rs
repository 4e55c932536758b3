//! Writing a finished movie's index again, with amendments and perhaps at the front.

use super::read::read_index;
use super::{Amendments, Mp4Box};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// The media is moved in pieces of this many bytes.
const PIECE: u64 = 4 << 20;

/// FFmpeg leaves an empty box before the media, which stays.
const FREE_HEADER: u64 = 8;

/// Where a file has its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexPlace {
    /// Before the media, so that playing can start before the whole file has arrived.
    Front,
    /// After the media, which then need not move.
    End,
}

/// Amends the index that `file` ends with, and puts it in its `place`. Returns the file's new length.
///
/// The media moves only if free boxes before it leave too little room at the front.
pub fn rewrite(
    file: &mut (impl Read + Write + Seek),
    amendments: &Amendments,
    place: IndexPlace,
) -> io::Result<u64> {
    let (mut boxes, starts) = read_index(&mut *file)?;
    let last = boxes.children.pop().filter(|last| last.name == *b"moov");
    let place_of = |name: &[u8; 4]| boxes.children.iter().position(|each| each.name == *name);
    let (Some(mut movie), Some(kind), Some(media), Some(&index_start)) =
        (last, place_of(b"ftyp"), place_of(b"mdat"), starts.last())
    else {
        return Err(io::Error::other("its boxes are not as expected"));
    };
    amendments.apply(&mut movie);
    if place == IndexPlace::End {
        let movie_end = write_at(file, index_start, &[movie])?;
        return write_at(file, movie_end, &amendments.file);
    }

    let kind = boxes.children.swap_remove(kind);
    let media_start = starts[media];
    let room = media_start.saturating_sub(kind.size() + FREE_HEADER);
    let movie = in_front(&movie, room);
    let distance = movie.size().saturating_sub(room);
    if distance > 0 {
        move_later(file, media_start..index_start, distance)?;
    }
    let spare = Mp4Box::new(b"free", vec![0; room.saturating_sub(movie.size()) as usize]);
    write_at(file, 0, &[kind, movie, spare])?;
    write_at(file, index_start + distance, &amendments.file)
}

/// Amends the header of a fragmented file, which is all of `bytes`.
pub fn amend_header(bytes: &[u8], amendments: &Amendments) -> io::Result<Vec<u8>> {
    let (mut boxes, _) = read_index(io::Cursor::new(bytes))?;
    if let Some(movie) = boxes.find_mut(&[b"moov"]) {
        amendments.apply(movie);
    }
    let mut amended = io::Cursor::new(Vec::new());
    write_at(&mut amended, 0, &boxes.children)?;
    Ok(amended.into_inner())
}

/// Returns where the boxes end.
fn write_at(file: &mut (impl Write + Seek), start: u64, boxes: &[Mp4Box]) -> io::Result<u64> {
    let mut bytes = Vec::new();
    for each in boxes {
        each.write(&mut bytes);
    }
    file.seek(SeekFrom::Start(start))?;
    file.write_all(&bytes)?;
    Ok(start + bytes.len() as u64)
}

/// The index for media that has moved by what the index needs beyond the `room` before it. That grows if a track then
/// needs wider offsets.
fn in_front(movie: &Mp4Box, room: u64) -> Mp4Box {
    let mut distance = movie.size().saturating_sub(room);
    loop {
        let mut moved = movie.clone();
        let tables = moved
            .children
            .iter_mut()
            .filter_map(|each| each.find_mut(&[b"mdia", b"minf", b"stbl"]));
        for table in tables.flat_map(|tables| &mut tables.children) {
            shift_offsets(table, distance);
        }
        let needed = moved.size().saturating_sub(room);
        if needed == distance {
            return moved;
        }
        distance = needed;
    }
}

/// Adds to each entry of a table, if that is one of chunk offsets.
fn shift_offsets(table: &mut Mp4Box, distance: u64) {
    let width = match &table.name {
        b"stco" => 4,
        b"co64" => 8,
        _ => return,
    };
    let entries = table.data.split_off(table.data.len().min(8));
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let offsets: Vec<_> = entries.chunks(width).map(|entry| number(entry) + distance).collect();

    if offsets.iter().any(|&offset| offset > u32::MAX.into()) {
        table.name = *b"co64";
    }
    let unused = if table.name == *b"co64" { 0 } else { 4 };
    for offset in offsets {
        table.data.extend(&offset.to_be_bytes()[unused..]);
    }
}

fn move_later(
    file: &mut (impl Read + Write + Seek),
    mut bytes: Range<u64>,
    distance: u64,
) -> io::Result<()> {
    let mut piece = Vec::new();
    while !bytes.is_empty() {
        let size = PIECE.min(bytes.end - bytes.start);
        bytes.end -= size;
        piece.resize(size as usize, 0);
        file.seek(SeekFrom::Start(bytes.end))?;
        file.read_exact(&mut piece)?;
        file.seek(SeekFrom::Start(bytes.end + distance))?;
        file.write_all(&piece)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Cursor;

    fn movie_with_chunk_at(offset: u32) -> Mp4Box {
        let table = Mp4Box::new(b"stco", [0, 1, offset].map(u32::to_be_bytes).concat());
        let path = [b"stbl", b"minf", b"mdia", b"trak", b"moov"];
        path.into_iter().fold(table, |child, name| Mp4Box::parent(name, [child]))
    }

    fn table(movie: &Mp4Box) -> &Mp4Box {
        &movie.find(&[b"trak", b"mdia", b"minf", b"stbl"]).unwrap().children[0]
    }

    #[test]
    fn chunks_are_found_where_the_media_has_moved_to_or_has_stayed() {
        let media: Vec<_> = (0..PIECE + 1000).map(|byte| (byte % 251) as u8).collect();
        for room in [0, 30, 5000] {
            let mut bytes = Vec::new();
            Mp4Box::new(b"free", vec![0; room]).write(&mut bytes);
            Mp4Box::new(b"ftyp", *b"isom").write(&mut bytes);
            let first_offset = bytes.len() + 8;
            Mp4Box::new(b"mdat", media.clone()).write(&mut bytes);
            movie_with_chunk_at(first_offset as u32).write(&mut bytes);

            let mut file = Cursor::new(bytes);
            let added = vec![Mp4Box::new(b"note", *b"text")];
            let amendments =
                Amendments { user_data: added.clone(), file: added, ..Default::default() };
            let length = rewrite(&mut file, &amendments, IndexPlace::Front).unwrap();
            file.get_mut().truncate(length as usize);

            let (boxes, _) = read_index(&mut file).unwrap();
            let names: Vec<_> = boxes.children.iter().map(Mp4Box::label).collect();
            assert_eq!(names, ["ftyp", "moov", "free", "mdat", "note"]);
            let offset = table(&boxes.children[1]).number_at(8).unwrap() as usize;
            assert!(file.get_ref()[offset..].starts_with(&media));
            assert_eq!(offset == first_offset, room == 5000);
        }
    }

    #[test]
    fn offsets_that_pass_4_gib_become_wider() {
        let moved = in_front(&movie_with_chunk_at(u32::MAX - 10), 0);
        let expected = u64::from(u32::MAX - 10) + moved.size();
        assert_eq!(table(&moved).label(), "co64");
        assert_eq!(table(&moved).data[8..], expected.to_be_bytes());
    }
}
