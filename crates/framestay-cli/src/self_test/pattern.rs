//! The clip that every round trip starts from. Each frame differs from the next, and no two planes are alike.

use std::path::Path;

pub const FILE: &str = "pattern.y4m";
const FRAMES: usize = 12;

/// A size that every hardware codec takes without padding.
const WIDTH: usize = 320;
const HEIGHT: usize = 256;

pub fn write(path: &Path) -> std::io::Result<()> {
    let mut bytes = format!("YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Ip A1:1 C420mpeg2\n").into_bytes();
    for frame in 0..FRAMES {
        bytes.extend(b"FRAME\n");
        for y in 0..HEIGHT {
            bytes.extend((0..WIDTH).map(|x| luma(x, y, frame)));
        }
        for y in 0..HEIGHT / 2 {
            bytes.extend((0..WIDTH / 2).map(|x| wave(x + y / 4 + 2 * frame, 70.0, 16.0)));
        }
        for y in 0..HEIGHT / 2 {
            bytes.extend((0..WIDTH / 2).map(|x| wave(y + x / 8, 50.0, 20.0)));
        }
    }
    std::fs::write(path, bytes)
}

/// Waves that drift to the left, and a bright square that moves down to the right.
fn luma(x: usize, y: usize, frame: usize) -> u8 {
    let square = 16 * frame..16 * frame + 48;
    if square.contains(&x) && square.contains(&y) {
        200
    } else {
        wave(x + y / 2 + 6 * frame, 60.0, 50.0)
    }
}

fn wave(place: usize, period: f64, amplitude: f64) -> u8 {
    (128.0 + amplitude * (std::f64::consts::TAU * place as f64 / period).sin()) as u8
}
