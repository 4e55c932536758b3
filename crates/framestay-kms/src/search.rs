//! Finding a card and a connector that have a screen.

use crate::properties::Object;
use crate::{Card, Error, Result, failed};
use drm::control::Device;
use drm::control::connector::{self, State};
use std::fs;
use std::path::{Path, PathBuf};

const NODES: &str = "/dev/dri";

/// Which screen is wanted. What is not named is the first that has a screen and that no other program holds.
#[derive(Clone, Debug, Default)]
pub struct OutputChoice {
    /// The card's device file.
    pub card: Option<PathBuf>,
    /// The connector's name, such as `HDMI-A-1`, in any case.
    pub connector: Option<String>,
}

/// What decides whether a connector is played on.
struct Socket {
    name: String,
    has_screen: bool,
    /// Whether the screen is a headset's.
    is_non_desktop: bool,
}

/// The card of the wanted screen, with us as its master, and the connector.
pub fn find(choice: &OutputChoice) -> Result<(Card, connector::Info)> {
    let paths = choice.card.clone().map_or_else(|| cards_in(Path::new(NODES)), |path| vec![path]);
    let mut reasons = Vec::new();
    for path in paths {
        match find_on(&path, choice.connector.as_deref()) {
            Ok(found) => return Ok(found),
            Err(reason) => reasons.push(reason.to_string()),
        }
    }
    Err(Error::Unavailable(match &reasons[..] {
        [] => format!(
            "there is no screen to play on: {NODES} has no card; load the GPU's kernel driver \
             (NVIDIA's needs nvidia-drm.modeset=1), and start a container with --device {NODES}"
        ),
        [reason] => format!("there is no screen to play on: {reason}"),
        _ => format!("there is no screen to play on:\n  {}", reasons.join("\n  ")),
    }))
}

/// The cards in a folder of device files, by their numbers.
fn cards_in(folder: &Path) -> Vec<PathBuf> {
    let numbered = |entry: fs::DirEntry| {
        let number: u32 = entry.file_name().to_str()?.strip_prefix("card")?.parse().ok()?;
        Some((number, entry.path()))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut cards: Vec<_> = entries.filter_map(numbered).collect();
    cards.sort();
    cards.into_iter().map(|(_, path)| path).collect()
}

fn find_on(path: &Path, name: Option<&str>) -> Result<(Card, connector::Info)> {
    let card = Card::open(path)?;
    let mastery = card.become_master();
    let resources = card.resource_handles().map_err(failed("listing the card's connectors"))?;

    let mut connectors = Vec::new();
    let mut sockets = Vec::new();
    for &handle in resources.connectors() {
        // Probing can make a screen flicker, so it is left out where another program shows something.
        let connector = card.get_connector(handle, mastery.is_ok());
        let connector = connector.map_err(failed("probing a connector"))?;
        sockets.push(Socket {
            name: connector.to_string(),
            has_screen: connector.state() != State::Disconnected && !connector.modes().is_empty(),
            is_non_desktop: Object::read(&card, handle)?.value("non-desktop") == Some(1),
        });
        connectors.push(connector);
    }

    let index = choose(&sockets, name)
        .map_err(|reason| Error::Unavailable(format!("{}: {reason}", path.display())))?;
    mastery?;
    Ok((card, connectors.swap_remove(index)))
}

/// The place of the connector with that name, or else of the first that has a screen.
fn choose(sockets: &[Socket], name: Option<&str>) -> std::result::Result<usize, String> {
    let is_wanted = |socket: &Socket| match name {
        Some(name) => socket.name.eq_ignore_ascii_case(name),
        None => !socket.is_non_desktop,
    };
    if let Some(index) = sockets.iter().position(|socket| socket.has_screen && is_wanted(socket)) {
        return Ok(index);
    }

    let describe = |socket: &Socket| match socket {
        Socket { has_screen: false, name, .. } => format!("{name} (nothing connected)"),
        Socket { is_non_desktop: true, name, .. } => format!("{name} (a headset)"),
        Socket { name, .. } => format!("{name} (connected)"),
    };
    let all = sockets.iter().map(describe).collect::<Vec<_>>().join(", ");
    Err(match name {
        _ if sockets.is_empty() => "it has no connectors".into(),
        Some(name) => format!("no screen is connected to {name}; the connectors are {all}"),
        None => format!("no screen is connected; plug one in and switch it on: {all}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sockets() -> [Socket; 4] {
        let socket = |name: &str, has_screen, is_non_desktop| Socket {
            name: name.into(),
            has_screen,
            is_non_desktop,
        };
        [
            socket("DP-1", false, false),
            socket("DP-2", true, true),
            socket("HDMI-A-1", true, false),
            socket("HDMI-A-2", true, false),
        ]
    }

    #[test]
    fn the_first_monitor_is_taken_and_a_headset_only_by_its_name() {
        let chosen = [None, Some("hdmi-a-2"), Some("DP-2")].map(|name| choose(&sockets(), name));
        assert_eq!(chosen, [Ok(2), Ok(3), Ok(1)]);
    }

    #[test]
    fn a_connector_with_no_screen_is_refused_with_a_list_of_all() {
        let reason = choose(&sockets(), Some("DP-1")).unwrap_err();
        assert!(
            reason.contains("DP-1 (nothing connected), DP-2 (a headset), HDMI-A-1 (connected)")
        );
        assert!(choose(&sockets()[..2], None).unwrap_err().contains("plug one in"));
    }

    #[test]
    fn a_file_that_is_no_card_is_named_in_the_error() {
        let choice = OutputChoice { card: Some("/dev/null".into()), connector: None };
        let error = find(&choice).err().unwrap().to_string();
        assert!(error.contains("/dev/null: it is no card"), "{error}");
    }
}
