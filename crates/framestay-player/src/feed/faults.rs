//! A player's feed on parts that fail, and on a decoder that cannot keep up.

use super::tests::media_with;
use super::{Feed, Waker};
use crossbeam_channel::{Receiver, unbounded};
use framestay::{Result, Settings};
use framestay_engine::filter::Demand;
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use std::sync::Arc;
use std::time::Duration;

struct Screening {
    feed: Feed,
    wakeup: Receiver<()>,
    stand_ins: Arc<StandIns>,
    _folder: tempfile::TempDir,
}

impl Screening {
    fn new(script: Script) -> Self {
        Self::with(Settings::default(), script)
    }

    /// A video of 200 frames, with a keyframe each second.
    fn with(settings: Settings, script: Script) -> Self {
        let clip = "-f lavfi -i testsrc2=s=160x160:d=8 -x264-params keyint=25:scenecut=0 in.mp4";
        let (folder, media) = media_with(clip, &settings);
        let (ring, wakeup) = unbounded();
        let stand_ins = StandIns::new(script, &Device::default());
        let wake: Waker = Arc::new(move || _ = ring.send(()));
        let feed = Feed::open_on(stand_ins.backends(), media.needed_video().unwrap(), false, &wake)
            .unwrap();
        Self { feed, wakeup, stand_ins, _folder: folder }
    }

    /// The numbers of the frames from a second on. The clock leaps to `clock` once the first has come.
    fn frames(&mut self, second: u64, clock: Duration) -> Result<Vec<u128>> {
        self.feed.seek(second, Duration::from_secs(second));
        let mut frames = Vec::new();
        loop {
            match self.feed.take()?.map(|delivered| delivered.picture) {
                Some(Some(picture)) => {
                    frames.push(picture.time.as_millis() / 40);
                    self.feed.demand(Demand { clock, ..Demand::default() });
                }
                Some(None) => return Ok(frames),
                None => self.wakeup.recv_timeout(Duration::from_secs(120)).expect("the feed hangs"),
            }
        }
    }
}

#[test]
fn a_part_that_fails_gives_way_and_no_picture_is_lost_or_doubled() {
    for (script, expected) in [
        (Script::fault_at(StageId::Decode, 100, FaultKind::Error), "decoder nvdec -> software"),
        (Script::fault_at(StageId::BridgeIn, 30, FaultKind::Panic), "bridge semaphore -> cpu-wait"),
        (Script::fault_at(StageId::Filter, 20, FaultKind::Error), "filters gpu restarted"),
    ] {
        let mut screening = Screening::new(script);
        assert_eq!(screening.frames(5, Duration::ZERO).unwrap(), Vec::from_iter(125..200));
        let steps = screening.feed.status().fallbacks;
        assert_eq!(steps.iter().map(|step| &step.what).collect::<Vec<_>>(), [expected]);
    }
}

#[test]
fn with_nothing_left_to_give_way_to_it_says_what_failed() {
    let script = Script {
        spares_nothing: true,
        ..Script::fault_from(StageId::Decode, 40, FaultKind::Error)
    };
    let said = Screening::new(script).frames(0, Duration::ZERO).unwrap_err().to_string();
    assert!(said.contains("playing") && said.contains("injected"), "{said}");
}

#[test]
fn a_seek_opens_nothing_anew_and_decodes_from_its_own_keyframe() {
    let mut screening = Screening::new(Script::default());
    for second in [7, 6] {
        screening.frames(second, Duration::ZERO).unwrap();
    }
    let record = screening.stand_ins.record.lock();
    assert!(record.gpus.len() == 1 && record.decoded < 25 + 50 + 10, "{} packets", record.decoded);
}

#[test]
fn pictures_that_are_far_behind_the_clock_go_on_from_its_keyframe() {
    let mut screening = Screening::new(Script::default());
    let frames = screening.frames(0, Duration::from_millis(7500)).unwrap();
    assert!(
        frames.is_sorted_by(|a, b| a < b) && frames.ends_with(&Vec::from_iter(187..200)),
        "{frames:?}"
    );
    assert!(screening.stand_ins.record.lock().decoded < 100);
}

#[test]
fn a_clock_that_has_run_past_a_cut_still_gets_its_last_picture() {
    for (length, last) in [(4000, 99), (4500, 112)] {
        let mut settings = Settings::default();
        settings.duration = Some(Duration::from_millis(length));
        let frames = Screening::with(settings, Script::default()).frames(0, Duration::from_secs(7));
        assert_eq!(frames.unwrap().last(), Some(&last));
    }
}
