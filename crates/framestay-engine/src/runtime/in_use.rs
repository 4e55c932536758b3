//! Files that another program keeps to itself, as only Windows lets it.

use std::path::Path;

/// What is to be done with a file.
#[derive(Clone, Copy)]
pub enum Access {
    Reading,
    Replacing,
}

/// Says so if another program keeps a file from this `access`.
#[cfg(windows)]
pub fn check_not_in_use(path: &Path, access: Access) -> Result<(), &'static str> {
    use std::os::windows::fs::OpenOptionsExt;

    const GENERIC_READ: u32 = 1 << 31;
    const DELETE: u32 = 1 << 16;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    let rights = match access {
        Access::Reading => GENERIC_READ,
        Access::Replacing => DELETE,
    };
    let is_in_use = path.is_file()
        && std::fs::File::options()
            .access_mode(rights)
            .open(path)
            .is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION));
    if is_in_use { Err("another program has it open; close it there") } else { Ok(()) }
}

#[cfg(not(windows))]
pub fn check_not_in_use(_: &Path, _: Access) -> Result<(), &'static str> {
    Ok(())
}
