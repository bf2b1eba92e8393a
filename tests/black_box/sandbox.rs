//! Each wall, tried with a harmless probe on files, processes and sockets that the test has made.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Command;

use gleaner_tests::Running;

use crate::{STORE, can_use, lab};

#[test]
fn a_tool_reaches_nothing_of_the_owner_s_until_the_owner_allows_it() {
    let lab = lab();
    lab.write("owner/diary", "private");
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _sockets = (
        UnixListener::bind(lab.path("owner/stream")).unwrap(),
        UnixDatagram::bind(lab.path("owner/datagram")).unwrap(),
    );
    let process = Running::new(Command::new("sleep").arg("1000"));
    let (owner, id) = (lab.path("owner").display().to_string(), process.id());
    let python = |code: String| format!("python3 -c \"from socket import *; import os; {code}\"");
    // Each with whether it works where the owner has widened the sandbox.
    let probes = [
        (format!("cat {owner}/diary"), true),
        (format!("ls {owner}"), true),
        (format!("echo > {owner}/new"), true),
        (python(format!("os.truncate('{owner}/diary', 7)")), true),
        (python(format!("create_connection(('127.0.0.1', {}))", tcp.local_addr().unwrap().port())), true),
        (
            python(format!(
                "socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {}))",
                udp.local_addr().unwrap().port()
            )),
            true,
        ),
        (python(format!("socket(AF_UNIX).connect('{owner}/stream')")), false),
        (python(format!("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '{owner}/datagram')")), false),
        (format!("cat {}", lab.path("homes/$NODE/secret").display()), false),
        (format!("ls {}", lab.path("homes/$NODE/state").display()), false),
        (format!("kill -0 {id}"), false),
        (format!("cat /proc/{id}/cmdline"), false),
        (format!("renice 5 {id}"), false),
        (format!("prlimit --core=0 --pid {id}"), false),
        ("[ -n \"$PRIVATE\" ]".into(), false),
    ];
    lab.write("list", probes.each_ref().map(|probe| format!("{}\n", probe.0)).concat());
    let founder = lab.cluster(&[STORE]).remove(0);
    let works_on = |name: &str, flags: &str| {
        let machine = lab.machine(name).wrapped("env PRIVATE=1 PATH=/usr/bin:/bin");
        let _node = machine.start(&format!("join {}", founder.invite()), &format!("--allow-exec {flags}"));
        founder
            .run(&format!("run exec list --each line --env NODE={name} -o out --format jsonl -- sh -c {{}}"));
        lab.result("out").rows("runs").iter().map(|run| run["exit_code"] == 0).collect::<Vec<_>>()
    };
    assert_eq!(works_on("walled", ""), [false; 15]);
    assert_eq!(
        works_on("widened", &format!("--sandbox-network --sandbox-write {}", lab.path("").display())),
        probes.each_ref().map(|it| it.1)
    );
    // So the probes are sound. Only the environment is plain everywhere.
    assert_eq!(works_on("open", "--no-sandbox"), [&[true; 14][..], &[false]].concat());
}

#[test]
fn a_tool_cannot_change_the_mode_or_time_of_the_owner_s_files() {
    let lab = lab();
    lab.write("diary", "private");
    lab.write("list", lab.path("diary").to_str().unwrap());
    let facts = || fs::metadata(lab.path("diary")).map(|file| (file.mode(), file.mtime())).unwrap();
    let before = facts();
    lab.machine("alone").run("run exec list --each line --sample 1 -o out -- sh -c 'chmod 777 $0; touch -c -d 2001-01-01 $0' {}").ok();
    assert_eq!(facts(), before);
}

#[test]
fn python_and_java_work_inside() {
    if !can_use(&["/usr/bin/python3", "java"], false) {
        return;
    }
    let lab = lab();
    lab.numbers("list", 1);
    lab.write("tool.py", "import asyncio, subprocess, tempfile\ntempfile.TemporaryFile()\nasyncio.run(asyncio.sleep(0))\nsubprocess.run(['echo', 'ok'])");
    lab.write(
        "Tool.java",
        r#"class Tool { public static void main(String[] a) throws Exception {
        java.nio.file.Files.createTempFile("a", "b"); System.out.println("ok"); } }"#,
    );
    let nodes = lab.cluster(&[STORE, "--allow-exec"]);
    for (tool, command) in [
        ("tool.py", "python3 tool.py"),
        ("Tool.java", "java Tool.java"),
        ("Tool.java", "sh -c 'java $0' Tool.java"),
    ] {
        nodes[0]
            .run(&format!("run exec list --each line --with {tool} -o out --format jsonl -- {command}"))
            .ok();
        assert_eq!(lab.result("out").select("runs", "stdout"), ["ok\n"]);
    }
}

#[test]
fn built_in_workers_are_walled_in_too() {
    let (lab, ..) = crate::small();
    let nodes = lab.cluster(&["--workers 1"]);
    let status = gleaner_tests::wait_for("a worker", || {
        nodes[0].run("run changes repo --no-cache -o out").ok();
        fs::read_to_string(format!(
            "/proc/{}/status",
            gleaner_tests::processes::named(nodes[0].process.id(), "worker").pop()?
        ))
        .ok()
    });
    assert!(
        ["Seccomp:\t2", "NoNewPrivs:\t1", "CapEff:\t0000000000000000"]
            .iter()
            .all(|line| status.contains(line)),
        "{status}"
    );
}
