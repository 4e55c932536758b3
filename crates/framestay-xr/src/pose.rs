//! Where the eyes are, and where they look. The axes are OpenXR's: x is right, y is up and -z is ahead.

use glam::{Quat, Vec2, Vec3, Vec4, vec2};

/// The degrees around the gaze that get full detail. An eye tracker errs by a degree or two, and lags in a saccade.
const TRACKED_FOVEA: f32 = 15.0;

/// The degrees around the centre that get full detail without an eye tracker. People turn their heads to look further.
const FIXED_FOVEA: f32 = 25.0;

/// The largest radius of a fovea, as a share of an eye's width.
pub const LARGEST_FOVEA: f32 = 0.3;

/// The angles from an eye's axis to its picture's edges, in radians. Left and down are usually negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldOfView {
    /// To the left edge.
    pub left: f32,
    /// To the right edge.
    pub right: f32,
    /// To the upper edge.
    pub up: f32,
    /// To the lower edge.
    pub down: f32,
}

impl FieldOfView {
    /// The left, right, upper and lower edge, on a plane that lies one unit ahead.
    pub fn tangents(self) -> Vec4 {
        Vec4::from([self.left, self.right, self.up, self.down].map(f32::tan))
    }
}

/// One eye, in the headset's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    /// The rotation from the eye's own axes to the space's.
    pub orientation: Quat,
    /// In metres from the space's origin, which is about where the head was at the start.
    pub position: Vec3,
    /// What its picture covers.
    pub field_of_view: FieldOfView,
}

/// The head at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The left eye and the right.
    pub eyes: [Eye; 2],
    /// The direction in which the wearer looks, in the headset's space, while an eye tracker knows it.
    pub gaze: Option<Vec3>,
}

/// The circle of full detail in an eye's picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fovea {
    /// In shares of the picture, from its upper left corner.
    pub centre: Vec2,
    /// As a share of the picture's width.
    pub radius: f32,
}

impl Pose {
    /// The head of a usual headset at the origin: eyes that are 63 mm apart, and each see 100 degrees.
    pub fn facing(orientation: Quat) -> Self {
        let half = 50_f32.to_radians();
        let field_of_view = FieldOfView { left: -half, right: half, up: half, down: -half };
        let eye =
            |x: f32| Eye { orientation, position: orientation * (x * Vec3::X), field_of_view };
        Self { eyes: [-0.0315, 0.0315].map(eye), gaze: None }
    }

    /// The head's orientation, which lies between the eyes' where the displays are canted.
    pub fn orientation(&self) -> Quat {
        self.eyes[0].orientation.slerp(self.eyes[1].orientation, 0.5)
    }

    /// The point between the eyes.
    pub fn position(&self) -> Vec3 {
        self.eyes[0].position.midpoint(self.eyes[1].position)
    }

    pub(crate) fn fovea(&self, eye: &Eye) -> Fovea {
        let (direction, degrees) = match self.gaze {
            Some(gaze) => (gaze, TRACKED_FOVEA),
            None => (self.orientation() * Vec3::NEG_Z, FIXED_FOVEA),
        };
        let seen = eye.orientation.inverse() * direction;
        let on_plane = seen.truncate() / (-seen.z).max(f32::EPSILON);
        let [left, right, up, down] = eye.field_of_view.tangents().to_array();

        // A flat picture stretches angles away from its axis, so the radius is that of the outer side.
        let outer_angle = (on_plane.length().atan() + degrees.to_radians()).min(1.5);
        let radius = (outer_angle.tan() - on_plane.length()) / (right - left);
        Fovea {
            centre: (on_plane - vec2(left, up)) / vec2(right - left, down - up),
            radius: radius.clamp(0.0, LARGEST_FOVEA),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_an_eye_tracker_the_fovea_is_straight_ahead_of_the_head() {
        let mut pose = Pose::facing(Quat::from_rotation_y(2.0));
        let fovea = pose.fovea(&pose.eyes[0]);
        assert!(fovea.centre.abs_diff_eq(Vec2::splat(0.5), 1e-5));
        assert!((fovea.radius - 0.1956).abs() < 1e-3);

        // Displays that are canted outwards have straight ahead nearer to the nose.
        pose.eyes[0].orientation *= Quat::from_rotation_y(0.2);
        pose.eyes[1].orientation *= Quat::from_rotation_y(-0.2);
        let [left, right] = pose.eyes.map(|eye| pose.fovea(&eye).centre.x);
        assert!((left - 0.585).abs() < 1e-3 && (right - 0.415).abs() < 1e-3);
    }

    #[test]
    fn the_fovea_follows_the_gaze_and_is_then_smaller() {
        let ahead = Pose::facing(Quat::IDENTITY);
        let looking = |gaze| Pose { gaze: Some(gaze), ..ahead }.fovea(&ahead.eyes[0]);
        let up_and_right = looking(Vec3::new(0.596, 0.298, -1.0));
        assert!(up_and_right.centre.abs_diff_eq(vec2(0.75, 0.375), 1e-3));
        assert!(looking(Vec3::NEG_Z).radius < up_and_right.radius);
        assert!(looking(Vec3::NEG_Z).radius < 0.6 * ahead.fovea(&ahead.eyes[0]).radius);
        assert!(looking(Vec3::Z).centre.is_finite() && looking(Vec3::X).radius.is_finite());
    }
}
