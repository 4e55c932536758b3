//! The GPUs that Linux lists in sysfs, which costs no driver start-up. Elsewhere it finds none.

use super::Card;
use framestay_core::plan::{GpuKind, Vendor};
use std::fs;
use std::path::Path;

/// Intel's integrated GPU always sits here.
const INTEL_INTEGRATED: &str = "0000:00:02.0";

/// Completes `cards` from `class`, which is /sys/class/drm, and adds those that no graphics API saw.
pub(super) fn add(cards: &mut Vec<Card>, class: &Path, nodes: &Path) {
    let mut names: Vec<_> = fs::read_dir(class)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
        .collect();
    names.sort();

    // A container sees all of the host's sysfs, but only the nodes that it was given.
    let render_nodes = names.iter().filter(|name| {
        name.as_encoded_bytes().starts_with(b"renderD") && nodes.join(name).exists()
    });
    for name in render_nodes {
        let device = class.join(name).join("device");
        let Some((pci_address, vendor)) = identify(&device) else { continue };

        let index =
            cards.iter().position(|card| card.pci_address == pci_address).unwrap_or_else(|| {
                let kind = if pci_address == INTEL_INTEGRATED {
                    GpuKind::Integrated
                } else {
                    GpuKind::Discrete
                };
                cards.push(Card::new(
                    format!("{vendor} GPU at {pci_address}"),
                    vendor,
                    kind,
                    pci_address,
                ));
                cards.len() - 1
            });
        cards[index].render_node = Some(nodes.join(name));
        cards[index].facts.drives_display = drives_display(&device);
    }
}

impl Card {
    /// Whether a DRM `node`, such as `/dev/dri/card1`, is one of this GPU's.
    pub fn has_drm_node(&self, node: &Path) -> bool {
        self.has_drm_node_in(Path::new("/sys/class/drm"), node)
    }

    fn has_drm_node_in(&self, class: &Path, node: &Path) -> bool {
        let device = |node: &Path| identify(&class.join(node.file_name()?).join("device"));
        device(node).is_some_and(|(pci_address, _)| pci_address == self.pci_address)
    }
}

fn identify(device: &Path) -> Option<(String, Vendor)> {
    let description = fs::read_to_string(device.join("uevent")).ok()?;
    let field = |key| description.lines().find_map(|line| line.strip_prefix(key));
    let vendor = u32::from_str_radix(field("PCI_ID=")?.split_once(':')?.0, 16).ok()?;
    Some((field("PCI_SLOT_NAME=")?.to_lowercase(), Vendor::from_pci(vendor)))
}

/// Whether any connector, as in `drm/card0/card0-HDMI-A-1`, has a monitor.
fn drives_display(device: &Path) -> bool {
    let children = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let connected = |connector: &Path| {
        fs::read_to_string(connector.join("status"))
            .is_ok_and(|status| status.trim() == "connected")
    };
    children(&device.join("drm")).any(|card| children(&card).any(|connector| connected(&connector)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(path: &Path, text: &str) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[test]
    fn a_laptops_gpus_are_found_and_joined_with_their_adapters() {
        let root = tempfile::tempdir().unwrap();
        let class = root.path().join("class");
        let nodes = root.path().join("dri");
        for (node, id, slot) in [
            ("renderD128", "8086", "0000:00:02.0"),
            ("renderD129", "1002", "0000:0A:00.0"),
            ("renderD130", "10DE", "0000:0b:00.0"),
        ] {
            write(
                &class.join(node).join("device/uevent"),
                &format!("DRIVER=x\nPCI_ID={id}:1234\nPCI_SLOT_NAME={slot}\n"),
            );
        }
        write(&class.join("renderD128/device/drm/card0/card0-eDP-1/status"), "connected\n");
        write(&class.join("renderD129/device/drm/card1/card1-DP-1/status"), "disconnected\n");
        write(&nodes.join("renderD128"), "");
        write(&nodes.join("renderD129"), "");

        let mut cards =
            vec![Card::new("Radeon".into(), Vendor::Amd, GpuKind::Discrete, "0000:0a:00.0".into())];
        add(&mut cards, &class, &nodes);

        let found: Vec<_> = cards
            .iter()
            .map(|card| (card.facts.name.as_str(), card.facts.kind, card.facts.drives_display))
            .collect();
        assert_eq!(
            found,
            [
                ("Radeon", GpuKind::Discrete, false),
                ("Intel GPU at 0000:00:02.0", GpuKind::Integrated, true)
            ]
        );
        assert_eq!(cards[0].render_node, Some(nodes.join("renderD129")));
        assert!(cards[0].has_drm_node_in(&class, &nodes.join("renderD129")));
        assert!(!cards[1].has_drm_node_in(&class, &nodes.join("renderD129")));
        assert!(cards[1].facts.kernels.as_ref().unwrap_err().contains("mesa-vulkan-drivers"));
    }
}
