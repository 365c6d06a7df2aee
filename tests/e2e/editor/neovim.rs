//! A real Neovim, set up by the manual's own lines.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jscript_harness::{Process, binary, cache, cannot_run, repository};
use serde_json::Value;
use tempfile::TempDir;

pub struct Neovim {
    process: Process,
    home: TempDir,
}

impl Neovim {
    /// Starts in an empty workspace. `more` is Lua that follows the manual's.
    pub fn start(more: &str) -> Option<Self> {
        // Debian's is too old for the manual's lines.
        let program = cache().join("nvim/bin/nvim");
        if !program.exists() {
            cannot_run("no Neovim (run tests/setup)");
            return None;
        }
        let home = tempfile::tempdir().unwrap();
        let workspace = home.path().join(WORKSPACE);
        fs::create_dir_all(workspace.join(".git")).unwrap();
        let manual = fs::read_to_string(repository().join("docs/editor.md")).unwrap();
        let setup = manual.split("```").find_map(|block| block.strip_prefix("lua")).unwrap();
        fs::write(home.path().join("init.lua"), format!("{setup}\n{more}")).unwrap();

        let path = env::var_os("PATH").unwrap_or_default();
        let beside = binary().parent().unwrap().to_owned();
        let mut command = Command::new(program);
        command.args(["--headless", "-n", "-i", "NONE", "-u", "../init.lua", "-l"]);
        command.arg(repository().join("tests/e2e/editor/neovim.lua")).current_dir(workspace);
        command.env(
            "PATH",
            env::join_paths([beside].into_iter().chain(env::split_paths(&path))).unwrap(),
        );
        for folder in ["CONFIG", "DATA", "STATE", "CACHE"] {
            command.env(format!("XDG_{folder}_HOME"), home.path());
        }
        Some(Neovim { process: Process::spawn(command.env_remove("JSCRIPT_PATH")), home })
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(WORKSPACE).join(name)
    }

    pub fn save(&self, name: &str, text: &str) {
        fs::create_dir_all(self.file(name).parent().unwrap()).unwrap();
        fs::write(self.file(name), text).unwrap();
    }

    /// Runs one line, which may call the functions of `neovim.lua`.
    #[track_caller]
    pub fn lua(&mut self, line: &str) -> Value {
        self.process.send(line);
        let answer: Value = serde_json::from_str(&self.process.await_stdout("= ")[2..]).unwrap();
        assert_eq!(answer[0], true, "{line}\n{}\n{}", answer[1], self.process.stderr());
        answer[1].clone()
    }

    /// For a line that returns a list of texts.
    #[track_caller]
    pub fn texts(&mut self, line: &str) -> Vec<String> {
        serde_json::from_value(self.lua(line)).unwrap()
    }

    #[track_caller]
    pub fn quit(self) {
        self.process.wait().success();
    }
}

/// A URI must escape it.
const WORKSPACE: &str = "my shöp [1]";
