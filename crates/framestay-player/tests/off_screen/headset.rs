//! The player in a simulated headset: what each eye sees, its buttons, and its loss.

use crate::clips::{DISPLAY, Folder, act, number, numbered, wait_until};
use framestay::{ProjectionChoice, Size, StereoChoice, SubtitleSource};
use framestay_foveation::Method;
use framestay_gpu::{Scope, survey};
use framestay_player::{Action, Choice, OffScreen, Options, Shading, Simulation};
use framestay_xr::{Button, Latching, Pose, SeenView, Swapchain, Wearer};
use glam::{Quat, Vec3};
use std::time::{Duration, Instant};

const SIDE: u32 = 64;
const MIDDLE: [u32; 2] = [SIDE / 2; 2];

const HEADSET: Simulation = Simulation {
    eye_size: Size::new(SIDE, SIDE),
    refresh_rate: 30,
    swapchain: Swapchain::Linear,
    shading: Shading::By(Method::Kernel),
    latching: Latching::Late,
    has_own_queue: true,
};

const LOSSLESS: &str =
    "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv444p10le -c:v ffv1";

/// Stereo 360° video whose red, green and blue are each direction's x, y and z. The right eye's are negated.
fn directions(folder: &Folder) -> Options {
    let longitude = "2*PI*((X+0.5)/W-0.5)";
    let latitude = r"PI*(0.5-mod(Y+0.5\,H/2)/(H/2))";
    let level = |part: String| format!(r"128.5+if(lt(Y\,H/2)\,100\,-100)*{part}");
    let red = level(format!("cos({latitude})*sin({longitude})"));
    let green = level(format!("sin({latitude})"));
    let blue = level(format!("cos({latitude})*cos({longitude})*-1"));
    let source =
        format!("color=s=256x256:r=1:d=1,format=gbrp,geq=r={red}:g={green}:b={blue},loop=19:1");
    folder.ffmpeg(&format!("-f lavfi -i {source} {LOSSLESS} in.mkv"));

    let mut options = folder.options("in.mkv");
    options.settings.projection = Some(ProjectionChoice::Whole);
    options.settings.stereo = Some(StereoChoice::TopBottom);
    options
}

fn open(options: Options, simulation: Simulation) -> (OffScreen, Wearer) {
    let (mut player, wearer) = OffScreen::open_in_headset(options, DISPLAY, simulation).unwrap();
    player.settle().unwrap();
    assert!(player.report().headset.is_some(), "{:?}", player.report().warnings);
    (player, wearer)
}

fn pixel(view: &SeenView, eye: usize, [x, y]: [u32; 2]) -> [u8; 4] {
    view.eyes[eye][(y * view.size.width + x) as usize]
}

/// The direction that a pixel of [`directions`] stands for.
fn direction_seen(view: &SeenView, eye: usize, at: [u32; 2]) -> Vec3 {
    let levels = pixel(view, eye, at).map(|level| f32::from(level) - 128.0);
    Vec3::from_slice(&levels) / [100.0, -100.0][eye]
}

/// The largest distance between what any pixel shows, and the direction that the told pose gives it in a video that is
/// `turned` so.
fn worst_error(view: &SeenView, turned: Quat) -> f32 {
    let mut worst = 0_f32;
    for (index, eye) in view.pose.eyes.iter().enumerate() {
        let [left, right, up, down] = eye.field_of_view.tangents().to_array();
        for at in (0..SIDE * SIDE).map(|pixel| [pixel % SIDE, pixel / SIDE]) {
            let [x, y] = at.map(|along| (along as f32 + 0.5) / SIDE as f32);
            let ahead = Vec3::new(left + (right - left) * x, up + (down - up) * y, -1.0);
            let expected = turned.inverse() * eye.orientation * ahead.normalize();
            worst = worst.max(direction_seen(view, index, at).distance(expected));
        }
    }
    worst
}

/// Levels are rounded and dithered, and each stands for a hundredth.
const TOLERANCE: f32 = 0.04;

#[test]
fn each_eye_sees_its_own_picture_from_the_pose_that_the_headset_is_told() {
    let folder = Folder::new();
    for swapchain in [Swapchain::Linear, Swapchain::Srgb] {
        let (_player, wearer) = open(directions(&folder), Simulation { swapchain, ..HEADSET });
        let started = Instant::now();
        wearer.move_as(move |now| {
            // So fast a head turns by more than the tolerance between any two poses.
            let turn = (now - started).as_secs_f32() * 500.0;
            let mut pose =
                Pose::facing(Quat::from_rotation_y(turn) * Quat::from_rotation_x(0.7 * turn));
            pose.eyes[0].field_of_view.right = 0.6;
            pose.eyes[1].field_of_view.up = 0.5;
            Some(pose)
        });
        for _ in 0..6 {
            let error = worst_error(&wearer.look().unwrap(), Quat::IDENTITY);
            assert!(error < TOLERANCE, "{swapchain:?}: {error}");
        }
    }
}

