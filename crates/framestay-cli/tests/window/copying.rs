//! Copying the view of spherical video from the player's window.

use crate::desktop::{Desktop, wait_for};
use crate::folder::{Folder, pattern};

#[test]
fn a_key_puts_the_view_on_the_clipboard() {
    let desktop = Desktop::new(Folder::with(&format!("{} in.mkv", pattern("128x64", 0.2))));
    let player = desktop.play("in.mkv --pause --projection 360");
    wait_for(true, || {
        desktop.xdotool("key c");
        let mut paste =
            desktop.prepared(desktop.folder.command("xclip", "-o -selection clipboard"));
        paste.output().unwrap().stdout.starts_with(b"0,0,")
    });
    desktop.quit(player);
}
