use super::{check, check_with, in_full};

const IN_CLASS: &str = "class A { § }";
const IN_METHOD: &str = "class A { void m() { § } }";

#[test]
fn members() {
    check(
        "java",
        IN_CLASS,
        &[
            (
                "«¦class B { int x; void f() { g(); } }»",
                "ADDITIONAL_CLASS ADDITIONAL_OBJECT_STATE ADDITIONAL_FUNCTIONALITY",
            ),
            ("«interface B {}¦»", "REMOVED_CLASS"),
            ("«A() {}¦»", "REMOVED_FUNCTIONALITY"),
            ("int x«, y¦»;", "REMOVED_OBJECT_STATE"),
            ("class «Handler¦Handlers» { int x; }", "CLASS_RENAMING"),
            ("void «getValue¦getValues»() {}", "METHOD_RENAMING"),
            ("private int «count¦counts»;", "ATTRIBUTE_RENAMING"),
            ("private «int¦long» count;", "ATTRIBUTE_TYPE_CHANGE"),
            ("«void a() {} int b;¦int b;\n\nvoid  a( ) { }»", "EXT_MEMBER_ORDERING_CHANGE"),
        ],
    );
}

#[test]
fn modifiers() {
    check(
        "java",
        IN_CLASS,
        &[
            ("«private¦protected» int x;", "INCREASING_ACCESSIBILITY_CHANGE"),
            ("«public¦» void f() {}", "DECREASING_ACCESSIBILITY_CHANGE"),
            ("«final¦» int x;", "ADDING_ATTRIBUTE_MODIFIABILITY"),
            ("«¦final» int x;", "REMOVING_ATTRIBUTE_MODIFIABILITY"),
            ("«final¦» void f() {}", "ADDING_METHOD_OVERRIDABILITY"),
            ("«¦final» void f() {}", "REMOVING_METHOD_OVERRIDABILITY"),
            ("«final¦» class B {}", "ADDING_CLASS_DERIVABILITY"),
            ("«¦final» class B {}", "REMOVING_CLASS_DERIVABILITY"),
            ("«¦static» int x;", "EXT_MODIFIER_INSERT"),
            ("«static final¦final static» int x;", "UNCLASSIFIED_CHANGE"),
        ],
    );
}

#[test]
fn parents() {
    check(
        "java",
        "§ {}",
        &[
            ("class A «¦extends B»", "PARENT_CLASS_INSERT"),
            ("class A «extends B¦»", "PARENT_CLASS_DELETE"),
            ("class A extends «B¦C<D>»", "PARENT_CLASS_CHANGE"),
            ("class A implements B«¦, Runnable»", "PARENT_INTERFACE_INSERT"),
            ("interface A «extends B¦»", "PARENT_INTERFACE_DELETE"),
            ("class A implements Comparable<«A¦B»>", "PARENT_INTERFACE_CHANGE"),
        ],
    );
}

#[test]
fn signatures() {
    check(
        "java",
        "class A { § { run(); } }",
        &[
            ("void process(String a«¦, int b»)", "PARAMETER_INSERT"),
            ("void process(«int b, ¦»String a)", "PARAMETER_DELETE"),
            ("void process(String «value¦other»)", "PARAMETER_RENAMING"),
            ("void process(«int¦long» a)", "PARAMETER_TYPE_CHANGE"),
            ("void process(«int a, long b¦long b, int a»)", "PARAMETER_ORDERING_CHANGE"),
            ("«void¦int» f()", "RETURN_TYPE_INSERT"),
            ("«int¦void» f()", "RETURN_TYPE_DELETE"),
            ("«int¦List<String>» f()", "RETURN_TYPE_CHANGE"),
            ("«int¦int[]» f()", "RETURN_TYPE_CHANGE"),
        ],
    );
}

