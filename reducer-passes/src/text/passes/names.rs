//! Names: short ones for symbols and values, and none for an attribute or type that is used once.

use indexmap::IndexMap;

use crate::pass::once;
use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens};

pub fn symbols(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    once(round, || {
        let mut edits = rename(tokens, Kind::Symbol, "@", "fghijklmnopqrstuvwxyz");
        // Generic form defines a symbol with a string.
        let definitions = tokens.indices().filter(|&at| tokens.before(at, 2) == "sym_name");
        for at in definitions {
            if let Some(edit) = edits.get_mut(format!("@{}", tokens.get(at).trim_matches('"')).as_str()) {
                edit.push(Splice::new(tokens.range(at), format!("\"{}\"", &edit[0].with[1..])));
            }
        }
        edits.into_values().collect()
    })
}

pub fn values(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    once(round, || rename(tokens, Kind::Value, "%", "abcdefghijklmnopqrstuvwxyz").into_values().collect())
}

fn places<'a>(tokens: &Tokens<'a>, kind: Kind) -> IndexMap<&'a str, Vec<usize>> {
    let mut places = IndexMap::<_, Vec<_>>::new();
    for at in tokens.indices().filter(|&at| tokens.kind(at) == kind) {
        places.entry(tokens.get(at)).or_default().push(at);
    }
    places
}

fn rename<'a>(tokens: &Tokens<'a>, kind: Kind, sigil: &str, letters: &str) -> IndexMap<&'a str, Edit> {
    let places = places(tokens, kind);
    let free = letters.chars().map(|letter| format!("{sigil}{letter}")).filter(|name| !places.contains_key(&**name));
    let long = places.iter().filter(|(name, _)| name.len() > 2);
    let edit = |places: &[usize], short: &str| places.iter().map(|&at| Splice::new(tokens.range(at), short)).collect();
    long.zip(free).map(|((&name, places), short)| (name, edit(places, &short))).collect()
}

pub fn aliases(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let inline = |places: Vec<usize>| {
        let &[definition, user] = places.as_slice() else { return None };
        (tokens.starts_line(definition) && tokens.get(definition + 1) == "=").then(|| {
            let end = tokens.statement_end(definition);
            let value = Splice::new(tokens.range(user), tokens.spelling(&(definition + 2..end)));
            vec![Splice::delete(tokens.whole_lines(&(definition..end))), value]
        })
    };
    once(round, || places(tokens, Kind::Alias).into_values().filter_map(inline).collect())
}
