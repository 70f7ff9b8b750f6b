//! What a program prints. A checksum at its end needs all that comes before; the first wrong value needs little.

use indexmap::{IndexMap, IndexSet};

use super::one_trip::with_indices;
use crate::ir::code::{Code, Operand};
use crate::ir::module::{OpId, ValueId};
use crate::ir::observed::Observed;
use crate::ir::step::Step;
use crate::ir::{Edit, Module, literal};

const MOST_CHOICES: usize = 8;

/// First drops whatever prints, but for the way to the last print that was observed. Then keeps, of each loop on that
/// way, the trip that it was in.
pub fn first_difference(module: &Module, observed: &Observed, round: usize) -> Option<Vec<Edit>> {
    let callers = |op: OpId| module.function_around(op).map_or(&[][..], |function| module.users_of_symbol(function));
    let mut printing = IndexSet::<OpId>::from_iter(module.op_ids().filter(|&op| module.is_print(op)));
    let mut way = IndexSet::<OpId>::from_iter(observed.latest(printing.iter().copied()));
    while let Some(call) = observed.latest(callers(*way.last()?).iter().copied())
        && way.insert(call)
    {}
    let mut next = 0;
    while let Some(&op) = printing.get_index(next) {
        printing.extend(callers(op).iter().filter(|&&user| module.is_call(user)));
        next += 1;
    }
    let trip = |op| with_indices(module, op, |index| observed.value(index).map(str::to_owned));
    match round {
        0 => Some(printing.difference(&way).map(|&op| with_its_function(module, op)).collect()),
        1 => Some(way.iter().flat_map(|&op| module.ancestors(op)).filter_map(trip).collect()),
        _ => None,
    }
}

/// Erases a call, and the function too if nothing else uses that.
fn with_its_function(module: &Module, call: OpId) -> Edit {
    let functions = module.functions().map(|(function, ..)| function);
    functions.filter(|&function| module.users_of_symbol(function) == [call]).chain([call]).map(Step::Erase).collect()
}

/// One round for each of the values that a printed one is computed from, nearest first.
pub fn earlier(module: &Module, choice: usize) -> Option<Vec<Edit>> {
    let edit = |print: OpId| {
        let op = &module.ops[print];
        let (&[printed], true) = (&op.operands[..], op.results.is_empty()) else { return None };
        let is_printable = |ty: &str| {
            let is_scalar = literal::width(ty).is_some() || matches!(ty, "f32" | "f64");
            ty == module.ty(printed) || (is_scalar && !module.is_call(print))
        };
        let sources = sources(module, printed);
        let mut choices = sources.iter().skip(1).filter(|&(&value, _)| is_printable(module.ty(value)));
        let (&value, way) = choices.nth(choice)?;
        let entry =
            |(_, name, value): (_, &str, &str)| [name, if value.is_empty() { "" } else { " = " }, value].concat();
        let mut code = Code::new(String::new());
        let attributes = Vec::from_iter(module.entries(print).map(entry)).join(", ");
        code.add(None, &op.name, &[&Operand::of(module, value)], &attributes);
        let needless = way.iter().copied().filter(|&op| module.ops[op].regions.is_empty()).chain([print]);
        Some(needless.map(Step::Erase).chain([code.before(module.next(module.definition(value)?)?)]).collect())
    };
    (choice < MOST_CHOICES).then(|| module.op_ids().filter(|&op| module.is_print(op)).filter_map(edit).collect())
}

/// The value and the results that flow into it, also through regions and buffers; each with the operations on its way.
fn sources(module: &Module, value: ValueId) -> IndexMap<ValueId, Vec<OpId>> {
    let is_computed = |&value: &ValueId| module.definition(value).is_some_and(|op| !literal::is_constant(module, op));
    let (mut found, mut next) = (IndexMap::from([(value, Vec::new())]), 0);
    while let Some((&value, way)) = found.get_index(next).filter(|_| next < MOST_CHOICES * 4) {
        next += 1;
        let Some(definition) = module.definition(value) else { continue };
        let (op, way) = (&module.ops[definition], [&way[..], &[definition]].concat());
        let exits = op.regions.iter().flatten().filter_map(|&block| module.terminator(block));
        let buffer = op.operands.first().filter(|_| op.name.ends_with("load"));
        let users = buffer.into_iter().flat_map(|&buffer| &module.values[buffer].uses).map(|&(user, _)| user);
        let stores = users.filter(|&user| module.ops[user].name.ends_with("store"));
        let feeders = exits.chain(stores).chain([definition]);
        for source in feeders.flat_map(|op| module.ops[op].operands.iter().copied()).filter(is_computed) {
            if !module.ty(source).starts_with("memref") {
                found.entry(source).or_insert_with(|| way.clone());
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use crate::testing::{each_of, program};

    const SUM: &str = r#"%a = "a.source"() : () -> i32
        "vector.print"(%a) : (i32) -> ()
        "affine.for"() <{lowerBoundMap = affine_map<() -> (2)>, step = 3 : index, upperBoundMap = affine_map<() -> (900)>}> ({
        ^body(%i: index):
          %b = "a.scale"(%a, %i) : (i32, index) -> i32
          %c = "a.sum"(%b, %b) : (i32, i32) -> i32
          "vector.print"(%c) : (i32) -> ()
          "affine.yield"() : () -> ()
        }) : () -> ()"#;

    /// The program, after a run that printed these lines. `?N` is the Nth tag that it has been given to print.
    fn observed(lines: &str, differing: usize) -> crate::Case {
        let case = program(SUM);
        let printing = case.with_printed_values().unwrap();
        let tags =
            Vec::from_iter(printing.text().split("value = ").skip(1).map(|rest| rest.split(' ').next().unwrap()));
        let line = |word: &str| {
            format!("{}\n", word.strip_prefix('?').map_or(word, |tag| tags[tag.parse::<usize>().unwrap()]))
        };
        case.with_observed_values(&String::from_iter(lines.split(' ').map(line)), differing)
    }

    const RUN: &str = "?0 7 ?1 2 ?2 28 ?1 5 ?2 70 ?1 8";

    #[test]
    fn only_the_print_and_the_trip_that_differ_stay() {
        let [fewer_prints, one_trip] = &each_of("first-difference", &observed(RUN, 2))[..] else { panic!() };
        assert!(fewer_prints.matches("print").count() == 1 && fewer_prints.contains("a.sum"), "{fewer_prints}");
        assert!(!one_trip.contains("affine.for") && one_trip.contains("value = 5 : index"), "{one_trip}");
    }

    #[test]
    fn a_print_moves_up_to_an_earlier_value() {
        let results = each_of("print-earlier", &program(SUM));
        assert!(results[0].contains("a.scale") && !results[0].contains("a.sum"), "{}", results[0]);
        assert_eq!(results[0].matches("print").count(), 2);
    }

    #[test]
    fn a_loop_gives_way_to_each_of_its_first_trips() {
        let results = each_of("one-trip", &program(SUM));
        assert!(results[0].contains("value = 2 : index") && results[2].contains("value = 8 : index"));
    }

    #[test]
    fn a_program_keeps_its_entry_and_gets_constants_for_lost_values() {
        let results = each_of("delete-ops", &program(SUM));
        assert!(
            results
                .iter()
                .all(|text| text.contains("function_type = () -> (), sym_name = \"f\"") && !text.contains("cast"))
        );
        assert!(results.iter().any(|text| text.contains("value = 1 : i32") && !text.contains("a.source")));
    }
}
