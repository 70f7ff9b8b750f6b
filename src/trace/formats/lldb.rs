//! lldb's `bt` and `bt all`.

use super::line::{Line, hex};
use crate::support::regex;
use crate::trace::frame::RawFrame;

pub fn line(line: &str) -> Option<Line> {
    let line = line.trim_start_matches(['*', ' ']);
    if let Some(rest) = line.strip_prefix("thread #") {
        let name = rest.chars().take_while(char::is_ascii_digit).collect();
        return Some(Line::Thread { name, is_culprit: rest.contains("stop reason") && !rest.contains("SIGSTOP") });
    }
    let pattern = regex!(r"^([0-9]+): (?:0x([0-9a-f]+) ?)?(?:([^`]*)`)?(.*?)(?: \+ [0-9]+)?(?: at ([^ ]+:[0-9]+).*)?$");
    let found = pattern.captures(line.strip_prefix("frame #")?)?;
    let part = |index| found.get(index).map_or("", |part| part.as_str());
    let function = part(4).rsplit("[inlined] ").next().filter(|name| !name.starts_with("___lldb_unnamed_symbol"));
    Some(Line::Frame(RawFrame {
        number: found[1].parse().ok(),
        address: hex(part(2)),
        module: part(3).to_owned(),
        function: function.unwrap_or("").to_owned(),
        source: part(5).to_owned(),
        ..RawFrame::default()
    }))
}
