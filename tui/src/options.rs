use std::env;

/// How a dashboard looks, and what it may do.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Emit no commands.
    pub read_only: bool,
    /// The node ends with the dashboard, so closing asks first while editors are attached.
    pub hosts_node: bool,
    /// Write nothing but ASCII.
    pub ascii: bool,
    /// Use no colours.
    pub no_color: bool,
    /// The session to show at first, if not the node's current one.
    pub session: Option<String>,
}

impl Options {
    /// The defaults for this terminal, by `NO_COLOR`, `TERM` and the locale.
    pub fn from_env() -> Self {
        Self::from_variables(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        // Windows and many containers set no locale, and their terminals speak UTF-8.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(&variable);
        let utf8 = locale.is_none_or(|name| name.to_lowercase().replace('-', "").contains("utf8"));
        let few_glyphs =
            variable("TERM").is_some_and(|term| term == "linux" || term.starts_with("vt"));
        let no_color = variable("NO_COLOR").is_some();
        Self { ascii: !utf8 || few_glyphs, no_color, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(variables: &[(&str, &str)]) -> Options {
        Options::from_variables(|name| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
        })
    }

    #[test]
    fn ascii_is_chosen_where_the_terminal_says_it_lacks_unicode() {
        assert!(!options(&[]).ascii);
        assert!(!options(&[("LANG", "de_DE.utf8")]).ascii);
        assert!(options(&[("LC_ALL", "C"), ("LANG", "en_US.UTF-8")]).ascii);
        assert!(options(&[("TERM", "vt100"), ("LANG", "en_US.UTF-8")]).ascii);
    }

    #[test]
    fn no_color_is_obeyed() {
        assert!(options(&[("NO_COLOR", "1")]).no_color);
        assert!(!options(&[]).no_color);
    }
}
