//! Logs of `--mlir-print-ir-before-all` and its kin.

use std::collections::BTreeMap;

use reducer_passes::Flag;

use super::ir_text;
use crate::model::{Command, Invocation, Program, Role, role};
use crate::support::regex;

pub struct Dump {
    pub ir: String,
    /// `Before CSE (cse)`
    pub title: String,
    /// The pass that ran on this IR, where the banner tells.
    pub pass: Option<Flag>,
    /// The operation that it ran on, unless that is the module.
    anchor: Option<String>,
    /// The symbols that the IR uses and no dump defines.
    undefined: Vec<String>,
    /// Other functions were being worked on too.
    is_one_of_several: bool,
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
    let body = |index: usize| {
        let end = banners.get(index + 1).map_or(text.len(), |next| next.get_match().start());
        ir_text::runs(&text[banners[index].get_match().end()..end]).into_iter().next()
    };
    let has_failed = |title: &str| title.contains(" Failed");
    let index = banners.iter().rposition(|banner| !has_failed(&banner[1])).or(banners.len().checked_sub(1))?;
    let (banner, mut ir) = (&banners[index], body(index)?);
    let names_pass = Some(banner)
        .filter(|banner| banner[1].starts_with("Before") || has_failed(&banner[1]))
        .or(banners.get(index + 1));

