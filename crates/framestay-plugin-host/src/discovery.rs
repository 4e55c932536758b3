//! The places that plug-ins come from. None depends on the working folder or on where a video is.

use crate::Plugin;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

/// The variable that lists further folders, as `PATH` does.
pub const PATH_VARIABLE: &str = "FRAMESTAY_PLUGIN_PATH";

/// A manifest or a folder, and what came of it.
pub struct Found {
    /// The manifest, or a folder that cannot be used.
    pub path: PathBuf,
    /// The plug-in, or why it is refused.
    pub plugin: Result<Plugin, String>,
    /// Whether an earlier plug-in has its name, as a user's own version of one that is installed does.
    pub is_hidden: bool,
}

/// All that the folders hold, in the order of their precedence.
pub struct Installed(pub Vec<Found>);

impl Installed {
    /// The plug-ins whose manifests are sound, and which no other hides.
    pub fn plugins(&self) -> impl Iterator<Item = &Plugin> {
        self.0
            .iter()
            .filter(|found| !found.is_hidden)
            .filter_map(|found| found.plugin.as_ref().ok())
    }

    fn add_folder(&mut self, folder: &Path) {
        if !folder.is_absolute() {
            let reason = "a folder of plug-ins must be named by its full path".into();
            return self.0.push(Found {
                path: folder.to_owned(),
                plugin: Err(reason),
                is_hidden: false,
            });
        }
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        // macOS leaves a hidden twin of each file on other systems' disks.
        let visible = files.filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."));
        let is_manifest = |path: &PathBuf| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        };
        let mut manifests: Vec<_> = visible.map(|file| file.path()).filter(is_manifest).collect();
        manifests.sort();

        for path in manifests {
            let plugin = Plugin::described_by(&path);
            let is_hidden =
                plugin.as_ref().is_ok_and(|new| self.plugins().any(|known| known.name == new.name));
            self.0.push(Found { path, plugin, is_hidden });
        }
    }
}

/// The process's plug-ins. Their manifests are read when this is first called, and no library is loaded.
pub fn installed() -> &'static Installed {
    static INSTALLED: OnceLock<Installed> = OnceLock::new();
    INSTALLED.get_or_init(|| {
        let mut installed = Installed(Vec::new());
        for folder in folders() {
            installed.add_folder(&folder);
        }
        installed
    })
}

/// The folders of the variable, the user's own and the installation's. Of plug-ins with one name, the first counts.
pub fn folders() -> Vec<PathBuf> {
    let listed = env::var_os(PATH_VARIABLE).unwrap_or_default();
    // An empty entry stands for the working folder in other such lists, and for nothing here.
    let listed = env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty());
    let own = dirs::data_dir().map(|data| data.join("framestay").join("plugins"));
    listed.chain(own).chain(of_installation()).collect()
}

fn of_installation() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    if cfg!(windows) {
        return Some(program.parent()?.join(r"lib\framestay\plugins"));
    }
    // A link to the program may be anywhere.
    let program = program.canonicalize().ok()?;
    // Above a folder of another name is no installation, and perhaps a folder that anyone can write to.
    let programs = program.parent().filter(|folder| folder.ends_with("bin"))?;
    Some(programs.parent()?.join("lib/framestay/plugins"))
}
