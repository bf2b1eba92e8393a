//! Edits whose change types are known, from the files in `edits/`, and a trial of `changes` on them.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::{Lab, Repository};

/// For each language, the extension of its files and its edits.
pub const LANGUAGES: [(&str, &str); 9] = [
    ("java", include_str!("../edits/java.txt")),
    ("c", include_str!("../edits/c.txt")),
    ("cpp", include_str!("../edits/cpp.txt")),
    ("cs", include_str!("../edits/cs.txt")),
    ("py", include_str!("../edits/py.txt")),
    ("js", include_str!("../edits/js.txt")),
    ("ts", include_str!("../edits/ts.txt")),
    ("go", include_str!("../edits/go.txt")),
    ("rs", include_str!("../edits/rs.txt")),
];

const OPPOSITES: [[&str; 2]; 4] =
    [["INSERT", "DELETE"], ["ADDITIONAL", "REMOVED"], ["ADDING", "REMOVING"], ["INCREASING", "DECREASING"]];

#[derive(Clone)]
pub struct Edit {
    pub extension: String,
    pub versions: [String; 2],
    /// Of the rows that it must give, sorted.
    pub types: Vec<String>,
}

impl Edit {
    pub fn new(extension: &str, versions: [String; 2], types: &str) -> Self {
        let mut types: Vec<_> = types.split(' ').map(String::from).collect();
        types.sort();
        Self { extension: extension.into(), versions, types }
    }

    pub fn reversed(&self) -> Self {
        let opposite = |word| {
            let pair = OPPOSITES.iter().find(|pair| pair.contains(&word));
            pair.map_or(word, |pair| pair[usize::from(pair[0] == word)])
        };
        let types = self.types.iter().map(|name| name.split('_').map(opposite).collect::<Vec<_>>().join("_"));
        let [old, new] = self.versions.clone();
        Self::new(&self.extension, [new, old], &types.collect::<Vec<_>>().join(" "))
    }
}

/// Each edit of a file on its own. The sides of the others are drawn.
pub fn known((extension, text): (&str, &str), random: &mut Xoshiro256PlusPlus) -> Vec<Edit> {
    let spans: Vec<Vec<&str>> = text.split(['«', '»']).map(|span| span.split('¦').collect()).collect();
    let edit = |edited: usize| {
        let sides: Vec<_> = spans.iter().map(|span| random.random_range(0..span.len().min(2))).collect();
        let version = |side| {
            (0..spans.len()).map(|at| spans[at][if at == edited { side } else { sides[at] }]).collect()
        };
        Edit::new(extension, [0, 1].map(version), spans[edited][2])
    };
    (1..spans.len()).step_by(2).map(edit).collect()
}

/// Commits all edits at once, each to a file of its own, and gives the types of each one's rows, sorted.
pub fn mined(lab: &Lab, edits: &[Edit]) -> Vec<Vec<String>> {
    let repository = Repository::new(lab.path("edits"));
    for side in 0..2 {
        for (number, edit) in edits.iter().enumerate() {
            repository.write(&format!("{number}.{}", edit.extension), &edit.versions[side]);
        }
        repository.commit();
    }
    lab.machine("alone").run("run changes edits --rev HEAD~..HEAD -o out --format jsonl").ok();
    let (out, mut found) = (lab.result("out"), vec![Vec::new(); edits.len()]);
    for row in
        out.select("changes", "path change_type").into_iter().chain(out.select("problems", "path kind"))
    {
        let (path, kind) = row.split_once(' ').unwrap();
        found[path.split('.').next().unwrap().parse::<usize>().unwrap()].push(kind.to_owned());
    }
    found.iter_mut().for_each(|types| types.sort());
    found
}
