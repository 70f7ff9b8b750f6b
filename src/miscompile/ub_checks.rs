//! The ways of making sure that a program's behaviour is defined.

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    HeapFills,
    StackFills,
    RunTimeChecks,
    UnwrittenReads,
    Valgrind,
}

impl Guard {
    /// Those that every candidate can have.
    pub const CHEAP: [Self; 4] = [Self::HeapFills, Self::StackFills, Self::RunTimeChecks, Self::UnwrittenReads];

    fn words(self) -> &'static str {
        match self {
            Self::HeapFills => "heap filled in 3 ways",
            Self::StackFills => "stack buffers too",
            Self::RunTimeChecks => "checks of bounds and arithmetic",
            Self::UnwrittenReads => "no read of unwritten memory",
            Self::Valgrind => "Valgrind",
        }
    }

    /// Those that have run, and those of `all` that have not.
    pub fn summary(ran: &[Self], all: &[Self]) -> String {
        let words = |has_run| {
            Vec::from_iter(all.iter().filter(|guard| ran.contains(guard) == has_run).map(|guard| guard.words()))
        };
        let missing =
            if words(false).is_empty() { String::new() } else { format!("; without: {}", words(false).join(", ")) };
        format!("{}{missing}", [vec!["time limit"], words(true)].concat().join(", "))
    }
}
