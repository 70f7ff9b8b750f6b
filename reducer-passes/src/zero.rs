//! Where 0 would be an oddity. A maintainer closes a report as garbage in if it divides by zero or allocates nothing,
//! so no pass brings that in.

/// Whether an operand is an index or a lower bound. Any other may be a divisor, a step or a size.
pub fn is_natural_as_operand(operation: &str, position: usize) -> bool {
    let name = operation.rsplit('.').next().unwrap_or(operation);
    let is_access = ["load", "store", "gather", "scatter"].iter().any(|end| name.ends_with(end))
        || matches!(name, "extract" | "insert" | "transfer_read" | "transfer_write" | "dim" | "prefetch");
    is_access || (name == "for" && position == 0)
}

/// Whether an attribute counts from 0, as a place does and a size does not.
pub fn is_natural_in_attribute(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["offset", "position", "dim", "axis", "perm", "index", "indices", "low", "high", "mask", "predicate"]
        .iter()
        .any(|part| name.contains(part))
}
