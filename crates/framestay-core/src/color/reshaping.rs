//! From the samples of Dolby Vision profile 5 to HDR10, by the numbers that come with each frame.
//!
//! Each component goes through a curve in pieces (ETSI GS CCM 001, 5.4.2). A matrix then gives three PQ signals, and
//! a second one takes their light to BT.2020.

use super::transfer::{nits_to_pq, pq_to_nits};
use glam::{DMat3, DVec3};

/// The most pieces of a curve.
pub const MOST_PIECES: usize = 8;
/// The highest order of a multivariate regression.
pub const HIGHEST_ORDER: usize = 3;
/// The terms of each order: the components, their three products in pairs, and the product of all.
pub const TERMS: usize = 7;

/// One piece of a component's curve.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// What 1, the component and its square are multiplied by.
    Polynomial([f64; 3]),
    /// Multivariate multiple regression (MMR), on all three components.
    Mmr {
        /// The value where all components are zero.
        constant: f64,
        /// What the terms, their squares and their cubes are multiplied by. There are up to [`HIGHEST_ORDER`].
        orders: Vec<[f64; TERMS]>,
    },
}

/// The curve of one component.
#[derive(Clone, Debug, PartialEq)]
pub struct ReshapingCurve {
    /// Where each piece begins, and where the last ends. They never fall.
    pub pivots: Vec<f64>,
    /// The curve's pieces, from one to [`MOST_PIECES`].
    pub pieces: Vec<Piece>,
}

/// What makes one frame's samples HDR10.
#[derive(Clone, Debug, PartialEq)]
pub struct Reshaping {
    /// The curve of each component, in the order of the planes.
    pub curves: [ReshapingCurve; 3],
    /// The curves' results for black.
    pub black: DVec3,
    /// The matrix from the curves' results, less `black`, to three PQ signals.
    pub to_signals: DMat3,
    /// The matrix from the light of the PQ signals to that of BT.2020's red, green and blue.
    pub to_rgb: DMat3,
}

impl ReshapingCurve {
    /// The curve that changes nothing.
    pub fn identity() -> Self {
        Self { pivots: vec![0.0, 1.0], pieces: vec![Piece::Polynomial([0.0, 1.0, 0.0])] }
    }

    /// The lowest and the highest input. Any other counts as the nearer of them.
    pub fn domain(&self) -> [f64; 2] {
        [self.pivots[0], self.pivots[self.pieces.len()]]
    }

    fn apply(&self, component: usize, pixel: DVec3) -> f64 {
        let own = pixel[component];
        let piece = self.pivots[1..self.pieces.len()].partition_point(|&pivot| pivot <= own);
        let value = match &self.pieces[piece] {
            Piece::Polynomial([constant, linear, square]) => {
                constant + own * (linear + own * square)
            }
            Piece::Mmr { constant, orders } => {
                let DVec3 { x, y, z } = pixel;
                let terms = [x, y, z, x * y, x * z, y * z, x * y * z];
                let mut sum = *constant;
                for (power, factors) in (1..).zip(orders) {
                    for (term, factor) in terms.iter().zip(factors) {
                        sum += factor * term.powi(power);
                    }
                }
                sum
            }
        };
        value.clamp(0.0, 1.0)
    }
}

impl Reshaping {
    /// The R'G'B' of HDR10 for a `pixel`, whose samples are divided by two to the power of their depth.
    pub fn apply(&self, pixel: DVec3) -> DVec3 {
        let pixel = DVec3::from(std::array::from_fn(|component| {
            let [low, high] = self.curves[component].domain();
            pixel[component].clamp(low, high)
        }));
        let shaped = DVec3::from(std::array::from_fn(|component| {
            self.curves[component].apply(component, pixel)
        }));
        let light = (self.to_signals * (shaped - self.black)).map(pq_to_nits);
        (self.to_rgb * light).map(nits_to_pq)
    }
}
