//! Plays a file as 360° video in a headset that is off screen, and prints how the views went.
//!
//! ```text
//! cargo bench -p framestay-player --bench headset -- FILE [OPTIONS]
//! ```
//!
//! The headset has two eyes of 2048x2048 at 90 Hz, and its wearer keeps looking around. `scripts/benchmark-headset`
//! runs this with and without late latching, a queue of its own, foveation and an export.

use clap::{Parser, ValueEnum};
use framestay::{Model, ProjectionChoice, Size};
use framestay_foveation::Method;
use framestay_player::{Choice, OffScreen, Options, Shading, Simulation};
use framestay_xr::{Latching, Pose, Swapchain};
use glam::Quat;
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const EYE: Size = Size::new(2048, 2048);
const REFRESH_RATE: u32 = 90;
const WARMING_UP: Duration = Duration::from_secs(1);

#[derive(Parser)]
struct Arguments {
    file: PathBuf,

    /// How long the views are measured
    #[arg(long, default_value_t = 20.0)]
    seconds: f64,

    /// Run the built-in model that doubles the picture's size
    #[arg(long)]
    upscale: bool,

    /// Stay on the first picture, so that the GPU does nothing but draw views
    #[arg(long)]
    pause: bool,

    /// Choose each view's pose before it is recorded
    #[arg(long)]
    no_late_latching: bool,

    /// Draw the views in the queue of the filters and models
    #[arg(long)]
    no_async_compute: bool,

    /// Copy each view into an sRGB swapchain, as for a runtime that has no half floats
    #[arg(long)]
    srgb: bool,

    /// How the views are shaded
    #[arg(long, value_enum, default_value_t = ShadingName::Kernel)]
    shading: ShadingName,

    /// Cargo adds this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum ShadingName {
    Kernel,
    Fragments,
    LogPolar,
    ShadingRate,
    /// What `--foveation` chooses
    Foveated,
}

impl Arguments {
    fn simulation(&self) -> Simulation {
        Simulation {
            eye_size: EYE,
            refresh_rate: REFRESH_RATE,
            swapchain: if self.srgb { Swapchain::Srgb } else { Swapchain::Linear },
            shading: match self.shading {
                ShadingName::Kernel => Shading::By(Method::Kernel),
                ShadingName::Fragments => Shading::By(Method::Fragments),
                ShadingName::LogPolar => Shading::By(Method::LogPolar),
                ShadingName::ShadingRate => Shading::By(Method::ShadingRate),
                ShadingName::Foveated => Shading::Foveated,
            },
            latching: if self.no_late_latching { Latching::Early } else { Latching::Late },
            has_own_queue: !self.no_async_compute,
        }
    }
}

/// A head that turns right round every three seconds, and nods by 30 degrees.
fn head_after(time: Duration) -> Pose {
    let turn = time.as_secs_f32() / 3.0 * std::f32::consts::TAU;
    let pitch = 30_f32.to_radians() * (2.0 * turn).sin();
    Pose::facing(Quat::from_rotation_y(turn) * Quat::from_rotation_x(pitch))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    framestay::quiet_libraries();
    let mut options = Options {
        paths: vec![arguments.file.clone()],
        paused: arguments.pause,
        audio: Choice::Off,
        ..Options::default()
    };
    options.settings.projection = Some(ProjectionChoice::Whole);
    options.settings.models.extend(arguments.upscale.then_some(Model::UPSCALE_2));

    let (mut player, wearer) = OffScreen::open_in_headset(options, EYE, arguments.simulation())?;
    let started = Instant::now();
    wearer.move_as(move |now| Some(head_after(now - started)));
    player.settle()?;
    player.play_for(WARMING_UP)?;

    let before = player.report();
    player.restart_view_timings();
    player.play_for(Duration::from_secs_f64(arguments.seconds))?;
    let report = player.report();
    let outcome = json!({
        "headset": report.headset,
        "frames_shown": report.frames_shown - before.frames_shown,
        "frames_dropped": report.frames_dropped - before.frames_dropped,
        "screen": report.screen,
        "warnings": report.warnings,
    });
    println!("{outcome}");
    Ok(())
}
