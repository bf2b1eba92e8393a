//! Repositories that the real git makes.

use std::fmt::Write as _;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const TIME: &str = "1700000000 +0100";

pub struct Repository(pub PathBuf);

impl Repository {
    pub fn new(path: PathBuf) -> Self {
        Self::with(path, "")
    }

    /// `flags` go to `git init`.
    pub fn with(path: PathBuf, flags: &str) -> Self {
        fs::create_dir_all(&path).unwrap();
        let repository = Self(path);
        repository.git(&format!("init --initial-branch main {flags}"));
        repository
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.0).args(line.split_whitespace());
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            let values = [("NAME", "Author"), ("EMAIL", "author@example.org"), ("DATE", TIME)];
            command.envs(values.map(|(key, value)| (format!("GIT_{role}_{key}"), value)));
        }
        command
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.0.join(path).parent().unwrap()).unwrap();
        fs::write(self.0.join(path), content).unwrap();
        self
    }

    /// Commits all that has changed, and gives the commit's id.
    pub fn commit(&self) -> String {
        self.git("add --all");
        self.git("commit --allow-empty --message change");
        self.git("rev-parse HEAD")
    }

    /// As [`Self::commit`], by someone else.
    pub fn commit_as(&self, email: &str) -> String {
        self.git("add --all");
        self.git(&format!(
            "commit --allow-empty --message change --author {}<{email}>",
            email.split('@').next().unwrap()
        ));
        self.git("rev-parse HEAD")
    }

    /// An empty commit at noon of a day such as `2024-01-31`.
    pub fn commit_on(&self, day: &str) -> String {
        let mut command = self.command("commit --quiet --allow-empty --message change");
        assert!(command.env("GIT_COMMITTER_DATE", format!("{day}T12:00:00Z")).status().unwrap().success());
        self.git("rev-parse HEAD")
    }

    /// A history in which each commit changes a statement in ten of a hundred Java files.
    pub fn generated(path: PathBuf, commits: usize) -> Self {
        let mut script = String::new();
        for commit in 0..commits {
            write!(script, "commit refs/heads/main\ncommitter Author <author@example.org> {TIME}\ndata 0\n")
                .unwrap();
            for file in (0..10).map(|step| (commit * 7 + step * 10) % 100) {
                let method =
                    |at| format!("  int get{at}() {{ return compute({at}, {}); }}\n", (commit + at) / 16);
                let text =
                    format!("package p;\nclass C{file} {{\n{}}}\n", (0..8).map(method).collect::<String>());
                write!(script, "M 644 inline src/C{file}.java\ndata {}\n{text}\n", text.len()).unwrap();
            }
        }
        let repository = Self::new(path);
        let mut import = repository.command("fast-import --quiet").stdin(Stdio::piped()).spawn().unwrap();
        import.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
        assert!(import.wait().unwrap().success());
        repository
    }
}
