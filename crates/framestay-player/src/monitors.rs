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

/// The tag of the block of DisplayID that holds CTA-861's.
const CTA_IN_DISPLAY_ID: u8 = 0x81;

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
    // DisplayID has ways of its own to say so, which are not read.
    extension.first() == Some(&DISPLAY_ID) || has_bit(extension, HDR_METADATA, PQ)
}

/// Whether a monitor says that it takes PQ as BT.2020 RGB. With no compositor in between, nothing less will do.
#[cfg(any(target_os = "linux", test))]
pub fn takes_hdr10(edid: &[u8]) -> bool {
    /// CTA-861's colorimetry block: its extended tag, and its bit for BT.2020 RGB.
    const COLORIMETRY: u8 = 5;
    const BT2020_RGB: u8 = 1 << 7;
    let says = |tag, bit| edid.chunks(BLOCK).skip(1).any(|extension| has_bit(extension, tag, bit));
    says(HDR_METADATA, PQ) && says(COLORIMETRY, BT2020_RGB)
}

/// Whether an extension has CTA-861's data block of this extended `tag`, with that `bit` set in its first byte.
fn has_bit(extension: &[u8], tag: u8, bit: u8) -> bool {
    let mut blocks = cta_data_blocks(extension).unwrap_or_default();
    while let Some((head, rest)) = blocks.split_first()
        && let Some((body, rest)) = rest.split_at_checked((head & 0x1f).into())
    {
        if let (EXTENDED, &[found, bits, ..]) = (head >> 5, body)
            && found == tag
        {
            return bits & bit != 0;
        }
        blocks = rest;
    }
    false
}

/// The data blocks of a CTA-861 extension, or those that a DisplayID one carries, as laptops' panels have it.
fn cta_data_blocks(extension: &[u8]) -> Option<&[u8]> {
    let mut blocks = match *extension {
        [CTA, _, end, ..] => return extension.get(4..end.into()),
        [DISPLAY_ID, _, length, ..] => extension.get(5..5 + usize::from(length))?,
        _ => return None,
    };
    while let [tag, _revision, length, rest @ ..] = blocks {
        let (body, rest) = rest.split_at_checked((*length).into())?;
        if *tag == CTA_IN_DISPLAY_ID {
            return Some(body);
        }
        blocks = rest;
    }
    None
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

    #[test]
    fn hdr10_needs_both_pq_and_bt2020_in_either_kind_of_extension() {
        let blocks = |curves, gamuts| [0xe3, 5, gamuts, 0, 0xe3, 6, curves, 1];
        let in_cta = |blocks: [u8; 8]| [&[0; BLOCK][..], &[CTA, 3, 12, 0], &blocks].concat();
        assert!(takes_hdr10(&in_cta(blocks(0b0101, 0xc0))));
        assert!(!takes_hdr10(&in_cta(blocks(0b1001, 0xc0))), "HLG alone");
        assert!(!takes_hdr10(&in_cta(blocks(0b0101, 0x40))), "BT.2020 only as YCbCr");

        // Another block comes before the one that is wanted.
        let start = [DISPLAY_ID, 0x20, 16, 0, 0, 0x20, 0, 2, 0x81, 0, 0x81, 0, 8];
        let panel = [&[0; BLOCK][..], &start, &blocks(0b0101, 0x80)].concat();
        assert!(takes_hdr10(&panel));
        assert!((0..panel.len()).all(|length| !takes_hdr10(&panel[..length])));
    }
}
