//! Reading a window as a screen reader does, over AT-SPI on a bus of the test's own.

use crate::desktop::{Desktop, PATIENCE, Process, wait_for};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use zbus::Connection;
use zbus::export::serde::{Serialize, de::DeserializeOwned};
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};

/// A session's bus that starts no service by itself.
const BUS_CONFIG: &str = r#"<busconfig><type>session</type><listen>unix:dir=run</listen>
    <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";

/// The numbers of AT-SPI's roles and states.
const LABEL_ROLE: u32 = 29;
const FOCUSED: u32 = 1 << 12;
const FOCUSABLE: u32 = 1 << 11;

/// A process's name on the bus, and an object's path in it.
type Address = (String, OwnedObjectPath);

#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub is_label: bool,
    pub is_focusable: bool,
    pub has_focus: bool,
    address: Address,
}

pub struct ScreenReader {
    pub session_address: String,
    bus: Connection,
    _servers: [Process; 2],
}

fn connect(address: &str) -> Connection {
    let builder = zbus::connection::Builder::address(address).unwrap();
    pollster::block_on(builder.method_timeout(PATIENCE).build()).unwrap()
}

/// `None` if the object has gone.
fn call<T: DeserializeOwned + Type>(
    bus: &Connection,
    (process, path): &Address,
    (interface, method): (&str, &str),
    arguments: &(impl Serialize + DynamicType),
) -> Option<T> {
    let reply = bus.call_method(Some(process.as_str()), path, Some(interface), method, arguments);
    match pollster::block_on(reply) {
        Ok(reply) => reply.body().deserialize().ok(),
        Err(zbus::Error::InputOutput(error)) => {
            panic!("{process} does not answer {method}: {error}")
        }
        Err(_) => None,
    }
}

fn address(process: &str, path: &str) -> Address {
    (process.into(), path.try_into().unwrap())
}

impl ScreenReader {
    pub fn start(desktop: &Desktop) -> Self {
        let folder = &desktop.folder;
        folder.write(
            "run/bus.xml",
            BUS_CONFIG.replace("dir=run", &format!("dir={}", folder.path("run").display())),
        );
        let mut daemon = folder.command("dbus-daemon", "--config-file=run/bus.xml --print-address");
        let mut daemon =
            Process(daemon.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let session_address =
            BufReader::new(daemon.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();

        let launcher = folder.command(
            "/usr/libexec/at-spi-bus-launcher",
            "--launch-immediately --a11y=1 --screen-reader=1",
        );
        let mut launcher = desktop.prepared(launcher);
        launcher
            .env("DBUS_SESSION_BUS_ADDRESS", &session_address)
            .env("GSETTINGS_BACKEND", "memory");
        let launcher =
            Process(launcher.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());

        let session = connect(&session_address);
        let own_bus = || {
            call::<String>(
                &session,
                &address("org.a11y.Bus", "/org/a11y/bus"),
                ("org.a11y.Bus", "GetAddress"),
                &(),
            )
        };
        wait_for(true, || own_bus().is_some());
        Self { bus: connect(&own_bus().unwrap()), session_address, _servers: [launcher, daemon] }
    }

    /// All that every window says of itself, in order.
    pub fn nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.add_children(
            &address("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"),
            &mut nodes,
        );
        nodes
    }

    fn add_children(&self, parent: &Address, nodes: &mut Vec<Node>) {
        let children: Option<Vec<Address>> =
            call(&self.bus, parent, (ACCESSIBLE, "GetChildren"), &());
        for child in children.unwrap_or_default() {
            nodes.extend(self.node(&child));
            self.add_children(&child, nodes);
        }
    }

    fn node(&self, address: &Address) -> Option<Node> {
        let name: OwnedValue = call(
            &self.bus,
            address,
            ("org.freedesktop.DBus.Properties", "Get"),
            &(ACCESSIBLE, "Name"),
        )?;
        let role: u32 = call(&self.bus, address, (ACCESSIBLE, "GetRole"), &())?;
        let states: Vec<u32> = call(&self.bus, address, (ACCESSIBLE, "GetState"), &())?;
        Some(Node {
            name: name.try_into().ok()?,
            is_label: role == LABEL_ROLE,
            is_focusable: states[0] & FOCUSABLE != 0,
            has_focus: states[0] & FOCUSED != 0,
            address: address.clone(),
        })
    }

    /// The node's left, top, width and height in its window.
    pub fn area(&self, node: &Node) -> Option<[i32; 4]> {
        const IN_WINDOW: u32 = 1;
        let area: (i32, i32, i32, i32) =
            call(&self.bus, &node.address, ("org.a11y.atspi.Component", "GetExtents"), &IN_WINDOW)?;
        Some(area.into())
    }
}
