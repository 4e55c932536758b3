//! The GPU that a player draws with.

use crate::Settings;
use framestay::{Error, ErrorKind, Hwaccel, Result};
use framestay_core::plan::{Failure, GpuKind};
use framestay_engine::context::{Hardware, MachineSurvey, MemoryKind, OpenContext, blame};
use framestay_engine::sink::Consumer;
use framestay_gpu::{Card, Gpu, Identity, Priority, Scope};

/// The machine, as all of a player's feeds see it.
#[derive(Clone)]
pub struct Screen {
    /// Pictures arrive in its memory.
    pub gpu: Gpu,
    cards: Vec<Card>,
    index: usize,
}

impl Screen {
    /// Opens the best GPU that `can_draw` where it is wanted, which may be a software adapter.
    pub fn open(settings: &Settings, can_draw: impl Fn(&Card) -> bool) -> Result<Self> {
        Self::open_beside(None, settings, can_draw)
    }

    /// As [`open`](Self::open). Given a `headset`'s device, it prefers that card, and a priority below the views'.
    pub(crate) fn open_beside(
        headset: Option<&Gpu>,
        settings: &Settings,
        can_draw: impl Fn(&Card) -> bool,
    ) -> Result<Self> {
        let priority = if headset.is_some() { Priority::Low } else { Priority::Normal };
        Self::open_at(priority, headset.and_then(Gpu::identity), settings, can_draw)
    }

    /// As [`open`](Self::open), at this `priority`, and on the `preferred` card if that can draw.
    pub(crate) fn open_at(
        priority: Priority,
        preferred: Option<Identity>,
        settings: &Settings,
        can_draw: impl Fn(&Card) -> bool,
    ) -> Result<Self> {
        let cuda =
            settings.hwaccel != Hwaccel::Off || settings.bridge.is_some() || settings.has_models();
        let mut cards = framestay_gpu::survey(Scope { cuda, kernels: true });

        // A discrete GPU shows its pictures on another's display by the driver's own way, which beats ours.
        let is_allowed = |index: &usize| settings.gpus.is_empty() || settings.gpus.contains(index);
        let index = (0..cards.len())
            .filter(|&index| cards[index].facts.kernels.is_ok() && can_draw(&cards[index]))
            .min_by_key(|index| {
                let facts = &cards[*index].facts;
                let is_other = preferred.is_some() && preferred != cards[*index].identity();
                (is_other, !is_allowed(index), facts.kind as u8, !facts.drives_display)
            });
        let unavailable = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Unavailable, format_args!("nothing can be drawn: {why}"))
        };
        let index = index.ok_or_else(|| {
            unavailable(&"no GPU or software adapter reaches the display; install a Vulkan driver, or see what \
                 `framestay devices` says of each GPU")
        })?;

        for (place, card) in cards.iter_mut().enumerate() {
            card.facts.drives_display = place == index;
        }
        let gpu = cards[index].shared_at(priority).map_err(|error| unavailable(&error))?;
        Ok(Self { gpu, cards, index })
    }

    /// The card that it is.
    pub fn card(&self) -> &Card {
        &self.cards[self.index]
    }

    /// Whether the CPU does its work.
    pub fn is_software(&self) -> bool {
        self.card().facts.kind == GpuKind::Software
    }
}

/// The machine that a screen has found, for jobs that must have the same.
pub(super) struct Surveyed(Vec<Card>);

impl From<&Screen> for Surveyed {
    fn from(screen: &Screen) -> Self {
        Self(screen.cards.clone())
    }
}

impl Hardware for Surveyed {
    fn survey(&self, _: Scope) -> MachineSurvey {
        MachineSurvey::of(self.0.clone())
    }
}

/// Has a pipeline bring its pictures to the screen's GPU.
pub(super) struct OnScreen;

impl Consumer for OnScreen {
    /// Memory that cannot be had is blamed on the filters, since others may need none.
    fn connect(&mut self, context: &OpenContext) -> Result<MemoryKind, Failure> {
        let index = context.route.screen.expect("the route leads to a screen");
        let gpu = match context.filter_gpu {
            Some(open) if open.index == index => open.gpu.clone(),
            _ => context.resources.cards[index].shared().map_err(blame(context.filter_part()))?,
        };
        Ok(MemoryKind::Gpu(gpu))
    }
}
