//! Reads the header of a declaration into its [`Member`]: name, modifiers, parents and parameters.

use super::member::{Detail, Member, Parameter, Sort};
use super::members::Builder;
use super::{closures, measures};
use crate::syntax::gap::Kinds;
use crate::syntax::label::Label;
use crate::syntax::language::{Part, Role, among};
use crate::syntax::lexer::Kind;
use crate::syntax::tokens::{Span, Text};
use crate::syntax::tree::Node;

impl<'a> Builder<'a> {
    /// Sorts the children of a declaration, and the words between them, into `member`.
    pub fn header(&mut self, node: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        if node.braces.is_some() && member.sort == Sort::Type {
            self.modifiers(node.start..self.tokens.partners[node.end as usize - 1], member);
            return self.children(node, member, out);
        }
        if node.descendants == 0 {
            return member.rename(self.tokens.printed(node.span()));
        }
        let mut at = node.start;
        for child in node.children() {
            let gap = std::mem::replace(&mut at, child.end)..child.start;
            let is_assigned = !gap.is_empty() && self.tokens.mark(gap.end - 1) == b'=';
            self.modifiers(gap.clone(), member);
            let has_statements =
                matches!(member.sort, Sort::Function | Sort::Initializer) || member.label == Label::Property;
            match (child.part, child.role) {
                (Part::Type, Role::Type(label)) if member.sort == Sort::Type => {
                    member.label = label;
                    self.header(child, member, out);
                }
                (Part::Type, _) => self.add_type(child.span(), member),
                _ if is_assigned || child.part == Part::Value => self.value(child, member, out),
                (Part::Name, _) if member.name.is_empty() => {
                    let destroys = !gap.is_empty() && self.tokens.mark(gap.end - 1) == b'~';
                    member.name = self.tokens.printed(child.start - u32::from(destroys)..child.end);
                }
                (Part::Name | Part::Declarator, _) => {}
                (Part::Owner, _) => self.owner(child, member),
                (Part::Dimensions, _) => self.add_type(child.span(), member),
                (Part::Parameters, _) if member.sort == Sort::Function => {
                    if member.name.is_empty() {
                        // An operator or an indexer; a conversion has only its type.
                        let type_name = member.detail(Label::Type).filter(|_| gap.is_empty());
                        member.name =
                            type_name.map_or_else(|| self.tokens.printed(gap), |it| it.text.clone());
                    }
                    member.parameters = self.parameters(child);
                }
                (Part::Body, _) if has_statements && member.body.is_some() => {}
                (Part::Body, _) if has_statements => {
                    let last = node.parts(Part::Body).last().filter(|_| member.sort == Sort::Field);
                    self.body(last.unwrap_or(node), node.parts(Part::Body), member, out);
                }
                (Part::Body | Part::Parameters, _) => self.children(child, member, out),
                _ => self.details(child, member),
            }
        }
        self.modifiers(at..node.end, member);
    }

    /// A field whose value is a function or a class declares that.
    pub fn value(&mut self, node: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        match node.role {
            Role::Lambda | Role::Type(_) if member.label == Label::Field && member.sort == Sort::Field => {
                let is_function = node.role == Role::Lambda;
                (member.sort, member.label) =
                    if is_function { (Sort::Function, Label::Method) } else { (Sort::Type, Label::Class) };
                member
                    .details
                    .iter_mut()
                    .filter(|it| it.label == Label::Type)
                    .for_each(|it| it.label = Label::Constraint);
                self.header(node, member, out);
            }
            _ if member.label == Label::Field
                && let methods @ [_, ..] = &closures::methods(self.language, node)[..] =>
            {
                let text = closures::print_without(self.tokens, node.span(), methods);
                member.details.push(Detail { text, ..self.detail(Label::Value, node.start..node.start) });
                self.loose_comments(node.start, out);
                self.list(&mut methods.iter().copied(), &mut member.children);
            }
            _ => {
                let is_closed = member.label == Label::Parameter || member.body.is_some();
                let closures = if is_closed { Vec::new() } else { closures::within(self.language, node) };
                let mut value = self.detail(Label::Value, node.start..node.start);
                closures::print_around(self.tokens, node.span(), &closures, &mut value.text);
                member.details.push(value);
                if !closures.is_empty() {
                    self.loose_comments(node.start, out);
                    member.body = Some(self.statements().nested(node.start, &closures));
                }
            }
        }
    }

