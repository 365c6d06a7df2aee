//! Has Graphviz lay out a graph. No Rust library comes near its layouts.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::Error;
use crate::svg::Picture;

/// Fails unless Graphviz can draw here.
pub fn check() -> Result<(), Error> {
    draw(b"digraph {}").map(drop).map_err(|error| {
        Error::Format(format!(
            "tree() and graph() need Graphviz to write SVG ({error}): install the package \
             graphviz, or write a .dot file to draw elsewhere"
        ))
    })
}

pub fn draw(source: &[u8]) -> io::Result<Picture> {
    let mut dot = Command::new("dot")
        .arg("-Tsvg")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        // A second Ctrl-C from an impatient user must not cost the picture.
        .process_group(0)
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot run `dot`: {error}")))?;
    let input = dot.stdin.take();
    let output = std::thread::scope(|scope| {
        // If this write fails, `dot` has ended and says why.
        scope.spawn(|| input.map(|mut input| input.write_all(source)));
        dot.wait_with_output()
    })?;
    let picture = parse(&String::from_utf8_lossy(&output.stdout));
    picture.filter(|_| output.status.success()).ok_or_else(|| {
        let said = String::from_utf8_lossy(&output.stderr);
        io::Error::other(format!("`dot` failed with {}: {}", output.status, said.trim()))
    })
}

fn parse(svg: &str) -> Option<Picture> {
    let (attributes, rest) = svg.split_once("<svg")?.1.split_once('>')?;
    let (view_box, _) = attributes.split_once("viewBox=\"")?.1.split_once('"')?;
    let mut size = view_box.split_whitespace().skip(2).map(str::parse);
    let (width, height) = (size.next()?.ok()?, size.next()?.ok()?);
    Some(Picture { width, height, body: rest.rsplit_once("</svg>")?.0.into() })
}
