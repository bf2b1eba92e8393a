//! What is particular to each language. `edits` has what is common to all.

use super::{check, check_with, in_full};

#[track_caller]
fn named(extension: &str, edit: &str, expected: &[&str]) {
    let show = |change: &super::Change| in_full(change).rsplitn(3, ' ').last().unwrap().into();
    check_with(extension, edit, show, expected);
}

#[test]
fn c() {
    check(
        "c",
        "§",
        &[
            ("«¦#include <a/b.h>\n»int x;", "EXT_IMPORT_INSERT"),
            ("#define LIMIT «1¦2» /* most */\n", "EXT_INITIALIZER_UPDATE"),
            ("#define MAX(a, b) \\\n (a «>¦>=» b)\n", "STATEMENT_UPDATE"),
            ("# define A «1+2¦1 + \\\n 2»\n", ""),
            ("void f() {\n«¦#ifdef A\n»go();\n«¦#endif\n»}", "EXT_DIRECTIVE_INSERT EXT_DIRECTIVE_INSERT"),
            ("void f() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\ngo(«1¦2»); } }", "STATEMENT_UPDATE"),
            (
                "#if A\nint f() { return 1; }\n#else\nint f() { return x + «1¦2»; }\n#endif",
                "STATEMENT_UPDATE",
            ),
            ("«¦static» int f(void) { go(); }", "DECREASING_ACCESSIBILITY_CHANGE"),
            ("int f(«void¦int a») { go(); }", "PARAMETER_INSERT"),
            ("int f(«¦const» char *a);", "PARAMETER_TYPE_CHANGE"),
            ("char «¦*»f(int);", "RETURN_TYPE_CHANGE"),
            ("int (*handler)(«int¦long»);", "ATTRIBUTE_TYPE_CHANGE"),
            ("struct a { int x : «1¦2», y[«3¦4»]; } one;", "ATTRIBUTE_TYPE_CHANGE ATTRIBUTE_TYPE_CHANGE"),
            ("typedef struct { int x; } «point¦points»;", "CLASS_RENAMING"),
            ("typedef «int¦long» id;", "EXT_TYPE_ALIAS_CHANGE"),
            ("int f(a, b) int a; «int¦char» *b; { go(); }", "PARAMETER_TYPE_CHANGE"),
            ("static int «¦__init» f(void) { go(); }", "EXT_ANNOTATION_INSERT"),
            ("API int CALL f(IN int a) { go(); «¦halt();» }", "STATEMENT_INSERT"),
            ("void f() { each(a, b) { go(); «¦halt();» } }", "STATEMENT_INSERT"),
            ("void f() { LOCK if (a «>¦<» bound) go(); }", "CONDITION_EXPRESSION_CHANGE"),
            ("EXPORT(f);«¦ EXPORT(g);»", "EXT_TOP_LEVEL_STATEMENT_INSERT"),
            ("«¦extern \"C\" {» int f(); «¦}»", "EXT_MODULE_INSERT"),
        ],
    );
    named(
        "c",
        "struct a { int x; «¦int y;» }; int *f(char **b, ...) { «¦go();» }",
        &["ADDITIONAL_OBJECT_STATE a.y", "STATEMENT_INSERT f(char**,)"],
    );
}

