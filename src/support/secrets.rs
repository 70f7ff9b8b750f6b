//! Values that must not be shown in public, known by their names or by their shapes.

use super::text::regex;

const MASK: &str = "REDACTED";
/// A shorter value may be a part of any word, so it is masked only where it stands alone.
const DISTINCT_LENGTH: usize = 8;

#[derive(Default)]
pub struct Secrets(Vec<String>);

/// For a variable, a flag or an identifier.
pub fn is_secret_name(name: &str) -> bool {
    let words = regex!(
        r"(?i)token|secret|passw(or)?d|passphrase|credential|cookie|(pwd|keys?|auth|authorization|_pass|_pat)$|key[-_]"
    );
    words.is_match(name) && !["PWD", "OLDPWD"].contains(&name)
}

impl Secrets {
    /// Begins with those of our own environment, which a compiler inherits and may print.
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os().filter(|(_, value)| value.len() >= DISTINCT_LENGTH) {
            secrets.learn(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    /// Takes in the values of a command's variables, flags and pass options.
    pub fn learn_from_command(&mut self, line: &str) {
        let words = shlex::split(line).unwrap_or_default();
        for (position, word) in words.iter().enumerate() {
            let next = words.get(position + 1).filter(|next| word.starts_with('-') && !next.starts_with('-'));
            let separate = next.filter(|_| !word.contains('=')).map(|next| (word.as_str(), next.as_str()));
            // Many passes have `secret` or `token` in their names. What follows such a name is a list of options.
            let whole = word
                .split_once('=')
                .filter(|(name, value)| !name.starts_with('-') || !regex!(r"=[^=]").is_match(value));
            let options = regex!(r"([\w.-]+)=([^ ={}(),]+)(?:[ }),]|$)").captures_iter(word);
            let options = options.map(|found| found.extract()).map(|(_, [name, value])| (name, value));
            for (name, value) in whole.into_iter().chain(separate).chain(options) {
                self.learn(name, value);
            }
        }
    }

    /// Takes in what a script or a file of settings has after a secret's name: the strings, or else the rest of the line.
    pub fn learn_from_file(&mut self, text: &str) {
        for line in text.lines() {
            let Some(name) = regex!(r"[\w.-]+").find_iter(line).find(|name| is_secret_name(name.as_str())) else {
                continue;
            };
            // The name may itself be in quotes.
            let rest = line[name.end()..].trim_start_matches(['"', '\'']);
            let strings = regex!(r#""+([^"]+)"|'+([^']+)'"#).captures_iter(rest);
            let bare = regex!(r#"^\s*[=:]\s*([^\s"'$(){}\[\]]+)\s*$"#).captures(rest);
            for found in strings.chain(bare).filter(|_| regex!(r"^\]?\s*[=:,]").is_match(rest)) {
                self.learn(name.as_str(), found.get(1).or(found.get(2)).map_or("", |value| value.as_str()));
            }
        }
    }

    fn learn(&mut self, name: &str, value: &str) {
        let is_setting = regex!(r"^(?i:true|false|none|[0-9]{0,3}|\$\{?[A-Z_]+\}?)$").is_match(value);
        // The name of a file with credentials is no secret.
        let is_file = regex!(r"^(input|model)\.\w+$").is_match(value) || std::path::Path::new(value).exists();
        if is_secret_name(name) && !is_setting && !is_file {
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
            let pattern = if secret.len() < DISTINCT_LENGTH {
                format!(r#"([= :'"])(?:{spellings})([\s'"}}),]|$)"#)
            } else {
                format!("()(?:{spellings})()")
            };
            if let Ok(pattern) = regex::Regex::new(&pattern) {
                text = pattern.replace_all(&text, format!("${{1}}{MASK}${{2}}")).into_owned();
            }
        }
        mask_by_shape(&text)
    }
}

/// Masks the well-known sorts of token, private keys, and passwords in URLs.
pub fn mask_by_shape(text: &str) -> String {
    let shaped = regex!(concat!(
        r"\b(hf_[A-Za-z0-9]{10,}|gh[pousr]_[A-Za-z0-9]{10,}|github_pat_\w{10,}|glpat-[\w-]{10,}|sk-[\w-]{16,}",
        r"|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{12,}|AIza[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*-----"
    ));
    let after_words = regex!(r#"(://[^/\s:@]*:)[^/\s@]+(@)|(\bBearer )[\w.~+/=-]{8,}"#);
    after_words.replace_all(&shaped.replace_all(text, MASK), format!("${{1}}${{3}}{MASK}${{2}}")).into_owned()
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
            ("env SIGNKEY=abc PGPASSWORD=4711 x", "env SIGNKEY=REDACTED PGPASSWORD=REDACTED x"),
            ("x --password 'a b' --token-value='$2a$1' y", "x --password 'REDACTED' --token-value='REDACTED' y"),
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
        let line =
            "env PASS_LIST=cse x --secret-to-bgv=degree=big --max-tokens=5 --login=token --lower-token input.mlir";
        assert_eq!(masked(line), line);
    }

    #[test]
    fn a_scripts_own_secrets_are_masked() {
        let lines = [
            "login(token=\"made-up\")",
            "export DB_PASSWORD=made-up",
            "os.environ.get(\"API_TOKEN\", \"made-up\")",
            "client_secret: bytes = b\"\"\"made-up\"\"\"",
        ];
        for line in lines {
            let mut secrets = Secrets::default();
            secrets.learn_from_file(line);
            assert_eq!(secrets.mask(line), line.replace("made-up", MASK));
        }
    }
}
