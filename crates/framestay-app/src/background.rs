//! Work that the window's thread must not wait for.

use crossbeam_channel::{Receiver, bounded};
use std::thread;

/// A result that another thread is working out. The window is drawn again when it is there.
pub struct Background<T: Send + 'static>(Option<Receiver<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn start(context: &egui::Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (background, deliver) = Self::awaited(context);
        thread::spawn(move || deliver(work()));
        background
    }

    /// A result that is still to come, and the function by which another thread hands it over.
    pub fn awaited(context: &egui::Context) -> (Self, impl FnOnce(T) + Send + use<T>) {
        let (sender, receiver) = bounded(1);
        let context = context.clone();
        let deliver = move |result| {
            _ = sender.send(result);
            context.request_repaint();
        };
        (Self(Some(receiver)), deliver)
    }

    /// The result, once.
    pub fn take(&mut self) -> Option<T> {
        let result = self.0.as_ref()?.try_recv().ok()?;
        self.0 = None;
        Some(result)
    }

    /// Whether there is a result that has not been taken, or will be one.
    pub fn is_pending(&self) -> bool {
        self.0.is_some()
    }
}

/// By default no result is awaited.
impl<T: Send + 'static> Default for Background<T> {
    fn default() -> Self {
        Self(None)
    }
}

/// A result that nobody has taken may be slow to drop.
impl<T: Send + 'static> Drop for Background<T> {
    fn drop(&mut self) {
        drop_elsewhere(self.0.take());
    }
}

/// Drops the `value`, if there is one, on a thread of its own.
pub fn drop_elsewhere(value: Option<impl Send + 'static>) {
    if let Some(value) = value {
        thread::spawn(move || drop(value));
    }
}
