//! serde's data model, a byte for each type.

macro_rules! tags {
    ($($name:ident = $byte:literal $words:literal,)*) => {
        /// The numbers are part of the file format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Tag {
            $($name = $byte,)*
        }

        impl Tag {
            #[inline]
            pub(super) fn from_byte(byte: u8) -> Option<Self> {
                match byte {
                    $($byte => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub(super) fn in_words(self) -> &'static str {
                match self {
                    $(Self::$name => $words,)*
                }
            }
        }
    };
}

tags! {
    End = 0 "nothing more",
    Bool = 1 "`bool`",
    I8 = 2 "`i8`",
    I16 = 3 "`i16`",
    I32 = 4 "`i32`",
    I64 = 5 "`i64`",
    I128 = 6 "`i128`",
    U8 = 7 "`u8`",
    U16 = 8 "`u16`",
    U32 = 9 "`u32`",
    U64 = 10 "`u64`",
    U128 = 11 "`u128`",
    F32 = 12 "`f32`",
    F64 = 13 "`f64`",
    Char = 14 "`char`",
    Unit = 15 "`()`",
    UnitStruct = 16 "a unit struct",
    Newtype = 17 "a newtype",
    Tuple = 18 "a tuple or an array",
    TupleStruct = 19 "a tuple struct",
    Struct = 20 "a struct",
    Field = 21 "a field",
    Text = 22 "a string",
    Bytes = 23 "bytes",
    None = 24 "an `Option`",
    Some = 25 "an `Option`",
    Sequence = 26 "a sequence",
    Map = 27 "a map",
    Variant = 28 "an enum",
}

impl Tag {
    /// Whether two values of one type can differ here, in their tags or in their length.
    #[inline(always)]
    pub(super) fn varies(self) -> bool {
        self as u8 >= Self::Text as u8
    }

    /// How many names follow the tag.
    pub(super) fn name_count(self) -> usize {
        match self {
            Self::Variant => 2,
            Self::UnitStruct | Self::Newtype | Self::TupleStruct | Self::Struct | Self::Field => 1,
            _ => 0,
        }
    }

    pub(super) fn has_one_child(self) -> bool {
        matches!(self, Self::Newtype | Self::Field | Self::Some | Self::Variant)
    }

    /// Whether any number of children follow, and then an `End`.
    pub(super) fn has_end(self) -> bool {
        matches!(self, Self::Tuple | Self::TupleStruct | Self::Struct | Self::Sequence | Self::Map)
    }
}

/// Calls `$apply!` with serde's three methods, the type and the tag of each kind of number.
macro_rules! for_numbers {
    ($apply:ident) => {
        $apply!(serialize_i8 deserialize_i8 visit_i8 i8 I8);
        $apply!(serialize_i16 deserialize_i16 visit_i16 i16 I16);
        $apply!(serialize_i32 deserialize_i32 visit_i32 i32 I32);
        $apply!(serialize_i64 deserialize_i64 visit_i64 i64 I64);
        $apply!(serialize_i128 deserialize_i128 visit_i128 i128 I128);
        $apply!(serialize_u8 deserialize_u8 visit_u8 u8 U8);
        $apply!(serialize_u16 deserialize_u16 visit_u16 u16 U16);
        $apply!(serialize_u32 deserialize_u32 visit_u32 u32 U32);
        $apply!(serialize_u64 deserialize_u64 visit_u64 u64 U64);
        $apply!(serialize_u128 deserialize_u128 visit_u128 u128 U128);
        $apply!(serialize_f32 deserialize_f32 visit_f32 f32 F32);
        $apply!(serialize_f64 deserialize_f64 visit_f64 f64 F64);
    };
}

pub(super) use for_numbers;
