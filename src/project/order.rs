//! Checks what the `[[editor]]` tables say of each other: `after` and `connect`.

use playsync_node::supervisor::project::closest;

use super::Instance;
use super::source::Mistake;
use super::value::Value;

/// Replaces the names in each `after` with those of instances, and works out the order of starting.
/// `tables` has each instance's table.
pub(super) fn resolve(instances: &mut [Instance], tables: &[Value<'_>]) -> Result<(), Mistake> {
    let mut awaited = Vec::new();
    for (instance, table) in instances.iter().zip(tables) {
        check_connect(instance, instances, *table)?;
        let mut own = Vec::new();
        for name in &instance.entry.after {
            own.extend(find(name, instances, *table)?);
        }
        let is_absent =
            |other: &&Instance| other.entry.late || other.entry.during_play && is_all_day(instance);
        if let Some(other) = own.iter().map(|&other| &instances[other]).find(is_absent) {
            let problem = format!("`after` names {}, which starts later than this can", other.name);
            let fix = "remove its `late`, or give this `during_play` or `ready.bridge` too";
            return Err(table.mistake(problem, fix));
        }
        awaited.push(own);
    }
    // A chain is shorter than the list, so a longer one goes round in a circle.
    for _ in 0..=instances.len() {
        for (index, earlier) in awaited.iter().enumerate() {
            for &other in earlier {
                let depth = instances[index].depth.max(instances[other].depth + 1);
                if depth >= instances.len() {
                    let problem =
                        format!("{} waits for itself, through `after`", instances[other].name);
                    return Err(tables[index].mistake(problem, "remove one name from the circle"));
                }
                instances[index].depth = depth;
                let awaited = &mut instances[other].entry;
                awaited.ready.port = awaited.ready.port.or(awaited.port);
                instances[other].is_awaited = true;
                instances[other].precedes_a_server |= instances[index].starts_first();
            }
        }
    }
    for (index, earlier) in awaited.into_iter().enumerate() {
        let names = earlier.into_iter().map(|other| instances[other].name.clone());
        instances[index].entry.after = names.collect();
    }
    Ok(())
}

/// Whether it is started by `up` and follows no play, as a program without a bridge does.
fn is_all_day(instance: &Instance) -> bool {
    let entry = &instance.entry;
    !entry.during_play && entry.engine().is_none() && entry.ready.bridge != Some(true)
}

/// The places of the instances that `name` means.
fn find(name: &str, instances: &[Instance], table: Value<'_>) -> Result<Vec<usize>, Mistake> {
    let found: Vec<_> =
        (0..instances.len()).filter(|&index| instances[index].answers_to(name)).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let fix = match closest(name, instances.iter().map(|instance| instance.name.as_str())) {
        Some(known) => format!("did you mean {known}?"),
        None => "name another [[editor]] of this file".to_owned(),
    };
    Err(table.mistake(format!("`after` names {name}, and there is no such editor"), fix))
}

/// A name that the file lacks may be that of a server on another machine.
fn check_connect(instance: &Instance, all: &[Instance], table: Value<'_>) -> Result<(), Mistake> {
    let Some(name) = &instance.entry.connect else { return Ok(()) };
    match all.iter().find(|other| other.answers_to(name)) {
        Some(other) if !other.entry.is_server() => Err(table.mistake(
            format!("`connect` names {name}, which is no server"),
            r#"give that editor role = "server""#,
        )),
        Some(other) if other.name != *name => Err(table.mistake(
            format!("`connect` names {name}, which has several instances"),
            format!("name one of them, such as {}", other.name),
        )),
        _ => Ok(()),
    }
}
