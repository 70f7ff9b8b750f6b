//! What gets reduced: a text and the flags it is compiled with.

use std::sync::{Arc, OnceLock};

use arcstr::ArcStr;

use crate::ir::observed::{self, Observed};
use crate::ir::{self, Module, checks};
use crate::text::lexer::{Kind, Lexer};
use crate::{Flag, Guards, Size, Unchecked};

/// A constant that is spelled in fewer bytes is a shape, a mask or a small table.
const LARGE_CONSTANT_BYTES: usize = 1024;

/// An input text and the compiler's flags. Cloning is cheap.
#[derive(Clone)]
pub struct Case {
    text: ArcStr,
    flags: Arc<[Flag]>,
    module: Arc<OnceLock<Option<Arc<Module>>>>,
    size: Arc<OnceLock<Size>>,
    /// The function that is run, if the text is a program.
    entry: Option<ArcStr>,
    observed: Option<Arc<Observed>>,
}

impl Case {
    /// Any text will do; operation passes need generic form.
    pub fn new(text: &str, flags: Vec<Flag>) -> Self {
        let (module, size, entry, observed) = Default::default();
        Self { text: text.into(), flags: flags.into(), module, size, entry, observed }
    }

    /// The input.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The flags, without the program and the input.
    pub fn flags(&self) -> &[Flag] {
        &self.flags
    }

