//! The cluster's rules hold for drawn faults, and a seed replays its run.

use gleaner_protocol::{Rule, wave_sizes};
use gleaner_simulator::{Scenario, simulate};

#[test]
fn every_task_is_collected_exactly_once() {
    // The last three once made two nodes pass a failed task to and fro.
    for seed in (0..400).chain([12_079, 31_414, 33_918]) {
        if let Err(fault) = simulate(&Scenario::draw(seed), seed) {
            panic!("{fault}. Replay: cargo run -p gleaner-simulator -- seeds {seed}");
        }
    }
}

#[test]
fn a_seed_replays_its_run() {
    let run = |seed| simulate(&Scenario::draw(7), seed);
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn each_broken_rule_is_caught() {
    for (rule, complaint) in [
        (Rule::DeathLosesResults, "did not"),
        (Rule::CollectOneChain, "collected"),
        (Rule::TombstonesStay, "forgotten job"),
        (Rule::CopyInputsTwice, "copies were not made"),
    ] {
        rule.sabotage();
        let fault = (0..1000).find_map(|seed| simulate(&Scenario::draw(seed), seed).err());
        assert!(fault.as_ref().is_some_and(|fault| fault.contains(complaint)), "{rule:?}: {fault:?}");
    }
}

#[test]
fn waves_keep_ten_machines_busy_while_inputs_are_packed_and_shipped() {
    let mut scenario: Scenario = toml::from_str(include_str!("../../configs/scenarios/corpus.toml")).unwrap();
    scenario.jobs[0].inputs = 120;
    let mut seconds = |waves| {
        scenario.jobs[0].waves = waves;
        let report = simulate(&scenario, 0).unwrap();
        report.job_seconds[0] / (report.needed_seconds / 10.0)
    };
    let (in_waves, at_once) = (seconds(wave_sizes(120)), seconds(Vec::new()));
    assert!(in_waves < 1.15 && at_once > 1.5, "{in_waves} and {at_once} times the ideal");
}
