//! A queue between a simulated player and a simulated screen.

use super::*;

/// The simulation's step.
const STEP: Duration = Duration::from_micros(100);

/// A picture that has reached the screen.
#[derive(Debug)]
struct Shown {
    /// The picture's place among the draws.
    draw: usize,
    /// How long after its drawing it did.
    delay: Duration,
}

/// Runs `draws` against a screen whose first refresh is at time 0. No buffer may be drawn in while the screen needs it.
fn run(
    rate: u32,
    cadence: Option<u32>,
    draws: &[(Duration, Update)],
) -> (Vec<Shown>, FlipStatistics) {
    let period = Duration::from_secs(1) / rate;
    let mut queue = FlipQueue::default();
    queue.restart(0, rate.into(), cadence);
    let mut contents = [0; BUFFERS];
    let mut on_screen = 0;
    let mut flipping = None;
    let mut shown = Vec::new();
    let mut next_draw = 0;
    let mut sequence = 0;

    let mut now = Duration::ZERO;
    while now < draws[draws.len() - 1].0 + Duration::from_millis(200) {
        if now >= period * sequence {
            if let Some(buffer) = flipping.take() {
                on_screen = buffer;
                queue.end_flip(Vblank { sequence, time: period * sequence });
                let draw = contents[buffer];
                shown.push(Shown { draw, delay: now - draws[draw].0 });
            }
            sequence += 1;
        }
        if let Some(&(_, update)) = draws.get(next_draw).filter(|(time, _)| *time <= now) {
            let buffer = queue.back_buffer();
            assert!(buffer != on_screen && Some(buffer) != flipping, "drawn in at {now:?}");
            contents[buffer] = next_draw;
            queue.push(update, now);
            next_draw += 1;
        }
        if let Some((buffer, _)) = queue.next_flip().filter(|&(_, time)| time <= now) {
            assert_eq!(flipping.replace(buffer), None);
            queue.begin_flip();
        }
        now += STEP;
    }
    (shown, queue.statistics)
}

/// 100 pictures at `rate`, from `start` milliseconds on, each up to two milliseconds early or late.
fn pictures(rate: u32, start: u64) -> Vec<(Duration, Update)> {
    let picture = |index: u32| {
        let jitter = Duration::from_micros(u64::from((index + 1) * 2749 % 4001));
        let time = Duration::from_millis(start - 2) + Duration::from_secs(1) * index / rate;
        (time + jitter, Update::Picture)
    };
    (0..100).map(picture).collect()
}

#[test]
fn pictures_keep_an_even_cadence_wherever_they_lie_between_vertical_blanks() {
    for (refresh_rate, rate) in [(24, 24), (50, 25), (60, 60), (60, 30), (72, 24)] {
        let cadence = refresh_rate / rate;
        for start in 100..142 {
            let (_, statistics) = run(refresh_rate, Some(cadence), &pictures(rate, start));
            // The first picture that is late moves all that follow, once.
            let even = statistics.refreshes_per_picture[&cadence];
            assert!(even >= 98, "{rate} on {refresh_rate} from {start} ms: {statistics:?}");
        }
    }
}

#[test]
fn film_on_sixty_hertz_alternates_two_and_three_refreshes() {
    let (_, statistics) = run(60, None, &pictures(24, 104));
    assert_eq!(statistics.refreshes_per_picture.keys().collect::<Vec<_>>(), [&2, &3]);
}

#[test]
fn one_late_picture_does_not_make_the_rest_late() {
    let mut draws = pictures(25, 100);
    draws[10].0 += Duration::from_millis(30);
    let (shown, statistics) = run(25, Some(1), &draws);
    assert_eq!(statistics.pictures_replaced, 1);
    assert!(shown[12..].iter().all(|shown| shown.delay < Duration::from_millis(25)), "{shown:?}");
}

#[test]
fn video_that_is_faster_than_the_screen_stays_in_order_and_on_time() {
    let (shown, statistics) = run(60, None, &pictures(144, 100));
    assert!(shown.is_sorted_by(|a, b| a.draw < b.draw));
    assert_eq!(shown.last().unwrap().draw, 99);
    assert_eq!(statistics.flips + statistics.pictures_replaced, 100);
    assert!(shown.iter().all(|shown| shown.delay < Duration::from_millis(25)), "{shown:?}");
}

#[test]
fn controls_take_no_refresh_from_a_picture_and_are_shown_when_none_comes() {
    let with_controls =
        |(time, update)| [(time, update), (time + Duration::from_millis(25), Update::Controls)];
    let draws: Vec<_> = pictures(25, 100).into_iter().flat_map(with_controls).collect();
    let (shown, statistics) = run(25, Some(1), &draws);
    assert_eq!(statistics.refreshes_per_picture, BTreeMap::from([(1, 99)]));
    assert_eq!(shown.last().unwrap().draw, draws.len() - 1);
}

#[test]
fn a_pause_does_not_count_as_a_long_picture() {
    let updates = [(10, Update::Picture), (30, Update::Still), (900, Update::Picture)];
    let draws = updates.map(|(time, update)| (Duration::from_millis(time), update));
    let (shown, statistics) = run(50, Some(1), &draws);
    assert_eq!(shown.len(), 3);
    assert!(statistics.refreshes_per_picture.is_empty());
}
