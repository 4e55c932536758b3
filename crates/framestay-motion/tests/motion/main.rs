//! The crate as a game or a tool uses it.

mod bvh;
mod captured;
mod characters;
mod courses;
mod glb_writer;
mod gltf;
mod routes;
mod searches;
mod skinning;
mod solvers;
mod stairs;
mod trace;
