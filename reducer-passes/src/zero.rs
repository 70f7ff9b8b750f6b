//! Where 0 would be an oddity. A maintainer closes a report as garbage in if it divides by zero or allocates nothing,
//! so no pass brings that in.

/// Whether an operand is a divisor, an upper bound, a step or a size.
pub fn is_odd_as_operand(operation: &str, position: usize) -> bool {
    let name = operation.rsplit('.').next().unwrap_or(operation).to_ascii_lowercase();
    let divides =
        name.contains("div") || ["rem", "srem", "urem", "frem", "mod"].iter().any(|start| name.starts_with(start));
    let takes_sizes = name.starts_with("alloc") || name == "empty";
    takes_sizes || (position > 0 && (divides || matches!(name.as_str(), "for" | "forall" | "parallel" | "reshape")))
}

/// Whether an attribute counts from 0, as a place does and a size does not.
pub fn is_natural_in_attribute(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["offset", "position", "dim", "axis", "perm", "index", "indices", "low", "high", "mask", "predicate"]
        .iter()
        .any(|part| name.contains(part))
}
