//! Prints an edited module in generic form. Names count up, so equal IR gives equal text.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::PLACEHOLDER;
use super::code::{VALUE_MARK, given_name};
use super::function::Signature;
use super::layout::{Item, Layout};
use super::literal;
use super::module::{BlockId, Module, OpId, TOP, ValueId, segment_sizes};
use super::step::Changes;
use crate::text::lexer::{Kind, Lexer};
use crate::text::passes::constants::with_used_blobs;

pub fn print(module: &Module, changes: &Changes, layout: &Layout) -> String {
    let (values, labels) = Default::default();
    let mut printer = Printer { module, changes, layout, out: String::new(), values, labels };
    printer.items(TOP, 0);
    let mut text = with_aliases(module, printer.out);
    // In two steps, as the new form of one type may be the old form of another.
    let mark = |index: usize| format!("\0{index}\0");
    for (index, (old, _)) in changes.retyped.iter().enumerate() {
        text = text.replace(old, &mark(index));
    }
    for (index, (_, new)) in changes.retyped.iter().enumerate() {
        text = text.replace(&mark(index), new);
    }
    let sections: Vec<String> = module.metadata.iter().filter_map(|section| with_used_blobs(section, &text)).collect();
    sections.iter().for_each(|section| text.extend([section, "\n"]));
    text
}

/// Puts the aliases that are still in use before the text.
fn with_aliases(module: &Module, body: String) -> String {
    if module.aliases.is_empty() {
        return body;
    }
    let (mut used, mut texts) = (FxHashSet::default(), vec![body.as_str()]);
    while let Some(text) = texts.pop() {
        for token in Lexer::new(text).filter(|token| token.kind == Kind::Alias) {
            if let Some((index, _, value)) = module.aliases.get_full(&text[token.range()]) {
                texts.extend(used.insert(index).then_some(value.as_str()));
            }
        }
    }
    let aliases = module.aliases.iter().enumerate().filter(|(index, _)| used.contains(index));
    aliases.flat_map(|(_, (name, value))| [name, " = ", value, "\n"]).chain([body.as_str()]).collect()
}

struct Printer<'a> {
    module: &'a Module,
    changes: &'a Changes<'a>,
    layout: &'a Layout,
    out: String,
    values: FxHashMap<ValueId, usize>,
    labels: FxHashMap<BlockId, usize>,
}

fn number(numbers: &mut FxHashMap<usize, usize>, id: usize) -> usize {
    let next = numbers.len();
    *numbers.entry(id).or_insert(next)
}

impl<'a> Printer<'a> {
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn indent(&mut self, depth: usize) {
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    fn value(&mut self, value: ValueId) {
        let _ = write!(self.out, "%{}", number(&mut self.values, value));
    }

    fn label(&mut self, block: BlockId) {
        let _ = write!(self.out, "^bb{}", number(&mut self.labels, block));
    }

    fn ty(&mut self, value: ValueId) {
        self.put(self.module.ty(value));
    }

    fn location(&mut self, location: Option<&str>) {
        self.out.extend(location.into_iter().flat_map(|location| [" ", location]));
    }

    fn list<T>(&mut self, open: &str, items: impl IntoIterator<Item = T>, close: &str, item: impl Fn(&mut Self, T)) {
        self.put(open);
        for (index, each) in items.into_iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            item(self, each);
        }
        self.put(close);
    }

    fn kept(&self, values: std::ops::Range<ValueId>) -> Vec<ValueId> {
        values.filter(|value| !self.changes.dropped_values.contains(value)).collect()
    }

