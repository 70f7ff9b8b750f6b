//! Logs of `--mlir-print-ir-before-all` and its kin.

use reducer_passes::Flag;

use super::ir_text;
use crate::support::regex;

pub struct Dump {
    pub ir: String,
    /// `Before CSE (cse)`
    pub title: String,
    /// The pass that ran on this IR, where the banner tells.
    pub pass: Option<Flag>,
}

pub fn has_banner(text: &str) -> bool {
    ["IR Dump Before", "IR Dump After"]
        .iter()
        .any(|banner| memchr::memmem::find(text.as_bytes(), banner.as_bytes()).is_some())
}

/// The last IR that no failed pass has touched.
pub fn last(text: &str) -> Option<Dump> {
    let banners: Vec<_> = regex!(r"(?m)(?:// -----// |\*\*\* )?IR Dump ((?:Before|After) .*?) *(?:\*\*\*|//-----).*$")
        .captures_iter(text)
        .collect();
    let has_failed = |title: &str| title.contains(" Failed");
    let index = banners.iter().rposition(|banner| !has_failed(&banner[1])).or(banners.len().checked_sub(1))?;
    let (banner, next) = (&banners[index], banners.get(index + 1));
    let body = &text[banner.get(0)?.end()..next.and_then(|next| next.get(0)).map_or(text.len(), |next| next.start())];
    let names_pass = Some(banner).filter(|banner| banner[1].starts_with("Before") || has_failed(&banner[1])).or(next);
    let ir = ir_text::runs(body).into_iter().next()?;
    Some(Dump { ir, title: banner[1].to_owned(), pass: names_pass.and_then(|banner| pass(&banner[1])) })
}

/// From `CSE (cse)`, or from `CSEPass: cse{options}`.
fn pass(title: &str) -> Option<Flag> {
    let found = regex!(r" \(([a-z][a-z0-9-]*)\)|[A-Za-z]: ([a-z][a-z0-9-]*)(?:\{(.*)\}|$| )").captures(title)?;
    let flag = Flag::new(format!("--{}", found.get(1).or(found.get(2))?.as_str()));
    Some(flag.with_value(found.get(3).map_or("", |options| options.as_str().trim())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_last_dump_and_its_pass() {
        let log =
            |banner| format!("*** IR Dump After A ***\nmodule {{\n}}\n{banner}\nfunc.func @f() {{\n}}\nStack dump:\n");
        let read = |banner| last(&log(banner)).map(|dump| (dump.ir, dump.pass)).unwrap();
        let function = "func.func @f() {\n}\n".to_owned();
        let new_style = "// -----// IR Dump Before CSE (cse) ('func.func' operation: @f) //----- //";
        assert_eq!(read(new_style), (function.clone(), Some(Flag::new("--cse"))));
        assert_eq!(read("// -----// IR Dump Before XPass: x{a=1} //----- //").1, Some(Flag::new("--x=a=1")));
        assert_eq!(read("*** IR Dump After (anonymous namespace)::B ***"), (function, None));
        let failed = "// -----// IR Dump After CSE Failed (cse) //----- //";
        assert_eq!(read(failed), ("module {\n}\n".to_owned(), Some(Flag::new("--cse"))));
    }
}
