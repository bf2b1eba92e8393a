//! A node gives way to the machine's owner. How quickly is a benchmark's matter.

use std::process::Command;

use gleaner_tests::processes::{descendants, is_alive, is_stopped, named};
use gleaner_tests::{Node, Running, Terminal, wait_for, wait_until};

use crate::{OPEN, STORE, can_use, lab};

fn await_reason(node: &Node, words: &str) {
    wait_until(words, || node.me()["reason"].as_str().is_some_and(|reason| reason.contains(words)));
}

#[test]
fn a_pause_freezes_the_tools_and_its_time_counts_against_none() {
    let lab = lab();
    lab.numbers("list", 1);
    let nodes = lab.cluster(&[OPEN]);
    let tool = format!(
        "sh -c 'echo >> $0/log; until [ -e $0/open ]; do sleep 0.05; done' {}",
        lab.path("").display()
    );
    let job = nodes[0].submit(&format!("exec list --each line --retries 0 -- {tool}"));
    wait_until("the tool", || lab.path("log").exists());
    nodes[0].run("pause").ends(0, &["paused until `gleaner resume`"]);
    let tree = descendants(nodes[0].process.id());
    wait_until("all to freeze", || tree.iter().all(|id| is_stopped(*id) || !is_alive(*id)));
    assert!(
        nodes[0].me()["state"] == "paused" && nodes[0].json(&format!("jobs {job}"))["state"] == "waiting"
    );

    lab.write("open", "");
    nodes[0].run("pause 3s").ok();
    nodes[0].run(&format!("collect {job} -o out --format jsonl")).ok();
    assert_eq!(lab.lines("log").len(), 1);
}

#[test]
fn if_the_owner_stays_the_tasks_go_back_and_a_pause_outlasts_a_restart() {
    let lab = lab();
    lab.numbers("list", 1);
    let mut nodes = lab.cluster(&[STORE, &format!("{OPEN} --freeze-for 0.5")]);
    let job = nodes[0]
        .submit("exec list --each line --retries 0 -- sh -c 'pwd | grep /homes/other/ || sleep 1000'");
    let tool = wait_for("the tool", || named(nodes[1].process.id(), "1000").pop());
    nodes[1].run("pause 1h").ok();
    wait_until("the tool to end", || !is_alive(tool));
    let _other = lab.machine("other").start(&format!("join {}", nodes[0].invite()), OPEN);
    nodes[0].run(&format!("collect {job} -o out")).ok();

    let again = nodes.pop().unwrap().kill().start("join", OPEN);
    assert_eq!(again.me()["state"], "paused");
    again.run("resume").ok();
    assert_eq!(again.me()["state"], "idle");
}

#[test]
fn typing_keeps_other_members_jobs_away_but_not_one_s_own() {
    let lab = lab();
    lab.numbers("list", 3);
    let nodes = lab.cluster(&[STORE, &format!("{OPEN} --quiet 1h")]);
    let terminal = Terminal::open();
    terminal.press_key();
    await_reason(&nodes[1], "someone at its keyboard");
    assert_eq!(nodes[1].me()["state"], "owner-active");

    let job = nodes[0].submit("exec list --each line -- true");
    nodes[1].run("run exec list --each line -o out -- true").ok();
    let waiting = nodes[0].await_job(&job, |job| job["state"] == "waiting");
    assert!(
        waiting["tasks"]["done"] == 0
            && waiting["reason"].as_str().unwrap().contains("n1 has someone at its keyboard")
    );
}

#[test]
fn a_busy_machine_is_not_free() {
    let lab = lab();
    // Terminals are hidden from it, since typing would be the weightier reason.
    if !can_use(&["unshare"], true) {
        return;
    }
    let machine = lab
        .machine("busy")
        .wrapped("unshare --mount sh -c 'mount -t tmpfs none /dev/pts; exec \"$0\" \"$@\"'");
    let node = machine.start("init", "--quiet 1");
    let _owner = [(); 2].map(|()| Running::new(Command::new("sh").args(["-c", "while :; do :; done"])));
    await_reason(&node, "busy with other programs");
}

