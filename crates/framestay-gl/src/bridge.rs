//! The ladder: it takes the first rung that proves itself, and steps down from one that fails.

use crate::proof::prove;
use crate::slot::{self, GlBridge, Kernels, Slot};
use crate::state::SavedState;
use crate::texels::Converter;
use crate::{Context, Picture, Result, Target, Texture, error};
use framestay_core::traffic::Traffic;
use framestay_gpu::{Direction, Gpu};
use std::collections::VecDeque;

/// OpenGL works on one slot while the kernels work on the other.
const SLOTS: usize = 2;

/// A rung that was passed over or given up.
#[derive(Clone, Debug)]
pub struct StepDown {
    /// The rung that is not used.
    pub from: GlBridge,
    /// Why it is not used.
    pub reason: String,
}

/// Passes pictures of one size one way, between one device and one context. All that it imports goes with it, so a lost
/// device needs only a new bridge.
pub struct TextureBridge {
    /// The slot that was used longest ago comes first.
    slots: VecDeque<Box<dyn Slot>>,
    context: Context,
    kernels: Option<Kernels>,
    converter: Converter,
    direction: Direction,
    rung: GlBridge,
    /// The rungs below that may still be tried.
    lower: VecDeque<GlBridge>,
    step_downs: Vec<StepDown>,
}

impl TextureBridge {
    /// Opens the best rung for textures `like` this one, or else the one that is `forced`. Pictures are with the
    /// `kernels`, or without those in system memory. They go `Out` to textures, or come `In` from them.
    pub fn open(
        context: &Context,
        kernels: Option<Kernels>,
        like: &Texture,
        direction: Direction,
        forced: Option<GlBridge>,
        traffic: &Traffic,
    ) -> Result<Self> {
        let _state = SavedState::take(context);
        let gpu = kernels.as_ref().map(|kernels| &kernels.gpu);
        let mut bridge = Self {
            slots: VecDeque::new(),
            context: context.clone(),
            converter: Converter::new(gpu, like.size, direction, traffic)?,
            kernels,
            direction,
            rung: GlBridge::Copy,
            lower: forced.map_or(GlBridge::ALL.to_vec(), |rung| vec![rung]).into(),
            step_downs: Vec::new(),
        };
        bridge.open_next(like).map(|()| bridge)
    }

    /// The rung that is in use.
    pub fn rung(&self) -> GlBridge {
        self.rung
    }

    /// The better rungs, each with why it is not used.
    pub fn step_downs(&self) -> &[StepDown] {
        &self.step_downs
    }

    /// The device that it was opened for.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.kernels.as_ref().map(|kernels| &kernels.gpu)
    }

    /// Has OpenGL put `picture` into `texture`, before any of the context's later commands.
    pub fn write(&mut self, picture: Picture, texture: &Texture) -> Result<()> {
        self.on_next_slot(texture, |slot, converter| {
            slot.write(texture, &mut |room| converter.pack(picture, room))
        })
    }

    /// Has OpenGL copy `texture`, after the context's earlier commands. [`finish_reading`](Self::finish_reading) must
    /// follow before the next.
    pub fn start_reading(&mut self, texture: &Texture) -> Result<()> {
        self.on_next_slot(texture, |slot, _| slot.start_reading(texture))
    }

    /// Puts the picture of the last [`start_reading`](Self::start_reading) into `target`. The texture must still have it,
    /// for a lower rung to read.
    pub fn finish_reading(&mut self, texture: &Texture, mut target: Target) -> Result<()> {
        let _state = SavedState::take(&self.context);
        loop {
            let slot = self.slots.back_mut().ok_or_else(|| error("no rung is left"))?;
            let Err(failure) =
                slot.finish_reading(&mut |packed| self.converter.unpack(packed, &mut target))
            else {
                return Ok(());
            };
            self.step_down(&failure, texture)?;
            self.start_reading(texture)?;
        }
    }

    fn on_next_slot(
        &mut self,
        like: &Texture,
        mut work: impl FnMut(&mut dyn Slot, &mut Converter) -> Result<()>,
    ) -> Result<()> {
        let _state = SavedState::take(&self.context);
        loop {
            let mut slot = self.slots.pop_front().ok_or_else(|| error("no rung is left"))?;
            let outcome = work(&mut *slot, &mut self.converter);
            self.slots.push_back(slot);
            let Err(failure) = outcome else { return Ok(()) };
            self.step_down(&failure, like)?;
        }
    }

    /// Gives up the rung, unless it is the device that has failed.
    fn step_down(&mut self, failure: &framestay_gpu::Error, like: &Texture) -> Result<()> {
        if self.gpu().is_some_and(Gpu::is_lost) {
            return Err(error(failure.to_string()));
        }
        self.step_downs.push(StepDown { from: self.rung, reason: failure.to_string() });
        self.open_next(like)
    }

    fn open_next(&mut self, like: &Texture) -> Result<()> {
        self.slots.clear();
        let scratch = Texture::new(&self.context, like.size)?;
        while let Some(rung) = self.lower.pop_front() {
            // An error of the rung above is none of this one's.
            self.context.take_error();
            match self.proven_slots(rung, &scratch) {
                Ok(slots) => {
                    self.slots = slots;
                    self.rung = rung;
                    return Ok(());
                }
                Err(failure) => {
                    self.step_downs.push(StepDown { from: rung, reason: failure.to_string() })
                }
            }
        }
        let lines =
            self.step_downs.iter().map(|StepDown { from, reason }| format!("\n  {from}: {reason}"));
        Err(error(format!("no bridge reaches OpenGL:{}", lines.collect::<String>())))
    }

    fn proven_slots(&self, rung: GlBridge, scratch: &Texture) -> Result<VecDeque<Box<dyn Slot>>> {
        let open =
            || slot::open(rung, &self.context, self.kernels.as_ref(), scratch, self.direction);
        let mut slots: VecDeque<_> =
            std::iter::repeat_with(open).take(SLOTS).collect::<Result<_>>()?;
        // The texture may still have the pattern of the rung above.
        prove(&mut *slots[0], scratch, self.direction, rung as u32).map(|()| slots)
    }
}
