//! Small changes that may make a failure go away, and so tell what it needs. Unlike a pass's edits they need not make
//! anything smaller: they go toward the ordinary, and leave the rest of the text as it is.

mod attributes;
mod buffers;
mod draft;
mod functions;
mod lists;
mod options;
mod shapes;
mod types;

use draft::{Draft, Source};

use crate::{Case, Flag, Pipeline, text};

/// Of one sort. No caller has the time to try more.
const MOST_CHANGES: usize = 100;

/// One change of a case, with what it shows if the failure goes away under it.
pub struct Change {
    base: Case,
    draft: Draft,
    form: Form,
}

/// What a change does to the form of the operations. A later version of a compiler may want another form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The flags stay, and each operation with its operands and its attributes. Only a type, a shape, a number or the
    /// surroundings change.
    Kept,
    /// The same, but a list gets shorter.
    Shortened,
    /// An attribute, an operation or a flag is another.
    Changed,
}

impl Change {
    /// The changes of a case in groups, the most telling first. Those of one group say much the same.
    ///
    /// In each group, changes of the `operation` with this name come first. `expanded` is the case's pipeline with
    /// every option spelled out.
    pub fn list(case: &Case, operation: Option<&str>, expanded: Option<&Pipeline>) -> Vec<Vec<Self>> {
        let source = &Source::new(case, operation);
        let group = |(mut drafts, form): (Vec<Draft>, Form)| {
            drafts.sort_by_cached_key(|draft| !operation.is_some_and(|name| source.touches(&draft.edit, name)));
            drafts.into_iter().take(MOST_CHANGES).map(|draft| Self { base: case.clone(), draft, form }).collect()
        };
        let groups = [
            (types::odd(source), Form::Kept),
            (shapes::odd_extents(source), Form::Kept),
            (shapes::extras(source), Form::Kept),
            (expanded.map_or(Vec::new(), |expanded| options::given(case.flags(), expanded)), Form::Changed),
            (functions::arguments(source), Form::Kept),
            (functions::declarations(source), Form::Kept),
            (attributes::odd_constants(source), Form::Kept),
            (shapes::ranks(source), Form::Kept),
            (attributes::entries(source), Form::Changed),
            (lists::shorter(source), Form::Shortened),
            (lists::block_arguments(source), Form::Shortened),
            (shapes::extents(source), Form::Kept),
            (shapes::mismatches(source), Form::Kept),
            (types::ordinary(source), Form::Kept),
            (buffers::for_tensors(source), Form::Changed),
            (shapes::kinds(source), Form::Kept),
            (attributes::plain_constants(source), Form::Kept),
            (functions::repeated_operands(source), Form::Kept),
            (functions::top_level(source), Form::Kept),
            (expanded.map_or(Vec::new(), |expanded| options::defaults(case.flags(), expanded)), Form::Changed),
        ];
        groups.into_iter().filter(|(drafts, _)| !drafts.is_empty()).map(group).collect()
    }

    /// A change of the caller's own, to these flags.
    pub fn of_flags(case: &Case, words: String, flags: Vec<Flag>) -> Self {
        Self { base: case.clone(), draft: Draft { words, edit: Vec::new(), flags: Some(flags) }, form: Form::Changed }
    }

    /// What it does to the form of the operations.
    pub fn form(&self) -> Form {
        self.form
    }

    /// Such as "fails with `bf16`, not with `f32`".
    pub fn words(&self) -> &str {
        &self.draft.words
    }

