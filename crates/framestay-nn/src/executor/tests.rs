//! The kernels that are written for a model, without running them.

use super::program::Program;
use crate::device::Kernel;
use crate::{Device, Inference, Model};
use framestay_core::color::Color;
use framestay_core::models;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::size::Size;
use framestay_gpu::{Scope, survey};
use std::sync::Arc;

pub fn device() -> Device {
    let cards = survey(Scope { cuda: false, kernels: true });
    let card = cards.iter().find(|card| card.facts.kernels.is_ok());
    Device::new(&card.expect("lavapipe is installed").shared().unwrap())
}

pub fn inference(choice: &models::Model) -> Inference {
    let model = Arc::new(Model::open(choice, false).unwrap());
    let pixel = PixelFormat::planar(Chroma::Yuv444, 16);
    let from = PictureFormat { size: Size::new(96, 64), pixel, color: Color::BT709 };
    Inference { model, from, tile: None }
}

pub fn kernels(device: &Device, choice: &models::Model) -> Vec<Kernel> {
    let inference = inference(choice);
    Program::new(device, &inference).unwrap().kernels(device, &inference)
}

#[test]
fn a_models_file_keeps_its_bounds_checks_even_if_it_is_a_copy_of_a_built_in_one() {
    let device = device();
    let checked = |choice| -> Vec<bool> {
        kernels(&device, &choice).iter().map(|kernel| kernel.checks().bounds_checks).collect()
    };
    assert_eq!(checked(models::Model::file("models/upscale2.onnx")), [true; 9]);
    assert_eq!(checked(models::Model::UPSCALE_2), [false; 9]);
}
