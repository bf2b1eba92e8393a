//! Known edits give exactly their rows, in every language.

use std::collections::BTreeSet;

use gleaner_tests::edits::{Edit, LANGUAGES, known, mined};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::lab;

#[test]
fn every_change_type_is_found_where_it_was_put_and_nothing_else() {
    let (lab, mut random) = (lab(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut edits: Vec<_> = LANGUAGES.into_iter().flat_map(|language| known(language, &mut random)).collect();
    edits.extend(edits.iter().map(Edit::reversed).collect::<Vec<_>>());
    let wrong = edits.iter().zip(mined(&lab, &edits)).filter(|(edit, found)| edit.types != *found);
    let wrong: Vec<_> =
        wrong.map(|(edit, found)| format!("{}: {found:?} for {:?}", edit.extension, edit.types)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let totals = lab.result("out").rows("totals").remove(0);
    let types = totals.as_object().unwrap().keys().filter(|name| name.starts_with(char::is_uppercase));
    assert_eq!(types.collect::<BTreeSet<_>>(), edits.iter().flat_map(|edit| &edit.types).collect());
}

#[test]
fn layout_is_no_change() {
    let (lab, mut random) = (lab(), Xoshiro256PlusPlus::seed_from_u64(2));
    let layouts: [fn(&str) -> String; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace("    ", "\t").replace('\n', " \n\n"),
        |text| text.replace("(", "( ").replace(", ", ","),
        |text| text.replace('\n', "\r").trim_end().into(),
    ];
    let restyle = |language| {
        let Edit { extension, versions: [text, _], .. } = known(language, &mut random).swap_remove(0);
        layouts.map(|layout| Edit::new(&extension, [text.clone(), layout(&text)], ""))
    };
    let edits = LANGUAGES.map(restyle).concat();
    assert_eq!(mined(&lab, &edits), vec![[""; 0]; edits.len()]);
}
