//! The stages that make a job's pictures along one route, from a place in the input to its end.

use super::compress::{Compress, ReadBack};
use super::crew::{Crew, Site};
use super::decode::Decode;
use super::deliver::{Delivery, Picture, Pixels};
use super::demux::Demux;
use super::filter::{self, Director, Showing};
use super::ledger::Ledger;
use super::tally::Post;
use super::{FRAME_QUEUE, PACKET_QUEUE};
use crate::input::Entry;
use crate::setup::{Input, OpenFilters, Parts};
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::Packet;
use framestay_core::plan::Filters;
use framestay_interop::{Accepts, Crossing, Frame, HostPool, Intake};

/// Where a leg's work goes.
pub struct Outlets {
    pub showing: Showing,
    pub pictures: Sender<Picture>,
    pub handing: Handing,
    /// Whether the streams beside the video are wanted, and their queue.
    pub passes_sound: bool,
    pub side_packets: Sender<Packet>,
}

/// What is handed over of a picture.
#[derive(Clone)]
pub enum Handing {
    /// Only word that it is made.
    Nothing,
    /// Its pixels, as they were decoded.
    Untouched,
    /// Its pixels, in this memory.
    In(Intake),
    /// The bytes that the route's kernels code it in.
    Coded,
}

/// Starts a leg that goes on from what `ledger` says was sent. Its reader is at `entry`, if there is one.
pub fn start(
    site: &Site,
    input: &Input,
    parts: Parts,
    entry: Option<Entry>,
    ledger: &Ledger,
    outlets: Outlets,
) -> Result<Crew> {
    let Parts { route, reader, processing, decoder, filters, models, coding, life } = parts;
    let Outlets { showing, pictures, handing, passes_sound, side_packets } = outlets;
    let crew = Crew::new(site, life.clone());
    let crossing = |accepts| Crossing::new(accepts, route.bridge, &site.tally.traffic, &life);

    let mut demux = Demux::new(input, reader, decoder.primed.packets, passes_sound);
    let packets = crew.stage(Post::Demux, PACKET_QUEUE, move |worker, to_decode| {
        demux.run(worker, to_decode, &side_packets)
    })?;
    let mut decode = Decode::new(input, decoder.primed, &processing, entry, ledger);
    let decoded = crew.stage(Post::Decode, FRAME_QUEUE, move |worker, output| {
        decode.run(worker, &packets, output)
    })?;

    // A shot that waits for the next takes a place of the queue, as a decoder has no surface to spare.
    let (preserve, host_queue) =
        (processing.preserve, FRAME_QUEUE - usize::from(processing.looks_ahead));
    let (tick, pace, from) = (input.picture_timing().tick, input.pace, ledger.sent());
    let mut alpha = filter::Alpha::new(&life);
    let director = move || Director::new(processing.clone(), tick, showing.clone(), pace, from);

    let filtered = match filters {
        OpenFilters::Gpu(mut filters, inputs) => {
            let frames = bridge_in(&crew, decoded, crossing(Accepts::Gpu(inputs)))?;
            crew.stage(Post::Filter, FRAME_QUEUE, move |worker, output| {
                filter::on_gpu(&mut filters, &mut alpha, director(), worker, &frames, output)
            })?
        }
        OpenFilters::Host => {
            let frames = match route.filters {
                Filters::Cpu => {
                    bridge_in(&crew, decoded, crossing(Accepts::Outside(Intake::System)))?
                }
                _ => decoded,
            };
            let mut filter = filter::OnHost::new(
                route.filters,
                preserve,
                crossing(Accepts::Outside(Intake::System)),
                &life,
                site.share,
            );
            crew.stage(Post::Filter, host_queue, move |worker, output| {
                filter.run(&mut alpha, director(), worker, &frames, output)
            })?
        }
    };

    let filtered = match models {
        Some(models) => {
            let mut stage =
                filter::ModelStage::new(models, crossing, filter::Threads::new(site.share));
            crew.stage(Post::Model, FRAME_QUEUE, move |worker, output| {
                stage.run(worker, &filtered, output)
            })?
        }
        None => filtered,
    };

    let filtered = match input.right_half.clone() {
        Some(clip) => {
            let mut stage =
                filter::Split { clip, pace, position: from, outputs: HostPool::new(&life) };
            crew.stage(Post::Filter, FRAME_QUEUE, move |worker, output| {
                stage.run(worker, &filtered, output)
            })?
        }
        None => filtered,
    };

    let mut delivery = Delivery { pace, position: from, ledger: ledger.clone() };
    let mut way = match (handing, coding) {
        (Handing::Coded, Some(mut coding)) => {
            let frames = match coding.pictures.take() {
                Some(pool) => bridge_in(&crew, filtered, crossing(Accepts::Gpu(pool)))?,
                None => filtered,
            };
            let mut way =
                ReadBack { host: HostPool::new(&life), capacity: coding.format.capacity() };
            let alphas = coding.alphas.take().map(|pool| crossing(Accepts::Gpu(pool)));
            let mut compress = Compress { coding, alphas };
            let coded = crew.stage(Post::Encode, FRAME_QUEUE, move |worker, output| {
                compress.run(worker, &frames, output)
            })?;
            crew.spawn(Post::BridgeOut, move |worker| {
                delivery.run(&mut way, worker, &coded, &pictures)
            })?;
            return Ok(crew);
        }
        (Handing::In(intake), _) => {
            Pixels { crossing: Some(crossing(Accepts::Outside(intake))), are_kept: true }
        }
        (handing, _) => Pixels { crossing: None, are_kept: matches!(handing, Handing::Untouched) },
    };
    crew.spawn(Post::BridgeOut, move |worker| {
        delivery.run(&mut way, worker, &filtered, &pictures)
    })?;
    Ok(crew)
}

/// Starts the stage that carries frames to the filters, or to an encoder in kernels.
fn bridge_in(
    crew: &Crew,
    input: Receiver<Frame>,
    mut crossing: Crossing,
) -> Result<Receiver<Frame>> {
    crew.stage(Post::BridgeIn, FRAME_QUEUE, move |worker, output| {
        for frame in worker.each(&input) {
            let frame = worker.step(|| crossing.carry(frame).map_err(Error::failed))?;
            if !worker.send(output, frame) {
                break;
            }
        }
        Ok(())
    })
}
