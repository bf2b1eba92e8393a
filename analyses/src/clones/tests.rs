use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::gapped::common_tokens;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_common_subsequence_is_that_of_the_plain_table(
        a in prop::collection::vec(0..4_u32, 0..200),
        b in prop::collection::vec(0..4_u32, 0..200),
    ) {
        let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
        for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            table[i + 1][j + 1] = if a[i] == b[j] { table[i][j] + 1 } else { table[i][j + 1].max(table[i + 1][j]) };
        }
        prop_assert_eq!(common_tokens(&a, &b), table[a.len()][b.len()]);
    }
}
