//! A function that fills several buffers cannot go while a program reads all over them, and inlining it would only
//! multiply its loops. A copy of a constant can do its job.

use crate::ir::code::{Code, Operand};
use crate::ir::module::{OpId, ValueId};
use crate::ir::step::Step;
use crate::ir::{Edit, Module, literal};
use crate::pass::once;
use crate::text::shaped::Shaped;

/// Each is spelled out.
const MOST_ELEMENTS: usize = 256;

/// One edit for each function that fills several buffers of one type.
pub fn list(module: &Module, round: usize) -> Option<Vec<Edit>> {
    once(round, || module.functions().filter_map(|(function, ..)| edit(module, function)).collect())
}

/// The new buffer that a call is the first to use.
fn filled_by(module: &Module, call: OpId) -> Option<ValueId> {
    let is_new = |&buffer: &ValueId| {
        module.definition(buffer).is_some_and(|op| matches!(&*module.ops[op].name, "memref.alloc" | "memref.alloca"))
            && module.values[buffer].uses.iter().all(|&(user, _)| user >= call)
    };
    module.ops[call].operands.iter().copied().find(is_new).filter(|_| module.ops[call].results.is_empty())
}

fn edit(module: &Module, function: OpId) -> Option<Edit> {
    let calls = module.calls(function).filter(|calls| calls.len() > 1)?;
    let buffers: Vec<ValueId> = calls.iter().map(|&call| filled_by(module, call)).collect::<Option<_>>()?;
    let ty = module.ty(buffers[0]);
    if buffers.iter().any(|&buffer| module.ty(buffer) != ty) {
        return None;
    }

    let name = (0..).map(|number| format!("data{number}")).find(|name| !module.symbol_users.contains_key(&**name))?;
    let (mut global, numbers) = (Code::new(String::new()), counting(&Shaped::parse(ty)?)?);
    global.add(None, "memref.global", &[], &format!("initial_value = {numbers}, sym_name = \"{name}\", type = {ty}"));
    let mut edit = vec![global.before(function), Step::Erase(function)];
    for (&call, buffer) in calls.iter().zip(buffers) {
        let mut code = Code::new(format!("fill{buffer}"));
        let data = code.value(ty, "memref.get_global", &[], &format!("name = @{name}"));
        code.add(None, "memref.copy", &[&data, &Operand::of(module, buffer)], "");
        edit.extend([code.before(call), Step::Erase(call)]);
    }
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
    let highest = match literal::width(buffer.element) {
        Some(1) => 1,
        Some(bits @ ..=9) => 2usize.pow(bits - 1) - 1,
        _ => MOST_ELEMENTS,
    };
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

    /// Two buffers of this type, filled by one function.
    fn results(ty: &str) -> Vec<String> {
        let body = format!("\"d.store\"(%m) : ({ty}) -> ()\n\"func.return\"() : () -> ()");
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
        let [text] = &results("memref<2x2xf32>")[..] else { panic!() };
        assert!(text.contains("dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>"), "{text}");
        assert_eq!(
            ["memref.global", "memref.copy", "@fill", "d.store"].map(|name| text.matches(name).count()),
            [1, 2, 0, 0]
        );
        assert!(results("memref<4xi3>")[0].contains("dense<[1, 2, 3, 1]>"));
    }

    #[test]
    fn a_large_or_dynamic_buffer_keeps_its_fill() {
        assert!(results("memref<100x100xf32>").is_empty() && results("memref<?xf32>").is_empty());
    }
}
