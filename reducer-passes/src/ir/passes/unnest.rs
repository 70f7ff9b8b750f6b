//! Wrappers that a pipeline names go from the IR and from the pipeline together: neither could lose them alone.

use std::ops::Range;

use crate::Flag;
use crate::ir::module::OpId;
use crate::ir::step::Step;
use crate::ir::{Edit, Module};
use crate::pass::EditWithFlags;

/// One round for each run of levels that could go, the longest first. Each has the flags that go with its edit.
pub fn list(module: &Module, flags: &[Flag], round: usize) -> Option<EditWithFlags> {
    let (at, pipeline) = flags.iter().enumerate().find_map(|(at, flag)| Some((at, flag.pipeline()?)))?;
    let anchors = pipeline.anchors();
    // The passes still need the operation that they run on, unless the top module will do.
    let end = anchors.len() - usize::from(anchors.len() == 1 || anchors.last() != anchors.first());
    let levels = operations_by_level(module, &anchors[..end])?;
    let runs = (1..end).rev().flat_map(|length| (1..=end - length).map(move |start| start..start + length));
    let (run, edit) =
        runs.flat_map(|run| edits(module, &levels, run.clone()).map(move |edit| (run.clone(), edit))).nth(round)?;
    let mut flags = flags.to_vec();
    flags[at] = flags[at].with_value(&pipeline.without_anchors(run).to_string());
    Some((edit, flags))
}

/// The operations that each of the anchors stands for.
fn operations_by_level(module: &Module, anchors: &[&str]) -> Option<Vec<Vec<OpId>>> {
    let mut levels = vec![vec![module.root()?]];
    for &name in anchors.iter().skip(1) {
        let blocks = levels.last()?.iter().filter_map(|&outer| module.single_block(outer, 0));
        let inner = blocks.flat_map(|block| module.blocks[block].ops.iter().copied());
        levels.push(inner.filter(|&op| module.ops[op].name == name).collect());
    }
    Some(levels)
}

/// Puts what the innermost wrappers hold in place of the outermost: as it is, and then with each of the wrappers'
/// dialect attributes on the new parent. Passes look for such a one, as for a target, in all that is round them.
fn edits(module: &Module, levels: &[Vec<OpId>], run: Range<usize>) -> impl Iterator<Item = Edit> {
    let (outermost, mut edit) = (&levels[run.start], Vec::new());
    for &wrapper in &levels[run.end - 1] {
        let place = std::iter::once(wrapper).chain(module.ancestors(wrapper)).nth(run.len() - 1);
        if let Some((block, place)) = module.single_block(wrapper, 0).zip(place) {
            edit.push(Step::Move(block, place));
            edit.extend(module.terminator(block).map(Step::Erase));
        }
    }
    edit.extend(outermost.iter().map(|&op| Step::Erase(op)));

    let parent = outermost.first().and_then(|&op| module.parent(op));
    let values = levels[run].iter().filter_map(|level| level.first()).flat_map(|&op| module.entries(op));
    let keep = |(_, _, value): (usize, &str, &str)| {
        let (name, _) = value.strip_prefix('#')?.split_once('<')?;
        Some(Step::AddAttribute(parent?, name.to_owned(), value.to_owned()))
    };
    let kept: Vec<Option<Step>> = std::iter::once(None).chain(values.filter_map(keep).map(Some)).collect();
    kept.into_iter().filter(move |_| parent.is_some()).map(move |step| edit.iter().cloned().chain(step).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::procedure;
    use crate::{Case, Flag, Pass};

    fn wrap(name: &str, attributes: &str, body: &str) -> String {
        format!("\"{name}\"() ({{\n{body}}}) {attributes} : () -> ()\n")
    }

    fn offers(ir: &str, pipeline: &str) -> Vec<(String, String)> {
        let case = Case::new(ir, vec![Flag::new(format!("--pass-pipeline={pipeline}"))]);
        let rounds = (0..).map_while(|round| Pass::named("unnest").unwrap().propose(&case, round));
        let cases = rounds.filter_map(|round| round.apply(&[0]));
        cases.map(|case| (case.text().to_owned(), case.flags()[0].value().unwrap().to_owned())).collect()
    }

    fn printed(ir: &str) -> String {
        Case::new(ir, Vec::new()).reprinted().unwrap().text().to_owned()
    }

    #[test]
    fn takes_off_all_wrappers_first_and_then_keeps_their_target() {
        let function = procedure("", "");
        let inner = wrap("builtin.module", "", &function) + "\"a.variant_end\"() : () -> ()\n";
        let ir = wrap("builtin.module", "", &wrap("a.variant", "{to = #a.target<1>}", &inner));
        let found = offers(&ir, "builtin.module(a.variant(builtin.module(func.func(x{y=1}))))");
        let bare = "builtin.module(func.func(x{y=1}))".to_owned();
        assert_eq!(found[0], (printed(&wrap("builtin.module", "", &function)), bare.clone()));
        assert_eq!(found[1], (printed(&wrap("builtin.module", "{a.target = #a.target<1>}", &function)), bare));
        assert_eq!(found.last().unwrap().1, "builtin.module(a.variant(func.func(x{y=1})))");
    }

    #[test]
    fn a_pass_on_an_inner_module_moves_to_the_top_one() {
        let function = procedure("", "");
        let ir = wrap("builtin.module", "", &wrap("builtin.module", "", &function));
        let top = (printed(&wrap("builtin.module", "", &function)), "builtin.module(x)".to_owned());
        assert_eq!(offers(&ir, "builtin.module(builtin.module(x))"), [top]);
        for flat in ["builtin.module(x)", "builtin.module(func.func(x))", "builtin.module(x,builtin.module(y))"] {
            assert_eq!(offers(&ir, flat), []);
        }
    }
}
