//! Small operations on bytes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

/// The bytes of a file, which its readers and caches share.
pub type Content = std::rc::Rc<Vec<u8>>;

/// How many bytes at the start of `a` and `b` are equal.
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    // Whole blocks are compared with vector instructions.
    let blocks = a.as_chunks::<32>().0.iter().zip(b.as_chunks::<32>().0);
    let start = 32 * blocks.take_while(|(a, b)| a == b).count();
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes at the end of `a` and `b` are equal.
pub fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.as_rchunks::<32>().1.iter().rev().zip(b.as_rchunks::<32>().1.iter().rev());
    let end = 32 * blocks.take_while(|(a, b)| a == b).count();
    end + a[..a.len() - end]
        .iter()
        .rev()
        .zip(b[..b.len() - end].iter().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

/// Appends `text[range]`, which is mostly under `N` bytes: copying too much of a fixed length is quicker than a call
/// to `memcpy`.
#[inline(always)]
pub fn append<const N: usize>(out: &mut Vec<u8>, text: &[u8], range: Range<usize>) {
    let length = out.len() + range.len();
    match text[range.start..].first_chunk::<N>().filter(|_| range.len() <= N) {
        Some(block) => out.extend_from_slice(block),
        None => out.extend_from_slice(&text[range]),
    }
    out.truncate(length);
}

/// By git's rule.
pub fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8_000)]).is_some()
}

/// As `String::from_utf8_lossy`, but faster.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// Text with a byte order mark, as UTF-8. Other text is taken as it is, so that Latin-1 loses nothing.
pub fn without_bom(text: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(text) {
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => text[length..].into(),
        Some((encoding, _)) => encoding.decode(text).0.into_owned().into_bytes().into(),
        None => text.into(),
    }
}

/// Hashes alike in every process, so it may decide a result.
pub const HASHER: foldhash::quality::FixedState = foldhash::quality::FixedState::with_seed(0);

/// MessagePack with field names, so that a later version may add fields.
pub fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data can be written to memory")
}

pub fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> crate::Result<T> {
    rmp_serde::from_slice(bytes).map_err(crate::Error::damaged)
}

/// Small, for what only the same engine reads, or has a version of its own.
pub fn pack(value: &impl serde::Serialize) -> Vec<u8> {
    pack_at(value, 1)
}

/// As [`pack`], for what is mostly hashes or packed already.
pub fn pack_dense(value: &impl serde::Serialize) -> Vec<u8> {
    pack_at(value, -1_000)
}

thread_local! {
    // Making one costs more than a small value does.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

fn pack_at(value: &impl serde::Serialize, level: i32) -> Vec<u8> {
    let bytes = rmp_serde::to_vec(value).expect("plain data can be written to memory");
    let packed =
        COMPRESSOR.with_borrow_mut(|it| it.set_compression_level(level).and_then(|()| it.compress(&bytes)));
    packed.expect("compressing in memory cannot fail")
}

/// Refuses what would take more than `limit` bytes once it is decompressed.
pub fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8], limit: usize) -> crate::Result<T> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten().unwrap_or(0) as usize;
    let plain = DECOMPRESSOR.with_borrow_mut(|it| it.decompress(bytes, size.min(limit)));
    decode(&plain.map_err(crate::Error::damaged)?)
}

/// A value that is passed on or stored before it is read.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Packed(pub serde_bytes::ByteBuf);

impl Packed {
    pub fn dense(value: &impl serde::Serialize) -> Self {
        Self(pack_dense(value).into())
    }

    /// Nothing that a task gives is larger than this allows.
    pub fn read<T: serde::de::DeserializeOwned>(&self) -> crate::Result<T> {
        unpack(&self.0, 1 << 30)
    }
}
