//! The order in which Direct3D's queues and the kernels take turns with a frame. One shared fence orders the queues,
//! and the host waits before the kernels' turn: their one queue would hold all other work back while it waited.

use crate::{Direction, Error, Result};

/// A queue that makes one of a frame's copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// Direct3D 11's immediate context, between the surface and the shared texture.
    Context,
    /// Direct3D 12's copy queue, between a texture and the shared buffer.
    Copy,
}

/// The calls that a frame's passage is made of. Those that name a queue only enqueue.
pub trait Calls {
    fn wait(&mut self, queue: Queue, value: u64) -> Result<()>;
    fn copy(&mut self, queue: Queue) -> Result<()>;
    fn signal(&mut self, queue: Queue, value: u64) -> Result<()>;
    /// Blocks until the fence has reached `value`. Any error but [`Error::Unfinished`] means that a device is lost, and
    /// so runs nothing any more.
    fn finish(&mut self, value: u64) -> Result<()>;
    /// Copies between the shared buffer and the frame's, to the end.
    fn run_kernel(&mut self) -> Result<()>;
}

#[derive(Default)]
pub struct Turns {
    /// The fence's last value. It rises only once its signal is enqueued, so nothing waits for one that never comes.
    value: u64,
    /// Whether work may be running that cannot be waited for. What that uses must then never be freed or used again.
    pub is_stuck: bool,
}

impl Turns {
    /// Passes a frame through the `queues`, which are listed from the surface's side. All work is over on return,
    /// unless it [is stuck](Self::is_stuck).
    pub fn pass(
        &mut self,
        calls: &mut impl Calls,
        queues: &[Queue],
        direction: Direction,
    ) -> Result<()> {
        if self.is_stuck {
            return Err(Error::Device("Direct3D has not finished an earlier copy".into()));
        }
        let passed = match direction {
            Direction::In => self.through(calls, queues.iter()).and_then(|()| self.kernel(calls)),
            Direction::Out => {
                self.kernel(calls).and_then(|()| self.through(calls, queues.iter().rev()))
            }
        };
        match passed {
            Err(error) if self.is_stuck => Err(Error::Unfinished(error.to_string())),
            passed => passed,
        }
    }

    fn kernel(&mut self, calls: &mut impl Calls) -> Result<()> {
        calls.run_kernel().inspect_err(|_| self.is_stuck = true)
    }

