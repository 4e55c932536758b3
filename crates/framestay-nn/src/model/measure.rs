//! Finding a model's scale and how a frame may be cut for it, by trying it at a few sizes.

use super::Task;
use crate::lower::{self, Ports};
use crate::network::{Feed, Reach, Shape};
use crate::onnx::Graph;
use crate::onnx_runtime::{self, Provider, Session, Sessions};
use crate::tiles::{Geometry, WIDEST_HALO};
use crate::{Error, Result};
use std::path::Path;
use std::sync::Arc;

/// Multiples of every likely unit. The first is larger than twice the widest halo that tiles are given.
const TRIAL_SIZES: [[usize; 2]; 2] = [[384, 576], [192, 384]];
const LARGEST_SCALE: usize = 16;

/// ONNX Runtime is tried at this side and a little more, to find the unit.
const TRIAL_SIDE: usize = 64;
const UNITS: [usize; 7] = [1, 2, 4, 8, 16, 32, 64];
/// DCI 4K, and a little more.
const MOST_FIXED_PIXELS: usize = 10_000_000;
/// The side at which a mask is made by a model that takes any.
const MASK_SIDE: usize = 512;

pub struct Measures {
    pub ports: Ports,
    pub result_channels: usize,
    pub scale: u32,
    pub for_executor: std::result::Result<Geometry, String>,
    pub for_runtime: Geometry,
}

/// A graph that is being tried.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub graph: &'a Graph,
    pub path: Option<&'a Path>,
    pub ports: Ports,
    pub sessions: &'a Sessions,
}

pub fn take(trial: Trial, task: Task) -> Result<Measures> {
    match task {
        Task::Picture if trial.graph.inputs.len() > 1 => of_either_order(trial),
        Task::Picture => of_picture(trial),
        Task::Interpolation => of_interpolator(trial),
        Task::Mask => of_mask(trial),
    }
}

impl Trial<'_> {
    /// The only sides that the graph says it takes.
    fn fixed_sides(self) -> Result<[Option<usize>; 2]> {
        let dims = self.graph.inputs[self.picture()].dims();
        let first = if self.ports.channels_last { 1 } else { 2 };
        let fixed = [0, 1].map(|axis| dims.get(first + axis).copied().flatten());
        let [height, width] = [0, 1].map(|axis| fixed[axis].unwrap_or(TRIAL_SIZES[0][axis]));
        if height.saturating_mul(width) > MOST_FIXED_PIXELS {
            return Err(Error::Unsuitable(format!(
                "its input is fixed at the enormous size of {width}x{height}; export it with a dynamic height and width"
            )));
        }
        Ok(fixed)
    }

    /// The place of the picture among the inputs.
    fn picture(self) -> usize {
        self.ports.feeds.iter().position(|&feed| feed == Feed::Picture).unwrap_or(0)
    }

    /// ONNX Runtime on the CPU, for a graph that is beyond the executor for this `reason`.
    fn session(self, reason: &str) -> Result<Arc<Session>> {
        let beyond = |cause| Error::Engine(format!("{reason}, and {cause}"));
        onnx_runtime::find().map_err(beyond)?;
        let session =
            self.sessions.get(self.graph, self.path, Provider::Cpu { is_background: false });
        session.map_err(|error| beyond(error.to_string()))
    }
}

/// Of two inputs, the picture is the one that the output's size follows. If the other were taken for it, the output
/// would be a quarter as large, or could not be made at all.
fn of_either_order(trial: Trial) -> Result<Measures> {
    let mut swapped = trial;
    swapped.ports.feeds.swap(0, 1);
    match (of_picture(trial), of_picture(swapped)) {
        (Ok(first), Ok(second)) if second.scale > first.scale => Ok(second),
        (Err(_), Ok(second)) => Ok(second),
        (first, _) => first,
    }
}

/// An interpolator looks as far as things move. Where memory is short, tiles overlap as much as they can.
fn of_interpolator(trial: Trial) -> Result<Measures> {
    let mut measures = of_picture(trial)?;
    if measures.scale != 1 {
        return Err(Error::Unsuitable("it enlarges, where an interpolator keeps the size".into()));
    }
    measures.for_runtime.halo = None;
    if let Ok(geometry) = &mut measures.for_executor {
        geometry.halo = Some(WIDEST_HALO);
    }
    Ok(measures)
}

