//! Machines that differ only in their `GLEANER_HOME`, and the commands and nodes that run on them.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::processes::{Signal, signal};
use crate::{Folder, wait_for, wait_until};

/// A folder in which all commands run, so that their paths can be relative.
pub struct Lab {
    binary: PathBuf,
    folder: TempDir,
}

#[derive(Clone)]
pub struct Machine {
    pub name: String,
    pub home: PathBuf,
    binary: PathBuf,
    folder: PathBuf,
    /// A program and its arguments, to which each command is handed.
    wrapper: Vec<String>,
}

/// It is killed when it is dropped.
pub struct Running {
    child: Child,
    outputs: [NamedTempFile; 2],
}

#[derive(Debug)]
pub struct Ran {
    /// None if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A machine with its node in the foreground.
pub struct Node {
    pub machine: Machine,
    pub process: Running,
}

impl Lab {
    pub fn new(binary: &str) -> Self {
        Self { binary: binary.into(), folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// A file that anyone may run.
    pub fn write_program(&self, name: &str, script: &str) {
        self.write(name, script);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A list of the numbers from 1.
    pub fn numbers(&self, name: &str, count: usize) {
        self.write(name, (1..=count).map(|number| format!("{number}\n")).collect::<String>());
    }

    /// The lines of a file that may not be there yet.
    pub fn lines(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.path(name)).unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn result(&self, name: &str) -> Folder {
        Folder(self.path(name))
    }

    pub fn machine(&self, name: &str) -> Machine {
        let (home, folder) = (self.path(&format!("homes/{name}")), self.folder.path().into());
        Machine { name: name.into(), home, binary: self.binary.clone(), folder, wrapper: Vec::new() }
    }

    /// Nodes named `n0`, `n1` and so on, each with its own flags. They all see each other.
    pub fn cluster(&self, flags: &[&str]) -> Vec<Node> {
        let mut nodes = vec![self.machine("n0").start("init", flags[0])];
        let join = format!("join {}", nodes[0].invite());
        nodes.extend((1..flags.len()).map(|at| self.machine(&format!("n{at}")).start(&join, flags[at])));
        nodes.iter().for_each(|node| node.await_members(flags.len()));
        nodes
    }
}

impl Machine {
    pub fn with_binary(&self, binary: PathBuf) -> Self {
        Self { binary, ..self.clone() }
    }

    /// What `status --json` says of this machine's node.
    pub fn me(&self) -> Value {
        self.json("status")["nodes"][0].take()
    }

    pub fn wrapped(&self, wrapper: &str) -> Self {
        Self { wrapper: shlex::split(wrapper).unwrap(), ..self.clone() }
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut words = self.wrapper.iter().map(Path::new).chain([self.binary.as_path()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(shlex::split(line).unwrap()).current_dir(&self.folder);
        command.env("GLEANER_HOME", &self.home).env_remove("GLEANER_INVITE").env_remove("GLEANER_STATE");
        command
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running::new(&mut self.command(line))
    }

    pub fn run(&self, line: &str) -> Ran {
        self.spawn(line).wait()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).ok().stdout).unwrap()
    }

    /// Runs `init` or `join`: on loopback unless the flags say otherwise, and dedicated unless they have `--quiet`.
    pub fn start(&self, command: &str, flags: &str) -> Node {
        let listen = if flags.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let dedicated = if flags.contains("--quiet") { "" } else { "--dedicated" };
        let mut process =
            self.spawn(&format!("{command} --foreground {dedicated} --name {} {listen} {flags}", self.name));
        wait_until("the node to start", || {
            assert!(!process.has_ended(), "{}", process.stderr());
            self.run("status").status == Some(0)
        });
        Node { machine: self.clone(), process }
    }

    pub fn invite(&self) -> String {
        self.run("invite").ok().stdout.trim().into()
    }

    /// The names of the nodes that this one sees, sorted.
    pub fn members(&self) -> Vec<String> {
        let status = self.json("status");
        let names =
            status["nodes"].as_array().unwrap().iter().map(|node| node["name"].as_str().unwrap().to_owned());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    pub fn await_members(&self, count: usize) {
        wait_until(&format!("{} to see {count} nodes", self.name), || self.members().len() == count);
    }

    /// Gives the job's id.
    #[track_caller]
    pub fn submit(&self, analysis: &str) -> String {
        self.run(&format!("run --detach {analysis}")).ok().stdout.trim().into()
    }

    /// Waits until `jobs JOB --json` is as wanted, and gives it.
    #[track_caller]
    pub fn await_job(&self, job: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        wait_for(&format!("job {job} on {}", self.name), || {
            serde_json::from_str(&self.run(&format!("jobs {job} --json")).stdout).ok().filter(&is_wanted)
        })
    }

    /// Every file in its home whose path there contains `part`.
    pub fn files(&self, part: &str) -> Vec<PathBuf> {
        let is_wanted = |path: &PathBuf| {
            path.is_file() && path.strip_prefix(&self.home).unwrap().to_string_lossy().contains(part)
        };
        let found = walkdir::WalkDir::new(&self.home).follow_links(true).into_iter().flatten();
        found.map(|it| it.into_path()).filter(is_wanted).collect()
    }
}

impl std::ops::Deref for Node {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl Node {
    /// With SIGKILL.
    pub fn kill(self) -> Machine {
        self.machine
    }
}

impl Running {
    pub fn new(command: &mut Command) -> Self {
        let outputs = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [stdout, stderr]: [File; 2] = outputs.each_ref().map(|file| file.reopen().unwrap());
        Self { child: command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn().unwrap(), outputs }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, which: Signal) {
        signal(self.id(), which);
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    fn output(&self, which: usize) -> String {
        String::from_utf8_lossy_owned(fs::read(&self.outputs[which]).unwrap())
    }

    pub fn stdout(&self) -> String {
        self.output(0)
    }

    pub fn stderr(&self) -> String {
        self.output(1)
    }

    /// Notices the end at once, for the sake of benchmarks.
    pub fn wait(&mut self) -> Ran {
        let (id, (ended, watch)) = (self.id(), std::sync::mpsc::channel::<()>());
        std::thread::spawn(move || {
            if watch.recv_timeout(10 * crate::PATIENCE) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                signal(id, Signal::KILL);
            }
        });
        let status = self.child.wait().unwrap().code();
        drop(ended);
        Ran { status, stdout: self.output(0), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- process {} wrote:\n{}", self.id(), self.stderr());
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.ends(0, &[])
    }

    /// Checks the exit status, and that each of `words` was printed.
    #[track_caller]
    pub fn ends(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        for words in words {
            assert!(self.stdout.contains(words) || self.stderr.contains(words), "no {words:?} in {self:#?}");
        }
        self
    }
}
