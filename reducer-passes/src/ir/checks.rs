//! Checks that a program makes as it runs, for what MLIR leaves undefined and a processor lets pass.
//!
//! MLIR's own `--generate-runtime-verification` crashes on some programs, knows no `affine` or `arith` operation, and
//! is missing from older builds.

use super::code::{Code, Operand, given_name};
use super::layout::Repair;
use super::literal;
use super::module::{Module, OpId};
use super::step::{Edit, Step};
use crate::dialects::{self, Hazard};
use crate::text::Tokens;
use crate::text::shaped::{DYNAMIC, Shaped};

pub struct Check {
    /// In words, for when it fails.
    pub finds: String,
    edit: Edit,
}

/// The predicates of `arith.cmpi`.
#[derive(Clone, Copy)]
enum Is {
    Equal = 0,
    Unequal = 1,
    Greater = 4,
    /// Without sign, so that a negative number is not.
    Below = 6,
}

pub fn list(module: &Module) -> Vec<Check> {
    let check = |op: OpId| {
        let (finds, edit) = Checker { module, op, code: Code::new(format!("check{op}")) }.check()?;
        let function = module.entry(module.function_around(op)?, "sym_name")?.1.trim_matches('"');
        Some(Check { finds: format!("`{}` in @{function} {finds}", module.ops[op].name), edit })
    };
    module.op_ids().filter_map(check).collect()
}

pub fn apply(module: &Module, count: usize, unwritten: Option<u8>) -> Option<String> {
    let mut steps: Edit = list(module).into_iter().take(count).flat_map(|check| check.edit).collect();
    let written = |op: OpId| Checker { module, op, code: Code::new(format!("written{op}")) }.check_written(unwritten?);
    steps.extend(module.op_ids().filter_map(written));
    let text = super::apply(module, &steps, Repair::Constants)?;
    // There they get whatever the heap is filled with.
    Some(text.replace("\"memref.alloca\"(", "\"memref.alloc\"("))
}

struct Checker<'a> {
    module: &'a Module,
    op: OpId,
    code: Code,
}

