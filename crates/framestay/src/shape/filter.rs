//! A filter that needs its neighbours: each frame becomes the mean of those around it.

use crate::faults::scenes::{Made, Scene};
use crate::{Codec, Error, Report, Result, Settings};
use framestay_core::plan::{Failure, Request};
use framestay_engine::context::{MemoryKind, OpenContext, VideoInfo};
use framestay_engine::demux::Window;
use framestay_engine::filter::{Filter, FilterEntry, FilterStage, Models, Placement, RunStart};
use framestay_engine::pipeline::Backends;
use framestay_engine::runtime::StageId;
use framestay_interop::{Frame, HostPool, Memory};
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// The neighbours on each side. They are more than any built-in step needs.
const REACH: usize = 6;

struct Entry;

impl FilterEntry for Entry {
    fn placement(&self, video: &VideoInfo, _: Request) -> Option<Placement> {
        Some(Placement::Trunk(Window::of_frames(REACH, REACH, video.timing)))
    }

    fn step(&self, _: &Settings) -> Option<String> {
        Some("temporal mean".into())
    }

    fn open(
        &self,
        context: &OpenContext,
        _: &Models,
        _: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        Ok(Box::new(Mean {
            frames: VecDeque::new(),
            next: 0,
            outputs: HostPool::new(context.cancel_scope),
        }))
    }
}

struct Mean {
    frames: VecDeque<Frame>,
    /// The place among the frames of the one that is sent next.
    next: usize,
    outputs: HostPool,
}

impl Mean {
    fn send_next(&mut self, stage: &FilterStage) -> Result<()> {
        let sources: Vec<_> = self.frames.iter().map(|frame| frame.planes().unwrap()).collect();
        let info = self.frames[self.next].info;
        let mean = self.outputs.frame_with_planes(info.format, |planes| {
            for (index, plane) in planes.iter_mut().enumerate() {
                for (y, row) in plane.rows().enumerate() {
                    let rows: Vec<_> = sources.iter().map(|source| source[index].row(y)).collect();
                    for (x, sample) in row.iter_mut().enumerate() {
                        let sum: usize = rows.iter().map(|row| usize::from(row[x])).sum();
                        *sample = (sum / rows.len()) as u8;
                    }
                }
            }
        });

        if self.next < REACH {
            self.next += 1;
        } else {
            self.frames.pop_front();
        }
        stage.send(Frame::new(info, Memory::System(mean.map_err(Error::failed)?)))
    }
}

impl Filter for Mean {
    fn accepts(&self) -> MemoryKind {
        MemoryKind::SYSTEM
    }

    fn frames_held(&self) -> usize {
        2 * REACH
    }

    fn start(&mut self, _: &RunStart) {
        self.frames.clear();
        self.next = 0;
    }

    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        self.frames.push_back(frame);
        if self.frames.len() > self.next + REACH {
            self.send_next(stage)?;
        }
        Ok(())
    }

    fn finish(&mut self, stage: &FilterStage) -> Result<()> {
        while self.next < self.frames.len() {
            self.send_next(stage)?;
        }
        Ok(())
    }
}

fn scene() -> Scene {
    let mut settings = Settings::default();
    settings.codec = Some(Codec::Ffv1);
    let clip = "-f lavfi -i testsrc2=s=160x160:d=2.4,scroll=h=0.043 -g 5 -sc_threshold 0";
    Scene::made_with("in.mp4", clip, settings)
}

fn filtered(scene: &Scene, script: Script, device: &Device) -> (Report, Made) {
    let mut backends = StandIns::new(script, device).backends();
    backends.filters.push(Arc::new(Entry));
    scene.run(backends).unwrap()
}

#[test]
fn a_filter_that_needs_its_neighbours_gives_the_same_frames_however_the_job_is_cut() {
    let device = Device::default();
    let (_, plain) = scene().run(Backends::default()).unwrap();
    let (report, whole) = filtered(&scene(), Script::default(), &device);
    assert_eq!(report.picture, ["temporal mean"]);
    let mean_at = |frame: usize, place: usize| {
        let around = &plain.frames[frame - REACH..=frame + REACH];
        (around.iter().map(|(_, luma)| usize::from(luma[place])).sum::<usize>() / around.len())
            as u8
    };
    assert!(whole.frames[30].1 == Vec::from_iter((0..160 * 160).map(|place| mean_at(30, place))));

    let (report, in_segments) = filtered(&scene().in_lanes(2), Script::default(), &device);
    assert!(report.segments.total > 4 && in_segments == whole, "{report:?}");

    let (report, recovered) =
        filtered(&scene(), Script::fault_at(StageId::Filter, 30, FaultKind::Error), &device);
    assert!(report.fallbacks[0].frame > 0 && recovered == whole, "{report:?}");

    let mut scene = scene();
    scene.settings.start = Duration::from_secs(1);
    scene.settings.duration = Some(Duration::from_millis(400));
    let (_, trimmed) = filtered(&scene, Script::default(), &device);
    let pictures =
        |frames: &[(i64, Vec<u8>)]| frames.iter().map(|(_, luma)| luma.clone()).collect::<Vec<_>>();
    assert!(pictures(&trimmed.frames) == pictures(&whole.frames[25..35]));
}
