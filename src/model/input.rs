//! What a compiler reads.

use std::borrow::Cow;
use std::sync::Arc;

use reducer_passes::Case;

use crate::support::encoding;

#[derive(Clone)]
pub enum Input {
    /// The flags of the case are not looked at.
    Text(Case),
    Bytecode(Arc<[u8]>),
}

impl Input {
    pub fn from_text(text: &str) -> Self {
        Self::Text(Case::new(text, Vec::new()))
    }

    /// Whether it is MLIR's bytecode or LLVM's bitcode.
    pub fn is_bytecode(bytes: &[u8]) -> bool {
        bytes.starts_with(b"ML\xEFR") || bytes.starts_with(b"BC\xC0\xDE")
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        if Self::is_bytecode(bytes) { Self::Bytecode(bytes.into()) } else { Self::from_text(&encoding::to_text(bytes)) }
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Text(case) => encoding::to_bytes(case.text()),
            Self::Bytecode(bytes) => Cow::Borrowed(bytes),
        }
    }

    /// In bytes.
    pub fn len(&self) -> usize {
        match self {
            Self::Text(case) => case.text().len(),
            Self::Bytecode(bytes) => bytes.len(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(case) => Some(case.text()),
            Self::Bytecode(_) => None,
        }
    }
}
