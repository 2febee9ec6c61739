//! What must be true of any check on any value.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::model::exercise::Template;

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        "[ab01]{0,3}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("a|b|items", inner, 0..3)
                .prop_map(|fields| fields.into_iter().collect()),
        ]
    })
}

fn path() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["none", ".", ".a", ".a.b", ".items", ".items[*].a", "..b"][..])
}

fn matcher() -> impl Strategy<Value = Matcher> {
    prop_oneof![
        value().prop_map(Matcher::Equals),
        any::<bool>().prop_map(Matcher::Present),
        "[ab01]{0,2}".prop_map(|part| Matcher::Contains(Template(part))),
        "[ab01]{0,2}".prop_map(|part| Matcher::Lacks(Template(part))),
        r"\^?[ab01]{0,2}\$?".prop_map(|pattern| Matcher::Matches(pattern.parse().unwrap())),
        (0..3_usize).prop_map(Matcher::Count),
        prop::collection::vec(value(), 0..3).prop_map(Matcher::Set),
    ]
}

fn troubled(value: Value) -> [Reading; 4] {
    let why = String::new;
    [
        Reading::Missing(why()),
        Reading::Doubtful(value.clone(), why()),
        Reading::Cut(value, why()),
        Reading::Unmeasured(why()),
    ]
}

fn passed(test: &Test, reading: &Reading) -> Option<bool> {
    measure(test, reading.clone(), &Values::new()).ok()?.passed
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_check_and_its_negation_never_both_hold(value in value(), path in path(), part in "[ab01]{0,2}", count in 0..3_usize) {
        let test = |matcher| Test { path: path.parse().ok(), matcher: Some(matcher) };
        let opposites = [
            (Matcher::Present(true), Matcher::Present(false)),
            (Matcher::Contains(Template(part.clone())), Matcher::Lacks(Template(part.clone()))),
            (Matcher::Count(count), Matcher::Count(count + 1)),
            (Matcher::Present(false), Matcher::Count(count + 1)),
            (Matcher::Equals(json!(part)), Matcher::Equals(json!(part + "x"))),
        ];
        for (one, other) in opposites.map(|(one, other)| (test(one), test(other))) {
            for reading in troubled(value.clone()).iter().chain([&Reading::Whole(value.clone())]) {
                prop_assert_ne!([passed(&one, reading), passed(&other, reading)], [Some(true); 2], "{:?} on {:?}", one, reading);
            }
        }
    }

    #[test]
    fn nothing_holds_on_what_was_not_measured(path in path(), matcher in matcher()) {
        let test = Test { path: path.parse().ok(), matcher: Some(matcher) };
        prop_assert_eq!(passed(&test, &Reading::Unmeasured(String::new())), None);
        for nothing in [Value::Null, json!("")] {
            for reading in &troubled(nothing)[usize::from(["none", "."].contains(&path))..] {
                prop_assert_ne!(passed(&test, reading), Some(true), "{:?}", reading);
            }
        }
    }

    #[test]
    fn a_verdict_on_cut_output_is_the_verdict_on_all_of_it(start in "[ab01]{0,4}", rest in "[ab01]{0,4}", matcher in matcher()) {
        let test = Test { path: None, matcher: Some(matcher) };
        if let Some(early) = passed(&test, &Reading::Cut(json!(start), String::new())) {
            prop_assert_eq!(passed(&test, &Reading::Whole(json!(start + &rest))), Some(early));
        }
    }
}
