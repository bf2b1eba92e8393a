//! Lists of repositories, on a git server that the test starts, and the filters that choose within them.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use gleaner_tests::Repository;

use crate::{lab, small};

/// Serves the files under `root` by git's dumb protocol. It throttles the first call for `busy`, and
/// wants a password for `private`.
fn serve(root: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("127.0.0.1:{}", listener.local_addr().unwrap().port());
    std::thread::spawn(move || {
        let mut has_throttled = false;
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or("/");
            let (status, body) = match std::fs::read(root.join(&path[1..])) {
                _ if path.contains("private") => ("401 Unauthorized\r\nWWW-Authenticate: Basic", Vec::new()),
                _ if path.contains("busy") && !std::mem::replace(&mut has_throttled, true) => {
                    ("429 Too Many Requests", Vec::new())
                }
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", Vec::new()),
            };
            _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            _ = stream.write_all(&body);
        }
    });
    url
}

#[test]
fn a_dead_or_broken_entry_costs_only_itself_and_clones_are_updated() {
    let (lab, machine, repository) = small();
    let publish = |name: &str| {
        repository.git(&format!("push ../server/lab/{name}.git main"));
        Repository(lab.path(&format!("server/lab/{name}.git"))).git("update-server-info");
    };
    for name in ["calm", "busy"] {
        Repository::with(lab.path(&format!("server/lab/{name}.git")), "--bare");
        publish(name);
    }
    Repository::new(lab.path("empty"));
    lab.write("plain/file", "");
    let server = serve(lab.path("server"));
    let urls = ["calm", "busy", "private"].map(|name| format!("http://{server}/lab/{name}.git\n")).concat();
    lab.write("list", format!("{urls}http://me:hush@{server}/lab/gone.git\nempty\nplain\n"));
    let machine = machine.wrapped("env no_proxy=127.0.0.1 GIT_CONFIG_GLOBAL=/dev/null");

    let ran = machine.run("run changes @list -o out --format jsonl").ends(3, &[]);
    let out = lab.result("out");
    assert_eq!(out.select("by_project", "project commits"), ["lab/busy 2", "lab/calm 2"]);
    assert_eq!(
        out.select("problems", "project kind"),
        ["lab/private failed", "lab/gone failed", "empty skipped", "plain failed"]
    );
    assert!(
        [ran.stderr, out.text("problems.jsonl"), out.text("manifest.json")]
            .iter()
            .all(|text| !text.contains("hush"))
    );

    repository.write("B.java", "class B {}").commit();
    publish("calm");
    machine.run("run changes @list -o out --format jsonl").ends(3, &[]);
    assert_eq!(out.select("by_project", "project commits"), ["lab/busy 2", "lab/calm 3"]);

    lab.write("list", "empty\nplain\n");
    machine.run("run changes @list -o out").ends(1, &["empty repository"]);
}

#[test]
fn branches_dates_and_paths_choose_what_is_mined() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    let commit = |path: &str, day: &str| {
        repository.write(path, "class A {}").git("add --all");
        repository.git(&format!("commit --message add --date {day}T12:00:00Z"));
    };
    commit("src/A.java", "2024-01-01");
    repository.git("checkout -b side");
    commit("src/gen/B.java", "2024-01-02");
    repository.git("checkout main");
    commit("C.java", "2024-01-03");
    let nodes = lab.cluster(&["--workers 1"]);
    let paths = |arguments: &str| {
        nodes[0].run(&format!("run changes {arguments} -o out --format jsonl")).ok();
        lab.result("out").select("changes", "path").join(" ")
    };
    assert_eq!(paths("repo"), "src/A.java C.java");
    assert_eq!(paths("repo --all-branches --glob src --exclude gen"), "src/A.java");
    assert_eq!(paths("repo --all-branches --since 2024-01-02 --until 2024-01-02"), "src/gen/B.java");
    assert_eq!(paths("repo --since 2024-01-03T13:00+01:00"), "C.java");
    assert_eq!(paths("repo --all-branches"), "src/A.java src/gen/B.java C.java");
    commit("D.java", "2024-01-04");
    assert_eq!(paths("@out/inputs.lock"), "src/A.java src/gen/B.java C.java");
    nodes[0].run("run changes repo --since 01/02/2024 -o out").ends(2, &["2024-01-31"]);
}

#[test]
fn after_new_commits_no_old_version_is_read_again() {
    // In one task, and in all stages.
    for commits in [40, 400] {
        let lab = lab();
        let (repository, machine) = (Repository::generated(lab.path("repo"), commits), lab.machine("alone"));
        repository.git("reset --hard");
        let change = |value| {
            repository.write("src/C0.java", format!("class C0 {{ int x = {value}; }}")).commit();
            repository.git("rev-parse HEAD:src/C0.java")
        };
        let [old, _] = [1, 2].map(change);
        machine.run("run changes repo -o out").ok();
        change(3);
        machine.run("run changes repo -o fresh --no-cache").ok();

        std::fs::remove_file(lab.path(&format!("repo/.git/objects/{}/{}", &old[..2], &old[2..]))).unwrap();
        machine.run("run changes repo -o out").ok();
        assert!(lab.result("out").has_tables_of(&lab.result("fresh")));
        machine.run("run changes repo -o fresh --no-cache").ends(3, &["2 failed"]);
    }
}
