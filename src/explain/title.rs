//! A title as a maintainer would write it: the project, the pass, and what happened where.

use super::data::Explanation;
use crate::model::Program;
use crate::support::{code, regex};
use crate::trace::{Failure, Rules, Stage, wording};

impl Explanation {
    /// `command` is a line for a shell, and `build` what its compiler says of itself.
    pub fn with_title(self, failure: &Failure, command: &str, build: &str, rules: &Rules) -> Self {
        let compiler = command.split(' ').map(Program::new).find(Program::is_compiler);
        let tag = project(compiler.as_ref(), build).map(|name| format!("[{name}] "));
        let who = match (&self.pass, failure.stage, compiler) {
            _ if self.fold_under.is_some() => {
                self.operation.as_ref().map_or("A fold".to_owned(), |name| format!("The fold of {}", code(name)))
            }
            (Some(pass), ..) => code(&format!("--{pass}")),
            (_, Some(Stage::Parse), _) => "The parser".to_owned(),
            (_, Some(Stage::Verify), _) => "The verifier".to_owned(),
            (_, Some(Stage::Print), _) => "The printer".to_owned(),
            (.., Some(compiler)) => code(compiler.plain_name()),
            _ => "The compiler".to_owned(),
        };
        let what = match &failure.cause {
            Some(cause) => format!("has a {}", cause.headline(rules)),
            None => wording::predicate(failure) + &self.place(failure, rules).unwrap_or_default(),
        };
        let on = self.operation.as_ref().filter(|name| !what.contains(*name)).map(|name| format!(" on {}", code(name)));
        let on = self.fold_under.as_ref().map(|pass| format!(" under {}", code(&format!("--{pass}")))).or(on);
        Self { title: format!("{}{who} {what}{}", tag.unwrap_or_default(), on.unwrap_or_default()), ..self }
    }

    /// The function of a frame. One far below the top says less than a pattern.
    fn place(&self, failure: &Failure, rules: &Rules) -> Option<String> {
        let by_frames = failure.whereabouts(rules).map(|place| without_namespaces(&place));
        let by_pattern = || {
            let name = regex!(r"^(?:\w+::)*(\w+)").captures(self.pattern.as_ref()?)?;
            (!failure.message.contains(&name[1])).then(|| format!(" in {}", &name[1]))
        };
        by_frames.clone().filter(|place| place.starts_with(" in ")).or_else(by_pattern).or(by_frames)
    }
}

/// A class and its method are enough to search for.
fn without_namespaces(place: &str) -> String {
    regex!(r" (?:\w+::)+(\w+::\S+)$| mlir::").replace(place, " $1").into_owned()
}

/// By its profile, or by the name of its opt tool; for a script or a wrapper, by what it says of its version.
fn project(compiler: Option<&Program>, build: &str) -> Option<String> {
    let by_profile = compiler.and_then(|compiler| compiler.profile().project).map(str::to_owned);
    let by_name = || Some(compiler?.opt_tool()?.plain_name().strip_suffix("-opt")?.to_owned());
    let known = regex!(r"(?i)\b(iree|circt|torch.mlir|heir|triton|flang|xdsl|jaxlib)\b");
    let by_version = || Some(known.find(build)?.as_str().to_lowercase());
    by_profile.or_else(by_name).or_else(by_version).map(|name| name.replace('_', "-"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Kind;

    fn title(explanation: Explanation, failure: &Failure, command: &str, build: &str) -> String {
        explanation.with_title(failure, command, build, &Rules::default()).title
    }

    #[test]
    fn with_no_named_frame_it_has_the_pass_and_the_operation() {
        let failure = Failure { signal: Some("SIGSEGV".into()), ..Failure::new(Kind::Signal, "") };
        let known = Explanation { pass: Some("tile".into()), operation: Some("a.b".into()), ..Default::default() };
        assert_eq!(
            title(known, &failure, "env A=1 bin/iree-opt x", ""),
            "[iree] `--tile` crashes with SIGSEGV on `a.b`"
        );
        for (command, build, wanted) in [
            ("firtool x", "", "[circt] `firtool` crashes with SIGSEGV"),
            ("python a.py x", "torch_mlir 1.0", "[torch-mlir] The compiler crashes with SIGSEGV"),
            ("./wrapper x", "", "The compiler crashes with SIGSEGV"),
        ] {
            assert_eq!(title(Explanation::default(), &failure, command, build), wanted);
        }
    }

    #[test]
    fn a_message_stays_text() {
        let failure = Failure::new(Kind::Assertion, "x && \"`@you`\n<b>\"".replace('\n', " "));
        assert_eq!(
            title(Explanation::default(), &failure, "mlir-opt-22", ""),
            "[mlir] `mlir-opt` fails the assertion `'@you' <b>`"
        );
    }
}
