//! Planning on machines that the tests describe.

mod lanes;
mod machines;
mod models;
mod prores;
mod routes;
