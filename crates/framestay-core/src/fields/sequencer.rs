//! From a stream of frames to the output pictures that are made of them. It never looks at a pixel, so no
//! measurement has to leave the GPU for it.

use super::{CYCLE, Deinterlace, FieldOrder, FieldWindow, OutputPicture, Scan, Subject};
use crate::pixel::PictureFormat;
use crate::time::{Fraction, Timestamp};

/// The frame rates that 3:2 pulldown makes.
const PULLDOWN_RATES: std::ops::Range<f64> = 29.9..30.1;

/// The grid that cycles of five frames lie on. A frame's place in its cycle follows from its time, so
/// it is the same however the job is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cadence {
    rate: Fraction,
    origin: Timestamp,
}

impl Cadence {
    /// The cadence of video whose very first frame is at `origin`, if pulldown can have made it.
    ///
    /// Lost frames and stretches of flagged film pull the `average` rate off the grid. The `base` rate
    /// then tells it, though where fields are flagged to repeat it counts those.
    pub fn new(
        average: Option<Fraction>,
        base: Option<Fraction>,
        origin: Timestamp,
    ) -> Option<Self> {
        let of_fields =
            base.filter(|base| average.is_some_and(|rate| rate.value() < 0.6 * base.value()));
        let mut rates =
            [average, base, of_fields.and_then(|rate| rate.times(1, 2))].into_iter().flatten();
        rates.find(|rate| PULLDOWN_RATES.contains(&rate.value())).map(|rate| Self { rate, origin })
    }

    /// The frames a second of the grid.
    pub fn rate(self) -> Fraction {
        self.rate
    }

    fn place_in_cycle(self, time: Timestamp) -> usize {
        let since = time.ticks.saturating_sub(self.origin.ticks_of(time.time_base));
        let number = Timestamp::new(since, time.time_base).ticks_of(self.rate.inverse());
        number.rem_euclid(CYCLE as i64) as usize
    }

    /// The ticks that `frames` frames of film take.
    fn film_ticks(self, frames: usize, time_base: Fraction) -> i64 {
        let film_frames = CYCLE as i64 - 1;
        let fourfold =
            Timestamp::new((frames * CYCLE) as i64, self.rate.inverse()).ticks_of(time_base);
        (fourfold + film_frames / 2) / film_frames
    }
}

/// What is to become of a stream's fields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldRule {
    /// Interlaced frames are deinterlaced in this way, or left.
    Deinterlace(Deinterlace),
    /// A frame that may have fields stays whole if they fit each other, and is deinterlaced if not.
    WhereCombed,
    /// A frame that has fields gives a picture for each, and any other stays whole.
    BothFields,
    /// They are matched into frames of film. Without a cadence, no frame is dropped.
    Detelecine(Option<Cadence>),
}

impl FieldRule {
    /// The automatic rule made to suit a video's `scan`. `wants_more_pictures` says that the output has
    /// a higher rate than the video's frames.
    pub fn for_scan(self, scan: Scan, wants_more_pictures: bool) -> Self {
        let is_all_progressive = scan.has_progressive && !scan.has_combing;
        match self {
            Self::Deinterlace(Deinterlace::Auto) if scan.order.is_some() => {
                if wants_more_pictures && !is_all_progressive {
                    Self::BothFields
                } else if scan.has_progressive {
                    Self::WhereCombed
                } else {
                    self
                }
            }
            _ => self,
        }
    }

    /// Whether a frame with these `flags` is taken apart.
    pub fn applies_to(self, flags: Option<FieldOrder>) -> bool {
        match self {
            Self::Deinterlace(Deinterlace::Off) => false,
            Self::Deinterlace(Deinterlace::Auto) | Self::WhereCombed | Self::BothFields => {
                flags.is_some()
            }
            _ => true,
        }
    }

    /// How many frames on either side of one can bear on what becomes of it.
    pub fn reach(self) -> usize {
        match self {
            Self::Deinterlace(Deinterlace::Off) => 0,
            Self::Detelecine(Some(_)) => CYCLE,
            _ => 1,
        }
    }

    /// Pictures that come out, and the frames that go in for them.
    pub fn ratio(self) -> (i32, i32) {
        match self {
            Self::Deinterlace(Deinterlace::Field) | Self::BothFields => (2, 1),
            Self::Detelecine(Some(_)) => (CYCLE as i32 - 1, CYCLE as i32),
            _ => (1, 1),
        }
    }
}

/// What the sequencer needs to know of a frame. Its times are on the output's clock.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// Only frames of one format are neighbours.
    pub format: PictureFormat,
    /// The order that it is flagged with, if any.
    pub fields: Option<FieldOrder>,
    /// When the frame is shown.
    pub time: Timestamp,
    /// For how long the frame is shown.
    pub duration: Timestamp,
}

