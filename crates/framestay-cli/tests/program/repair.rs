//! What the built-in model of `--repair` does to damaged video, and to good.

use crate::folder::{Folder, psnr};
use crate::models::luma;

#[test]
fn repair_takes_away_damage_and_noise_and_leaves_clean_video_alone() {
    let folder = Folder::with(
        "-f lavfi -i mandelbrot=s=640x480,scale=256:192,format=yuv420p -frames:v 4 -c:v ffv1 clean.mkv",
    );
    folder.ffmpeg("-i clean.mkv -c:v libx264 -crf 36 crushed.mkv");
    folder.ffmpeg("-i clean.mkv -vf noise=alls=14:allf=t -c:v ffv1 noisy.mkv");
    folder.ffmpeg("-i clean.mkv -vf noise=alls=5:allf=t -c:v ffv1 grainy.mkv");
    let decibels =
        |name: &str| psnr(&luma(&folder, name, "null"), &luma(&folder, "clean.mkv", "null"));
    let repaired = |name: &str| {
        folder.convert(&format!("{name} out.mkv --codec ffv1 --repair"));
        decibels("out.mkv")
    };

    assert!(repaired("crushed.mkv") > decibels("crushed.mkv") + 0.1);
    assert!(repaired("noisy.mkv") > decibels("noisy.mkv") + 3.0);
    assert!(repaired("grainy.mkv") > decibels("grainy.mkv") + 2.0);
    assert!(repaired("clean.mkv") > 46.0);
}

#[test]
fn repair_does_not_take_flecks_of_paint_for_noise() {
    let paint = r"st(0\,floor(4*mod(sin(floor(X/1.5)*12.9898+floor(Y/1.5)*78.233)*43758.5453\,1)))";
    let [red, green, blue] = [(70, 60, 1), (100, 50, 2), (80, 70, 3)]
        .map(|(wall, more, number)| format!(r"{wall}+{more}*eq({paint}\,{number})"));
    let flecks = format!("format=gbrp,geq=r={red}:g={green}:b={blue},gblur=0.5,format=yuv420p");
    let folder =
        Folder::with(&format!("-f lavfi -i nullsrc=s=128x128:d=0.04,{flecks} -c:v ffv1 in.mkv"));
    folder.convert("in.mkv out.mkv --codec ffv1 --repair");
    let decibels = psnr(&luma(&folder, "out.mkv", "null"), &luma(&folder, "in.mkv", "null"));
    // A model that was trained without such flecks leaves 33.7 dB.
    assert!(decibels > 37.5, "{decibels}");
}

#[test]
fn repair_halves_the_noise_of_a_deinterlaced_tape() {
    let wall = "-f lavfi -i color=0x908070:s=720x480:r=30000/1001,format=yuv411p";
    let folder = Folder::with(&format!("{wall} -frames:v 1 -c:v rawvideo wall.nut"));
    let noisy = "noise=alls=14:allf=t,setfield=bff";
    folder.ffmpeg(&format!("{wall},{noisy} -frames:v 2 -pix_fmt yuv411p -c:v dvvideo tape.avi"));
    let decibels = |options: &str| {
        folder.convert(&format!("tape.avi out.mkv --codec ffv1 --deinterlace field {options}"));
        let field = luma(&folder, "out.mkv", "trim=start_frame=2:end_frame=3");
        psnr(&field, &luma(&folder, "wall.nut", "null"))
    };

    let gain = decibels("--repair") - decibels("");
    assert!(gain > 20.0 * 2f64.log10(), "{gain} dB");
}
