//! What is assumed, and what a run found.

use std::{collections::BTreeMap, fmt};

use tcaplus_tencent::Error;

/// How far the operators depend on an assumption.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Yes,
    /// Only on a cluster that asks for approval in the console, so a run need not reach it.
    IfAsked,
    /// They are right either way.
    No,
}

macro_rules! assumptions {
    ($($name:ident, $need:ident, $text:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Assumption { $($name),+ }

        const ASSUMPTIONS: &[(Assumption, Need, &str)] = &[$((Assumption::$name, Need::$need, $text)),+];
    };
}

assumptions! {
    Upload, Yes, "One call uploads several files, and imports match their names.";
    FilePrefix, Yes, "A file's name keeps a prefix of 15 characters.";
    FolderInName, Yes, "A file whose name has `__` is stored and imported under that name.";
    FilesReadBack, Yes, "A table lists its current files and their imports, and they read back as sent.";
    FileWithNoTable, Yes, "A file with no table is stored and listed, and reads back by its id.";
    VerdictWithoutGroup, Yes, "VerifyIdlFiles without a table group gives a verdict for a table that exists.";
    UnusedFileGoes, Yes, "A file that no table uses can be deleted.";
    UsedFileStays, No, "A file that a table uses cannot be deleted.";
    FileBatch, No, "One file in use does not fail a whole DeleteIdlFiles.";
    Mark, Yes, "A create keeps a mark verbatim, with its `[`, `=` and `]`.";
    LongMark, Yes, "A memo holds the mark of the longest namespace and name.";
    MarkThroughChanges, Yes, "An alter and a resize keep the memo.";
    MarkChange, Yes, "A changed memo reads back verbatim.";
    MarkInBin, No, "The bin lists a table's memo.";
    MarkAfterRecovery, Yes, "A recovered table has its memo.";
    Create, Yes, "A created table is listed as RUNNING or normal.";
    List, Yes, "A LIST table is created and altered with the type and length that the upload reports.";
    SortList, Yes, "So is a SORTLIST table.";
    AddField, Yes, "An alter adds a field.";
    RemoveField, No, "An alter removes a field. If not, an approved removal leaves its table Failed.";
    Resize, Yes, "A resize takes effect, and its volume reads back.";
    UnitsReadBack, No, "Read and write CU read back as sent.";
    OneResizeTask, No, "A resize runs as one task.";
    Recycle, Yes, "A deleted table leaves the live ones, and the bin lists it with its id.";
    FilesInBin, Yes, "The bin lists a table's files, and they can be read.";
    Recover, Yes, "A recovered table runs again, with its id and files.";
    Paging, Yes, "A listing of over 100 items is read whole, in pages of 100 or else 20.";
    EmptyListing, Yes, "A task that does not exist reads as none.";
    MissingGroup, Yes, "A table group that does not exist does not read as an empty one.";
    Refusal, Yes, "A create of a table that exists is refused, and changes nothing.";
    WorkLog, Yes, "The cluster's tasks and applications can be listed.";
    TaskListed, Yes, "A task is listed as soon as its write is accepted, and names its table.";
    TaskEnds, No, "A task whose effect shows reaches progress 100.";
    Approval, IfAsked, "A change that needs approval names an application, which leads to its task.";
    Access, Yes, "This key's access policy allows every call.";
}

const NOT_PROBED: &str = "\
No run settles these: that one request may name 20 tables, that throttling and authentication errors come before
any effect, how long the bin keeps a table, and in which order tasks are listed.";

#[derive(Default)]
pub struct Report {
    /// The first evidence against each assumption that was reached, if any.
    findings: BTreeMap<Assumption, Option<String>>,
    /// What went wrong and says nothing about any assumption, such as a lost connection.
    pub mishaps: Vec<String>,
    /// What the run leaves in the account as it should.
    pub left: Vec<String>,
}

impl Report {
    /// Counts for `assumption`, unless something counts against it.
    pub fn confirm(&mut self, assumption: Assumption) {
        self.findings.entry(assumption).or_default();
    }

    /// Notes an error that was met on the way to `assumption`.
    pub fn blame(&mut self, assumption: Assumption, error: &anyhow::Error) {
        let evidence = format!("{error:#}");
        match error.downcast_ref::<Error>() {
            Some(error) if error.is_transient() => self.mishaps.push(format!("{assumption:?}: {evidence}")),
            Some(error) if is_denied(error) => self.refute(Assumption::Access, evidence),
            _ => self.refute(assumption, evidence),
        }
    }

    /// Access is shown only by a run that made every call.
    pub fn conclude(&mut self) {
        if self.unreached().iter().all(|it| *it == Assumption::Access || need(*it) != Need::Yes) {
            self.confirm(Assumption::Access);
        }
    }

    pub fn held(&self, assumption: Assumption) -> bool {
        self.findings.get(&assumption) == Some(&None)
    }

    pub fn refuted(&self) -> Vec<Assumption> {
        self.findings.iter().filter(|(_, evidence)| evidence.is_some()).map(|(it, _)| *it).collect()
    }

    pub fn unreached(&self) -> Vec<Assumption> {
        ASSUMPTIONS.iter().map(|(it, ..)| *it).filter(|it| !self.findings.contains_key(it)).collect()
    }

    /// Whether all that the operators depend on was reached and held.
    pub fn passes(&self) -> bool {
        self.mishaps.is_empty()
            && self.refuted().into_iter().all(|it| need(it) == Need::No)
            && self.unreached().into_iter().all(|it| need(it) != Need::Yes)
    }

    pub fn refute(&mut self, assumption: Assumption, evidence: String) {
        self.findings.entry(assumption).or_default().get_or_insert(evidence);
    }
}

fn need(assumption: Assumption) -> Need {
    ASSUMPTIONS[assumption as usize].1
}

fn is_denied(error: &Error) -> bool {
    let codes = ["AuthFailure", "UnauthorizedOperation"];
    matches!(error, Error::Service { fault, .. } if codes.iter().any(|code| fault.code.starts_with(code)))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n{:14}{:10}ASSUMPTION", "RESULT", "NEEDED")?;
        for (assumption, need, text) in ASSUMPTIONS {
            let finding = self.findings.get(assumption);
            let result = match finding {
                None => "not reached",
                Some(None) => "held",
                Some(Some(_)) => "DID NOT HOLD",
            };
            let needed = match need {
                Need::Yes => "yes",
                Need::IfAsked => "if asked",
                Need::No => "no",
            };
            writeln!(f, "{result:14}{needed:10}{text}")?;
            if let Some(Some(evidence)) = finding {
                writeln!(f, "{:26}{evidence}", "")?;
            }
        }
        writeln!(f, "\n{NOT_PROBED}\n")?;
        self.left.iter().try_for_each(|left| writeln!(f, "left: {left}"))?;
        self.mishaps.iter().try_for_each(|mishap| writeln!(f, "ERROR: {mishap}"))
    }
}