/// Takes frames in order, and gives each output picture once the frames for it are there. It keeps a handle of
/// a frame only while a later output picture needs it, and none of a frame that stays whole.
pub struct Sequencer<F> {
    rule: FieldRule,
    /// The order in place of the frames' own.
    forced_order: Option<FieldOrder>,
    /// The last order that a frame was flagged with, for those that have none.
    usual_order: FieldOrder,
    /// The frame that waits for its next.
    waiting: Option<(FieldWindow<F>, Arrival)>,
    cycle: Vec<(FieldWindow<F>, Arrival)>,
    ready: Vec<OutputPicture<F>>,
    last_time: Option<i64>,
}

impl<F: Clone> Sequencer<F> {
    /// A sequencer for one stream.
    pub fn new(rule: FieldRule, forced_order: Option<FieldOrder>) -> Self {
        Self {
            rule,
            forced_order,
            usual_order: FieldOrder::TopFirst,
            waiting: None,
            cycle: Vec::new(),
            ready: Vec::new(),
            last_time: None,
        }
    }

    /// Takes the next frame.
    pub fn push(&mut self, frame: F, arrival: Arrival) -> Vec<OutputPicture<F>> {
        let applies = self.rule.applies_to(arrival.fields);
        let mut previous = None;

        if let Some((mut frames, mut waited)) = self.waiting.take() {
            waited.duration.ticks =
                waited.duration.ticks.min(arrival.time.ticks.saturating_sub(waited.time.ticks));
            if applies && waited.format == arrival.format {
                frames.next = Some(frame.clone());
                previous = Some(frames.current.clone());
            }
            self.take_apart(frames, waited);
        }

        if applies {
            self.usual_order = arrival.fields.unwrap_or(self.usual_order);
            let order = self.forced_order.unwrap_or(self.usual_order);
            let may_pair_across = matches!(self.rule, FieldRule::Detelecine(_));
            let frames =
                FieldWindow { previous, current: frame, next: None, order, may_pair_across };
            self.waiting = Some((frames, arrival));
        } else {
            self.add(Subject::Whole(frame), arrival.time, arrival.duration.ticks);
        }
        std::mem::take(&mut self.ready)
    }

    /// The output pictures that are still owed when the stream ends.
    pub fn finish(&mut self) -> Vec<OutputPicture<F>> {
        if let Some((frames, arrival)) = self.waiting.take() {
            self.take_apart(frames, arrival);
        }
        std::mem::take(&mut self.ready)
    }

    fn take_apart(&mut self, frames: FieldWindow<F>, arrival: Arrival) {
        let time = arrival.time;
        let ticks = arrival.duration.ticks;
        match self.rule {
            FieldRule::Deinterlace(Deinterlace::Field) | FieldRule::BothFields => {
                let later = Timestamp::new(time.ticks.saturating_add(ticks / 2), time.time_base);
                self.add(Subject::Field { frames: frames.clone(), second: false }, time, ticks / 2);
                self.add(Subject::Field { frames, second: true }, later, ticks - ticks / 2);
            }
            FieldRule::Deinterlace(_) => {
                self.add(Subject::Field { frames, second: false }, time, ticks)
            }
            FieldRule::WhereCombed => {
                self.add(Subject::Film { cycle: vec![frames], place: 0 }, time, ticks)
            }
            FieldRule::Detelecine(cadence) => self.add_to_cycle(frames, arrival, cadence),
        }
    }

    fn add_to_cycle(&mut self, frames: FieldWindow<F>, arrival: Arrival, cadence: Option<Cadence>) {
        let place = cadence.map(|cadence| cadence.place_in_cycle(arrival.time));
        if place != Some(self.cycle.len()) {
            self.give_up_cycle();
        }
        let can_go_on = place == Some(self.cycle.len()) && frames.next.is_some();
        self.cycle.push((frames, arrival));

        match cadence {
            Some(cadence) if self.cycle.len() == CYCLE => {
                let start = self.cycle[0].1.time;
                let cycle: Vec<_> = self.cycle.drain(..).map(|(frames, _)| frames).collect();
                for place in 0..CYCLE - 1 {
                    let [from, to] =
                        [place, place + 1].map(|n| cadence.film_ticks(n, start.time_base));
                    let time = Timestamp::new(start.ticks.saturating_add(from), start.time_base);
                    self.add(Subject::Film { cycle: cycle.clone(), place }, time, to - from);
                }
            }
            _ if can_go_on => {}
            _ => self.give_up_cycle(),
        }
    }

    /// A cycle with frames missing has none to spare: the stream ends, has a gap, or is film already.
    fn give_up_cycle(&mut self) {
        for (frames, Arrival { time, duration, .. }) in std::mem::take(&mut self.cycle) {
            self.add(Subject::Film { cycle: vec![frames], place: 0 }, time, duration.ticks);
        }
    }

