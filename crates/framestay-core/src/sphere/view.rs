//! Where a camera in the middle of a sphere looks.

use crate::ParseError;
use glam::DMat3;
use std::ops::RangeInclusive;
use std::{fmt, str::FromStr};

/// A direction to look in, and how much is seen there. Written `YAW,PITCH,FOV`, as in `-30,10,90`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "[f64; 3]", into = "[f64; 3]")]
pub struct View {
    yaw: f64,
    pitch: f64,
    fov: f64,
}

impl View {
    /// Straight ahead, and a quarter of the way round.
    pub const AHEAD: Self = Self { yaw: 0.0, pitch: 0.0, fov: 90.0 };

    const YAWS: RangeInclusive<f64> = -1e6..=1e6;
    const PITCHES: RangeInclusive<f64> = -90.0..=90.0;
    /// A flat picture cannot show 180°.
    const FOVS: RangeInclusive<f64> = 1.0..=179.0;

    /// A view of these angles in degrees. `pitch` is from -90 to 90, and `fov` from 1 to 179.
    pub fn new(yaw: f64, pitch: f64, fov: f64) -> Result<Self, ParseError> {
        let ranges = [
            (yaw, Self::YAWS, "a yaw of up to a million degrees either way"),
            (pitch, Self::PITCHES, "a pitch from -90 to 90 degrees"),
            (fov, Self::FOVS, "a field of view from 1 to 179 degrees"),
        ];
        match ranges.into_iter().find(|(angle, range, _)| !range.contains(angle)) {
            Some((angle, _, expected)) => Err(ParseError::new(&angle.to_string(), expected)),
            None => Ok(Self { yaw, pitch, fov }),
        }
    }

    /// The nearest view to these angles, with a yaw from -180 to 180.
    #[doc(hidden)]
    pub fn nearest(yaw: f64, pitch: f64, fov: f64) -> Self {
        Self {
            yaw: (yaw + 180.0).rem_euclid(360.0) - 180.0,
            pitch: pitch.clamp(*Self::PITCHES.start(), *Self::PITCHES.end()),
            fov: fov.clamp(*Self::FOVS.start(), *Self::FOVS.end()),
        }
    }

    /// The degrees to the right of straight ahead.
    pub fn yaw(self) -> f64 {
        self.yaw
    }

    /// The degrees above the horizon.
    pub fn pitch(self) -> f64 {
        self.pitch
    }

    /// The degrees from the picture's left edge to its right.
    pub fn fov(self) -> f64 {
        self.fov
    }

    /// Half of the picture's width, at a distance of 1 from the camera.
    #[doc(hidden)]
    pub fn half_width(self) -> f64 {
        (self.fov.to_radians() / 2.0).tan()
    }

    /// The field of view that has this [`half_width`](Self::half_width).
    #[doc(hidden)]
    pub fn fov_of(half_width: f64) -> f64 {
        2.0 * half_width.atan().to_degrees()
    }

    /// The turn from straight ahead to this view.
    pub(super) fn rotation(self) -> DMat3 {
        DMat3::from_rotation_y(-self.yaw.to_radians())
            * DMat3::from_rotation_x(self.pitch.to_radians())
    }
}

impl TryFrom<[f64; 3]> for View {
    type Error = ParseError;

    fn try_from([yaw, pitch, fov]: [f64; 3]) -> Result<Self, ParseError> {
        Self::new(yaw, pitch, fov)
    }
}

impl From<View> for [f64; 3] {
    fn from(view: View) -> Self {
        [view.yaw, view.pitch, view.fov]
    }
}

impl FromStr for View {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let angles: Option<Vec<f64>> =
            text.split(',').map(|angle| angle.trim().parse().ok()).collect();
        match angles.as_deref() {
            Some(&[yaw, pitch, fov]) => Self::new(yaw, pitch, fov),
            _ => Err(ParseError::new(text, "YAW,PITCH,FOV in degrees, such as -30,10,90")),
        }
    }
}

/// As in `-30,10,90`. A precision rounds each angle to at most so many decimals.
impl fmt::Display for View {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = formatter.precision().map(|decimals| 10f64.powi(decimals as i32));
        // Adding zero takes the sign off a negative zero.
        let rounded =
            |angle: f64| steps.map_or(angle, |steps| (angle * steps).round() / steps) + 0.0;
        let [yaw, pitch, fov] = <[f64; 3]>::from(*self).map(rounded);
        write!(formatter, "{yaw},{pitch},{fov}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec3;

    #[test]
    fn yaw_turns_to_the_right_and_pitch_upward() {
        let looks = |text: &str| text.parse::<View>().unwrap().rotation() * DVec3::NEG_Z;
        assert!(looks("90,0,90").abs_diff_eq(DVec3::X, 1e-9));
        assert!(looks("123, 90, 90").abs_diff_eq(DVec3::Y, 1e-9));
    }

    #[test]
    fn an_angle_that_no_view_has_is_named() {
        let error = |text: &str| text.parse::<View>().unwrap_err().to_string();
        assert!(error("0,91,90").contains("'91' is not valid: expected a pitch"));
        assert!(error("0,0,180").contains("a field of view"));
        assert!(error("nan,0,90").contains("a yaw"));
        assert!(error("0,0").contains("YAW,PITCH,FOV"));
    }

    #[test]
    fn a_view_is_written_as_it_is_read() {
        assert_eq!(format!("{:.1}", View::nearest(190.04, -0.01, 500.0)), "-170,0,179");
    }
}
