//! A real headset, through the system's OpenXR runtime. `absent.rs` stands in on macOS.

#![allow(unsafe_code, reason = "this module is the boundary to OpenXR")]

mod controllers;
mod device;
mod session;
mod tracker;

use crate::{Error, Headset, Result};
use openxr as xr;
use session::Session;

const EYES: xr::ViewConfigurationType = xr::ViewConfigurationType::PRIMARY_STEREO;

const NO_LOADER: &str = if cfg!(windows) {
    "the OpenXR loader is missing; put openxr_loader.dll beside the program"
} else {
    "the OpenXR loader is missing; install the package libopenxr-loader1"
};

const NO_RUNTIME: &str = "no OpenXR runtime answers; start SteamVR, Monado or the headset's own \
    software, and make it the active runtime";

/// Turns the runtime's refusal, while a headset is being opened, into our error.
fn refused(action: &'static str) -> impl FnOnce(xr::sys::Result) -> Error {
    move |error| Error::Unavailable(format!("the OpenXR runtime failed at {action}: {error}"))
}

/// Turns the runtime's failure, while a headset is in use, into our error.
fn lost(error: xr::sys::Result) -> Error {
    Error::Lost(format!("its OpenXR runtime failed: {error}"))
}

/// Opens the active runtime's headset, with a Vulkan device of its own. Its eye tracker is used only if `wants_gaze`.
pub fn connect(wants_gaze: bool) -> Result<Box<dyn Headset>> {
    let instance = open_instance(wants_gaze)?;
    let system = match instance.system(xr::FormFactor::HEAD_MOUNTED_DISPLAY) {
        Err(xr::sys::Result::ERROR_FORM_FACTOR_UNAVAILABLE) => {
            let why = "the OpenXR runtime finds no headset; plug it in and turn it on";
            return Err(Error::Unavailable(why.into()));
        }
        found => found.map_err(refused("finding a headset"))?,
    };
    let gpu = device::open(&instance, system)?;
    Ok(Box::new(Session::open(&instance, system, gpu)?))
}

fn open_instance(wants_gaze: bool) -> Result<xr::Instance> {
    let unavailable = |advice: &str, cause: &dyn std::fmt::Debug| {
        tracing::debug!("{cause:?}");
        Error::Unavailable(advice.into())
    };
    // SAFETY: the library of this name is the system's OpenXR loader.
    let entry = unsafe { xr::Entry::load(&()) }.map_err(|error| unavailable(NO_LOADER, &error))?;
    let offered = entry.enumerate_extensions().map_err(|error| unavailable(NO_RUNTIME, &error))?;
    if !offered.khr_vulkan_enable2 {
        let why =
            "the OpenXR runtime takes no Vulkan (XR_KHR_vulkan_enable2); use SteamVR or Monado";
        return Err(Error::Unavailable(why.into()));
    }

    let mut wanted = xr::ExtensionSet::default();
    wanted.khr_vulkan_enable2 = true;
    wanted.ext_eye_gaze_interaction = wants_gaze && offered.ext_eye_gaze_interaction;
    let application = xr::ApplicationInfo {
        application_name: "Framestay",
        engine_name: "Framestay",
        ..Default::default()
    };
    let instance = entry.create_instance(&application, &wanted, &[], &());
    instance.map_err(|error| unavailable(NO_RUNTIME, &error))
}
