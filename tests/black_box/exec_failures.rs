//! Tools that fail, hang, grow or linger.

use gleaner_tests::processes::{Signal, is_alive};
use gleaner_tests::wait_until;

use crate::lab;

const RUN: &str = "run exec list --each line --format jsonl";

#[test]
fn failures_are_grouped_and_can_be_reproduced_and_run_again() {
    let lab = lab();
    lab.numbers("list", 40);
    lab.write(
        "tool.sh",
        r#"case $1 in
        *5) echo "Traceback:\n  line $1\nKeyError: 'key $1'" >&2; exit 1;;
        7) kill -SEGV $$;;
        8) ;;
        *) echo $1;;
    esac"#,
    );
    let machine = lab.machine("alone");
    let words = [
        "4 x exit code 1: KeyError: 'key <*>'",
        "1 x killed by signal 11 (SIGSEGV)",
        "1 succeeded with no output, where the others have some: 8",
    ];
    let ran = machine.run(&format!("{RUN} --with tool.sh -o out -- sh tool.sh {{}}")).ends(3, &words);
    assert_eq!(lab.result("out").select("problems", "item kind")[..2], ["5 failed", "7 failed"]);

    let reproduction = ran.stdout.lines().find_map(|line| line.trim().strip_prefix("gleaner ")).unwrap();
    machine.run(reproduction).ends(3, &["1 x exit code 1: KeyError", "1 row"]);

    machine.run(&format!("{RUN} --only-failed out -o out -- true")).ends(2, &["another -o"]);
    machine.run(&format!("{RUN} --only-failed out -o again -- true")).ok();
    assert_eq!(lab.result("again").select("runs", "item"), ["5", "7", "15", "25", "35"]);
}

#[test]
fn a_reducer_s_failure_is_reproduced_with_as_many_reducers() {
    let lab = lab();
    lab.numbers("list", 40);
    let (machine, words) = (lab.machine("alone"), ["  2 x reducer: exit code 1"]);
    let ran = machine.run(&format!("{RUN} --reduce false --reducers 2 -o out -- cat")).ends(3, &words);
    assert!(!lab.path("out/failed-items.txt").exists());
    let reproduction = ran.stdout.lines().find_map(|line| line.trim().strip_prefix("gleaner ")).unwrap();
    machine.run(reproduction).ends(3, &words);
}

#[test]
fn each_limit_ends_the_whole_tree_and_costs_only_its_item() {
    let lab = lab();
    lab.write("list", "linger\nhang\ngrow\nflood\nfill\nparricide\nlullaby\nfine\n");
    lab.write(
        "tool.sh",
        format!(
            r#"setsid sleep 1000 & echo $! >> {}
        case $1 in
            hang) wait;;
            lullaby) kill -STOP $PPID; wait;;
            grow) python3 -c 'import time; x = b"x" * (300 << 20); time.sleep(1000)' | cat;;
            flood) yes;;
            fill) head -c 2000000 /dev/zero > $2/file;;
            parricide) kill $!; kill -9 $PPID; exec sleep 1000;;
        esac"#,
            lab.path("ids").display()
        ),
    );
    let machine = lab.machine("alone");
    for (limit, item, cause) in [
        ("--timeout 0.3", "hang", "passed its time limit of 0.3 s"),
        ("--timeout 0.3", "lullaby", "passed its time limit of 0.3 s"),
        ("--memory 100M", "grow", "passed its memory limit of 100 MiB"),
        ("--max-output 1M", "flood", "passed its output limit of 1048576 bytes"),
        ("--max-output 1M", "fill", "passed its output limit of 1048576 bytes"),
        ("", "parricide", "the worker crashed (signal: 9 (SIGKILL))"),
    ] {
        machine
            .run(&format!("{RUN} --with tool.sh --only {item} {limit} -o out -- sh tool.sh {{}} {{out}}"))
            .ends(3, &[]);
        assert_eq!(
            lab.result("out").select("runs", "item exit_code cause").pop().unwrap().replace(" 0 ", " null "),
            format!("{item} null {cause}")
        );
        assert!(!lab.path("out/files").exists());
    }
    machine.run(&format!("{RUN} --with tool.sh --only linger --only fine -o out -- sh tool.sh {{}}")).ok();
    assert!(lab.lines("ids").len() > 10);
    wait_until("all to end", || !lab.lines("ids").iter().any(|id| is_alive(id.parse().unwrap())));
}

#[test]
fn a_failure_is_tried_again_as_often_as_asked() {
    let lab = lab();
    lab.numbers("list", 1);
    let tool = format!("sh -c 'echo >> $0; [ $(wc -l < $0) = 5 ]' {}", lab.path("log").display());
    for (retries, status, tries) in
        [("--retries 0", 3, 1), ("", 3, 3), ("--retries 9", 0, 5), ("--ok-exit 0,1", 0, 6)]
    {
        lab.machine("alone").run(&format!("{RUN} {retries} -o out -- {tool}")).ends(status, &[]);
        assert_eq!(lab.lines("log").len(), tries);
    }
}

#[test]
fn a_job_in_which_all_fails_stops_early_and_spares_the_earlier_result() {
    let lab = lab();
    lab.numbers("list", 300);
    let (machine, tool) = (
        lab.machine("alone"),
        format!("sh -c 'echo >> $0; echo no luck >&2; false' {}", lab.path("log").display()),
    );
    machine.run(&format!("{RUN} --only 1 -o out -- true")).ok();
    machine
        .run(&format!("{RUN} --retries 0 --workers 2 -o out -- {tool}"))
        .ends(1, &["stopped early", "exit code 1: no luck"]);
    assert!((25..=27).contains(&lab.lines("log").len()) && lab.result("out").rows("runs").len() == 1);
    machine.run(&format!("{RUN} --retries 0 --keep-going -o out -- {tool}")).ends(3, &["300 x exit code 1"]);
}

#[test]
fn an_interrupted_run_ends_its_tools_and_resumes() {
    let lab = lab();
    lab.numbers("list", 6);
    let tool =
        "sh -c 'cd $1; echo $0 >> log; [ $0 != 4 ] || [ -e open ] || { echo $$ > stuck; exec sleep 1000; }'";
    let (machine, line) =
        (lab.machine("alone"), format!("{RUN} --workers 1 -o out -- {tool} {{}} {}", lab.path("").display()));
    for signal in [Signal::INT, Signal::KILL] {
        let mut run = machine.spawn(&line);
        wait_until("the fourth", || !lab.lines("stuck").is_empty());
        run.signal(signal);
        run.wait();
        wait_until("the tool to end", || !is_alive(lab.lines("stuck")[0].parse().unwrap()));
        lab.write("stuck", "");
    }
    lab.write("open", "");
    machine.run(&line).ends(0, &["Resuming an interrupted run, with 3 tasks done", "6 rows"]);
    assert_eq!(lab.lines("log").concat(), "12344456");
    machine.run(&line).ok();
    assert_eq!(lab.lines("log").len(), 14);
}
