//! A programme's feeds, as one stream of pairs at the speed that it plays at.

use super::Programme;
use crate::feed::{Delivered, Feed, Picture, Screen, Status, Waker};
use crate::timing::{Pair, Pairing, Timed, Transport};
use framestay::{Result, Speed};
use framestay_engine::filter::Demand;
use std::time::Duration;

/// What the transport shows. A file of audio alone has one `None` that lasts from its start to its end.
pub type Shown = Option<Pair<Picture>>;

/// Each side has a pipeline of its own, and so its own history of brightness.
pub struct Pictures {
    leader: Feed,
    follower: Option<Follower>,
    pairing: Pairing<Picture>,
}

struct Follower {
    feed: Feed,
    /// The time in its file at which the leader's begins, and how fast that plays it.
    start: Duration,
    speed: Speed,
}

impl Follower {
    fn own_time(&self, of_leader: Duration) -> Duration {
        self.start.saturating_add(self.speed.in_source(of_leader))
    }

    fn timed(&self, picture: Picture) -> Timed<Picture> {
        let [time, end] = [picture.time, picture.end]
            .map(|time| self.speed.played(time.saturating_sub(self.start)));
        Timed { time, end, content: picture }
    }
}

impl Pictures {
    /// `None` if the programme has no video.
    pub fn open(
        programme: &Programme,
        screen: &Screen,
        is_hdr: bool,
        wake: &Waker,
    ) -> Result<Option<Self>> {
        let Some(video) = &programme.main.video else { return Ok(None) };
        let mut follower = None;
        if let Some(other) = &programme.other {
            let feed = Feed::open(&other.video, screen, is_hdr, wake)?;
            follower = Some(Follower { feed, start: other.start, speed: other.speed });
        }
        Ok(Some(Self {
            leader: Feed::open(video, screen, is_hdr, wake)?,
            pairing: Pairing::new(follower.is_some()),
            follower,
        }))
    }

    /// `time` is the file's own.
    pub fn seek(&mut self, generation: u64, time: Duration) {
        self.pairing = Pairing::new(self.follower.is_some());
        self.leader.seek(generation, time);
        if let Some(follower) = &mut self.follower {
            follower.feed.seek(generation, follower.own_time(time));
        }
    }

    /// Offers the transport as much as it has room for, of the pictures that begin before the file's time `until`.
    pub fn supply(
        &mut self,
        transport: &mut Transport<Shown>,
        now: Duration,
        speed: Speed,
        until: Duration,
    ) -> Result<()> {
        let current = transport.generation();
        let Demand { clock, lead } = transport.demand(now);
        let demand = Demand { clock: speed.in_source(clock), lead: speed.in_source(lead) };
        self.leader.demand(demand);
        while transport.has_room() {
            if self.pairing.awaited().is_some_and(|time| time >= until) {
                transport.offer(now, current, None);
                break;
            } else if let Some(Timed { time, end, content }) = self.pairing.take() {
                let played = Timed {
                    time: speed.played(time),
                    end: speed.played(end),
                    content: Some(content),
                };
                transport.offer(now, current, Some(played));
            } else if let Some((time, follower)) =
                self.pairing.awaited().zip(self.follower.as_ref())
            {
                let clock = follower.own_time(time.min(demand.clock + demand.lead));
                follower.feed.demand(Demand { clock, lead: Duration::ZERO });
                let Some(Delivered { generation, picture }) = follower.feed.take()? else { break };
                if generation == current {
                    self.pairing.follow(picture.map(|picture| follower.timed(picture)));
                }
            } else {
                match self.leader.take()? {
                    Some(Delivered { generation, .. }) if generation != current => {}
                    Some(Delivered { picture: Some(picture), .. }) => self.pairing.lead(Timed {
                        time: picture.time,
                        end: picture.end,
                        content: picture,
                    }),
                    Some(_) => transport.offer(now, current, None),
                    None => break,
                }
            }
        }
        Ok(())
    }

    /// The main side's status, with the other side's traffic and troubles.
    pub fn status(&self) -> Status {
        let mut status = self.leader.status();
        if let Some(mut other) = self.follower.as_ref().map(|follower| follower.feed.status()) {
            status.pixel_bytes.to_host += other.pixel_bytes.to_host;
            status.pixel_bytes.to_gpu += other.pixel_bytes.to_gpu;
            other.fallbacks.retain(|fallback| !status.fallbacks.contains(fallback));
            status.fallbacks.extend(other.fallbacks);
            status.warnings.extend(other.warnings);
        }
        status
    }
}
