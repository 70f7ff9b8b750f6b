//! Runs straight-line integer programs in generic form. It shares no code with the guards, so it can judge them.

use std::collections::HashMap;

use regex::Regex;

/// The lanes of a value, without sign. `None` is poison.
type Value = Option<Vec<u128>>;

/// Fails if `main` does what is undefined.
pub fn run(module: &str) -> Result<(), String> {
    call(module, "main", Vec::new()).map(drop)
}

fn words<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn width(ty: &str) -> u32 {
    words(r"i(\d+)", ty).first().map_or(64, |bits| bits.parse().unwrap())
}

fn call(module: &str, function: &str, arguments: Vec<Value>) -> Result<Vec<Value>, String> {
    let header = format!("sym_name = \"{function}\"");
    let mut values = HashMap::new();
    for line in module.lines().skip_while(|line| !line.contains(&header)).skip(1) {
        let (results, operation) = line.split_once('"').unwrap_or((line, ""));
        let names = words(r"(%\w+)", results);
        let operands = Vec::from_iter(words(r"(%\w+)", operation).into_iter().map(|name| Value::clone(&values[name])));
        let outcome = match operation.split('"').next().unwrap() {
            "" => arguments.clone(),
            "func.return" => return Ok(operands),
            "func.call" => call(module, words(r"@(\w+)", line)[0], operands)?,
            "vector.print" if operands.contains(&None) => return Err(format!("poison reaches {line}")),
            "vector.print" => Vec::new(),
            name => vec![evaluate(name, line, operands)?],
        };
        values.extend(names.into_iter().zip(outcome));
    }
    panic!("@{function} does not return")
}

fn evaluate(name: &str, line: &str, operands: Vec<Value>) -> Result<Value, String> {
    let (from, to) = line.rsplit_once(" : ").unwrap().1.split_once(" -> ").unwrap();
    let mask = (1u128 << width(to)) - 1;
    if name == "arith.constant" {
        let text = words(r"value = ([^:}]*)", line)[0].replace("true", "1").replace("false", "0");
        let numbers = words(r"(-?\d+)", &text).into_iter().map(|word| word.parse::<i128>().unwrap() as u128 & mask);
        let lanes = words(r"vector<(\d+)", to).first().map_or(1, |count| count.parse().unwrap());
        return Ok(Some(numbers.cycle().take(lanes).collect()));
    }
    if name == "arith.select" {
        return Ok(operands[0].as_ref().and_then(|condition| operands[2 - condition[0] as usize].clone()));
    }
    if matches!(name, "arith.divui" | "arith.remui") && operands[1].as_ref().is_none_or(|divisor| divisor[0] == 0) {
        return Err(format!("{line} divides by zero"));
    }
    let Some(operands) = Option::<Vec<_>>::from_iter(operands) else { return Ok(None) };
    let left = operands[0][0];
    let right = operands.get(1).map(|lanes| lanes[0]);
    let result = match (name, right) {
        ("vector.extract", None) => operands[0].get(words(r"i64: (\d+)", line)[0].parse::<usize>().unwrap()).copied(),
        ("vector.extract" | "llvm.extractelement", Some(lane)) => operands[0].get(lane as usize).copied(),
        ("arith.index_cast", _) => Some(((left << (128 - width(from))) as i128 >> (128 - width(from))) as u128),
        ("arith.subi", Some(right)) => (left >= right || !line.contains("nuw")).then(|| left.wrapping_sub(right)),
        ("arith.shli", Some(right)) => (right < width(to).into()).then(|| left << right),
        ("arith.cmpi", Some(right)) if line.contains("predicate = 6") => Some((left < right).into()),
        ("arith.muli", Some(right)) => Some(left * right),
        ("arith.divui", Some(right)) => Some(left / right),
        ("arith.remui", Some(right)) => Some(left % right),
        ("arith.minui", Some(right)) => Some(left.min(right)),
        ("arith.ori", Some(right)) => Some(left | right),
        _ => panic!("the interpreter does not know {line}"),
    };
    Ok(result.map(|result| vec![result & mask]))
}
