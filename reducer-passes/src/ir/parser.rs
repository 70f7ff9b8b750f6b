//! The parser of generic form.

use std::ops::Range;

use arcstr::{ArcStr, Substr};
use rustc_hash::FxHashMap;

use super::module::{Block, BlockId, Entry, Module, Op, OpId, TOP, Value, ValueId};
use crate::text::lexer::{Kind, Lexer, Token};

/// Parser and printer recurse once for each region. Deeper nesting is left to the text passes.
const DEEPEST: usize = 256;

/// `None` unless all of the text is generic form, and each value and block that it uses is defined.
pub fn parse(text: &ArcStr) -> Option<Module> {
    let end = Token { kind: Kind::Space, start: 0, end: 0 };
    let mut parser = Parser { text, lexer: Lexer::new(text), token: end, last_end: 0, module: Module::default() };
    parser.advance();
    parser.file()?;
    let mut module = parser.module;
    for (id, op) in module.ops.iter().enumerate() {
        op.results.clone().for_each(|result| module.values[result].definition = Some(id));
    }
    Some(module)
}

/// The names of one region. A use may come before its definition, so uses are resolved at the region's end.
#[derive(Default)]
struct Scope<'a> {
    values: FxHashMap<&'a str, Range<ValueId>>,
    blocks: FxHashMap<&'a str, BlockId>,
    uses: Vec<Use<'a>>,
    branches: Vec<(OpId, &'a str)>,
    depth: usize,
}

struct Use<'a> {
    op: OpId,
    position: usize,
    name: &'a str,
    result: usize,
}

