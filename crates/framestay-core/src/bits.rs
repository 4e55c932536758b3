//! Reading and writing fields that do not lie on byte boundaries, highest bit first.

/// Reads fields. Each call gives `None` past the end.
#[derive(Clone)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The number of bits that have been read.
    pub fn position(&self) -> usize {
        self.position
    }

    /// A field of up to 32 bits.
    pub fn read(&mut self, count: usize) -> Option<u32> {
        let mut value = 0;
        for _ in 0..count {
            let byte = self.bytes.get(self.position / 8)?;
            value = value << 1 | u32::from(byte >> (7 - self.position % 8) & 1);
            self.position += 1;
        }
        Some(value)
    }

    pub fn flag(&mut self) -> Option<bool> {
        self.read(1).map(|bit| bit == 1)
    }

    /// Reads a field that must have this `value`.
    pub fn expect(&mut self, count: usize, value: u32) -> Option<()> {
        (self.read(count)? == value).then_some(())
    }

    /// An Exp-Golomb field, or `None` if it does not fit 32 bits.
    pub fn golomb(&mut self) -> Option<u32> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros += 1;
        }
        Some(1u32.checked_shl(zeros)? - 1 + self.read(zeros as usize)?)
    }

    pub fn bytes(&mut self, count: usize) -> Option<Vec<u8>> {
        (0..count).map(|_| Some(self.read(8)? as u8)).collect()
    }

    pub fn skip(&mut self, count: usize) -> Option<()> {
        self.position += count;
        (self.position <= 8 * self.bytes.len()).then_some(())
    }

    /// Goes on to the start of a byte.
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// Whether any bit that is still to be read is set.
    pub fn has_ones_left(&self) -> bool {
        let mut rest = self.clone();
        std::iter::from_fn(|| rest.flag()).any(|bit| bit)
    }
}

/// Writes fields. The last byte is filled with zeros.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BitWriter {
    bytes: Vec<u8>,
    position: usize,
}

impl BitWriter {
    /// A writer that holds the first so many `bits` of `bytes`.
    pub fn starting_with(bytes: &[u8], bits: usize) -> Self {
        let mut writer = Self { bytes: bytes[..bits / 8].to_vec(), position: bits / 8 * 8 };
        let rest = bits % 8;
        if rest > 0 {
            writer.write(rest, u32::from(bytes[bits / 8]) >> (8 - rest));
        }
        writer
    }

    /// Writes the low `count` bits of `value`, which are at most 32.
    pub fn write(&mut self, count: usize, value: u32) {
        for place in (0..count).rev() {
            self.bytes.resize(self.position / 8 + 1, 0);
            self.bytes[self.position / 8] |=
                ((value >> place & 1) as u8) << (7 - self.position % 8);
            self.position += 1;
        }
    }

    pub fn write_golomb(&mut self, value: u32) {
        let zeros = (value + 1).ilog2() as usize;
        self.write(zeros, 0);
        self.write(zeros + 1, value + 1);
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.write(8, byte.into());
        }
    }

    /// The number of bits from here to the start of a byte.
    pub fn padding(&self) -> usize {
        8 * self.bytes.len() - self.position
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
