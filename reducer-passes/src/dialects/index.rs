//! The `index` dialect.

use super::{Dialect, Hazard, Sign};

pub const DIALECT: Dialect = Dialect {
    name: "index",
    works_by_lane: true,
    operations: &[
        (Hazard::None, "constant bool.constant sizeof add sub mul maxs maxu mins minu and or xor casts castu cmp"),
        (Hazard::Division(Sign::Signed), "divs rems ceildivs floordivs"),
        (Hazard::Division(Sign::Unsigned), "divu remu ceildivu"),
        (Hazard::ShiftLeft, "shl"),
        (Hazard::ShiftRight(Sign::Signed), "shrs"),
        (Hazard::ShiftRight(Sign::Unsigned), "shru"),
    ],
    ..Dialect::UNKNOWN
};
