//! The pattern and the operation, as far as frames and diagnostics name them.

use std::collections::BTreeSet;

use crate::support::regex;
use crate::trace::{Calls, Failure, Kind, Rules, current_operation};

pub fn pattern(failure: &Failure, rules: &Rules) -> Option<String> {
    let trace = failure.trace(rules);
    let mut classes = trace.iter().filter_map(|(frame, _)| frame.strip_suffix("::matchAndRewrite"));
    // MLIR's own base classes only pass the call on.
    let in_frames = classes.find(|class| !regex!(r"^mlir::\w*Pattern\w*$").is_match(class));
    let in_message = || Some(regex!(r"^pattern '([^']+)'").captures(&failure.message)?.get(1)?.as_str());
    in_frames.or_else(in_message).map(str::to_owned)
}

/// `ir` has the names of the operations. `stderr` and `calls` are those of a run that failed.
pub fn operation(failure: &Failure, ir: &str, stderr: &str, calls: &Calls) -> Option<String> {
    let in_parser = || Some(regex!(r"custom op parser '([\w.$]+)'").captures_iter(stderr).last()?[1].to_owned());
    let in_message = || {
        let found =
            regex!(r"^'([\w$]+\.[\w.$]+)' op |\bop(?:eration)? '([\w$]+\.[\w.$]+)'").captures(&failure.message)?;
        Some(found.get(1).or(found.get(2))?.as_str().to_owned())
    };
    let in_frames = || {
        // An operation that is being made is made for some other, which is the one being worked on.
        let makes = regex!(r"::(build|create|createOrFold|replaceOpWithNewOp|inferReturnTypes)$");
        let callers = calls.0.iter().rposition(|call| makes.is_match(call.name())).map_or(0, |last| last + 1);
        let names = BTreeSet::from_iter(regex!(r"\b[a-z]\w*\.[\w.]+").find_iter(ir).map(|name| name.as_str()));
        calls.0[callers..].iter().find_map(|call| named_by(&call.symbol, &names))
    };
    // Under a transform script, the operation that is at work is the transform, whatever it works on.
    let in_script = || {
        let names = Vec::from_iter(regex!(r"\btransform\.[\w.]+").find_iter(ir).map(|name| name.as_str()));
        let applies = regex!(r"transform::(\w+)Op::apply(?:ToOne)?$");
        let class = calls.0.iter().find_map(|call| Some(applies.captures(call.name())?[1].to_lowercase()))?;
        names.into_iter().find(|name| name.replace(['_', '.'], "").ends_with(&class)).map(str::to_owned)
    };
    let in_note = || {
        let printed = current_operation(stderr).filter(|_| !failure.kind.is_of_process())?;
        Some(regex!(r#"^(?:[^"]*= )?"([\w$]+\.[\w.$]+)"\("#).captures(&printed)?[1].to_owned())
    };
    let has_own_message = !failure.kind.is_of_process() || failure.kind == Kind::FatalError;
    in_parser()
        .or_else(in_script)
        .or_else(in_frames)
        .or_else(|| in_message().filter(|_| has_own_message))
        .or_else(in_note)
}

/// The one of these operations whose class a function belongs to or takes: `arith.addi` for `mlir::arith::AddIOp`.
fn named_by(symbol: &str, names: &BTreeSet<&str>) -> Option<String> {
    let bare = |name: &str| name.replace(['_', '.'], "").to_lowercase();
    let symbol = symbol.replace("(anonymous namespace)::", "");
    let classes = regex!(r"(\w+)::(\w+)Op(?:Interface)?\b").captures_iter(&symbol).map(|found| found.extract().1);
    // A function or a module is only round what is being worked on.
    let classes = classes.filter(|[_, class]| !class.ends_with("Func") && !class.ends_with("Module"));
    let spellings =
        Vec::from_iter(classes.flat_map(|[namespace, class]| [bare(class), bare(namespace) + &bare(class)]));
    match Vec::from_iter(names.iter().filter(|name| spellings.contains(&bare(name))))[..] {
        [only] => Some((*only).to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_names_an_operation_only_if_the_ir_has_just_one_that_fits() {
        let names = BTreeSet::from(["affine.for", "vector.shape_cast", "func.func"]);
        let of = |symbol| named_by(symbol, &names);
        assert_eq!(of("mlir::affine::AffineForOp::fold()").as_deref(), Some("affine.for"));
        assert_eq!(of("lower(mlir::func::FuncOp, mlir::vector::ShapeCastOp)").as_deref(), Some("vector.shape_cast"));
        assert_eq!(of("mlir::scf::ForOp::fold()"), None);
        assert_eq!(of("Switch<mlir::affine::AffineForOp, mlir::vector::ShapeCastOp>()"), None);
    }
}
