//! Looking around in spherical video.

use crate::clips::{DISPLAY, Folder, SDR, act, open};
use framestay::{ProjectionChoice, SizeLimit, View};
use framestay_player::{Action, OffScreen};

/// The mean difference between two players' pictures, below the label of the view.
fn difference(first: &OffScreen, second: &OffScreen) -> f64 {
    let [first, second] = [first, second].map(|player| player.pixels().unwrap());
    let start = first.len() / 2;
    let sum: u64 = (start..first.len()).map(|at| u64::from(first[at].abs_diff(second[at]))).sum();
    sum as f64 / (first.len() - start) as f64
}

#[test]
fn the_window_shows_what_an_export_of_its_view_would_until_it_is_recentred() {
    let folder = Folder::new();
    let texture = "color=gray:s=64x32:d=0.04,noise=alls=100,scale=512:256";
    folder.ffmpeg(&format!("-f lavfi -i {texture} -c:v ffv1 in.mkv"));
    let player = |view: Option<View>| {
        let mut options = folder.options("in.mkv");
        options.settings.projection = Some(ProjectionChoice::Whole);
        options.settings.size = view.map(|_| SizeLimit::Box(DISPLAY));
        options.settings.view = view.map(Into::into);
        open(options, SDR)
    };
    let ahead = player(Some(View::AHEAD));
    let mut looking = player(None);
    assert!(difference(&looking, &ahead) < 1.0);

    // The window is 2 wide at a distance of 1, and a pan turns by the angle of its middle pixels.
    act(&mut looking, Action::Pan(1.5, -0.5));
    act(&mut looking, Action::Zoom(2.0));
    let pitch = f64::from(DISPLAY.height) / f64::from(DISPLAY.width);
    let view = View::new(3f64.to_degrees(), pitch.to_degrees(), 2.0 * 0.5f64.atan().to_degrees());
    assert!(difference(&looking, &player(view.ok())) < 1.0);
    assert!(difference(&looking, &ahead) > 10.0);

    act(&mut looking, Action::Recentre);
    assert!(difference(&looking, &ahead) < 1.0);
}
