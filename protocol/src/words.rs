/// Defines an enum whose variants are words: the same in JSON and on the screen.
///
/// Write `or Unknown` after its name, or mark the last variant `#[serde(other)]`. Otherwise a word
/// that a later release adds makes a reader reject the whole document. Each enum gets a test of that.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident or Unknown { $($variants:tt)+ }) => {
        words!($(#[$meta])* $name {
            $($variants)+
            /// A word that a later release added.
            #[serde(other)] Unknown = "unknown",
        });
    };
    (
        $(#[$meta:meta])*
        $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// The word, as the local API spells it.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        #[test]
        #[allow(non_snake_case, reason = "the test bears the enum's name")]
        fn $name() {
            let later = serde_json::from_str::<$name>(r#""from a later release""#);
            assert_eq!(later.ok().as_ref(), [$($name::$variant),+].last());
        }
    };
}

pub(crate) use words;
