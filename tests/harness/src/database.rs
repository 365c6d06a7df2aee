//! Database servers on the loopback address, each in a folder of its own.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

use crate::{Process, Signal, cannot_run, wait_until};

const NOBODY: u32 = 65534;

/// A running server. Dropping it stops it, and removes its data.
pub struct Database {
    /// For JDBC.
    pub url: String,
    server: Process,
    stop: Signal,
    _folder: TempDir,
}

impl Database {
    /// Debian's PostgreSQL. Its absence is reported by [`cannot_run`].
    pub fn postgres() -> Option<Self> {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let mut programs = versions.map(|it| it.path().join("bin"));
        let Some(programs) = programs.find(|it| it.join("initdb").is_file()) else {
            cannot_run("no PostgreSQL (run tests/setup)");
            return None;
        };
        let (folder, port) = (folder(), free_port());
        let command = |name| {
            let mut command = unprivileged(Command::new(programs.join(name)), &folder);
            command.args(["-D", "data"]);
            command
        };
        let options = ["--no-sync", "--auth=trust", "--username=test", "--no-locale", "-EUTF8"];
        Process::spawn(command("initdb").args(options)).wait().success();
        let options = ["-F", "-h", "127.0.0.1", "-k", "", "-p", &port.to_string()];
        let mut server = Process::spawn(command("postgres").args(options));
        server.await_stderr("ready to accept connections");
        let url = format!("jdbc:postgresql://127.0.0.1:{port}/postgres?user=test");
        Some(Database { url, server, stop: Signal::INT, _folder: folder })
    }

    /// Debian's MariaDB, which MySQL's driver can use too. Its absence is reported by [`cannot_run`].
    pub fn mariadb() -> Option<Self> {
        let program = "/usr/sbin/mariadbd";
        if !fs::exists(program).is_ok_and(|it| it) {
            cannot_run("no MariaDB (run tests/setup)");
            return None;
        }
        let (folder, port) = (folder(), free_port());
        let mut command = unprivileged(Command::new(program), &folder);
        command.args(["--no-defaults", "--skip-grant-tables", "--bind-address=127.0.0.1"]);
        command.args(["--socket=socket", "--skip-innodb", "--default-storage-engine=MEMORY"]);
        command.arg(format!("--port={port}")).arg(format!("--datadir={}", folder.path().display()));
        let mut server = Process::spawn(&mut command);
        server.await_stderr("ready for connections");
        let url = format!("jdbc:mariadb://127.0.0.1:{port}/test?createDatabaseIfNotExist=true");
        Some(Database { url, server, stop: Signal::KILL, _folder: folder })
    }
}

/// A killed PostgreSQL would leave its shared memory behind.
impl Drop for Database {
    fn drop(&mut self) {
        self.server.signal(self.stop);
        wait_until("the database stops", || !self.server.is_running());
    }
}

fn folder() -> TempDir {
    tempfile::tempdir().expect("create a folder")
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a free port").port()
}

/// Neither server runs as root.
fn unprivileged(mut command: Command, folder: &TempDir) -> Command {
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).expect("give a folder away");
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder);
    command
}
