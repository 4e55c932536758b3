//! A display and an audio server of a test's own: Xvfb, and PulseAudio with a null sink.

use crate::folder::{Folder, succeed};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// What has not happened after this long never will.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// A process that ends with its test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[track_caller]
pub fn wait_for<T: PartialEq + std::fmt::Debug>(expected: T, mut look: impl FnMut() -> T) {
    let started = Instant::now();
    loop {
        match look() {
            found if found == expected => return,
            found => assert!(started.elapsed() < PATIENCE, "{found:?} never became {expected:?}"),
        }
        sleep(Duration::from_millis(50));
    }
}

pub struct Desktop {
    pub audio_server: Option<Process>,
    _display_server: Process,
    display: String,
    pub folder: Folder,
}

impl Desktop {
    /// It has no window manager, so a window lies in the top left corner.
    pub fn new(folder: Folder) -> Self {
        std::fs::create_dir(folder.path("run")).unwrap();
        let mut xvfb =
            folder.command("Xvfb", "-displayfd 1 -noreset -screen 0 1280x720x24 -nolisten tcp");
        let mut xvfb = Process(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number = BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let mut desktop = Self {
            audio_server: None,
            _display_server: xvfb,
            display: format!(":{number}"),
            folder,
        };

        let mut pulse = desktop.prepared(
            desktop
                .folder
                .command("pulseaudio", "-n --exit-idle-time=-1 -L module-native-protocol-unix"),
        );
        pulse.args(["-L", "module-null-sink norewinds=1"]).stderr(Stdio::null());
        desktop.audio_server = Some(Process(pulse.spawn().unwrap()));
        wait_for(true, || {
            desktop
                .prepared(desktop.folder.command("pactl", "info"))
                .output()
                .unwrap()
                .status
                .success()
        });
        desktop
    }

    /// It reaches these servers, and no others.
    pub fn prepared(&self, mut command: Command) -> Command {
        command.env("DISPLAY", &self.display).env("HOME", self.folder.path("run"));
        command.env("ALSA_CONFIG_PATH", "/dev/null").env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command.env("WINIT_X11_SCALE_FACTOR", "1");
        // Server and player find the same cookie only if it lies under HOME.
        let pulse = ["PULSE_SERVER", "PULSE_RUNTIME_PATH", "PULSE_COOKIE", "XDG_CONFIG_HOME"];
        for name in pulse.into_iter().chain(["WAYLAND_DISPLAY"]) {
            command.env_remove(name);
        }
        command
    }

    /// Returns once its window is there and takes the keys.
    pub fn play(&self, arguments: &str) -> Process {
        let mut play =
            self.prepared(self.folder.framestay(&format!("play {arguments} --report report.json")));
        let player = Process(play.spawn().unwrap());
        self.focus();
        player
    }

    /// Waits for a window of ours, and gives it the keyboard.
    pub fn focus(&self) {
        let focus = || {
            self.folder
                .command("xdotool", "search --onlyvisible --name Framestay windowfocus --sync")
        };
        wait_for(true, || self.prepared(focus()).output().unwrap().status.success());
    }

    /// Presses keys and moves the pointer.
    pub fn xdotool(&self, arguments: &str) {
        succeed(&mut self.prepared(self.folder.command("xdotool", arguments)));
    }

    /// The grey levels of the 640x360 window.
    pub fn screenshot(&self) -> Vec<u8> {
        self.levels([0, 0, 640, 360])
    }

    /// The grey levels of an area: its left, top, width and height.
    pub fn levels(&self, [left, top, width, height]: [i32; 4]) -> Vec<u8> {
        let display = &self.display;
        let grab = format!(
            "-f x11grab -draw_mouse 0 -video_size {width}x{height} -i {display}+{left},{top}"
        );
        self.folder.ffmpeg(&format!("{grab} -frames:v 1 -pix_fmt gray -f rawvideo -"))
    }

    /// The pitch that the sink plays in the next fifth of a second, to the nearest 100 Hz.
    pub fn pitch(&self) -> usize {
        let arguments =
            "-d null.monitor --raw --format=s16le --channels=1 --rate=8000 --latency-msec=50";
        let mut record = self.prepared(self.folder.command("parec", arguments));
        let mut recorder = Process(record.stdout(Stdio::piped()).spawn().unwrap());
        let mut bytes = [0; 3200];
        recorder.0.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
        let samples: Vec<_> =
            bytes.chunks(2).map(|pair| i16::from_le_bytes([pair[0], pair[1]])).collect();
        let rises = samples.windows(2).filter(|pair| pair[0] < 100 && pair[1] >= 100).count();
        (5 * rises + 50) / 100 * 100
    }

    pub fn wait_for_exit(&self, mut player: Process) -> (ExitStatus, Value) {
        wait_for(true, || player.0.try_wait().unwrap().is_some());
        (
            player.0.wait().unwrap(),
            serde_json::from_slice(&self.folder.read("report.json")).unwrap(),
        )
    }

    pub fn quit(&self, player: Process) -> Value {
        self.xdotool("key q");
        let (status, report) = self.wait_for_exit(player);
        assert!(status.success());
        report
    }
}
