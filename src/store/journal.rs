//! `journal.jsonl`: everything that was sent, run and judged, one JSON record a line.

use std::{
    cell::RefCell,
    fs::{self, File},
    io::{ErrorKind, Read, Seek, SeekFrom, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use crate::{
    base::{files, secrets::Secrets},
    model::journal::{Entry, History, Record},
};

const VERSION: u32 = 1;

/// A handle on the journal. Its clones share one file.
#[derive(Clone)]
pub struct Journal(Rc<Shared>);

#[derive(Default)]
struct Shared {
    path: PathBuf,
    file: Option<File>,
    server: RefCell<Option<String>>,
    secrets: RefCell<Secrets>,
    /// Only with a `file`. Nobody else can replace the journal then, so it only grows.
    read_so_far: RefCell<ReadSoFar>,
}

/// What the first records come to. A lab that takes many pages would otherwise read them again for each.
#[derive(Default)]
struct ReadSoFar {
    bytes: u64,
    records: usize,
    history: History,
}

impl Journal {
    /// For the holder of the lab's lock.
    pub fn open(path: PathBuf) -> Result<Self> {
        let file =
            files::append_private(&path).map_err(|error| files::damaged(&path, "", error.root_cause()))?;
        drop_torn_line(&file).with_context(|| format!("cannot repair {}", path.display()))?;
        Ok(Self(Rc::new(Shared { path, file: Some(file), ..Shared::default() })))
    }

    /// A handle that drops what is appended to it.
    pub fn read_only(path: PathBuf) -> Self {
        Self(Rc::new(Shared { path, ..Shared::default() }))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The server version that later records are stamped with.
    pub fn set_server(&self, server: Option<String>) {
        self.0.server.replace(server);
    }

    /// What it masks in the entries.
    pub fn secrets(&self) -> Secrets {
        self.0.secrets.borrow().clone()
    }

    pub fn set_secrets(&self, secrets: Secrets) {
        self.0.secrets.replace(secrets);
    }

    pub fn append(&self, entry: Entry) -> Result<()> {
        self.append_masked(&entry.masked(&self.secrets()))
    }

    /// For an entry that has been through [`Entry::masked`].
    pub fn append_masked(&self, entry: &Entry) -> Result<()> {
        let Some(mut file) = self.0.file.as_ref() else { return Ok(()) };
        let server = self.0.server.borrow().clone();
        let record = Record { version: VERSION, at: Timestamp::now(), server, entry: entry.clone() };
        let record = serde_json::to_string(&record)?;
        let written = file.write_all(format!("{record}\n").as_bytes());
        if written.is_err() {
            // Half a line must not swallow the next record once the disk has room again.
            let _ = drop_torn_line(file);
        }
        written.with_context(|| format!("cannot write {}", self.path().display()))
    }

    pub fn history(&self) -> Result<History> {
        let ReadSoFar { bytes, records, mut history } = self.0.read_so_far.take();
        let (new, bytes) = self.read_after(bytes, records)?;
        let records = records + new.len();
        new.into_iter().for_each(|record| history.add(record.at, record.entry));
        if self.0.file.is_some() {
            self.0.read_so_far.replace(ReadSoFar { bytes, records, history: history.clone() });
        }
        Ok(history)
    }

    pub fn read(&self) -> Result<Vec<Record>> {
        Ok(self.read_after(0, 0)?.0)
    }

    /// The records after the first `count`, which end at byte `start`. Also returns where these end.
    fn read_after(&self, start: u64, count: usize) -> Result<(Vec<Record>, u64)> {
        let (path, mut bytes) = (self.path(), Vec::new());
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(start))?;
            file.read_to_end(&mut bytes)
        });
        match read {
            Err(error) if error.kind() != ErrorKind::NotFound => bail!(files::damaged(path, "", error)),
            _ => bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1)),
        }
        let records = bytes.split_inclusive(|byte| *byte == b'\n').zip(count + 1..).map(|(line, number)| {
            let record = serde_json::from_slice::<Record>(line);
            let version = match &record {
                Ok(record) => record.version,
                Err(_) => serde_json::from_slice(line).map_or(VERSION, |files::Version { version }| version),
            };
            files::refuse_newer(path, version, VERSION)?;
            Ok(record.map_err(|error| files::damaged(path, &format!(":{number}"), error))?)
        });
        Ok((records.collect::<Result<_>>()?, start + bytes.len() as u64))
    }

    /// Keeps the records that can be read, and the damaged file beside them.
    pub fn repair(path: &Path) -> Result<()> {
        let bytes = fs::read(path).unwrap_or_default();
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let sound: Vec<&[u8]> = lines.filter(|line| serde_json::from_slice::<Record>(line).is_ok()).collect();
        let draft = path.with_added_extension("repaired");
        files::write_private(&draft, sound.concat())?;
        fs::rename(path, path.with_added_extension("damaged"))?;
        Ok(fs::rename(draft, path)?)
    }
}

