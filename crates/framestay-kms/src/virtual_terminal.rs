//! The virtual terminal that we were started on, which asks before the user switches to another.
//!
//! It is left in text mode. The kernel's console does not touch a card that has a master, and a terminal in graphics
//! mode would stay frozen if every process of ours were killed.

use std::ffi::{c_int, c_short, c_uint, c_ushort};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// The requests of `linux/vt.h`.
const VT_SETMODE: libc::Ioctl = 0x5602;
const VT_GETSTATE: libc::Ioctl = 0x5603;
const VT_RELDISP: libc::Ioctl = 0x5605;

/// Who decides on a switch: the kernel, or the process.
const VT_AUTO: u8 = 0;
const VT_PROCESS: u8 = 1;

/// The device numbers of `/dev/tty1` to `/dev/tty63`.
const TTY_MAJOR: u32 = 4;
const LAST_VIRTUAL_TERMINAL: u32 = 63;

/// The signals by which the kernel asks for the screen, and tells that it is ours again.
pub const RELEASE_SIGNAL: c_int = libc::SIGUSR1;
pub const ACQUIRE_SIGNAL: c_int = libc::SIGUSR2;

/// `struct vt_mode`.
#[repr(C)]
struct VtMode {
    mode: u8,
    waitv: u8,
    relsig: c_short,
    acqsig: c_short,
    frsig: c_short,
}

/// `struct vt_stat`.
#[derive(Default)]
#[repr(C)]
struct VtStat {
    v_active: c_ushort,
    v_signal: c_ushort,
    v_state: c_ushort,
}

pub struct VirtualTerminal {
    file: File,
    /// 3 for `/dev/tty3`.
    pub number: u32,
}

impl VirtualTerminal {
    /// The controlling terminal, if that is a virtual one. Over SSH or a serial line it is not.
    pub fn controlling() -> Option<Self> {
        let file = File::open("/dev/tty").ok()?;
        let mut device: c_uint = 0;
        // SAFETY: the request writes one unsigned int.
        checked(unsafe { libc::ioctl(file.as_raw_fd(), libc::TIOCGDEV, &mut device) }).ok()?;
        let number = libc::minor(device.into());
        let is_virtual = libc::major(device.into()) == TTY_MAJOR && number <= LAST_VIRTUAL_TERMINAL;
        is_virtual.then_some(Self { file, number })
    }

    /// Whether this is the terminal that the screen and the keyboard belong to now.
    pub fn is_in_front(&self) -> bool {
        let mut state = VtStat::default();
        // SAFETY: the request writes one `struct vt_stat`.
        let asked = checked(unsafe { libc::ioctl(self.file.as_raw_fd(), VT_GETSTATE, &mut state) });
        asked.is_ok() && u32::from(state.v_active) == self.number
    }

    /// Has the kernel send [`RELEASE_SIGNAL`] and wait for [`allow_switch`](Self::allow_switch) before each switch away.
    pub fn ask_before_switching(&self) -> io::Result<()> {
        self.set_mode(VT_PROCESS)
    }

    /// Lets the switch that the kernel has asked for go ahead. It is over when this returns.
    pub fn allow_switch(&self) {
        // SAFETY: the request takes a plain number. It fails, and does nothing, if no switch was asked for.
        unsafe { libc::ioctl(self.file.as_raw_fd(), VT_RELDISP, 1_usize) };
    }

    /// Leaves switching to the kernel again. The child of a fork may call this.
    pub fn restore(&self) {
        _ = self.set_mode(VT_AUTO);
    }

    fn set_mode(&self, mode: u8) -> io::Result<()> {
        let relsig = RELEASE_SIGNAL as c_short;
        let acqsig = ACQUIRE_SIGNAL as c_short;
        let mode = VtMode { mode, waitv: 0, relsig, acqsig, frsig: 0 };
        // SAFETY: the request reads one `struct vt_mode`.
        checked(unsafe { libc::ioctl(self.file.as_raw_fd(), VT_SETMODE, &mode) })
    }
}

fn checked(returned: c_int) -> io::Result<()> {
    if returned < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
