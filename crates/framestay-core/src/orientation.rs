//! The eight ways in which a stored picture can lie.

use crate::size::Size;

/// What turns a stored picture upright: flips along its own axes, and then a transposition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    /// Reverse each stored row.
    pub flip_x: bool,
    /// Reverse the order of the stored rows.
    pub flip_y: bool,
    /// Then make rows into columns.
    pub transpose: bool,
}

impl Orientation {
    /// Nothing to do.
    pub const UPRIGHT: Self = Self { flip_x: false, flip_y: false, transpose: false };

    /// The nearest orientation to a display matrix (ISO/IEC 14496-12, 6.2.2), which shows the
    /// stored point (x, y) at (ax + cy, bx + dy).
    pub fn from_matrix([a, b, c, d]: [i32; 4]) -> Self {
        match b.unsigned_abs() > a.unsigned_abs() {
            true => Self { flip_x: b < 0, flip_y: c < 0, transpose: true },
            false => Self { flip_x: a < 0, flip_y: d < 0, transpose: false },
        }
    }

    /// The size as shown, from the size as stored, or the reverse.
    pub const fn turn(self, size: Size) -> Size {
        if self.transpose { size.transposed() } else { size }
    }

    /// The clockwise turn in degrees, which follows the mirroring if there is any.
    pub const fn degrees(self) -> u32 {
        match (self.transpose, self.flip_y) {
            (false, false) => 0,
            (true, true) => 90,
            (false, true) => 180,
            (true, false) => 270,
        }
    }

    /// Whether left and right are swapped.
    pub const fn is_mirrored(self) -> bool {
        self.flip_x ^ self.flip_y ^ self.transpose
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn display_matrices_give_their_turn_and_mirror() {
        let read = |matrix| {
            let orientation = Orientation::from_matrix(matrix);
            (orientation.degrees(), orientation.is_mirrored())
        };
        assert_eq!(read([1, 0, 0, 1]), (0, false));
        assert_eq!(read([0, 1, -1, 0]), (90, false));
        assert_eq!(read([-1, 0, 0, -1]), (180, false));
        assert_eq!(read([0, -1, 1, 0]), (270, false));
        assert_eq!(read([-1, 0, 0, 1]), (0, true));
        assert_eq!(read([0, 0, 0, 0]), (0, false));
    }
}
