//! Character animation for games and tools: motion matching, inverse kinematics and skinning. It needs no GPU.
//!
//! ```
//! use framestay_motion::glam::Vec2;
//! use framestay_motion::{Capture, Character, Database, Place, Stick, World};
//! use std::{sync::Arc, time::Duration};
//!
//! // `Capture::new` takes your own clips, from `Bvh::read` or `Gltf::read`.
//! let database = Arc::new(Database::new(&Capture::generated(), Default::default())?);
//! let (mut stick, world) = (Stick::new(Place::default()), World::new(&0.0));
//! let mut character = Character::new(&database, &stick, &world, 0.0);
//!
//! stick.velocity = Vec2::new(1.4, 0.0);
//! for _ in 0..300 {
//!     character.update(Duration::from_millis(10), &mut stick, &world);
//! }
//! assert!(character.pose().position(database.rig().hips()).x > 3.0);
//! # Ok::<(), framestay_motion::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read or write motion and models | [`Bvh`], [`Gltf`], [`GlbWriter`], [`Clip`], [`Model`] |
//! | prepare motion for a body | [`Capture`], [`Rig`], [`Gait`], [`Database`] |
//! | move a character by a stick, or along a route | [`Character`] with [`Stick`]; [`Performance`] with [`Route`] |
//! | use one part alone | [`ik`], [`search`], [`LookAt`], [`Volume`], [`Grapple`], [`DualQuat`] |
//!
//! Lengths are in metres and angles in radians. Y is up, a character at yaw 0 faces +z, and +x is then to its left.
//! Pairs are left and then right. All that is documented here stays in later releases.

mod box_tree;
mod character;
mod data;
mod error;
mod figure;
mod formats;
mod geometry;
pub mod ik;
mod matching;
mod mesh;
mod rig;
mod route;
mod spring;
mod text;

pub use character::{
    Approach, Character, Cue, Grapple, Ground, Hit, LookAt, Pilot, Stick, Stiffness, Tag, Volume,
    World,
};
pub use data::{Clip, Joint, Pose, Skeleton};
pub use error::{Error, Result};
pub use formats::{Bvh, GlbWriter, Gltf, Recording};
pub use geometry::{Place, Transform};
pub use glam;
pub use matching::{Database, DatabaseOptions, Weights, search};
pub use mesh::{DualQuat, Material, Mesh, Model, Vertex, Wrap};
pub use rig::{Capture, Gait, JointMap, Rig};
pub use route::{Obstacle, Performance, Point, Route, Sight, Terrain, Waypoint};

/// The frames of a database and the steps of a character, in each second.
const RATE: f32 = 60.0;
/// The length of one step of the simulation, in seconds.
const STEP: f32 = 1.0 / RATE;
