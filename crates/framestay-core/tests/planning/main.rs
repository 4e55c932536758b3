//! Planning on machines that the tests describe.

mod lanes;
mod machines;
mod prores;
mod routes;
