//! A repository that the real `cvs` makes.

use std::process::Command;

use crate::{can_use, lab};

/// A vendor import with a keyword and a binary file, a branch, and a file that goes to the Attic.
const SCRIPT: &str = r#"
export CVSROOT="$PWD/root"
cvs -Q init
mkdir source && cd source
printf '// $Id$\nint f(void) { return g(1); }\n' > a.c && printf 'int old;\n' > 'old one.c' && printf 'a\0\r\n$Id$' > logo.png
cvs -Q import -W "*.png -k 'b'" -m import tool vendor start
cd .. && cvs -Q checkout tool && cd tool
sed -i 's/g(1)/g(2)/' a.c && cvs -Q commit -m 'change KEY-1'
cvs -Q remove -f 'old one.c' && cvs -Q commit -m remove
cvs -Q tag -b side && cvs -Q update -r side
echo 'int side;' >> a.c && cvs -Q commit -m side
"#;

#[test]
fn a_root_or_module_is_an_input_and_a_working_copy_is_not() {
    if !can_use(&["cvs", "cvs-fast-export"], false) {
        return;
    }
    let lab = lab();
    let shell = |script: &str| {
        let output = Command::new("sh").args(["-ec", script]).current_dir(lab.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    shell(SCRIPT);
    let (machine, state) = (lab.machine("alone"), || shell("find root -printf '%p %s %T@\\n' | sort"));
    let before = state();

    machine.run("run commits root/tool -o out --format jsonl").ok();
    assert_eq!(
        lab.result("out").select("commits", "message issue_ids")[..2],
        ["remove\n ", "change KEY-1\n KEY-1"]
    );
    assert_eq!(
        lab.result("out").select("file_changes", "path status added deleted cvs_revision"),
        [
            "a.c modified 1 1 1.2",
            "a.c added 2 0 1.1",
            "logo.png added null null 1.1",
            "old one.c deleted 0 1 null",
            "old one.c added 1 0 1.1",
        ]
    );
    machine.run("run changes root --rev master..side -o out --format jsonl").ok();
    assert!(
        lab.result("out")
            .select("changes", "path member change_type")
            .contains(&"tool/a.c side ADDITIONAL_OBJECT_STATE".into())
    );
    assert_eq!(state(), before);

    // What was converted is kept.
    let without = lab.machine("alone").wrapped("env PATH=/nowhere");
    without.run("run loc root/tool -o out").ok();
    shell("cd tool && echo 'int more;' >> a.c && cvs -Q commit -m more");
    shell("mkdir bin && ln -s \"$(command -v git)\" bin/git");
    let only_git = lab.machine("alone").wrapped(&format!("env PATH={}", lab.path("bin").display()));
    only_git.run("run loc root/tool -o out").ends(1, &["apt install cvs-fast-export"]);
    machine.run("run changes tool -o out").ends(1, &["is a CVS working copy", "/root"]);
}