    /// Of `(s *Stack[T])`, the owner is `Stack`, and the rest is a detail.
    fn owner(&self, node: Node, member: &mut Member) {
        let named = node.children().next().and_then(|receiver| receiver.part(Part::Type));
        let name = named.and_then(|it| it.span().find(|&at| self.tokens.get(at).kind.is_name()));
        member.owner =
            self.tokens.printed(name.map_or(self.tokens.without(b'.', node.span()), |at| at..at + 1));
        member.details.extend(named.map(|_| self.detail(Label::Receiver, node.span())));
    }

    /// The words between a declaration's children. A name there is a macro that was kept from the grammar.
    pub fn modifiers(&self, span: Span, member: &mut Member) {
        for index in self.tokens.outside_brackets(span.clone()) {
            let token = self.tokens.get(index);
            if self.tokens.bytes(token) == b"template"
                && index + 1 < span.end
                && self.tokens.partners[index as usize + 1] < span.end
            {
                // Its list was kept from the grammar.
                let end = self.tokens.partners[index as usize + 1].max(index) + 1;
                member.details.push(self.detail(Label::TypeParameter, index..end));
                return self.modifiers(end..span.end, member);
            } else if self.tokens.lexicon.traits(token.kind).keyword
                || b"!@?*".contains(&token.kind.as_mark())
            {
                self.modifier(index..index + 1, member);
            } else if self.tokens.bytes(token) == b"..." {
                self.add_type(index..index + 1, member);
            } else if token.kind.is_name() {
                let has_arguments = index + 1 < span.end && self.tokens.mark(index + 1) == b'(';
                let end = if has_arguments { self.tokens.after(index + 1) } else { index + 1 };
                member.details.push(self.detail(Label::Annotation, index..end));
            }
        }
    }

    /// Access modifiers add up to one detail, and so do the keywords that say what is declared.
    pub fn modifier(&self, span: Span, member: &mut Member) {
        let (mut detail, words) = (self.detail(Label::Modifier, span), &self.language.words);
        if words.access_of(&detail.text).is_some() {
            detail.label = Label::Access;
        } else if among(words.declaring, &detail.text) {
            detail.label = Label::Keyword;
        }
        match member.details.iter_mut().find(|it| it.label == detail.label && it.label != Label::Modifier) {
            Some(first) => first.text.extend(std::iter::once(b' ').chain(detail.text)),
            None => member.details.push(detail),
        }
    }

    /// Appends to the type of `member`.
    pub fn add_type(&self, span: Span, member: &mut Member) {
        let introduces = |at| matches!(self.tokens.word(at), b":" | b"->");
        let starts_anew = member.detail(Label::Type).is_none();
        let span =
            span.start + u32::from(starts_anew && !span.is_empty() && introduces(span.start))..span.end;
        match member.details.iter_mut().find(|detail| detail.label == Label::Type) {
            _ if span.is_empty() => {}
            Some(Detail { text, .. }) => {
                let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
                let touches = text.last().is_some_and(is_letter)
                    && self.tokens.word(span.start).first().is_some_and(is_letter);
                text.extend(touches.then_some(b' '));
                self.tokens.print(span, text);
            }
            None => member.details.push(self.detail(Label::Type, span)),
        }
    }

    /// Adds a child that is neither name, type, value nor body.
    pub fn details(&self, node: Node, member: &mut Member) {
        self.labelled(Label::Modifier, node, member);
    }

    fn labelled(&self, outer: Label, node: Node, member: &mut Member) {
        let mut label = if let Part::Detail(own) = node.part { own } else { outer };
        match node.role {
            Role::List if label == Label::Modifier && self.tokens.mark(node.start) != b'[' => {
                let mut at = node.start;
                for child in node.children() {
                    self.modifiers(std::mem::replace(&mut at, child.end)..child.start, member);
                    self.labelled(label, child, member);
                }
                self.modifiers(at..node.end, member);
            }
            Role::List => node.children().for_each(|child| self.labelled(label, child, member)),
            Role::Annotation => member.details.push(self.detail(Label::Annotation, node.span())),
            // How a class inherits is no access of its own.
            _ if outer == Label::Superclass && label == Label::Modifier => {}
            _ if matches!(label, Label::Modifier | Label::Access) => self.modifier(node.span(), member),
            _ => {
                let start = node.start + u32::from(self.tokens.word(node.start) == b"extends");
                if label == Label::SuperInterface && self.may_be_superclass(node, member) {
                    label = Label::Superclass;
                }
                member.details.push(self.detail(label, start..node.end));
            }
        }
    }

