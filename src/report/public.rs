//! What is kept out of a text that is meant for the public, besides secrets: weights, and the names of home folders.

use reducer_passes::Case;

use crate::support::regex;

/// The IR without its large constants. `None` if it has none.
pub fn without_weights(ir: &str) -> Option<String> {
    let splats = Case::new(ir, Vec::new()).without_large_constants();
    // Any other attribute can hold a long list too.
    let light = without_quoted_weights(splats.as_ref().map_or(ir, Case::text));
    (light != ir).then_some(light)
}

/// Cuts long lists of numbers and long hexadecimal strings. A diagnostic or a diff may quote only the start of one.
pub fn without_quoted_weights(text: &str) -> String {
    let text = regex!(r#""0x[0-9A-Fa-f]{64,}\.\.\.|"0x[0-9A-Fa-f]{1024,}"?"#).replace_all(text, "\"0x...");
    let shorten = |list: &regex::Captures| {
        let is_long = list[0].len() >= 1024 || (list[0].len() >= 128 && list[0].ends_with("..."));
        if is_long { "..., ".to_owned() } else { list[0].to_owned() }
    };
    regex!(r"(?:\[*-?[0-9][0-9A-Fa-fx.+-]*(?: : [a-z0-9]+)?\]*, ){8,}(?:[^ ]*\.\.\.)?")
        .replace_all(&text, shorten)
        .into_owned()
}

fn own_home() -> Option<String> {
    let home = std::env::home_dir()?.to_string_lossy().trim_end_matches('/').to_owned();
    (home.len() > 1).then_some(home)
}

/// For text that no shell reads. Only a path that begins with a home folder counts.
pub fn without_home_folders(text: &str) -> String {
    let own = own_home().map(|home| format!("{}|", regex::escape(&home))).unwrap_or_default();
    let homes = format!(r#"(^|[\s"'`=,:(<\[])(?:{own}(?:/home|/Users|[A-Z]:\\Users)[/\\][^/\\\s]+)[/\\]"#);
    regex::Regex::new(&homes).map_or(text.to_owned(), |homes| homes.replace_all(text, "$1~/").into_owned())
}

/// A command without the name of the user's home folder, which a shell still runs as it is.
pub fn command_without_home(line: &str) -> String {
    own_home().map_or(line.to_owned(), |home| with_home_for_shell(line, &home))
}

fn with_home_for_shell(line: &str, home: &str) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for (at, _) in line.match_indices(&format!("{home}/")) {
        let before = &line[..at];
        if !before.is_empty() && !before.ends_with([' ', '=', ',', ':', '\'', '@']) {
            continue;
        }
        let is_quoted = before.replace(r#"'"'"'"#, "").matches('\'').count() % 2 == 1;
        result += &line[copied..at];
        if is_quoted && result.ends_with('\'') {
            result.pop();
            result += "\"$HOME\"'";
        } else if is_quoted {
            result += "'\"$HOME\"'";
        } else if before.is_empty() || before.ends_with(' ') {
            // A shell expands this only at the start of a word.
            result += "~";
        } else {
            result += "\"$HOME\"";
        }
        copied = at + home.len();
    }
    result + &line[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_numbers_goes_whatever_holds_it() {
        let list = |count| Vec::from_iter((0..count).map(|number| format!("{number}.25"))).join(", ");
        assert_eq!(
            without_weights(&format!("{{w = array<f32: {}>}}", list(600))).unwrap(),
            "{w = array<f32: ..., 599.25>}"
        );
        assert_eq!(without_weights(&format!("{{w = [{}]}}", list(20))), None);
    }

    #[test]
    fn a_shell_reads_the_same_words_without_the_home_folders_name() {
        let line = "/h/me/x '/h/me/My Tools/y' -l=/h/me/a,/h/me/b -p='m(a{f=/h/me/c})' /nfs/h/me/d";
        let public = with_home_for_shell(line, "/h/me");
        assert_eq!(public.matches("/h/me").count(), 1, "{public}");
        let printed = std::process::Command::new("sh")
            .args(["-c", &format!("printf '%s\\n' {public}")])
            .env("HOME", "/h/me")
            .output();
        let words = String::from_utf8(printed.unwrap().stdout).unwrap();
        assert_eq!(Vec::from_iter(words.lines()), shlex::split(line).unwrap());
    }
}
