//! The runtime's predictions of the head and the gaze.

use super::{EYES, lost};
use crate::{Eye, FieldOfView, Pose, Result, Tracker};
use glam::{Quat, Vec3};
use openxr as xr;
use std::time::Duration;

pub struct Spaces {
    pub session: xr::Session<xr::Vulkan>,
    /// The space of all poses, whose origin is where the head was at the start.
    pub local: xr::Space,
    /// Looks along the gaze, if an eye tracker was asked for.
    pub gaze: Option<xr::Space>,
}

pub fn runtime_time(time: Duration) -> xr::Time {
    xr::Time::from_nanos(time.as_nanos() as i64)
}

fn rotation(xr::Quaternionf { x, y, z, w }: xr::Quaternionf) -> Quat {
    Quat::from_xyzw(x, y, z, w)
}

fn eye_of(view: xr::View) -> Eye {
    let xr::Vector3f { x, y, z } = view.pose.position;
    let field_of_view = FieldOfView {
        left: view.fov.angle_left,
        right: view.fov.angle_right,
        up: view.fov.angle_up,
        down: view.fov.angle_down,
    };
    Eye { orientation: rotation(view.pose.orientation), position: Vec3 { x, y, z }, field_of_view }
}

/// An eye, bit for bit as the runtime gave it.
pub fn view_of(eye: &Eye) -> xr::View {
    let [x, y, z, w] = eye.orientation.to_array();
    let orientation = xr::Quaternionf { x, y, z, w };
    let Vec3 { x, y, z } = eye.position;
    let FieldOfView { left, right, up, down } = eye.field_of_view;
    xr::View {
        pose: xr::Posef { orientation, position: xr::Vector3f { x, y, z } },
        fov: xr::Fovf { angle_left: left, angle_right: right, angle_up: up, angle_down: down },
    }
}

impl Spaces {
    fn gaze(&self, time: xr::Time) -> Option<Vec3> {
        let located = self.gaze.as_ref()?.locate(&self.local, time).ok()?;
        let is_known = located.location_flags.contains(xr::SpaceLocationFlags::ORIENTATION_TRACKED);
        is_known.then(|| rotation(located.pose.orientation) * Vec3::NEG_Z)
    }
}

impl Tracker for Spaces {
    fn predict(&self, time: Duration) -> Result<Option<Pose>> {
        let time = runtime_time(time);
        let (state, views) = self.session.locate_views(EYES, time, &self.local).map_err(lost)?;
        Ok(match views[..] {
            [left, right] if state.contains(xr::ViewStateFlags::ORIENTATION_VALID) => {
                Some(Pose { eyes: [left, right].map(eye_of), gaze: self.gaze(time) })
            }
            _ => None,
        })
    }
}
