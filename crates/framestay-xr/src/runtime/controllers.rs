//! The controllers' buttons, and the eye tracker, which OpenXR counts among them.

use crate::Button;
use openxr as xr;
use std::time::{Duration, Instant};

/// How far a stick must lean to seek, and how far back it must come to stop.
const LEANING: f32 = 0.7;
const UPRIGHT: f32 = 0.4;

/// A stick that is held seeks this often.
const REPEAT: Duration = Duration::from_millis(400);

/// One kind of controller, with the inputs below `/user/hand/` that stand for each button.
struct Profile {
    name: &'static str,
    buttons: &'static [(Button, &'static [&'static str])],
    /// The inputs that seek when they lean left or right.
    sticks: &'static [&'static str],
}

const THUMBSTICKS: &[&str] = &["left/input/thumbstick/x", "right/input/thumbstick/x"];
const TRIGGERS: &[&str] = &["left/input/trigger/value", "right/input/trigger/value"];
const MENUS: &[&str] = &["left/input/menu/click", "right/input/menu/click"];

/// The profiles of OpenXR 1.0. A runtime maps any other controller to the nearest.
const PROFILES: [Profile; 5] = [
    Profile {
        name: "oculus/touch_controller",
        buttons: &[
            (Button::Pause, TRIGGERS),
            (Button::Pause, &["left/input/x/click", "right/input/a/click"]),
            (Button::Recentre, &["left/input/y/click", "right/input/b/click"]),
        ],
        sticks: THUMBSTICKS,
    },
    Profile {
        name: "valve/index_controller",
        buttons: &[
            (Button::Pause, TRIGGERS),
            (Button::Pause, &["left/input/a/click", "right/input/a/click"]),
            (Button::Recentre, &["left/input/b/click", "right/input/b/click"]),
        ],
        sticks: THUMBSTICKS,
    },
    Profile {
        name: "microsoft/motion_controller",
        buttons: &[(Button::Pause, TRIGGERS), (Button::Recentre, MENUS)],
        sticks: THUMBSTICKS,
    },
    Profile {
        name: "htc/vive_controller",
        buttons: &[(Button::Pause, TRIGGERS), (Button::Recentre, MENUS)],
        sticks: &["left/input/trackpad/x", "right/input/trackpad/x"],
    },
    Profile {
        name: "khr/simple_controller",
        buttons: &[
            (Button::Pause, &["right/input/select/click"]),
            (Button::Recentre, &["left/input/select/click"]),
            (Button::Back, &["left/input/menu/click"]),
            (Button::Forward, &["right/input/menu/click"]),
        ],
        sticks: &[],
    },
];

/// Each button, with its action's name, and what the runtime's settings call it.
const ACTIONS: [(Button, &str, &str); 4] = [
    (Button::Pause, "pause", "Pause or play"),
    (Button::Back, "back", "Seek back"),
    (Button::Forward, "forward", "Seek on"),
    (Button::Recentre, "recentre", "Recentre"),
];

/// Turns a stick's lean into presses.
#[derive(Default)]
struct Stick {
    /// The button that it is held towards, and when that is pressed again.
    held: Option<(Button, Instant)>,
}

impl Stick {
    fn lean(&mut self, lean: f32, now: Instant) -> Option<Button> {
        let towards = if lean < 0.0 { Button::Back } else { Button::Forward };
        self.held = self.held.filter(|&(held, _)| held == towards && lean.abs() > UPRIGHT);
        let is_due = match self.held {
            Some((_, again)) => now >= again,
            None => lean.abs() > LEANING,
        };
        if is_due {
            self.held = Some((towards, now + REPEAT));
        }
        is_due.then_some(towards)
    }
}

pub struct Controllers {
    actions: xr::ActionSet,
    buttons: Vec<(Button, xr::Action<bool>)>,
    lean: xr::Action<f32>,
    /// Present if the instance has the extension for eye trackers.
    gaze: Option<xr::Action<xr::Posef>>,
    stick: Stick,
}

