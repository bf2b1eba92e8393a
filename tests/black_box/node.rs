//! Starting and stopping a node, and who gets in.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use gleaner_tests::processes::Signal;
use gleaner_tests::{Machine, Running, wait_until};

use crate::lab;

/// Stops a node in the background, however the test ends.
struct Background(Machine);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.run("leave");
    }
}

#[test]
fn nodes_start_in_the_background_and_come_back_as_they_were() {
    let lab = lab();
    let long_name = "b".repeat(120);
    let [Background(a), Background(b)] = &["a", &long_name].map(|name| Background(lab.machine(name)));
    let invite = a.run("init --listen 127.0.0.1:0 --name a --workers 3").ok().stdout;
    assert_eq!(invite.lines().count(), 1);
    Running::new(b.command("join --listen 127.0.0.1:0 --name b").env("GLEANER_INVITE", &invite)).wait().ok();
    assert_eq!(b.members(), ["a", "b"]);

    b.run("join --listen 127.0.0.1:0").ends(1, &["already running", "GLEANER_HOME"]);
    a.run("leave").ok();
    a.run("status").ends(1, &["no node is running"]);
    b.await_members(1);
    a.run("join").ok();
    b.await_members(2);
    let me = &a.json("status")["nodes"][0];
    assert!(me["name"] == "a" && me["workers"] == 3 && me["state"] == "idle", "{me}");
}

#[test]
fn the_secret_stays_private() {
    let lab = lab();
    let nodes = lab.cluster(&["", ""]);
    let (invite, id) = (nodes[0].invite(), nodes[1].process.id());
    let shown = [
        fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap(),
        nodes[0].process.stderr(),
        nodes[1].process.stderr(),
    ];
    assert!(shown.iter().all(|text| !text.is_empty() && !text.contains(&invite[20..50])), "{shown:?}");
    for private in ["secret", "state"] {
        assert_eq!(nodes[1].home.join(private).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_node_with_another_secret_is_shut_out_and_one_with_the_same_needs_only_an_address() {
    let lab = lab();
    let mut nodes = lab.cluster(&[""]);
    let old_invite = nodes[0].invite();
    let founder = nodes.remove(0).kill().start("init --new-secret", "");
    let address = founder.json("status")["nodes"][0]["addresses"][0].as_str().unwrap().to_owned();

    let stranger = Background(lab.machine("stranger"));
    let join = format!("join {old_invite} --listen 127.0.0.1:0 --peer {address}");
    stranger.0.run(&join).ends(0, &["No member has answered"]);

    lab.write("homes/friend/secret", fs::read(founder.home.join("secret")).unwrap());
    let _friend =
        lab.machine("friend").start("join", &format!("--peer {}", address.replace("127.0.0.1", "localhost")));
    founder.await_members(2);
    assert_eq!(founder.members(), ["friend", "n0"]);
}

#[test]
fn each_mistake_gets_its_cause_and_the_next_step() {
    let lab = lab();
    let nodes = lab.cluster(&[""]);
    let (invite, machine) = (nodes[0].invite(), &Background(lab.machine("new")));
    let join = |arguments: &str| machine.0.run(&format!("join --listen 127.0.0.1:0 {arguments}"));
    join("").ends(1, &["in no cluster", "gleaner init"]);
    join("hello").ends(1, &["not an invite", "gleaner invite"]);
    let cut = join(&invite[..invite.len() - 3]).ends(1, &["mistyped", "gleaner invite"]);
    assert!(!cut.stderr.contains(&invite[20..50]));
    join(&format!("{invite} --peer host:port")).ends(1, &["HOST:PORT"]);
    let taken = nodes[0].json("status")["nodes"][0]["addresses"][0].as_str().unwrap().to_owned();
    machine.0.run(&format!("join {invite} --listen {taken}")).ends(1, &["cannot listen", "--listen"]);
    lab.write("homes/new/config.toml", "\u{feff}name = 'x'\r\nwrokers = 2\r\n");
    join(&invite).ends(1, &["config.toml", "line 2", "Did you mean `workers`?"]);
    for command in ["jobs 123", "collect 123 -o out", "cancel x", "forget x"] {
        nodes[0].run(command).ends(1, &["there is no job", "gleaner jobs"]);
    }
}

#[test]
fn flags_beat_the_config_and_sigterm_means_leave() {
    let lab = lab();
    lab.write("homes/n1/config.toml", "workers = 7\nname = 'configured'\ndurable = true");
    let mut nodes = lab.cluster(&["", ""]);
    let seen = &nodes[0].json("status")["nodes"][1];
    assert!(seen["name"] == "n1" && seen["workers"] == 7 && seen["durable"] == true, "{seen}");
    nodes[1].process.signal(Signal::TERM);
    nodes[1].process.wait().ends(0, &["leaving"]);
    wait_until("the other to notice", || nodes[0].members() == ["n0"]);
}
