//! Whether a monitor can show HDR, by its own word. Vulkan does not say on Linux, and a Wayland compositor
//! offers HDR surfaces on any monitor.

use std::fs;
use std::path::Path;

/// Where Linux has a folder for each socket of each card, such as `card1-DP-2`.
const CONNECTORS: &str = "/sys/class/drm";

/// VESA E-EDID: the size of a block, and the tags of two extensions.
const BLOCK: usize = 128;
const CTA: u8 = 0x02;
const DISPLAY_ID: u8 = 0x70;

/// CTA-861's HDR static metadata block: its tag, its extended tag, and its bit for SMPTE ST 2084.
const EXTENDED: u8 = 7;
const HDR_METADATA: u8 = 6;
const PQ: u8 = 1 << 2;

/// Whether the monitor of that name is known to have none. If none has the name, all must be.
pub fn lacks_hdr(name: Option<&str>) -> bool {
    lacks_hdr_among(Path::new(CONNECTORS), name)
}

fn lacks_hdr_among(connectors: &Path, name: Option<&str>) -> bool {
    let describe = |entry: fs::DirEntry| {
        let edid = fs::read(entry.path().join("edid")).ok().filter(|edid| !edid.is_empty())?;
        let socket = entry.file_name().to_str()?.split_once('-')?.1.to_owned();
        Some((name == Some(&socket), edid))
    };
    let entries = fs::read_dir(connectors).into_iter().flatten().flatten();
    let mut monitors: Vec<_> = entries.filter_map(describe).collect();
    if monitors.iter().any(|(is_named, _)| *is_named) {
        monitors.retain(|(is_named, _)| *is_named);
    }
    let mut extensions = monitors.iter().flat_map(|(_, edid)| edid.chunks(BLOCK).skip(1));
    !monitors.is_empty() && !extensions.any(may_have_hdr)
}

fn may_have_hdr(extension: &[u8]) -> bool {
    let mut blocks = match *extension {
        [CTA, _, end, ..] => extension.get(4..end.into()).unwrap_or_default(),
        // It has ways of its own to say so, which are not read.
        [DISPLAY_ID, ..] => return true,
        _ => return false,
    };
    while let Some((head, rest)) = blocks.split_first()
        && let Some((body, rest)) = rest.split_at_checked((head & 0x1f).into())
    {
        if let (EXTENDED, [HDR_METADATA, curves, ..]) = (head >> 5, body) {
            return curves & PQ != 0;
        }
        blocks = rest;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_windows_monitor_counts_or_else_the_best_that_is_connected() {
        let folder = tempfile::tempdir().unwrap();
        let lacks = |name| lacks_hdr_among(folder.path(), name);
        let connect = |name: &str, edid: &[u8]| {
            fs::create_dir_all(folder.path().join(name)).unwrap();
            fs::write(folder.path().join(name).join("edid"), edid).unwrap();
        };
        // A block of video modes comes first, whose bytes look like the one that is wanted.
        let edid = |curves| {
            [&[0; BLOCK][..], &[2, 3, 12, 0, 0x43, 0xe3, 6, 5, 0xe3, 6, curves, 1]].concat()
        };

        connect("card0-DP-9", &[]);
        assert!(!lacks(None), "nothing is known");
        connect("card0-eDP-1", &[0; BLOCK]);
        connect("card0-DP-1", &edid(0b0001));
        connect("card0-DP-2", &edid(0b0101)[..BLOCK + 9]);
        assert!(lacks(None));

        connect("card1-HDMI-A-1", &edid(0b1101));
        let names = [None, Some("unknown"), Some("HDMI-A-1"), Some("DP-1"), Some("eDP-1")];
        assert_eq!(names.map(lacks), [false, false, false, true, true]);
    }
}
