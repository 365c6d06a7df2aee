//! One self-contained page that holds all of a script's views. The page's own source, in
//! `page/src`, draws them from the data written here.

mod assets;
mod lines;
mod listings;
mod table;
mod views;

use std::io;

use serde::Serialize;

use crate::document::Shown;
use crate::timeline::columns::Trace;
use crate::{Options, Summary};
pub use listings::Listings;
use views::ViewData;

pub struct Page<'a> {
    pub shown: &'a [Shown],
    pub timeline: Option<(&'a Trace, &'a Options)>,
    pub printed: &'a str,
    pub summary: &'a Summary,
    pub source: Option<&'a Listings>,
}

#[derive(Serialize)]
struct PageData<'a> {
    title: &'a str,
    note: Option<&'a str>,
    warnings: Vec<&'a str>,
    trace: Option<&'a Trace>,
    views: &'a [ViewData],
    source: Option<&'a Listings>,
}

impl Page<'_> {
    pub fn render(&self) -> io::Result<Vec<u8>> {
        let options = self.timeline.map(|(_, options)| options);
        let summary = self.summary.to_string();
        let warnings = summary.lines().skip_while(|line| !line.starts_with("warning"));
        let of_source = self.source.iter().flat_map(|it| &it.warnings).map(String::as_str);
        let printed = Some(self.printed).filter(|text| !text.is_empty()).map(ViewData::printed);
        let views: Vec<ViewData> = self.shown.iter().map(ViewData::new).chain(printed).collect();
        let title = match &views[..] {
            [only] if options.is_none() => Some(&*only.title),
            _ => options.and_then(|it| it.title.as_deref()),
        };
        let data = PageData {
            title: title.unwrap_or("jscript"),
            note: options.and_then(|it| it.note.as_deref()),
            warnings: warnings.chain(of_source).collect(),
            trace: self.timeline.map(|(trace, _)| trace),
            views: &views,
            source: self.source,
        };
        // In JSON a `<` can only stand in a string. Without any, no text can end the element.
        let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
        let body = format!(
            "<script id=\"data\" type=\"application/json\">{data}</script>\n\
             <script type=\"importmap\">{}</script>\n\
             <script type=\"module\">import \"#page/main.js\";</script>",
            assets::import_map()
        );
        let style = format!("<style>\n{}</style>", assets::style());
        let frame = assets::FRAME.replace("<!-- style -->", &style);
        Ok(frame.replace("<!-- data and script -->", &body).into_bytes())
    }
}
