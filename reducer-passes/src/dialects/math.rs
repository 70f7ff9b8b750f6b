//! The `math` dialect.

use super::{Dialect, Hazard};

/// `ipowi` has no row, as 0 to a negative power divides by zero. Nor has `clampf`, whose bounds may cross.
pub const DIALECT: Dialect = Dialect {
    name: "math",
    works_by_lane: true,
    operations: &[
        (Hazard::None, "absi ctlz cttz ctpop absf ceil floor round roundeven trunc fma isfinite isinf isnan isnormal"),
        (Hazard::BitsOfFloat, "copysign"),
        (Hazard::None, "sqrt rsqrt cbrt powf fpowi exp exp2 expm1 log log2 log10 log1p erf erfc"),
        (Hazard::None, "sin cos sincos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh"),
    ],
    ..Dialect::UNKNOWN
};
