//! The page of a triage folder. It is one file, and loads nothing.

use anyhow::Result;
use serde_json::{Value, json};

use super::public;
use crate::support::secrets::Secrets;
use crate::trace::Rules;
use crate::triage::{Bucket, Index};

/// A page must stay light enough to open, whatever the size of the findings. The files beside it are whole.
const MOST_LINES: usize = 400;

fn first_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> =
        text.lines().take(MOST_LINES).map(|line| crate::support::shorten(line, 1000)).collect();
    lines.extend(
        text.lines().nth(MOST_LINES).map(|_| format!("... and {} more lines", text.lines().count() - MOST_LINES)),
    );
    lines
}

/// The page is for passing round, as the reports are.
fn make_public(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = public::without_quoted_weights(&secrets.mask(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| make_public(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| make_public(field, secrets)),
        _ => {}
    }
}

pub fn page(index: &Index, rules: &Rules) -> Result<String> {
    let bug = |bucket: &Bucket| {
        let specimen = &bucket.specimen;
        let needs = Vec::from_iter(bucket.explanation.needs.iter().map(|need| (&need.change, need.changed_lines())));
        let ir = public::without_weights(&specimen.ir).unwrap_or_else(|| specimen.ir.clone());
        let diff = public::without_weights(&specimen.diff).unwrap_or_else(|| specimen.diff.clone());
        let mut secrets = Secrets::of_environment();
        secrets.learn_from_command(&bucket.command);
        let mut bug = json!({
            "bucket": bucket, "frames": bucket.failure.trace(rules), "build": specimen.build, "note": specimen.note,
            "ir": first_lines(&ir), "diff": first_lines(&diff), "needs": needs,
        });
        make_public(&mut bug, &secrets);
        bug
    };
    let bugs: Vec<_> = index.buckets.iter().map(bug).collect();
    let context =
        json!({"bugs": bugs, "files": index.files, "not_failing": index.not_failing, "unreadable": index.unreadable});
    // The name's ending turns on the escaping of every value.
    Ok(minijinja::Environment::new().render_named_str(
        "index.html",
        include_str!("index.html"),
        minijinja::value::Serde(&context),
    )?)
}
