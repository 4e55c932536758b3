//! `framestay app` on a desktop of its own. Controls are found by what a screen reader calls them.

use crate::desktop::{Desktop, Process, wait_for};
use crate::folder::{Folder, succeed};
use crate::screen_reader::ScreenReader;
use std::os::unix::fs::PermissionsExt;

pub struct App {
    pub process: Option<Process>,
    pub reader: ScreenReader,
    pub desktop: Desktop,
}

impl App {
    /// Opens the window with these `files`.
    pub fn open(folder: Folder, files: &str) -> Self {
        let desktop = Desktop::new(folder);
        // With no portal on the bus, file dialogs are those of zenity. This one answers with a file's lines.
        desktop.folder.write("run/zenity", "#!/bin/sh\ncat run/answer\n");
        std::fs::set_permissions(
            desktop.folder.path("run/zenity"),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        let mut app = Self { process: None, reader: ScreenReader::start(&desktop), desktop };
        app.open_again(files);
        app
    }

    pub fn open_again(&mut self, files: &str) {
        self.process = Some(self.spawn(files));
        self.desktop.focus();
        self.see("Make smaller");
    }

    pub fn spawn(&self, files: &str) -> Process {
        let mut command = self.desktop.prepared(self.folder().framestay(&format!("app {files}")));
        let path =
            format!("{}:{}", self.folder().path("run").display(), std::env::var("PATH").unwrap());
        command
            .env("PATH", path)
            .env("DBUS_SESSION_BUS_ADDRESS", &self.reader.session_address)
            .env("NO_PROXY", "*");
        command.env("XDG_CONFIG_HOME", self.folder().path("config"));
        Process(command.spawn().unwrap())
    }

    pub fn folder(&self) -> &Folder {
        &self.desktop.folder
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().0.id()
    }

    /// The processes of its workers.
    pub fn workers(&self) -> Vec<String> {
        let found = self.folder().command("pgrep", &format!("-P {}", self.pid())).output().unwrap();
        String::from_utf8(found.stdout).unwrap().lines().map(String::from).collect()
    }

    pub fn quit(&mut self) {
        self.keys("ctrl+q");
        let mut process = self.process.take().unwrap();
        wait_for(true, || process.0.try_wait().unwrap().is_some());
        assert!(process.0.wait().unwrap().success());
    }

    /// Waits until the window says something that has this `text` in it, and returns all of that.
    #[track_caller]
    pub fn see(&self, text: &str) -> String {
        let mut found = String::new();
        wait_for(text.to_owned(), || {
            let names: Vec<_> = self.reader.nodes().into_iter().map(|node| node.name).collect();
            let Some(name) = names.iter().find(|name| name.contains(text)) else {
                return names.join(" | ");
            };
            found.clone_from(name);
            text.to_owned()
        });
        found
    }

    /// Waits for the control of this `name`. Of several it takes the last, which is the one in a list that is open.
    #[track_caller]
    pub fn area(&self, name: &str) -> [i32; 4] {
        let mut area = None;
        wait_for(name.to_owned(), || {
            let nodes = self.reader.nodes();
            let control = nodes.iter().rfind(|node| node.name == name && !node.is_label);
            // A list is laid out once unseen, so a place counts when it has stayed.
            let before =
                std::mem::replace(&mut area, control.and_then(|node| self.reader.area(node)));
            if area.is_some() && area == before {
                name.to_owned()
            } else {
                format!("{:?}", Vec::from_iter(nodes.iter().map(|node| &node.name)))
            }
        });
        area.unwrap()
    }

    #[track_caller]
    fn point_at(&self, name: &str) {
        let [left, top, width, height] = self.area(name);
        self.desktop.xdotool(&format!("mousemove {} {}", left + width / 2, top + height / 2));
    }

    #[track_caller]
    pub fn click(&self, name: &str) {
        self.point_at(name);
        self.desktop.xdotool("click 1");
    }

    /// Drags a handle to the right and down.
    #[track_caller]
    pub fn drag(&self, name: &str, [right, down]: [i32; 2]) {
        self.point_at(name);
        self.desktop
            .xdotool(&format!("mousedown 1 mousemove_relative -- {right} {down} mouseup 1"));
    }

    #[track_caller]
    pub fn choose(&self, setting: &str, answer: &str) {
        self.click(setting);
        self.click(answer);
    }

    pub fn keys(&self, keys: &str) {
        self.desktop.xdotool(&format!("key {keys}"));
    }

    /// Presses Tab until the control of this `name` has the keyboard.
    #[track_caller]
    pub fn tab_to(&self, name: &str) {
        let focused =
            || self.reader.nodes().into_iter().rfind(|node| node.has_focus).map(|node| node.name);
        for _ in 0..60 {
            let before = focused();
            if before.as_deref() == Some(name) {
                return;
            }
            self.keys("Tab");
            wait_for(true, || focused() != before);
        }
        panic!("Tab does not lead to {name}");
    }

    /// Makes the next file dialog answer with this file.
    pub fn answer_dialog(&self, name: &str) {
        self.folder().write("run/answer", self.folder().path(name).to_str().unwrap());
    }

    pub fn clipboard(&self) -> String {
        let mut paste =
            self.desktop.prepared(self.folder().command("xclip", "-selection clipboard -o"));
        String::from_utf8(paste.output().unwrap().stdout).unwrap()
    }

    /// Starts the jobs, and waits until the queue has so many that are `finished`.
    #[track_caller]
    pub fn run(&self, finished: usize) {
        self.see("About ");
        self.keys("ctrl+Return");
        self.see(&format!("{finished} finished"));
    }

    pub fn shell(&self, script: &str) {
        succeed(self.folder().command("bash", "-c").arg(script));
    }
}
