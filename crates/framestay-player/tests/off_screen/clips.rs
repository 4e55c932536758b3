//! Making clips with the `ffmpeg` program, and looking at what a player draws.

use framestay::Size;
use framestay_player::{Action, Choice, OffScreen, Offer, Options, Surface};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// A display that is tall enough for the bar to leave the top row alone.
pub const DISPLAY: Size = Size::new(256, 144);
pub const SDR: Offer = Offer { sdr: Surface::PLAIN, hdr: None };

/// Frames whose left half says the sixteens of their number, and whose right half the rest.
pub fn numbered(rate: u32, frames: u32) -> String {
    let level = r"32+12*if(lt(X\,W/2)\,floor(N/16)\,mod(N\,16))";
    format!("-f lavfi -i color=s=128x72:r={rate},trim=end_frame={frames},geq={level}:128:128")
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        framestay::quiet_libraries();
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// Returns its standard output.
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        let mut command = Command::new("ffmpeg");
        let output = command
            .args(["-v", "error", "-y"])
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// Paused, and silent.
    pub fn options(&self, name: &str) -> Options {
        Options {
            paths: vec![self.path(name)],
            paused: true,
            audio: Choice::Off,
            ..Options::default()
        }
    }
}

/// One that has drawn its first picture.
pub fn open(options: Options, offer: Offer) -> OffScreen {
    let mut player = OffScreen::open(options, DISPLAY, offer).unwrap();
    player.settle().unwrap();
    player
}

pub fn act(player: &mut OffScreen, action: Action) {
    player.act(action);
    player.settle().unwrap();
}

pub fn seek(player: &mut OffScreen, milliseconds: u64) {
    act(player, Action::SeekTo(Duration::from_millis(milliseconds)));
}

/// Runs until something that another thread brings is there.
pub fn wait_until(player: &mut OffScreen, holds: impl Fn(&OffScreen) -> bool) {
    for _ in 0..3000 {
        if holds(player) {
            return;
        }
        player.play_for(Duration::from_millis(20)).unwrap();
    }
    panic!("it never came: {:?}", player.report());
}

/// The bytes of one pixel.
pub fn pixel(player: &OffScreen, x: u32, y: u32) -> Vec<u8> {
    let pixels = player.pixels().unwrap();
    let bytes = pixels.len() / DISPLAY.area() as usize;
    pixels[(y * DISPLAY.width + x) as usize * bytes..][..bytes].to_vec()
}

/// One digit of a numbered frame, in this column.
pub fn digit(player: &OffScreen, x: u32) -> u32 {
    ((f64::from(pixel(player, x, 4)[1]) * 219.0 / 255.0 - 16.0) / 12.0).round() as u32
}

pub fn number(player: &OffScreen) -> u32 {
    16 * digit(player, 40) + digit(player, 216)
}
