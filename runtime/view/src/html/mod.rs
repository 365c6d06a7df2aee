//! One self-contained page that holds all of a script's views. The page's own source, in
//! `page/src`, draws them from the data written here.

mod source;
mod views;

use std::io;

use serde::Serialize;

use crate::document::Shown;
use crate::timeline::columns::Trace;
use crate::{Options, Summary};
use views::ViewData;

pub struct Page<'a> {
    pub shown: &'a [Shown],
    pub timeline: Option<(&'a Trace, &'a Options)>,
    pub printed: &'a str,
    pub summary: &'a Summary,
}

#[derive(Serialize)]
struct PageData<'a> {
    title: &'a str,
    warnings: Vec<&'a str>,
    trace: Option<&'a Trace>,
    views: Vec<ViewData>,
}

impl Page<'_> {
    pub fn render(&self) -> io::Result<Vec<u8>> {
        let options = self.timeline.map(|(_, options)| options);
        let summary = self.summary.to_string();
        let warnings = summary.lines().skip_while(|line| !line.starts_with("warning"));
        let printed = Some(self.printed).filter(|text| !text.is_empty()).map(ViewData::printed);
        let data = PageData {
            title: options.and_then(|it| it.title.as_deref()).unwrap_or("jscript"),
            warnings: options
                .and_then(|it| it.note.as_deref())
                .into_iter()
                .chain(warnings)
                .collect(),
            trace: self.timeline.map(|(trace, _)| trace),
            views: self.shown.iter().map(ViewData::new).chain(printed).collect(),
        };
        // In JSON a `<` can only stand in a string. Without any, no text can end the element.
        let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
        let body = format!(
            "<script id=\"data\" type=\"application/json\">{data}</script>\n\
             <script type=\"module\">\n{}</script>",
            source::script()
        );
        let style = format!("<style>\n{}</style>", source::style());
        let frame = source::FRAME.replace("<!-- style -->", &style);
        Ok(frame.replace("<!-- data and script -->", &body).into_bytes())
    }
}