#[test]
fn statements() {
    check(
        "java",
        IN_METHOD,
        &[
            ("open(); «¦close();»", "STATEMENT_INSERT"),
            ("«while (busy) { spin(); }¦»", "STATEMENT_DELETE STATEMENT_DELETE"),
            ("total = compute(«1¦2»);", "STATEMENT_UPDATE"),
            ("if (count «>¦>=» limit) { stop(); }", "CONDITION_EXPRESSION_CHANGE"),
            ("«open(); x = 1;¦x = 1; open();»", "STATEMENT_ORDERING_CHANGE"),
            ("«open();¦if (ready) { open(); }»", "STATEMENT_INSERT STATEMENT_PARENT_CHANGE"),
            ("if (ready) { go(); } «¦else { halt(); }»", "ALTERNATIVE_PART_INSERT STATEMENT_INSERT"),
            ("if (ready) { go(); } «else { halt(); }¦»", "ALTERNATIVE_PART_DELETE STATEMENT_DELETE"),
            ("if (a) «go();¦{ go( ) ; }»", "UNCLASSIFIED_CHANGE"),
        ],
    );
}

#[test]
fn comments() {
    check(
        "java",
        IN_METHOD,
        &[
            ("«¦/* why */» go();", "COMMENT_INSERT"),
            ("go(); «// the end\n¦»", "COMMENT_DELETE"),
            ("// this is «slow¦fast» for now\n go();", "COMMENT_UPDATE"),
            ("«/* why */ if (a) { go(); }¦if (a) { /* why */ go(); }»", "COMMENT_MOVE"),
        ],
    );
    check(
        "java",
        IN_CLASS,
        &[
            ("«¦/** Runs. */» void f() {}", "DOC_INSERT"),
            ("«/** Counts. */¦» int x;", "DOC_DELETE"),
            ("/** It runs «once¦twice». */ void f() {}", "DOC_UPDATE"),
            ("«¦// Fields\n» int x;", "COMMENT_INSERT"),
        ],
    );
}

#[test]
fn the_faults_of_changedistiller_are_absent() {
    check(
        "java",
        "§",
        &[
            (
                "record P(int x) { int twice() { return switch (x) { case 0 -> 0; default -> «2¦3» * x; }; } }",
                "STATEMENT_UPDATE",
            ),
            ("record P(«int¦long» x«¦, int y») {}", "ATTRIBUTE_TYPE_CHANGE ADDITIONAL_OBJECT_STATE"),
            (
                "sealed interface S permits T {} «¦enum T implements S { ONE }»",
                "ADDITIONAL_CLASS EXT_ENUM_CONSTANT_INSERT",
            ),
            ("@interface N { «¦int size() default 1;» }", "ADDITIONAL_FUNCTIONALITY"),
            ("module m { requires a; «¦exports b;» }", "EXT_TOP_LEVEL_STATEMENT_INSERT"),
            ("«¦import java.util.List;» class A {}", "EXT_IMPORT_INSERT"),
        ],
    );
    check(
        "java",
        IN_CLASS,
        &[
            ("«¦A() {}»", "ADDITIONAL_FUNCTIONALITY"),
            ("«¦@Test» void f() {}", "EXT_ANNOTATION_INSERT"),
            ("void f() «¦throws Error» {}", "EXT_THROWS_INSERT"),
            ("Runnable r = () -> { run(«1¦2»); };", "STATEMENT_UPDATE"),
            ("static { load(«1¦2»); }", "STATEMENT_UPDATE"),
            ("int «foo¦bar»() { open(); work(); return close(); }", "METHOD_RENAMING"),
            (
                "«void aa(String a, String b) { one(); }¦void zz(String c, String d) { x = 2; }»",
                "ADDITIONAL_FUNCTIONALITY REMOVED_FUNCTIONALITY",
            ),
        ],
    );
    check(
        "java",
        IN_METHOD,
        &[
            ("if («a¦b») { go(); }", "CONDITION_EXPRESSION_CHANGE"),
            ("if (ready) { «¦go();» }", "STATEMENT_INSERT"),
            ("«¦synchronized (lock()) {}»", "STATEMENT_INSERT"),
            ("switch (kind) {} «¦go();»", "STATEMENT_INSERT"),
        ],
    );
}

#[test]
fn a_change_has_its_member_significance_and_lines() {
    let edit = "package p;\nclass A {\n«¦\n»class B {\nvoid f(int x, List<T> y) {\ncall(«1¦2»);\n}\n«public int z;¦»\n}}";
    let expected =
        ["STATEMENT_UPDATE p.A.B.f(int,List<T>) LOW 5>6", "REMOVED_OBJECT_STATE p.A.B.z CRUCIAL 7>-"];
    check_with("java", edit, in_full, &expected);
}
