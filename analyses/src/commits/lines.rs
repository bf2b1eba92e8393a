//! Counts the lines that differ between two versions, as `git log --numstat` does.

use imara_diff::sources::byte_lines;
use imara_diff::{Algorithm, Diff, InternedInput, Token};
use memchr::memmem;

use crate::bytes::{common_prefix, common_suffix, is_binary};
use crate::git::{FileChange, ObjectId, Objects, Unreadable};
use crate::syntax::lexer::count_lines;

/// Both versions are held in memory.
const MAX_BYTES: usize = 128 << 20;

/// How far git looks around a frequent line.
const WINDOW: usize = 100;

/// There, a frequent line outweighs so many that the other side lacks.
const FREQUENT_WEIGHT: i32 = 3;

/// The lines added and deleted, unless the file is binary.
pub fn count(objects: &Objects, file: &FileChange) -> Result<Option<[u32; 2]>, Unreadable> {
    if file.is_submodule {
        return Ok(Some([file.new, file.old].map(|id| id.is_some().into())));
    }
    let read =
        |id: Option<ObjectId>| id.map_or(Ok(Default::default()), |id| objects.file_within(id, MAX_BYTES));
    let (new, old) = (read(file.new)?, read(file.old)?);
    Ok((!is_binary(&old) && !is_binary(&new)).then(|| differing(&old, &new)))
}

fn differing(old: &[u8], new: &[u8]) -> [u32; 2] {
    let whole = [old, new];
    let start = memchr::memrchr(b'\n', &old[..common_prefix(old, new)]).map_or(0, |end| end + 1);
    let (old, new) = (&old[start..], &new[start..]);
    let suffix = &old[old.len() - common_suffix(old, new)..];
    let end = memchr::memchr(b'\n', suffix).map_or(0, |end| suffix.len() - end - 1);
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    if old.is_empty() || new.is_empty() {
        return [new, old].map(|text| byte_lines(text).count() as u32);
    }
    let input = InternedInput::new(old, new);
    let (before, after) = (candidates(&input, 0, whole), candidates(&input, 1, whole));
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, input.interner.num_tokens());
    let common = before.len() as u32 - diff.count_removals();
    [input.after.len() as u32 - common, input.before.len() as u32 - common]
}

/// The lines of one side that git would try to match. It gives up on those that the other side lacks, and on a
/// frequent one, such as an empty line, that stands among many of those. What is frequent follows from the whole files.
fn candidates(input: &InternedInput<&[u8]>, side: usize, whole: [&[u8]; 2]) -> Vec<Token> {
    let ([own, other], tokens) =
        ([side, 1 - side].map(|side| [&input.before, &input.after][side]), input.interner.num_tokens());
    let mut is_shared = vec![false; tokens as usize];
    other.iter().for_each(|token| is_shared[token.0 as usize] = true);
    let is_alone = |at: usize| !is_shared[own[at].0 as usize];
    let (mut known, limit) = (vec![None; tokens as usize], std::cell::OnceCell::new());
    let mut is_frequent = |at: usize| {
        *known[own[at].0 as usize].get_or_insert_with(|| {
            // About the square root of the number of lines.
            let limit =
                *limit.get_or_init(|| (2_usize << (count_lines(whole[side]).max(1).ilog2() / 2)).min(1024));
            let (line, text) = (input.interner[own[at]], whole[1 - side]);
            memmem::find_iter(text, line)
                .filter(|&at| at == 0 || text[at - 1] == b'\n')
                .nth(limit - 1)
                .is_some()
        })
    };
    // Searching the file is slow, so first ask what the lines on either side could weigh at best.
    let weigh = |best: &mut i32, at: usize| {
        Some(std::mem::replace(best, (*best + if is_alone(at) { 1 } else { -FREQUENT_WEIGHT }).max(0)))
    };
    let best_after: Vec<i32> = (0..own.len()).rev().scan(0, weigh).collect();
    let best = (0..own.len()).scan(0, weigh).zip(best_after.into_iter().rev());
    let mut is_given_up =
        |at: usize, (before, after): (i32, i32)| {
            if before + after <= 2 * FREQUENT_WEIGHT || !is_frequent(at) {
                return false;
            }
            // How many lines are alone, and how many frequent, before any other comes.
            let mut run =
                |lines: &mut dyn Iterator<Item = usize>| {
                    let lines = lines.take(WINDOW).take_while(|&at| is_alone(at) || is_frequent(at));
                    lines.fold([0, 1], |[alone, frequent], at| {
                        if is_alone(at) { [alone + 1, frequent] } else { [alone, frequent + 1] }
                    })
                };
            let [before, after] = [run(&mut (0..at).rev()), run(&mut (at + 1..own.len()))];
            before[0].min(after[0]) > 0 && FREQUENT_WEIGHT * (before[1] + after[1]) < before[0] + after[0]
        };
    best.enumerate()
        .filter(|&(at, best)| !is_alone(at) && !is_given_up(at, best))
        .map(|(at, _)| own[at])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::differing;

    #[test]
    fn only_whole_lines_are_common() {
        assert_eq!(differing(b"a\nb\nc\n", b"a\nxb\nc\n"), [1, 1]);
        assert_eq!(differing(b"a\nb", b"a\nb\n"), [1, 1]);
        assert_eq!(differing(b"a\n", b"a\na\n"), [1, 0]);
        assert_eq!(differing(b"b\nc\n", b"a\nb\nc\n"), [1, 0]);
        assert_eq!(differing(b"a\nb", b""), [0, 2]);
    }
}