/// Cuts off a last line that a crash or a full disk left unfinished.
fn drop_torn_line(file: &File) -> std::io::Result<()> {
    let length = file.metadata()?.len();
    let mut end = length;
    let mut block = [0; 4096];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(newline) = block.iter().rposition(|byte| *byte == b'\n') {
            end = start + newline as u64 + 1;
            break;
        }
        end = start;
    }
    if end < length { file.set_len(end) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::journal::{CommandRun, Note};

    fn printed(stdout: &str) -> Entry {
        Entry::Command(CommandRun { stdout: stdout.to_owned(), ..CommandRun::default() })
    }

    fn outputs(journal: &Journal) -> Vec<String> {
        let output = |record: Record| match record.entry {
            Entry::Command(run) => run.stdout,
            other => panic!("unexpected {other:?}"),
        };
        journal.read().unwrap().into_iter().map(output).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn a_cut_at_any_byte_loses_only_the_line_it_tears(
            texts in prop::collection::vec(r"(\PC|\p{Cc}){0,40}( {5000})?", 1..6),
            cut in any::<prop::sample::Index>(),
        ) {
            let dir = tempfile::tempdir()?;
            let path = dir.path().join("journal.jsonl");
            let journal = Journal::open(path.clone()).unwrap();
            texts.iter().for_each(|text| journal.append(printed(text)).unwrap());
            let mut bytes = fs::read(&path)?;
            bytes.truncate(cut.index(bytes.len() + 1));
            fs::write(&path, &bytes)?;

            let mut expected = texts[..bytes.iter().filter(|byte| **byte == b'\n').count()].to_vec();
            prop_assert_eq!(&outputs(&Journal::read_only(path.clone())), &expected);
            let reopened = Journal::open(path).unwrap();
            reopened.append(printed("after")).unwrap();
            expected.push("after".to_owned());
            prop_assert_eq!(outputs(&reopened), expected);
        }
    }

    #[test]
    fn the_history_takes_each_record_once_whoever_wrote_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("journal.jsonl");
        let (own, other) = (Journal::open(path.clone()).unwrap(), Journal::open(path.clone()).unwrap());
        for (count, writer) in [(1, &own), (2, &other), (3, &own)] {
            writer.append(Entry::Note(Note { step: None, text: "seen".to_owned() })).unwrap();
            assert_eq!([&own, &own].map(|it| it.history().unwrap().notes.len()), [count; 2]);
        }
        files::append_private(&path).unwrap().write_all(b"damaged\n").unwrap();
        assert!(own.history().is_err_and(|error| error.to_string().contains("journal.jsonl:4")));
    }

    #[test]
    fn a_newer_journal_is_refused_by_its_version() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("journal.jsonl");
        fs::write(&path, "{\"version\":2,\"novel\":true}\n").unwrap();
        let error = Journal::read_only(path).read().unwrap_err();
        assert!(error.to_string().ends_with("has format version 2, and this labctl reads up to 1"));
    }
}