#[test]
fn cpp() {
    check(
        "h",
        "§",
        &[
            ("class A { «¦public:» void f(); };", "INCREASING_ACCESSIBILITY_CHANGE"),
            (
                "class A { public: «int x; private:¦private: int x;» int y; };",
                "DECREASING_ACCESSIBILITY_CHANGE",
            ),
            ("class API A «¦: public B» { Q_OBJECT public: A(); };", "PARENT_CLASS_INSERT"),
            (
                "class A { «¦virtual» void f() «¦const»; };",
                "ADDING_METHOD_OVERRIDABILITY EXT_MODIFIER_INSERT",
            ),
            ("class A { int x GUARDED_BY(m); «¦int y GUARDED_BY(m);» } a;", "ADDITIONAL_OBJECT_STATE"),
            (
                "template <class T«¦, int N»> T f(T a = «1¦2»);",
                "EXT_TYPE_PARAMETER_INSERT EXT_INITIALIZER_UPDATE",
            ),
            ("A::A() : first(1)«¦, second(2)» {}", "STATEMENT_INSERT"),
            ("auto f() «¦noexcept» -> «int¦long»;", "EXT_THROWS_INSERT RETURN_TYPE_CHANGE"),
            ("void f() { run([&](int a) { go(); «¦halt();» }); }", "STATEMENT_INSERT"),
            ("void rename(char *old, char *new«¦, int flags»);", "PARAMETER_INSERT"),
            (
                "TEST(A, «Opens¦Closes») { «open¦shut_down»(); }",
                "ADDITIONAL_FUNCTIONALITY REMOVED_FUNCTIONALITY",
            ),
        ],
    );
    named(
        "cpp",
        "namespace n { class A { void f(const B& b) { «¦go();» } }; int A::g() { «¦go();» } }",
        &["STATEMENT_INSERT n::A::f(const B&)", "STATEMENT_INSERT n::A::g()"],
    );
}

#[test]
fn csharp() {
    check(
        "cs",
        "namespace N { class A § }",
        &[
            (": «¦Base,» IOne«¦, ITwo» {}", "PARENT_CLASS_INSERT PARENT_INTERFACE_INSERT"),
            ("{ «¦public int Size { get; set; } = 1;» }", "ADDITIONAL_OBJECT_STATE"),
            ("{ int Size { get { return size + «1¦2»; } } }", "STATEMENT_UPDATE"),
            ("{ int Size => count + «1¦2»; }", "STATEMENT_UPDATE"),
            (
                "{ [A«¦, B(1)»] void F(params «int¦long»[] all) {} }",
                "EXT_ANNOTATION_INSERT PARAMETER_TYPE_CHANGE",
            ),
            ("{ «protected¦private protected» int x; }", "DECREASING_ACCESSIBILITY_CHANGE"),
            ("{ A() «¦: base(1)» {} }", "STATEMENT_INSERT"),
            ("{\n«¦#region Fields\n»int x; }", "EXT_DIRECTIVE_INSERT"),
            ("\n#if A\n: B\n#else\n: C\n#endif\n{ «¦int x;» }", "ADDITIONAL_OBJECT_STATE"),
            ("{ void F() { var b = x is { } y; using (var f = Open(«1¦2»)) Go(); } }", "STATEMENT_UPDATE"),
        ],
    );
    named(
        "cs",
        "using S;\nnamespace N.M;\nclass A { public static A operator +(A a, A b) { «¦Go();» } ~A() { «¦Go();» } }",
        &["STATEMENT_INSERT N.M.A.operator +(A,A)", "STATEMENT_INSERT N.M.A.~A()"],
    );
}

#[test]
fn python() {
    check(
        "py",
        "§\n",
        &[
            ("def f():«  go()¦\n\tgo( )  \\\n»", ""),
            ("def f():\n  if a:\n    go()\n«  ¦    »halt()", "STATEMENT_PARENT_CHANGE"),
            ("def f():\n  «pass¦go()»", "STATEMENT_INSERT"),
            (
                "def f():\n  if a:\n    go()\n«¦  elif b:\n    halt()\n»",
                "ALTERNATIVE_PART_INSERT STATEMENT_INSERT STATEMENT_INSERT",
            ),
            ("def f():\n  '''Runs «once¦twice».'''\n  go()", "DOC_UPDATE"),
            ("class A:\n  «¦'Holds.'»\n  x = 1", "DOC_INSERT"),
            ("def f(a, b=«1¦2», «¦*c,» **d): pass", "EXT_INITIALIZER_UPDATE PARAMETER_INSERT"),
            ("def f():\n  match a:\n    case 1: go()\n    case [b]:\n      halt(«1¦2»)", "STATEMENT_UPDATE"),
            ("def f():\n  def g():\n    go()\n«¦    halt()\n»", "STATEMENT_INSERT"),
            ("if __name__ == '__main__':\n  go()\n«¦  halt()\n»", "STATEMENT_INSERT"),
            ("print 'total', «1¦2»", "EXT_TOP_LEVEL_STATEMENT_UPDATE"),
            ("from a import b«¦, c»", "EXT_IMPORT_UPDATE"),
            ("def «¦_»compute(): go()", "METHOD_RENAMING DECREASING_ACCESSIBILITY_CHANGE"),
            (
                "class A:\n  def f(self): pass\n«  def g(self): pass¦def g(self): pass»",
                "ADDITIONAL_FUNCTIONALITY REMOVED_FUNCTIONALITY",
            ),
        ],
    );
    named(
        "py",
        "class A:\n  class B:\n    @d\n    async def f(self, a):\n      go(«1¦2»)\n  # c\nx = 1",
        &["STATEMENT_UPDATE A.B.f()"],
    );
}

