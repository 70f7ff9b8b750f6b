//! Programs that stay defined only through one operation, which a reduction would gladly take out.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{FOLD, interpreter};
use crate::support::*;
use crate::wrong_output::{against, pipeline};

/// Each makes `%at`, which is 3, of a `%key` that is 3 more than a multiple of 4.
const TAMERS: [&str; 3] = [
    "%at = arith.minui %key, %three : i32",
    "%at = arith.remui %key, %four : i32",
    "%is_small = arith.cmpi ult, %key, %four : i32\n%at = arith.select %is_small, %key, %three : i32",
];

/// Each makes `%entry`, and is undefined for `%key` in place of `%at`. No guard checks the second.
const HAZARDS: [&str; 5] = [
    "%lane = arith.index_cast %at : i32 to index\n%entry = vector.extract %table[%lane] : i32 from vector<4xi32>",
    "%entry = llvm.extractelement %table[%at : i32] : vector<4xi32>",
    "%entry = arith.shli %large, %at : i32",
    "%divisor = arith.subi %key, %at : i32\n%zero = arith.divui %three, %divisor : i32\n%entry = arith.ori %zero, %large : i32",
    "%rest = arith.subi %four, %at overflow<nuw> : i32\n%entry = arith.muli %rest, %large : i32",
];

fn program(tamer: &str, hazard: &str, key: u32, large: u32) -> String {
    format!(
        "func.func @pick(%table: vector<4xi32>, %key: i32, %large: i32) -> index {{
%three = arith.constant 3 : i32
%four = arith.constant 4 : i32
{tamer}
{hazard}
%wide = arith.index_cast %entry : i32 to index
%byte = arith.index_cast %wide : index to i8
%back = arith.index_cast %byte : i8 to index
return %back : index
}}
func.func @main() {{
%table = arith.constant dense<[10, 20, 30, {large}]> : vector<4xi32>
%key = arith.constant {key} : i32
%large = arith.constant {large} : i32
%picked = call @pick(%table, %key, %large) : (vector<4xi32>, i32, i32) -> index
vector.print %picked : index
return
}}
"
    )
}

fn interpret(scratch: &Scratch, name: &str) -> Result<(), String> {
    scratch.shell(&format!("mlir-opt-22 {name} --mlir-print-op-generic -o generic.mlir")).exits(0);
    interpreter::run(&scratch.read("generic.mlir"))
}

#[test]
fn each_hazard_is_undefined_without_its_tamer() {
    let scratch = Scratch::new();
    for hazard in HAZARDS {
        scratch.write("in.mlir", program("%at = arith.ori %key, %three : i32", hazard, 39, 300));
        assert!(interpret(&scratch, "in.mlir").is_err(), "{hazard}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 4, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_result_has_undefined_behaviour(
        tamer in prop::sample::select(&TAMERS[..]),
        hazard in prop::sample::select(&HAZARDS[..]),
        key in 8..60u32,
        large in 256..9000u32,
    ) {
        let scratch = Scratch::new();
        scratch.write("in.mlir", program(tamer, hazard, key * 4 + 3, large));
        prop_assert_eq!(interpret(&scratch, "in.mlir"), Ok(()));
        scratch.reduce(&format!("in.mlir {}", against(&pipeline(FOLD))));
        prop_assert_eq!(interpret(&scratch, "out.mlir"), Ok(()), "{}", scratch.ir("out.mlir"));
    }
}
