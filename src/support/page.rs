//! The text of a report or log, without what a web page, a terminal or a CI service wrapped around it.

use super::text::regex;

pub fn is_html(text: &str) -> bool {
    regex!(r"(?i-u)</(html|body|table|pre|code|div|p|span)>|<br ?/?>").is_match(text)
}

/// HTML becomes Markdown as far as code goes: `<pre>` a fence, `<code>` backticks.
pub fn plain_text(text: &str) -> String {
    let text = if is_html(text) { from_html(text) } else { text.to_owned() };
    // The crash dumps of the parser hold NUL bytes.
    let text = text.replace('\0', "");
    let lines: Vec<&str> = text.lines().map(bare_line).collect();
    unwrap(&lines)
}

fn from_html(html: &str) -> String {
    let html = regex!(r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->").replace_all(html, "");
    let html = regex!(r"(?is)<pre\b[^>]*>(.*?)</pre>").replace_all(&html, |found: &regex::Captures| {
        let body = regex!(r"(?i)</?code\b[^>]*>").replace_all(&found[1], "");
        // Mailing lists put a whole Markdown issue into one `<pre>`.
        if body.contains("```") { format!("\n{body}\n") } else { format!("\n```\n{}\n```\n", body.trim_matches('\n')) }
    });
    // Only known tags go: such pages leave the `<4xf32>` of IR and the `<T>` of C++ unescaped.
    let tag = regex!(
        r"(?i)</?(!doctype|html|head|body|meta|link|title|table|thead|tbody|tr|td|th|code|tt|p|div|span|a|img|br|hr|ul|ol|li|b|i|em|strong|font|h[1-6]|details|summary|blockquote|article|section|main)(?:\s[^<>]*|/)?>"
    );
    let text = tag.replace_all(&html, |found: &regex::Captures| match found[1].to_lowercase().as_str() {
        "code" | "tt" => "`",
        "br" => "\n",
        "p" | "div" | "tr" | "li" | "summary" | "h1" | "h2" | "h3" if found[0].starts_with("</") => "\n",
        _ => "",
    });
    html_escape::decode_html_entities(&text).replace('\u{A0}', " ").replace('\u{200B}', "")
}

fn bare_line(line: &str) -> &str {
    let prefix = regex!(concat!(
        r"^(?:[^\t]+\t[^\t]+\t)?\[?[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.,]{8,}(?:Z|[+-][0-9:]{4,5})?\]? ?",
        r"|^\[[0-9]{2}:[0-9]{2}:[0-9.]{2,}\] ?|^# \|(?: |$)|^>(?: |$)"
    ));
    let mut line = line;
    while let Some(found) = prefix.find(line) {
        line = &line[found.end()..];
    }
    match line.trim_end().strip_prefix("| ").and_then(|cell| cell.strip_suffix('|')) {
        Some(cell) => cell.trim_end_matches([' ', '|']).trim_start_matches(['|']),
        None => line,
    }
}

/// Joins the lines that a terminal broke at its last column.
fn unwrap(lines: &[&str]) -> String {
    let length = |line: &str| line.chars().count();
    let width = lines.iter().map(|line| length(line)).max().unwrap_or(0);
    let starts_frame =
        |line: &str| regex!(r"^ *(#[0-9]+ |[0-9]+ +[^ ]+ +0x|@ +0x|frame #|==[0-9]+==|```)").is_match(line);
    let is_broken = |pair: &[&str]| length(pair[0]) == width && !starts_frame(pair[1]);
    let broken_frames = lines.windows(2).filter(|pair| is_broken(pair) && starts_frame(pair[0])).count();
    let is_wrapped = (40..=250).contains(&width) && broken_frames >= 2;
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        text.push_str(line);
        if !(is_wrapped && lines.get(index..index + 2).is_some_and(is_broken)) {
            text.push('\n');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_off_what_surrounds_a_line() {
        let line = "#4 0x1 f<int>(a&&)";
        let forms = [
            format!("| {line} | |"),
            format!("2026-01-02T03:04:05.678Z # | {line}"),
            format!("> {line}\0"),
            "<span class=\"x\">#4 0x1 f&lt;int&gt;(a&amp;&amp;)</span>".to_owned(),
        ];
        for form in forms {
            assert_eq!(plain_text(&form), format!("{line}\n"));
        }
    }

    #[test]
    fn html_code_becomes_markdown_code() {
        let html = "<p>run <code>x</code></p><pre><code>vector<4xi8> &gt;</code></pre>";
        assert_eq!(plain_text(html), "run `x`\n\n```\nvector<4xi8> >\n```\n");
    }
}
