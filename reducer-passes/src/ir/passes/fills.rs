//! The loops that fill a program's buffers cannot go while the rest reads all over them. A copy of a constant can do
//! their job.

use indexmap::{IndexMap, IndexSet};

use crate::ir::code::{Code, Operand};
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module, literal};
use crate::pass::once;
use crate::text::shaped::Shaped;

/// Each is spelled out.
const MOST_ELEMENTS: usize = 256;
/// A loop or two reads better than a table of numbers.
const FEWEST_OPERATIONS_SAVED: usize = 4;

/// One edit for each type of buffer.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    once(round, || {
        let mut by_type = IndexMap::<&str, Vec<(ValueId, OpId)>>::new();
        for op in module.op_ids().filter(|&op| matches!(&*module.ops[op].name, "memref.alloc" | "memref.alloca")) {
            for buffer in module.ops[op].results.clone() {
                by_type.entry(module.ty(buffer)).or_default().extend(fill(module, op, buffer).map(|op| (buffer, op)));
            }
        }
        by_type.iter().filter_map(|(ty, fills)| edit(module, ty, fills)).collect()
    })
}

/// The call or the loop that is first to use a buffer.
fn fill(module: &Module, alloc: OpId, buffer: ValueId) -> Option<OpId> {
    let first = module.values[buffer].uses.iter().map(|&(user, _)| user).min()?;
    let is_beside = |&op: &OpId| module.ops[op].block == module.ops[alloc].block;
    let outer = std::iter::once(first).chain(module.ancestors(first)).find(is_beside)?;
    let is_loop = outer != first && module.ops[first].name.ends_with("store");
    (module.ops[outer].results.is_empty() && (is_loop || module.is_call(outer))).then_some(outer)
}

fn edit(module: &Module, ty: &str, fills: &[(ValueId, OpId)]) -> Option<Edit> {
    let mut erased = IndexSet::<OpId>::from_iter(fills.iter().map(|&(_, op)| op));
    let loses_all_calls = |&function: &OpId| {
        let calls = module.users_of_symbol(function);
        !calls.is_empty() && calls.iter().all(|call| erased.contains(call))
    };
    erased.extend(Vec::from_iter(module.functions().map(|(function, ..)| function).filter(loses_all_calls)));
    let is_gone = |&op: &OpId| erased.contains(&op) || module.ancestors(op).any(|outer| erased.contains(&outer));
    if module.op_ids().filter(is_gone).count() < fills.len() * 2 + 1 + FEWEST_OPERATIONS_SAVED {
        return None;
    }

    let name = (0..).map(|number| format!("data{number}")).find(|name| !module.symbol_users.contains_key(&**name))?;
    let (mut global, numbers) = (Code::new(String::new()), counting(&Shaped::parse(ty)?)?);
    global.add(None, "memref.global", &[], &format!("initial_value = {numbers}, sym_name = \"{name}\", type = {ty}"));
    let mut edit = vec![global.before(module.function_around(fills.first()?.1)?)];
    for &(buffer, fill) in fills {
        let mut code = Code::new(format!("fill{buffer}"));
        let data = code.value(ty, "memref.get_global", &[], &format!("name = @{name}"));
        code.add(None, "memref.copy", &[&data, &Operand::of(module, buffer)], "");
        edit.push(code.before(fill));
    }
    edit.extend(erased.into_iter().map(Step::Erase));
    Some(edit)
}

/// A constant whose elements count up from 1, so that a read of the wrong one shows.
fn counting(buffer: &Shaped) -> Option<String> {
    let extents: Vec<usize> = buffer.extents.iter().map(|extent| extent.parse().ok()).collect::<Option<_>>()?;
    let count = extents.iter().try_fold(1, |count: usize, &extent| count.checked_mul(extent))?;
    if !(1..=MOST_ELEMENTS).contains(&count) || !buffer.extras.is_empty() {
        return None;
    }
    // Narrow integers start over before they overflow.
    let highest = literal::width(buffer.element).map_or(MOST_ELEMENTS, |bits| (1 << bits.clamp(2, 10) >> 1) - 1);
    let number = |index| Some(literal::of(buffer.element, (index % highest + 1) as i64)?.split(' ').next()?.to_owned());
    let mut items: Vec<String> = (0..count).map(number).collect::<Option<_>>()?;
    for &extent in extents.iter().rev() {
        items = items.chunks(extent).map(|row| format!("[{}]", row.join(", "))).collect();
    }
    Some(format!("dense<{}> : {}", items[0], Shaped { kind: "tensor", ..buffer.clone() }))
}

#[cfg(test)]
mod tests {
    use crate::Case;
    use crate::testing::{each_of, function, procedure};

    /// Two buffers of this type, filled by a function with this many stores.
    fn results(ty: &str, stores: usize) -> Vec<String> {
        let body = format!("\"d.store\"(%m) : ({ty}) -> ()\n").repeat(stores) + "\"func.return\"() : () -> ()";
        let buffer = |name| {
            format!(
                "{name} = \"memref.alloc\"() : () -> {ty} \"func.call\"({name}) <{{callee = @fill}}> : ({ty}) -> ()\n"
            )
        };
        let main = buffer("%a") + &buffer("%b") + &format!("\"d.use\"(%a, %b) : ({ty}, {ty}) -> ()");
        let text = function("fill", &format!("%m: {ty}"), "()", &body) + &procedure("", &main);
        each_of("copy-fills", &Case::new(&text, Vec::new()).as_program("f"))
    }

    #[test]
    fn buffers_of_one_type_share_a_constant_that_counts_up() {
        let [text] = &results("memref<2x2xf32>", 5)[..] else { panic!() };
        assert!(text.contains("dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>"), "{text}");
        assert_eq!(
            ["memref.global", "memref.copy", "@fill", "d.store"].map(|name| text.matches(name).count()),
            [1, 2, 0, 0]
        );
        assert!(results("memref<4xi3>", 5)[0].contains("dense<[1, 2, 3, 1]>"));
    }

    #[test]
    fn a_short_fill_and_a_large_or_dynamic_buffer_stay() {
        assert!(results("memref<2x2xf32>", 4).is_empty());
        assert!(results("memref<100x100xf32>", 5).is_empty() && results("memref<?xf32>", 5).is_empty());
    }
}
