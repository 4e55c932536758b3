//! Each method against shading every pixel, on a pattern that says where and how coarsely it was sampled.

use framestay_foveation::{Method, PassDescriptor, STAGES, ShadingPass};
use framestay_gpu::{Gpu, Scope, bind, survey};
use std::sync::LazyLock;

/// The height leaves a workgroup unfilled.
const WIDTH: u32 = 192;
const HEIGHT: u32 = 133;
const LARGEST_RADIUS: f32 = 30.0;

/// Red and green are smooth, blue is noise, and alpha is sixteen levels for each pixel of spacing.
const PATTERN: &str = "
    @group(0) @binding(0) var<uniform> foveas: array<vec4f, 2>;

    fn fovea_of(layer: u32) -> Fovea {
        return Fovea(foveas[layer].xy, foveas[layer].z);
    }

    fn shade(at: vec2f, layer: u32, spacing: f32) -> vec4f {
        let pixel = vec2u(vec2i(at));
        let noise = ((pixel.x * 7919u + pixel.y * 104729u + layer) * 2654435761u) >> 24u;
        return vec4f(at + 31.75, f32(noise), 16.0 * spacing) / 255.0;
    }";

static GPU: LazyLock<Gpu> =
    LazyLock::new(|| survey(Scope { cuda: false, kernels: true })[0].shared().unwrap());

/// The centre and the radius of each layer's fovea.
type Foveas = [[f32; 4]; 2];

const USUAL: Foveas = [[96.0, 66.0, 30.0, 0.0], [40.5, 100.25, 20.0, 0.0]];
const IN_CORNERS: Foveas = [[0.0, 0.0, 30.0, 0.0], [192.0, 133.0, 15.0, 0.0]];

struct Drawn {
    method: Method,
    pixels: Vec<[u8; 4]>,
}

type Compile<'a> = &'a dyn Fn(&PassDescriptor, &wgpu::BindGroup) -> ShadingPass;

fn draw_with(foveas: Foveas, compile: Compile) -> Drawn {
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: STAGES, ty, count: None }];
    let layout = &GPU
        .device()
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let foveas = GPU.upload("foveas", bytemuck::bytes_of(&foveas), wgpu::BufferUsages::UNIFORM);
    let group = &bind(GPU.device(), layout, [foveas.unwrap().as_entire_binding()]);
    let descriptor = PassDescriptor {
        wgsl: PATTERN,
        constants: &[],
        layouts: &[layout],
        size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 2 },
        format: wgpu::TextureFormat::Rgba8Unorm,
        largest_radius: LARGEST_RADIUS,
    };
    let pass = compile(&descriptor, group);

    let target = &descriptor.create_target(&GPU, wgpu::TextureUsages::COPY_SRC);
    let mut commands = GPU.encoder();
    pass.record(&mut commands, target, &[group]);
    GPU.submit(commands, &[]).unwrap();
    let pixels = bytemuck::cast_slice(&GPU.read_texture(target).unwrap()).to_vec();
    Drawn { method: pass.method(), pixels }
}

fn draw(foveas: Foveas, method: Method) -> Vec<[u8; 4]> {
    draw_with(foveas, &|descriptor, _| ShadingPass::new(&GPU, descriptor, method).unwrap()).pixels
}

/// A pixel with and without foveation, and its distance from the gaze in radii of the fovea.
struct Pair {
    full: [u8; 4],
    foveated: [u8; 4],
    eccentricity: f32,
}

impl Pair {
    fn spacing(&self) -> f32 {
        f32::from(self.foveated[3]) / 16.0
    }

    /// How many pixels away the foveated colour was taken.
    fn displacement(&self) -> u8 {
        self.full[0].abs_diff(self.foveated[0]).max(self.full[1].abs_diff(self.foveated[1]))
    }
}

fn pairs(foveas: Foveas, method: Method) -> Vec<Pair> {
    let both = draw(foveas, Method::Kernel).into_iter().zip(draw(foveas, method));
    let pair = |(index, (full, foveated)): (u32, _)| {
        let [x, y, radius, _] = foveas[(index / WIDTH / HEIGHT) as usize];
        let across = (index % WIDTH) as f32 + 0.5 - x;
        let down = (index / WIDTH % HEIGHT) as f32 + 0.5 - y;
        Pair { full, foveated, eccentricity: across.hypot(down) / radius }
    };
    (0..).zip(both).map(pair).collect()
}

fn assert_centre_is_unchanged(pairs: &[Pair]) {
    let centre: Vec<_> = pairs.iter().filter(|pair| pair.eccentricity <= 1.0).collect();
    assert!(centre.len() > 800);
    assert!(centre.iter().all(|pair| pair.full == pair.foveated));
}

#[test]
fn log_polar_leaves_the_centre_as_it_is_wherever_the_gaze_lies() {
    for foveas in [USUAL, IN_CORNERS] {
        assert_centre_is_unchanged(&pairs(foveas, Method::LogPolar));
    }
}

#[test]
fn log_polar_puts_every_pixel_of_the_periphery_in_its_place() {
    for foveas in [USUAL, IN_CORNERS] {
        let worst = pairs(foveas, Method::LogPolar).iter().map(Pair::displacement).max();
        assert!(worst <= Some(2), "{worst:?}");
    }
}

#[test]
fn log_polar_samples_grow_apart_with_their_distance_from_the_gaze() {
    for pair in pairs(USUAL, Method::LogPolar).iter().filter(|pair| pair.eccentricity > 1.1) {
        let ratio = pair.spacing() / pair.eccentricity;
        assert!((1.4..1.6).contains(&ratio), "{ratio} at {}", pair.eccentricity);
    }
}

#[test]
fn a_fovea_beyond_its_bounds_counts_as_the_nearest_within_them() {
    let beyond = [[-500.0, -1e9, 1e9, 0.0], [500.0, 500.0, 15.0, 0.0]];
    assert!(draw(beyond, Method::LogPolar) == draw(IN_CORNERS, Method::LogPolar));
}

#[test]
fn the_zones_of_shading_rates_cover_every_pixel() {
    for foveas in [USUAL, IN_CORNERS] {
        assert!(draw(foveas, Method::Fragments) == draw(foveas, Method::Kernel));
    }
}

#[test]
fn any_device_is_given_a_method_that_it_has() {
    let chosen = draw_with(USUAL, &|descriptor, group| {
        let forced = ShadingPass::new(&GPU, descriptor, Method::ShadingRate);
        assert_eq!(forced.is_ok(), GPU.queue_facts().has_shading_rate);
        ShadingPass::foveated(&GPU, descriptor, &[group]).unwrap()
    });
    assert!(matches!(chosen.method, Method::LogPolar | Method::ShadingRate));
    assert!(chosen.pixels == draw(USUAL, chosen.method));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn shading_rates_leave_the_centre_as_it_is_and_coarsen_in_two_steps() {
    for foveas in [USUAL, IN_CORNERS] {
        let pairs = pairs(foveas, Method::ShadingRate);
        assert_centre_is_unchanged(&pairs);
        for pair in &pairs {
            let expected = match pair.eccentricity {
                1.15..2.2 => 2.0..=2.0,
                2.45.. => 4.0..=4.0,
                _ => 1.0..=4.0,
            };
            assert!(
                expected.contains(&pair.spacing()),
                "{} at {}",
                pair.spacing(),
                pair.eccentricity
            );
            assert!(pair.displacement() <= 2);
        }
    }
}
