use playsync_protocol::text::printable;
use unicode_width::UnicodeWidthStr;

/// The lines of a table, without the columns that are empty in every row.
pub(super) fn lay_out<const N: usize>(
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let used: Vec<_> = (0..N).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
    let all = [titles.map(str::to_owned)].into_iter().chain(rows);
    align(all.map(|row| used.iter().map(|&at| row[at].clone()).collect()).collect())
}

/// The lines of a table whose rows are equally long.
pub(super) fn align(mut rows: Vec<Vec<String>>) -> Vec<String> {
    for cell in rows.iter_mut().flatten() {
        *cell = printable(cell).into_owned();
    }
    let width = |at: usize| rows.iter().map(|row| row[at].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let pad =
            |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - cell.width() + 2);
        row.iter().zip(&widths).map(pad).collect::<String>().trim_end().to_owned()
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
