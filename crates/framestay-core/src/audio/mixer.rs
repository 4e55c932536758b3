//! Adding up the channels of one track or of several.

use std::collections::VecDeque;

/// The weight of each source channel in each channel of a mix.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    /// A row for each channel of the mix.
    rows: Vec<Vec<f32>>,
}

impl Matrix {
    /// The matrix of `rows`, scaled so that the mix just reaches full scale when every source does, and so never clips.
    pub fn normalised(mut rows: Vec<Vec<f32>>) -> Self {
        let sums = rows.iter().map(|row| row.iter().map(|weight| weight.abs()).sum::<f32>());
        let largest = sums.fold(f32::MIN_POSITIVE, f32::max);
        for weight in rows.iter_mut().flatten() {
            *weight /= largest;
        }
        Self { rows }
    }

    /// For channels that name no speakers. Where the mix has room they keep their places. Otherwise the odd ones go
    /// left and the even ones right, as broadcast has its pairs, and one that has no partner goes to both.
    pub fn by_place(sources: usize, channels: usize) -> Self {
        let has_room = channels >= sources && sources > 1;
        let weight = |channel: usize, source: usize| {
            let is_unpaired = sources % 2 == 1 && source == sources - 1;
            match channel {
                _ if has_room => f32::from(channel == source),
                0 if channels == 1 => 1.0,
                0 | 1 if is_unpaired => std::f32::consts::FRAC_1_SQRT_2,
                0 | 1 => f32::from(source % 2 == channel),
                _ => 0.0,
            }
        };
        let row = |channel| (0..sources).map(|source| weight(channel, source)).collect();
        Self::normalised((0..channels).map(row).collect())
    }

    /// The channels of the mix.
    pub fn channels(&self) -> usize {
        self.rows.len()
    }
}

struct Track {
    channels: usize,
    /// The samples that are not mixed yet, from the mixer's position on.
    waiting: VecDeque<f32>,
}

/// Mixes tracks that all begin at time zero, and arrive in pieces.
pub struct Mixer {
    matrix: Matrix,
    tracks: Vec<Track>,
    /// The time of the next sample to be mixed.
    position: u64,
    /// A track that is so many samples behind another is taken to be silent there.
    patience: usize,
}

impl Mixer {
    /// The `matrix` has a column for each channel of each track, and the tracks have so many `channels`.
    pub fn new(matrix: Matrix, channels: &[usize], patience: usize) -> Self {
        let track = |&channels| Track { channels, waiting: VecDeque::new() };
        Self { matrix, tracks: channels.iter().map(track).collect(), position: 0, patience }
    }

    /// Takes the next `samples` of a track, the first of which has this `time`.
    pub fn push(&mut self, track: usize, time: u64, samples: &[f32]) {
        let track = &mut self.tracks[track];
        let passed = self.position.saturating_sub(time) as usize * track.channels;
        track.waiting.extend(samples.get(passed..).unwrap_or_default());
    }

    /// The mix of what all tracks have brought, or of all that is left once they have `ended`.
    pub fn mix(&mut self, ended: bool) -> Vec<f32> {
        let lengths = self.tracks.iter().map(|track| track.waiting.len() / track.channels);
        let shortest = lengths.clone().min().unwrap_or(0);
        let longest = lengths.max().unwrap_or(0);
        let length =
            if ended { longest } else { shortest.max(longest.saturating_sub(self.patience)) };

        let mut mix = Vec::with_capacity(length * self.matrix.channels());
        let mut sources = Vec::new();
        for _ in 0..length {
            sources.clear();
            for Track { channels, waiting } in &mut self.tracks {
                sources.extend((0..*channels).map(|_| waiting.pop_front().unwrap_or(0.0)));
            }
            let weigh = |row: &Vec<f32>| {
                row.iter().zip(&sources).map(|(weight, sample)| weight * sample).sum::<f32>()
            };
            mix.extend(self.matrix.rows.iter().map(weigh));
        }
        self.position += length as u64;
        mix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mono_tracks_pair_up_and_never_pass_full_scale() {
        assert_eq!(Matrix::by_place(1, 2).rows, [[1.0], [1.0]]);
        assert_eq!(Matrix::by_place(2, 2).rows, [[1.0, 0.0], [0.0, 1.0]]);
        assert_eq!(Matrix::by_place(4, 2).rows, [[0.5, 0.0, 0.5, 0.0], [0.0, 0.5, 0.0, 0.5]]);
        assert_eq!(Matrix::by_place(4, 1).rows, [[0.25; 4]]);
    }

    #[test]
    fn a_track_that_falls_far_behind_is_silent_until_it_catches_up() {
        let mut mixer = Mixer::new(Matrix::by_place(2, 2), &[1, 1], 1);
        mixer.push(0, 0, &[1.0, 2.0, 3.0]);
        assert_eq!(mixer.mix(false), [1.0, 0.0, 2.0, 0.0]);
        mixer.push(1, 0, &[-1.0, -2.0, -3.0, -4.0]);
        assert_eq!(mixer.mix(false), [3.0, -3.0]);
        assert_eq!(mixer.mix(true), [0.0, -4.0]);
    }
}