#[test]
fn javascript() {
    check(
        "jsx",
        "§",
        &[
            ("function f() {\n  go()\n  «¦halt()\n»if (a)\n stop()\n}", "STATEMENT_INSERT"),
            ("function f() { go()«;¦» }", "UNCLASSIFIED_CHANGE"),
            ("const f = (a«¦, b») => a", "PARAMETER_INSERT"),
            ("«¦A.prototype.f = function () {}»", "ADDITIONAL_FUNCTIONALITY"),
            ("«¦const fs = require('fs')»", "EXT_IMPORT_INSERT"),
            ("«¦export» function f() {}", "INCREASING_ACCESSIBILITY_CHANGE"),
            ("«var¦let» count = 1", "EXT_MODIFIER_UPDATE"),
            ("module.exports = { f() { go(); «¦halt()» }, g: 1 }", "STATEMENT_INSERT"),
            ("const o = { a: 1, «¦g: () => {},» f(«¦x») {} }", "ADDITIONAL_FUNCTIONALITY PARAMETER_INSERT"),
            ("(function ($) { «¦function f() {}» })(jQuery);", "ADDITIONAL_FUNCTIONALITY"),
            ("(function (f) { f() })(function () { var a; «¦var b» })", "ADDITIONAL_OBJECT_STATE"),
            ("function F() { return <a b='c'>« it's¦\n  it's\n» {d}</a> }", ""),
            ("function F() { return <a on={() => { go(); «¦halt()» }}>b</a> }", "STATEMENT_INSERT"),
            ("function f() { return /[{]«a¦b»/.test(`${'}'}`) }", "STATEMENT_UPDATE"),
        ],
    );
    named(
        "js",
        "describe('A', function () {\n it('runs', () => { go(«1¦2») })\n «¦it.skip('halts', f)»\n}, 5)\ngo()",
        &["STATEMENT_UPDATE describe('A').it('runs')", "ADDITIONAL_FUNCTIONALITY describe('A').it('halts')"],
    );
}

#[test]
fn typescript() {
    check(
        "ts",
        "§",
        &[
            ("interface A { x«¦?»: number\n «¦f(): void» }", "EXT_MODIFIER_INSERT ADDITIONAL_FUNCTIONALITY"),
            ("type A = { x: «number¦string» }", "ATTRIBUTE_TYPE_CHANGE"),
            ("export type A = 'a' «¦| 'b'»", "EXT_TYPE_ALIAS_CHANGE"),
            ("class A { «¦public» f() {} }", "EXT_MODIFIER_INSERT"),
            ("class A { «¦protected» f() {} }", "DECREASING_ACCESSIBILITY_CHANGE"),
            ("@D(\n1\n)\nclass A { constructor(«¦@I()» private a: B) {} }", "EXT_ANNOTATION_INSERT"),
            ("namespace N { «¦export const f = <T>(a: T) => <T>a» }", "ADDITIONAL_FUNCTIONALITY"),
        ],
    );
}

