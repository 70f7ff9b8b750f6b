//! The fast-math flags that let a compiler round differently, or take one zero for the other.
//!
//! No tolerance tells such a difference from a miscompile, as a reassociated sum can lose all its digits. So we ask
//! whether the outputs still differ without those flags.

use crate::support::regex;

/// `None` if the program has no such flag. What its flags promise of NaNs and infinities stays.
pub fn without_leeway(program: &str) -> Option<String> {
    let strict = |found: &regex::Captures| {
        let flags = Vec::from_iter(found[1].split(',').map(str::trim));
        let is_kept = |flag: &&str| flags.contains(flag) || flags.contains(&"fast");
        let kept = Vec::from_iter(["nnan", "ninf"].into_iter().filter(is_kept));
        if flags.iter().all(|flag| kept.contains(flag)) {
            return found[0].to_owned();
        }
        format!("fastmath<{}>", if kept.is_empty() { "none".to_owned() } else { kept.join(",") })
    };
    let strict = regex!(r"fastmath<([a-z, ]+)>").replace_all(program, strict);
    (strict != program).then(|| strict.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_promises_stay() {
        let strict = without_leeway("fastmath<fast> #llvm.fastmath<nnan, contract> fastmath<reassoc,nsz>");
        assert_eq!(strict.unwrap(), "fastmath<nnan,ninf> #llvm.fastmath<nnan> fastmath<none>");
        assert_eq!(without_leeway("fastmath<none> #llvm.fastmath<nnan, ninf>"), None);
    }
}
