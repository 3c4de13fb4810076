//! One column's stored values, as what they stand for.

use ferroboost::io::Column;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;

const NANOS_PER_DAY: i128 = 86_400_000_000_000;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// What its physical type says.
    Plain,
    Unsigned,
    /// An integer that counts tenths, hundredths, ..., as this many decimal places have it.
    Decimal(i32),
    /// An integer that counts this many nanoseconds since 1970.
    Time(i128),
    Half,
    /// Bytes that only tell things apart.
    Identifier,
}

impl Meaning {
    /// Fails with what the column holds.
    pub fn of(column: &ColumnDescriptor) -> std::result::Result<Self, &'static str> {
        use ConvertedType as Older;
        Ok(match (column.logical_type_ref(), column.converted_type()) {
            _ if column.max_rep_level() > 0 => return Err("lists or maps"),
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => Self::Time(1),
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Time(_)), _) | (_, Older::TIME_MILLIS | Older::TIME_MICROS) => {
                return Err("times of day");
            }
            (Some(LogicalType::Geometry(_) | LogicalType::Geography(_)), _) => return Err("shapes"),
            (_, Older::INTERVAL) => return Err("intervals"),
            (_, Older::JSON | Older::BSON) => return Err("documents"),
            (_, Older::TIMESTAMP_MICROS) => Self::Time(1_000),
            (_, Older::TIMESTAMP_MILLIS) => Self::Time(1_000_000),
            (_, Older::DATE) => Self::Time(NANOS_PER_DAY),
            (_, Older::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, Older::UINT_8 | Older::UINT_16 | Older::UINT_32 | Older::UINT_64) => Self::Unsigned,
            _ if column.physical_type() == Type::FIXED_LEN_BYTE_ARRAY => Self::Identifier,
            _ => Self::Plain,
        })
    }

    /// The next `rows` values. One that is not null has the definition level `defined`.
    pub fn read(self, reader: &mut ColumnReader, rows: usize, defined: i16) -> Result<Column> {
        let rows = Rows { count: rows, defined };
        Ok(match reader {
            ColumnReader::BoolColumnReader(reader) => Column::Truths(rows.read(reader, |truth| truth)?),
            ColumnReader::Int32ColumnReader(reader) if matches!(self, Self::Unsigned) => {
                Column::Unsigned(rows.read(reader, |bits| bits.cast_unsigned().into())?)
            }
            ColumnReader::Int32ColumnReader(reader) => self.of_integers(rows.read(reader, i64::from)?),
            ColumnReader::Int64ColumnReader(reader) => self.of_integers(rows.read(reader, |integer| integer)?),
            ColumnReader::Int96ColumnReader(reader) => Column::Times(rows.read(reader, |time| {
                // Nanoseconds alone wrap around after the year 2262.
                let (seconds, nanos) = (time.to_seconds(), time.to_nanos());
                i128::from(seconds) * 1_000_000_000
                    + i128::from(nanos.wrapping_sub(seconds.wrapping_mul(1_000_000_000)))
            })?),
            ColumnReader::FloatColumnReader(reader) => numbers(rows.read(reader, f64::from)?, |number| number),
            ColumnReader::DoubleColumnReader(reader) => numbers(rows.read(reader, |it| it)?, |number| number),
            ColumnReader::ByteArrayColumnReader(reader) => self.of_bytes(rows.read(reader, |bytes| bytes)?)?,
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                self.of_bytes(rows.read(reader, ByteArray::from)?)?
            }
        })
    }

    fn of_integers(self, values: Vec<Option<i64>>) -> Column {
        match self {
            Self::Unsigned => Column::Unsigned(values.into_iter().map(|it| it.map(i64::cast_unsigned)).collect()),
            Self::Time(unit) => {
                Column::Times(values.into_iter().map(|it| it.map(|it| i128::from(it) * unit)).collect())
            }
            Self::Decimal(0) => Column::Signed(values),
            Self::Decimal(scale) => numbers(values, |units| decimal(units.into(), scale)),
            _ => Column::Signed(values),
        }
    }

    fn of_bytes(self, values: Vec<Option<ByteArray>>) -> Result<Column> {
        let refusal = |problem: &str| ParquetError::General(problem.into());
        match self {
            Self::Decimal(scale) => {
                let units = values.into_iter().map(|it| it.map(|bytes| big_endian(bytes.data())).transpose());
                let units = units.collect::<Result<Vec<_>>>()?;
                // Whole numbers may be ids, which must stay exact.
                let narrow = units.iter().map(|it| it.map(i64::try_from).transpose().ok()).collect::<Option<_>>();
                Ok(narrow.map_or_else(|| numbers(units, |it| decimal(it, scale)), |narrow| self.of_integers(narrow)))
            }
            Self::Half => Ok(numbers(values, |bytes| {
                bytes.data().try_into().map_or(f64::NAN, |pair| half::f16::from_le_bytes(pair).into())
            })),
            Self::Identifier => text(values, |bytes, joined| {
                joined.push_str("0x");
                joined.extend(bytes.iter().map(|byte| format!("{byte:02x}")));
                Ok(())
            }),
            _ => text(values, |bytes, joined| {
                let text = str::from_utf8(bytes).map_err(|_| refusal("it is not UTF-8 text; drop it with --ignore"))?;
                joined.push_str(text);
                Ok(())
            }),
        }
    }
}

/// Passes over the next `rows` values. If there are fewer, the next read says so.
pub fn skip(reader: &mut ColumnReader, rows: usize) -> Result<()> {
    let skipped = match reader {
        ColumnReader::BoolColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::Int32ColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::Int64ColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::Int96ColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::FloatColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::DoubleColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::ByteArrayColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => reader.skip_records(rows),
    };
    skipped.map(drop)
}

struct Rows {
    count: usize,
    defined: i16,
}

impl Rows {
    fn read<T: DataType, V>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        map: impl Fn(T::T) -> V,
    ) -> Result<Vec<Option<V>>> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.count, Some(&mut levels), None, &mut values)?;
        if rows != self.count {
            return Err(ParquetError::General("it has fewer rows than its row group".into()));
        }
        // A column that can't be null has no levels.
        levels.resize(rows, self.defined);
        let mut values = values.into_iter().map(map);
        Ok(levels.into_iter().map(|level| if level == self.defined { values.next() } else { None }).collect())
    }
}

fn numbers<T>(values: Vec<Option<T>>, number: impl Fn(T) -> f64) -> Column {
    Column::Numbers(values.into_iter().map(|value| value.map_or(f64::NAN, &number)).collect())
}

fn text(values: Vec<Option<ByteArray>>, append: impl Fn(&[u8], &mut String) -> Result<()>) -> Result<Column> {
    let (mut joined, mut ends) = (String::new(), Vec::new());
    for value in values {
        value.map_or(Ok(()), |bytes| append(bytes.data(), &mut joined))?;
        ends.push(joined.len());
    }
    Ok(Column::Text { joined, ends })
}

/// By way of its digits, so that it is rounded once, as it is from CSV.
fn decimal(units: i128, scale: i32) -> f64 {
    format!("{units}e{}", -i64::from(scale)).parse().expect("digits with an exponent are a number")
}

/// An integer in two's complement.
fn big_endian(bytes: &[u8]) -> Result<i128> {
    let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
    let value = bytes.iter().try_fold(sign, |value, &byte| Some(value.checked_mul(256)? + i128::from(byte)));
    value.ok_or_else(|| ParquetError::General("a decimal has more than 38 digits".into()))
}
