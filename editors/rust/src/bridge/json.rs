//! Writes a game's value as the JSON that the bridges of all languages agree on.
//!
//! `serde_json` alone would turn NaN and the infinities into `null`, refuse a map whose keys are
//! tuples, and follow a cycle until the stack ends.

use std::fmt::Display;

use serde::ser::{self, Serialize};

const DEPTH: usize = 32;
/// Wrappers such as `Some` add no depth to the JSON, but a cycle can consist of them alone.
const CALLS: usize = 4 * DEPTH;
/// A longer array of bytes is written as its length and its hash.
const LISTED_BYTES: usize = 1 << 10;
/// Where a value that is hashed is taken to have no end.
const HASHED_BYTES: usize = 64 << 20;
/// Bevy's names for the colours that are red, green, blue and alpha.
const COLOURS: [&str; 2] = ["Srgba", "LinearRgba"];

/// Why a value has no JSON.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("it is nested more than {DEPTH} deep")]
    TooDeep,
    #[error("it has more than {0} bytes of JSON")]
    TooLong(usize),
    #[error("{0:.200}")]
    Custom(String),
}

type Result<T = ()> = std::result::Result<T, Error>;

/// The JSON of `value`. It gives up as soon as that is longer than `most` bytes.
pub(super) fn to_vec(value: &(impl Serialize + ?Sized), most: usize) -> Result<Vec<u8>> {
    Writer::default().finish(value, most)
}

/// The JSON of `value`, or if that is longer than `most` bytes a string with its hash.
pub(super) fn to_vec_or_hash(value: &(impl Serialize + ?Sized), most: usize) -> Result<Vec<u8>> {
    match to_vec(value, most) {
        Err(Error::TooLong(_)) => {
            let writer = Writer { is_canonical: true, ..Writer::default() };
            let hash = md5::compute(writer.finish(value, HASHED_BYTES)?);
            Ok(format!("\"a large value, md5 {hash:x}\"").into_bytes())
        }
        written => written,
    }
}

/// Appends `text` as a JSON string.
pub(super) fn push_string(json: &mut Vec<u8>, text: &str) {
    // Writing a string to memory cannot fail.
    let _ = serde_json::to_writer(json, text);
}

#[derive(Default)]
struct Writer {
    json: Vec<u8>,
    most: usize,
    depth: usize,
    calls: usize,
    /// Whether equal values must give the same text, as a hash needs.
    is_canonical: bool,
    byte: Byte,
}

/// How an array learns that an element is a `u8`, which serde tells only the serializer.
#[derive(Default)]
enum Byte {
    #[default]
    Unwanted,
    Wanted,
    Found(u8),
}

/// An array or an object that is open.
struct Compound<'a> {
    writer: &'a mut Writer,
    /// Its bracket, and that of an enum's variant around it.
    closing: &'static [u8],
    is_empty: bool,
    /// An array's elements so far, while all are bytes. They have not been written yet.
    bytes: Option<Vec<u8>>,
    /// Where each entry of a map begins, if they are to be sorted.
    entries: Option<Vec<usize>>,
}

impl Writer {
    fn finish(mut self, value: &(impl Serialize + ?Sized), most: usize) -> Result<Vec<u8>> {
        self.most = most;
        self.json.reserve(64);
        self.value(value)?;
        Ok(self.json)
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result {
        if bytes.len() <= LISTED_BYTES {
            return self.plain(bytes);
        }
        self.plain(format!("{} bytes, md5 {:x}", bytes.len(), md5::compute(bytes)))
    }

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result {
        self.calls += 1;
        if self.calls > CALLS {
            return Err(Error::TooDeep);
        }
        value.serialize(&mut *self)?;
        self.calls -= 1;
        self.reserve(0)
    }

    fn reserve(&self, bytes: usize) -> Result {
        if self.json.len() + bytes > self.most { Err(Error::TooLong(self.most)) } else { Ok(()) }
    }

    fn plain(&mut self, value: impl Serialize) -> Result {
        serde_json::to_writer(&mut self.json, &value).map_err(ser::Error::custom)
    }

    /// An `f32` is widened, since its shortest digits can spell a neighbouring integer.
    fn float(&mut self, value: impl Into<f64>) -> Result {
        match value.into() {
            f64::INFINITY => self.plain("Infinity"),
            f64::NEG_INFINITY => self.plain("-Infinity"),
            wide if wide.is_nan() => self.plain("NaN"),
            // Adding zero takes the sign off -0.
            wide if self.is_canonical => self.plain(wide + 0.0),
            wide => self.plain(wide),
        }
    }

    /// Past 64 bits a reader would round a number, and so take two for one.
    fn wide_integer(&mut self, value: impl TryInto<i64> + TryInto<u64> + Display + Copy) -> Result {
        match (TryInto::<i64>::try_into(value), TryInto::<u64>::try_into(value)) {
            (Ok(signed), _) => self.plain(signed),
            (_, Ok(unsigned)) => self.plain(unsigned),
            _ => self.plain(value.to_string()),
        }
    }

    fn open(&mut self, variant: Option<&str>, closing: &'static [u8]) -> Result<Compound<'_>> {
        self.byte = Byte::Unwanted;
        self.depth += closing.len();
        if self.depth > DEPTH {
            return Err(Error::TooDeep);
        }
        if let Some(variant) = variant {
            self.json.push(b'{');
            push_string(&mut self.json, variant);
            self.json.push(b':');
        }
        self.json.push(if closing[0] == b']' { b'[' } else { b'{' });
        Ok(Compound { writer: self, closing, is_empty: true, bytes: None, entries: None })
    }

    fn open_array(&mut self) -> Result<Compound<'_>> {
        Ok(Compound { bytes: Some(Vec::new()), ..self.open(None, b"]")? })
    }
}

impl Compound<'_> {
    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result {
        let Some(bytes) = &mut self.bytes else {
            if !std::mem::take(&mut self.is_empty) {
                self.writer.json.push(b',');
            }
            return self.writer.value(value);
        };
        let start = self.writer.json.len();
        self.writer.byte = Byte::Wanted;
        self.writer.value(value)?;
        if let Byte::Found(byte) = std::mem::take(&mut self.writer.byte) {
            bytes.push(byte);
            return (bytes.len() <= HASHED_BYTES).then_some(()).ok_or(Error::TooLong(HASHED_BYTES));
        }
        let earlier = bytes.iter().flat_map(|byte| format!("{byte},").into_bytes());
        self.writer.json.splice(start..start, earlier);
        self.bytes = None;
        self.is_empty = false;
        Ok(())
    }

