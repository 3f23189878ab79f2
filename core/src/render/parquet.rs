//! A table as Parquet. What is unknown is null.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::contract::{Cell, Column, Row, Table, Unit};

const ROWS_IN_A_GROUP: usize = 100_000;

fn field(column: &Column) -> Result<Arc<Type>> {
    let (physical, logical) = match column.unit {
        Unit::Text | Unit::Prose => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Unit::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MILLIS))),
        Unit::Count | Unit::Ordinal => (Physical::INT64, None),
        _ => (Physical::DOUBLE, None),
    };
    let field = Type::primitive_type_builder(&column.key, physical).with_repetition(Repetition::OPTIONAL);
    field.with_logical_type(logical).build().map(Arc::new)
}

fn write<T: DataType>(out: &mut SerializedColumnWriter, cells: impl Iterator<Item = Option<T::T>>) -> Result<()> {
    let cells: Vec<Option<T::T>> = cells.collect();
    let is_present: Vec<i16> = cells.iter().map(|cell| cell.is_some().into()).collect();
    out.typed::<T>().write_batch(&Vec::from_iter(cells.into_iter().flatten()), Some(&is_present), None).map(drop)
}

/// A table as a Parquet file, with what it is of in its metadata.
pub fn table(table: &Table, about: String) -> Result<Vec<u8>> {
    let schema =
        Type::group_type_builder("schema").with_fields(table.columns.iter().map(field).collect::<Result<_>>()?);
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema.build()?), Default::default())?;
    file.append_key_value_metadata(KeyValue::new("idletally".to_owned(), about));
    for rows in table.rows.chunks(ROWS_IN_A_GROUP) {
        let (mut group, mut columns) = (file.next_row_group()?, table.columns.iter().enumerate());
        while let Some((mut out, (index, column))) = group.next_column()?.zip(columns.next()) {
            let cells = rows.iter().map(|Row { cells, .. }| &cells[index]);
            let text = |cell: &Cell| (*cell != Cell::Missing).then(|| ByteArray::from(cell.raw().into_bytes()));
            match column.unit {
                Unit::Text | Unit::Prose => write::<ByteArrayType>(&mut out, cells.map(text)),
                Unit::Time => write::<Int64Type>(&mut out, cells.map(|cell| Some(cell.number()? as i64 * 1000))),
                Unit::Count | Unit::Ordinal => {
                    write::<Int64Type>(&mut out, cells.map(|cell| Some(cell.number()? as i64)))
                }
                _ => write::<DoubleType>(&mut out, cells.map(Cell::number)),
            }?;
            out.close()?;
        }
        group.close()?;
    }
    file.into_inner()
}
