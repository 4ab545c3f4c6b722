//! Reads the headers and the dynamic segment. Like the loader, this needs no section headers.

use std::ops::Range;
use std::path::PathBuf;

use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable, ProgramHeader, SectionHeader};
use object::{Bytes, Endianness, elf};

use super::Unreadable;

/// Bounds on lists and names, far above real ones, so that a damaged file cannot take long.
const MAX_NEEDED: usize = 1024;
const MAX_VERSIONS: usize = 4096;
const MAX_NAME_BYTES: usize = 32 * 1024;

const BAD_DYNAMIC: Unreadable = Unreadable::Damaged("its dynamic section is invalid");

/// What a file asks of the loader.
#[derive(Default)]
pub struct Dynamic {
    pub is_program: bool,
    pub interpreter: Option<PathBuf>,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// None if there is a `runpath`, which overrides it.
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub skips_default_folders: bool,
    /// It runs code when it is loaded, beyond the one function that the compiler always adds.
    pub has_constructors: bool,
    /// Each version's index and name.
    pub defined_versions: Vec<(u16, String)>,
    pub needed_versions: Vec<NeededVersion>,
}

pub struct NeededVersion {
    pub index: u16,
    pub name: String,
    pub library: String,
    pub is_weak: bool,
}

/// Where the tables lie in the file.
#[derive(Default)]
pub(super) struct Tables {
    pub dynamic_symbols: SymbolTable,
    /// `.symtab`, which is empty in a stripped file.
    pub all_symbols: SymbolTable,
    pub symbol_versions: Range<usize>,
    pub gnu_hash: Option<Range<usize>>,
    pub sysv_hash: Option<Range<usize>>,
    /// Each with whether its entries have addends.
    pub relocations: Vec<(Range<usize>, bool)>,
    pub described_size: u64,
}

#[derive(Default)]
pub(super) struct SymbolTable {
    pub entries: Range<usize>,
    pub count: usize,
    pub names: Range<usize>,
}

#[derive(Default)]
pub(super) struct Layout {
    pub dynamic: Dynamic,
    pub tables: Tables,
}

pub(super) fn name_at(names: &[u8], offset: u64) -> Option<&[u8]> {
    let rest = names.get(usize::try_from(offset).ok()?..)?;
    Some(&rest[..memchr::memchr(0, &rest[..rest.len().min(MAX_NAME_BYTES)])?])
}

impl Layout {
    pub fn read<H: FileHeader<Endian = Endianness>>(
        data: &[u8],
        endian: Endianness,
    ) -> Result<Self, Unreadable> {
        let header =
            H::parse(data).map_err(|_| Unreadable::Damaged("its ELF header is invalid"))?;
        match header.e_type(endian) {
            elf::ET_EXEC | elf::ET_DYN => {}
            elf::ET_REL => {
                return Err(Unreadable::OtherFormat(
                    "an object file, which is not linked yet",
                ));
            }
            elf::ET_CORE => return Err(Unreadable::OtherFormat("a core dump")),
            _ => return Err(Unreadable::Damaged("its ELF type is unknown")),
        }
        let table_end = |start: H::Word, count: u16, size: u16| {
            start
                .into()
                .saturating_add(u64::from(count) * u64::from(size))
        };
        let mut needed_size = table_end(
            header.e_phoff(endian),
            header.e_phnum(endian),
            header.e_phentsize(endian),
        );
        let segments = header.program_headers(endian, data).unwrap_or_default();
        let loaded: Vec<_> = segments
            .iter()
            .filter(|segment| segment.p_type(endian) == elf::PT_LOAD)
            .collect();
        for (start, size) in loaded.iter().map(|segment| segment.file_range(endian)) {
            needed_size = needed_size.max(start.saturating_add(size));
        }
        let described = needed_size.max(table_end(
            header.e_shoff(endian),
            header.e_shnum(endian),
            header.e_shentsize(endian),
        ));
        if needed_size > data.len() as u64 {
            return Err(Unreadable::Truncated {
                size: data.len() as u64,
                described,
            });
        }
        if loaded.is_empty() {
            return Err(Unreadable::Damaged("it has no valid program headers"));
        }

        let mut layout = Self::default();
        for segment in segments {
            if let Ok(Some(path)) = segment.interpreter(endian, data) {
                layout.dynamic.interpreter =
                    Some(String::from_utf8_lossy(path).into_owned().into());
            }
        }
        if let Some(segment) = segments
            .iter()
            .find(|segment| segment.p_type(endian) == elf::PT_DYNAMIC)
        {
            let entries = segment
                .dynamic(endian, data)
                .ok()
                .flatten()
                .ok_or(BAD_DYNAMIC)?;
            let entries = entries
                .iter()
                .map(|entry| (entry.tag(endian), entry.val(endian)));
            let entries = entries
                .take_while(|(tag, _)| *tag != elf::DT_NULL)
                .collect();
            Segment::<H> {
                data,
                endian,
                loaded,
                entries,
            }
            .read_into(&mut layout)
            .ok_or(BAD_DYNAMIC)?;
        }
        // Older linkers do not flag position-independent programs; libc has an interpreter and a name.
        layout.dynamic.is_program |= header.e_type(endian) == elf::ET_EXEC
            || layout.dynamic.interpreter.is_some() && layout.dynamic.soname.is_none();
        layout.tables.all_symbols = all_symbols(header, data, endian).unwrap_or_default();
        layout.tables.described_size = described;
        Ok(layout)
    }
}

