//! One spelling for a C++ function, whichever compiler built it and whichever tool printed it.

const OPERATORS: [&str; 14] = ["()", "[]", "->*", "->", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">", ""];

/// Stands for a space that is part of a name, as in `operator bool`.
const GLUE: char = '\u{1}';

/// The qualified name alone: no return type, arguments, template parameters, lambdas or clone suffixes.
pub fn normalize(function: &str) -> Option<String> {
    let function = demangle(function.trim());
    let function = ["(anonymous namespace)::", "`anonymous namespace'::", "{anonymous}::"]
        .iter()
        .fold(function, |name, noise| name.replace(noise, ""));
    let bare = outside_brackets(&function).replace(" const::", "::").replace(" ::", "::");
    let is_qualifier =
        |word: &&str| matches!(word.trim_end_matches('&'), "" | "const" | "volatile" | "noexcept" | "__ptr64");
    let name = bare.split(' ').rfind(|word| !is_qualifier(word))?.trim_start_matches(['*', '&']);
    let name = name.split(['.', '@']).next()?;
    // A lambda counts as the function that holds it.
    let is_lambda = |part: &&str| part.is_empty() || part.starts_with(['$', '\'', '`']);
    let name = name.split("::").take_while(|part| !is_lambda(part)).collect::<Vec<_>>().join("::");
    name.starts_with(|c: char| c.is_alphabetic() || c == '_').then(|| name.replace(GLUE, " "))
}

pub fn demangle(name: &str) -> String {
    let mangled = name.strip_prefix('_').filter(|rest| rest.starts_with("_Z")).unwrap_or(name);
    if !mangled.starts_with("_Z") {
        return name.to_owned();
    }
    let mangled = mangled.split(['.', '@', ' ', '(']).next().unwrap_or(mangled);
    let demangled = cpp_demangle::Symbol::new(mangled).ok().and_then(|symbol| symbol.demangle().ok());
    demangled.or_else(|| leading_scopes(mangled)).unwrap_or_else(|| mangled.to_owned())
}

/// For the few symbols that are beyond the demangler, or cut short: `_ZN4mlir3fooI...` is `mlir::foo`.
fn leading_scopes(mangled: &str) -> Option<String> {
    let (mut rest, mut scopes) = (mangled.trim_start_matches(['_', 'Z', 'N', 'K', 'L']), Vec::new());
    if let Some(inner) = rest.strip_prefix("St") {
        scopes.push("std");
        rest = inner;
    }
    while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit()).filter(|&digits| digits > 0) {
        let (scope, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        scopes.extend((!scope.starts_with("_GLOBAL__N")).then_some(scope));
        rest = after;
    }
    (!scopes.is_empty()).then(|| scopes.join("::"))
}

fn outside_brackets(text: &str) -> String {
    let (mut out, mut open, mut rest) = (String::new(), Vec::new(), text);
    let (mut previous, mut in_conversion) = (' ', false);
    while let Some(character) = rest.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let operator = rest.strip_prefix("operator").filter(|after| !is_word(previous) && !after.starts_with(is_word));
        if let Some(after) = operator {
            let symbol = OPERATORS.iter().find(|symbol| after.starts_with(**symbol)).unwrap_or(&"");
            if open.is_empty() {
                out.extend(["operator", symbol]);
                in_conversion = symbol.is_empty() && after.starts_with(' ');
            }
            (rest, previous) = (&after[symbol.len()..], ' ');
            continue;
        }
        match character {
            '<' | '(' | '[' | '{' => {
                in_conversion &= character != '(';
                open.push(character);
            }
            '>' => _ = open.pop_if(|top| *top == '<' && previous != '-'),
            ')' | ']' | '}' => while open.pop() == Some('<') {},
            ' ' if open.is_empty() && in_conversion => out.push(GLUE),
            _ if open.is_empty() => out.push(character),
            _ => {}
        }
        (rest, previous) = (&rest[character.len_utf8()..], character);
    }
    out.trim_end_matches(GLUE).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_function_agree() {
        let spellings = [
            "mlir::Foo::bar(mlir::Operation*) const",
            "_ZNK4mlir3Foo3barEPNS_9OperationE.cold.1",
            "__ZN4mlir3Foo3barEv",
            "_ZN4mlir3Foo3barIXbeyond",
            "std::enable_if<(1 > 0), void>::type mlir::Foo<a<b>, (c)1>::bar<void (*)()>(int&&) [clone .isra.0]",
            "mlir::(anonymous namespace)::Foo::bar[abi:cxx11](int)::$_2::operator()(int) const",
            "mlir::Foo::bar() const::{lambda(int)#1}::operator()(int) const",
            "mlir::Foo::bar()::'lambda0'(int)::operator()(int) const",
            "public: void __cdecl mlir::`anonymous namespace'::Foo::bar(void) const",
            "mlir::Foo::bar (this=0x1, s=\"x\")",
        ];
        for spelling in spellings {
            assert_eq!(normalize(spelling).as_deref(), Some("mlir::Foo::bar"), "{spelling}");
        }
    }

    #[test]
    fn operators_keep_their_symbols() {
        assert_eq!(normalize("a& llvm::operator<<(a&, b<c> const&)").unwrap(), "llvm::operator<<");
        assert_eq!(
            normalize("llvm::TypeSize::operator unsigned long() const").unwrap(),
            "llvm::TypeSize::operator unsigned long"
        );
        assert_eq!(normalize("llvm::It<a>::operator*() const").unwrap(), "llvm::It::operator*");
        assert!(["??", "?? ()", "", "(unknown)", "0x10"].iter().all(|name| normalize(name).is_none()));
    }
}
