//! Declarations as C writes them: specifiers, and then declarators that wrap a type around each name.

use super::member::{Member, Sort};
use super::members::Builder;
use crate::syntax::label::Label;
use crate::syntax::language::{Part, Role};
use crate::syntax::tokens::{Span, Text};
use crate::syntax::tree::Node;

impl<'a> Builder<'a> {
    /// Adds the type that `node` defines on the way, and a member for each of its declarators.
    pub fn declarators(&mut self, node: Node<'a>, shared: Member, out: &mut Vec<Member>) {
        let is_alias = shared.label == Label::TypeAlias;
        let defined = node.part(Part::Type).filter(|it| it.part(Part::Body).is_some()).and_then(|child| {
            let Role::Type(label) = child.role else { return None };
            let mut defined = Member { sort: Sort::Type, label, ..shared.sibling(Text::new(), shared.line) };
            self.header(child, &mut defined, out);
            Some((child, defined))
        });
        let mut members = self.declared(node, shared, out);
        members.retain(|member| !member.name.is_empty());
        self.loose_comments(node.end - 1, out);
        if let Some((child, mut defined)) = defined {
            members.iter_mut().for_each(|member| member.details.retain(|detail| detail.label != Label::Doc));
            // `typedef struct tag { … } name;` is one type.
            if is_alias && !members.is_empty() {
                let tag = std::mem::replace(&mut defined.name, members.remove(0).name);
                let tag = child.part(Part::Name).filter(|_| tag != defined.name);
                defined.details.extend(tag.map(|tag| self.detail(Label::Expression, tag.span())));
            } else if let Some(first) = members.first().filter(|_| defined.name.is_empty()) {
                defined.name.clone_from(&first.name);
            }
            self.finish(child, defined, out);
        }
        for member in members {
            self.finish(node, if is_alias { Member { sort: Sort::Type, ..member } } else { member }, out);
        }
    }

    /// A member for each declarator, or one without a name.
    pub fn declared(&mut self, node: Node<'a>, shared: Member, out: &mut Vec<Member>) -> Vec<Member> {
        // The first holds the specifiers, and what follows a declarator belongs to that.
        let (mut members, mut qualifiers, mut at) = (vec![shared], Vec::new(), node.start);
        for child in node.children() {
            let member = members.last_mut().expect("there is a first");
            self.modifiers(std::mem::replace(&mut at, child.end)..child.start, member);
            match (child.part, child.role) {
                (Part::Declarator, _) => {
                    let mut member = members[0].sibling(Text::new(), self.tokens.get(child.start).line);
                    self.declarator(child, &mut member, out);
                    members.push(member);
                }
                (Part::Type, _) => {
                    self.add_type(
                        child.start..child.part(Part::Body).map_or(child.end, |body| body.start),
                        member,
                    );
                }
                (Part::Dimensions, _) => self.add_type(child.span(), member),
                (Part::Value, _) if member.sort == Sort::Field => self.value(child, member, out),
                (Part::Body, _) if member.body.is_some() => {}
                (Part::Body, _) => self.body(node, node.parts(Part::Body), member, out),
                // An old-style function declares the types of its parameters after their list.
                (_, Role::Declaration(_)) => {
                    let blank = Member::new(Sort::Field, Label::Parameter, Text::new(), 0);
                    for typed in self.declared(child, blank, out) {
                        let own = member.parameters.iter_mut().find(|it| it.name == typed.name);
                        own.into_iter().zip([typed]).for_each(|(own, typed)| *own = typed.into());
                    }
                }
                _ if matches!(self.tokens.word(child.start), b"const" | b"volatile") => {
                    qualifiers.push(child.span())
                }
                _ => self.details(child, member),
            }
        }
        self.modifiers(at..node.end, members.last_mut().expect("there is a first"));
        members.drain(..usize::from(members.len() > 1));
        members.iter_mut().for_each(|member| self.qualify(member, &qualifiers));
        members
    }

    /// `const` is a modifier of a plain field, and else part of the type.
    fn qualify(&self, member: &mut Member, qualifiers: &[Span]) {
        let is_field = member.sort == Sort::Field && member.label == Label::Field;
        for qualifier in qualifiers.iter().rev() {
            match member.details.iter_mut().find(|detail| detail.label == Label::Type) {
                Some(detail) if !is_field || detail.text.iter().any(|byte| b"*&".contains(byte)) => {
                    detail.text = [self.tokens.word(qualifier.start), b" ", &detail.text].concat();
                }
                _ => self.modifier(qualifier.clone(), member),
            }
        }
        if member.label == Label::Method && member.sort == Sort::Field {
            member.sort = Sort::Function;
        }
        let is_special =
            member.name.contains(&b'~') || memchr::memmem::find(&member.name, b"operator").is_some();
        let has_classes = !self.language.words.member_access.is_empty();
        if member.sort == Sort::Function && has_classes && !is_special && member.detail(Label::Type).is_none()
        {
            member.label = Label::Constructor;
        }
    }

    fn declarator(&mut self, node: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        match node.role {
            Role::Parts => {}
            Role::Opaque => {
                (member.name, member.line) =
                    (self.tokens.printed(node.span()), self.tokens.get(node.start).line);
                // A conversion has its parentheses in its name.
                if node.span().any(|at| self.tokens.word(at) == b"operator") {
                    (member.sort, member.label) = (Sort::Function, Label::Method);
                }
                return;
            }
            _ => return self.add_type(node.span(), member),
        }
        let unnamed =
            || node.children().find(|child| child.part == Part::None && child.role != Role::Annotation);
        let inner = node.part(Part::Declarator).or_else(unnamed);
        let is_function = node.part(Part::Parameters).is_some()
            && inner.is_some_and(|inner| inner.role == Role::Opaque)
            && matches!(member.label, Label::Field | Label::Method);
        if is_function {
            (member.sort, member.label) = (Sort::Function, Label::Method);
        }
        let mut at = node.start;
        for child in node.children().map(Some).chain([None]) {
            let gap = self.tokens.without(b'=', at..child.map_or(node.end, |child| child.start));
            if is_function {
                self.modifiers(gap, member)
            } else {
                self.add_type(gap, member)
            }
            let Some(child) = child else { break };
            at = child.end;
            match child.part {
                _ if inner.is_some_and(|inner| inner.start == child.start) => {
                    self.declarator(child, member, out)
                }
                Part::Value => self.value(child, member, out),
                _ if !is_function && child.role != Role::Annotation => self.add_type(child.span(), member),
                Part::Parameters => member.parameters = self.parameters(child),
                Part::Type => {
                    member.details.retain(|detail| detail.label != Label::Type);
                    self.add_type(child.span(), member);
                }
                _ => self.details(child, member),
            }
        }
    }
}
