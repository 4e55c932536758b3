//! The pictures that have a type and have not been coded, and how far the lookahead has come with them.

use super::Timing;
use super::gop::Planned;
use super::numbering::Numberer;
use crate::lookahead::Totals;
use crate::picture::{Numbering, Picture, SliceType};
use std::collections::VecDeque;

/// A picture with its time, and with the lookahead's latest totals.
#[derive(Clone, Debug)]
pub struct Weighed {
    pub planned: Planned,
    pub timing: Timing,
    pub totals: Totals,
    /// The picture's numbers, which are known once it is ready.
    pub numbering: Numbering,
}

impl Weighed {
    pub fn picture(&self) -> Picture {
        self.planned.picture
    }

    /// Whether it is the first of a group, or a keyframe.
    pub fn leads(&self) -> bool {
        self.planned.depth == 0
    }
}

/// The pictures that a batch grows a tree over.
#[derive(Clone, Copy)]
pub struct Window {
    /// How many pictures come before it.
    start: u64,
    /// For so many of its pictures, the tree is final.
    pub settled: usize,
}

/// Pictures in the order of coding. The counts are of all the stream's pictures.
#[derive(Default)]
pub struct Queue {
    pictures: VecDeque<Weighed>,
    /// The pictures that have been taken for coding.
    taken: u64,
    /// The pictures whose final tree has been submitted.
    settled: u64,
    /// The pictures whose final totals have come back.
    ready: u64,
    /// The pictures that have any totals.
    measured: u64,
    numberer: Numberer,
}

impl Queue {
    pub fn push(&mut self, planned: Planned, timing: Timing) {
        self.pictures.push_back(Weighed {
            planned,
            timing,
            totals: Totals::default(),
            numbering: Numbering::default(),
        });
    }

    pub fn pictures(&self) -> impl Iterator<Item = Picture> {
        self.pictures.iter().map(Weighed::picture)
    }

    /// How many pictures it has been given in all.
    pub fn planned(&self) -> u64 {
        self.taken + self.pictures.len() as u64
    }

    /// How many could be coded now.
    pub fn ready(&self) -> usize {
        (self.ready - self.taken) as usize
    }

    /// Whether any picture has ever been ready.
    pub fn has_begun(&self) -> bool {
        self.ready > 0
    }

    pub fn is_settled(&self) -> bool {
        self.settled == self.planned()
    }

    /// The pictures that have totals, and whether those are all.
    pub fn measured(&self) -> (Vec<&Weighed>, bool) {
        (
            self.pictures.range(..(self.measured - self.taken) as usize).collect(),
            self.measured == self.planned(),
        )
    }

    /// The next tree, which settles the groups that `lookahead` pictures follow. There is none until it would settle any.
    pub fn next_window(&mut self, lookahead: usize) -> (Window, Vec<Picture>) {
        let unsettled: Vec<_> =
            self.pictures.range((self.settled - self.taken) as usize..).collect();
        let ends_group = |&count: &usize| unsettled.get(count).is_none_or(|next| next.leads());
        let settled =
            (1..=unsettled.len().saturating_sub(lookahead)).rfind(ends_group).unwrap_or(0);

        let window = Window { start: self.settled, settled };
        let pictures = if settled > 0 {
            unsettled.into_iter().map(Weighed::picture).collect()
        } else {
            Vec::new()
        };
        self.settled += settled as u64;
        (window, pictures)
    }

    /// Takes the `totals` that came back for a `window`. Returns the last keyframe among those that are now ready.
    pub fn note(&mut self, window: Window, totals: Vec<Totals>) -> Option<u64> {
        if window.settled == 0 {
            return None;
        }
        self.ready = window.start + window.settled as u64;
        self.measured = window.start + totals.len() as u64;
        let first = (window.start - self.taken) as usize;
        for (weighed, totals) in self.pictures.range_mut(first..).zip(totals) {
            weighed.totals = totals;
        }

        let mut keyframe = None;
        for Weighed { planned, timing, totals, numbering } in
            self.pictures.range_mut(first..first + window.settled)
        {
            planned.confirm_cut(*totals);
            *numbering = self.numberer.number(&planned.picture, timing.pts);
            if planned.picture.slice_type() == SliceType::I {
                keyframe = Some(planned.picture.frame);
            }
        }
        keyframe
    }

    /// How many ready pictures there are before the next keyframe or group.
    pub fn first_group(&self) -> usize {
        (1..self.ready()).find(|&index| self.pictures[index].leads()).unwrap_or(self.ready())
    }

    pub fn take(&mut self, count: usize) -> impl Iterator<Item = Weighed> {
        self.taken += count as u64;
        self.pictures.drain(..count)
    }

    /// Has the picture that was taken last wait again.
    pub fn put_back(&mut self, weighed: Weighed) {
        self.taken -= 1;
        self.pictures.push_front(weighed);
    }
}
