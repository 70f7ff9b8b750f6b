//! The list of passes. Those of one step of a reduction run in this order.

use crate::ir::Repair::{Arguments, ArgumentsThroughCalls, Casts, Constants};
use crate::ir::passes as ir;
use crate::pass::Level::{Bulk, Command, Custom, Detail, Line, Output, Spelling, Structure, Tidy, Token};
use crate::pass::Lister::{Flags, Ir, IrAndFlags, Observed, Raw, Text};
use crate::pass::Odds::{Good, Poor, Together};
use crate::pass::{Pass, Policy};
use crate::pipeline::passes as pipeline;
use crate::text::passes as text;

macro_rules! passes {
    ($($name:literal, $level:expr, $odds:expr, $lister:expr, $summary:literal $(, $policy:ident: $value:expr)*;)*) => {
        &[$(Pass {
            name: $name, summary: $summary, level: $level, odds: $odds, lister: $lister,
            policy: Policy { $($policy: $value,)* ..Policy::USUAL },
        }),*]
    };
}

pub static PASSES: &[Pass] = passes! {
    "chunks", Bulk, Good, Raw(text::chunks::list), "drop the chunks between `// -----` lines", needs_flag: Some("split-input-file");
    "shed-data", Bulk, Good, Raw(text::constants::shed), "drop large constants and resources";

    "drop-passes", Command, Good, Flags(pipeline::drop_passes), "drop flags, and passes of a --pass-pipeline";
    "drop-options", Command, Good, Flags(pipeline::drop_options), "drop the options of passes";

    "fortran-blocks", Line, Good, Raw(text::fortran::blocks), "drop Fortran statements, each with its whole block";
    "unwrap-fortran", Line, Poor, Raw(text::fortran::unwrap), "replace a Fortran construct by its body";
    "lines", Line, Good, Text(text::lines::statements), "drop lines, each with the bracket groups that it opens";
    "unwrap-lines", Line, Good, Text(text::lines::unwrap), "drop the first and last line of a `{ }` group";

    "default-attributes", Custom, Poor, Text(text::defaults::list), "drop attributes that the printer has spelled out";
    "comments", Tidy, Good, Text(text::comments::list), "drop comments and blank lines";
    "top-module", Tidy, Good, Text(text::lines::top_module), "drop the `module { }` that the parser adds by itself";
    "short-names", Tidy, Good, Text(text::names::symbols), "give symbols short plain names";

    "first-difference", Output, Together, Observed(ir::prints::first_difference), "cut a program's prints down to the first that differs", for_programs: Some(true);

    "fold-shapes", Structure, Poor, Ir(ir::fold_shapes::list, Arguments), "replace a computed shape by a constant, spelled as the input spells its own";
    "delete-ops", Structure, Good, Ir(ir::delete::by_depth, Arguments), "delete functions and operations, and repair their uses";
    "unnest", Structure, Poor, IrAndFlags(ir::unnest::list), "take wrappers off the IR and off the --pass-pipeline together";
    "flatten-cfg", Structure, Good, Ir(ir::flatten_cfg::list, Arguments), "join all blocks of a region into one";
    "function-results", Structure, Good, Ir(ir::signature::results, Arguments), "drop function results, with their callers";
    "hoist-regions", Structure, Good, Ir(ir::hoist::regions, Arguments), "replace an operation by the body of a region";
    "loop-values", Structure, Good, Ir(ir::carried::list, Arguments), "drop a value carried through regions: operand, argument, yield and result";
    "unreachable-blocks", Structure, Good, Ir(ir::blocks::unreachable, Arguments), "drop blocks that nothing branches to";
    "take-branches", Structure, Good, Ir(ir::branches::list, Arguments), "take one side of a branch (cf, llvm, spirv)";
    "block-arguments", Structure, Good, Ir(ir::blocks::arguments, Arguments), "drop block arguments, with the operands of their branches";
    "merge-blocks", Structure, Good, Ir(ir::blocks::merge, Arguments), "merge a block into the one before it, or branch around it";
    "return-early", Structure, Good, Ir(ir::branches::returns, Arguments), "replace a branch by a return (func, llvm)";
    "drop-cases", Structure, Good, Ir(ir::cases::list, Arguments), "drop a case of a switch, with its value";
    "empty-bodies", Structure, Poor, Ir(ir::empty::list, Arguments), "empty a function to a declaration, or a region to nothing";
    "inline-calls", Structure, Poor, Ir(ir::inline::list, Arguments), "inline a function into its only call";
    "print-earlier", Structure, Poor, Ir(ir::prints::earlier, Constants), "print an earlier value instead of a later one", for_programs: Some(true);
    "hoist-pairs", Structure, Poor, Ir(ir::hoist::pairs, Arguments), "replace two nested operations by the body of the inner one", for_programs: Some(false);
    "forward-values", Structure, Poor, Ir(ir::forward::results, Arguments), "replace a result by an operand or an earlier value of its type";
    "return-results", Structure, Poor, Ir(ir::sink::list, Arguments), "return a value, instead of the operations that keep it alive", for_programs: Some(false);
    "make-arguments", Structure, Poor, Ir(ir::delete::producers, ArgumentsThroughCalls), "turn operands and placeholder casts into function arguments", for_programs: Some(false);
    "function-arguments", Structure, Good, Ir(ir::signature::arguments, Casts), "drop unused function arguments, with their callers";
    "merge-arguments", Structure, Good, Ir(ir::signature::merge, Casts), "merge function arguments of one type";
    "unwrap-modules", Structure, Good, Ir(ir::hoist::wrappers, Casts), "unwrap nested modules, and functions that need no arguments";
    "plain-functions", Structure, Poor, Ir(ir::containers::list, Casts), "make a dialect's own function or circuit a func.func", for_programs: Some(false);

    // Types go after loops, which need operands of different types, and before dimensions, which have edits for each.
    "one-trip", Detail, Poor, Ir(ir::one_trip::list, Constants), "replace a loop by one of its trips", for_programs: Some(true);
    "drop-loops", Detail, Poor, Ir(ir::loops::list, Casts), "drop a loop of an operation with indexing maps, and its dimensions";
    "drop-attributes", Detail, Together, Ir(ir::attributes::list, Casts), "drop attributes and properties";
    "locations", Spelling, Good, Text(text::locations::list), "drop locations";
    "splat-constants", Spelling, Good, Raw(text::constants::splat), "make dense constants splats, and drop resources";
    "plain-types", Spelling, Together, Text(text::types::plain), "drop layouts, encodings and memory spaces";
    "scalar-types", Spelling, Together, Text(text::types::scalar), "replace shaped and dialect types by scalars";
    "small-shapes", Spelling, Together, Text(text::shapes::extents), "make extents small and static";
    "element-types", Spelling, Together, Text(text::types::elements), "use i32 and f32 for other element types";

    "map-operands", Detail, Good, Ir(ir::map_operands::list, Casts), "drop an input of an affine map or set, with its operand";
    "drop-operands", Detail, Poor, Ir(ir::operands::list, Casts), "drop operands and unused results, keeping segment sizes right";
    "shorten-lists", Detail, Poor, Ir(ir::operands::list_items, Casts), "drop an item from all lists of an operation that have one length";
    "reuse-operands", Detail, Poor, Ir(ir::forward::operands, Casts), "replace an argument's only use by an earlier value";
    "drop-dimensions", Detail, Together, Ir(ir::dimensions::list, Casts), "drop a dimension of a shaped type, or make it static, with its indices, lists and maps";
    "make-constants", Detail, Poor, Ir(ir::constants::list, Casts), "replace a placeholder cast or an operation by a constant (arith)", for_programs: Some(false);

    "type-fields", Spelling, Poor, Text(text::fields::list), "drop or simplify the fields of nested types";
    "affine-maps", Spelling, Good, Text(text::affine::list), "simplify the expressions of affine maps and sets";
    "attribute-items", Spelling, Poor, Text(text::lists::attribute_items), "drop items of array, dictionary and dialect attributes";
    "small-numbers", Spelling, Good, Text(text::numbers::list), "make numbers 0, 1 or 2";

    "return-values", Token, Good, Text(text::functions::results), "drop the results of a function in custom syntax", for_programs: Some(false);
    "lines-to-arguments", Token, Good, Text(text::functions::arguments), "turn a defining line into a function argument", for_programs: Some(false);
    "brackets", Token, Good, Text(text::brackets::list), "empty, drop or unwrap bracket groups";
    "list-items", Token, Good, Text(text::lists::items), "drop items of comma-separated lists";
    "low-ranks", Token, Together, Text(text::shapes::ranks), "drop a dimension of a shaped type";
    "aliases", Token, Good, Text(text::names::aliases), "inline aliases that are used once";
    "raw-lines", Token, Poor, Text(text::lines::raw), "drop single lines, whatever their brackets";
    "tokens", Token, Poor, Text(text::tokens::list), "drop phrases and single tokens";
    "short-values", Token, Good, Text(text::names::values), "give values short names";
};
