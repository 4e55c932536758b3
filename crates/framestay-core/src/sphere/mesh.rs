//! Reading the triangles of an `mshp` box (Google's Spherical Video V2).

use crate::bits::BitReader;
use glam::{Vec2, Vec3, vec2, vec3};
use std::io::Read;

/// The most that a box may inflate to, and the most triangles for an eye. Cameras write a few thousand.
const MOST_BYTES: u64 = 8 << 20;
const MOST_TRIANGLES: usize = 1 << 17;

/// The texture that is the video. The specification reserves all others.
const VIDEO: u32 = 0;

/// A corner of a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Vertex {
    pub direction: Vec3,
    /// The point of the eye's picture, from 0 to 1 across and down.
    pub place: Vec2,
}

pub(super) type Triangle = [Vertex; 3];

/// The meshes in a box's `contents`: one for both eyes, or the left eye's and the right's.
pub(super) fn read(contents: &[u8]) -> Result<Vec<Vec<Triangle>>, String> {
    const DAMAGED: &str = "is damaged";
    // The version and the flags come first. Some programs leave the checksum zero.
    let (checksum, checked) =
        contents.get(4..).and_then(<[u8]>::split_first_chunk).ok_or(DAMAGED)?;
    if ![0, crc32fast::hash(checked)].contains(&u32::from_be_bytes(*checksum)) {
        return Err(DAMAGED.into());
    }
    let (encoding, packed) = checked.split_first_chunk::<4>().ok_or(DAMAGED)?;
    let mut boxes = Vec::new();
    match encoding {
        b"raw " => boxes.extend(packed),
        b"dfl8" => {
            let mut inflated = flate2::read::DeflateDecoder::new(packed).take(MOST_BYTES + 1);
            inflated.read_to_end(&mut boxes).map_err(|_| DAMAGED)?;
        }
        other => return Err(format!("is packed as '{}', which is unknown", other.escape_ascii())),
    }
    if boxes.len() as u64 > MOST_BYTES {
        return Err(format!("takes more than {} MiB", MOST_BYTES >> 20));
    }

    let mut meshes = Vec::new();
    let mut rest = &boxes[..];
    while let Some(size) = rest.first_chunk().filter(|_| meshes.len() < 2) {
        let (own, later) =
            rest.split_at_checked(u32::from_be_bytes(*size) as usize).ok_or(DAMAGED)?;
        let (header, body) = own.split_at_checked(8).ok_or(DAMAGED)?;
        if header.ends_with(b"mesh") {
            meshes.push(read_mesh(&mut BitReader::new(body)).ok_or(DAMAGED)?);
        }
        rest = later;
    }
    if meshes.iter().any(|mesh| mesh.len() > MOST_TRIANGLES) {
        return Err(format!("has more than {MOST_TRIANGLES} triangles"));
    }
    if meshes.is_empty() { Err(DAMAGED.into()) } else { Ok(meshes) }
}

/// The triangles of one mesh. Of too many, only one past the limit is kept.
fn read_mesh(bits: &mut BitReader) -> Option<Vec<Triangle>> {
    let coordinate =
        |bits: &mut BitReader| bits.read(32).map(f32::from_bits).filter(|x| x.is_finite());
    let coordinates: Vec<_> =
        (0..bits.read(32)?).map(|_| coordinate(bits)).collect::<Option<_>>()?;

    let mut indices = [0; 5];
    let mut vertices = Vec::new();
    for _ in 0..bits.read(32).filter(|&count| count as usize <= 3 * MOST_TRIANGLES)? {
        let mut next = |part: usize| next_of(&coordinates, &mut indices[part], bits);
        let direction = vec3(next(0)?, next(1)?, next(2)?);
        // The box counts from the bottom of the picture.
        vertices.push(Vertex { direction, place: vec2(next(3)?, 1.0 - next(4)?) });
    }
    bits.align();

    let mut triangles = Vec::new();
    for _ in 0..bits.read(32)? {
        let texture = bits.read(8)?;
        let kind = bits.read(8)?;
        let count = bits.read(32).filter(|&count| count as usize <= 6 * MOST_TRIANGLES)?;
        let mut index = 0;
        let corners: Vec<_> =
            (0..count).map(|_| next_of(&vertices, &mut index, bits)).collect::<Option<_>>()?;
        bits.align();
        if texture == VIDEO {
            triangles.extend(triangles_of(kind, &corners)?);
            triangles.truncate(MOST_TRIANGLES + 1);
        }
    }
    Some(triangles)
}

