//! Installing a node, sharing it, and rolling it out. A script that notes its calls stands in for systemd.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use gleaner_tests::{Running, wait_until};

use crate::{STORE, can_use, lab};

fn verify(unit: &std::path::Path) {
    if can_use(&["systemd-analyze"], false) {
        let said = Running::new(Command::new("systemd-analyze").args(["verify", "--man=no"]).arg(unit))
            .wait()
            .stderr;
        assert!(
            said.lines().all(|line| !line.contains("gleaner.service") || line.contains("is not executable")),
            "{said}"
        );
    }
}

#[test]
fn a_user_s_unit_takes_over_from_the_running_node() {
    let lab = lab();
    for program in ["systemctl", "loginctl"] {
        lab.write_program(
            &format!("bin/{program}"),
            &format!("#!/bin/sh\necho {program} $@ >> {}", lab.path("calls").display()),
        );
    }
    let environment = format!(
        "env PATH={}:/usr/bin:/bin XDG_CONFIG_HOME={}",
        lab.path("bin").display(),
        lab.path("config").display()
    );
    let machine = lab.machine("100%").wrapped(&environment);
    machine.run("service install").ends(1, &["in no cluster"]);
    let mut node = machine.start("init", "--workers 3");
    machine.run("service install").ok();
    node.process.wait().ok();
    let calls = ["daemon-reload", "enable gleaner.service", "restart gleaner.service"]
        .map(|call| format!("systemctl --user {call}"));
    assert_eq!(lab.lines("calls"), [&calls[..], &["loginctl enable-linger".into()]].concat());
    let unit = lab.path("config/systemd/user/gleaner.service");
    assert!(fs::read_to_string(&unit).unwrap().contains("homes/100%%\""));
    verify(&unit);

    // What the unit runs brings the node back as it was.
    let _service = machine.spawn("join --foreground");
    wait_until("the node", || machine.run("status").stdout.contains("idle   3"));
    machine.run("service uninstall").ok();
    assert!(!unit.exists() && machine.home.join("secret").exists());
}

#[test]
fn machines_that_boot_one_image_or_share_one_config_are_distinct_nodes() {
    if !can_use(&["systemctl"], false) {
        return;
    }
    let lab = lab();
    let founder = lab.cluster(&[STORE]).remove(0);
    lab.write("image/etc/gleaner/config.toml", "listen = '127.0.0.1:0'");
    Running::new(
        lab.machine("admin")
            .command("service install --system --root image --group lab")
            .env("GLEANER_INVITE", founder.invite()),
    )
    .wait()
    .ok();
    assert_eq!(lab.path("image/etc/gleaner/secret").metadata().unwrap().permissions().mode() & 0o077, 0);
    assert!(lab.path("image/etc/systemd/system/multi-user.target.wants/gleaner.service").is_symlink());
    let unit = lab.path("image/etc/systemd/system/gleaner.service");
    assert!(fs::read_to_string(&unit).unwrap().contains("join --foreground --group lab\n"));
    verify(&unit);

    let boot = |state: &str| {
        let homes = format!(
            "env GLEANER_HOME={} GLEANER_STATE={}",
            lab.path("image/etc/gleaner").display(),
            lab.path(state).display()
        );
        lab.machine(state)
            .wrapped(&homes)
            .with_binary(lab.path("image/usr/local/bin/gleaner"))
            .spawn("join --foreground")
    };
    let first = boot("first");
    founder.await_members(2);
    drop(first);
    founder.await_members(1);
    // An image may have been taken with a state in it.
    Running::new(Command::new("cp").arg("-a").args([lab.path("first"), lab.path("copy")])).wait().ok();
    let _all = ["first", "copy", "empty"].map(boot);
    founder.await_members(4);
}

#[test]
fn a_loop_can_pass_the_invite_on_standard_input() {
    let lab = lab();
    let founder = lab.cluster(&[STORE]).remove(0);
    lab.write("invite", founder.invite());
    let remote =
        lab.machine("remote").wrapped("sh -c 'exec < invite; GLEANER_INVITE=$(cat) exec \"$0\" \"$@\"'");
    let node = remote.start("join", "");
    founder.await_members(2);
    assert!(
        !fs::read_to_string(format!("/proc/{}/environ", node.process.id()))
            .unwrap()
            .contains("GLEANER_INVITE")
    );
}

#[test]
fn a_shared_node_lets_anyone_pause_it_and_only_its_group_submit() {
    if !can_use(&["setpriv"], true) {
        return;
    }
    let lab = lab();
    lab.numbers("list", 2);
    Running::new(Command::new("install").arg(env!("CARGO_BIN_EXE_gleaner")).arg(lab.path("gleaner")))
        .wait()
        .ok();
    fs::set_permissions(lab.path(""), fs::Permissions::from_mode(0o777)).unwrap();
    let socket = format!("GLEANER_SOCKET={}", lab.path("socket").display());
    let node = lab.machine("system").wrapped(&format!("env {socket}")).start("init", "--group daemon");
    let user = |name: &str, group: &str| {
        let wrapper = format!(
            "setpriv --reuid {name} --regid {group} --clear-groups env -i PATH=/usr/bin HOME={} {socket}",
            lab.path(name).display()
        );
        lab.machine(name).wrapped(&wrapper).with_binary(lab.path("gleaner"))
    };
    let (member, guest) = (user("daemon", "daemon"), user("nobody", "nogroup"));
    guest.run("run exec list --each line -o theirs -- true").ends(1, &["group `daemon`", "--local"]);
    guest.run("leave").ends(1, &["root"]);
    guest.run("invite").ends(1, &["in no cluster"]);
    guest.run("pause").ok();
    assert_eq!(guest.me()["state"], "paused");
    guest.run("resume").ok();

    // The member's tool is not the service user's own, so it runs in the sandbox.
    member
        .run(&format!("run exec list --each line -o out -- cat {}", node.home.join("secret").display()))
        .ends(3, &["Permission denied"]);
    assert_eq!(guest.json("jobs")[0]["submitter"], "daemon@system");
}

#[test]
fn the_doctor_names_the_cause() {
    let lab = lab();
    let machine = lab.machine("new");
    machine.run("doctor").ends(1, &["No node is running", "in no cluster"]);
    let mut nodes = lab.cluster(&[STORE, "--allow-exec"]);
    nodes[1].run("doctor").ends(0, &["is a member, and answers", "The sandbox works", "no multicast"]);
    let founder = nodes.remove(0).kill();
    nodes[0].await_members(1);
    nodes[0].run("doctor").ends(1, &["has nothing on its port"]);
    let _founder = founder.start("init --new-secret", STORE);
    nodes[0].run("doctor").ends(1, &["the invite is wrong or old"]);
}
