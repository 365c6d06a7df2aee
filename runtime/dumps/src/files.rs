//! The dumps in the files and folders that a user names.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Item, Reader};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error(
        "no thread dump in {name}: expected thread headers with stacks under them, as `jstack PID`, \
         `jcmd PID Thread.print` and `kill -3 PID` write them, in UTF-8 or in UTF-16 with a \
         byte-order mark"
    )]
    NoDump { name: String },
}

/// Yields the dumps of each path in turn. A named file or folder with no dump in it is an error;
/// a stray file in a folder is only a warning.
pub struct Files {
    arguments: VecDeque<Argument>,
    open: Option<Open>,
}

struct Argument {
    path: PathBuf,
    is_folder: bool,
    files: VecDeque<PathBuf>,
    dumps: u64,
}

struct Open {
    name: String,
    reader: Reader<'static>,
    dumps: u64,
}

impl Files {
    /// Fails at once if a path does not exist. `-` is standard input.
    pub fn open(paths: &[PathBuf]) -> Result<Self, Error> {
        let argument = |path: &PathBuf| {
            let is_folder =
                !is_stdin(path) && fs::metadata(path).map_err(unreadable(path))?.is_dir();
            let files = if is_folder { files_under(path)? } else { vec![path.clone()] };
            Ok(Argument { path: path.clone(), is_folder, files: files.into(), dumps: 0 })
        };
        Ok(Files { arguments: paths.iter().map(argument).collect::<Result<_, _>>()?, open: None })
    }
}

impl Iterator for Files {
    type Item = Result<Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let warning = |text| Some(Ok(Item::Warning(text)));
        loop {
            let argument = self.arguments.front_mut()?;
            if let Some(open) = &mut self.open {
                match open.reader.next() {
                    Some(Item::Warning(text)) => return warning(format!("{}: {text}", open.name)),
                    Some(dump) => {
                        open.dumps += 1;
                        argument.dumps += 1;
                        return Some(Ok(dump));
                    }
                    None => {
                        let Open { name, dumps, .. } = self.open.take()?;
                        if dumps == 0 && argument.is_folder {
                            return warning(format!("{name}: skipped, as it holds no thread dump"));
                        }
                    }
                }
            } else if let Some(path) = argument.files.pop_front() {
                match open(&path).map_err(unreadable(&path)) {
                    Ok(reader) => self.open = Some(Open { name: name_of(&path), reader, dumps: 0 }),
                    Err(error) if argument.is_folder => return warning(error.to_string()),
                    Err(error) => {
                        self.arguments.pop_front();
                        return Some(Err(error));
                    }
                }
            } else if let Argument { path, dumps: 0, .. } = self.arguments.pop_front()? {
                return Some(Err(Error::NoDump { name: name_of(&path) }));
            }
        }
    }
}

fn open(path: &Path) -> io::Result<Reader<'static>> {
    if is_stdin(path) { Reader::new(io::stdin()) } else { Reader::new(File::open(path)?) }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn name_of(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Read { name: name_of(path), cause }
}

/// The files at any depth, hidden ones aside. Links to folders are not followed: they may loop.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).map_err(unreadable(&folder))? {
            let entry = entry.map_err(unreadable(&folder))?;
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if entry.path().is_file() {
                files.push(entry.path());
            }
        }
    }
    files.sort_by_cached_key(|path| natural_order(path));
    Ok(files)
}

/// Sorts `dump-9` before `dump-10`, as they were taken.
fn natural_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let runs = bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.into())).collect()
}
