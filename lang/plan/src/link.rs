//! One string of `retainers()` or `holds()`: an object, and the reference that leads to it.
//!
//! ```text
//! static work.Churn.LEAK: java.util.Hashtable
//! table: java.util.Hashtable$Entry[]
//! []: java.util.Hashtable$Entry (linked by next)
//! value: work.Churn$Leaked (new)
//! ```

use std::fmt::{self, Display, Formatter};

const NEW: &str = " (new)";
const LINKED_BY: &str = " (linked by ";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link<'a> {
    /// A field of the previous object, `[]` for an element, or a root. Empty for the object that
    /// `holds()` starts from.
    pub via: &'a str,
    pub class: &'a str,
    /// Whether the trace saw the object made.
    pub is_new: bool,
    /// The fields by which more such objects follow, folded into this link; or empty.
    pub linked_by: &'a str,
}

impl<'a> Link<'a> {
    pub fn parse(text: &'a str) -> Self {
        let linked = text.strip_suffix(')').and_then(|text| text.rsplit_once(LINKED_BY));
        let (text, linked_by) = linked.unwrap_or((text, ""));
        let (text, is_new) = text.strip_suffix(NEW).map_or((text, false), |text| (text, true));
        let (via, class) = text.split_once(": ").unwrap_or(("", text));
        Link { via, class, is_new, linked_by }
    }
}

impl Display for Link<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let colon = if self.via.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}{}", self.via, self.class, if self.is_new { NEW } else { "" })?;
        if self.linked_by.is_empty() { Ok(()) } else { write!(f, "{LINKED_BY}{})", self.linked_by) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_read_as_they_are_written() {
        let full = Link { via: "static a.B.C", class: "a.D[]", is_new: true, linked_by: "l, r" };
        let bare = Link { class: "a.D", ..Link::default() };
        for (link, text) in [(full, "static a.B.C: a.D[] (new) (linked by l, r)"), (bare, "a.D")] {
            assert_eq!(link.to_string(), text);
            assert_eq!(Link::parse(text), link);
        }
    }
}
