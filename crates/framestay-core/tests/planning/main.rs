//! Planning on machines that the tests describe.

mod encoders;
mod kernel_encoders;
mod lanes;
mod machines;
mod models;
mod prores;
mod prores_decoder;
mod routes;
mod surfaces;
mod targets;