    fn through<'a>(
        &mut self,
        calls: &mut impl Calls,
        mut queues: impl Iterator<Item = &'a Queue>,
    ) -> Result<()> {
        let enqueued = queues.try_for_each(|&queue| self.take_turn(calls, queue));
        let finished = calls.finish(self.value);
        // While anything of a lost device is kept, Direct3D 12 opens no new one on that adapter.
        if let Err(error) = &finished {
            self.is_stuck = matches!(error, Error::Unfinished(_));
        }
        enqueued.and(finished)
    }

    fn take_turn(&mut self, calls: &mut impl Calls, queue: Queue) -> Result<()> {
        calls.wait(queue, self.value)?;
        // Part of a failed copy may be enqueued, so it is signalled all the same.
        let copied = calls.copy(queue);
        calls.signal(queue, self.value + 1).inspect_err(|_| self.is_stuck = true)?;
        self.value += 1;
        copied
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::VecDeque;

    enum Command {
        Wait(u64),
        Copy,
        Signal(u64),
    }

    /// Queues that put off all work until the host waits, and then run the wrong one first if nothing holds it back.
    struct LazyGpu {
        direction: Direction,
        queues: [VecDeque<Command>; 2],
        fence: u64,
        /// The number of the frame in the surface, the shared texture, the shared buffer and the frame's buffer.
        places: [u32; 4],
        calls_until_failure: Option<usize>,
        is_lost: bool,
    }

    impl LazyGpu {
        fn new(direction: Direction, calls_until_failure: Option<usize>) -> Self {
            Self {
                direction,
                queues: Default::default(),
                fence: 0,
                places: [0; 4],
                calls_until_failure,
                is_lost: false,
            }
        }

        fn call(&mut self) -> Result<()> {
            let fails = self.calls_until_failure == Some(0);
            self.calls_until_failure =
                self.calls_until_failure.and_then(|calls| calls.checked_sub(1));
            if fails { Err(Error::Device("injected".into())) } else { Ok(()) }
        }

        fn enqueue(&mut self, queue: Queue, command: Command) -> Result<()> {
            self.call().map(|()| self.queues[queue as usize].push_back(command))
        }

        fn move_across(&mut self, leg: usize) {
            match self.direction {
                Direction::In => self.places[leg + 1] = self.places[leg],
                Direction::Out => self.places[leg] = self.places[leg + 1],
            }
        }

        fn step(&mut self, queue: usize) -> bool {
            match self.queues[queue].front() {
                Some(&Command::Wait(value)) if value <= self.fence => {}
                Some(Command::Copy) => self.move_across(queue),
                Some(&Command::Signal(value)) => self.fence = value,
                _ => return false,
            }
            self.queues[queue].pop_front().is_some()
        }

        fn has_copies(&self) -> bool {
            self.queues.iter().flatten().any(|command| matches!(command, Command::Copy))
        }
    }

    impl Calls for LazyGpu {
        fn wait(&mut self, queue: Queue, value: u64) -> Result<()> {
            self.enqueue(queue, Command::Wait(value))
        }

        fn copy(&mut self, queue: Queue) -> Result<()> {
            self.enqueue(queue, Command::Copy)
        }

        fn signal(&mut self, queue: Queue, value: u64) -> Result<()> {
            self.enqueue(queue, Command::Signal(value))
        }

        fn finish(&mut self, value: u64) -> Result<()> {
            if self.is_lost {
                self.queues = Default::default();
                return Err(Error::Device("lost".into()));
            }
            self.call().map_err(|error| Error::Unfinished(error.to_string()))?;
            let [later, earlier] = if self.direction == Direction::In { [1, 0] } else { [0, 1] };
            while self.fence < value {
                assert!(
                    self.step(later) || self.step(earlier),
                    "it waits for a signal that never comes"
                );
            }
            Ok(())
        }

        fn run_kernel(&mut self) -> Result<()> {
            self.call().map(|()| self.move_across(2))
        }
    }

    const BOTH: &[Queue] = &[Queue::Context, Queue::Copy];

    #[test]
    fn each_frame_arrives_however_late_the_queues_run() {
        for (queues, surface) in [(BOTH, 0), (&BOTH[1..], 1)] {
            for (direction, from, to) in [(Direction::In, surface, 3), (Direction::Out, 3, surface)]
            {
                let mut gpu = LazyGpu::new(direction, None);
                let mut turns = Turns::default();
                for frame in 1..5 {
                    gpu.places[from] = frame;
                    turns.pass(&mut gpu, queues, direction).unwrap();
                    assert_eq!(gpu.places[to], frame);
                    assert!(!gpu.has_copies());
                }
            }
        }
    }

    #[test]
    fn nothing_of_a_lost_device_is_kept() {
        for failing_call in [None, Some(2)] {
            let mut gpu = LazyGpu { is_lost: true, ..LazyGpu::new(Direction::In, failing_call) };
            let mut turns = Turns::default();
            assert!(matches!(turns.pass(&mut gpu, BOTH, Direction::In), Err(Error::Device(_))));
            assert!(!turns.is_stuck);
        }
    }

    #[test]
    fn after_any_failure_no_copy_is_left_running_or_else_nothing_is_used_again() {
        for direction in [Direction::In, Direction::Out] {
            for call in 0..8 {
                let mut gpu = LazyGpu::new(direction, Some(call));
                let mut turns = Turns::default();
                let error = turns.pass(&mut gpu, BOTH, direction).unwrap_err();
                assert_eq!(matches!(error, Error::Unfinished(_)), turns.is_stuck);
                assert!(turns.is_stuck || !gpu.has_copies(), "{direction:?} {call}");
                assert_eq!(turns.pass(&mut gpu, BOTH, direction).is_err(), turns.is_stuck);
            }
        }
    }
}