    fn add(&mut self, subject: Subject<F>, mut time: Timestamp, ticks: i64) {
        // Frames that are only a tick apart leave no room between them.
        time.ticks = time.ticks.max(self.last_time.map_or(i64::MIN, |last| last.saturating_add(1)));
        self.last_time = Some(time.ticks);
        let duration = Timestamp::new(ticks.max(1), time.time_base);
        self.ready.push(OutputPicture::new(subject, time, duration));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::color::Color;
    use crate::pixel::{Chroma, PixelFormat};
    use crate::size::Size;

    const TIME_BASE: Fraction = Fraction::new(1, 120).unwrap();
    const TOP: Option<FieldOrder> = Some(FieldOrder::TopFirst);

    /// Frames of 30 a second, each given as its number, its flags and its width.
    fn output_pictures(
        rule: FieldRule,
        frames: impl IntoIterator<Item = (i64, Option<FieldOrder>, u32)>,
    ) -> String {
        let mut sequencer = Sequencer::new(rule, None);
        let mut output_pictures = Vec::new();
        for (number, fields, width) in frames {
            let pixel = PixelFormat::planar(Chroma::Yuv420, 8);
            let format = PictureFormat { size: Size::new(width, 4), pixel, color: Color::BT709 };
            let [time, duration] = [4 * number, 4].map(|ticks| Timestamp::new(ticks, TIME_BASE));
            output_pictures
                .extend(sequencer.push(number, Arrival { format, fields, time, duration }));
        }

        let describe = |output_picture: OutputPicture<i64>| match &output_picture.subject {
            Subject::Whole(frame) => format!("{}:{frame}", output_picture.time.ticks),
            Subject::Field { frames, second } => {
                let [previous, current, next] = frames.frames();
                let row = frames.first_row(*second);
                format!("{}:{previous}{current}{next}/{row}", output_picture.time.ticks)
            }
            Subject::Film { cycle, place } => {
                format!(
                    "{}:{}+{place}of{}",
                    output_picture.time.ticks,
                    cycle[0].current,
                    cycle.len()
                )
            }
        };
        output_pictures
            .into_iter()
            .chain(sequencer.finish())
            .map(describe)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn film(numbers: impl IntoIterator<Item = i64>) -> String {
        let cadence = Cadence::new(Fraction::new(30, 1), None, Timestamp::ZERO);
        output_pictures(
            FieldRule::Detelecine(cadence),
            numbers.into_iter().map(|number| (number, TOP, 4)),
        )
    }

    #[test]
    fn only_flagged_frames_of_one_format_are_neighbours() {
        let frames =
            [(0, None, 4), (1, TOP, 4), (2, TOP, 4), (3, TOP, 4), (4, TOP, 8), (5, None, 8)];
        let rule = FieldRule::Deinterlace(Deinterlace::Auto);
        assert_eq!(output_pictures(rule, frames), "0:0 4:212/0 8:123/0 12:232/0 16:444/0 20:5");
    }

    #[test]
    fn each_field_gets_its_own_time_and_unflagged_frames_the_last_order() {
        let frames = [(0, Some(FieldOrder::BottomFirst), 4), (1, None, 4)];
        let rule = FieldRule::Deinterlace(Deinterlace::Field);
        assert_eq!(output_pictures(rule, frames), "0:101/1 2:101/0 4:010/1 6:010/0");
    }

    #[test]
    fn five_frames_become_four_evenly_spaced_wherever_the_job_starts() {
        let cycle = "20:5+0of5 25:5+1of5 30:5+2of5 35:5+3of5";
        assert_eq!(film(5..10), cycle);
        assert_eq!(film(3..11), format!("12:3+0of1 16:4+0of1 {cycle} 40:10+0of1"));
    }

    #[test]
    fn the_grid_is_found_when_the_average_rate_is_off() {
        let rate = |average, base| {
            let cadence = Cadence::new(
                Fraction::new(average, 1001),
                Fraction::new(base, 1001),
                Timestamp::ZERO,
            );
            cadence.map(|cadence| cadence.rate().parts().0)
        };
        assert_eq!(
            [rate(29_830, 30_000), rate(30_500, 60_000), rate(24_000, 60_000)],
            [Some(30_000); 3]
        );
        assert_eq!([rate(60_000, 60_000), rate(24_000, 24_000)], [None; 2]);
    }

    #[test]
    fn a_cycle_with_a_frame_missing_loses_no_other() {
        assert_eq!(film([0, 1, 3, 4]), "0:0+0of1 4:1+0of1 12:3+0of1 16:4+0of1");
    }
}
