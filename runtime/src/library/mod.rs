//! Where scripts and modules come from: files, `JSCRIPT_PATH`, the user's library and the binary itself.

mod error;
mod folder;
mod package;
mod source;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use jscript_lang::{Diagnostics, Options, Program};

pub use error::Error;
pub use folder::{Folder, Script};
pub use package::{Draft, Package};

const EXTENSION: &str = ".rhai";

pub struct Library {
    /// In the order of lookup.
    folders: Vec<Folder>,
    /// Where `jscript add` keeps its packages.
    home: Option<PathBuf>,
}

impl Library {
    pub fn open() -> Self {
        let data =
            env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let home = data
            .or_else(|| Some(env::home_dir()?.join(".local/share")))
            .map(|data| data.join("jscript/library"));
        let search_path = env::var_os("JSCRIPT_PATH").unwrap_or_default();
        let mut seen = BTreeSet::new();
        let on_path = env::split_paths(&search_path)
            .filter(|path| path.canonicalize().is_ok_and(|it| seen.insert(it)));
        let added = home.as_deref().map(Package::all_in).unwrap_or_default();
        let folders = on_path
            .map(Folder::OnPath)
            .chain(added.into_iter().map(Folder::Added))
            .chain([Folder::Bundled]);
        Self { folders: folders.collect(), home }
    }

    pub fn folders(&self) -> &[Folder] {
        &self.folders
    }

    /// The script that `wanted`, a file or a name, stands for; and the folders whose namesakes it hides.
    pub fn find(&self, wanted: &str) -> Result<(Script, Vec<&Folder>), Error> {
        let path = Path::new(wanted);
        if wanted.contains('/') || path.is_file() {
            return Ok((Script::from_file(path)?, vec![]));
        }
        let mut holders = self.folders.iter().filter(|folder| folder.has(wanted));
        let first = holders.next().ok_or_else(|| self.unknown(wanted))?;
        Ok((first.read(wanted)?, holders.collect()))
    }

    /// The module that `import "name"` means in a script from `beside`.
    fn import(&self, name: &str, beside: Option<&Folder>) -> Result<Script, Error> {
        if name.split('/').any(|part| matches!(part, "" | "..")) {
            return Err(Error::Outside(name.into()));
        }
        let holder = beside.into_iter().chain(&self.folders).find(|folder| folder.has(name));
        holder.ok_or_else(|| Error::NoModule(name.into()))?.read(name)
    }

    /// Compiles `script` with the modules that it imports.
    pub fn compile(
        &self,
        script: Script,
        params: &[(String, String)],
        options: Options,
    ) -> Result<Program, Diagnostics> {
        let folders = RefCell::new(HashMap::from([(script.source.name.clone(), script.folder)]));
        let load = |module: &str, importer: &str| {
            let mut folders = folders.borrow_mut();
            let beside = folders.get(importer).and_then(Option::as_ref);
            let Script { source, folder } =
                self.import(module, beside).map_err(|error| error.to_string())?;
            folders.insert(source.name.clone(), folder);
            Ok(source)
        };
        jscript_lang::compile(script.source, params, options, &load)
    }

    /// The pattern with what `:entry` stands for in it.
    pub fn with_entry_points(&self, pattern: Vec<String>) -> Result<Vec<String>, Diagnostics> {
        let load = |module: &str, _: &str| {
            self.import(module, None).map(|it| it.source).map_err(|error| error.to_string())
        };
        jscript_lang::with_entry_points(pattern, &load)
    }

    fn unknown(&self, wanted: &str) -> Error {
        let stem = wanted.trim_end_matches(EXTENSION);
        let names = self.folders.iter().flat_map(Folder::names);
        let nearest = names.map(|name| (strsim::osa_distance(stem, &name), name)).min();
        let near =
            nearest.filter(|(distance, _)| *distance <= 1 + stem.len() / 4).map(|(_, name)| name);
        Error::NoScript { wanted: wanted.into(), near }
    }

    /// Fetches `source` into a draft, which changes nothing until it is committed.
    pub fn draft(&self, source: &str, revision: Option<&str>) -> Result<Draft, Error> {
        Draft::fetch(self.home.as_deref().ok_or(Error::NoHome)?, source, revision)
    }

    /// The package called `name`, or the one whose only script is.
    pub fn package(&self, name: &str) -> Result<&Package, Error> {
        let name = name.trim_end_matches(EXTENSION);
        if let Some(package) =
            self.folders.iter().filter_map(Folder::package).find(|package| package.name == name)
        {
            return Ok(package);
        }
        let holders: Vec<_> = self.folders.iter().filter(|folder| folder.has(name)).collect();
        let holder = holders.iter().find(|folder| folder.package().is_some()).or(holders.first());
        match holder.map(|folder| (folder.package(), folder)) {
            Some((Some(package), folder)) if folder.names().len() == 1 => Ok(package),
            Some((Some(package), _)) => {
                Err(Error::PartOf { name: name.into(), package: package.name.clone() })
            }
            Some((None, folder)) => {
                Err(Error::NotAdded { name: name.into(), place: folder.to_string() })
            }
            None => Err(Error::NoPackage(name.into())),
        }
    }
}
