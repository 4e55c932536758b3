//! The view thread with a simulated headset, and a scene that paints the pose that it reads.

use framestay_core::size::Size;
use framestay_gpu::{Commands, Error, KernelSource, Priority, Scope, bind, survey};
use framestay_xr::{
    Button, Canvas, Event, Latching, POSE_WGSL, Pose, Scene, SeenView, Simulated, Swapchain,
    ViewThread, Views, Wearer,
};
use glam::{Quat, Vec3};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const EYE: Size = Size::new(7, 16);

/// Each column has the bits of one part of the eye's orientation or position.
const PAINT: &str = "
    @group(0) @binding(0) var<uniform> pose: LatchedPose;
    @group(0) @binding(1) var eyes: texture_storage_2d_array<rgba8unorm, write>;

    @compute @workgroup_size(1)
    fn paint(@builtin(global_invocation_id) id: vec3u) {
        let eye = pose.eyes[id.z];
        let part = select(eye.orientation[id.x % 4u], eye.position[id.x % 4u % 3u], id.x >= 4u);
        textureStore(eyes, id.xy, id.z, unpack4x8unorm(bitcast<u32>(part)));
    }";

/// What a test does to each view, on the view thread, before it is recorded.
type Prelude = Box<dyn FnMut(&Canvas, &Pose) -> framestay_gpu::Result<()> + Send>;

struct PaintedPose {
    canvas: Canvas,
    kernel: wgpu::ComputePipeline,
    prelude: Prelude,
}

impl Scene for PaintedPose {
    fn record(
        &mut self,
        commands: &mut Commands,
        eyes: &wgpu::Texture,
        recent: &Pose,
    ) -> framestay_gpu::Result<()> {
        (self.prelude)(&self.canvas, recent)?;
        let eyes = eyes.create_view(&Default::default());
        let resources =
            [self.canvas.pose.as_entire_binding(), wgpu::BindingResource::TextureView(&eyes)];
        let bindings =
            bind(self.canvas.gpu.device(), &self.kernel.get_bind_group_layout(0), resources);
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.kernel);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(EYE.width, EYE.height, 2);
        Ok(())
    }
}

struct Running {
    wearer: Wearer,
    events: Receiver<Event>,
    thread: ViewThread,
}

fn start(latching: Latching, prelude: Prelude) -> Running {
    let gpu = survey(Scope { cuda: false, kernels: true })[0].shared().unwrap();
    let (headset, wearer) =
        Simulated::new(&gpu.open_sibling(Priority::High).unwrap(), EYE, 200, Swapchain::Srgb);
    let views = Views::new(Box::new(headset), latching).unwrap();

    let canvas = views.canvas().clone();
    let device = canvas.gpu.device();
    let kernel = KernelSource::new("paint", &format!("{POSE_WGSL}{PAINT}")).compile(device);

    let (teller, events) = mpsc::channel();
    let scene = PaintedPose { canvas, kernel, prelude };
    let thread = views.start(scene, move |event| _ = teller.send(event)).unwrap();
    Running { wearer, events, thread }
}

/// Gives each pose that is asked for the next number, as the right eye's height.
fn number_poses(wearer: &Wearer) {
    let count = AtomicU32::new(0);
    wearer.move_as(move |_| {
        let number = count.fetch_add(1, Ordering::Relaxed) as f32;
        let mut pose = Pose::facing(Quat::from_scaled_axis(Vec3::new(0.1, 0.7, 0.2) * number));
        pose.eyes[1].position.y = number;
        Some(pose)
    });
}

fn number_of(pose: &Pose) -> u32 {
    pose.eyes[1].position.y as u32
}

fn assert_drawn_from_the_told_pose(view: &SeenView) {
    for (eye, pixels) in view.pose.eyes.iter().zip(&view.eyes) {
        let parts = eye.orientation.to_array().into_iter().chain(eye.position.to_array());
        let row: Vec<_> = parts.map(f32::to_le_bytes).collect();
        assert_eq!(*pixels, row.repeat(EYE.height as usize));
    }
}

/// Keeps the queue busy for some milliseconds, so that the view that follows must wait.
fn delay(canvas: &Canvas) -> framestay_gpu::Result<()> {
    let gpu = &canvas.gpu;
    let buffer = gpu.buffer("ballast", 16 << 20, wgpu::BufferUsages::COPY_DST)?;
    let mut commands = gpu.encoder();
    for _ in 0..if gpu.abilities().is_software { 4 } else { 1000 } {
        commands.clear_buffer(&buffer, 0, None);
    }
    gpu.submit(commands, &[])
}

/// For each of some views that wait for the GPU: how many poses newer than the recorded one it was drawn from.
fn freshness(latching: Latching) -> Vec<u32> {
    let recorded = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&recorded);
    let running = start(
        latching,
        Box::new(move |canvas, recent| {
            log.lock().unwrap().push(number_of(recent));
            delay(canvas)
        }),
    );
    number_poses(&running.wearer);

    let mut gains = Vec::new();
    for _ in 0..12 {
        let view = running.wearer.look().unwrap();
        assert_drawn_from_the_told_pose(&view);
        let used = number_of(&view.pose);
        let recent = recorded.lock().unwrap().iter().rev().copied().find(|&number| number <= used);
        gains.push(used - recent.unwrap());
    }
    gains
}

#[test]
fn a_view_that_waits_is_drawn_from_a_pose_that_came_after_its_submission_and_says_so() {
    // The view thread itself writes one more pose before it submits. Only the tracking thread writes the rest.
    let gains = freshness(Latching::Late);
    assert!(gains.iter().all(|&gain| gain >= 1), "{gains:?}");
    assert!(gains.iter().any(|&gain| gain >= 4), "{gains:?}");
}

#[test]
fn without_late_latching_a_view_keeps_the_pose_that_it_was_recorded_with() {
    assert_eq!(freshness(Latching::Early), [0; 12]);
}

#[test]
fn nothing_is_presented_while_the_head_is_not_tracked() {
    let running = start(Latching::Late, Box::new(|_, _| Ok(())));
    let wait_for_a_refresh = || {
        running.wearer.press(Button::Pause);
        assert!(matches!(running.events.recv(), Ok(Event::Pressed(Button::Pause))));
    };
    running.wearer.move_as(|_| None);
    wait_for_a_refresh();
    wait_for_a_refresh();
    let views = running.thread.timings().views;
    wait_for_a_refresh();
    assert_eq!(running.thread.timings().views, views);

    let turned = Pose::facing(Quat::from_rotation_y(1.0));
    running.wearer.hold(turned);
    assert_eq!(running.wearer.look().unwrap().pose, turned);
}

#[test]
fn a_lost_headset_and_a_scene_that_fails_or_panics_each_end_the_thread_with_a_reason() {
    let reason = |running: Running| {
        let event = running.events.recv_timeout(Duration::from_secs(60));
        let Ok(Event::Ended(error)) = event else { panic!("{event:?}") };
        assert!(running.wearer.look().is_none());
        error.to_string()
    };
    let running = start(Latching::Late, Box::new(|_, _| Ok(())));
    running.wearer.unplug();
    assert_eq!(reason(running), "it was unplugged");

    let failing: Prelude = Box::new(|_, _| Err(Error::Device("out of memory".into())));
    assert_eq!(reason(start(Latching::Late, failing)), "out of memory");
    assert!(reason(start(Latching::Late, Box::new(|_, _| panic!()))).contains("crashed"));
}
