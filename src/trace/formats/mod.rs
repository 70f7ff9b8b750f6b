//! Trace formats. Each file reads one tool's lines; `stacks` puts lines together.

mod gdb;
mod glog;
mod line;
mod lldb;
mod llvm;
pub mod markup;
pub mod probe;
mod sanitizer;
mod valgrind;

use super::frame::Stack;
use line::Line;

/// The first reader that knows a line wins, so the stricter ones come first.
const READERS: [fn(&str) -> Option<Line>; 7] =
    [lldb::line, valgrind::line, glog::line, gdb::line, sanitizer::line, llvm::symbolized, llvm::unsymbolized];

fn read(line: &str) -> Option<Line> {
    READERS.iter().find_map(|reader| reader(line.trim()))
}

/// Every stack of the text, in order.
pub fn stacks(text: &str) -> Vec<Stack> {
    /// A frame that was wrapped takes up no more lines than this.
    const MOST_PIECES: usize = 40;
    let lines: Vec<&str> = text.lines().collect();
    let parsed: Vec<(usize, Line)> =
        lines.iter().enumerate().filter_map(|(at, line)| Some((at, read(line)?))).collect();
    let followers: Vec<(usize, Option<usize>)> = parsed
        .iter()
        .map(|(at, line)| (*at, if let Line::Frame(frame) = line { frame.number } else { None }))
        .collect();

    let (mut stacks, mut last) = (Vec::<Stack>::new(), None);
    for (index, (at, line)) in parsed.into_iter().enumerate() {
        let mut frame = match line {
            Line::Frame(frame) => frame,
            Line::Thread { name, is_culprit } => {
                stacks.push(Stack { thread: name, is_culprit, frames: Vec::new() });
                continue;
            }
        };
        // Lines between two frames that follow each other are the rest of the first, wrapped at a space.
        if let Some(&(next, number)) = followers.get(index + 1)
            && number.is_some_and(|number| Some(number) == frame.number.map(|own| own.saturating_add(1)))
            && (2..=MOST_PIECES).contains(&(next - at))
            && frame.source.is_empty()
            && frame.module.is_empty()
            && let Some(Line::Frame(whole)) = read(&lines[at..next].join(" "))
        {
            frame = whole;
        }
        let starts_anew = match frame.number {
            Some(number) => number == 0,
            None => last.is_none_or(|last| at > last + 3),
        };
        if stacks.last().is_none_or(|stack| starts_anew && !stack.frames.is_empty()) {
            stacks.push(Stack::default());
        }
        stacks.last_mut().into_iter().for_each(|stack| stack.frames.push(frame.clone()));
        last = Some(at);
    }
    stacks.retain(|stack| !stack.frames.is_empty());
    stacks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::names::normalize;

    #[test]
    fn every_format_gives_the_function() {
        let lines = [
            "#4 0x00007f01 a::f(int) (/lib/my libs/libX.so+0x12)",
            "#4 0x00007f01 void a::f<b>(int) const /src/my code/a.cpp:12:3",
            "#4 0x00007f01 a::f(int) a.cpp:0:0",
            "#4 0x00007ff6 a::f(int) C:\\Program Files (x86)\\a.cpp:12:0",
            "#4 0x00007f01 _ZN1a1fEi (x-opt+0x12)",
            "4  x-opt       0x00007f01 a::f(int) + 18",
            "4   libX.dylib   \t0x0000000104 a::f(int) + 18 (a.cpp:12)",
            "0x00007FF6A1 (0x01 0x02 0x03 0x04), a::f() + 0x12 bytes(s), C:\\a.cpp, line 12",
            "#4  0x00007f01 in a::f (this=0x1, s=...) at a.cpp:12",
            "#4  a::f (x=<optimized out>) at ./a.cpp:12",
            "#4  0x00007f01 in a::f(int) () from /lib/libX.so",
            "  * frame #4: 0x00007f01 x-opt`a::f(x=1) at a.cpp:12:3",
            "    frame #4: 0x00007f01 libX.so`a::f(int) + 18",
            "    @     0x7f01         48  a::f()",
            "    #4 0x7f01 in a::f(int) /src/a.cpp:12:3",
            "    #4 0x7f01 in a::f(int) (/bin/x-opt+0x12) (BuildId: ab12)",
            "    #4 0x7f01 in a::f(int)+0x1cc (x-opt:arm64+0x12)",
            "    #4 a::f(int) /src/a.cpp:12 (x-opt+0x12)",
            "==12==    by 0x7F01: a::f(int) (in /lib/libX.so)",
            "==12==    at 0x7F01: a::f(int) (a.cpp:12)",
            "#4 0x00007f01 void\na::f(int,\nint) a.cpp:1:1\n#5 0x1 g() a.cpp:1:1",
        ];
        for line in lines {
            let stacks = stacks(line);
            assert_eq!(
                stacks.first().and_then(|stack| normalize(&stack.frames[0].function)).as_deref(),
                Some("a::f"),
                "{line}"
            );
        }
    }

    #[test]
    fn ir_and_prose_are_no_frames() {
        assert!(stacks("#map = 1\n#1 is the best\n4 of 5 0x\n%0 = foo @f\n0.\tProgram arguments: x").is_empty());
    }
}
