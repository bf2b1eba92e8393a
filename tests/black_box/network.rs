//! Nodes with default options, in network namespaces that are joined by bridges and by nothing else.

use std::process::Command;

use gleaner_tests::{Lab, Machine, Node, Running, wait_until};

use crate::{OPEN, can_use, lab};

const EVERYWHERE: &str = "--listen 0.0.0.0:7645";

/// A namespace, which lasts as long as the process that sits in it.
struct Host(Running);

impl Host {
    fn new() -> Self {
        let host = Self(Running::new(Command::new("unshare").args(["--net", "sleep", "3600"])));
        let namespace = |id: u32| std::fs::read_link(format!("/proc/{id}/ns/net")).unwrap();
        wait_until("the namespace", || namespace(host.0.id()) != namespace(std::process::id()));
        host.run("ip link set lo up");
        host
    }

    fn entrance(&self) -> String {
        format!("nsenter --target {} --net", self.0.id())
    }

    #[track_caller]
    fn run(&self, script: &str) {
        Running::new(Command::new("sh").args(["-c", &format!("{} sh -ec \"$0\"", self.entrance()), script]))
            .wait()
            .ok();
    }

    fn machine(&self, lab: &Lab, name: &str) -> Machine {
        lab.machine(name).wrapped(&self.entrance())
    }

    fn block(&self, hook: &str, rule: &str) {
        self.run(&format!("nft 'add table inet wall; add chain inet wall {hook} {{ type filter hook {hook} priority 0; }}; add rule inet wall {hook} {rule} drop'"));
    }
}

/// A router with the subnets 10.0.1.0/24 and 10.0.2.0/24, and a host at each of these addresses.
fn campus<const N: usize>(addresses: [(u8, u8); N]) -> Option<(Host, [Host; N])> {
    can_use(&["ip", "nft", "unshare", "nsenter"], true).then_some(())?;
    let router = Host::new();
    router.run("echo 1 > /proc/sys/net/ipv4/ip_forward; for n in 1 2; do
        ip link add b$n type bridge mcast_snooping 0; ip addr add 10.0.$n.1/24 dev b$n; ip link set b$n up; done");
    let hosts = addresses.map(|(subnet, number)| {
        let (host, cable) = (Host::new(), format!("v{subnet}-{number}"));
        router.run(&format!("ip link add {cable} type veth peer eth0 netns {}; ip link set {cable} master b{subnet} up", host.0.id()));
        host.run(&format!("ip addr add 10.0.{subnet}.{number}/24 dev eth0; ip link set eth0 up; ip route add default via 10.0.{subnet}.1"));
        host
    });
    Some((router, hosts))
}

/// It has the secret, and no address but those in `flags`.
fn join_by_secret(lab: &Lab, founder: &Node, host: &Host, name: &str, flags: &str) -> Node {
    lab.write(&format!("homes/{name}/secret"), std::fs::read(founder.home.join("secret")).unwrap());
    host.machine(lab, name).start("join", &format!("{EVERYWHERE} {flags}"))
}

#[test]
fn a_subnet_meets_by_mdns_and_a_second_one_by_one_peer() {
    let Some((_router, hosts)) = campus([(1, 2), (1, 3), (2, 2), (2, 3)]) else { return };
    let lab = lab();
    let a = hosts[0].machine(&lab, "a").start("init", EVERYWHERE);
    let b = join_by_secret(&lab, &a, &hosts[1], "b", "");
    let c = join_by_secret(&lab, &a, &hosts[2], "c", "");
    [&a, &b].iter().for_each(|node| node.await_members(2));
    assert_eq!(c.members(), ["c"]);
    let d = join_by_secret(&lab, &a, &hosts[3], "d", "--peer 10.0.1.3");
    [&a, &b, &c, &d].iter().for_each(|node| node.await_members(4));
}

#[test]
fn both_sides_of_a_cut_finish_the_job_and_meet_again() {
    // The second cuts one direction only.
    for rule in ["", "ip saddr 10.0.1.0/24"] {
        let Some((router, hosts)) = campus([(1, 2), (2, 2)]) else { return };
        let lab = lab();
        lab.numbers("list", 20);
        let a = hosts[0].machine(&lab, "a").start("init", &format!("{EVERYWHERE} {OPEN}"));
        let b = hosts[1]
            .machine(&lab, "b")
            .start(&format!("join {}", a.invite()), &format!("{EVERYWHERE} {OPEN}"));
        a.await_members(2);
        let job = a.submit(&format!(
            "exec list --each line -- sh -c 'until [ -e $0 ]; do sleep 0.05; done' {}",
            lab.path("open").display()
        ));
        router.block("forward", rule);
        lab.write("open", "");
        for node in [&a, &b] {
            node.run(&format!("collect {job} -o out")).ends(0, &["20 rows"]);
            node.await_members(1);
        }
        b.run("doctor").ends(1, &["10.0.1.2:7645 does not answer", "firewall"]);
        router.run("nft flush ruleset");
        [&a, &b].iter().for_each(|node| node.await_members(2));
    }
}

#[test]
fn a_node_whose_address_changes_stays_in_reach() {
    let Some((_router, hosts)) = campus([(1, 2), (2, 2)]) else { return };
    let lab = lab();
    lab.numbers("list", 5);
    let a = hosts[0].machine(&lab, "a").start("init", &format!("{EVERYWHERE} --workers 0"));
    let _b =
        hosts[1].machine(&lab, "b").start(&format!("join {}", a.invite()), &format!("{EVERYWHERE} {OPEN}"));
    a.await_members(2);
    hosts[1]
        .run("ip addr flush dev eth0; ip addr add 10.0.2.9/24 dev eth0; ip route add default via 10.0.2.1");
    wait_until("the new address", || a.json("status")["nodes"][1]["addresses"][0] == "10.0.2.9:7645");
    a.run("run exec list --each line -o out -- true").ok();
}

#[test]
fn a_laptop_that_can_only_dial_out_submits_works_and_collects() {
    let Some((_router, hosts)) = campus([(1, 2), (1, 3), (2, 2)]) else { return };
    let lab = lab();
    lab.numbers("list", 10);
    hosts[2].block("input", "iif eth0 tcp flags == syn");
    let a = hosts[0].machine(&lab, "a").start("init", &format!("{EVERYWHERE} {OPEN}"));
    let join = |at: usize, name| {
        hosts[at].machine(&lab, name).start(&format!("join {}", a.invite()), &format!("{EVERYWHERE} {OPEN}"))
    };
    let (b, laptop) = (join(1, "b"), join(2, "laptop"));
    [&a, &b, &laptop].iter().for_each(|node| node.await_members(3));
    // Each round has one node that is not paused.
    for (submitter, worker) in [(&laptop, &b), (&a, &laptop)] {
        [&a, &b, &laptop]
            .iter()
            .for_each(|node| _ = node.run(if node.name == worker.name { "resume" } else { "pause" }).ok());
        submitter.run("run exec list --each line -o out -- echo {}").ok();
        assert_eq!(lab.result("out").nodes(), [&*worker.name]);
    }
}
