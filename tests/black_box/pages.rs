//! The report and the dashboard, in Chromium.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use gleaner_tests::load::Load;
use gleaner_tests::{Lab, Repository, wait_for, wait_until};

use crate::{OPEN, STORE, can_use, lab, small};

/// It would end an element, an attribute or a comment, load a picture, and colour a terminal.
const NASTY: &str = "\"'--><img src=x onerror=alert(1)>&amp;\x1b[31m";
const AS_TEXT: &str = r"--&gt;&lt;img src=x onerror=alert(1)&gt;&amp;amp;\u{1b}[31m";

/// The document as the browser has built it, and what it wrote to its console.
fn load(lab: &Lab, address: &str) -> (String, Vec<String>) {
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--no-first-run",
    ]);
    chromium.args(["--disable-background-networking", "--enable-logging=stderr", "--dump-dom", address]);
    let output = chromium.arg(format!("--user-data-dir={}", lab.path("browser").display())).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    (
        String::from_utf8(output.stdout).unwrap(),
        errors.lines().filter(|line| line.contains(":CONSOLE")).map(String::from).collect(),
    )
}

#[track_caller]
fn check(lab: &Lab, address: &str, words: &[&str]) {
    let (page, console) = load(lab, address);
    assert_eq!(console, [""; 0], "{address}");
    // A browser may leave `<` as it is in the value of an attribute.
    let outside_values: String =
        page.split("=\"").flat_map(|piece| piece.split_once('"')).map(|it| it.1).collect();
    assert!(!outside_values.contains("<img") && !page.contains('\x1b'), "{address}");
    words.iter().for_each(|words| assert!(page.contains(words), "no {words:?} in {address}"));
}

#[track_caller]
fn check_report(lab: &Lab, folder: &str, words: &[&str]) {
    lab.machine("alone").run(&format!("report {folder}")).ends(0, &["report.html"]);
    check(lab, &format!("file://{}/report.html", lab.path(folder).display()), words);
}

/// Its files, authors and code all have markup in them.
fn nasty_repository(lab: &Lab) {
    let repository = Repository::new(lab.path("repo"));
    for (round, author) in ["ann@example.org", "b&amp;\x1b[1m@example.org"].iter().cycle().take(4).enumerate()
    {
        for (name, sum) in [(NASTY, "sum"), ("B", "total")] {
            let body = format!(
                "log(\"{}\"); {sum} = first(a, {round}) + second(b); b[{sum}] = a - third({sum}, b[0]); a = limit(a / 3, -b.size);",
                &NASTY[1..]
            );
            repository.write(
                &format!("src/{name}.java"),
                format!("class A {{ int run(int a) {{\n{body}\nreturn a % {sum}; }} }}\n"),
            );
        }
        repository.commit_as(author);
    }
}

#[test]
fn every_history_has_a_report_that_shows_markup_as_text() {
    if !can_use(&["chromium"], false) {
        return;
    }
    let lab = lab();
    lab.write("faulty.html", "<script>console.error('heard')</script>");
    assert_eq!(load(&lab, &format!("file://{}", lab.path("faulty.html").display())).1.len(), 1);
    nasty_repository(&lab);
    for (analysis, words) in [
        (
            "changes",
            &["Change types over time", "By author", "By project", "Tests against", r"b&amp;amp;\u{1b}[1m"][..],
        ),
        ("commits", &["Growth by language", "Churn", "Hotspots", "onerror"]),
        ("loc", &["Growth by language", "Churn", "Hotspots", "Java"]),
        ("entities", &["Growth by language", "Churn", "Hotspots", AS_TEXT]),
        ("cochange", &["What changes together", "<circle", AS_TEXT]),
        ("network", &["Who works with whom", "<circle", "ann"]),
        ("clones", &["File against file", "Largest classes", "<mark>total</mark>", AS_TEXT]),
        ("authors", &["Commits by author"]),
        ("xml", &["Tables"]),
    ] {
        lab.machine("alone")
            .run(&format!("run {analysis} repo -o {analysis}"))
            .ends(0, &[&format!("gleaner report {analysis}")]);
        check_report(&lab, analysis, words);
    }
}

#[test]
fn logs_have_a_report_with_their_anomalies_and_lines() {
    if !can_use(&["chromium"], false) {
        return;
    }
    let lab = lab();
    let markup = NASTY.split('\x1b').next().unwrap();
    lab.write(
        "a.log",
        Load { faulty: Some(1_000), ..Load::default() }
            .text()
            .replace("Pool exhausted", &format!("{markup}\x07")),
    );
    lab.write("good.log", Load::default().text());
    let ran = lab.machine("alone").run("run logs a.log --baseline good.log -o out").ends(0, &[r"\u{7}"]);
    assert!(!ran.stdout.contains('\x07'));
    let line = AS_TEXT.replace(r"\u{1b}[31m", r"\u{7} after");
    check_report(&lab, "out", &["Templates over time", "early end", "Against the baseline", "a.log:", &line]);
}