/// The item of a `list` that the next zigzag step leads to from `index`.
fn next_of<T: Copy>(list: &[T], index: &mut usize, bits: &mut BitReader) -> Option<T> {
    let width = (2 * list.len()).next_power_of_two().ilog2();
    let zigzag = bits.read(width as usize)? as isize;
    *index = index.checked_add_signed((zigzag >> 1) ^ -(zigzag & 1))?;
    list.get(*index).copied()
}

/// The triangles of a list, a strip or a fan.
fn triangles_of(kind: u32, corners: &[Vertex]) -> Option<Vec<Triangle>> {
    let neighbours = corners.windows(3);
    match kind {
        0 => Some(corners.as_chunks().0.to_vec()),
        1 => Some(neighbours.map(|three| [three[0], three[1], three[2]]).collect()),
        2 => Some(neighbours.map(|three| [corners[0], three[1], three[2]]).collect()),
        _ => None,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::bits::BitWriter;
    use std::io::Write;

    /// The contents of a box whose one list of this `kind` has the `vertices` in order.
    pub fn contents(kind: u32, vertices: &[[f32; 5]]) -> Vec<u8> {
        let width = |count: usize| (2.0 * count as f64).log2().ceil() as usize;
        let mut bits = BitWriter::default();
        let coordinates = vertices.as_flattened();
        bits.write(32, coordinates.len() as u32);
        for coordinate in coordinates {
            bits.write(32, coordinate.to_bits());
        }
        bits.write(32, vertices.len() as u32);
        for index in 0..coordinates.len() as u32 {
            bits.write(width(coordinates.len()), 2 * index.min(5));
        }
        bits.write(bits.padding(), 0);
        for (count, value) in [(32, 1), (8, 0), (8, kind), (32, vertices.len() as u32)] {
            bits.write(count, value);
        }
        for index in 0..vertices.len() as u32 {
            bits.write(width(vertices.len()), 2 * index.min(1));
        }

        let body = bits.into_bytes();
        let mesh = [&(body.len() as u32 + 8).to_be_bytes(), b"mesh", &body[..]].concat();
        deflated(&mesh)
    }

    fn deflated(boxes: &[u8]) -> Vec<u8> {
        let header = b"\0\0\0\0\0\0\0\0dfl8".to_vec();
        let mut packer = flate2::write::DeflateEncoder::new(header, Default::default());
        packer.write_all(boxes).unwrap();
        packer.finish().unwrap()
    }

    pub const SQUARE: [[f32; 5]; 4] = [
        [-1.0, -1.0, -1.0, 0.0, 0.0],
        [1.0, -1.0, -1.0, 1.0, 0.0],
        [-1.0, 1.0, -1.0, 0.0, 1.0],
        [1.0, 1.0, -1.0, 1.0, 1.0],
    ];

    #[test]
    fn lists_strips_and_fans_give_their_triangles() {
        let first_corners = |kind| -> Vec<_> {
            read(&contents(kind, &SQUARE)).unwrap()[0].iter().map(|each| each[0].place).collect()
        };
        assert_eq!(first_corners(0), [vec2(0.0, 1.0)]);
        assert_eq!(first_corners(1), [vec2(0.0, 1.0), vec2(1.0, 1.0)]);
        assert_eq!(first_corners(2), [vec2(0.0, 1.0), vec2(0.0, 1.0)]);
    }

    #[test]
    fn a_box_that_is_cut_off_fails_its_checksum_or_inflates_without_end_is_refused() {
        let whole = contents(1, &SQUARE);
        assert!((0..whole.len() - 4).all(|length| read(&whole[..length]).is_err()));
        let checked =
            |checksum: u32| read(&[&[0; 4], &checksum.to_be_bytes(), &whole[8..]].concat());
        let right = crc32fast::hash(&whole[8..]);
        assert!(checked(right).is_ok() && checked(right ^ 1).is_err());
        assert_eq!(read(&deflated(&vec![0; 9 << 20])).unwrap_err(), "takes more than 8 MiB");
    }
}
