//! `entities` and its `dependencies`.

use gleaner_tests::{Folder, Repository};

use crate::lab;

const BODY: &str =
    "{\n if (a > 0 && b) { first(); }\n else if (b) { for (;;) second(); }\n return a ? 1 : 2;\n}\n";

/// The events of whatever was called `member` at first.
fn life(out: &Folder, member: &str) -> Vec<String> {
    let rows = out.select("entities", "member_id event path member");
    let id = &rows.iter().find(|row| row.ends_with(&format!(" {member}"))).unwrap()[..17];
    rows.iter().filter_map(|row| row.strip_prefix(id)).map(String::from).collect()
}

#[test]
fn a_member_keeps_its_id_through_renames_and_moves() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    let class = |name: &str, members: &str| {
        format!("class {name} {{\n int size;\n void stay() {{ rest(); }}\n{members}}}\n")
    };
    let other = |members: &str| format!("class B {{\n{members}}}\n");
    repository
        .write("A.java", class("A", &format!("int sum(int a) {BODY}")))
        .write("B.java", other(""))
        .commit();
    repository.write("A.java", class("A", &format!("int total(int a) {BODY}"))).commit();
    repository
        .write("A.java", class("A", &format!("int total(int a, int b) {BODY}void sum(int a) {{}}")))
        .commit();
    repository
        .write("A.java", class("A", "void sum(int a) {}"))
        .write("B.java", other(&format!("int total(int a, int b) {BODY}")))
        .commit();
    repository.git("mv A.java C.java");
    repository.write("C.java", class("C", "void sum(int a) {}")).commit();
    repository.git("mv B.java D.java");
    repository.commit();
    repository.git("rm C.java D.java");
    repository.commit();

    lab.machine("alone").run("run entities repo -o out --format jsonl").ok();
    let out = lab.result("out");
    assert_eq!(
        life(&out, "A.sum(int)"),
        [
            "added A.java A.sum(int)",
            "renamed A.java A.total(int)",
            "modified A.java A.total(int,int)",
            "moved B.java B.total(int,int)",
            "removed D.java B.total(int,int)",
        ]
    );
    assert_eq!(life(&out, "A.size"), ["added A.java A.size", "removed C.java C.size"]);
    assert_eq!(
        life(&out, "B"),
        ["added B.java B", "modified B.java B", "moved D.java B", "removed D.java B"]
    );
    assert_eq!(
        out.select("entities", "member kind line lines complexity nesting parameters")[..4],
        [
            "A type 1 9 null null null",
            "A.stay() function 3 1 1 0 0",
            "A.sum(int) function 4 5 6 2 1",
            "A.size field 2 1 null null null",
        ]
    );
}

#[test]
fn dependencies_come_and_go() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    let files = [
        (
            "A.java",
            "import a.«B¦C»; class A «extends B<T>¦implements C» { void f(List<T> all) { «g();¦this.open(); all.add(new a.D<>()); E e = null; e.run().stop();» } }",
        ),
        ("b.py", "«¦from a.b import c»\ndef f(self):\n  «g()¦self.h(os.path.join(Item()))»\n"),
        ("c.c", "«¦#include <a.h>»\nvoid f(struct s *p) { «g();¦if (p->h(1)) return;» }"),
        (
            "d.rs",
            "«¦use a::b; impl T for S {}» fn f() { «g();¦Vec::new::<u8>(); m!(P { x: 1 });let p = Q { x: 1 };» }",
        ),
    ];
    for side in 0..2 {
        for (path, text) in files {
            repository.write(
                path,
                text.split(['«', '»'])
                    .map(|span| span.split('¦').nth(side).unwrap_or(span))
                    .collect::<String>(),
            );
        }
        repository.commit();
    }
    lab.machine("alone").run("run entities repo --rev HEAD~..HEAD -o out --format jsonl").ok();
    let mut found = lab.result("out").select("dependencies", "path member event relation target");
    found.sort();
    assert_eq!(
        found,
        [
            "A.java  added imports a.C",
            "A.java  removed imports a.B",
            "A.java A added implements C",
            "A.java A removed extends B",
            "A.java A.f(List<T>) added calls E.run",
            "A.java A.f(List<T>) added calls List.add",
            "A.java A.f(List<T>) added calls open",
            "A.java A.f(List<T>) added calls stop",
            "A.java A.f(List<T>) added instantiates a.D",
            "A.java A.f(List<T>) removed calls g",
            "b.py  added imports a.b",
            "b.py f() added calls h",
            "b.py f() added calls os.path.join",
            "b.py f() added instantiates Item",
            "b.py f() removed calls g",
            "c.c  added imports a.h",
            "c.c f(struct s*) added calls s.h",
            "c.c f(struct s*) removed calls g",
            "d.rs  added imports a::b",
            "d.rs <S as T> added implements T",
            "d.rs f() added calls Vec::new",
            "d.rs f() added calls m",
            "d.rs f() added instantiates Q",
            "d.rs f() removed calls g",
        ]
    );
}
