//! The `arith` dialect.

use super::{Dialect, Hazard, Sign};

pub const DIALECT: Dialect = Dialect {
    name: "arith",
    works_by_lane: true,
    operations: &[
        (
            Hazard::None,
            "constant andi ori xori maxsi maxui minsi minui cmpi select extsi extui index_cast index_castui",
        ),
        (Hazard::None, "addui_extended mulsi_extended mului_extended"),
        (Hazard::None, "negf addf subf mulf divf remf maximumf minimumf cmpf extf truncf sitofp uitofp"),
        (Hazard::Wraps("addi"), "addi"),
        (Hazard::Wraps("subi"), "subi"),
        (Hazard::Wraps("muli"), "muli"),
        (Hazard::BitsOfFloat, "bitcast"),
        (Hazard::EitherZero, "maxnumf minnumf"),
        (Hazard::Truncation, "trunci"),
        (Hazard::Division(Sign::Signed), "divsi remsi ceildivsi floordivsi"),
        (Hazard::Division(Sign::Unsigned), "divui remui ceildivui"),
        (Hazard::ShiftLeft, "shli"),
        (Hazard::ShiftRight(Sign::Signed), "shrsi"),
        (Hazard::ShiftRight(Sign::Unsigned), "shrui"),
        (Hazard::FloatToInteger(Sign::Signed), "fptosi"),
        (Hazard::FloatToInteger(Sign::Unsigned), "fptoui"),
    ],
    ..Dialect::UNKNOWN
};
