//! Parquet, with settings that give equal bytes for equal batches.

use std::fs::File;
use std::io;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, TimestampMicrosecondArray,
    TimestampMillisecondArray,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::batch::Column;
use super::{Batch, Cell, Table, Type, Writer};

/// A row group is held in memory until it has this many bytes.
const ROW_GROUP_BYTES: usize = 8 << 20;

pub struct Parquet {
    table: &'static Table,
    schema: SchemaRef,
    writer: ArrowWriter<File>,
}

impl Parquet {
    pub fn new(table: &'static Table, file: File) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_created_by("gleaner".into())
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
        let mut fields = Vec::new();
        for &(name, kind) in table.columns {
            let data_type = match kind {
                Type::Name | Type::Text => DataType::Utf8,
                Type::Integer => DataType::Int64,
                Type::Float => DataType::Float64,
                Type::Boolean => DataType::Boolean,
                Type::Instant => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
                Type::Time => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
            };
            // Rows are not sorted by their texts, so the least and greatest would help no reader.
            if data_type == DataType::Utf8 {
                properties = properties
                    .set_column_dictionary_enabled(name.into(), kind == Type::Name)
                    .set_column_statistics_enabled(name.into(), EnabledStatistics::None);
            }
            fields.push(Field::new(name, data_type, true));
        }
        let schema = Arc::new(Schema::new(fields));
        Ok(Self {
            table,
            writer: ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?,
            schema,
        })
    }
}

impl Writer for Parquet {
    fn write(&mut self, batch: &Batch) -> io::Result<()> {
        let columns = batch.columns().iter().zip(self.table.columns);
        let arrays = columns.map(|(column, &(_, kind))| array(column, kind, batch.rows())).collect();
        Ok(self
            .writer
            .write(&RecordBatch::try_new(self.schema.clone(), arrays).map_err(io::Error::other)?)?)
    }

    fn finish(self: Box<Self>) -> io::Result<File> {
        Ok(self.writer.into_inner()?)
    }
}

fn array(column: &Column, kind: Type, rows: usize) -> ArrayRef {
    let numbers = column.runs().flat_map(|(cell, length)| {
        std::iter::repeat_n(if let Cell::Number(number) = cell { Some(number) } else { None }, length)
    });
    match kind {
        Type::Integer => Arc::new(Int64Array::from_iter(numbers)),
        Type::Float => Arc::new(Float64Array::from_iter(numbers.map(|bits| Cell::from(bits).float()))),
        Type::Boolean => Arc::new(BooleanArray::from_iter(numbers.map(|number| Some(number? != 0)))),
        Type::Instant => Arc::new(TimestampMicrosecondArray::from_iter(numbers).with_timezone("UTC")),
        Type::Time => {
            let times =
                TimestampMillisecondArray::from_iter(numbers.map(|seconds| seconds?.checked_mul(1_000)));
            Arc::new(times.with_timezone("UTC"))
        }
        Type::Name | Type::Text => {
            let mut builder = StringBuilder::with_capacity(rows, rows * 64);
            for (cell, length) in column.runs() {
                match cell {
                    Cell::Text(text) => builder.append_value_n(text, length),
                    _ => builder.append_nulls(length),
                }
            }
            Arc::new(builder.finish())
        }
    }
}