struct Parser<'a> {
    text: &'a ArcStr,
    lexer: Lexer<'a>,
    /// The next token. `Kind::Space` is the end of the text.
    token: Token,
    last_end: usize,
    module: Module,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        &self.text.as_str()[self.token.range()]
    }

    fn advance(&mut self) -> &'a str {
        let spelling = self.peek();
        let end = Token { kind: Kind::Space, start: self.text.len(), end: self.text.len() };
        self.last_end = self.token.end;
        self.token = self.lexer.find(|token| !token.is_trivia()).unwrap_or(end);
        spelling
    }

    fn eat(&mut self, spelling: &str) -> bool {
        self.peek() == spelling && !self.advance().is_empty()
    }

    fn expect(&mut self, spelling: &str) -> Option<()> {
        self.eat(spelling).then_some(())
    }

    fn take(&mut self, kind: Kind) -> Option<&'a str> {
        (self.token.kind == kind).then(|| self.advance())
    }

    fn since(&self, start: usize) -> Substr {
        self.text.substr(start..self.last_end.max(start))
    }

    /// Passes one token, or the whole group that it opens.
    fn skip(&mut self) -> Option<()> {
        let mut depth = 0usize;
        loop {
            match self.token.kind {
                Kind::Open => depth += 1,
                Kind::Close => depth = depth.checked_sub(1)?,
                Kind::Space => return None,
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return Some(());
            }
        }
    }

    fn list(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.expect(open)?;
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Some(())
    }

    fn file(&mut self) -> Option<()> {
        self.module.blocks.push(Block::default());
        let mut scope = Scope::default();
        while self.token.kind != Kind::Space {
            let start = self.token.start;
            if self.peek() == "{-#" {
                self.skip()?;
                self.module.metadata.push(self.since(start));
            } else if self.token.kind == Kind::Alias {
                self.alias()?;
            } else {
                self.op(TOP, &mut scope)?;
            }
        }
        self.resolve(scope)?.is_empty().then_some(())
    }

    fn alias(&mut self) -> Option<()> {
        let name = self.text.substr_from(self.advance());
        self.expect("=")?;
        let start = self.token.start;
        self.skip()?;
        while self.token.kind != Kind::Space && !self.text[self.last_end..self.token.start].contains('\n') {
            self.skip()?;
        }
        self.module.aliases.insert(name, self.since(start));
        Some(())
    }

    fn ty(&mut self) -> Option<Substr> {
        let start = self.token.start;
        if self.peek() == "(" {
            self.skip()?;
            self.expect("->")?;
        }
        matches!(self.token.kind, Kind::Word | Kind::Alias | Kind::Open).then_some(())?;
        self.skip()?;
        if self.peek() == "<" {
            self.skip()?;
        }
        Some(self.since(start))
    }

    fn location(&mut self) -> Option<Substr> {
        let start = self.token.start;
        self.expect("loc")?;
        self.skip()?;
        Some(self.since(start))
    }

    fn op(&mut self, block: BlockId, scope: &mut Scope<'a>) -> Option<()> {
        let id = self.module.ops.len();
        let mut op = Op { block, depth: scope.depth, ..Op::default() };
        self.module.ops.push(Op::default());
        self.module.blocks[block].ops.push(id);

        let names = self.result_names()?;
        op.name = self.text.substr_from(self.take(Kind::String)?.strip_prefix('"')?.strip_suffix('"')?);
        self.list("(", ")", |parser| {
            let name = parser.take(Kind::Value)?;
            let result = parser.take(Kind::Alias).map_or(Some(0), |number| number[1..].parse().ok())?;
            scope.uses.push(Use { op: id, position: op.operands.len(), name, result });
            op.operands.push(0);
            Some(())
        })?;
        if self.peek() == "[" {
            self.list("[", "]", |parser| parser.take(Kind::Label).map(|label| scope.branches.push((id, label))))?;
        }
        if self.peek() == "<" {
            self.properties(id, &mut op)?;
        }
        if self.peek() == "(" {
            self.list("(", ")", |parser| parser.region(id, scope).map(|blocks| op.regions.push(blocks)))?;
        }
        if self.peek() == "{" {
            self.dictionary(id, &mut op, false)?;
        }
        op.results = self.result_types()?;
        op.location = self.location();

        let mut next = op.results.start;
        for (name, count) in names {
            scope.values.insert(name, next..next + count);
            next += count;
        }
        (next == op.results.end || next == op.results.start).then(|| self.module.ops[id] = op)
    }

    fn result_names(&mut self) -> Option<Vec<(&'a str, usize)>> {
        let mut names = Vec::new();
        while let Some(name) = self.take(Kind::Value) {
            names.push((name, if self.eat(":") { self.advance().parse::<u32>().ok()? as usize } else { 1 }));
            if !self.eat(",") {
                self.expect("=")?;
                break;
            }
        }
        Some(names)
    }

    /// The types of the operands are passed over: each is the type of its value.
    fn result_types(&mut self) -> Option<Range<ValueId>> {
        self.expect(":")?;
        self.skip()?;
        self.expect("->")?;
        let first = self.module.values.len();
        let result =
            |parser: &mut Self| parser.ty().map(|ty| parser.module.values.push(Value { ty, ..Value::default() }));
        if self.peek() == "(" {
            self.list("(", ")", result)?
        } else {
            result(self)?
        }
        Some(first..self.module.values.len())
    }

    fn properties(&mut self, id: OpId, op: &mut Op) -> Option<()> {
        let (start, rest) = (self.token.start, &self.text[self.token.start..]);
        if rest.starts_with("<{") && !rest.starts_with("<{}") {
            self.advance();
            self.dictionary(id, op, true)?;
            return self.expect(">");
        }
        self.skip()?;
        op.opaque_properties = Some(self.since(start));
        Some(())
    }

    fn dictionary(&mut self, id: OpId, op: &mut Op, is_property: bool) -> Option<()> {
        self.list("{", "}", |parser| {
            let name = parser.text.substr_from(parser.take(Kind::Word).or_else(|| parser.take(Kind::String))?);
            parser.eat("=");
            let start = parser.token.start;
            while !matches!(parser.peek(), "," | "}") {
                parser.skip()?;
            }
            let value = parser.since(start);
            parser.note_symbols(id, &value);
            op.entries.push(Entry { name, value, is_property });
            Some(())
        })
    }

    fn note_symbols(&mut self, user: OpId, value: &Substr) {
        if !value.contains('@') {
            return;
        }
        for token in Lexer::new(value).filter(|token| token.kind == Kind::Symbol) {
            let name = value.substr_from(value[token.start + 1..token.end].trim_matches('"'));
            let users = self.module.symbol_users.entry(name).or_default();
            if users.last() != Some(&user) {
                users.push(user);
            }
        }
    }

    fn region(&mut self, parent: OpId, outer: &mut Scope<'a>) -> Option<Vec<BlockId>> {
        self.expect("{").filter(|()| outer.depth < DEEPEST)?;
        let (mut scope, mut blocks) = (Scope { depth: outer.depth + 1, ..Scope::default() }, Vec::new());
        while !self.eat("}") {
            let block = self.module.blocks.len();
            self.module.blocks.push(Block { parent: Some(parent), ..Block::default() });
            blocks.push(block);
            if let Some(label) = self.take(Kind::Label) {
                scope.blocks.insert(label, block);
                self.module.blocks[block].arguments = self.block_arguments(&mut scope)?;
            }
            while self.token.kind != Kind::Label && self.peek() != "}" {
                self.op(block, &mut scope)?;
            }
        }
        outer.uses.extend(self.resolve(scope)?);
        Some(blocks)
    }

    fn block_arguments(&mut self, scope: &mut Scope<'a>) -> Option<Range<ValueId>> {
        let first = self.module.values.len();
        if self.peek() == "(" {
            self.list("(", ")", |parser| {
                let id = parser.module.values.len();
                scope.values.insert(parser.take(Kind::Value)?, id..id + 1);
                parser.expect(":")?;
                let value = Value { ty: parser.ty()?, location: parser.location(), ..Value::default() };
                parser.module.values.push(value);
                Some(())
            })?;
        }
        self.expect(":")?;
        Some(first..self.module.values.len())
    }

    /// Returns the uses that an outer region has to define.
    fn resolve(&mut self, scope: Scope<'a>) -> Option<Vec<Use<'a>>> {
        let module = &mut self.module;
        for (op, label) in scope.branches {
            let block = *scope.blocks.get(label)?;
            module.blocks[block].predecessors.push((op, module.ops[op].successors.len()));
            module.ops[op].successors.push(block);
        }
        let mut outer = Vec::new();
        for used in scope.uses {
            let Some(values) = scope.values.get(used.name) else {
                outer.push(used);
                continue;
            };
            let value = values.clone().nth(used.result)?;
            module.ops[used.op].operands[used.position] = value;
            module.values[value].uses.push((used.op, used.position));
        }
        Some(outer)
    }
}