/// A mask is made at one size, of the whole picture.
fn of_mask(trial: Trial) -> Result<Measures> {
    let ports = trial.ports;
    let sides = trial.fixed_sides()?.map(|fixed| fixed.unwrap_or(MASK_SIDE));
    let lowered = lower::lower(trial.graph, ports, sides).map(|(all, result)| all.shape(result));
    let made = match &lowered {
        Ok(shape) => *shape,
        Err(reason) => trial.session(reason)?.try_on(ports, sides, |_, _, _| 0.5)?.shape,
    };
    if made.sides() != sides || made.channels == ports.channels {
        return Err(Error::Unsuitable(format!(
            "it makes the shape {made} of {}, where a mask has the picture's size, and one channel or one for each class",
            ports.shape(Feed::Picture, sides)
        )));
    }
    let for_runtime = Geometry { unit: 1, halo: None, fixed: sides.map(Some) };
    let for_executor = lowered.map(|_| for_runtime);
    Ok(Measures { ports, result_channels: made.channels, scale: 1, for_executor, for_runtime })
}

fn of_picture(trial: Trial) -> Result<Measures> {
    let Trial { graph, ports, .. } = trial;
    let result_channels = ports.channels;
    let fixed = trial.fixed_sides()?;
    let stated = |sides: [usize; 2]| [0, 1].map(|axis| fixed[axis].unwrap_or(sides[axis]));

    // Most graphs that state a size work at any.
    let attempt = |sides: [usize; 2]| {
        let network = lower::lower(graph, ports, sides).map(|(all, result)| all.pruned(result));
        let network = network.map_err(Error::Engine)?;
        scale(Shape::new(ports.channels, sides), network.shape(network.result()))
            .map(|scale| (network, scale))
    };
    let free = attempt(TRIAL_SIZES[0]).and_then(|(network, scale)| {
        if attempt(TRIAL_SIZES[1])?.1 == scale {
            Ok((network, scale, [None; 2]))
        } else {
            Err(Error::Unsuitable("its output does not grow with its input".into()))
        }
    });
    let lowered = free.or_else(|error| match fixed {
        [None, None] => Err(error),
        _ => attempt(stated(TRIAL_SIZES[0])).map(|(network, scale)| (network, scale, fixed)),
    });

    let is_pooled = graph.pools_input(trial.picture());
    match lowered {
        Ok((network, scale, bound)) => {
            let Reach { unit, halo } = Reach::of(&network, scale as usize);
            let for_runtime = Geometry { unit, halo: if is_pooled { None } else { halo }, fixed };
            Ok(Measures {
                ports,
                result_channels,
                scale,
                for_executor: Ok(Geometry { unit, halo, fixed: bound }),
                for_runtime,
            })
        }
        Err(Error::Engine(reason)) => {
            let session = trial.session(&reason)?;
            let try_unit = |unit: usize| {
                let shape = Shape::new(ports.channels, stated([TRIAL_SIDE + unit; 2]));
                scale(shape, session.try_on(ports, shape.sides(), |_, _, _| 0.5)?.shape)
                    .map(|scale| (scale, unit))
            };
            let found = UNITS[1..]
                .iter()
                .fold(try_unit(UNITS[0]), |found, &unit| found.or_else(|_| try_unit(unit)));
            let (scale, unit) = found?;
            let halo = if fixed == [None; 2] && !is_pooled {
                super::spread::halo(&session, ports, scale as usize).ok().flatten()
            } else {
                None
            };
            let for_runtime = Geometry { unit, halo, fixed };
            Ok(Measures { ports, result_channels, scale, for_executor: Err(reason), for_runtime })
        }
        Err(error) => Err(error),
    }
}

fn scale(input: Shape, output: Shape) -> Result<u32> {
    let scale = output.width / input.width;
    if (1..=LARGEST_SCALE).contains(&scale)
        && output == Shape::new(input.channels, input.sides().map(|side| side * scale))
    {
        return Ok(scale as u32);
    }
    let remedy = if output.channels == input.channels {
        "if it trims the edges, export it with padding"
    } else {
        "its output must also have its axes in the order of its input"
    };
    Err(Error::Unsuitable(format!(
        "it makes the shape {output} of {input}, where a model keeps the channels and makes both sides 1 to \
         {LARGEST_SCALE} times as long; {remedy}"
    )))
}