impl Controllers {
    pub fn attach(session: &xr::Session<xr::Vulkan>) -> xr::Result<Self> {
        let instance = session.instance();
        let actions = instance.create_action_set("playback", "Playback", 0)?;
        let mut buttons = Vec::new();
        for (button, name, label) in ACTIONS {
            buttons.push((button, actions.create_action(name, label, &[])?));
        }
        let has_gaze = instance.exts().ext_eye_gaze_interaction.is_some();
        let controllers = Self {
            lean: actions.create_action("seek", "Seek", &[])?,
            gaze: has_gaze.then(|| actions.create_action("gaze", "Gaze", &[])).transpose()?,
            stick: Stick::default(),
            actions,
            buttons,
        };

        // A runtime need not know every profile, and the keyboard works without any.
        for profile in &PROFILES {
            if let Err(error) = controllers.suggest(instance, profile) {
                tracing::debug!("the runtime refuses the bindings for {}: {error}", profile.name);
            }
        }
        if let Err(error) = controllers.suggest_gaze(instance) {
            tracing::debug!("the runtime refuses the binding for the gaze: {error}");
        }
        session.attach_action_sets(&[&controllers.actions])?;
        Ok(controllers)
    }

    fn suggest(&self, instance: &xr::Instance, profile: &Profile) -> xr::Result<()> {
        let path_of = |input: &str| instance.string_to_path(&format!("/user/hand/{input}"));
        let mut bindings = Vec::new();
        for (button, action) in &self.buttons {
            let inputs = profile.buttons.iter().filter(|(bound, _)| bound == button);
            for input in inputs.flat_map(|(_, inputs)| *inputs) {
                bindings.push(xr::Binding::new(action, path_of(input)?));
            }
        }
        for input in profile.sticks {
            bindings.push(xr::Binding::new(&self.lean, path_of(input)?));
        }
        let profile =
            instance.string_to_path(&format!("/interaction_profiles/{}", profile.name))?;
        instance.suggest_interaction_profile_bindings(profile, &bindings)
    }

    fn suggest_gaze(&self, instance: &xr::Instance) -> xr::Result<()> {
        let Some(gaze) = &self.gaze else { return Ok(()) };
        let profile = instance.string_to_path("/interaction_profiles/ext/eye_gaze_interaction")?;
        let input = instance.string_to_path("/user/eyes_ext/input/gaze_ext/pose")?;
        instance.suggest_interaction_profile_bindings(profile, &[xr::Binding::new(gaze, input)])
    }

    /// The space that looks along the gaze, if an eye tracker was asked for.
    pub fn gaze_space(&self, session: &xr::Session<xr::Vulkan>) -> xr::Result<Option<xr::Space>> {
        let space_of = |gaze: &xr::Action<xr::Posef>| {
            gaze.create_space(session, xr::Path::NULL, xr::Posef::IDENTITY)
        };
        self.gaze.as_ref().map(space_of).transpose()
    }

    /// The buttons that have been pressed since the last call.
    pub fn pressed(&mut self, session: &xr::Session<xr::Vulkan>) -> xr::Result<Vec<Button>> {
        session.sync_actions(&[xr::ActiveActionSet::new(&self.actions)])?;
        let mut pressed = Vec::new();
        for (button, action) in &self.buttons {
            let state = action.state(session, xr::Path::NULL)?;
            if state.changed_since_last_sync && state.current_state {
                pressed.push(*button);
            }
        }
        let lean = self.lean.state(session, xr::Path::NULL)?.current_state;
        pressed.extend(self.stick.lean(lean, Instant::now()));
        Ok(pressed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stick_presses_once_however_it_trembles_and_again_when_it_is_held() {
        let mut stick = Stick::default();
        let start = Instant::now();
        let leans = [0.2, 0.6, 0.75, 0.65, 0.75, 0.5, 0.5, 0.1, 0.6, -0.9, 0.9, 0.0];
        let presses = (0..).zip(leans).filter_map(|(step, lean)| {
            stick.lean(lean, start + step * REPEAT / 4).map(|button| (step, button))
        });
        use Button::{Back, Forward};
        assert_eq!(
            presses.collect::<Vec<_>>(),
            [(2, Forward), (6, Forward), (9, Back), (10, Forward)]
        );
    }
}