    /// Where only a convention tells: it is the first parent of a class, and is not called `IName`.
    fn may_be_superclass(&self, parent: Node, member: &Member) -> bool {
        let mut names = parent.span().take_while(|&at| !b"<(".contains(&self.tokens.mark(at)));
        let is_interface =
            |at| matches!(self.tokens.word(at), [b'I', second, ..] if second.is_ascii_uppercase());
        self.language.words.mixed_parents
            && member.label != Label::Interface
            && !member.details.iter().any(|it| matches!(it.label, Label::Superclass | Label::SuperInterface))
            && !names.by_ref().last().is_some_and(is_interface)
    }

    pub fn detail(&self, label: Label, span: Span) -> Detail {
        Detail { label, line: self.tokens.get(span.start).line, text: self.tokens.printed(span) }
    }

    pub fn parameters(&mut self, list: Node<'a>) -> Vec<Parameter> {
        let blank = || Member::new(Sort::Field, Label::Parameter, Text::new(), 0);
        let (mut parameters, mut parts, unused) = (Vec::new(), blank(), &mut Vec::new());
        // An arrow function may have one name in the place of a list.
        for node in list.children().chain((list.role != Role::List).then_some(list)) {
            parts.line = self.tokens.get(node.start).line;
            match (node.role, node.part) {
                (Role::Annotation | Role::List, _) => self.details(node, &mut parts),
                (_, Part::Type) => self.add_type(node.span(), &mut parts),
                (Role::Parts, _) => {
                    for node in std::iter::once(node).chain(node.parts(Part::Declarator)) {
                        self.header(node, &mut parts, unused);
                    }
                }
                (Role::Declaration(_), _) => parts = self.declared(node, parts, unused).swap_remove(0),
                (Role::Receiver, _) => {
                    parts.name = self.tokens.word(node.end - 1).into();
                    self.add_type(node.span(), &mut parts);
                }
                _ => parts.name = self.tokens.printed(node.span()),
            }
            if matches!(node.role, Role::Annotation | Role::List) || node.part == Part::Type {
                continue;
            }
            let first = Parameter::from(std::mem::replace(&mut parts, blank()));
            let others = node.parts(Part::Name).skip(1).map(|name| self.tokens.printed(name.span()));
            let others: Vec<_> = others.map(|name| Parameter { name, ..first.clone() }).collect();
            parameters.push(first);
            parameters.extend(others);
        }
        parameters.retain(|it| !(it.name.is_empty() && it.type_name == self.language.words.void.as_bytes()));
        parameters
    }

    /// Completes the name, key and access of a member that `node` declares.
    pub fn finish(&self, node: Node, mut member: Member, out: &mut Vec<Member>) {
        let words = &self.language.words;
        match member.sort {
            Sort::Function => {
                if among(words.constructors, &member.name) {
                    member.label = Label::Constructor;
                }
                let has_list = node.part(Part::Parameters).is_some() || node.part(Part::Declarator).is_some();
                member.name_function(
                    words,
                    has_list || member.label == Label::Method && !member.name.ends_with(b")"),
                );
                member.outline = Kinds::of(self.tokens, node.span()).hash;
            }
            Sort::Initializer => {
                member.rename(member.detail(Label::Modifier).map_or_default(|it| it.text.clone()));
            }
            Sort::Extension => {
                // `Stack<T>` extends `Stack`, whatever its parameter is called.
                let extended = node.part(Part::Type).map_or(0..0, |it| it.span());
                let named = !extended.is_empty() && self.tokens.get(extended.start).kind == Kind::NAME;
                let arguments = extended.clone().find(|&at| named && self.tokens.mark(at) == b'<');
                member.name = self.tokens.printed(extended.start..arguments.unwrap_or(extended.end));
                member.key = extension_key(&member.name, &member);
            }
            Sort::Package => {}
            _ => member.key.clone_from(&member.name),
        }
        let stated = member.detail(Label::Access).and_then(|access| words.access_of(&access.text));
        member.access =
            stated.or_else(|| (words.access_by_name)(&member.name)).unwrap_or(self.setting.access);
        let is_measured = self.measures
            && matches!(
                member.sort,
                Sort::Type | Sort::Extension | Sort::Function | Sort::Field | Sort::Initializer
            );
        member.measures = is_measured.then(|| measures::of(self.language, self.tokens, node, &member).into());
        out.push(member);
    }
}

/// The key that `extension` has, or would have, as an extension of the type `name`.
pub fn extension_key(name: &[u8], extension: &Member) -> Text {
    match extension.detail(Label::SuperInterface) {
        Some(interface) => [b"<", name, b" as ", &interface.text, b">"].concat(),
        None => name.to_vec(),
    }
}
