//! A process that cleans up after ours, if that ends without a chance to: by SIGKILL, a crash or `_exit`.

use rustix::process::{self, Pid, Signal, WaitOptions};
use std::io::{self, PipeReader, PipeWriter};
use std::mem::MaybeUninit;
use std::ptr;

/// The name that the child has in lists of processes, so that `pkill -9 framestay` spares it.
const NAME: &std::ffi::CStr = c"console-guard";

/// A child that waits for the end of this process. Dropping it dismisses the child, which has then done nothing.
pub struct Guardian {
    child: Pid,
    /// The kernel closes this however we end, which wakes the child.
    _lifeline: PipeWriter,
}

impl Guardian {
    /// Forks a child that runs `clean_up` once this process has gone.
    ///
    /// # Safety
    /// `clean_up` must be safe in a signal handler: another thread may have held any lock at the fork, the allocator's too.
    pub unsafe fn start(clean_up: impl FnOnce()) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        // SAFETY: the child makes only system calls, runs `clean_up`, and ends without running any destructor or handler.
        let child = unsafe {
            let child = libc::fork();
            if child == 0 {
                drop(writer);
                outlive_parent(&reader);
                clean_up();
                libc::_exit(0);
            }
            child
        };
        let child = Pid::from_raw(child.max(0)).ok_or_else(io::Error::last_os_error)?;
        Ok(Self { child, _lifeline: writer })
    }
}

/// Returns when the pipe's other end is closed, whatever signals the parent's job is sent.
fn outlive_parent(lifeline: &PipeReader) {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the set is filled before it is read, and the name is a C string.
    unsafe {
        libc::sigfillset(signals.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, signals.as_ptr(), ptr::null_mut());
        libc::prctl(libc::PR_SET_NAME, NAME.as_ptr());
    }
    // The child leaves the job but not the session, since only that may set its terminal.
    _ = process::setpgid(None, None);
    _ = rustix::io::retry_on_intr(|| rustix::io::read(lifeline, &mut [0]));
}

impl Drop for Guardian {
    fn drop(&mut self) {
        _ = process::kill_process(self.child, Signal::KILL);
        _ = rustix::io::retry_on_intr(|| process::waitpid(Some(self.child), WaitOptions::empty()));
    }
}
