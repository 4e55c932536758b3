//! Vectors, and the partitions of a macroblock that have them.

use bytemuck::{Pod, Zeroable};

/// A displacement into a reference picture, in quarters of a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Vector {
    /// To the right.
    pub x: i16,
    /// Downwards.
    pub y: i16,
}

impl Vector {
    /// No displacement.
    pub const ZERO: Self = Self { x: 0, y: 0 };
    /// Stands for a reference picture that is not used.
    pub const NONE: Self = Self { x: i16::MIN, y: i16::MIN };

    /// A vector whose parts are known to fit.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x: x as i16, y: y as i16 }
    }

    /// The median of three vectors, part by part.
    pub fn median([a, b, c]: [Self; 3]) -> Self {
        let middle = |a: i16, b: i16, c: i16| c.clamp(a.min(b), a.max(b));
        Self { x: middle(a.x, b.x, c.x), y: middle(a.y, b.y, c.y) }
    }

    /// Across and down.
    pub const fn parts(self) -> [i32; 2] {
        [self.x as i32, self.y as i32]
    }

    /// Whether it is other than [`NONE`](Self::NONE).
    pub fn is_used(self) -> bool {
        self != Self::NONE
    }

    /// The vector itself if it is used, and else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.is_used() { self } else { other }
    }
}

/// The vectors into the past reference picture (list 0) and the future one (list 1).
pub type Motion = [Vector; 2];

/// The motion of an intra macroblock, and of what lies outside the picture.
pub const NO_MOTION: Motion = [Vector::NONE; 2];

/// Which reference pictures a motion uses: 0 for the past, 1 for the future, and 2 for both.
pub fn direction(motion: Motion) -> usize {
    usize::from(motion[0].is_used()) + 2 * usize::from(motion[1].is_used()) - 1
}

/// A motion that has `vector` in one `list`, and nothing in the other.
pub fn alone(list: usize, vector: Vector) -> Motion {
    let mut motion = NO_MOTION;
    motion[list] = vector;
    motion
}

/// How a macroblock is divided into partitions, each of which has one motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// 16x16.
    Whole,
    /// 16x8.
    Rows,
    /// 8x16.
    Columns,
    /// 8x8.
    Quadrants,
}

impl Shape {
    /// From the fewest partitions to the most.
    pub const ALL: [Self; 4] = [Self::Whole, Self::Rows, Self::Columns, Self::Quadrants];

    /// The shape with the fewest partitions that gives this motion.
    pub fn of(motion: &[Motion; 4]) -> Self {
        let has_rows = motion[0] == motion[1] && motion[2] == motion[3];
        let has_columns = motion[0] == motion[2] && motion[1] == motion[3];
        match (has_rows, has_columns) {
            (true, true) => Self::Whole,
            (true, false) => Self::Rows,
            (false, true) => Self::Columns,
            (false, false) => Self::Quadrants,
        }
    }

    /// The first quadrant of each partition.
    pub fn partitions(self) -> &'static [usize] {
        match self {
            Self::Whole => &[0],
            Self::Rows => &[0, 2],
            Self::Columns => &[0, 1],
            Self::Quadrants => &[0, 1, 2, 3],
        }
    }

    /// The first quadrant of the partition that has `quadrant`.
    pub fn first_of(self, quadrant: usize) -> usize {
        quadrant & [0, 2, 1, 3][self as usize]
    }
}
