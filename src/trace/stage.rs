//! The part of a compilation in which a failure happens.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::frame::Frame;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Parse,
    Verify,
    Pass,
    Print,
}

impl Stage {
    /// From a whole stack, outermost frames included.
    pub(super) fn of(frames: &[Frame]) -> Option<Self> {
        let has = |starts: &[&str]| {
            frames.iter().filter_map(Frame::name).any(|name| starts.iter().any(|start| name.starts_with(start)))
        };
        if has(&["mlir::detail::OpToOpPassAdaptor::", "mlir::PassManager::run"]) {
            Some(Self::Pass)
        } else if has(&["mlir::Operation::print", "mlir::writeBytecodeToFile", "OperationPrinter::"]) {
            Some(Self::Print)
        } else if has(&["mlir::verify"]) {
            Some(Self::Verify)
        } else {
            has(&["mlir::parseSource", "mlir::parseAsmSource", "mlir::readBytecodeFile"]).then_some(Self::Parse)
        }
    }
}
