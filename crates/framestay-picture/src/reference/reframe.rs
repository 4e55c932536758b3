//! Reframing, one sample at a time.

use super::Frame;
use crate::read_sample;
use crate::reframe::{EYE, Reframer};
use framestay_core::layout::Plane;
use framestay_core::sphere::View;
use glam::{IVec2, Vec3, vec2};

pub(super) fn run(reframer: &Reframer, view: View, planes: &[Plane]) -> Frame {
    let Reframer { source, result, kernel, lattices, .. } = *reframer;
    let sphere = &reframer.reframing.sphere;
    let rays = reframer.first_rays(view);
    Frame::new(result.size, result.pixel, |component, _, x, y| {
        let kind = component.min(1);
        let spot = sphere.locate(rays[kind].moved(vec2(x as f32, y as f32)), EYE);
        let read = |sample: IVec2| {
            let value =
                read_sample(planes, source.pixel, component, sample.x as usize, sample.y as usize);
            Vec3::splat(value as f32)
        };
        let value = sphere.filter(&spot, EYE, lattices[kind], kernel, read).x;
        reframer.finish(component, value, spot.coverage).into()
    })
}