    let named = names_pass.and_then(|banner| regex!(r"\('([^']+)' operation").captures(&banner[1]));
    let printed = regex!(r#"(?m)^"?([a-z_0-9]+\.[\w.]+|module)"#).captures(&ir).map(|found| found[1].to_owned());
    let is_part = printed.as_deref().is_some_and(|name| !matches!(name, "module" | "builtin.module"));
    let anchor =
        named.map(|found| found[1].to_owned()).or(printed).filter(|name| name != "module" && name != "builtin.module");
    let (mut undefined, mut is_one_of_several) = (Vec::new(), false);
    if is_part {
        // The latest text of each symbol, from dumps of single functions and of whole modules.
        let mut known = BTreeMap::new();
        for earlier in (0..index).rev().map_while(body) {
            let is_module = regex!(r#"(?m)^"?(builtin\.)?module"#).is_match(&earlier);
            for (name, definition) in definitions(&earlier, is_module) {
                is_one_of_several |= !is_module && !ir.contains(definition.lines().next().unwrap_or(""));
                known.entry(name).or_insert(definition);
            }
            if is_module {
                break;
            }
        }
        undefined = add_what_is_used(&mut ir, &known);
    }
    let (title, pass) = (banner[1].to_owned(), names_pass.and_then(|banner| pass(&banner[1])));
    Some(Dump { ir, title, pass, anchor, undefined, is_one_of_several })
}

/// The symbols at the top of a dump, or just inside its module. The printer's indentation tells where each ends.
fn definitions(ir: &str, is_module: bool) -> Vec<(String, String)> {
    let lines = ir.lines().filter_map(|line| if is_module { line.strip_prefix("  ") } else { Some(line) });
    let mut found: Vec<(String, String)> = Vec::new();
    for line in lines {
        match regex!(r#"^[a-z][\w.]* [^@(]*@([\w.$]+)|^"[^ ]+ .*sym_name = "([^"]+)""#).captures(line) {
            Some(start) => {
                found.extend(start.get(1).or(start.get(2)).map(|name| (name.as_str().to_owned(), format!("{line}\n"))))
            }
            None => found.last_mut().into_iter().for_each(|(_, text)| text.extend([line, "\n"])),
        }
    }
    found
}

/// Appends the symbols that the IR uses. Returns those that are not known; a function among them gets a declaration.
fn add_what_is_used(ir: &mut String, known: &BTreeMap<String, String>) -> Vec<String> {
    let mut seen: Vec<String> = definitions(ir, false).into_iter().map(|(name, _)| name).collect();
    let (mut undefined, mut read_to) = (Vec::new(), 0);
    while let Some(found) = regex!(r"(call )?@([\w.$]+)(?:\([^()]*\) : (\(.*\) -> .*))?").captures_at(ir, read_to) {
        let (name, declaration) =
            (found[2].to_owned(), found.get(1).and(found.get(3)).map(|types| types.as_str().to_owned()));
        read_to = found.get_match().end();
        if seen.contains(&name) {
            continue;
        }
        match known.get(&name) {
            Some(definition) => ir.push_str(definition),
            None => {
                ir.extend(declaration.map(|types| format!("func.func private @{name}{types}\n")));
                undefined.push(format!("@{name}"));
            }
        }
        seen.push(name);
    }
    undefined
}

/// From `CSE (cse)`, or from `CSEPass: cse{options}`.
fn pass(title: &str) -> Option<Flag> {
    let found = regex!(r" \(([a-z][a-z0-9-]*)\)|[A-Za-z]: ([a-z][a-z0-9-]*)(?:\{(.*)\}|$| )").captures(title)?;
    let flag = Flag::new(format!("--{}", found.get(1).or(found.get(2))?.as_str()));
    Some(flag.with_value(found.get(3).map_or("", |options| options.as_str().trim())))
}

impl Dump {
    /// The ways to run its pass on it, given the command that the log shows: one for each set of options that the
    /// pass has there.
    pub fn replays(&self, pass: &Flag, logged: Option<&Command>) -> Vec<Invocation> {
        let mut command = logged.cloned().unwrap_or_else(|| Command::new(Program::mlir_opt(), Vec::new()));
        // A driver such as iree-compile takes no single pass.
        command.program = command.program.opt_tool().unwrap_or(command.program);
        let single = |flag: &Flag| flag.pipeline().map_or(vec![flag.clone()], |pipeline| pipeline.as_flags());
        let mut passes: Vec<Flag> =
            command.flags.iter().flat_map(single).filter(|flag| flag.name() == pass.name()).collect();
        passes.reverse();
        passes.dedup();

        let mut left_out = Vec::new();
        if pass.value().is_some() {
            passes = vec![pass.clone()];
        } else if passes.is_empty() {
            left_out.push(format!("the log does not show the options of {}", pass.name()));
            passes.push(pass.clone());
        }
        if !self.undefined.is_empty() {
            left_out.push(format!("no dump shows {}", self.undefined.join(", ")));
        }
        if self.is_one_of_several && command.flags.iter().all(|flag| flag.name() != "mlir-disable-threading") {
            left_out.push("with threads, the last dump need not be of the function that failed".to_owned());
        }
        command.flags.retain(|flag| role(flag) == Role::Context);
        let replay = |pass: &Flag| {
            let stage = command.with_flags(&[&command.flags[..], &[self.nested(pass)]].concat());
            Invocation { left_out: left_out.clone(), ..Invocation::from_file(vec![stage]) }
        };
        passes.iter().map(replay).collect()
    }

    /// As a flag, a pass that can run on any operation would run on the module.
    fn nested(&self, pass: &Flag) -> Flag {
        let Some(anchor) = &self.anchor else { return pass.clone() };
        let options = pass.value().map(|options| format!("{{{options}}}")).unwrap_or_default();
        Flag::new(format!("--pass-pipeline=builtin.module({anchor}({}{options}))", pass.name()))
    }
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

    #[test]
    fn a_function_gets_what_it_uses_and_what_is_missing_is_listed() {
        let banner = "// -----// IR Dump Before X (x) //----- //\n";
        let module = "module {\n  func.func @a() {\n    call @b() : () -> ()\n  }\n  func.func private @b()\n  func.func private @idle()\n}\n";
        let function = "func.func @f(%x: i8) {\n  call @a() : () -> ()\n  call @gone(%x) : (i8) -> i8\n}\n";
        let dump = last(&format!("{banner}{module}{banner}{function}")).unwrap();
        let added =
            "func.func @a() {\n  call @b() : () -> ()\n}\nfunc.func private @gone(i8) -> i8\nfunc.func private @b()\n";
        assert_eq!(dump.ir, format!("{function}{added}"));
        let logged = Command::new(Program::new("a-opt"), vec![Flag::new("-p=m(f(x{n=1},y))")]);
        let replay = &dump.replays(&Flag::new("--x"), Some(&logged))[0];
        assert_eq!(replay.to_string(), "a-opt --pass-pipeline='builtin.module(func.func(x{n=1}))' %s");
        assert_eq!(replay.left_out, ["no dump shows @gone"]);
    }
}
