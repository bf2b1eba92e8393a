//! Parquet, with settings that give equal bytes for equal batches.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int64Array, RecordBatch, StringArray,
    TimestampMicrosecondArray, TimestampMillisecondArray, UInt32Array,
};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::{Cell, Slice, Table, Type, Writer};

/// A row group is held in memory until it has this many bytes.
const ROW_GROUP_BYTES: usize = 8 << 20;

/// So many batches may wait to be encoded.
const WAITING_BATCHES: usize = 8;

/// It encodes on a thread of its own, which halves what the collector does in series.
pub struct Parquet {
    table: &'static Table,
    encoder: Option<Encoder>,
}

type Encoder = (SyncSender<RecordBatch>, JoinHandle<io::Result<File>>);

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
                Type::Integer | Type::Serial => DataType::Int64,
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
            if matches!(kind, Type::Serial | Type::Instant) {
                properties = properties
                    .set_column_dictionary_enabled(name.into(), false)
                    .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
            }
            fields.push(Field::new(name, data_type, true));
        }
        let mut writer = ArrowWriter::try_new(file, Arc::new(Schema::new(fields)), Some(properties.build()))?;
        let (sender, batches) = sync_channel(WAITING_BATCHES);
        let thread = std::thread::Builder::new().spawn(move || {
            batches.iter().try_for_each(|batch| writer.write(&batch))?;
            Ok(writer.into_inner()?)
        });
        Ok(Self { table, encoder: Some((sender, thread?)) })
    }

    fn close(&mut self) -> io::Result<File> {
        let (sender, thread) = self.encoder.take().ok_or(io::ErrorKind::BrokenPipe)?;
        drop(sender);
        thread.join().expect("a panic ends the process")
    }
}

impl Writer for Parquet {
    fn write(&mut self, slices: &[Slice]) -> io::Result<()> {
        let arrays = slices
            .iter()
            .zip(self.table.columns)
            .map(|(slice, &(name, kind))| (name, array(slice, kind), true));
        let batch = RecordBatch::try_from_iter_with_nullable(arrays).map_err(io::Error::other)?;
        match &self.encoder {
            Some((sender, _)) if sender.send(batch).is_ok() => Ok(()),
            _ => self.close().map(drop),
        }
    }

    fn finish(mut self: Box<Self>) -> io::Result<File> {
        self.close()
    }
}

fn array(slice: &Slice, kind: Type) -> ArrayRef {
    let numbers = || match slice.cells.contains(&Cell::Null) {
        true => Int64Array::from_iter(slice.rows().map(Cell::number)),
        false => Int64Array::from_iter_values(slice.rows().map(|cell| cell.number().unwrap_or_default())),
    };
    match kind {
        Type::Integer | Type::Serial => Arc::new(numbers()),
        Type::Float => Arc::new(Float64Array::from_iter(slice.rows().map(Cell::float))),
        Type::Boolean => {
            Arc::new(BooleanArray::from_iter(slice.rows().map(|cell| Some(cell.number()? != 0))))
        }
        Type::Instant => {
            let times: TimestampMicrosecondArray = numbers().reinterpret_cast();
            Arc::new(times.with_timezone("UTC"))
        }
        Type::Time => {
            let times: TimestampMillisecondArray = numbers().unary_opt(|seconds| seconds.checked_mul(1_000));
            Arc::new(times.with_timezone("UTC"))
        }
        Type::Name | Type::Text => {
            let texts = StringArray::from_iter(slice.cells.iter().map(|cell| cell.text()));
            Arc::new(DictionaryArray::new(UInt32Array::from(slice.picks.clone()), Arc::new(texts)))
        }
    }
}
