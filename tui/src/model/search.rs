use std::ops::Range;

/// Where `needle` first occurs in `text`, whatever the case of either.
pub(crate) fn find(text: &str, needle: &str) -> Option<Range<usize>> {
    let same = |a: char, b: char| match a.is_ascii() && b.is_ascii() {
        true => a.eq_ignore_ascii_case(&b),
        false => a.to_lowercase().eq(b.to_lowercase()),
    };
    text.char_indices().find_map(|(start, _)| {
        let mut rest = text[start..].chars();
        let found = needle.chars().all(|wanted| rest.next().is_some_and(|c| same(c, wanted)));
        found.then(|| start..text.len() - rest.as_str().len())
    })
}

/// Whether each word of `filter` occurs in one of `fields`.
pub(crate) fn contains(fields: &[&str], filter: &str) -> bool {
    filter.split_whitespace().all(|word| fields.iter().any(|field| find(field, word).is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_is_ignored_and_the_range_is_in_bytes_of_the_text() {
        assert_eq!(find("İ ÉCHEC", "échec"), Some(3..9));
        assert_eq!(find("play", "player"), None);
    }

    #[test]
    fn every_word_must_occur_in_some_field() {
        assert!(contains(&["server", "playing"], "PLAY serv"));
        assert!(!contains(&["server", "playing"], "play client"));
        assert!(contains(&[""], ""));
    }
}