#[test]
fn go() {
    check(
        "go",
        "package p\n§\n",
        &[
            ("import (\n\"a\"\n«¦b \"c\"\n»)", "EXT_IMPORT_INSERT"),
            ("const (\nA = iota\n«¦B\n»)", "ADDITIONAL_OBJECT_STATE"),
            ("func f(a«¦, b» int) {}", "PARAMETER_INSERT"),
            ("func (s «¦*»S) f() {}", "EXT_MODIFIER_UPDATE"),
            ("func «c¦C»ompute() {}", "METHOD_RENAMING INCREASING_ACCESSIBILITY_CHANGE"),
            (
                "type S struct {\n«¦Base\n»x int «¦`json:\"x\"`»\n}",
                "PARENT_CLASS_INSERT EXT_ANNOTATION_INSERT",
            ),
            ("type I interface {\n«¦io.Reader\n»F()\n}", "PARENT_INTERFACE_INSERT"),
            ("func f() { if err := open(«1¦2»); err != nil { halt() } }", "CONDITION_EXPRESSION_CHANGE"),
            ("func f() {\nswitch a.(type) {\ncase A:\ngo1()\n«¦default:\n»}\n}", "STATEMENT_INSERT"),
            ("func f() { defer func() { a(); «¦halt()» }() }", "STATEMENT_INSERT"),
            ("var cases = []T{{1, func() { a(); «¦halt()» }}}", "STATEMENT_INSERT"),
            ("func f() {« a() ¦\n\ta()\n»}", ""),
        ],
    );
    named(
        "go",
        "// Doc.\npackage p\nfunc (s *S[T]) F(a ...int) { «¦g()» }",
        &["STATEMENT_INSERT p.S.F(...int)"],
    );
}

#[test]
fn closures_are_opened_only_when_their_statement_stays() {
    check(
        "java",
        "class A { void m() { § } }",
        &[
            ("run(x -> { open(); «¦close();» });", "STATEMENT_INSERT"),
            ("«¦run(x -> { open(); close(); });»", "STATEMENT_INSERT"),
            (
                "run(«1¦2», x -> { if (ready «&&¦||» steady) go(); });",
                "STATEMENT_UPDATE CONDITION_EXPRESSION_CHANGE",
            ),
            ("run(new B() { void f() { total = «1¦2»; } });", "STATEMENT_UPDATE"),
            (
                "run(x -> { «open();¦count = 1; halt(count, 2, 3);» });",
                "STATEMENT_DELETE STATEMENT_INSERT STATEMENT_INSERT",
            ),
        ],
    );
}

#[test]
fn a_syntax_error_costs_only_its_member() {
    let show = |change: &super::Change| {
        format!("{} {}", String::from_utf8_lossy(&change.site.name), change.label.name())
    };
    let java = "class A {\n  void a() {\n    §\n  }\n  void b() {\n    go(«1¦2»);\n  }\n}\n";
    let python = "class A:\n  def a(self):\n    §\n  def b(self):\n    go(«1¦2»)\n";
    let go = "func a() {\n\t§\n}\nfunc b() {\n\trun(«1¦2»)\n}\n";
    for (extension, frame, [a, b]) in
        [("java", java, ["A.a()", "A.b()"]), ("py", python, ["A.a()", "A.b()"]), ("go", go, ["a()", "b()"])]
    {
        for error in [
            "total = «1¦»;",
            "total = sum(1«)¦»;",
            "total = sum(1)«¦)»;",
            "total = sum(\"one«\"¦»);",
            "total = sum(«1¦[1»);",
        ] {
            let expected = [format!("{a} SYNTAX_ERROR"), format!("{b} METHOD_INVOCATION")];
            check_with(extension, &frame.replace('§', error), show, &expected.each_ref().map(String::as_str));
        }
    }
    let edit = "class A {\n  void a(«¦, ») «¦int» {\n  }\n  void b() {\n    go(«1¦2»);\n  }\n}\n";
    check_with("java", edit, show, &["A SYNTAX_ERROR", "A.b() METHOD_INVOCATION"]);
    let edit = "class A {\n  void a() {\n    go();\n  «}¦»\n  void b() {\n    go(«1¦2»);\n  }\n}\n";
    check_with("java", edit, show, &["A.a() SYNTAX_ERROR", "A.b() METHOD_INVOCATION"]);
}
