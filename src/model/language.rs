//! The languages that MLIR compilers read, and the name under which a compiler gets its input.

use std::path::Path;

use crate::support::regex;

#[derive(Debug, PartialEq)]
pub struct Language {
    /// In lower case. The first is for a text that has no name of its own.
    extensions: &'static [&'static str],
    /// What follows the backticks of a Markdown fence. We write the first.
    pub fence_tags: &'static [&'static str],
    pub comment_mark: &'static str,
}

const MLIR: Language =
    Language { extensions: &["mlir", "mlirbc", "ttir", "ttgir"], fence_tags: &["mlir"], comment_mark: "//" };
pub const LLVM_IR: Language = Language { extensions: &["ll", "llir", "bc"], fence_tags: &["ll"], comment_mark: ";" };
const FIRRTL: Language = Language { extensions: &["fir"], fence_tags: &["firrtl"], comment_mark: ";" };
const FORTRAN: Language = Language {
    extensions: &["f90", "f95", "f03", "f08", "f18", "f", "for", "ftn", "cuf"],
    fence_tags: &["fortran", "f90", "f95"],
    comment_mark: "!",
};
const VERILOG: Language =
    Language { extensions: &["sv", "v"], fence_tags: &["systemverilog", "verilog"], comment_mark: "//" };
const PYTHON: Language = Language { extensions: &["py"], fence_tags: &["python"], comment_mark: "#" };

const LANGUAGES: [&Language; 6] = [&MLIR, &LLVM_IR, &FIRRTL, &FORTRAN, &VERILOG, &PYTHON];

impl Language {
    pub fn of_file(name: &str) -> Option<&'static Self> {
        let extension = Path::new(name).extension()?.to_str()?.to_lowercase();
        LANGUAGES.into_iter().find(|language| language.extensions.contains(&extension.as_str()))
    }

    /// Whether a word of a command names a file to compile. A Python file among them is the script that compiles.
    pub fn is_of_input(word: &str) -> bool {
        Self::of_file(word).is_some_and(|language| *language != PYTHON)
    }

    pub fn of_fence(tag: &str) -> Option<&'static Self> {
        LANGUAGES.into_iter().find(|language| language.fence_tags.contains(&tag.to_lowercase().as_str()))
    }

    /// For the languages that a line gives away.
    pub fn of_text(text: &str) -> Option<&'static Self> {
        let start = &text[..text.floor_char_boundary(64 << 10)];
        if regex!(r"(?m)^(FIRRTL version |circuit \S+ *:)").is_match(start) {
            return Some(&FIRRTL);
        }
        regex!(r"(?mi)^ *(end *(program|subroutine|function|module)\b[ \w]*|program \w+|subroutine \w+ *\(.*)$")
            .is_match(start)
            .then_some(&FORTRAN)
    }

    /// Whether a report that shows code in it means that for the compiler's input. Python is there to drive the compiler.
    pub fn is_source(&self) -> bool {
        ![&MLIR, &PYTHON].contains(&self)
    }

    pub fn is_mlir(&self) -> bool {
        *self == MLIR
    }

    pub fn is_llvm_ir(&self) -> bool {
        *self == LLVM_IR
    }

    pub fn default_name(&self) -> String {
        format!("input.{}", self.extensions[0])
    }
}

/// Many compilers choose the language by the file's extension, so every run gets its input under the user's own name.
#[derive(Clone, Debug, PartialEq)]
pub struct InputName {
    pub name: String,
    pub language: &'static Language,
    /// What begins a comment in this file.
    pub comment_mark: &'static str,
}

impl Default for InputName {
    fn default() -> Self {
        Self::new(&MLIR.default_name(), "")
    }
}

impl InputName {
    pub fn new(name: &str, text: &str) -> Self {
        let by_name = Language::of_file(name);
        let language = match by_name {
            // Flang's FIR has the same extension, and is MLIR.
            Some(&FIRRTL) => Language::of_text(text).unwrap_or(&MLIR),
            Some(language) => language,
            None => Language::of_text(text).unwrap_or(&MLIR),
        };
        // In a language that we do not know, the file's own RUN line shows what a comment is.
        let run_line = regex!(r"(?m)^\s*(//|[;!#]) *RUN:").captures(text).filter(|_| by_name.is_none());
        let own_mark = run_line.and_then(|found| ["//", ";", "!", "#"].into_iter().find(|mark| *mark == &found[1]));
        Self { name: name.to_owned(), language, comment_mark: own_mark.unwrap_or(language.comment_mark) }
    }

    pub fn in_language(language: &Language) -> Self {
        Self::new(&language.default_name(), "")
    }

    /// The extension that a file made from this one has to keep. A fuzzer's names have none that means anything.
    pub fn extension(&self) -> &str {
        let own = regex!(r"\.([A-Za-z][A-Za-z0-9]{0,7})$").captures(&self.name).and_then(|found| found.get(1));
        let own = own.map(|extension| extension.as_str());
        own.filter(|own| !["mlirbc", "txt", "md", "htm", "html", "log"].contains(own)).unwrap_or("mlir")
    }

    /// The name, if a compiler may do something else with the same text in a file that ends in `.mlir`.
    pub fn if_it_matters(&self) -> Option<&str> {
        (self.extension() != "mlir").then_some(&self.name)
    }

    /// What a report calls it.
    pub fn with_stem(&self, stem: &str) -> String {
        format!("{stem}.{}", self.extension())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_the_comments_of_its_language() {
        let cases = [
            ("a.F90", "", "!"),
            ("a.py", "", "#"),
            ("a.ll", "", ";"),
            ("a.fir", "circuit Top :\n", ";"),
            ("a.fir", "func.func @f()\n", "//"),
            ("a.test", "# RUN: x\n", "#"),
            ("id:000,sig:11", "", "//"),
        ];
        for (name, text, mark) in cases {
            assert_eq!(InputName::new(name, text).comment_mark, mark, "{name}");
        }
    }

    #[test]
    fn only_a_real_extension_is_kept() {
        for (name, extension) in
            [("a.ttir", "ttir"), ("a.mlir.txt", "mlir"), ("id:0,op:x.1", "mlir"), ("crash", "mlir")]
        {
            assert_eq!(InputName::new(name, "").extension(), extension);
        }
    }
}
