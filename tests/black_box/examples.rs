//! What is in `configs/` works as it stands.

use std::process::Command;

use gleaner_tests::{Lab, Node, Repository, Running};

use crate::{STORE, can_use, lab};

const CONFIGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../configs");

/// Its jobs run in another node's sandbox.
fn submitter(lab: &Lab) -> Vec<Node> {
    lab.cluster(&[STORE, "--workers 2 --allow-exec"])
}

#[test]
fn each_config_starts_a_node() {
    let lab = lab();
    for name in ["desktop", "server", "student-lab"] {
        lab.write(
            &format!("homes/{name}/config.toml"),
            std::fs::read(format!("{CONFIGS}/nodes/{name}.toml")).unwrap(),
        );
        assert_eq!(lab.machine(name).start("init", "").me()["durable"], name == "server");
    }
}

#[test]
fn lines_of_code_by_release() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    repository
        .write("a.c", "1\n\n2\n")
        .write("b.c", "3\n")
        .write("c.py", "1\n")
        .write("logo.png", b"\0\n")
        .commit();
    repository.git("tag v1");
    repository.write("b.c", "3\n4\n5\n").commit();
    repository.git("tag v2");
    submitter(&lab)[0]
        .run(&format!("run exec repo --job {CONFIGS}/tools/loc-by-release/job.toml -o out --format jsonl"))
        .ok();
    let mut rows = lab.result("out").select("reduced", "key value");
    rows.sort();
    assert_eq!(rows, ["repo v1 c 3", "repo v1 py 1", "repo v2 c 5", "repo v2 py 1"]);
}

#[test]
fn pydriller_over_each_commit() {
    let packages = concat!(env!("CARGO_TARGET_TMPDIR"), "/packages");
    // `.ci/run` puts them there.
    if !can_use(&["/usr/bin/python3", &format!("{packages}/bin/lizard")], false) {
        return;
    }
    let (lab, _, repository) = crate::small();
    Running::new(Command::new("cp").args(["-r", &format!("{CONFIGS}/tools/pydriller")]).arg(lab.path("job")))
        .wait()
        .ok();
    std::os::unix::fs::symlink(packages, lab.path("job/packages")).unwrap();
    submitter(&lab)[0].run("run exec repo --job job/job.toml -o out --format jsonl").ok();
    let rows = lab.result("out").select("methods", "commit path method complexity");
    assert_eq!(
        rows,
        ["HEAD~", "HEAD"]
            .map(|rev| format!("{} A.java A::run 1", repository.git(&format!("rev-parse {rev}"))))
    );
}

#[test]
fn a_clone_detector_over_each_pair() {
    if !can_use(&["sim_c"], false) {
        return;
    }
    let lab = lab();
    let clone = "int f(int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++) {\n    if (i % 3) s += i * n; else s -= g(i, n, s);\n  }\n  while (s > n) s /= 2;\n  return s + n;\n}\n";
    for (name, text) in
        [("a.c", clone), ("b c.c", "int x;\n"), ("d.c", &clone.replace("s ", "t ")), ("e.c", "int y;\n")]
    {
        lab.write(&format!("src/{name}"), text);
    }
    for size in ["200", "1M"] {
        submitter(&lab)[0]
            .run(&format!(
                "run exec src --job {CONFIGS}/tools/sim/job.toml --group-size {size} -o out --format jsonl"
            ))
            .ok();
        assert_eq!(
            lab.result("out").select("clones", "file first_line last_line other_file"),
            ["src/a.c 1 8 src/d.c"]
        );
    }
}
