//! How many lanes and segments a job gets.

use crate::machines::*;
use crate::prores_decoder::master;
use framestay_core::plan::*;
use framestay_core::settings::*;
use framestay_core::size::Size;
use std::time::Duration;

const LOADS: [Load; 3] = [Load::Low, Load::Balanced, Load::Full];

/// The main job on a machine of sixteen cores, whose cards have seven decoders each.
struct Job {
    source: SourceInfo,
    machine: Machine,
    route: Route,
}

impl Job {
    fn new(cards: usize, sink: SinkKind, change: impl FnOnce(&mut Settings)) -> Self {
        Self::of(hdr_4k(), cards, sink, change)
    }

    /// A job that decodes this `codec` in software, and discards its frames.
    fn in_software(codec: &str) -> Self {
        let source = SourceInfo { codec: codec.into(), ..master() };
        Self::of(source, 1, SinkKind::Discard, |settings| {
            settings.decoder = Some(Decoder::Software)
        })
    }

    fn of(
        source: SourceInfo,
        cards: usize,
        sink: SinkKind,
        change: impl FnOnce(&mut Settings),
    ) -> Self {
        let card = Gpu { free_memory: Some(80 * GIB), ..nvidia() };
        let machine = Machine { cores: 16, ..linux(vec![card; cards]) };
        let route = try_plan(&source, &machine, &to_sdr_1080p(change), sink).unwrap().route;
        Self { source, machine, route }
    }

    fn with(cards: usize, encoder: Encoder) -> Self {
        Self::new(cards, MP4, |settings| settings.encoder = Some(encoder))
    }

    fn places(&self, load: Load, forced: Option<usize>) -> Vec<Option<usize>> {
        let hosts: Vec<_> =
            (0..self.machine.gpus.len()).map(|gpu| LaneDevice { gpu, engines: 7 }).collect();
        lanes(&self.source, &self.route, &self.machine, &hosts, load, forced)
    }

    fn counts(&self) -> [usize; 3] {
        LOADS.map(|load| self.places(load, None).len())
    }

    /// The cuts at 60 frames a second, in seconds.
    fn cuts(&self, seconds: u64, lanes: usize, forced: Option<f64>) -> Vec<f64> {
        let length = Duration::from_secs(seconds);
        let lead = Duration::from_secs(2);
        let pixels = self.source.format.size.area();
        let decoder_cores = decoder_cores(&self.source, &self.route);
        let extent = Extent { length, rate: 60.0, pixels, lead, decoder_cores };
        let cuts = extent.cuts(&self.route, lanes, forced.map(Duration::from_secs_f64));
        cuts.iter().map(Duration::as_secs_f64).collect()
    }
}

#[test]
fn lanes_follow_whatever_is_scarcest() {
    assert_eq!(Job::new(1, SinkKind::Discard, |_| ()).counts(), [1, 7, 11]);
    assert_eq!(Job::with(1, Encoder::Nvenc).counts(), [1, 3, 5]);
    assert_eq!(Job::with(1, Encoder::X264).counts(), [1, 4, 6]);
    assert_eq!(Job::with(2, Encoder::X265).counts(), [1, 2, 3]);

    let mut small = Job::new(1, SinkKind::Discard, |_| ());
    small.machine.gpus[0].free_memory = Some(6 * GIB);
    assert_eq!(small.counts(), [1, 2, 2]);
    small.machine.gpus[0].free_memory = Some(0);
    assert_eq!(small.counts(), [1, 1, 1]);
}

#[test]
fn without_a_gpu_a_lane_has_all_the_cores_that_it_can_keep_busy() {
    for (encoder, size, cores, counts) in [
        (Encoder::X264, "1080p", 1, [1, 1, 1]),
        (Encoder::X264, "1080p", 2, [1, 1, 2]),
        (Encoder::X264, "1080p", 16, [1, 1, 2]),
        (Encoder::X264, "1080p", 64, [1, 4, 6]),
        (Encoder::X264, "240p", 16, [1, 4, 6]),
        (Encoder::Libvpx, "1080p", 7, [1, 1, 2]),
        (Encoder::Libvpx, "1080p", 64, [1, 16, 24]),
    ] {
        let mut job = Job::new(0, MP4, |settings| {
            settings.encoder = Some(encoder);
            settings.size = size.parse().ok();
        });
        job.machine.cores = cores;
        assert_eq!(job.counts(), counts, "{encoder} at {size} on {cores} cores");
    }
}

#[test]
fn lanes_take_turns_among_the_cards_unless_the_load_is_low() {
    let mut job = Job::with(2, Encoder::Nvenc);
    assert_eq!(job.places(Load::Balanced, None), [0, 1, 0, 1, 0, 1].map(Some));
    assert_eq!(job.places(Load::Balanced, Some(3)), [0, 1, 0].map(Some));
    assert_eq!(job.places(Load::Low, None), [Some(0)]);

    job.machine.gpus[0].free_memory = Some(3 * GIB);
    assert_eq!(job.places(Load::Balanced, None), [0, 1, 1, 1].map(Some));
}