fn all_symbols<H: FileHeader<Endian = Endianness>>(
    header: &H,
    data: &[u8],
    endian: Endianness,
) -> Option<SymbolTable> {
    let sections = header.section_headers(endian, data).ok()?;
    let range = |section: &H::SectionHeader| {
        let (start, size) = section.file_range(endian)?;
        let end = start
            .checked_add(size)
            .filter(|&end| end <= data.len() as u64)?;
        Some(start as usize..end as usize)
    };
    let table = sections
        .iter()
        .find(|section| section.sh_type(endian) == elf::SHT_SYMTAB)?;
    let entries = range(table)?;
    Some(SymbolTable {
        count: entries.len() / size_of::<H::Sym>(),
        entries,
        names: range(sections.get(table.sh_link(endian) as usize)?)?,
    })
}

/// The dynamic segment, and the loaded segments that its addresses point into.
struct Segment<'a, H: FileHeader> {
    data: &'a [u8],
    endian: Endianness,
    loaded: Vec<&'a H::ProgramHeader>,
    entries: Vec<(elf::DynamicTag, u64)>,
}

impl<H: FileHeader<Endian = Endianness>> Segment<'_, H> {
    fn read_into(&self, Layout { dynamic, tables }: &mut Layout) -> Option<()> {
        let names = self.sized_table(elf::DT_STRTAB, elf::DT_STRSZ)?;
        let text = |offset| {
            name_at(&self.data[names.clone()], offset)
                .map(|name| String::from_utf8_lossy(name).into_owned())
        };
        // A filter library takes its symbols from the library that it names.
        let needed = self
            .entries
            .iter()
            .filter(|(tag, _)| matches!(*tag, elf::DT_NEEDED | elf::DT_FILTER));
        dynamic.needed = needed
            .take(MAX_NEEDED)
            .map(|(_, offset)| text(*offset))
            .collect::<Option<_>>()?;
        dynamic.soname = self.value(elf::DT_SONAME).and_then(text);
        dynamic.runpath = self.value(elf::DT_RUNPATH).and_then(text);
        dynamic.rpath = self
            .value(elf::DT_RPATH)
            .and_then(text)
            .filter(|_| dynamic.runpath.is_none());
        let flags = elf::DynamicFlags1(self.value(elf::DT_FLAGS_1).unwrap_or(0));
        dynamic.is_program = flags.contains(elf::DF_1_PIE);
        dynamic.skips_default_folders = flags.contains(elf::DF_1_NODEFLIB);
        dynamic.has_constructors =
            self.value(elf::DT_INIT_ARRAYSZ) > Some(size_of::<H::Word>() as u64);
        if let Some(table) = self.table(elf::DT_VERDEF) {
            dynamic.defined_versions = self.defined_versions(table, &text)?;
        }
        if let Some(table) = self.table(elf::DT_VERNEED) {
            dynamic.needed_versions = self.needed_versions(table, &text)?;
        }

        tables.gnu_hash = self.table(elf::DT_GNU_HASH);
        tables.sysv_hash = self.table(elf::DT_HASH);
        tables.symbol_versions = self.table(elf::DT_VERSYM).unwrap_or_default();
        let entries = self.table(elf::DT_SYMTAB)?;
        let count = (self.symbol_count(tables).unwrap_or(0) as usize)
            .min(entries.len() / size_of::<H::Sym>());
        tables.dynamic_symbols = SymbolTable {
            entries,
            count,
            names,
        };
        let calls_have_addends = self.value(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
        for (table, size, has_addends) in [
            (elf::DT_RELA, elf::DT_RELASZ, true),
            (elf::DT_REL, elf::DT_RELSZ, false),
            (elf::DT_JMPREL, elf::DT_PLTRELSZ, calls_have_addends),
        ] {
            tables.relocations.extend(
                self.sized_table(table, size)
                    .map(|table| (table, has_addends)),
            );
        }
        Some(())
    }

    fn value(&self, wanted: elf::DynamicTag) -> Option<u64> {
        self.entries
            .iter()
            .rfind(|(tag, _)| *tag == wanted)
            .map(|(_, value)| *value)
    }

    /// From the address in an entry to the end of its segment.
    fn table(&self, tag: elf::DynamicTag) -> Option<Range<usize>> {
        let address = self.value(tag)?;
        self.loaded.iter().find_map(|segment| {
            let (start, size) = segment.file_range(self.endian);
            let offset = address.checked_sub(segment.p_vaddr(self.endian).into())?;
            (offset < size).then(|| (start + offset) as usize..(start + size) as usize)
        })
    }

    fn sized_table(&self, tag: elf::DynamicTag, size: elf::DynamicTag) -> Option<Range<usize>> {
        let table = self.table(tag)?;
        let size = self.value(size)?.min(table.len() as u64);
        Some(table.start..table.start + size as usize)
    }

    /// Only the hash table knows how many dynamic symbols there are.
    fn symbol_count(&self, tables: &Tables) -> Option<u32> {
        match (tables.gnu_hash.clone(), tables.sysv_hash.clone()) {
            (Some(table), _) => GnuHashTable::<H>::parse(self.endian, &self.data[table])
                .ok()?
                .symbol_table_length(self.endian),
            (None, table) => Some(
                HashTable::<H>::parse(self.endian, &self.data[table?])
                    .ok()?
                    .symbol_table_length(),
            ),
        }
    }

    fn defined_versions(
        &self,
        table: Range<usize>,
        text: &dyn Fn(u64) -> Option<String>,
    ) -> Option<Vec<(u16, String)>> {
        let (mut rest, mut versions) = (Bytes(&self.data[table]), Vec::new());
        while versions.len() < MAX_VERSIONS {
            let entry: &elf::Verdef<Endianness> = rest.read_at(0).ok()?;
            let name: &elf::Verdaux<Endianness> =
                rest.read_at(entry.vd_aux.get(self.endian) as usize).ok()?;
            versions.push((
                entry.vd_ndx.get(self.endian).0,
                text(name.vda_name.get(self.endian).into())?,
            ));
            match entry.vd_next.get(self.endian) {
                0 => break,
                next => rest.skip(next as usize).ok()?,
            }
        }
        Some(versions)
    }

    fn needed_versions(
        &self,
        table: Range<usize>,
        text: &dyn Fn(u64) -> Option<String>,
    ) -> Option<Vec<NeededVersion>> {
        let (mut libraries, mut versions) = (Bytes(&self.data[table]), Vec::new());
        while versions.len() < MAX_VERSIONS {
            let library: &elf::Verneed<Endianness> = libraries.read_at(0).ok()?;
            let mut rest = libraries;
            let mut next = library.vn_aux.get(self.endian);
            while next != 0 && versions.len() < MAX_VERSIONS {
                rest.skip(next as usize).ok()?;
                let entry: &elf::Vernaux<Endianness> = rest.read_at(0).ok()?;
                versions.push(NeededVersion {
                    index: entry.vna_other.get(self.endian).0,
                    name: text(entry.vna_name.get(self.endian).into())?,
                    library: text(library.vn_file.get(self.endian).into())?,
                    is_weak: entry.vna_flags.get(self.endian).contains(elf::VER_FLG_WEAK),
                });
                next = entry.vna_next.get(self.endian);
            }
            match library.vn_next.get(self.endian) {
                0 => break,
                next => libraries.skip(next as usize).ok()?,
            }
        }
        Some(versions)
    }
}
