//! Plays a file off screen for 30 seconds, then seeks in it, and prints how both went.
//!
//! ```text
//! cargo bench -p framestay-player --bench playback -- FILE
//! ```
//!
//! It does so for a 4K display with HDR and for one without. `scripts/benchmark-player` also runs it beside an export.

use framestay::Size;
use framestay_player::{Action, Encoding, OffScreen, Offer, Options, Surface};
use serde_json::json;
use std::time::Duration;

const DISPLAY: Size = Size::new(3840, 2160);
const PLAYING: Duration = Duration::from_secs(30);
const SEEKS: usize = 41;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path =
        std::env::args_os().skip(1).find(|argument| argument != "--bench").ok_or("name a file")?;
    framestay::quiet_libraries();

    let pq = Surface { format: wgpu::TextureFormat::Rgb10a2Unorm, encoding: Encoding::Pq };
    for hdr in [Some(pq), None] {
        let options = Options { paths: vec![path.clone().into()], ..Options::default() };
        let mut player = OffScreen::open(options, DISPLAY, Offer { sdr: Surface::PLAIN, hdr })?;
        player.settle()?;
        player.play_for(PLAYING)?;
        let played = player.report();

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..SEEKS {
            player.act(Action::SeekTo(Duration::from_secs_f64(played.position * random.f64())));
            player.settle()?;
            player.play_for(Duration::from_millis(100))?;
        }
        let mut seeks = player.report().seek_ms;
        seeks.sort_by(f64::total_cmp);
        let seek_ms = json!({"median": seeks[seeks.len() / 2], "longest": seeks.last()});
        println!("{}", json!({"playing": played, "seek_ms": seek_ms}));
    }
    Ok(())
}
