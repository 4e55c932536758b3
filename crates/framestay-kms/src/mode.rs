//! Display modes, and which of them suits a frame rate.

use drm::control::{ModeFlags, ModeTypeFlags};
use framestay_core::size::Size;
use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;

/// A refresh rate within this share of a multiple of the frame rate is that multiple. Clocks are given in whole kHz.
const EXACT: f64 = 0.0002;

/// This share takes in 24 Hz for 23.976 frames a second, where one refresh in a thousand is repeated.
const NEAR: f64 = 0.002;

/// A refresh rate that the user names stands for any within so many Hz.
const NAMED_RATE_TOLERANCE: f64 = 0.5;

/// A size and a refresh rate, with the timings of the signal.
#[derive(Clone, Copy, Debug)]
pub struct Mode(pub(crate) drm::control::Mode);

/// How well a refresh rate suits a frame rate, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Near,
    Uneven,
}

impl Mode {
    /// The picture's size in pixels.
    pub fn size(&self) -> Size {
        let (width, height) = self.0.size();
        Size::new(width.into(), height.into())
    }

    /// The frames that are sent in a second. The kernel's own figure is rounded, and takes 59.94 for 60.
    pub fn refresh_rate(&self) -> f64 {
        let (_, _, columns) = self.0.hsync();
        let (_, _, lines) = self.0.vsync();
        let pixels = (u32::from(columns) * u32::from(lines)).max(1);
        f64::from(self.0.clock()) * 1000.0 / f64::from(pixels)
    }

    /// For how many refreshes each frame stays, if that is the same for all or nearly all.
    pub fn refreshes_per_frame(&self, frame_rate: f64) -> Option<u32> {
        let ratio = self.refresh_rate() / frame_rate;
        (self.fit(frame_rate) != Fit::Uneven).then_some(ratio.round() as u32)
    }

    fn fit(&self, frame_rate: f64) -> Fit {
        let ratio = self.refresh_rate() / frame_rate;
        let error = (ratio / ratio.round().max(1.0) - 1.0).abs();
        if error <= EXACT {
            Fit::Exact
        } else if error <= NEAR {
            Fit::Near
        } else {
            Fit::Uneven
        }
    }

    fn is_progressive(&self) -> bool {
        !self.0.flags().intersects(ModeFlags::INTERLACE | ModeFlags::DBLSCAN)
    }

    fn is_preferred(&self) -> bool {
        self.0.mode_type().contains(ModeTypeFlags::PREFERRED)
    }
}

/// Modes are equal if their signals are, whatever they are called.
impl PartialEq for Mode {
    fn eq(&self, other: &Self) -> bool {
        let signal = |Self(mode): &Self| {
            (mode.size(), mode.clock(), mode.hsync(), mode.vsync(), mode.flags())
        };
        signal(self) == signal(other)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = (self.refresh_rate() * 1000.0).round() / 1000.0;
        write!(formatter, "{}@{rate}", self.size())
    }
}

/// Which of a screen's modes may be used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ModeChoice {
    /// Any of the console's size. Written `auto`.
    #[default]
    Auto,
    /// The console's own, so that the screen never has to find a new signal. Written `current`.
    Current,
    /// Any of this size. Written `1920x1080`.
    Size(Size),
    /// The one of this size that is nearest to this refresh rate. Written `1920x1080@50`.
    SizeAndRate(Size, f64),
}

impl FromStr for ModeChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = |text: &str| {
            let (width, height) = text.split_once('x')?;
            Some(Size::new(width.parse().ok()?, height.parse().ok()?))
        };
        let rate =
            |text: &str| text.parse().ok().filter(|rate: &f64| rate.is_normal() && *rate > 0.0);
        let choice = match (text, text.split_once('@')) {
            ("auto", _) => Some(Self::Auto),
            ("current", _) => Some(Self::Current),
            (_, None) => size(text).map(Self::Size),
            (_, Some((before, after))) => {
                size(before).zip(rate(after)).map(|(size, rate)| Self::SizeAndRate(size, rate))
            }
        };
        choice.ok_or_else(|| "write auto, current, 1920x1080 or 1920x1080@50".into())
    }
}

/// The modes of one size that a screen may be given, and the one that it has.
#[derive(Debug)]
pub(crate) struct Modes {
    /// At least one.
    allowed: Vec<Mode>,
    pub in_use: Option<Mode>,
}

impl Modes {
    /// Those of the `offered` modes that fit the `choice`, for a screen that has the mode `in_use` if it is on.
    pub fn new(offered: &[Mode], in_use: Option<Mode>, choice: ModeChoice) -> Result<Self, String> {
        let mut offered = offered.to_vec();
        offered.retain(Mode::is_progressive);
        let usual = (offered.iter().find(|&&mode| Some(mode) == in_use))
            .or_else(|| offered.iter().find(|mode| mode.is_preferred()))
            .or(offered.first())
            .ok_or("it has only interlaced modes")?;

        let of_size = |size| offered.iter().copied().filter(move |mode| mode.size() == size);
        let allowed: Vec<_> = match choice {
            ModeChoice::Auto => of_size(usual.size()).collect(),
            ModeChoice::Current => vec![*usual],
            ModeChoice::Size(size) => of_size(size).collect(),
            ModeChoice::SizeAndRate(size, rate) => {
                let distance = |mode: &Mode| (mode.refresh_rate() - rate).abs();
                let near = of_size(size).filter(|mode| distance(mode) <= NAMED_RATE_TOLERANCE);
                near.min_by(|a, b| distance(a).total_cmp(&distance(b))).into_iter().collect()
            }
        };
        if allowed.is_empty() {
            let mut names: Vec<_> = offered.iter().map(Mode::to_string).collect();
            names.dedup();
            return Err(format!("it has no such mode; choose one of {}", names.join(", ")));
        }
        Ok(Self { allowed, in_use })
    }

