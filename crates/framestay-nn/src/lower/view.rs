//! A node's values under other axes.
//!
//! Exporters write a pixel shuffle, its inverse and a change of layout as reshaping and transposing. A view
//! follows those steps, and becomes one rearrangement when an operator next needs a picture.

use super::{Builder, Lowered, resampling};
use crate::network::{NodeId, Operation, Pick, Rearrangement, Shape, Taps};
use std::ops::Range;

/// Kernels keep a place in a block in four bits.
pub const LARGEST_BLOCK: usize = 16;

/// Far beyond any picture, and far enough from overflow.
const MOST_VALUES: usize = usize::MAX >> 16;

const CHANNELS: usize = 0;
const ROWS: usize = 1;
const COLUMNS: usize = 2;

/// A digit of one of the node's coordinates: it counts to `length`, in steps of `stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Digit {
    axis: usize,
    length: usize,
    stride: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub node: NodeId,
    /// The digits of each axis, the most significant first. None has the length 1.
    axes: Vec<Vec<Digit>>,
}

fn length(digits: &[Digit]) -> usize {
    digits.iter().map(|digit| digit.length).product()
}

/// Adds to the node's coordinates what `index` means in `digits`.
fn locate(digits: &[Digit], mut index: usize, place: &mut [usize; 3]) {
    for digit in digits.iter().rev() {
        place[digit.axis] += index % digit.length * digit.stride;
        index /= digit.length;
    }
}

/// Neighbours that count on from each other become one.
fn merged(digits: impl IntoIterator<Item = Digit>) -> Vec<Digit> {
    let mut all: Vec<Digit> = Vec::new();
    for digit in digits {
        match all.last_mut() {
            Some(last) if last.axis == digit.axis && last.stride == digit.stride * digit.length => {
                *last = Digit { length: last.length * digit.length, ..digit };
            }
            _ => all.push(digit),
        }
    }
    all
}

impl View {
    pub fn of(node: NodeId, shape: Shape) -> Self {
        let whole = |axis, length| {
            Vec::from_iter((length > 1).then_some(Digit { axis, length, stride: 1 }))
        };
        let rows = whole(ROWS, shape.height);
        let columns = whole(COLUMNS, shape.width);
        Self { node, axes: vec![Vec::new(), whole(CHANNELS, shape.channels), rows, columns] }
    }

    /// The same axes on another node of the same shape.
    pub fn on(&self, node: NodeId) -> Self {
        Self { node, axes: self.axes.clone() }
    }

    pub fn dims(&self) -> Vec<usize> {
        self.axes.iter().map(|digits| length(digits)).collect()
    }

    /// Whether the node's channels are all that `axis` counts, in their order.
    pub fn has_channels_at(&self, axis: usize, shape: Shape) -> bool {
        self.axes[axis] == Self::of(self.node, shape).axes[1]
    }

    /// The view with one place on each of these `axes`, if they count each of the node's channels once and nothing else.
    pub fn without_channels(&self, axes: Range<usize>, shape: Shape) -> Option<Self> {
        let mut rest = self.clone();
        let taken: Vec<_> = rest.axes.get_mut(axes)?.iter_mut().flat_map(std::mem::take).collect();
        let counts_channels = |digit: &Digit| digit.axis == CHANNELS && digit.stride > 0;
        (taken.iter().all(counts_channels) && length(&taken) == shape.channels).then_some(rest)
    }

    pub fn transposed(&self, order: &[usize]) -> Self {
        Self { node: self.node, axes: order.iter().map(|&axis| self.axes[axis].clone()).collect() }
    }

