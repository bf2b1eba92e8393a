use super::{check, check_with, in_full};

#[test]
fn items() {
    check(
        "rs",
        "§",
        &[
            ("«¦struct S { x: u8 }»", "ADDITIONAL_CLASS ADDITIONAL_OBJECT_STATE"),
            ("enum E { A, «B(u8),¦» }", "EXT_ENUM_CONSTANT_DELETE"),
            ("struct S { count: «u32¦u64» }", "ATTRIBUTE_TYPE_CHANGE"),
            ("«¦pub» fn f() {}", "INCREASING_ACCESSIBILITY_CHANGE"),
            ("pub«¦(crate)» fn f() {}", "DECREASING_ACCESSIBILITY_CHANGE"),
            (
                "fn parse(text: &str«¦, strict: bool») «¦-> u8» { run() }",
                "PARAMETER_INSERT RETURN_TYPE_INSERT",
            ),
            ("trait T: Clone «¦+ Send» {}", "PARENT_INTERFACE_INSERT"),
            (
                "struct S; «¦impl Drop for S { fn drop(&mut self) {} }»",
                "PARENT_INTERFACE_INSERT ADDITIONAL_FUNCTIONALITY",
            ),
            ("impl S { fn a() {} «¦} impl S {» fn b() {} }", "UNCLASSIFIED_CHANGE"),
            ("«¦/// Runs.\n» fn f() {}", "DOC_INSERT"),
            ("«¦use std::fmt;» fn f() {}", "EXT_IMPORT_INSERT"),
        ],
    );
}

#[test]
fn statements() {
    check(
        "rs",
        "fn f() { § }",
        &[
            ("let total = sum(«1¦2»); total", "STATEMENT_UPDATE"),
            ("while count «<¦<=» limit { step(); }", "CONDITION_EXPRESSION_CHANGE"),
            ("if let Some(x) = y { go(x); } «¦else { halt(); }»", "ALTERNATIVE_PART_INSERT STATEMENT_INSERT"),
            ("«go();¦loop { go(); }»", "STATEMENT_INSERT STATEMENT_PARENT_CHANGE"),
            ("let file = try!(File::open(«a¦b»));", "STATEMENT_UPDATE"),
        ],
    );
}

#[test]
fn a_member_is_named_by_its_modules_and_type() {
    let edit = "mod m {\nimpl<T> S<T> {\nfn f(&self) {\n«¦go();»\n}}}";
    check_with("rs", edit, in_full, &["STATEMENT_INSERT m::S::f(&self) LOW ->4"]);
}
