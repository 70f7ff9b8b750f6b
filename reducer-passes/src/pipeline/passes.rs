//! Passes over the command. A flag and a pass inside `--pass-pipeline` are treated alike.

use super::Flag;
use super::tree::split;

/// Drops a pass, or one option of it. A flag that is no pipeline is its own pass 0.
#[derive(PartialEq)]
pub struct Edit {
    flag: usize,
    pass: usize,
    option: Option<usize>,
}

/// How many options each pass of the flag has.
fn option_counts(flag: &Flag) -> Vec<usize> {
    let Some(mut pipeline) = flag.pipeline() else { return vec![options(flag).len()] };
    let mut counts = Vec::new();
    pipeline.edit(|_, pass| {
        counts.push(pass.options.len());
        true
    });
    counts
}

fn options(flag: &Flag) -> Vec<&str> {
    flag.value().and_then(|value| split(value, ' ')).unwrap_or_default()
}

fn passes(flags: &[Flag]) -> impl Iterator<Item = (usize, usize, usize)> {
    flags.iter().enumerate().flat_map(|(index, flag)| {
        let counts = Some(option_counts(flag)).filter(|counts| !counts.is_empty()).unwrap_or(vec![0]);
        counts.into_iter().enumerate().map(move |(pass, options)| (index, pass, options))
    })
}

pub fn drop_passes(flags: &[Flag]) -> Vec<Edit> {
    passes(flags).map(|(flag, pass, _)| Edit { flag, pass, option: None }).collect()
}

pub fn drop_options(flags: &[Flag]) -> Vec<Edit> {
    let each = |(flag, pass, options)| (0..options).map(move |option| Edit { flag, pass, option: Some(option) });
    passes(flags).flat_map(each).collect()
}

pub fn apply<'a>(flags: &[Flag], edits: impl Iterator<Item = &'a Edit>) -> Vec<Flag> {
    let edits: Vec<&Edit> = edits.collect();
    let edited = |(index, flag): (usize, &Flag)| {
        if edits.iter().all(|edit| edit.flag != index) {
            return Some(flag.clone());
        }
        let keeps = |pass, option| !edits.contains(&&Edit { flag: index, pass, option });
        let kept_options = |pass, options: Vec<String>| -> Vec<String> {
            options.into_iter().enumerate().filter(|(at, _)| keeps(pass, Some(*at))).map(|(_, text)| text).collect()
        };
        let Some(mut pipeline) = flag.pipeline() else {
            let kept = kept_options(0, options(flag).into_iter().map(str::to_owned).collect());
            return keeps(0, None).then(|| flag.with_value(&kept.join(" ")));
        };
        pipeline.edit(|position, pass| {
            pass.options = kept_options(position, std::mem::take(&mut pass.options));
            keeps(position, None)
        });
        (!pipeline.passes().is_empty()).then(|| flag.with_value(&pipeline.to_string()))
    };
    flags.iter().enumerate().filter_map(edited).collect()
}

#[cfg(test)]
mod tests {
    use crate::{Case, Flag, Pass};

    fn each(pass: &str, flags: &[&str]) -> Vec<String> {
        let case = Case::new("", flags.iter().copied().map(Flag::new).collect());
        let proposals = Pass::named(pass).unwrap().propose(&case, 0).unwrap();
        let line = |case: Case| case.flags().iter().flat_map(Flag::words).collect::<Vec<_>>().join(" ");
        (0..proposals.len()).map(|index| line(proposals.apply(&[index]).unwrap())).collect()
    }

    #[test]
    fn drops_flags_and_nested_passes() {
        assert_eq!(each("drop-passes", &["-x", "-p=m(f(a),b)"]), ["-p=m(f(a),b)", "-x -p=m(b)", "-x -p=m(f(a))"]);
        assert_eq!(each("drop-passes", &["-p=m(a)"]), [""]);
        assert_eq!(each("drop-passes", &["-p=a,b{c=1,2}"]), ["-p=b{c=1,2}", "-p=a"]);
    }

    #[test]
    fn drops_options_and_keeps_the_spelling() {
        let after = ["-x=b=2 -p=m(y{c})", "-x=a -p=m(y{c})", "-x=a b=2 -p=m(y)"];
        assert_eq!(each("drop-options", &["-x=a b=2", "-p=m(y{c})"]), after);
    }
}
