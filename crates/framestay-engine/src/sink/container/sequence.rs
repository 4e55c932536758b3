//! An image sequence. Each packet is a whole picture file.

use super::{ContainerWriter, OutputFile, Track, Written};
use crate::runtime::Worker;
use framestay_av::Packet;
use framestay_core::numbered::NumberedName;

pub struct SequenceWriter {
    names: NumberedName,
    next: u64,
}

impl SequenceWriter {
    pub fn open(file: &OutputFile) -> Written<Self> {
        let first = file.path.join(file.name.file_name().unwrap_or_default());
        let names = NumberedName::of(&first).ok_or("its name has no number to count on from")?;
        Ok(Self { next: names.number.into(), names })
    }
}

impl ContainerWriter for SequenceWriter {
    fn write(&mut self, _: Track, packet: Packet) -> Written {
        std::fs::write(self.names.with(self.next), packet.data())?;
        self.next += 1;
        Ok(())
    }

    fn finish(self: Box<Self>, _: &Worker) -> Written {
        Ok(())
    }
}
