//! The member or file in which a change is found, and whether that is a test.

use std::rc::Rc;

use super::entries::Entry;
use crate::source::member::Sort;
use crate::syntax::label::Label;
use crate::syntax::language::{Access, Language};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// The qualified name; for a file, its package.
    pub name: Vec<u8>,
    pub label: Label,
    pub is_test: bool,
    /// Public or protected, in either version.
    pub exposed: bool,
    pub is_case: bool,
    /// Of the nearest test suite that it is or is in, the length of the name, with which its own starts.
    pub suite: Option<usize>,
}

impl Site {
    pub fn file(package: &[u8], is_test: bool) -> Rc<Self> {
        Rc::new(Self {
            name: package.into(),
            label: Label::File,
            is_test,
            exposed: false,
            is_case: false,
            suite: None,
        })
    }

    /// The site of a member of `outer`, under its newest name. What has no name is no site of its own.
    pub fn inside(outer: &Rc<Self>, language: &Language, old: Option<Entry>, new: Option<Entry>) -> Rc<Self> {
        let mut versions = new.iter().chain(&old).map(|entry| entry.member);
        let (member, tests) = (versions.clone().next().expect("a member is on some side"), &language.tests);
        let own = match member.sort {
            Sort::Initializer => &[b"{", &member.key[..], b"}"].concat(),
            Sort::Type | Sort::Extension | Sort::Function | Sort::Field => &member.key,
            _ => return outer.clone(),
        };
        let separator = if outer.name.is_empty() || own.is_empty() { "" } else { language.words.separator };
        let marks = || member.details(Label::Annotation).filter(|it| tests.is_test_annotation(&it.text));
        let has_marks = marks().next().is_some();
        let is_for_tests = member.label == Label::Suite
            || has_marks
            || member.sort == Sort::Type && tests.is_test_name(&member.name);
        let is_suite = is_for_tests
            && member.sort == Sort::Type
            && (member.label != Label::Module || tests.module_suites);
        // A condition such as `cfg(test)` marks a helper as well as a case.
        let is_marked = has_marks && marks().any(|mark| !mark.text.starts_with(b"#[cfg"));
        let is_case = member.label == Label::TestCase
            || member.label == Label::Method
                && (is_marked || outer.is_test && tests.is_case_name(&member.name));
        let name = [&outer.name, separator.as_bytes(), own].concat();
        Rc::new(Self {
            suite: is_suite.then_some(name.len()).or(outer.suite),
            name,
            label: member.label,
            is_test: outer.is_test || is_for_tests || is_case,
            exposed: versions.any(|member| member.access >= Access::Protected),
            is_case,
        })
    }
}