#[test]
fn svt_av1_never_runs_twice_at_once() {
    let job = Job::with(2, Encoder::SvtAv1);
    assert_eq!((job.counts(), job.places(Load::Full, Some(4)).len()), ([1, 1, 1], 1));
}

#[test]
fn the_queue_before_x264_is_shorter_for_larger_pictures() {
    let parameters = |width, height| {
        let mut options = Job::with(0, Encoder::X264).route.encoder.unwrap().options;
        EncoderSetup::queue_ahead(Size::new(width, height), &mut options);
        options.into_iter().find(|(key, _)| *key == "x264-params").unwrap().1
    };
    assert_eq!(parameters(1920, 1080), "cpu-independent=1:sync-lookahead=24");
    assert_eq!(parameters(7680, 4320), "cpu-independent=1:sync-lookahead=4");
}

#[test]
fn the_threads_of_software_encoders_are_divided() {
    let options = |encoder, lanes| {
        let Job { machine, route, .. } = Job::with(0, encoder);
        format!("{:?}", route.encoder.unwrap().options_for(cores_for(&machine, lanes)))
    };
    assert!(!options(Encoder::X264, 1).contains("threads"));
    assert!(options(Encoder::X264, 4).contains(r#"("threads", "6")"#));
    assert!(options(Encoder::X265, 2).contains(":pools=8"));
}

#[test]
fn segments_are_equal_work_in_whole_rounds_of_the_lanes() {
    let in_hardware = Job::new(1, SinkKind::Discard, |_| ());
    let in_software = Job::with(1, Encoder::X264);
    for (job, lanes, segments) in [(in_hardware, 7, 7), (in_software, 4, 12)] {
        let ends = [vec![2.0], job.cuts(300, lanes, None), vec![300.0]].concat();
        assert_eq!(ends.len() - 1, segments);
        // The first has no lead to decode, so it is that much longer.
        let share = 298.0 / segments as f64;
        assert!(ends.windows(2).all(|ends| (ends[1] - ends[0] - share).abs() < 1e-3), "{ends:?}");
    }
}

#[test]
fn a_short_job_takes_only_the_lanes_that_pay() {
    let job = Job::new(1, SinkKind::Discard, |_| ());
    assert_eq!([1, 7, 9, 20].map(|seconds| job.cuts(seconds, 7, None).len() + 1), [1, 1, 2, 5]);
}

#[test]
fn a_job_that_is_alone_has_no_more_software_decoders_than_it_takes_to_fill_the_cores() {
    let alone = |job: &Job| most_lanes_alone(&job.source, &job.route, &job.machine, Load::Balanced);
    for (codec, cores, most) in [
        ("prores", 16, 1),
        ("dnxhd", 2, 1),
        ("ffv1", 64, 4),
        ("hevc", 16, 2),
        ("av1", 16, 4),
        ("mjpeg", 16, 4),
    ] {
        let mut job = Job::in_software(codec);
        job.machine.cores = cores;
        assert_eq!(alone(&job), Some(most), "{codec} on {cores} cores");
    }
    assert_eq!(Job::in_software("prores").counts()[1], 4, "a batch keeps its lanes");

    // A slower encoder, or a decoder on a GPU, has the say.
    assert_eq!(alone(&Job::with(0, Encoder::Libvpx)), None);
    assert_eq!(alone(&Job::of(master(), 1, SinkKind::Discard, |_| ())), None);
}

#[test]
fn a_decoder_that_gains_little_from_lanes_has_longer_segments() {
    let segments = |job: Job| [9, 17, 40].map(|seconds| job.cuts(seconds, 2, None).len() + 1);
    assert_eq!(segments(Job::in_software("av1")), [2, 2, 2]);
    assert_eq!(segments(Job::in_software("hevc")), [1, 2, 2]);
    assert_eq!(segments(Job::in_software("prores")), [1, 1, 2]);
    assert_eq!(segments(Job::of(master(), 1, SinkKind::Discard, |_| ())), [1, 1, 2]);
}

#[test]
fn software_decoders_fill_their_last_round_however_small_the_pictures() {
    let mut job = Job::in_software("hevc");
    job.source.format.size = Size::new(720, 480);
    assert_eq!(job.cuts(180, 2, None).len() + 1, 4);
}

#[test]
fn a_given_length_holds_up_to_ten_thousand_segments() {
    let job = Job::with(1, Encoder::Nvenc);
    assert_eq!(job.cuts(2, 7, Some(0.5)), [0.5, 1.0, 1.5]);
    assert_eq!(job.cuts(100_000, 7, Some(0.5)).len() + 1, 10_000);
}