#[test]
fn a_report_is_the_same_from_each_format_and_its_charts_are_svg_files() {
    let lab = lab();
    nasty_repository(&lab);
    let machine = lab.machine("alone");
    for analysis in ["changes", "commits", "clones"] {
        let pages = ["parquet", "csv", "jsonl"].map(|format| {
            machine.run(&format!("run {analysis} repo -o out --format {format}")).ok();
            machine.run("report out").ok();
            lab.result("out").text("report.html")
        });
        assert!(pages[0] == pages[1] && pages[0] == pages[2], "{analysis}");
        let script = "import base64, re, xml.etree.ElementTree as tree
charts = re.findall('svg.xml;base64,([^\"]*)', open('out/report.html').read())
print({tree.fromstring(base64.b64decode(chart)).tag for chart in charts})";
        crate::python(&lab, script)
            .inspect(|tags| assert_eq!(tags.trim(), "{'{http://www.w3.org/2000/svg}svg'}"));
    }
}

#[test]
fn a_report_replaces_only_a_report_and_says_what_it_lacks() {
    let (lab, machine, _) = small();
    machine.run("report repo").ends(1, &["is no result folder"]);
    machine.run("run changes repo -o out --format codedistillery").ok();
    machine.run("report out").ok();
    lab.write("out/report.html", "mine");
    machine.run("report out").ends(1, &["is no report of Gleaner's"]);
    machine.run("run changes repo -o out").ends(1, &["is occupied"]);
    machine.run("report out -o elsewhere.html").ok();
    assert_eq!(lab.result("out").text("report.html"), "mine");

    nasty_repository(&lab);
    std::fs::rename(lab.path("repo/src"), lab.path("plain")).unwrap();
    machine.run("run clones plain -o clones").ok();
    lab.write("plain/B.java", "another\n");
    machine.run("report clones").ok();
    assert!(lab.result("clones").text("report.html").contains("has changed since it was mined"));
}

fn get(address: &str, path: &str, method_and_host: [&str; 2]) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    let [method, host] = method_and_host;
    stream
        .write_all(
            format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes(),
        )
        .unwrap();
    stream.read_to_string(&mut answer).map(|_| answer).unwrap()
}

#[test]
fn the_dashboard_and_the_report_follow_a_job_through_failures_and_a_lost_node() {
    if !can_use(&["chromium"], false) {
        return;
    }
    let lab = lab();
    lab.machine("alone").run("dashboard").ends(1, &["no node is running"]);
    let mut nodes = lab.cluster(&[STORE, OPEN, OPEN, "--workers 1"]);
    let dashboard = nodes[0].spawn("dashboard");
    let url = wait_for("its address", || dashboard.stdout().strip_suffix('\n').map(String::from));
    let (address, secret) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let page = || get(address, &format!("/{secret}"), ["GET", address]);
    assert!(address.starts_with("127.0.0.1:") && page().contains("frame-ancestors 'none'"));
    for (path, request, status) in [
        ("/", ["GET", address], "403"),
        (&format!("/{}/", "0".repeat(32)), ["GET", address], "403"),
        (&format!("/{secret}"), ["GET", "rebound.example"], "403"),
        (&format!("/{secret}"), ["POST", address], "405"),
    ] {
        let answer = get(address, path, request);
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")) && !answer.contains("n0"), "{answer}");
    }

    // Each node waits in a task of its own until the test lets it go on.
    lab.numbers("list", 12);
    let root = lab.path("").display().to_string();
    lab.write("message", NASTY.split('\x1b').next().unwrap());
    lab.write("tool.sh", format!("cd {root}; echo >>started; until [ -e go ]; do sleep 0.02; done; [ $1 != 5 ] || {{ cat message >&2; exit 2; }}"));
    let job = nodes[0].submit("exec list --each line --with tool.sh -- sh tool.sh {}");
    wait_until("both to work", || lab.lines("started").len() >= 2);
    wait_until("the page to say why", || page().contains("runs tasks") && page().contains("--allow-exec"));
    check(
        &lab,
        &format!("{url}?still"),
        &["The cluster, from n0", "only submits and stores", "sits out", "<progress"],
    );
    nodes.remove(2).kill();
    nodes[0].await_members(3);
    nodes[1].await_members(3);
    lab.write("go", "");
    nodes[0].run(&format!("collect {job} -o out")).ends(3, &[]);
    let message = AS_TEXT.split('\\').next().unwrap();
    check(&lab, &format!("{url}?still"), &["Timeline of", "from 1 lost node", "Failures of", message]);
    check_report(
        &lab,
        "out",
        &["Failures by cause", "Run times", "Who did what", "Of 12 tasks", "from 1 lost node", message],
    );
    nodes.remove(0).kill();
    assert!(page().contains("no node is running"));
}

#[test]
fn the_timeline_shows_steals() {
    let lab = lab();
    let nodes = lab.cluster(&[STORE, OPEN, OPEN]);
    lab.numbers("list", 20);
    // The first task to start waits for all others, so its node's share can only be stolen.
    let root = lab.path("").display().to_string();
    lab.write("tool.sh", format!("cd {root}; mkdir -p done; if mkdir first; then until [ $(ls done | wc -l) -ge 19 ]; do sleep 0.02; done; fi; touch done/$1"));
    nodes[0].run("run exec list --each line --with tool.sh -o out -- sh tool.sh {}").ok();
    let spans = lab.result("out").manifest()["timeline"].as_array().unwrap().clone();
    assert_eq!(spans.iter().map(|span| span["tasks"].as_u64().unwrap()).sum::<u64>(), 20);
    assert!(spans.iter().any(|span| span["origin"]["stolen"].is_string()), "{spans:?}");
}
