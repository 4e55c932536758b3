//! The critically damped spring, which eases every correction in and out.

use std::ops::{Add, Mul, Sub};

/// A value and its rate of change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spring<T> {
    pub value: T,
    pub rate: T,
}

/// What a stretch of time does to a spring, solved exactly.
#[derive(Clone, Copy)]
pub struct Decay {
    frequency: f32,
    seconds: f32,
    remains: f32,
}

impl Decay {
    /// A spring that is let go covers half its way in `half_life` seconds.
    pub fn new(half_life: f32, seconds: f32) -> Self {
        /// Where (1 + x) / e^x is a half.
        const HALF: f32 = 1.678;
        let frequency = HALF / half_life;
        Self { frequency, seconds, remains: (-frequency * seconds).exp() }
    }
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Spring<T> {
    /// Returns the new value.
    #[inline]
    pub fn follow(&mut self, goal: T, Decay { frequency, seconds, remains }: Decay) -> T {
        let gap = self.value - goal;
        let push = self.rate + gap * frequency;
        self.value = goal + (gap + push * seconds) * remains;
        self.rate = (self.rate - push * (frequency * seconds)) * remains;
        self.value
    }
}
