//! A source file as members, declarations and statement trees, alike in every language.

mod blocks;
pub mod body;
pub mod calls;
mod closures;
pub mod comments;
mod declarators;
pub mod header;
pub mod measures;
pub mod member;
mod members;
pub mod outline;
pub mod piece;
mod preprocessor;
mod statements;
mod trail;
