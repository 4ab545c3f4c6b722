//! History, through the real binary, SQLite and tantivy.

mod finding;
mod passages;
mod replay;
mod resolutions;
mod starters;
mod storage;
