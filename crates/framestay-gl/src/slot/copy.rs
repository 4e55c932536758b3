//! The bottom rung: OpenGL's plainest transfers, from and to ordinary memory.

use super::Slot;
use crate::objects::Texels;
use crate::texels::{Packed, Room};
use crate::{Result, Texture};

pub struct PlainCopy(Vec<u8>);

impl PlainCopy {
    pub fn new(like: &Texture) -> Self {
        Self(vec![0; like.layout.bytes()])
    }
}

impl Slot for PlainCopy {
    fn write(&mut self, texture: &Texture, fill: &mut dyn FnMut(Room) -> Result<()>) -> Result<()> {
        fill(Room::Bytes(&mut self.0))?;
        texture.upload(Texels::Host(&self.0))
    }

    fn start_reading(&mut self, texture: &Texture) -> Result<()> {
        texture.download(Texels::Host(&mut self.0))
    }

    fn finish_reading(&mut self, take: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()> {
        take(Packed::Bytes(&self.0))
    }
}
