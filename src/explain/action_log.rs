//! MLIR's log of actions, from version 17 on. What has begun and is not completed at its end was going on at the failure.

use crate::support::{regex, shorten};

/// The log is buffered, and lost in a crash, unless standard output is a terminal. Only one thread keeps it in order. In
/// generic form an operation has its whole name, and is printed without being verified first, which could crash too.
pub const FLAGS: [&str; 3] = ["--log-actions-to=-", "--mlir-disable-threading", "--mlir-print-op-generic"];

#[derive(Debug, Default, PartialEq)]
pub struct Work {
    pub pattern: Option<String>,
    pub operation: Option<String>,
}

/// The innermost pattern that was being applied.
pub fn unfinished(log: &str) -> Work {
    let mut open = Vec::new();
    for found in regex!(r"(?m)^\[thread [^\n\]]*\] (begins|completed) (.*)").captures_iter(log) {
        match found.extract() {
            (_, ["begins", action]) => open.push(action),
            _ => _ = open.pop(),
        }
    }
    let Some((_, applying)) = open.iter().rev().find_map(|action| action.split_once("`apply-pattern pattern: ")) else {
        return Work::default();
    };
    let Some(found) = regex!(r#"^(.*?) ?\((?:%[^="]*= )?"([\w.$-]+)"\("#).captures(applying) else {
        return Work::default();
    };
    let name = regex!(r"(\{anonymous\}|\(anonymous namespace\))::").replace_all(&found[1], "");
    Work { pattern: (!name.is_empty()).then(|| shorten(&name, 160)), operation: Some(found[2].to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unfinished_pattern_counts() {
        let begin = |name: &str, operation: &str| {
            format!("[thread 1] begins (no breakpoint) Action `apply-pattern pattern: {name} ({operation})`\r\n")
        };
        let done = begin("A", "\"a.a\"() : () -> ()") + "[thread 1] completed `apply-pattern`\r\n";
        assert_eq!(unfinished(&done), Work::default());
        let named = unfinished(&(done.clone() + &begin("(anonymous namespace)::B<c::D>", "%0:2 = \"b.b\"(%x)")));
        assert_eq!((named.pattern.unwrap(), named.operation.unwrap()), ("B<c::D>".into(), "b.b".into()));
        assert_eq!(
            unfinished(&(begin("", "\"c.c\"()") + &done)),
            Work { pattern: None, operation: Some("c.c".into()) }
        );
    }
}