#[cfg(test)]
mod tests {
    use crate::Case;

    #[test]
    fn every_part_of_generic_form_survives_printing() {
        let text = r#"#m = affine_set<(d0) : (d0 >= 0)>
!t = !d.t<"a>b", (i1) -> i1>
"builtin.module"() ({
  %0, %1 = "d.two"(%1) <{a = #m, "odd name"}> ({
  ^bb0(%2: !t loc("f":1:2)):
    "d.br"(%3)[^bb1, ^bb1] : ((i1) -> i1) -> ()
  ^bb1:
    %3 = "d.fn"() <"opaque"> {r = dense_resource<b> : tensor<1xi8>} : () -> ((i1) -> i1) loc(unknown)
  }, {
  }, {
  ^bb2:
  }) {s = @a::@"b c"} : (f32) -> (i8, f32)
}) : () -> ()
{-# dialect_resources: {builtin: {b: "0x0100000001"}} #-}
"#;
        let case = Case::new(text, Vec::new());
        assert_eq!(case.reprinted().unwrap().text(), text);
        assert_eq!(case.operations(), Some(3));
    }

    #[test]
    fn refuses_custom_syntax_undefined_names_and_deep_nesting() {
        let deep = format!("{}{}", "\"a.b\"() ({".repeat(100_000), "}) : () -> ()".repeat(100_000));
        for text in ["func.func @f()", "\"a.b\"(%x) : (i1) -> ()", "\"a.b\"()[^x] : () -> ()", &deep] {
            assert_eq!(Case::new(text, Vec::new()).operations(), None);
        }
    }
}
