//! Godot's Main Run Args, as its Run Instances dialog reads them.

/// What stands before this in the line is a wrapper, and no argument.
const COMMAND: &str = "%command%";

/// Splits at spaces outside quotes. Like Godot, it leaves the quotes in.
pub(super) fn split(line: &str) -> Vec<String> {
    let line = line.split_once(COMMAND).map_or(line, |(_, arguments)| arguments);
    let mut quote = None;
    let mut previous = ' ';
    let is_gap = |letter: char| {
        if matches!(letter, '"' | '\'') && previous != '\\' {
            quote = match quote {
                None => Some(letter),
                open => open.filter(|open| *open != letter),
            };
        }
        previous = letter;
        letter == ' ' && quote.is_none()
    };
    line.split(is_gap).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The engine's arguments of both, and then the game's of both.
pub(super) fn join(first: &[String], second: &[String]) -> Vec<String> {
    let mut engine = Vec::new();
    let mut game = Vec::new();
    for arguments in [first, second] {
        let mark = arguments.iter().position(|word| word == "--" || word == "++");
        let (before, rest) = arguments.split_at(mark.unwrap_or(arguments.len()));
        engine.extend_from_slice(before);
        game.extend_from_slice(if game.is_empty() { rest } else { rest.get(1..).unwrap_or(&[]) });
    }
    [engine, game].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_lists_reach_the_engine_and_the_game() {
        let main = split(r#"prime-run %command%  --verbose ++ --name "Zoe's kite" a\' b"#);
        let joined = join(&main, &split("--headless -- --map=dunes"));
        let game = ["--name", r#""Zoe's kite""#, r"a\'", "b", "--map=dunes"];
        assert_eq!(joined, [&["--verbose", "--headless", "++"][..], &game].concat());
        assert_eq!(join(&split("-- a"), &split("-v")), ["-v", "--", "a"]);
    }
}
