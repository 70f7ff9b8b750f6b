//! What is kept out of a text that is meant for the public: secrets, weights, and the names of home folders.

use reducer_passes::Case;

use crate::support::regex;

pub const MASK: &str = "REDACTED";

/// Values that must not be shown, wherever they turn up.
#[derive(Default)]
pub struct Secrets(Vec<String>);

/// A flag counts by the last word of its name: many passes have `secret` or `token` in theirs.
fn is_secret_name(name: &str) -> bool {
    let variable = regex!(r"(^|_)(TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|(API)?KEY|AUTH|PAT|COOKIE)(_|$)");
    let any = regex!(
        r"(?i)(^|[-_.])(\w*token|secret|pass(word|wd|phrase)|credentials?|(api|access|private|secret|licen[cs]e)[-_]?key|auth(orization)?)$"
    );
    variable.is_match(name) || any.is_match(name)
}

impl Secrets {
    /// Takes in the values of a command's variables and flags that are named like secrets.
    pub fn learn_from_command(&mut self, line: &str) {
        let words = shlex::split(line).unwrap_or_default();
        for (position, word) in words.iter().enumerate() {
            let next = words.get(position + 1).filter(|next| word.starts_with('-') && !next.starts_with('-'));
            let separate = next.filter(|_| !word.contains('=')).map(|next| (word.as_str(), next.as_str()));
            let options = regex!(r"([\w.-]+)=([^ ={}(),]+)(?:[ }),]|$)").captures_iter(word);
            let options = options.map(|found| found.extract()).map(|(_, [name, value])| (name, value));
            for (name, value) in word.split_once('=').into_iter().chain(separate).chain(options) {
                // The name of a file with credentials is no secret, and that of the input is none either.
                let is_file = std::path::Path::new(value).exists() || regex!(r"^(input|model)\.\w+$").is_match(value);
                if !is_file {
                    self.learn(name, value);
                }
            }
        }
    }

    /// The same for the assignments of a script or a file of settings.
    pub fn learn_from_file(&mut self, text: &str) {
        let quoted = regex!(r#"([\w.-]+)["']?\]?\s*[=:]\s*["']([^"'\n]+)["']"#).captures_iter(text);
        let bare = regex!(r#"(?m)([\w.-]+)[ \t]*[=:][ \t]*([^\s"'$(){}\[\]]+)[ \t]*$"#).captures_iter(text);
        for (_, [name, value]) in quoted.chain(bare).map(|found| found.extract()) {
            self.learn(name, value);
        }
        text.lines().for_each(|line| self.learn_from_command(line));
    }

    fn learn(&mut self, name: &str, value: &str) {
        let is_setting = regex!(r"^(?i:true|false|none|[0-9]{0,4}|\$.*)$").is_match(value);
        if is_secret_name(name) && !is_setting {
            self.0.push(value.to_owned());
        }
    }

    /// The text without these secrets, and without whatever is shaped like one.
    pub fn mask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            // In a command it stands in a shell's quotes.
            let spellings =
                [secret.clone(), secret.replace('\'', r#"'"'"'"#)].map(|text| regex::escape(&text)).join("|");
            // A short value would match within other words.
            let pattern = if secret.len() < 8 {
                format!(r#"([= :'"])(?:{spellings})([\s'"]|$)"#)
            } else {
                format!("()(?:{spellings})()")
            };
            if let Ok(pattern) = regex::Regex::new(&pattern) {
                text = pattern.replace_all(&text, format!("${{1}}{MASK}${{2}}")).into_owned();
            }
        }
        let shaped = regex!(concat!(
            r"\b(hf_[A-Za-z0-9]{10,}|gh[pousr]_[A-Za-z0-9]{10,}|github_pat_\w{10,}|glpat-[\w-]{10,}|sk-[\w-]{16,}",
            r"|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{12,}|AIza[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
            r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*-----"
        ));
        let text = shaped.replace_all(&text, MASK);
        let after_words = regex!(r#"(://[^/\s:@]*:)[^/\s@]+(@)|(\bBearer )[\w.~+/=-]{8,}"#);
        after_words.replace_all(&text, format!("${{1}}${{3}}{MASK}${{2}}")).into_owned()
    }
}

/// The IR with zeros in place of its large constants. `None` if it has none.
pub fn without_weights(ir: &str) -> Option<String> {
    Case::new(ir, Vec::new()).without_large_constants().map(|case| case.text().to_owned())
}

/// A diagnostic or a diff may quote the start of a weight.
pub fn without_quoted_weights(text: &str) -> String {
    regex!(r#""0x[0-9A-Fa-f]{64,}\.\.\.|"0x[0-9A-Fa-f]{1024,}"?"#).replace_all(text, "\"0x...").into_owned()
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

    fn masked(line: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.learn_from_command(line);
        secrets.mask(line)
    }

    #[test]
    fn a_value_is_masked_by_its_name_or_its_shape() {
        let cases = [
            ("env WANDB_KEY=abc x", "env WANDB_KEY=REDACTED x"),
            ("x --password 'a b' input.mlir", "x --password 'REDACTED' input.mlir"),
            ("x -p='m(a{api-key=k9 b=1})'", "x -p='m(a{api-key=REDACTED b=1})'"),
            ("x --from=hf_0123456789abc", "x --from=REDACTED"),
            ("x --cache=https://me:pw@host/", "x --cache=https://me:REDACTED@host/"),
        ];
        for (line, wanted) in cases {
            assert_eq!(masked(line), wanted);
        }
    }

    #[test]
    fn passes_and_settings_stay() {
        let line = "env USE_TOKEN=1 x --secret-to-bgv=degree=big --max-tokens=5 --login=token --lower-token input.mlir";
        assert_eq!(masked(line), line);
    }

    #[test]
    fn a_scripts_own_secrets_are_masked() {
        let script = "login(token=\"made-up\")\nexport DB_PASSWORD=made-up-too\ntoken = options.token\n";
        let mut secrets = Secrets::default();
        secrets.learn_from_file(script);
        assert!(!secrets.mask(script).contains("made-up"));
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