    /// Another text under the same flags.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), module: Arc::default(), size: Arc::default(), observed: None, ..self.clone() }
    }

    /// The same text under other flags.
    pub fn with_flags(&self, flags: Vec<Flag>) -> Self {
        Self { flags: flags.into(), size: Arc::default(), ..self.clone() }
    }

    /// The measure that a reduction lowers with every step.
    pub fn size(&self) -> Size {
        *self.size.get_or_init(|| {
            let oddities = self.module().map_or(0, |module| ir::oddities::count(&module));
            Size::of(&self.text, &self.flags, oddities)
        })
    }

    /// The number of operations, without the top module. `None` unless the text is in generic form.
    pub fn operations(&self) -> Option<usize> {
        self.module().map(|module| module.ops.len() - usize::from(module.root().is_some()))
    }

    /// The same IR as operation passes print it. `None` unless the text is in generic form.
    pub fn reprinted(&self) -> Option<Self> {
        ir::apply(&*self.module()?, [], ir::Repair::Casts).map(|text| self.with_text(&text))
    }

    /// The operations that begin on these lines, counted from 1, with those that are at most `reach` uses or
    /// definitions away, as all that is left of their function. `None` unless the text is in generic form, and a line
    /// is in a function.
    pub fn slice(&self, lines: &[usize], reach: usize) -> Option<Self> {
        let module = self.module()?;
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let line_of = |op: usize| line_ends.partition_point(|&end| end < module.ops[op].name.range().start) + 1;
        let seeds: Vec<usize> = module.op_ids().filter(|&op| lines.contains(&line_of(op))).collect();
        let edit = ir::slice::around(&module, &seeds, reach)?;
        ir::apply(&module, &edit, ir::Repair::Arguments).map(|text| self.with_text(&text))
    }

    /// The same IR, with a copy of each attribute that `printed` has lost. A copy's name begins with `prefix`, so that
    /// no printer knows it and leaves it out. `None` unless both are in generic form, and something is lost.
    pub fn with_copies_of_lost_attributes(&self, printed: &Self, prefix: &str) -> Option<Self> {
        let module = self.module()?;
        let edit = ir::passes::attributes::copy_lost(&module, &*printed.module()?, prefix)?;
        ir::apply(&module, &edit, ir::Repair::Casts).map(|text| self.with_text(&text))
    }

    /// For each name of an operation, the IR without all that have it. Functions, modules and terminators stay. Empty
    /// unless the text is in generic form.
    pub fn without_each_operation_name(&self) -> Vec<(String, Self)> {
        let Some(module) = self.module() else { return Vec::new() };
        let without = |(name, edit): (&str, ir::Edit)| {
            Some((name.to_owned(), self.with_text(&ir::apply(&module, &edit, ir::Repair::Arguments)?)))
        };
        ir::passes::delete::by_name(&module).into_iter().filter_map(without).collect()
    }

    /// The same with one of its integers larger, in each of several ways.
    pub fn with_larger_numbers(&self) -> Vec<Self> {
        crate::text::amplify::larger_numbers(&self.text).iter().map(|text| self.with_text(text)).collect()
    }

    /// The text so many times over, with new names in each copy.
    pub fn repeated(&self, times: usize) -> Self {
        self.with_text(&crate::text::amplify::repeated(&self.text, times))
    }

    /// The names of its operations, each with how many have it, the rarest first. Functions, modules and terminators
    /// are left out. Empty unless the text is in generic form.
    pub fn operation_names(&self) -> Vec<(String, usize)> {
        let Some(module) = self.module() else { return Vec::new() };
        let by_name = ir::passes::delete::by_name(&module);
        let mut names = Vec::from_iter(by_name.into_iter().map(|(name, all)| (name.to_owned(), all.len())));
        names.sort_by_key(|(_, count)| *count);
        names
    }

    /// Only the operations with these names, with what they use, what uses them, and what they are nested in. `None`
    /// unless the text is in generic form.
    pub fn slice_by_names(&self, names: &[&str]) -> Option<Self> {
        let module = self.module()?;
        let edit = ir::slice::by_names(&module, names);
        ir::apply(&module, &edit, ir::Repair::Arguments).map(|text| self.with_text(&text))
    }

    /// The same with a splat in place of each large constant, and without its resources. `None` if it has neither.
    pub fn without_large_constants(&self) -> Option<Self> {
        let large = crate::text::passes::constants::large(&self.text, LARGE_CONSTANT_BYTES);
        (!large.is_empty()).then(|| self.with_text(&crate::text::apply(&self.text, &large)))
    }

    /// The operations and attributes with such a name, sorted. Each is spelled so that only an edit of that very part
    /// changes it: with its types, but without the names of values, the content of regions, and locations.
    pub fn parts_named(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        crate::text::named::parts(&self.text, is_wanted)
    }

    /// The attribute and type aliases that `text` uses and does not define, in order of first use.
    pub fn undefined_aliases(text: &str) -> Vec<&str> {
        let (mut used, mut defined) = (indexmap::IndexSet::new(), indexmap::IndexSet::new());
        for token in Lexer::new(text).filter(|token| token.kind == Kind::Alias) {
            let (name, rest) = (&text[token.range()], &text[token.end..]);
            if rest.trim_start().starts_with('=') {
                defined.insert(name);
            } else if !name.contains('.') && !rest.starts_with('<') && name[1..].starts_with(char::is_alphabetic) {
                used.insert(name);
            }
        }
        used.difference(&defined).copied().collect()
    }

    /// The same as a program that is run from this function. Passes keep that, and give a value that loses its
    /// definition a constant. So do they for every case that is made from this one.
    pub fn as_program(&self, entry: &str) -> Self {
        Self { entry: Some(entry.into()), ..self.clone() }
    }

    /// What each check of `with_run_time_checks` would find. Empty unless the text is in generic form.
    pub fn run_time_checks(&self) -> Vec<String> {
        self.module().map_or(Vec::new(), |module| checks::list(&module))
    }

    /// The program with its first `count` checks, and with its buffers on the heap. If its behaviour is defined, it
    /// prints the same as before. With `unwritten`, the byte that new buffers are full of, it also stops at a load of
    /// a number that is made of those. `None` unless the text is in generic form.
    pub fn with_run_time_checks(&self, count: usize, unwritten: Option<u8>) -> Option<Self> {
        checks::apply(&*self.module()?, count, unwritten).map(|text| self.with_text(&text))
    }

    /// The operations whose undefined behaviour these guards would miss. `None` unless the text is in generic form.
    pub fn unchecked(&self, guards: Guards) -> Option<Vec<Unchecked>> {
        Some(ir::unchecked::list(&*self.module()?, guards))
    }

    /// The program, printing where it is as it runs. `None` unless the text is in generic form.
    pub fn with_printed_values(&self) -> Option<Self> {
        let module = self.module()?;
        ir::apply(&module, &observed::prints(&module), ir::Repair::Constants).map(|text| self.with_text(&text))
    }

    /// The same, knowing where it was when it came to print this line of its own, counted from 0. `output`
    /// is that of `with_printed_values`.
    pub fn with_observed_values(&self, output: &str, line: usize) -> Self {
        Self { observed: self.module().map(|module| Observed::read(&module, output, line).into()), ..self.clone() }
    }

    pub(crate) fn observed(&self) -> Option<&Observed> {
        self.observed.as_deref()
    }

    pub(crate) fn is_program(&self) -> bool {
        self.entry.is_some()
    }

    pub(crate) fn has_lost_entry(&self) -> bool {
        let spellings = |entry| [format!("sym_name = \"{entry}\""), format!("@{entry}(")];
        self.entry.as_ref().is_some_and(|entry| !spellings(entry).iter().any(|name| self.text.contains(name)))
    }

    pub(crate) fn module(&self) -> Option<Arc<Module>> {
        self.module.get_or_init(|| ir::parse(&self.text).map(Arc::new)).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_aliases_without_a_definition() {
        let text = "#a = 1\nfoo {x = [#a, #map, #vector.kind<add>, #gpu<dim x>]} %1#0 : !t // #gone";
        assert_eq!(Case::undefined_aliases(text), ["#map", "!t"]);
    }
}
