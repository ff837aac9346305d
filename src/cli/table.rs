use playsync_protocol::text::printable;
use unicode_width::UnicodeWidthStr;

/// The lines of a table, without the columns that are empty in every row.
pub(super) fn lay_out<const N: usize>(
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<String> {
    let mut rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell).into_owned())).collect();
    let used: Vec<_> = (0..N).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
    rows.insert(0, titles.map(str::to_owned));
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let pad = |&at: &usize| row[at].clone() + &" ".repeat(widths[at] - row[at].width() + 2);
        used.iter().map(pad).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_around_wide_characters_and_empty_ones_go() {
        let rows = [["ゲーム", "", "a"], ["x\n", "", "b"]].map(|row| row.map(str::to_owned));
        let lines = lay_out(["NAME", "UNUSED", "N"], rows.into_iter());
        assert_eq!(lines, ["NAME    N", "ゲーム  a", "x       b"]);
    }
}
