use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use jscript_plan::CallNode;
use jscript_view::Error;

use crate::*;

fn say(path: &Path, line: &str) -> Result<(), Error> {
    let mut output = Output::open(Some(path), None, &[])?;
    output.print(line)?;
    output.finish(&Summary::default())
}

#[test]
fn a_file_is_replaced_only_by_a_finished_run_and_keeps_its_mode_and_links() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("out.txt"), folder.path().join("link.txt"));
    fs::write(&file, "old\n").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o660)).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();

    let mut failed = Output::open(Some(&link), None, &[]).unwrap();
    failed.print("half").and_then(|()| failed.flush()).unwrap();
    drop(failed);
    assert_eq!(fs::read_to_string(&file).unwrap(), "old\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);

    say(&link, "new").unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "new\n");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o660);
}

#[test]
fn what_cannot_be_written_fails_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let error = |name: &str, views: &[View]| {
        Output::open(Some(&folder.path().join(name)), None, views).err().unwrap().to_string()
    };
    assert!(error("missing/out.txt", &[]).contains("no folder"));
    assert!(error(".", &[]).contains("Is a directory"));
    assert!(error("out.png", &[View::Flame]).contains("no .png files"));
    assert!(error("out.svg", &[View::Table]).ends_with("can be written as text, csv, json, html"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_full_disk_and_a_closed_pipe_are_told_apart() {
    assert!(say(Path::new("/dev/null"), "x").is_ok());
    assert!(matches!(say(Path::new("/dev/full"), "x"), Err(Error::Write { .. })));

    let (reader, writer) = std::io::pipe().unwrap();
    let name = format!("/dev/fd/{}", writer.as_raw_fd());
    let mut output = Output::open(Some(Path::new(&name)), None, &[]).unwrap();
    drop(reader);
    // A program that another test is starting holds the reading end until it has started.
    let error = std::iter::repeat_with(|| output.print("x")).find_map(Result::err);
    assert!(matches!(error, Some(Error::Closed)));
}

#[test]
fn a_whole_file_holds_the_last_showing_of_an_aggregation_and_all_single_calls() {
    let show = |all: &[Aggregation]| {
        let each = |output: &mut Output| {
            output.print("goes to standard error").unwrap();
            all.iter().for_each(|it| output.show(View::Tree, it, &Options::default()).unwrap());
        };
        String::from_utf8(run(Format::Folded, &[View::Tree], each)).unwrap()
    };
    assert_eq!(show(&[calls(&[("f", 1, 10)]), calls(&[("f", 2, 25)])]), "f 25\n");
    let node = |parent, name: &str, nanos| CallNode {
        parent,
        name: name.into(),
        stats: spent(1, nanos),
        hand_offs: Default::default(),
    };
    let call = Aggregation::from_calls(&[node(None, "f", 10), node(Some(0), "g", 4)]);
    assert_eq!(show(&[call.clone(), call]), "f 12\nf;g 8\n");
}