impl Checker<'_> {
    fn check(mut self) -> Option<(&'static str, Edit)> {
        let (module, op) = (self.module, &self.module.ops[self.op]);
        let operands = Vec::from_iter(op.operands.iter().map(|&value| Operand::of(module, value)));
        let (_, name) = op.name.split_once('.')?;
        let finds = match (dialects::of(&op.name).hazard)(name)? {
            Hazard::Load => self.access(operands.split_first()?, module.ty(op.results.clone().next()?))?,
            Hazard::Store => self.access(operands.get(1..)?.split_first()?, &operands[0].ty)?,
            Hazard::Slice(sliced) => self.slice(operands.get(sliced..)?.split_first()?)?,
            Hazard::SignedDivision => self.division(&operands, true)?,
            Hazard::UnsignedDivision => self.division(&operands, false)?,
            Hazard::Shift => {
                let amount = operands.get(1)?;
                self.assert_number(amount, Is::Below, element_width(&amount.ty)?.into());
                "shifts by its width or more"
            }
            Hazard::Overflow => self.overflow(name, &operands)?,
            Hazard::Step => {
                self.assert_number(operands.get(2)?, Is::Greater, 0);
                "has a step that is not positive"
            }
            Hazard::TripOrder if op.results.is_empty() => return self.backwards(&operands),
            Hazard::TripOrder => return None,
        };
        Some((finds, vec![self.code.before(self.op)]))
    }

    /// Only for wide numbers: a narrow one may well be made of these bytes by right.
    fn check_written(mut self, fill: u8) -> Option<Step> {
        let op = &self.module.ops[self.op];
        let result = op.results.clone().next().filter(|_| matches!(op.name.as_str(), "memref.load" | "affine.load"))?;
        let mut loaded = Operand::of(self.module, result);
        if let Some(bits) = loaded.ty.strip_prefix('f').filter(|bits| matches!(*bits, "32" | "64")) {
            loaded = self.code.value(&format!("i{bits}"), "arith.bitcast", &[&loaded], "");
        }
        let width = literal::width(&loaded.ty).filter(|width| matches!(width, 32 | 64))?;
        self.assert_number(&loaded, Is::Unequal, i64::from_ne_bytes([fill; 8]) >> (64 - width));
        Some(self.code.before(self.module.next(self.op)?))
    }

    fn compare(&mut self, left: &Operand, is: Is, right: &Operand) -> Operand {
        let ty = Shaped::parse(&left.ty).map_or("i1".to_owned(), |ty| Shaped { element: "i1", ..ty }.to_string());
        self.code.value(&ty, "arith.cmpi", &[left, right], &format!("predicate = {} : i64", is as u8))
    }

    fn compare_with(&mut self, left: &Operand, is: Is, number: i64) -> Operand {
        let right = self.code.constant(&left.ty, number);
        self.compare(left, is, &right)
    }

    fn assert_number(&mut self, left: &Operand, is: Is, number: i64) {
        let holds = self.compare_with(left, is, number);
        self.assert(holds);
    }

    fn assert(&mut self, mut holds: Operand) {
        if let Some(ty) = Shaped::parse(&holds.ty.clone()) {
            let lanes: u64 = ty.extents.iter().flat_map(|extent| extent.parse::<u64>()).product();
            let flat = self.code.value(&format!("vector<{lanes}xi1>"), "vector.shape_cast", &[&holds], "");
            holds = self.code.value("i1", "vector.reduction", &[&flat], "kind = #vector.kind<and>");
        }
        self.code.add(None, "cf.assert", &[&holds], "msg = \"\"");
    }

    fn assert_within(&mut self, index: &Operand, shaped: &Operand, dimension: usize) -> Option<()> {
        let ty = Shaped::parse(self.module.unaliased(&shaped.ty))?;
        let extent = match ty.extents.get(dimension)?.parse() {
            Ok(extent) => self.code.constant("index", extent),
            Err(_) => {
                let dimension = self.code.constant("index", dimension as i64);
                self.code.value("index", &format!("{}.dim", ty.kind), &[shaped, &dimension], "")
            }
        };
        let holds = self.compare(index, Is::Below, &extent);
        self.assert(holds);
        Some(())
    }

    /// Each index on its own: one that runs over into the next row stays in the buffer, and misleads every analysis.
    fn access(&mut self, (shaped, given): (&Operand, &[Operand]), accessed: &str) -> Option<&'static str> {
        let indices = match self.module.entry(self.op, "map") {
            Some((_, map)) => {
                let given = Vec::from_iter(given);
                let apply = |map| self.code.value("index", "affine.apply", &given, &format!("map = {map}"));
                single_results(map).into_iter().map(apply).collect()
            }
            None => given.to_vec(),
        };
        let is_element = Shaped::parse(self.module.unaliased(&shaped.ty))?.element == accessed;
        let lanes = Shaped::parse(accessed).filter(|_| !is_element).map(|vector| vector.extents).unwrap_or_default();
        let mut lanes = lanes.iter().rev();
        for (dimension, index) in indices.iter().enumerate().rev() {
            self.assert_within(index, shaped, dimension)?;
            if let Some(count) = lanes.next().and_then(|count| count.parse::<i64>().ok()) {
                let further = self.code.constant("index", count - 1);
                let last = self.code.arith("addi", index, &further);
                self.assert_within(&last, shaped, dimension)?;
            }
        }
        (!indices.is_empty()).then_some("is out of bounds")
    }

    fn slice(&mut self, (shaped, dynamic): (&Operand, &[Operand])) -> Option<&'static str> {
        let mut dynamic = dynamic.iter();
        let mut list = |name| -> Option<Vec<Operand>> {
            let items = self.module.entry(self.op, name)?.1.strip_prefix("array<i64:")?.strip_suffix('>')?;
            let item = |item: &str| match item {
                DYNAMIC => dynamic.next().cloned(),
                _ => Some(self.code.constant("index", item.parse().ok()?)),
            };
            items.split(',').map(str::trim).map(item).collect()
        };
        let (offsets, sizes, strides) = (list("static_offsets")?, list("static_sizes")?, list("static_strides")?);
        let [zero, one] = [0, 1].map(|number| self.code.constant("index", number));
        for (dimension, ((offset, size), stride)) in offsets.iter().zip(&sizes).zip(&strides).enumerate() {
            let steps = self.code.arith("subi", size, &one);
            let span = self.code.arith("muli", &steps, stride);
            let last = self.code.arith("addi", offset, &span);
            // An empty slice may begin at the very end.
            let is_empty = self.compare(size, Is::Equal, &zero);
            for index in [offset, &last] {
                let index = self.code.value("index", "arith.select", &[&is_empty, &zero, index], "");
                self.assert_within(&index, shaped, dimension)?;
            }
        }
        Some("is out of bounds")
    }

    fn division(&mut self, operands: &[Operand], is_signed: bool) -> Option<&'static str> {
        let [dividend, divisor] = operands else { return None };
        let width = element_width(&divisor.ty)?;
        self.assert_number(divisor, Is::Unequal, 0);
        if !is_signed {
            return Some("divides by zero");
        }
        let is_not_least = self.compare_with(dividend, Is::Unequal, i64::MIN >> (64 - width));
        let is_not_minus_one = self.compare_with(divisor, Is::Unequal, -1);
        let holds = self.code.arith("ori", &is_not_least, &is_not_minus_one);
        self.assert(holds);
        Some("divides by zero, or overflows")
    }

    fn overflow(&mut self, name: &str, operands: &[Operand]) -> Option<&'static str> {
        let ([left, right], (_, flags)) = (operands, self.module.entry(self.op, "overflowFlags")?) else { return None };
        let extensions = [("nsw", "arith.extsi"), ("nuw", "arith.extui")];
        let promised = Vec::from_iter(extensions.into_iter().filter(|(flag, _)| flags.contains(flag)));
        if promised.is_empty() || left.ty == "index" || literal::width(&left.ty).is_none() {
            return None;
        }
        let wrapped = self.code.arith(name, left, right);
        for (_, extension) in promised {
            let [left, right, wrapped] =
                [left, right, &wrapped].map(|value| self.code.value("i128", extension, &[value], ""));
            let exact = self.code.arith(name, &left, &right);
            let holds = self.compare(&exact, Is::Equal, &wrapped);
            self.assert(holds);
        }
        Some("overflows, which its flags rule out")
    }

    /// The trips of a parallel loop may run in any order, so the program has to print the same when they do.
    fn backwards(mut self, operands: &[Operand]) -> Option<(&'static str, Edit)> {
        let body = &self.module.blocks[self.module.single_block(self.op, 0)?];
        let (count, one, mut edit) = (body.arguments.len(), self.code.constant("index", 1), Vec::new());
        for (dimension, index) in body.arguments.clone().enumerate() {
            let [Some(low), Some(high), Some(step)] = [0, 1, 2].map(|list| operands.get(list * count + dimension))
            else {
                return None;
            };
            let span = self.code.arith("subi", high, low);
            let span = self.code.arith("subi", &span, &one);
            let steps = self.code.arith("divui", &span, step);
            let span = self.code.arith("muli", &steps, step);
            let last = self.code.arith("addi", low, &span);
            let gone = self.code.arith("subi", &Operand { name: given_name(index), ty: "index".to_owned() }, low);
            self.code.add(Some(&Operand::of(self.module, index)), "arith.subi", &[&last, &gone], "");
            edit.push(Step::Redefine(index));
        }
        edit.push(self.code.before(*body.ops.first()?));
        Some(("depends on the order of its trips", edit))
    }
}

/// Of an integer, or of those in a vector of fixed size.
fn element_width(ty: &str) -> Option<u32> {
    let vector = Shaped::parse(ty).filter(|vector| vector.kind == "vector" && !ty.contains('['));
    literal::width(vector.map_or(ty, |vector| vector.element))
}

/// A map for each result of this one.
fn single_results(map: &str) -> Vec<String> {
    let tokens = Tokens::new(map);
    let Some(open) = tokens.close_of(1).and_then(|close| tokens.partner(close - 1)) else { return Vec::new() };
    tokens
        .items(open)
        .iter()
        .map(|result| format!("{}{})>", &map[..tokens.end(open)], tokens.spelling(result)))
        .collect()
}
