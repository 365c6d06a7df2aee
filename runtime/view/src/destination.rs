//! Where results go. A file is written beside its place and moved there once it is whole.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Error;

pub struct Destination {
    name: String,
    writer: BufWriter<File>,
    /// The file being written, which is removed if it is dropped, and the one it will replace.
    draft: Option<(TempPath, PathBuf)>,
}

impl Destination {
    /// Opens the file, or standard output for `None` and `-`.
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let path = path.filter(|path| *path != Path::new("-"));
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        let opened = match path {
            None => io::stdout().as_fd().try_clone_to_owned().map(|fd| (fd.into(), None)),
            Some(path) if is_stream(path) => {
                OpenOptions::new().append(true).open(path).map(|file| (file, None))
            }
            Some(path) => draft_for(path).map(|(file, draft)| (file, Some(draft))),
        };
        match opened {
            Ok((file, draft)) => {
                Ok(Destination { name, writer: BufWriter::with_capacity(1 << 16, file), draft })
            }
            Err(cause) => Err(Error::Open { path: name, cause }),
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.writer.get_ref().is_terminal()
    }

    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.writer).map_err(|cause| self.error(cause))
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.write(|out| out.flush())
    }

    pub fn existing(&self) -> Option<&Path> {
        self.draft.as_ref().map(|(_, path)| path.as_path()).filter(|path| path.exists())
    }

    /// Leaves an existing file alone. Gives the place beside it where the results will stay.
    pub fn spare_existing(&mut self) -> Option<PathBuf> {
        let (draft, _) = self.draft.take_if(|(_, path)| path.exists())?;
        draft.keep().ok()
    }

    pub fn commit(mut self) -> Result<(), Error> {
        self.flush()?;
        let Some((draft, path)) = self.draft.take() else { return Ok(()) };
        // Some file systems tell of a full disk only now.
        self.writer.get_ref().sync_data().map_err(|cause| self.error(cause))?;
        draft.persist(path).map_err(|failed| {
            let kept =
                failed.path.keep().map(|at| format!("; the results are in {}", at.display()));
            self.error(io::Error::other(format!("{}{}", failed.error, kept.unwrap_or_default())))
        })
    }

    fn error(&self, cause: io::Error) -> Error {
        match cause.kind() {
            ErrorKind::BrokenPipe => Error::Closed,
            _ => Error::Write { path: self.name.clone(), cause },
        }
    }
}

/// A device, a pipe, or a name for an open descriptor: nothing that a rename may replace.
fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    descriptors.iter().any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

fn draft_for(path: &Path) -> io::Result<(File, (TempPath, PathBuf))> {
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.file_name().is_none() {
        return Err(io::Error::other("that is not the name of a file"));
    }
    // Opening it shows that it may be written, and changes nothing.
    let (path, permissions) = match OpenOptions::new().write(true).open(path) {
        Ok(existing) => (path.canonicalize()?, Some(existing.metadata()?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let folder = path.parent().unwrap_or(Path::new("/"));
    let draft = tempfile::Builder::new()
        .prefix(".jscript-")
        .permissions(permissions.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(folder)
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other(format!("no folder {}", folder.display())),
            kind => io::Error::other(format!("{kind} in {}", folder.display())),
        })?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    let (file, draft) = draft.into_parts();
    Ok((file, (draft, path)))
}