    fn added(&self, op: OpId) -> &'a [ValueId] {
        self.layout.added.get(&op).map_or(&[], Vec::as_slice)
    }

    fn items(&mut self, block: BlockId, depth: usize) {
        let layout = self.layout;
        for item in &layout.items[&block] {
            match item {
                Item::Op(op) => self.op(*op, depth),
                Item::Inserted(op) => self.changes.inserted[op].iter().for_each(|code| self.code(code)),
                Item::Gap(values) => {
                    for (&value, attribute) in values.clone().filter_map(|value| layout.constants.get_key_value(&value))
                    {
                        self.head(&[value], literal::operation(self.module, block), &[], depth);
                        // As the compiler would print it, or it would pass for smaller than the same constant.
                        let has_properties =
                            self.module.ops.iter().flat_map(|op| &op.entries).any(|entry| entry.is_property);
                        let (open, close) = if has_properties { ("<{", "}>") } else { ("{", "}") };
                        self.out.extend([" ", open, "value = ", attribute, close]);
                        self.types(&[], &[value]);
                        self.put("\n");
                    }
                    let needed: Vec<ValueId> = values.clone().filter(|value| layout.casts.contains(value)).collect();
                    if !needed.is_empty() {
                        self.head(&needed, PLACEHOLDER, &[], depth);
                        self.types(&[], &needed);
                        self.put("\n");
                    }
                }
            }
        }
    }

    fn code(&mut self, code: &str) {
        for (index, piece) in code.split(VALUE_MARK).enumerate() {
            match piece.parse().ok().filter(|_| index % 2 == 1) {
                Some(value) => self.value(value),
                None => self.put(piece),
            }
        }
    }

    fn head(&mut self, results: &[ValueId], name: &str, operands: &[ValueId], depth: usize) {
        self.indent(depth);
        self.list("", results.iter().copied(), if results.is_empty() { "" } else { " = " }, Self::value);
        self.out.extend(["\"", name, "\""]);
        self.list("(", operands.iter().copied(), ")", Self::value);
    }

    fn types(&mut self, operands: &[ValueId], results: &[ValueId]) {
        self.list(" : (", operands.iter().copied(), ") -> ", Self::ty);
        match *results {
            [only] if !self.module.ty(only).starts_with('(') => self.ty(only),
            _ => self.list("(", results.iter().copied(), ")", Self::ty),
        }
    }

    fn op(&mut self, id: OpId, depth: usize) {
        let (module, changes) = (self.module, self.changes);
        let op = &module.ops[id];
        let results = self.kept(op.results.clone());
        let mut operands: Vec<ValueId> = changes.operands(module, id).collect();
        operands.extend(if op.regions.is_empty() { self.added(id) } else { &[] });

        self.head(&results, changes.renamed.get(&id).map_or(&op.name, |(name, _)| name), &operands, depth);
        if changes.successors(module, id).next().is_some() {
            self.list("[", changes.successors(module, id), "]", Self::label);
        }
        self.location(op.opaque_properties.as_deref());
        self.dictionary(id, true);
        if changes.regions(module, id).next().is_some() {
            self.list(" (", changes.regions(module, id), ")", |printer, blocks| printer.region(id, blocks, depth));
        }
        self.dictionary(id, false);
        self.types(&operands, &results);
        self.location(op.location.as_deref());
        self.put("\n");
    }

    fn region(&mut self, parent: OpId, blocks: &[BlockId], depth: usize) {
        let (module, layout) = (self.module, self.layout);
        self.put("{\n");
        for (index, &block) in blocks.iter().filter(|block| layout.items.contains_key(block)).enumerate() {
            let mut arguments = self.kept(module.blocks[block].arguments.clone());
            arguments.extend(if index == 0 { self.added(parent) } else { &[] });
            let has_ops = layout.items[&block].iter().any(|item| matches!(item, Item::Op(_)));
            if index > 0 || !arguments.is_empty() || !has_ops {
                self.indent(depth);
                self.label(block);
                if !arguments.is_empty() {
                    self.list("(", arguments, ")", |printer, argument| {
                        if printer.changes.redefined.contains(&argument) {
                            printer.put(&given_name(argument));
                        } else {
                            printer.value(argument);
                        }
                        printer.out.extend([": ", module.ty(argument)]);
                        printer.location(module.values[argument].location.as_deref());
                    });
                }
                self.put(":\n");
            }
            self.items(block, depth + 1);
        }
        self.indent(depth);
        self.put("}");
    }

    fn dictionary(&mut self, op: OpId, properties: bool) {
        let changes = self.changes;
        let entries = self.module.ops[op].entries.iter().enumerate().filter(|(index, entry)| {
            entry.is_property == properties
                && !changes.dropped_entries.contains(&(op, *index))
                && !changes.renamed.contains_key(&op)
        });
        let mut entries: Vec<_> = entries.map(|(index, entry)| (&*entry.name, self.entry_value(op, index))).collect();
        let added = changes.added_attributes.get(&op).filter(|_| !properties);
        entries.extend(added.into_iter().flatten().map(|(&name, &value)| (name, value.into())));
        if !entries.is_empty() {
            let (open, close) = if properties { (" <{", "}>") } else { (" {", "}") };
            self.list(open, entries, close, |printer, (name, value)| {
                printer.out.extend([name, if value.is_empty() { "" } else { " = " }, &value]);
            });
        }
    }

    /// The value after its splices, in step with the operands, results and arguments that came and went.
    fn entry_value(&self, op: OpId, index: usize) -> Cow<'a, str> {
        let (module, added) = (self.module, self.added(op));
        let entry = &module.ops[op].entries[index];
        let mut value = match self.changes.entry_splices.get(&(op, index)) {
            Some(splices) => crate::text::apply(module.unaliased(&entry.value), splices.iter().copied()).into(),
            None => Cow::Borrowed(entry.value.as_str()),
        };
        if let Some(sizes) = segment_sizes(&entry.name, &value) {
            return self.segments(op, &entry.name, sizes).map_or(value, Cow::Owned);
        }
        let (end, items): (_, Vec<&str>) = match entry.name.as_str() {
            _ if added.is_empty() => return value,
            "function_type" => {
                value = module.unaliased(&value).to_owned().into();
                (Signature::parse(&value).map(|ty| ty.inputs_end), added.iter().map(|&v| module.ty(v)).collect())
            }
            "arg_attrs" => (value.rfind(']'), vec!["{}"; added.len()]),
            _ => return value,
        };
        if let Some(end) = end {
            let comma = if value[..end].ends_with(['(', '[']) { "" } else { ", " };
            value.to_mut().insert_str(end, &format!("{comma}{}", items.join(", ")));
        }
        value
    }

    /// Segments cover the last operands: all of them, but for the cases of a switch.
    fn segments(&self, id: OpId, name: &str, sizes: Vec<usize>) -> Option<String> {
        let (op, of_results) = (&self.module.ops[id], name.starts_with("result"));
        let stays = |position: &usize| match of_results {
            true => !self.changes.dropped_values.contains(&(op.results.start + position)),
            false => !self.changes.dropped_operands.contains(&(id, *position)),
        };
        let mut start =
            (if of_results { op.results.len() } else { op.operands.len() }).checked_sub(sizes.iter().sum())?;
        let mut extra = if of_results || !op.regions.is_empty() { 0 } else { self.added(id).len() };
        let count = |size: usize| {
            start += size;
            ((start - size..start).filter(stays).count() + std::mem::take(&mut extra)).to_string()
        };
        // The first successor of a switch is its default.
        let is_dropped =
            |case: usize| name.starts_with("case") && self.changes.dropped_successors.contains(&(id, case + 1));
        let counts = sizes.into_iter().map(count).enumerate().filter(|&(case, _)| !is_dropped(case));
        Some(format!("array<i32: {}>", counts.map(|(_, count)| count).collect::<Vec<_>>().join(", ")))
    }
}
