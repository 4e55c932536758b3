//! A view that changes with time.

use super::View;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A view, with the time in the input at which the camera has it.
pub type TimedView = (Duration, View);

/// The views that a camera passes through. One [`View`] converts into a camera that stands still.
///
/// The camera moves smoothly and never past a view. It starts and stops gently, rests between two like views, and cuts
/// where two have one time. A pan takes the shorter way round, unless its two yaws are 360 or more apart.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "Vec<TimedView>", into = "Vec<TimedView>")]
pub struct CameraMove(Arc<[TimedView]>);

/// Why some views are no [`CameraMove`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CameraMoveError(pub(super) String);

/// The numbers in which a move is even: yaw, pitch, and the logarithm of the picture's width.
type Coordinates = [f64; 3];

impl CameraMove {
    /// A move through one or more `views`, whose times do not fall.
    pub fn new(views: Vec<TimedView>) -> Result<Self, CameraMoveError> {
        if views.is_empty() {
            return Err(CameraMoveError("it has no view".into()));
        }
        if let Some(pair) = views.windows(2).find(|pair| pair[1].0 < pair[0].0) {
            let [earlier, later] = [pair[1].0, pair[0].0].map(|time| time.as_secs_f64());
            return Err(CameraMoveError(format!(
                "the view at {earlier} s follows the one at {later} s; put them in the order of their times"
            )));
        }
        Ok(Self(views.into()))
    }

    /// The camera's view, if it has only one.
    pub fn fixed(&self) -> Option<View> {
        match *self.0 {
            [(_, only)] => Some(only),
            _ => None,
        }
    }

    /// The view at a `time` of the input.
    pub fn at(&self, time: Duration) -> View {
        let views = &self.0;
        let next = views.partition_point(|&(own, _)| own <= time);
        if next == 0 || next == views.len() {
            return views[next.saturating_sub(1)].1;
        }

        let (start, from) = views[next - 1];
        let length = (views[next].0 - start).as_secs_f64();
        let share = (time - start).as_secs_f64() / length;
        let change = change(from, views[next].1);
        let slopes = [self.slope_at(next - 1), self.slope_at(next)];

        // A cubic Hermite curve, less its value at the start.
        let eased = share * share * (3.0 - 2.0 * share);
        let leaving = length * share * (1.0 - share) * (1.0 - share);
        let arriving = length * share * share * (share - 1.0);
        let [pan, tilt, zoom] = [0, 1, 2].map(|axis| {
            eased * change[axis] + leaving * slopes[0][axis] + arriving * slopes[1][axis]
        });
        let fov = View::fov_of(from.half_width() * zoom.exp());
        View::nearest(from.yaw() + pan, from.pitch() + tilt, fov)
    }

    /// The change in a second at the view of this `index`. The weighted harmonic mean of the rates on its two sides
    /// lets no curve overshoot (Fritsch and Butland, 1984).
    fn slope_at(&self, index: usize) -> Coordinates {
        let Some(&[before, own, after]) = self.0.get(index.saturating_sub(1)..index + 2) else {
            return [0.0; 3];
        };
        let [early, late] = [own.0 - before.0, after.0 - own.0].map(|time| time.as_secs_f64());
        let arriving = change(before.1, own.1);
        let leaving = change(own.1, after.1);
        [0, 1, 2].map(|axis| {
            let goes_on = arriving[axis] * leaving[axis] > 0.0 && early * late > 0.0;
            let slowness = (2.0 * late + early) * early / arriving[axis]
                + (late + 2.0 * early) * late / leaving[axis];
            if goes_on { 3.0 * (early + late) / slowness } else { 0.0 }
        })
    }

    /// A number that changes with any of the views.
    pub(crate) fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        for (time, view) in self.0.iter() {
            hasher.update(format!("{} {view}\n", time.as_nanos()).as_bytes());
        }
        hasher.finalize()
    }
}

fn change(from: View, to: View) -> Coordinates {
    let written = to.yaw() - from.yaw();
    let has_shorter_way = 180.0 < written.abs() && written.abs() < 360.0;
    let pan = if has_shorter_way { written - 360f64.copysign(written) } else { written };
    [pan, to.pitch() - from.pitch(), (to.half_width() / from.half_width()).ln()]
}

impl From<View> for CameraMove {
    fn from(view: View) -> Self {
        Self([(Duration::ZERO, view)].into())
    }
}

impl TryFrom<Vec<TimedView>> for CameraMove {
    type Error = CameraMoveError;

    fn try_from(views: Vec<TimedView>) -> Result<Self, CameraMoveError> {
        Self::new(views)
    }
}

impl From<CameraMove> for Vec<TimedView> {
    fn from(camera: CameraMove) -> Self {
        camera.0.to_vec()
    }
}

/// The only view, or else the number of them.
impl fmt::Display for CameraMove {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fixed() {
            Some(only) => write!(formatter, "{only}"),
            None => write!(formatter, "through {} timed views", self.0.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn yaws(text: &str, seconds: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let camera = CameraMove::from_text(text.as_bytes()).unwrap();
        let yaw = |time| (camera.at(Duration::from_secs_f64(time)).yaw() * 1e6).round() / 1e6;
        seconds.into_iter().map(yaw).collect()
    }

    #[test]
    fn the_camera_has_each_view_at_its_time_and_rests_before_and_after() {
        let text = "1 10,0,90\n2 20,0,90\n5 90,0,90";
        assert_eq!(yaws(text, [0.0, 1.0, 2.0, 5.0, 9.0]), [10.0, 10.0, 20.0, 90.0, 90.0]);
    }

    #[test]
    fn the_speed_never_jumps_and_no_view_is_overshot() {
        let text = "1 0,0,90\n2 80,0,90\n5 90,0,90\n6 90,0,90\n7 -30,0,90";
        let yaws = yaws(text, (0..8000).map(|step| f64::from(step) / 1000.0));
        assert!(yaws.iter().all(|yaw| (-30.0..=90.0).contains(yaw)));
        assert!(yaws[5000..6000].iter().all(|&yaw| yaw == 90.0));
        assert!(yaws[2001] > yaws[2000], "it passes the second view without stopping");
        // A jump of one degree a second would be 0.001.
        assert!(yaws.windows(3).all(|three| (three[0] - 2.0 * three[1] + three[2]).abs() < 0.001));
    }

    #[test]
    fn a_pan_takes_the_shorter_way_unless_it_is_a_whole_turn() {
        assert_eq!(yaws("0 170,0,90\n2 -150,0,90", [1.0]), [-170.0]);
        assert_eq!(yaws("0 350,0,90\n2 30,0,90", [1.0]), [10.0]);
        assert_eq!(yaws("0 10,0,90\n2 370,0,90", [1.0]), [-170.0]);
    }

    #[test]
    fn two_views_at_one_time_are_a_cut() {
        let text = "0 0,0,90\n1 0,0,90\n1 120,0,90\n2 120,0,90";
        assert_eq!(yaws(text, [0.999, 1.0, 1.001]), [0.0, 120.0, 120.0]);
    }
}
