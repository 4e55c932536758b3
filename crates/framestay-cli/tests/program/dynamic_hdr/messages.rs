//! The NAL units of HEVC that hold dynamic metadata. Each names its frame's number in a field that `ffprobe` shows.

/// So many bits, and their value.
pub type Field = (u32, u64);

pub fn pack(fields: &[Field]) -> Vec<u8> {
    let bits =
        fields.iter().flat_map(|&(bits, value)| (0..bits).rev().map(move |at| value >> at & 1));
    let bits: Vec<_> = bits.collect();
    let byte =
        |bits: &[u64]| bits.iter().zip((0..8).rev()).map(|(bit, at)| (bit << at) as u8).sum();
    bits.chunks(8).map(byte).collect()
}

/// An Exp-Golomb field.
fn golomb(value: u64) -> Field {
    (2 * (value + 1).ilog2() + 1, value + 1)
}

/// A coefficient that is not negative: its whole part as a signed Exp-Golomb field, and 23 bits of fraction.
fn coefficient(value: f64) -> [Field; 2] {
    [golomb((2 * value as u64).saturating_sub(1)), (23, (value.fract() * 8_388_608.0) as u64)]
}

/// A unit of this type, without its start code.
fn unit(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut unit = vec![kind << 1, 1];
    for &byte in payload.iter().chain(&[0x80]) {
        if byte <= 3 && unit.ends_with(&[0, 0]) {
            unit.push(3);
        }
        unit.push(byte);
    }
    unit
}

fn sei(kind: u8, message: &[u8]) -> Vec<u8> {
    unit(39, &[&[kind, message.len() as u8], message].concat())
}

/// The codes of ITU-T T.35, and the application with its version.
const HDR10_PLUS_CODES: [Field; 5] = [(8, 0xb5), (16, 0x3c), (16, 1), (8, 4), (8, 1)];

/// SMPTE ST 2094-40: one window with a `peak` in nits, whose `average_maxrgb` is the frame's `number`.
pub fn hdr10_plus(number: u64, peak: u64) -> Vec<u8> {
    let level = (17, 10 * peak);
    let window =
        [(2, 1), (27, 400), (1, 0), level, level, level, (17, number), (4, 0), (10, 1), (3, 0)];
    sei(4, &pack(&[&HDR10_PLUS_CODES[..], &window].concat()))
}

/// HDR10+ with a second window, which is a part of the picture.
pub fn hdr10_plus_with_window() -> Vec<u8> {
    let place = [
        (16, 8),
        (16, 8),
        (16, 40),
        (16, 40),
        (16, 24),
        (16, 24),
        (8, 0),
        (16, 4),
        (16, 8),
        (16, 8),
        (1, 0),
    ];
    let levels = [(17, 9000), (17, 9000), (17, 9000), (17, 7), (4, 0), (10, 1)].repeat(2);
    sei(
        4,
        &pack(
            &[&HDR10_PLUS_CODES[..], &[(2, 2)], &place, &[(27, 400), (1, 0)], &levels, &[(5, 0)]]
                .concat(),
        ),
    )
}

pub fn ambient_light(lux: u32) -> Vec<u8> {
    sei(148, &[&(lux * 10_000).to_be_bytes()[..], b"\x3d\x13\x40\x42"].concat())
}

#[derive(Clone, Copy)]
pub struct Rpu {
    /// 5, 7 or 8.
    pub profile: u8,
    /// The frame's number, which stands as the display's diagonal.
    pub number: u64,
    /// The bars on the left, on the right, above and below.
    pub bars: [u64; 4],
    /// In profile 5, what luma's polynomial adds. There, regressions also swap the two kinds of chroma.
    pub lift: f64,
    /// Whether the frame is the first of a scene.
    pub starts_scene: bool,
}

impl Rpu {
    pub fn new(profile: u8, number: u64) -> Self {
        Self { profile, number, bars: [0; 4], lift: 0.0, starts_scene: false }
    }

    pub fn unit(self) -> Vec<u8> {
        let head = [self.header(), self.mapping(), self.color(), vec![golomb(2)]].concat();
        let brightness = [golomb(5), (8, 1), (12, 0), (12, 3079), (12, 1500), (4, 0)];
        let area = [&[golomb(7), (8, 5)], &self.bars.map(|bar| (13, bar))[..], &[(4, 0)]].concat();
        let body = [pack(&head), pack(&[&brightness[..], &area].concat())].concat();

        // The CRC of MPEG-2.
        let shift = |sum: u32, _| (sum << 1) ^ ((sum >> 31) * 0x04c1_1db7);
        let sum = body
            .iter()
            .fold(u32::MAX, |sum, &byte| (0..8).fold(sum ^ u32::from(byte) << 24, shift));
        unit(62, &[&[25], &body[..], &sum.to_be_bytes()].concat())
    }

    fn header(self) -> Vec<Field> {
        let is_5 = u64::from(self.profile == 5);
        let layers = if self.profile == 7 { 0b10 } else { 0b01 };
        let kind =
            [(6, 2), (11, 18), (4, 1 - is_5), (4, 0), (4, 0b1000), golomb(23), (2, 1), (1, is_5)];
        let depths = [golomb(2), golomb(2), golomb(4), (4, 0), (2, layers), (2, 0b10)];
        [&kind[..], &depths].concat()
    }

    fn mapping(self) -> Vec<Field> {
        let zero = golomb(0);
        let pivots = [(10, 0), (10, 1023)];
        let polynomial =
            |lift| [&[zero, zero, (1, 0)], &coefficient(lift)[..], &coefficient(1.0)].concat();
        let taking = |component| {
            let factors = (0..7).flat_map(|term| coefficient(f64::from(term == component)));
            [golomb(1), (2, 0)].into_iter().chain(coefficient(0.0)).chain(factors).collect()
        };

        let mut fields = [vec![zero; 3], [&[zero], &pivots[..]].concat().repeat(3)].concat();
        if self.profile == 7 {
            fields.extend([(3, 0), pivots[0], pivots[1]]);
        }
        fields.extend([zero; 2]);
        match self.profile {
            5 => fields.extend([polynomial(self.lift), taking(2), taking(1)].concat()),
            _ => fields.extend(polynomial(0.0).repeat(3)),
        }
        if self.profile == 7 {
            fields.extend([(10, 0), golomb(1), (23, 0), zero, (23, 0), zero, (23, 0)].repeat(3));
        }
        fields
    }

    fn color(self) -> Vec<Field> {
        let (to_signals, black, to_cones): ([i16; 9], _, [i16; 9]) = match self.profile {
            5 => (
                [8192, 799, 1681, 8192, -933, 1091, 8192, 267, -5545],
                0,
                [17081, -349, -349, -349, 17081, -349, -349, -349, 17081],
            ),
            _ => (
                [9574, 0, 13802, 9574, -1540, -5348, 9574, 17610, 0],
                1 << 24,
                [7222, 8771, 390, 2654, 12430, 1300, 0, 422, 15962],
            ),
        };
        let matrix = |entries: [i16; 9]| entries.map(|entry| (16, u64::from(entry as u16)));
        let offsets = [(32, black), (32, 1 << 27), (32, 1 << 27)];
        let space = if self.profile == 5 { 2 } else { 0 };
        let signal = [(16, 65535), (32, 0), (32, 0), (5, 12), (2, space), (2, 0), (2, 1)];
        let display = [(12, 62), (12, 3696), (10, self.number)];
        let head = [golomb(0), golomb(0), golomb(self.starts_scene.into())];
        [&head, &matrix(to_signals)[..], &offsets, &matrix(to_cones), &signal, &display].concat()
    }
}
