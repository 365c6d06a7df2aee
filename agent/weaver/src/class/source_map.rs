//! Kotlin's source map (JSR 45). The compiler gives inlined code lines past the end of the file,
//! and the map tells where each was called from.

use std::ops::Range;

use super::Pool;
use super::text::decode;

#[derive(Debug, Default)]
pub struct SourceMap {
    /// The file's own lines, which stand for themselves.
    own: Range<u32>,
    /// Inlined lines, and the line of their call.
    calls: Vec<(Range<u32>, u32)>,
    /// Inlined lines, and the first of them in the file that they came from.
    origins: Vec<(Range<u32>, u32)>,
}

impl SourceMap {
    /// A JVM that started without an agent drops the attribute. Since Kotlin 1.8 an annotation
    /// repeats it, and its text stays among the constants.
    pub(crate) fn in_pool(pool: &Pool) -> Option<Self> {
        pool.texts().find_map(|(text, _)| Self::parse(text))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let text = decode(bytes.strip_prefix(b"SMAP\n")?);
        let (mut map, mut stratum, mut has_lines) = (Self::default(), "", false);
        for row in text.lines() {
            if let Some(section) = row.strip_prefix('*') {
                stratum = section.strip_prefix("S ").unwrap_or(stratum);
                has_lines = section == "L";
            } else if has_lines {
                let (lines, source) = parse_row(row)?;
                match stratum {
                    "Kotlin" if map.own.is_empty() && lines.start == source => map.own = lines,
                    "Kotlin" => map.origins.push((lines, source)),
                    "KotlinDebug" => map.calls.push((lines, source)),
                    _ => {}
                }
            }
        }
        (!map.own.is_empty()).then_some(map)
    }

    pub fn is_inlined(&self, line: u16) -> bool {
        u32::from(line) >= self.own.end
    }

    /// The line to show for this one of the class file; `None` if it stands for no source.
    pub fn source_line(&self, line: u16) -> Option<u16> {
        if !self.is_inlined(line) {
            return Some(line);
        }
        let line = u32::from(line);
        let holds = |(lines, _): &&(Range<u32>, u32)| lines.contains(&line);
        let call = self.calls.iter().find(holds).map(|&(_, call)| call);
        // A class that was copied from an inline function has no calls. Line 1 marks made-up code.
        let origin = self.origins.iter().find(holds).filter(|(_, first)| *first > 1);
        let origin = origin.map(|(lines, first)| first.saturating_add(line - lines.start));
        call.or(origin)?.try_into().ok()
    }
}

/// `source#file,count:first,each` gives the class file's lines and the source's first.
fn parse_row(row: &str) -> Option<(Range<u32>, u32)> {
    fn counted(text: &str) -> Option<(u32, u32)> {
        let (line, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((line.split('#').next()?.parse().ok()?, count.parse().ok()?))
    }
    let (input, output) = row.split_once(':')?;
    let ((source, count), (first, each)) = (counted(input)?, counted(output)?);
    Some((first..first.checked_add(count.checked_mul(each)?)?, source))
}

#[cfg(test)]
mod tests {
    use super::SourceMap;

    #[test]
    fn inlined_lines_lead_to_their_call_or_else_their_origin() {
        let head = "SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\na/A\n*L\n1#1,20:1\n";
        let rest = "900#2,2:21\n1#3:23\n7#4,2:24\n*S KotlinDebug\n*L\n5#1:21,2\n*E\n";
        let map = SourceMap::parse([head, rest].concat().as_bytes()).unwrap();
        let lines = [20, 21, 22, 23, 25, 26].map(|line| map.source_line(line));
        assert_eq!(lines, [Some(20), Some(5), Some(5), None, Some(8), None]);
        assert!(SourceMap::parse([head, "5#1:x\n"].concat().as_bytes()).is_none());
    }
}
