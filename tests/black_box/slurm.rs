//! Pilots on a real Slurm, which runs in network, host name and process namespaces of its own.

use std::process::Command;

use gleaner_tests::processes::children;
use gleaner_tests::{Running, wait_for, wait_until};

use crate::{STORE, can_use, lab};

const DAEMONS: &str = r#"
hostname localhost; ip link set lo up; ip addr add 127.0.0.2/8 dev lo
mkdir state spool
head -c 128 /dev/urandom > munge.key; chmod 600 munge.key
cat > slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/controller.pid
SlurmdPidFile=$PWD/node.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=only Nodes=ALL Default=YES State=UP
END
export SLURM_CONF=$PWD/slurm.conf
munged -F -f --key-file munge.key --socket $PWD/munge.socket --pid-file munge.pid --seed-file munge.seed &
until [ -e munge.socket ]; do sleep 0.1; done
slurmctld -D & slurmd -D &
until sinfo | grep -q idle; do sleep 0.1; done
touch ready; wait"#;

#[test]
fn pilots_join_work_and_leave_and_show_the_secret_to_nobody() {
    if !can_use(&["slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter"], true) {
        return;
    }
    let lab = lab();
    lab.numbers("list", 6);
    let mut unshare = Command::new("unshare");
    unshare.args(["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", DAEMONS]);
    let slurm = Running::new(unshare.current_dir(lab.path("")));
    wait_until("Slurm", || lab.path("ready").exists());
    let inside = format!(
        "nsenter --target {} --net --uts env SLURM_CONF={} TMPDIR={}",
        wait_for("its first process", || children(slurm.id()).pop()),
        lab.path("slurm.conf").display(),
        lab.path("scratch").display()
    );
    std::fs::create_dir(lab.path("scratch")).unwrap();
    let shell = |script: &str| {
        Running::new(Command::new("sh").args(["-c", &format!("{inside} {script}")])).wait().ok().stdout
    };
    let node = lab.machine("login").wrapped(&inside).start("init", STORE);

    node.run("slurm -- --no-such-option").ends(1, &["sbatch took no job"]);
    let id = node.run("slurm --pilots 2 --idle 1h -- --cpus-per-task 2").ok().stdout.trim().to_owned();
    node.await_members(3);
    assert_eq!(node.json("status")["nodes"][1]["workers"], 2);
    let shown = shell("scontrol show job") + &shell(&format!("scontrol write batch_script {id} -"));
    assert!(shown.contains("INVITE_FILE") && !shown.contains(&node.invite()[20..50]));
    node.run("run exec list --each line -o out -- echo {}").ok();

    // This is the warning that Slurm gives before the time limit.
    shell(&format!("scancel --batch --signal TERM {id}"));
    wait_until("the pilots to end", || shell("squeue --noheader").is_empty());
    assert!(lab.lines(&format!("slurm-{id}_1.out")).iter().any(|line| line.contains("leaving")));

    let id = node.run("slurm --idle 0.5").ok().stdout.trim().to_owned();
    wait_until("the idle pilot to end", || shell("squeue --noheader").is_empty());
    assert!(lab.lines(&format!("slurm-{id}.out")).iter().any(|line| line.contains("no work")));
    assert_eq!(lab.path("scratch").read_dir().unwrap().count(), 0);
}
