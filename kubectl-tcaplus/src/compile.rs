//! The second step: each distinct set of files is compiled once, however many resources share it.

use std::{collections::HashMap, rc::Rc};

use tcaplus_schema::{Compiled, Diagnostic, Invalid, Table, compile};

use crate::input::{Input, Sources};

pub struct Checked {
    pub input: Input,
    /// `None` if its ConfigMap was not given.
    result: Option<Rc<Result<Compiled, Invalid>>>,
}

impl Checked {
    pub fn sources(&self) -> Option<&Rc<Sources>> {
        self.input.sources.as_ref().ok()
    }

    pub fn compiled(&self) -> Option<&Compiled> {
        self.result.as_deref()?.as_ref().ok()
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self.result.as_deref() {
            Some(Ok(compiled)) => &compiled.warnings,
            Some(Err(invalid)) => &invalid.diagnostics,
            None => &[],
        }
    }

    pub fn tables(&self) -> &[Table] {
        self.compiled().map_or(&[], |compiled| compiled.schema.tables())
    }

    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.tables().iter().map(Table::name)
    }

    pub fn declares(&self, table: &str) -> bool {
        self.compiled().is_some_and(|compiled| compiled.schema.table(table).is_some())
    }
}

#[derive(Default)]
pub struct Compiler {
    by_digest: HashMap<(String, bool), Rc<Result<Compiled, Invalid>>>,
}

impl Compiler {
    pub fn all(&mut self, inputs: Vec<Input>) -> Vec<Checked> {
        // A history has thousands of versions.
        self.by_digest.retain(|_, result| Rc::strong_count(result) > 1);
        inputs.into_iter().map(|input| self.one(input)).collect()
    }

    fn one(&mut self, input: Input) -> Checked {
        let result = input.sources.as_ref().ok().map(|sources| {
            let result = self.by_digest.entry((sources.digest.clone(), sources.is_lossy));
            Rc::clone(result.or_insert_with(|| Rc::new(compile_sources(sources))))
        });
        Checked { input, result }
    }
}

/// kubectl sends U+FFFD for bytes that are not UTF-8. The compiler is given such bytes again, so that it
/// says where they would reach the schema.
fn compile_sources(sources: &Sources) -> Result<Compiled, Invalid> {
    if !sources.is_lossy {
        return compile(&sources.files);
    }
    let restored = |(key, bytes): (&str, &[u8])| {
        let text = String::from_utf8_lossy(bytes);
        let parts = Vec::from_iter(text.split(char::REPLACEMENT_CHARACTER).map(str::as_bytes));
        (key.to_owned(), parts.join(&0xff))
    };
    compile(&sources.files.iter().map(restored).collect())
}