    pub fn size(&self) -> Size {
        self.allowed[0].size()
    }

    /// The modes for video of this `frame_rate`, or for audio alone, with the best first.
    ///
    /// A multiple of the rate shows every frame for equally long. Of several, the one in use spares the screen a change,
    /// and otherwise the fastest puts a frame nearest to its time. Without any, the fastest judders least.
    pub fn ranked(&self, frame_rate: Option<f64>) -> Vec<Mode> {
        let mut modes = self.allowed.clone();
        modes.sort_by_key(|&mode| {
            let fit = frame_rate.map_or(Fit::Exact, |rate| mode.fit(rate));
            let is_in_use = Some(mode) == self.in_use;
            let may_stay = is_in_use && fit != Fit::Uneven;
            let hertz = frame_rate.map(|_| mode.refresh_rate().round() as u32);
            (fit, !may_stay, Reverse(hertz), !is_in_use, !mode.is_preferred())
        });
        modes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use drm_ffi::{DRM_MODE_FLAG_INTERLACE, DRM_MODE_TYPE_PREFERRED, drm_mode_modeinfo};

    const FILM: f64 = 24_000.0 / 1001.0;

    /// A 1080-line timing of CTA-861, by its clock in kHz and its pixels in a line.
    fn full_hd(clock: u32, htotal: u16) -> drm_mode_modeinfo {
        let lines = drm_mode_modeinfo { vdisplay: 1080, vtotal: 1125, ..Default::default() };
        drm_mode_modeinfo { clock, hdisplay: 1920, htotal, ..lines }
    }

    /// 120, 60, 59.94, 50, 24 and 23.976 Hz, 1080i at 50 fields, and 720p at 100 Hz.
    fn television() -> Vec<Mode> {
        let modes = [
            full_hd(297_000, 2200),
            drm_mode_modeinfo { type_: DRM_MODE_TYPE_PREFERRED, ..full_hd(148_500, 2200) },
            full_hd(148_352, 2200),
            full_hd(148_500, 2640),
            full_hd(74_250, 2750),
            full_hd(74_176, 2750),
            drm_mode_modeinfo { flags: DRM_MODE_FLAG_INTERLACE, ..full_hd(74_250, 2640) },
            drm_mode_modeinfo {
                hdisplay: 1280,
                vdisplay: 720,
                vtotal: 750,
                ..full_hd(148_500, 1980)
            },
        ];
        modes.map(|mode| Mode(mode.into())).into()
    }

    fn best(offered: &[Mode], in_use: Option<Mode>, choice: &str, rate: Option<f64>) -> String {
        Modes::new(offered, in_use, choice.parse().unwrap()).unwrap().ranked(rate)[0].to_string()
    }

    #[test]
    fn a_rate_gets_its_fastest_exact_multiple_at_the_screens_own_size() {
        let rates = [FILM, 24.0, 25.0, 30_000.0 / 1001.0, 50.0];
        assert_eq!(
            rates.map(|rate| best(&television(), None, "auto", Some(rate))),
            ["23.976", "120", "50", "59.94", "50"].map(|rate| format!("1920x1080@{rate}"))
        );
    }

    #[test]
    fn a_near_multiple_beats_a_faster_mode_and_without_any_the_fastest_wins() {
        assert_eq!(best(&television()[1..5], None, "auto", Some(FILM)), "1920x1080@24");
        let slow = Some(television()[4]);
        assert_eq!(best(&television(), slow, "auto", Some(48.0)), "1920x1080@120");
        assert_eq!(best(&television(), slow, "auto", Some(240.0)), "1920x1080@120");
    }

    #[test]
    fn the_mode_in_use_stays_if_it_suits_and_for_audio() {
        let modes = television();
        assert_eq!(best(&modes, Some(modes[1]), "auto", Some(30.0)), "1920x1080@60");
        assert_eq!(best(&modes, Some(modes[3]), "auto", None), "1920x1080@50");
        assert_eq!(best(&modes, None, "auto", None), "1920x1080@60");
        assert_eq!(best(&modes, Some(modes[7]), "auto", Some(24.0)), "1280x720@100");
    }

    #[test]
    fn a_named_mode_is_kept_whatever_the_rate() {
        let modes = television();
        let named = ["current", "1280x720", "1920x1080@60", "1920x1080@59.94", "1920x1080@23.98"];
        assert_eq!(
            named.map(|choice| best(&modes, Some(modes[4]), choice, Some(25.0))),
            ["1920x1080@24", "1280x720@100", "1920x1080@60", "1920x1080@59.94", "1920x1080@23.976"]
        );
    }

    #[test]
    fn a_mode_that_the_screen_lacks_is_refused_with_those_that_it_has() {
        let interlaced = "1920x1080@25".parse().unwrap();
        let reason = Modes::new(&television(), None, interlaced).unwrap_err();
        assert!(reason.ends_with("1920x1080@23.976, 1280x720@100"), "{reason}");
        for text in ["", "1080p", "1920x1080@", "1920x1080@nan", "1920x1080@-60", "x@60"] {
            assert!(text.parse::<ModeChoice>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_a_multiple_gives_each_frame_a_number_of_refreshes() {
        let sixty = television()[1];
        let counts = [60.0, 29.97, 24.0, 120.0].map(|rate| sixty.refreshes_per_frame(rate));
        assert_eq!(counts, [Some(1), Some(2), None, None]);
    }
}