    /// A key that is not a string becomes one, of its JSON.
    fn key(&mut self, key: &(impl Serialize + ?Sized)) -> Result {
        let start = self.writer.json.len() + usize::from(!self.is_empty);
        if let Some(entries) = &mut self.entries {
            entries.push(start);
        }
        self.element(key)?;
        let json = &mut self.writer.json;
        if json.get(start) != Some(&b'"') {
            let key = json.split_off(start);
            push_string(json, &String::from_utf8_lossy(&key));
        }
        json.push(b':');
        Ok(())
    }

    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result {
        if self.closing[0] == b']' {
            return self.element(value);
        }
        self.key(name)?;
        self.writer.value(value)
    }

    fn close(self) -> Result {
        self.writer.depth -= self.closing.len();
        if let Some(bytes) = self.bytes {
            // The bracket.
            self.writer.json.pop();
            return self.writer.bytes(&bytes);
        }
        if let Some(starts) = self.entries {
            sort_entries(&mut self.writer.json, &starts);
        }
        self.writer.json.extend_from_slice(self.closing);
        Ok(())
    }
}

/// Sorts the entries at the end of `json`, which begin at `starts` and have commas between them.
fn sort_entries(json: &mut [u8], starts: &[usize]) {
    let Some(&first) = starts.first() else { return };
    let ends = starts[1..].iter().map(|next| next - 1).chain([json.len()]);
    let mut entries = Vec::from_iter(starts.iter().zip(ends).map(|(&from, to)| &json[from..to]));
    entries.sort_unstable();
    let sorted = entries.join(&b',');
    json[first..].copy_from_slice(&sorted);
}

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::Custom(message.to_string())
    }
}

macro_rules! scalars {
    ($write:ident: $($method:ident($type:ty)),*) => {
        $(fn $method(self, value: $type) -> Result {
            self.$write(value)
        })*
    };
}

impl<'a> ser::Serializer for &'a mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    scalars!(plain: serialize_bool(bool), serialize_char(char));
    scalars!(plain: serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64));
    scalars!(plain: serialize_u16(u16), serialize_u32(u32), serialize_u64(u64));
    scalars!(wide_integer: serialize_i128(i128), serialize_u128(u128));
    scalars!(float: serialize_f32(f32), serialize_f64(f64));

    fn serialize_u8(self, value: u8) -> Result {
        if matches!(self.byte, Byte::Wanted) {
            self.byte = Byte::Found(value);
            return Ok(());
        }
        self.plain(value)
    }

    fn serialize_str(self, text: &str) -> Result {
        self.reserve(text.len())?;
        self.plain(text)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.bytes(bytes)
    }

    fn serialize_none(self) -> Result {
        self.plain(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        self.value(value)
    }

    fn serialize_unit(self) -> Result {
        self.plain(())
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        self.plain(())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.plain(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        self.value(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result {
        if name == "Color" && COLOURS.contains(&variant) {
            return self.value(value);
        }
        let mut object = self.open(None, b"}")?;
        object.field(variant, value)?;
        object.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>> {
        self.open_array()
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>> {
        self.open_array()
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Compound<'a>> {
        self.open(None, b"]")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.open(Some(variant), b"]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>> {
        let entries = self.is_canonical.then(Vec::new);
        Ok(Compound { entries, ..self.open(None, b"}")? })
    }

    fn serialize_struct(self, name: &str, fields: usize) -> Result<Compound<'a>> {
        self.open(None, if fields == 4 && COLOURS.contains(&name) { b"]" } else { b"}" })
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.open(Some(variant), b"}}")
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?) => $($write:ident).+),* })*) => {
        $(impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T>(&mut self, $($name: &'static str,)? value: &T) -> Result
            where
                T: Serialize + ?Sized,
            {
                self.$($write).+($($name,)? value)
            })*

            fn end(self) -> Result {
                self.close()
            }
        })*
    };
}

compounds! {
    SerializeSeq { serialize_element() => element }
    SerializeTuple { serialize_element() => element }
    SerializeTupleStruct { serialize_field() => element }
    SerializeTupleVariant { serialize_field() => element }
    SerializeMap { serialize_key() => key, serialize_value() => writer.value }
    SerializeStruct { serialize_field(name) => field }
    SerializeStructVariant { serialize_field(name) => field }
}