    /// With each axis so many `times` over. A digit that moves nowhere does that.
    pub fn repeated(&self, times: &[usize]) -> Lowered<Self> {
        let total = self
            .dims()
            .iter()
            .chain(times)
            .try_fold(1usize, |total, &factor| total.checked_mul(factor));
        if times.len() != self.axes.len()
            || total.is_none_or(|total| total == 0 || total > MOST_VALUES)
        {
            return Err(format!("cannot repeat {:?} {times:?} times", self.dims()));
        }
        let repeat = |(digits, &length): (&Vec<Digit>, &usize)| {
            let copies = (length > 1).then_some(Digit { axis: CHANNELS, length, stride: 0 });
            copies.into_iter().chain(digits.iter().copied()).collect()
        };
        Ok(Self { node: self.node, axes: self.axes.iter().zip(times).map(repeat).collect() })
    }

    /// `dims` must hold as many values as the view does.
    pub fn reshaped(&self, dims: &[usize]) -> Lowered<Self> {
        let mut digits = merged(self.axes.concat());
        digits.reverse();

        let mut axis = |mut left: usize| {
            let mut taken = Vec::new();
            while left > 1 {
                let digit = digits.pop()?;
                let length = digit.length.min(left);
                let rest = digit.length / length;
                if !digit.length.is_multiple_of(length) || !left.is_multiple_of(length) {
                    return None;
                }
                taken.push(Digit { length, stride: digit.stride * rest, ..digit });
                digits.extend((rest > 1).then_some(Digit { length: rest, ..digit }));
                left /= length;
            }
            Some(taken)
        };
        let axes: Option<_> = dims.iter().map(|&dim| axis(dim)).collect();
        let axes =
            axes.ok_or_else(|| format!("mixes the axes of {:?} into {dims:?}", self.dims()))?;
        Ok(Self { node: self.node, axes })
    }

    /// A node whose own axes are the view's.
    pub fn settle(&self, builder: &mut Builder) -> Lowered<NodeId> {
        let from = builder.shape(self.node);
        if *self == Self::of(self.node, from) {
            return Ok(self.node);
        }
        let refusal =
            || format!("has the shape {:?}, which is not laid out as one picture", self.dims());
        let [batch, channels, rows, columns] = &self.axes[..] else { return Err(refusal()) };

        // One pixel that is repeated all over a picture.
        let spread = [length(rows), length(columns)];
        let repeats = rows.iter().chain(columns).all(|digit| digit.stride == 0);
        if from.area() == 1 && repeats && spread != [1, 1] {
            Builder::check(Shape::new(from.channels, spread))?;
            let axes = vec![batch.clone(), channels.clone(), Vec::new(), Vec::new()];
            let pixel = Self { node: self.node, axes }.settle(builder)?;
            return resampling::push(
                builder,
                pixel,
                spread.map(|side| Taps::slice([1, side], 0, 1)),
            );
        }

        // An axis of pixels starts with the digit that counts blocks. The rest is the place in a block.
        let split = |digits: &[Digit], axis: usize, side: usize| match merged(digits.to_vec())
            .split_first()
        {
            Some((first, rest)) if first.axis == axis && first.length * first.stride == side => {
                (first.stride, rest.to_vec())
            }
            _ => (side, digits.to_vec()),
        };
        let (down, in_rows) = split(rows, ROWS, from.height);
        let (across, in_columns) = split(columns, COLUMNS, from.width);
        let up = length(&in_rows);
        if !batch.is_empty()
            || down != across
            || up != length(&in_columns)
            || up.max(down) > LARGEST_BLOCK
        {
            return Err(refusal());
        }

        let shape = Builder::check(Shape::new(length(channels), [length(rows), length(columns)]))?;
        let pick = |index: usize| {
            let block = index / shape.channels;
            let mut place = [0; 3];
            locate(channels, index % shape.channels, &mut place);
            locate(&in_rows, block / up, &mut place);
            locate(&in_columns, block % up, &mut place);
            Pick { input: 0, channel: place[CHANNELS], place: [place[ROWS], place[COLUMNS]] }
        };
        builder.reserve(up * up * shape.channels * 4)?;
        let picks = (0..up * up * shape.channels).map(pick).collect();
        builder.push(
            Operation::Rearrange(Rearrangement { up, down, picks }.into()),
            &[self.node],
            shape,
        )
    }
}