#[test]
fn a_picture_that_is_unpacked_in_several_bands_is_whole() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i color=white:s=2560x1280:d=0.04 -c:v ffv1 in.mkv");
    let mut options = folder.options("in.mkv");
    options.settings.projection = Some(ProjectionChoice::Whole);
    let (_player, wearer) = open(options, HEADSET);
    assert!(wearer.look().unwrap().eyes.concat().iter().all(|pixel| pixel[1] >= 254));
}

#[test]
fn views_go_on_while_the_player_does_nothing() {
    let (player, wearer) = open(directions(&Folder::new()), HEADSET);
    for _ in 0..5 {
        wearer.look().unwrap();
    }
    let report = player.report();
    assert_eq!(report.frames_shown, 1);
    assert!(report.headset.unwrap().timings.views >= 4);
}

#[test]
fn a_key_or_a_button_recentres_on_the_heading_and_leaves_the_horizon_level() {
    let folder = Folder::new();
    let (mut player, wearer) = open(directions(&folder), HEADSET);
    let is_centred_on = |heading| worst_error(&wearer.look().unwrap(), heading) < TOLERANCE;

    let heading = Quat::from_rotation_y(2.0);
    wearer.hold(Pose::facing(heading * Quat::from_rotation_x(0.5)));
    assert!(!is_centred_on(heading));
    act(&mut player, Action::Recentre);
    assert!(is_centred_on(heading));

    let heading = Quat::from_rotation_y(-1.0);
    wearer.hold(Pose::facing(heading));
    wearer.press(Button::Recentre);
    wait_until(&mut player, |_| is_centred_on(heading));
}

/// Where the middle row of an eye is not black: its centre and its width, in pixels.
fn screen_in(view: &SeenView, eye: usize) -> [f32; 2] {
    let weights =
        (0..SIDE).map(|x| (x as f32 + 0.5, f32::from(pixel(view, eye, [x, SIDE / 2])[1]) / 255.0));
    let width: f32 = weights.clone().map(|(_, weight)| weight).sum();
    [weights.map(|(x, weight)| x * weight).sum::<f32>() / width, width]
}

#[test]
fn flat_video_is_on_a_screen_that_stays_in_the_room() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i color=white:s=128x72:d=1 in.mkv");
    let (_player, wearer) = open(folder.options("in.mkv"), HEADSET);
    let seen_from = |place: Vec3| {
        let mut pose = Pose::facing(Quat::IDENTITY);
        for eye in &mut pose.eyes {
            eye.position += place;
        }
        wearer.hold(pose);
        wearer.look().unwrap()
    };

    // The screen is 3.5 m wide and 2.5 m away, and 26.85 pixels span a tangent of 1.
    let is_near = |found: [f32; 2], expected: [f32; 2]| {
        assert!((0..2).all(|part| (found[part] - expected[part]).abs() < 0.2), "{found:?}");
    };
    let view = seen_from(Vec3::ZERO);
    is_near(screen_in(&view, 0), [32.34, 37.6]);
    is_near(screen_in(&view, 1), [31.66, 37.6]);
    is_near(screen_in(&seen_from(Vec3::new(1.0315, 0.0, 2.5)), 0), [26.63, 18.8]);

    wearer.hold(Pose::facing(Quat::from_rotation_y(3.0)));
    assert!(wearer.look().unwrap().eyes.concat().iter().all(|pixel| pixel[..3] == [0; 3]));
}

#[test]
fn subtitles_appear_where_the_wearer_faces_and_leave_the_rest_of_the_picture() {
    let folder = Folder::new();
    let mut options = directions(&folder);
    let cue = format!("1\n00:00:00,000 --> 00:00:09,000\n{}\n", "MMMMMMMMMMMMMMMM\n".repeat(3));
    options.subtitles = Choice::Only(SubtitleSource::File(folder.write("in.srt", cue)));
    let (mut player, wearer) = open(options, HEADSET);

    for yaw in [0.0, 3.0] {
        wearer.hold(Pose::facing(Quat::from_rotation_y(yaw)));
        wait_until(&mut player, |_| worst_error(&wearer.look().unwrap(), Quat::IDENTITY) > 0.5);
        let view = wearer.look().unwrap();
        let ahead = view.pose.orientation() * Vec3::NEG_Z;
        assert!(direction_seen(&view, 0, MIDDLE).distance(ahead) < 2.0 * TOLERANCE);
    }
    player.act(Action::ToggleSubtitles);
    wait_until(&mut player, |_| worst_error(&wearer.look().unwrap(), Quat::IDENTITY) < TOLERANCE);
}

