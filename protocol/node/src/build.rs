//! Struct literals for the types of `playsync-protocol`.

/// Writes as a literal a struct that is `#[non_exhaustive]`, so that users' programs outlast a new
/// field. What is not given comes from the `..base`, or else from `Default`.
macro_rules! build {
    ($type:ident { $($field:ident $(: $value:expr)?,)* ..$base:expr }) => {{
        // The values are evaluated before the base, as in a struct literal.
        let values = ($($crate::build::build!(@value $field $($value)?),)*);
        let mut built: $type = $base;
        ($(built.$field,)*) = values;
        built
    }};
    ($type:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::build::build!($type { $($field $(: $value)?,)* ..$type::default() })
    };
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
pub(crate) use build;

/// Moves each of these fields of one struct to the field of the same name in another.
macro_rules! move_fields {
    ($from:ident => $to:ident: $($field:ident),+) => { $($to.$field = $from.$field;)+ };
}
pub(crate) use move_fields;
