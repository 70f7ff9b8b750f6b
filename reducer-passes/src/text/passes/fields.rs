//! The fields of nested types, changed wherever the type is spelled: on its own, or inside another.

use indexmap::IndexMap;

use crate::text::lexer::Kind;
use crate::text::{Edit, Splice, Tokens};

/// Drops each field; then drops it and moves up the positions that name later fields; then makes a nested type `i32`;
/// then makes the extents of `t<4x8xf32>` 1.
pub fn list(tokens: &Tokens, round: usize) -> Option<Vec<Edit>> {
    let types = compound_types(tokens);
    let drop_fields = |places: &Vec<usize>| {
        let lists: Vec<usize> = places.iter().map(|&name| field_list(tokens, name)).collect();
        let count = Some(tokens.items(lists[0]).len()).filter(|&count| count > 1).unwrap_or(0);
        let drop = move |field: usize| -> Edit {
            let items = lists.iter().filter_map(|&open| tokens.items(open).into_iter().nth(field));
            items.map(|item| Splice::delete(tokens.item_with_comma(&item))).collect()
        };
        (0..count).map(move |field| (field, drop(field)))
    };
    let with_positions = |(field, edit): (usize, Edit)| {
        let moved = positions_after(tokens, field);
        (!moved.is_empty()).then(|| [edit, moved].concat())
    };
    let to_scalar = |places: &Vec<usize>| -> Edit {
        places.iter().map(|&name| Splice::new(tokens.span(&(name..tokens.skip(name + 1))), "i32")).collect()
    };
    let unit_extents = |places: &Vec<usize>| {
        let (extents, element) = tokens.get(places[0] + 2).rsplit_once('x')?;
        let units =
            extents.split('x').map(|extent| extent.parse::<u64>().ok().map(|_| "1x")).collect::<Option<String>>()?;
        Some(places.iter().map(|&name| Splice::new(tokens.range(name + 2), format!("{units}{element}"))).collect())
    };
    match round {
        0 => Some(types.values().flat_map(drop_fields).map(|(_, edit)| edit).collect()),
        1 => Some(types.values().flat_map(drop_fields).filter_map(with_positions).collect()),
        2 => Some(types.values().map(to_scalar).collect()),
        3 => Some(types.values().filter_map(unit_extents).collect()),
        _ => None,
    }
}

/// For each spelling, the token of its name in each place. Inside one of its own types, a dialect leaves out its name.
fn compound_types<'a>(tokens: &Tokens<'a>) -> IndexMap<(&'a str, &'a str), Vec<usize>> {
    let (mut types, mut outer_end) = (IndexMap::<_, Vec<usize>>::new(), 0);
    for (open, close) in tokens.groups().filter(|&(open, _)| open > 0 && tokens.get(open) == "<") {
        let name = tokens.get(open - 1);
        let is_outer = name.starts_with('!') || name == "tuple";
        let is_inner = open < outer_end
            && tokens.kind(open - 1) == Kind::Word
            && !matches!(name, "tensor" | "memref" | "vector" | "affine_map" | "strided");
        if is_outer {
            outer_end = outer_end.max(close);
        }
        if (is_outer || is_inner) && name != "!llvm.func" {
            let own_name = name.rsplit('.').next().unwrap_or(name);
            types.entry((own_name, tokens.spelling(&(open..close)))).or_default().push(open - 1);
        }
    }
    types
}

/// The bracket that opens the fields of `t<a, b>`, `t<(a, b)>` or `t<"name", (a, b)>`.
fn field_list(tokens: &Tokens, name: usize) -> usize {
    let last = tokens.skip(name + 1) - 2;
    tokens.partner(last).filter(|_| tokens.get(last) == ")").unwrap_or(name + 1)
}

/// Counts down the first number of each `position = array<i64: 2, 0>` that is past this field.
fn positions_after(tokens: &Tokens, field: usize) -> Edit {
    let firsts = tokens.indices().filter(|&at| tokens.before(at, 6) == "position" && tokens.before(at, 4) == "array");
    let later = |at: usize| Some((at, tokens.get(at).parse::<usize>().ok().filter(|&position| position > field)?));
    firsts.filter_map(later).map(|(at, position)| Splice::new(tokens.range(at), (position - 1).to_string())).collect()
}
