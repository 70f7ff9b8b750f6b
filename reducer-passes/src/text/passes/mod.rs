//! Passes over any text.

pub mod affine;
pub mod brackets;
pub mod chunks;
pub mod comments;
pub mod constants;
pub mod defaults;
pub mod fields;
pub mod fortran;
pub mod functions;
pub mod lines;
pub mod lists;
pub mod locations;
pub mod names;
pub mod numbers;
pub mod shapes;
pub mod tokens;
pub mod types;
