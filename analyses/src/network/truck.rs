//! The truck factor, by the method of Avelino, Passos, Hora and Valente (2016). Bots count as nobody.

use super::{Developers, File};

/// The degree of authorship of someone who has done nothing to a file that nobody else has changed.
const BASE: f64 = 3.293;

/// An author has more than this share of the highest degree.
const LEADING: f64 = 0.75;

/// The indices of those who know a file well.
pub fn authors(file: &File, developers: &Developers) -> Vec<usize> {
    let people = || file.commits.iter().filter(|(index, _)| !developers[**index].is_bot);
    let all: u32 = people().map(|(_, commits)| commits).sum();
    let degrees: Vec<_> = people()
        .map(|(&index, &commits)| {
            let created = f64::from(file.creator == Some(index));
            (
                index,
                BASE + 1.098 * created + 0.164 * f64::from(commits)
                    - 0.321 * f64::from(1 + all - commits).ln(),
            )
        })
        .collect();
    let highest = degrees.iter().map(|it| it.1).fold(0.0, f64::max);
    degrees
        .into_iter()
        .filter(|(_, degree)| *degree >= BASE && *degree > LEADING * highest)
        .map(|it| it.0)
        .collect()
}

/// Takes away whoever is the author of most files, until more than half of the files have none.
pub fn key_people(authors: &[Vec<usize>], developers: usize) -> Vec<usize> {
    let mut files = vec![Vec::new(); developers];
    authors
        .iter()
        .enumerate()
        .for_each(|(file, authors)| authors.iter().for_each(|&author| files[author].push(file)));
    let mut order: Vec<_> = (0..developers).collect();
    order.sort_by_key(|&developer| std::cmp::Reverse(files[developer].len()));
    let mut left: Vec<_> = authors.iter().map(Vec::len).collect();
    let mut orphans = left.iter().filter(|count| **count == 0).count();
    let leaves = |developer: &usize| {
        let was_covered = 2 * orphans <= authors.len() && !files[*developer].is_empty();
        for &file in &files[*developer] {
            left[file] -= 1;
            orphans += usize::from(left[file] == 0);
        }
        was_covered
    };
    order.into_iter().take_while(leaves).collect()
}