#[test]
fn a_node_rests_outside_its_hours() {
    let lab = lab();
    let day = |offset: &str| {
        String::from_utf8(
            Command::new("date").env("LC_ALL", "C").args(["-d", offset, "+%a"]).output().unwrap().stdout,
        )
        .unwrap()
    };
    lab.write("homes/n0/config.toml", format!("hours = '{}'", day("3 days").trim()));
    lab.write("homes/n1/config.toml", "hours = ['Mon-Thu', 'Fri-Sun 0:00-24:00']");
    let nodes = lab.cluster(&["", ""]);
    await_reason(&nodes[0], "outside its working hours");
    assert_eq!(nodes[1].me()["state"], "idle");
}

#[test]
fn workers_have_the_lowest_priority() {
    let lab = lab();
    lab.numbers("list", 1);
    let nodes = lab.cluster(&[STORE, "--allow-exec"]);
    nodes[0].run("run exec list --each line -o out --format jsonl -- sh -c 'nice; ionice; chrt -p $$ | grep -o SCHED.*'").ok();
    assert_eq!(lab.result("out").select("runs", "stdout"), ["19\nidle\nSCHED_IDLE\n"]);
}

/// Stands in for logind on a bus of the test's own.
#[test]
fn a_desktop_in_use_keeps_work_away_and_work_keeps_sleep_away() {
    if !can_use(&["dbus-daemon"], false) {
        return;
    }
    let lab = lab();
    lab.numbers("list", 1);
    let address = format!("unix:path={}", lab.path("bus").display());
    let _bus =
        Running::new(Command::new("dbus-daemon").args(["--session", "--nofork", "--address", &address]));
    wait_until("the bus", || lab.path("bus").exists());
    let logind = logind::serve(&address);
    let on_bus = |name| lab.machine(name).wrapped(&format!("env DBUS_SYSTEM_BUS_ADDRESS={address}"));

    await_reason(&on_bus("desktop").start("init", "--quiet 1"), "someone at its keyboard");

    let server = on_bus("server").start("init", "");
    let job = server.submit("exec list --each line -- sleep 1000");
    let mut lock = wait_for("a lock on sleep", || logind.try_recv().ok());
    server.run(&format!("cancel {job}")).ok();
    assert_eq!(std::io::Read::read(&mut lock, &mut [0]).unwrap(), 0);
}

mod logind {
    use std::collections::HashMap;
    use std::io::PipeReader;
    use std::sync::mpsc::{Receiver, channel};

    use futures::StreamExt;
    use zbus::{Fd, ObjectPath, Variant};

    /// It has one desktop session, which is in use. Gives the other end of each lock that is taken.
    pub fn serve(address: &str) -> Receiver<PipeReader> {
        let (address, (locks, taken), (ready, is_ready)) = (address.to_owned(), channel(), channel());
        let serve = async move {
            let bus = zbus::connection::Builder::address(&*address).build().await.unwrap();
            let mut calls = zbus::MessageStream::from(&bus);
            let (name, path) = (Some("org.freedesktop.DBus"), "/org/freedesktop/DBus");
            bus.call_method(name, path, name, "RequestName", &("org.freedesktop.login1", 0_u32))
                .await
                .unwrap();
            ready.send(()).unwrap();
            while let Some(Ok(call)) = calls.next().await {
                let header = call.header();
                _ = match header.member().map(|member| member.as_str()) {
                    Some("ListSessions") => {
                        bus.reply(
                            &header,
                            &vec![(
                                "2",
                                1000_u32,
                                "owner",
                                "seat0",
                                ObjectPath::try_from("/session").unwrap(),
                            )],
                        )
                        .await
                    }
                    Some("GetAll") => {
                        let facts = [
                            ("Type", Variant::from("wayland")),
                            ("Class", "user".into()),
                            ("Active", true.into()),
                            ("IdleHint", false.into()),
                        ];
                        bus.reply(&header, &HashMap::from(facts)).await
                    }
                    Some("Inhibit") => {
                        let (reader, writer) = std::io::pipe().unwrap();
                        _ = locks.send(reader);
                        bus.reply(&header, &Fd::from(&writer)).await
                    }
                    _ => Ok(()),
                };
            }
        };
        std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
        });
        is_ready.recv().unwrap();
        taken
    }
}
