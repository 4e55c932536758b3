//! Where each projection has a direction, by its specification.

use super::*;
use crate::crop::Area;

/// So large that half a pixel is within the tolerance of a place.
const SIZE: Size = Size::new(12_000, 8_000);
const WHOLE: Mapping = Mapping::Equirectangular { bounds: [0; 4] };

fn sphere(mapping: Mapping, stereo: Option<Stereo>) -> Sphere {
    Sphere::new(&Projection { mapping, pose: [0; 3] }, stereo, SIZE).unwrap()
}

/// The ray through the middle of a view of 1,000 pixels.
fn ray(yaw: f64, pitch: f64) -> Ray {
    let view = View::new(yaw, pitch, 90.0).unwrap();
    Ray::at_corner(view, Size::new(1000, 1000)).moved(Vec2::splat(500.0))
}

#[track_caller]
fn assert_place(spot: Spot, expected: [f32; 2]) {
    assert!(spot.coverage == 1.0 && spot.place.abs_diff_eq(expected.into(), 1e-4), "{spot:?}");
}

#[test]
fn longitude_runs_to_the_right_and_latitude_up() {
    let sphere = sphere(WHOLE, None);
    assert_place(sphere.locate(ray(0.0, 0.0), 0), [0.5, 0.5]);
    assert_place(sphere.locate(ray(90.0, 45.0), 1), [0.75, 0.25]);
}

#[test]
fn each_eye_has_its_own_half_and_nothing_lies_behind_180_degrees() {
    let stereo = |packing, is_right_first| Some(Stereo { packing, is_right_first });
    let beside = sphere(Mapping::HALF, stereo(Packing::SideBySide, false));
    assert_place(beside.locate(ray(45.0, 0.0), 0), [0.375, 0.5]);
    assert_place(beside.locate(ray(45.0, 0.0), 1), [0.875, 0.5]);
    assert_eq!(beside.locate(ray(91.0, 0.0), 0).coverage, 0.0);
    let edge = beside.locate(ray(90.0, 0.0), 0).coverage;
    assert!(0.4 < edge && edge < 0.7, "{edge}");

    let swapped = sphere(WHOLE, stereo(Packing::TopBottom, true));
    assert_place(swapped.locate(ray(0.0, 0.0), 0), [0.5, 0.75]);
}

#[test]
fn a_pose_moves_what_is_ahead_to_the_right_and_up() {
    let projection = Projection { mapping: WHOLE, pose: [30 << 16, 20 << 16, 0] };
    let sphere = Sphere::new(&projection, None, SIZE).unwrap();
    assert_place(sphere.locate(ray(30.0, 20.0), 0), [0.5, 0.5]);
}

#[test]
fn a_cube_has_its_faces_in_the_specified_order_and_inside_their_padding() {
    let cube = sphere(Mapping::Cubemap { padding: 200 }, None);
    let faces = [(90.0, 0.0), (-90.0, 0.0), (0.0, 90.0), (0.0, -90.0), (0.0, 0.0), (180.0, 0.0)];
    for (index, (yaw, pitch)) in faces.into_iter().enumerate() {
        let middle = [((index % 3) as f32 + 0.5) / 3.0, ((index / 3) as f32 + 0.5) / 2.0];
        assert_place(cube.locate(ray(yaw, pitch), 0), middle);
    }
    // The top of the upper face is ahead, and that of the lower face behind.
    assert_place(cube.locate(ray(0.0, 45.001), 0), [5.0 / 6.0, 10.0 / 400.0]);
    assert_place(cube.locate(ray(180.0, -45.001), 0), [1.0 / 6.0, 210.0 / 400.0]);
}

#[test]
fn a_mesh_has_the_picture_where_its_vertices_say() {
    let mesh = sphere(Mapping::Mesh(mesh::tests::contents(1, &mesh::tests::SQUARE)), None);
    let half_way = 0.5f64.atan().to_degrees();
    assert_place(mesh.locate(ray(half_way, 0.0), 0), [0.75, 0.5]);
    assert_place(mesh.locate(ray(0.0, half_way), 1), [0.5, 0.25]);
    assert_eq!([46.0, 180.0].map(|yaw| mesh.locate(ray(yaw, 0.0), 0).coverage), [0.0; 2]);
}

#[test]
fn a_screen_stands_upright_ahead_and_has_no_twin_behind() {
    let screen = Sphere::screen(2.0, None);
    assert_place(screen.locate(ray(0.35f64.atan().to_degrees(), 0.0), 0), [0.75, 0.5]);
    assert_place(screen.locate(ray(0.0, 0.175f64.atan().to_degrees()), 0), [0.5, 0.25]);
    assert_eq!(screen.locate(ray(180.0, 0.0), 0).coverage, 0.0);
}

#[test]
fn the_spread_is_how_far_the_place_moves_for_a_pixel() {
    for mapping in [WHOLE, Mapping::Cubemap { padding: 0 }] {
        let sphere = sphere(mapping, None);
        let ray = ray(70.0, 60.0).moved(vec2(100.0, -40.0));
        let spot = sphere.locate(ray, 0);
        let moved = |pixels| (sphere.locate(ray.moved(pixels), 0).place - spot.place) * 2.0;
        let expected = Projected {
            place: spot.place,
            across: moved(Vec2::X / 2.0),
            down: moved(Vec2::Y / 2.0),
        }
        .spread();
        assert!((spot.spread / expected).abs_diff_eq(Vec2::ONE, 0.01), "{spot:?}, {expected}");
    }
}

#[test]
fn the_filter_goes_on_across_the_seam_the_poles_and_the_edges_of_a_cube() {
    let size = Size::new(60, 40);
    let lattice = Lattice::new(Area::whole(size), Size::new(1, 1), [0.0; 2]);
    for (mapping, tolerance) in [(WHOLE, 0.002), (Mapping::Cubemap { padding: 0 }, 0.012)] {
        let sphere = sphere(mapping, None);
        // Each sample holds its own direction.
        let direction_at = |sample: glam::IVec2| {
            let place = (sample.as_vec2() + 0.5) / lattice.size;
            let Shape::Facets(facets) = &sphere.shape else {
                let angles = (place - 0.5) * vec2(360.0, -180.0);
                return ray(angles.x.into(), angles.y.into()).direction;
            };
            let face = sample.x / 20 + sample.y / 20 * 3;
            (facets.all[2 * face as usize].to_direction * place.extend(1.0)).normalize()
        };
        for (yaw, pitch) in
            [(179.5, 0.0), (-179.9, 30.0), (20.0, 89.5), (0.0, -89.7), (44.9, 10.0), (5.0, 45.2)]
        {
            let ray = ray(yaw, pitch);
            let found = sphere.filter(
                &sphere.locate(ray, 0),
                0,
                lattice,
                SphereKernel::Cubic,
                direction_at,
            );
            assert!(found.abs_diff_eq(ray.direction, tolerance), "{yaw}, {pitch}: {found}");
        }
    }
}

#[test]
fn a_projection_that_leaves_no_picture_is_refused() {
    for mapping in [
        Mapping::Equirectangular { bounds: [0, 0, 1 << 31, 1 << 31] },
        Mapping::Cubemap { padding: 2000 },
        Mapping::Mesh(Vec::new()),
    ] {
        assert!(Sphere::new(&Projection { mapping, pose: [0; 3] }, None, SIZE).is_err());
    }
}
