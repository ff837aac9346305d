use super::*;

fn texts(lines: Vec<Line>) -> Vec<String> {
    lines.into_iter().map(|line| line.text).collect()
}

#[test]
fn the_first_version_is_read_up_to_its_last_whole_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(NEWER), "playsync output 1 7\n1700 a b\n1701 hal").unwrap();
    let expected = vec![Line { time_ms: 1700, text: "a b".to_owned() }];
    assert_eq!(Tail::new(folder.path()).read(), (expected, 7));

    fs::write(folder.path().join(NEWER), "playsync output 2 7\n1700 a b\n").unwrap();
    assert_eq!(Tail::new(folder.path()).read(), (Vec::new(), 0));
}

#[test]
fn a_reader_that_keeps_up_gets_every_line_once_across_rotations() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(folder.path()).unwrap();
    let mut tail = Tail::new(folder.path());
    for round in 0..20 {
        let lines: Vec<_> = (0..300).map(|n| format!("{round} {n:1000}")).collect();
        for chunk in lines.chunks(7) {
            writer.write(chunk);
        }
        let (read, lost) = tail.read();
        assert_eq!((texts(read), lost), (lines, 0));
    }
    assert!(folder.path().join(OLDER).exists());
}

#[test]
fn a_flood_stays_bounded_and_keeps_its_last_lines_and_a_count_of_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(folder.path()).unwrap();
    let lines: Vec<_> = (0..60_000).map(|n| format!("{n:150}")).collect();
    for chunk in lines.chunks(100) {
        writer.write(chunk);
    }

    let sizes =
        fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
    assert!(sizes.sum::<u64>() <= 2 * FILE_BYTES as u64);
    let (read, lost) = Tail::new(folder.path()).read();
    assert_eq!((texts(read).as_slice(), lost), (&lines[50_000..], 50_000));
}

#[test]
fn lines_lose_their_colours_and_ends_but_no_characters() {
    let mut splitter = Splitter::default();
    assert_eq!(splitter.split(b"\x1b[1;31mred\x1b[0m\r\n\n10%\rcaf\xc3"), ["red", "10%"]);
    assert_eq!(splitter.split(b"\xa9 \xff\n"), ["café \u{fffd}"]);

    let long = "xゲ".repeat(2000);
    let pieces = splitter.split(format!("{long}\n").as_bytes());
    assert!(pieces.iter().all(|piece| piece.len() <= limits::TEXT_BYTES));
    assert_eq!(pieces.concat(), long);
}

#[test]
fn what_a_terminal_is_told_is_left_out() {
    let output = "\x1b[?25l\x1b]0;Server\x07\x1b=up\x1b(B \x1b]0;é\x1b\\é\r\n";
    assert_eq!(Splitter::default().split(output.as_bytes()), ["up é"]);
}
