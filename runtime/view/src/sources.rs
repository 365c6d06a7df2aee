//! `--source`: folders and jars, in which to find the source of a class.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::Error;

/// The target names the files that it wants, so no other kind is ever read.
const EXTENSIONS: [&str; 6] = ["java", "kt", "kts", "scala", "groovy", "clj"];
const LARGEST_FILE: u64 = 4 << 20;

pub struct Sources {
    jars: Vec<ZipArchive<File>>,
    /// By their names without the extension; those of an earlier `--source` first.
    entries: FxHashMap<String, Vec<Entry>>,
}

#[derive(Clone)]
struct Entry {
    /// Which `--source` has it.
    root: usize,
    /// Within the jar, if it is in one.
    path: PathBuf,
    jar: Option<usize>,
    /// From its `--source` on, since a page is passed on and the folders above are private.
    label: String,
}

pub struct SourceFile {
    pub label: String,
    pub text: String,
    /// Another file of the same `--source` could be meant, and differs.
    pub rival: Option<String>,
}

impl Sources {
    pub fn open(roots: &[PathBuf]) -> Result<Self, Error> {
        let mut sources = Sources { jars: Vec::new(), entries: FxHashMap::default() };
        for (root, path) in roots.iter().enumerate() {
            let refusal = |cause| Error::Source { path: path.display().to_string(), cause };
            let mut entries = sources.list(root, path).map_err(refusal)?;
            entries.retain(|it| {
                EXTENSIONS.iter().any(|end| it.path.extension() == Some(end.as_ref()))
            });
            if entries.is_empty() {
                return Err(refusal(io::Error::other("it holds no source files")));
            }
            for entry in entries {
                let stem = entry.path.file_stem().unwrap_or_default().to_string_lossy().into();
                sources.entries.entry(stem).or_default().push(entry);
            }
        }
        Ok(sources)
    }

    fn list(&mut self, root: usize, path: &Path) -> io::Result<Vec<Entry>> {
        let path = path.canonicalize()?;
        if path.is_file() {
            let archive = ZipArchive::new(File::open(&path)?)?;
            let jar = Some(self.jars.len());
            let entry = |name: &str| Entry { root, path: name.into(), jar, label: name.into() };
            let entries = archive.file_names().map(entry).collect();
            self.jars.push(archive);
            return Ok(entries);
        }
        fs::read_dir(&path)?;
        let walk = WalkDir::new(&path).sort_by_file_name().into_iter();
        let is_hidden =
            |it: &walkdir::DirEntry| it.file_name().as_encoded_bytes().starts_with(b".");
        // What an unreadable folder hides is told later, as a class without source.
        let files = walk.filter_entry(|it| it.depth() == 0 || !is_hidden(it)).flatten();
        let entry = |file: PathBuf| {
            let label = file.strip_prefix(&path).unwrap_or(&file).display().to_string();
            Entry { root, path: file, jar: None, label }
        };
        Ok(files.map(|it| it.into_path()).filter(|it| it.is_file()).map(entry).collect())
    }

    /// `file` is such as `work/Shop.java`, or has no extension if any will do.
    pub(crate) fn find(&mut self, file: &str) -> io::Result<Option<SourceFile>> {
        let wanted = Path::new(file);
        let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
        let folders = wanted.parent().unwrap_or(wanted);
        let package = folders.to_string_lossy().replace('/', ".");
        let mut found: Option<(usize, SourceFile)> = None;
        for entry in self.entries.get(&*stem).cloned().unwrap_or_default() {
            if wanted.extension().is_some_and(|it| entry.path.extension() != Some(it))
                || found.as_ref().is_some_and(|(root, _)| *root != entry.root)
            {
                continue;
            }
            let text = self.read(&entry)?;
            let is_in_place = entry.path.parent().is_some_and(|it| it.ends_with(folders));
            // Kotlin's files need not lie in their package's folder.
            if (package.is_empty() || !is_in_place)
                && declared_package(&text).unwrap_or_default() != package
            {
                continue;
            }
            match &mut found {
                None => {
                    found = Some((entry.root, SourceFile { label: entry.label, text, rival: None }))
                }
                Some((_, first)) if first.text != text => first.rival = Some(entry.label),
                Some(_) => {}
            }
        }
        Ok(found.map(|(_, file)| file))
    }

    fn read(&mut self, entry: &Entry) -> io::Result<String> {
        let file: Box<dyn Read> = match entry.jar {
            Some(jar) => Box::new(self.jars[jar].by_name(&entry.label)?),
            None => Box::new(File::open(&entry.path)?),
        };
        let mut bytes = Vec::new();
        if file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            return Err(io::Error::other("it is larger than 4 MiB"));
        }
        Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

fn declared_package(text: &str) -> Option<String> {
    let rest = text.lines().find_map(|line| line.trim_start().strip_prefix("package "))?;
    Some(rest.trim_start().split([';', ' ', '\t', '/']).next()?.replace('`', ""))
}
