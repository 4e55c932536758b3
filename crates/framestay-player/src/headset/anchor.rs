//! Where the picture and the controls lie around the wearer.

use framestay_xr::Pose;
use glam::{Quat, Vec3};

/// Controls that lie further than so many degrees to the side come round to the front.
const OUT_OF_SIGHT: f32 = 50.0;

/// A place and a heading in the headset's space. It is never tilted, so the horizon stays level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Anchor {
    heading: Quat,
    origin: Vec3,
}

impl Anchor {
    /// The anchor that has the head at its origin, facing ahead.
    pub fn at(head: &Pose) -> Self {
        // This is the rotation's twist about the vertical, which also holds for a head that looks straight up.
        let [_, y, _, w] = head.orientation().to_array();
        Self { heading: Quat::from_rotation_y(2.0 * y.atan2(w)), origin: head.position() }
    }

    /// Whether what lies ahead of the anchor is more or less ahead of the `head` too.
    pub fn is_in_sight(&self, head: &Pose) -> bool {
        self.heading.angle_between(Self::at(head).heading) < OUT_OF_SIGHT.to_radians()
    }

    /// `Anchor` in `eyes.wgsl`.
    pub fn to_words(self) -> [[f32; 4]; 2] {
        [self.heading.inverse().to_array(), self.origin.extend(0.0).to_array()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchor_takes_the_heading_of_a_head_that_looks_up_or_down() {
        let heading = Quat::from_rotation_y(2.5);
        for pitch in [-90_f32, -30.0, 0.0, 90.0, 120.0] {
            let head = Pose::facing(heading * Quat::from_rotation_x(pitch.to_radians()));
            assert!(Anchor::at(&head).heading.angle_between(heading) < 1e-3, "{pitch}");
        }
    }
}