/// The number of the frame of [`numbered`] that is on the virtual screen.
fn number_seen(wearer: &Wearer) -> u32 {
    let view = wearer.look().unwrap();
    let digit = |x| (f64::from(pixel(&view, 0, [x, SIDE / 2])[1]) * 219.0 / 255.0 - 16.0) / 12.0;
    (16.0 * digit(22).round() + digit(42).round()) as u32
}

#[test]
fn buttons_seek_and_play_and_a_lost_headset_leaves_its_picture_in_the_window() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} in.mkv", numbered(2, 200)));
    let (mut player, wearer) = open(folder.options("in.mkv"), HEADSET);
    for (button, frame) in [(Button::Forward, 10), (Button::Forward, 20), (Button::Back, 10)] {
        wearer.press(button);
        wait_until(&mut player, |_| number_seen(&wearer) == frame);
    }
    wearer.press(Button::Pause);
    wait_until(&mut player, |_| number_seen(&wearer) > 10);
    act(&mut player, Action::TogglePause);
    let frame = number_seen(&wearer);

    wearer.unplug();
    wait_until(&mut player, |player| !player.report().warnings.is_empty());
    act(&mut player, Action::ShowProgress);
    let report = player.report();
    assert_eq!(report.warnings, ["the headset is gone: it was unplugged. Playing in a window"]);
    assert!(report.headset.unwrap().timings.views > 0);
    assert_eq!(number(&player), frame);
}

#[test]
fn work_beside_a_headset_is_sliced_unless_views_can_overtake_it() {
    let folder = Folder::new();
    let mut options = directions(&folder);
    options.settings.filters = framestay::FilterChoice::Gpu;
    let (mut player, _wearer) = open(options, HEADSET);
    let gpu = survey(Scope { cuda: true, kernels: true })[0].shared().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while gpu.slice().is_some() == gpu.queue_facts().can_be_overtaken() {
        assert!(Instant::now() < deadline);
        act(&mut player, Action::SeekTo(Duration::ZERO));
    }
}

/// Compares a view of fine detail by two methods, with the gaze ahead and to the side.
fn assert_only_the_periphery_differs(full: Method, foveated: Method) {
    const EYE: u32 = 160;
    let folder = Folder::new();
    folder
        .ffmpeg("-f lavfi -i color=gray:s=512x256:d=0.04,noise=alls=100 -q:v 1 -c:v mjpeg in.mkv");
    let ahead = Pose::facing(Quat::IDENTITY);
    let aside = Pose { gaze: Some(Vec3::new(0.596, 0.0, -1.0)), ..ahead };
    let [full, foveated] = [full, foveated].map(|method| {
        let mut options = folder.options("in.mkv");
        options.settings.projection = Some(ProjectionChoice::Whole);
        let simulation =
            Simulation { eye_size: Size::new(EYE, EYE), shading: Shading::By(method), ..HEADSET };
        let (_player, wearer) = open(options, simulation);
        [ahead, aside].map(|pose| {
            wearer.hold(pose);
            wearer.look().unwrap()
        })
    });

    // In shares of the eye's width, 25 degrees around the centre, and 15 around a gaze at three quarters.
    for (view, (centre, radius)) in [(0.5, 0.195), (0.75, 0.18)].into_iter().enumerate() {
        let mut changed = 0;
        for at in (0..EYE * EYE).map(|pixel| [pixel % EYE, pixel / EYE]) {
            let [x, y] = at.map(|along| (along as f32 + 0.5) / EYE as f32);
            let differs = |eye| pixel(&full[view], eye, at) != pixel(&foveated[view], eye, at);
            assert!((x - centre).hypot(y - 0.5) > radius || !(differs(0) || differs(1)), "{at:?}");
            changed += u32::from(differs(0) && differs(1));
        }
        assert!(changed > EYE * EYE / 2, "{changed}");
    }
}

#[test]
fn a_foveated_view_has_every_direction_in_its_place_up_to_its_edges() {
    let folder = Folder::new();
    let simulation = Simulation { shading: Shading::Foveated, ..HEADSET };
    let (_player, wearer) = open(directions(&folder), simulation);
    for turn in [0.0, 1.0, 3.0] {
        wearer.hold(Pose::facing(Quat::from_rotation_y(turn) * Quat::from_rotation_x(turn / 2.0)));
        let error = worst_error(&wearer.look().unwrap(), Quat::IDENTITY);
        assert!(error < 3.0 * TOLERANCE, "{error}");
    }
}

#[test]
fn log_polar_foveation_leaves_what_is_looked_at_unchanged() {
    assert_only_the_periphery_differs(Method::Kernel, Method::LogPolar);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn variable_rate_shading_leaves_what_is_looked_at_unchanged() {
    assert_only_the_periphery_differs(Method::Fragments, Method::ShadingRate);
}
