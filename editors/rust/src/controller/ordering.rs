use std::collections::BTreeSet;

use super::contribution::Place;

/// Returns the indices of `places` in the order of attaching, and a line for each problem.
///
/// The sort is stable: the next is always the earliest that waits for nobody.
pub(super) fn sort(places: &[&Place]) -> (Vec<usize>, Vec<String>) {
    let mut problems = Vec::new();
    let mut waits_for = dependencies(places, &mut problems);
    let mut left = BTreeSet::from_iter(0..places.len());
    let mut order = Vec::with_capacity(places.len());
    loop {
        if let Some(&ready) = left.iter().find(|&&index| waits_for[index].is_empty()) {
            left.remove(&ready);
            for others in waits_for.iter_mut() {
                others.retain(|&other| other != ready);
            }
            order.push(ready);
        } else if let Some(cycle) = left.iter().find_map(|&index| cycle_at(index, &waits_for)) {
            let names = Vec::from_iter(cycle.iter().map(|&i| format!("`{}`", places[i].name)));
            problems.push(format!(
                "{} run after each other in a cycle, so they attach in the order they were added",
                names.join(", ")
            ));
            for &member in cycle.iter() {
                waits_for[member].clear();
            }
        } else {
            return (order, problems);
        }
    }
}

fn dependencies(places: &[&Place], problems: &mut Vec<String>) -> Vec<BTreeSet<usize>> {
    let mut waits_for = vec![BTreeSet::new(); places.len()];
    for (index, place) in places.iter().enumerate() {
        for wanted in &place.after {
            let provides =
                |&i: &usize| places[i].name == *wanted || places[i].provides.contains(wanted);
            let providers = Vec::from_iter((0..places.len()).filter(provides));
            if providers.is_empty() {
                let name = &place.name;
                problems.push(format!("`{name}` runs after `{wanted}`, which nothing provides"));
            }
            // One that wraps a service both provides it and runs after it.
            waits_for[index].extend(providers.into_iter().filter(|&provider| provider != index));
        }
    }
    waits_for
}

/// The cycle through `index`, unless it also waits for something outside itself.
fn cycle_at(index: usize, waits_for: &[BTreeSet<usize>]) -> Option<BTreeSet<usize>> {
    let members = reachable(index, waits_for);
    members.iter().all(|&member| reachable(member, waits_for).contains(&index)).then_some(members)
}

fn reachable(from: usize, waits_for: &[BTreeSet<usize>]) -> BTreeSet<usize> {
    let mut seen = BTreeSet::new();
    let mut pending = vec![from];
    while let Some(index) = pending.pop() {
        pending.extend(waits_for[index].iter().filter(|&&next| seen.insert(next)));
    }
    seen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sorts `(name, provides, after)`, the last two as lists of words.
    fn sorted(rows: &[(&str, &str, &str)]) -> (String, Vec<String>) {
        let words = |list: &str| list.split_whitespace().map(str::to_owned).collect();
        let places = Vec::from_iter(rows.iter().map(|&(name, provides, after)| Place {
            name: name.to_owned(),
            provides: words(provides),
            after: words(after),
        }));
        let (order, problems) = sort(&Vec::from_iter(&places));
        (order.into_iter().map(|index| rows[index].0).collect(), problems)
    }

    #[test]
    fn only_what_must_wait_is_moved() {
        let rows = [("a", "", "time"), ("b", "", ""), ("c", "time", ""), ("d", "", "")];
        assert_eq!(sorted(&rows), ("bcad".to_owned(), vec![]));
    }

    #[test]
    fn a_contribution_can_wrap_a_service_that_it_also_provides() {
        assert_eq!(sorted(&[("a", "log", "log"), ("b", "log", "")]), ("ba".to_owned(), vec![]));
    }

    #[test]
    fn a_missing_provider_is_one_line_and_moves_nothing() {
        let (order, problems) = sorted(&[("a", "", "mixer"), ("b", "", "")]);
        assert_eq!(order, "ab");
        assert_eq!(problems, ["`a` runs after `mixer`, which nothing provides"]);
    }

    #[test]
    fn each_cycle_is_one_line_that_names_its_members_alone() {
        let rows =
            [("x", "", "a"), ("a", "", "b"), ("b", "", "a d"), ("c", "", "d"), ("d", "", "c")];
        let (order, problems) = sorted(&rows);
        assert_eq!(order, "cdaxb");
        let members = problems.iter().map(|line| line.split(" run after").next().unwrap());
        assert_eq!(Vec::from_iter(members), ["`c`, `d`", "`a`, `b`"]);
    }
}
