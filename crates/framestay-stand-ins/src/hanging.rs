//! Codecs that stop answering.

use framestay_av::{self as av, Coder, Frame, Packet};

/// Counts a codec's calls down to the one that never returns, if there is one.
pub struct Countdown(pub Option<usize>);

impl Countdown {
    pub fn call(&mut self) {
        while self.0 == Some(0) {
            std::thread::park();
        }
        self.0 = self.0.map(|calls| calls - 1);
    }
}

pub struct HangingCoder(pub Box<dyn Coder>, pub Countdown);

impl Coder for HangingCoder {
    fn send(&mut self, frame: Option<&Frame>) -> av::Result<()> {
        self.1.call();
        self.0.send(frame)
    }

    fn receive(&mut self) -> av::Result<Option<Packet>> {
        self.0.receive()
    }
}
