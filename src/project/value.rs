//! Typed access to TOML values, where every failure shows how to write the value.

use std::ops::RangeInclusive;

use playsync_protocol::text::check_name;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::source::{BACKSLASHES, Mistake};

/// A key that a table may have, and an example of its value.
pub(super) type Key = (&'static str, &'static str);

/// A table whose keys are all known.
pub(super) struct Table<'a> {
    table: &'a DeTable<'a>,
    keys: &'static [Key],
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    key: Key,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Table<'a> {
    pub(super) fn new(table: &'a DeTable<'a>, keys: &'static [Key]) -> Result<Self, Mistake> {
        let names: Vec<&str> = keys.iter().map(|key| key.0).collect();
        let unknown = table.keys().filter(|key| !names.contains(&&**key.get_ref()));
        let first = unknown.min_by_key(|key| key.span().start);
        let Some(key) = first else { return Ok(Self { table, keys }) };
        Err(Mistake::unknown_key(key.span().start, key.get_ref(), &names))
    }

    pub(super) fn get(&self, name: &str) -> Option<Value<'a>> {
        let key = *self.keys.iter().find(|key| key.0 == name)?;
        self.table.get(name).map(|value| Value { key, value })
    }

    /// The value of `name` as `read` understands it, if it is given.
    pub(super) fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(Value<'a>) -> Result<T, Mistake>,
    ) -> Result<Option<T>, Mistake> {
        self.get(name).map(read).transpose()
    }
}

impl<'a> Value<'a> {
    pub(super) fn mistake(self, problem: impl ToString, suggestion: impl ToString) -> Mistake {
        Mistake::new(self.value.span().start, problem, suggestion)
    }

    /// The mistake of a value that is not what the key `must` be.
    pub(super) fn must(self, must: impl std::fmt::Display) -> Mistake {
        let (key, example) = self.key;
        let suggestion = match key {
            "editor" => format!("begin each editor with the line {example}"),
            _ => format!("write it like {key} = {example}"),
        };
        self.mistake(format!("`{key}` {must}"), suggestion)
    }

    /// Text, which may span lines.
    pub(super) fn text(self) -> Result<String, Mistake> {
        let text =
            self.value.get_ref().as_str().ok_or_else(|| self.must("needs text in quotes"))?;
        // "C:\temp\new" is valid TOML, for a path with a tab and a line break in it.
        if matches!(text.as_bytes(), [drive, b':', next, ..] if drive.is_ascii_alphabetic() && *next < b' ')
        {
            return Err(self.escaped_path());
        }
        if text.contains('\0') {
            return Err(self.must("cannot hold a NUL character"));
        }
        Ok(text.to_owned())
    }

    /// Text, or a number or boolean that stands for its own spelling.
    pub(super) fn word(self) -> Result<String, Mistake> {
        match self.value.get_ref() {
            DeValue::Integer(number) => Ok(number.to_string()),
            DeValue::Float(number) => Ok(number.to_string()),
            DeValue::Boolean(flag) => Ok(flag.to_string()),
            _ => self.text(),
        }
    }

    pub(super) fn name(self) -> Result<String, Mistake> {
        let name = self.text()?;
        check_name(&name).map_err(|error| self.must(error))?;
        if name.contains(char::is_control) {
            return Err(self.must("cannot hold control characters"));
        }
        Ok(name.trim().to_owned())
    }

    pub(super) fn path(self) -> Result<String, Mistake> {
        match self.text()? {
            path if path.contains(char::is_control) => Err(self.escaped_path()),
            path if path.trim().is_empty() => Err(self.must("must not be empty")),
            // A project file is shared by a team, not all of whom use Windows.
            path => Ok(if cfg!(windows) { path } else { path.replace('\\', "/") }),
        }
    }

    pub(super) fn flag(self) -> Result<bool, Mistake> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must("is true or false, without quotes"))
    }

    pub(super) fn number(self, range: RangeInclusive<u16>) -> Result<u16, Mistake> {
        let integer = self.value.get_ref().as_integer();
        let number = integer.and_then(|n| u16::from_str_radix(n.as_str(), n.radix()).ok());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.must(format!("is a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub(super) fn list(self) -> Result<Vec<Self>, Mistake> {
        let list = self.value.get_ref().as_array().ok_or_else(|| self.must("must be a list"))?;
        Ok(list.iter().map(|value| Self { value, ..self }).collect())
    }

    pub(super) fn table(self, keys: &'static [Key]) -> Result<Table<'a>, Mistake> {
        Table::new(self.any_table()?, keys)
    }

    /// The entries of a table that may have any keys.
    pub(super) fn pairs(self) -> Result<Vec<(&'a str, Self)>, Mistake> {
        let table = self.any_table()?;
        Ok(table.iter().map(|(key, value)| (&**key.get_ref(), Self { value, ..self })).collect())
    }

    fn any_table(self) -> Result<&'a DeTable<'a>, Mistake> {
        self.value.get_ref().as_table().ok_or_else(|| self.must("must be a table"))
    }

    fn escaped_path(self) -> Mistake {
        self.mistake("a backslash in this path was read as an escape, such as \\t", BACKSLASHES)
    }
}
