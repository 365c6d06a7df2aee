//! The page's own files, from `page/src`.

use std::collections::BTreeMap;

use include_dir::{Dir, DirEntry, include_dir};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

pub const FRAME: &str = include_str!("../../page/src/page.html");

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/page/src");

/// What means something in a URL, or would have to be escaped in the JSON or the HTML around it.
const SPECIAL: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?').add(b'"').add(b'<').add(b'\\');

/// The text of each file with that extension, by its path.
fn files(extension: &str) -> BTreeMap<String, &'static str> {
    let mut found = BTreeMap::new();
    let mut entries: Vec<&DirEntry> = FILES.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        entries.extend(entry.children());
        let file = entry.as_file().filter(|it| it.path().extension() == Some(extension.as_ref()));
        found.extend(file.and_then(|it| Some((it.path().to_str()?.into(), it.contents_utf8()?))));
    }
    found
}

pub fn style() -> String {
    files("css").into_values().collect()
}

/// Lets the browser load the modules as they are, by the names that `package.json` gives them.
pub fn import_map() -> serde_json::Value {
    let entry = |(path, text)| {
        let url =
            format!("data:text/javascript;charset=utf-8,{}", utf8_percent_encode(text, SPECIAL));
        (format!("#page/{path}"), url.into())
    };
    let imports: serde_json::Map<_, _> = files("js").into_iter().map(entry).collect();
    serde_json::json!({ "imports": imports })
}