    /// The changed case. It may well be invalid.
    pub fn apply(&self) -> Case {
        match &self.draft.flags {
            Some(flags) => self.base.with_flags(flags.clone()),
            None => self.base.with_text(&text::apply(self.base.text(), &self.draft.edit)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts that a change with these words replaces `old` by `new`, and does no more.
    #[track_caller]
    fn assert_offers(text: &str, words: &str, old: &str, new: &str) {
        let changes = Change::list(&Case::new(text, Vec::new()), None, None).into_iter().flatten();
        let offered =
            Vec::from_iter(changes.map(|change| (change.words().to_owned(), change.apply().text().to_owned())));
        assert!(offered.contains(&(words.to_owned(), text.replace(old, new))), "{offered:#?}");
    }

    #[test]
    fn types_go_toward_the_ordinary() {
        let text = "// f8E4M3FN\n%0 = a.b %x : tensor<?x0xf8E5M2, #enc>, f8E5M2, memref<2xindex>, index, !a.t<3>\n";
        assert_offers(text, "fails with `f8E5M2`, not with `f32`", "f8E5M2", "f32");
        assert_offers(text, "fails with elements of `index`, not of `i32`", "2xindex", "2xi32");
        assert_offers(text, "fails with `!a.t<3>`, not with `i32`", "!a.t<3>", "i32");
        assert_offers(text, "needs the dynamic extent in `tensor<?x0xf8E5M2, #enc>`", "?x", "4x");
        assert_offers(text, "needs the zero extent in `tensor<?x0xf8E5M2, #enc>`", "x0x", "x4x");
        assert_offers(text, "needs the `#enc` in `tensor<?x0xf8E5M2, #enc>`", ", #enc", "");
        assert_offers(text, "fails with `memref<2xindex>`, not with `tensor<2xindex>`", "memref", "tensor");
    }

    #[test]
    fn an_operation_on_tensors_is_bufferized() {
        let text =
            "%0 = a.copy ins(%x : tensor<2xi8>) outs(%y : tensor<2xi8>) -> tensor<2xi8>\nreturn %0 : tensor<2xi8>\n";
        let new = " a.copy ins(%x : memref<2xi8>) outs(%y : memref<2xi8>)\nreturn %y : memref<2xi8>\n";
        assert_offers(text, "fails on tensors, not on buffers", text, new);
    }

    #[test]
    fn a_rank_changes_with_its_indices() {
        let text = "%0 = memref.load %m[%i, %j] : memref<2x3xi32>\n";
        let words = "fails with rank 2 (`memref<2x3xi32>`), not with rank 1";
        assert_offers(text, words, "%i, %j] : memref<2x", "%j] : memref<");
    }

    #[test]
    fn a_type_gets_the_shape_of_another() {
        let words = "fails with `tensor<3xi8>`, not with `tensor<i8>`";
        assert_offers("a.cast %x : tensor<3xi8> to tensor<f32>\n", words, "3xi8", "i8");
    }

    #[test]
    fn the_lists_of_a_line_get_shorter_together() {
        let words = "fails with 2 entries in the lists of `a.loop`, not with 1";
        assert_offers("a.loop (%i, %j) = (0, 1) {\n}\n", words, ", %j) = (0, 1)", ") = (0)");
    }

    #[test]
    fn a_block_loses_its_last_arguments() {
        let text = "^bb0(%a: i8, %b: i8, %c: i8):\n";
        assert_offers(text, "fails with 3 arguments of `^bb0`, not with 2", ", %c: i8", "");
        assert_offers(text, "fails with 3 arguments of `^bb0`, not with 0", "%a: i8, %b: i8, %c: i8", "");
    }

    #[test]
    fn constants_and_attributes_are_named_with_their_operation() {
        let text = "%c = arith.constant -3 : i32\n\"a.b\"(%c) <{step = 0 : index}> {fast} : (i32) -> ()\n";
        assert_offers(text, "fails with `-3` in `arith.constant`, not with `1`", "-3", "1");
        assert_offers(text, "fails with `0` in `a.b`, not with `1`", "= 0", "= 1");
        assert_offers(text, "needs the attribute `fast` on `a.b`", "fast", "");
    }

    #[test]
    fn an_argument_gets_a_definition_and_a_declaration_a_body() {
        let text = "func.func private @g()\nfunc.func @f(%a: tensor<2xi8>) {\n  a.b %a\n  return\n}\n";
        let words = "fails with the argument `%a`, not with the result of `tensor.empty`";
        assert_offers(text, words, "  a.b %a", "  %defined = tensor.empty() : tensor<2xi8>\n  a.b %defined");
        assert_offers(text, "fails while `@g` has no body", "@g()", "@g() {\n  return\n}");
    }

    #[test]
    fn a_repeated_operand_gets_an_argument_of_its_own() {
        let text = "func.func @f(%a: i8) {\n  a.b %a\n  c.d %a, %a\n}\n";
        assert_offers(
            text,
            "needs `%a` twice in `c.d`",
            text,
            "func.func @f(%a: i8, %other: i8) {\n  a.b %a\n  c.d %a, %other\n}\n",
        );
    }

    #[test]
    fn options_are_dropped_and_turned_round() {
        let case = Case::new("", vec![Flag::new("--a=n=2"), Flag::new("--load=x"), Flag::new("--pass-pipeline=m(b)")]);
        let expanded = Pipeline::parse("m(a{n=2},b{deep=true})");
        let line = |change: Change| {
            format!(
                "{}: {}",
                change.words(),
                Vec::from_iter(change.apply().flags().iter().flat_map(Flag::words)).join(" ")
            )
        };
        assert_eq!(
            Vec::from_iter(Change::list(&case, None, expanded.as_ref()).into_iter().flatten().map(line)),
            [
                "needs `n=2` on `--a`: --a --load=x --pass-pipeline=m(b)",
                "fails with `deep=true` on `--b`, not with `deep=false`: --a=n=2 --load=x --pass-pipeline=m(b{deep=false})"
            ]
        );
    }

    #[test]
    fn changes_of_the_operation_that_fails_come_first() {
        let case = Case::new("a.b 0\nc.d 0\n", Vec::new());
        assert!(Change::list(&case, Some("c.d"), None)[0][0].words().contains("c.d"));
    }
}
