//! A source file as members, declarations and statement trees, alike in every language.

pub mod body;
pub mod comments;
pub mod member;
pub mod members;
pub mod outline;
mod statements;
