//! The deblocking filter (H.265, 8.7.2).

use super::picture::Draft;
use crate::tables::QpFacts;
use crate::unit::{Node, Unit, z_number};

/// Four samples before an edge and four after it.
type Line = [i32; 8];

/// What the filter asks about the luma block on one side of an edge.
struct Side<'a> {
    unit: &'a Unit,
    block: usize,
}

impl Side<'_> {
    fn node(&self, log: usize) -> Node {
        let blocks = 1 << (2 * (log - 2));
        Node { first: self.block / blocks * blocks, log }
    }

    fn transform(&self) -> Node {
        self.node(self.unit.squares[self.block / 4].transform_log())
    }

    /// A unit's own QP counts from its first coding unit that has levels.
    fn qp(&self) -> i32 {
        let end = self.node(self.unit.squares[self.block / 4].coding_log()).squares().end;
        let is_stated = Node::all(3).take(end).any(|square| self.unit.has_levels(square));
        if is_stated { self.unit.qp } else { self.unit.earlier_qp }
    }
}

/// `bS` of the edge between two blocks of different transforms.
fn strength(sides: &[Side; 2]) -> usize {
    let [before, after] =
        sides.each_ref().map(|side| side.unit.motion[side.block / 4].map(|vector| vector.parts()));
    let moves_apart = before
        .as_flattened()
        .iter()
        .zip(after.as_flattened())
        .any(|(one, other)| one.abs_diff(*other) >= 4);
    if sides.iter().any(|side| side.unit.is_intra(side.block / 4)) {
        2
    } else {
        usize::from(
            moves_apart || sides.iter().any(|side| side.unit.has_levels_in(side.transform(), 0)),
        )
    }
}

impl Draft<'_> {
    /// Filters the vertical edges, and then the horizontal ones.
    pub fn deblock(&mut self) {
        for axis in 0..2 {
            for plane in 0..3 {
                let [across, down] = self.decoded.size(plane).map(|samples| samples as usize / 4);
                let blocks = (0..down).flat_map(|y| (0..across).map(move |x| [x, y]));
                for block in blocks.filter(|block| block[axis] > 0 && block[axis] % 2 == 0) {
                    self.filter_edge(plane, block, axis);
                }
            }
        }
    }

    /// Filters the edge of a `block` of a `plane` that is met along an `axis`.
    fn filter_edge(&mut self, plane: usize, block: [usize; 2], axis: usize) {
        let luma = block.map(|blocks| if plane == 0 { blocks } else { 2 * blocks });
        let sides = [1, 0].map(|back| {
            let mut at = luma;
            at[axis] -= back;
            Side {
                unit: &self.units[self.grid.index(at.map(|blocks| blocks / 8))],
                block: z_number(at.map(|blocks| blocks % 8)),
            }
        });
        let strength = strength(&sides);
        let least_strength = if plane == 0 { 1 } else { 2 };
        if luma[axis] % sides[1].transform().side() as usize != 0 || strength < least_strength {
            return;
        }

        let facts = QpFacts::new(&self.scene.format, (sides[0].qp() + sides[1].qp() + 1) >> 1);
        let place_of = |line: usize, step: usize| {
            let mut place = block.map(|blocks| 4 * blocks as i32);
            place[axis] += step as i32 - 4;
            place[1 - axis] += line as i32;
            place
        };
        let lines: [Line; 4] = std::array::from_fn(|line| {
            std::array::from_fn(|step| self.decoded.sample(plane, place_of(line, step)))
        });
        let filtered = if plane == 0 {
            filter_luma(lines, facts.beta, facts.clips[strength])
        } else {
            lines.map(|line| filter_chroma(line, facts.clips[0]))
        };
        for (index, &sample) in filtered.as_flattened().iter().enumerate() {
            self.decoded.set(plane, place_of(index / 8, index % 8), sample);
        }
    }
}

fn filter_chroma(mut line: Line, clip: i32) -> Line {
    let change = ((4 * (line[4] - line[3]) + line[2] - line[5] + 4) >> 3).clamp(-clip, clip);
    line[3] += change;
    line[4] -= change;
    line
}

fn filter_luma(lines: [Line; 4], beta: i32, clip: i32) -> [Line; 4] {
    let bends = |line: Line| {
        [line[1] - 2 * line[2] + line[3], line[4] - 2 * line[5] + line[6]].map(i32::abs)
    };
    let [first, last] = [lines[0], lines[3]].map(bends);
    let sides = [0, 1].map(|side| first[side] + last[side]);
    if sides[0] + sides[1] >= beta {
        return lines;
    }
    let is_flat = |line: Line| {
        2 * bends(line).iter().sum::<i32>() < beta >> 2
            && (line[0] - line[3]).abs() + (line[4] - line[7]).abs() < beta >> 3
            && (line[3] - line[4]).abs() < (5 * clip + 1) >> 1
    };
    if is_flat(lines[0]) && is_flat(lines[3]) {
        lines.map(|line| filter_strongly(line, clip))
    } else {
        lines.map(|line| {
            filter_weakly(line, clip, sides.map(|bend| bend < (beta + (beta >> 1)) >> 3))
        })
    }
}

fn filter_strongly(line: Line, clip: i32) -> Line {
    let side = |[p3, p2, p1, p0, q0, q1, _, _]: Line| {
        let limited = |old: i32, new: i32| new.clamp(old - 2 * clip, old + 2 * clip);
        [
            p3,
            limited(p2, (2 * p3 + 3 * p2 + p1 + p0 + q0 + 4) >> 3),
            limited(p1, (p2 + p1 + p0 + q0 + 2) >> 2),
            limited(p0, (p2 + 2 * (p1 + p0 + q0) + q1 + 4) >> 3),
        ]
    };
    let before = side(line);
    let after = side(std::array::from_fn(|step| line[7 - step]));
    std::array::from_fn(|step| if step < 4 { before[step] } else { after[7 - step] })
}

/// `is_smooth` says on which sides a second sample is changed.
fn filter_weakly(line: Line, clip: i32, is_smooth: [bool; 2]) -> Line {
    let [p3, p2, p1, p0, q0, q1, q2, q3] = line;
    let change = (9 * (q0 - p0) - 3 * (q1 - p1) + 8) >> 4;
    if change.abs() >= 10 * clip {
        return line;
    }
    let change = change.clamp(-clip, clip);
    let second = |side: usize, [far, own, near]: [i32; 3], change: i32| {
        let limit = if is_smooth[side] { clip >> 1 } else { 0 };
        own + ((((far + near + 1) >> 1) - own + change) >> 1).clamp(-limit, limit)
    };
    [
        p3,
        p2,
        second(0, [p2, p1, p0], change),
        p0 + change,
        q0 - change,
        second(1, [q2, q1, q0], -change),
        q2,
        q3,
    ]
}
