//! Programs with undefined behaviour, on which a guard shows whether it works in the user's runner.

use reducer_passes::{Case, Flag};

use crate::model::Pipe;

pub const READS_UNWRITTEN: &str = r#"%buffer = "memref.alloc"() {operandSegmentSizes = array<i32: 0, 0>, operand_segment_sizes = array<i32: 0, 0>} : () -> memref<i32>
%loaded = "memref.load"(%buffer) : (memref<i32>) -> i32"#;

pub const DIVIDES_BY_ZERO: &str = r#"%zero = "arith.constant"() {value = 0 : i32} : () -> i32
%quotient = "arith.divui"(%zero, %zero) : (i32, i32) -> i32"#;

/// The body, in the function that this pipe's runner calls.
pub fn program(body: &str, pipe: &Pipe) -> Case {
    let flag = pipe.runner.flags.iter().find(|flag| flag.name() == "entry-point-result");
    let (results, end) = match flag.and_then(Flag::value).unwrap_or("f32") {
        "void" => ("()", r#""func.return"() : () -> ()"#.to_owned()),
        ty => {
            let zero = if ty.starts_with('f') { "0.0" } else { "0" };
            let constant = format!(r#"%result = "arith.constant"() {{value = {zero} : {ty}}} : () -> {ty}"#);
            (ty, format!("{constant}\n\"func.return\"(%result) : ({ty}) -> ()"))
        }
    };
    let name = pipe.entry();
    let attributes = format!("function_type = () -> {results}, sym_name = \"{name}\"");
    Case::new(&format!("\"func.func\"() ({{\n{body}\n{end}\n}}) {{{attributes}}} : () -> ()\n"), Vec::new())
        .as_program(name)
}
