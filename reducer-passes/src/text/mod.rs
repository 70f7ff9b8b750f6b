//! Any text, valid or not: its tokens, and edits of it.

pub mod affine_map;
pub mod amplify;
pub mod lexer;
pub mod named;
pub mod passes;
pub mod shaped;
mod splice;
mod tokens;

pub use splice::{Edit, Splice, apply};
pub use tokens::Tokens;
