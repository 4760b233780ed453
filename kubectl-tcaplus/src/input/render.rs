//! Runs the user's own kustomize, or another renderer, on one version of the tree.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    io::ErrorKind,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use tcaplus_schema::path_of;

use super::{
    manifests::Objects,
    origins::Origins,
    schema::{Homes, Input, Origin, Sources},
    store::{File, KUSTOMIZATIONS, Listed, Store, walk},
};
use crate::finding::{Place, shown};

const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

#[derive(Default)]
pub struct Renderer {
    /// `--render`.
    pub command: Option<String>,
    /// The next version differs from the last only in the content of `.proto` files, which kustomize just copies.
    pub may_reuse: Cell<bool>,
    /// By folder, the last objects, if it is certain from which file each key came.
    last: RefCell<HashMap<PathBuf, Vec<Input>>>,
}

impl Renderer {
    pub fn new(command: Option<String>) -> Self {
        Self { command, ..Self::default() }
    }

    /// Whether the folder's last render showed which file each key came from.
    pub fn can_reuse(&self, folder: &Path) -> bool {
        self.last.borrow().contains_key(folder)
    }

    /// The objects of a folder's kustomization, if it has one.
    pub fn kustomize(
        &self,
        store: &dyn Store,
        folder: &Path,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Input>>> {
        let last = self.last.borrow_mut().remove(folder).filter(|_| self.may_reuse.get());
        let Some(file) = kustomization(store, folder) else { return Ok(None) };
        let (inputs, is_certain) = match last {
            Some(last) => {
                (last.into_iter().map(|input| read_again(store, input)).collect::<Result<_>>()?, true)
            }
            None => {
                let real = std::path::absolute(store.on_disk(folder)?)?;
                let output = match run(Command::new("kubectl").arg("kustomize").arg(&real)) {
                    Err(error)
                        if error
                            .downcast_ref::<std::io::Error>()
                            .is_some_and(|it| it.kind() == ErrorKind::NotFound) =>
                    {
                        run(Command::new("kustomize").arg("build").arg(&real))
                            .context("kubectl is not on the PATH")
                    }
                    output => output,
                };
                self.read(
                    store,
                    folder,
                    file,
                    &output.with_context(|| format!("cannot render {}", shown(folder)))?,
                    namespace,
                )?
            }
        };
        self.last.borrow_mut().extend(is_certain.then(|| (folder.to_owned(), inputs.clone())));
        Ok(Some(inputs))
    }

    /// The objects that `--render` prints, if it is given.
    pub fn run_command(&self, store: &dyn Store, namespace: Option<&str>) -> Result<Option<Vec<Input>>> {
        let (Some(command), here) = (&self.command, Path::new(".")) else { return Ok(None) };
        let output = run(Command::new(SHELL[0]).args([SHELL[1], command]).current_dir(store.on_disk(here)?))
            .context("--render failed")?;
        ensure!(
            !output.trim_ascii().is_empty(),
            "--render printed nothing; if that is meant, have it print a comment"
        );
        Ok(Some(self.read(store, here, Path::new("--render").into(), &output, namespace)?.0))
    }

    /// Also returns whether each key has exactly one file that it can have come from.
    fn read(
        &self,
        store: &dyn Store,
        folder: &Path,
        label: Rc<Path>,
        output: &[u8],
        namespace: Option<&str>,
    ) -> Result<(Vec<Input>, bool)> {
        let mut objects = Objects::new(namespace);
        objects.read(&label, output).context("in the rendered text")?;
        let top = store.top(folder);
        let listing = store.open(&top)?.map(|top| walk(&top)).transpose()?.unwrap_or_default();
        let (top, here) = (top.canonicalize()?, Path::new(".").canonicalize()?);
        let from_here = |path: PathBuf| Rc::<Path>::from(pathdiff::diff_paths(&path, &here).unwrap_or(path));
        let files =
            listing.files.into_iter().map(|it| File { path: from_here(top.join(it.relative)), ..it.file });
        let (mut files, folder) =
            (Vec::from_iter(files), from_here(folder.canonicalize().unwrap_or_default()));
        files.sort_by_key(|file| !file.path.starts_with(&folder) || file.path.starts_with(".."));
        let origins = Rc::new(Origins::new(output, files, label));

        let (mut is_certain, mut by_digest) = (true, HashMap::new());
        for input in &mut objects.inputs {
            if let Origin::Object(declared) = &mut input.origin {
                declared.origins = Some(Rc::clone(&origins));
            }
            let mut sources = input.sources.as_mut().ok().and_then(Rc::get_mut);
            let shared = sources.iter_mut().flat_map(|sources| &mut sources.findings);
            for place in
                input.findings.iter_mut().chain(shared).filter_map(|finding| finding.place.as_deref_mut())
            {
                *place = Place::Manifest(origins.of([place.line().number]));
            }
            let Some(sources) = sources else { continue };
            let homes: &BTreeMap<_, _> = by_digest.entry(sources.digest.clone()).or_insert_with(|| {
                let homes = sources.files.iter().map(|(key, bytes)| {
                    let homes = origins.homes(key, bytes);
                    is_certain = is_certain && homes.len() == 1 && !origins.is_in_a_manifest(key);
                    (
                        key.to_owned(),
                        homes
                            .first()
                            .map_or_else(|| Path::new(&path_of(key)).into(), |file| Rc::clone(&file.path)),
                    )
                });
                homes.collect()
            });
            sources.homes = Homes::Paths(homes.clone());
        }
        Ok((objects.inputs, is_certain))
    }
}

pub fn kustomization(store: &dyn Store, folder: &Path) -> Option<Rc<Path>> {
    KUSTOMIZATIONS.iter().find_map(|name| Some(store.open(&folder.join(name)).ok()??.path))
}

/// Real paths that hold all that a folder's kustomization can take in, and maybe more: the folder, and wherever a
/// link or a `../` in it leads. It only picks the commits that are worth rendering.
pub fn reach(store: &dyn Store, folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut reached, mut open) = (Vec::<PathBuf>::new(), vec![folder.to_owned()]);
    while let Some(path) = open.pop() {
        let Some(file) = store.open(&path).ok().flatten() else { continue };
        let real = file.entry.real_path()?;
        if reached.iter().any(|known| real.starts_with(known)) {
            continue;
        }
        reached.push(real);
        for Listed { file, .. } in walk(&file).unwrap_or_default().files {
            if KUSTOMIZATIONS.iter().any(|name| file.path.ends_with(name)) {
                let text = String::from_utf8_lossy(&file.read()?).into_owned();
                open.extend(
                    words(&text)
                        .filter(|word| word.contains(".."))
                        .map(|word| file.path.with_file_name(word)),
                );
            }
            open.push(file.path.to_path_buf());
        }
    }
    Ok(reached)
}

/// Whatever may be a path in a command or a kustomization.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "[]{},=;'\"".contains(c)).filter(|word| !word.is_empty())
}

fn read_again(store: &dyn Store, mut input: Input) -> Result<Input> {
    if let Some(sources) = input.sources.as_mut().ok().filter(|sources| !sources.files.is_empty())
        && let Homes::Paths(paths) = &sources.homes
    {
        let read = |(key, path): (&String, &Rc<Path>)| {
            Ok((key.clone(), store.open(path)?.context("it is gone")?.read()?))
        };
        *sources = Rc::new(Sources::new(
            paths.iter().map(read).collect::<Result<_>>()?,
            Homes::Paths(paths.clone()),
        ));
    }
    Ok(input)
}

/// On failure, the renderer's own words in one line.
fn run(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {program}"))?;
    let said = Vec::from_iter(String::from_utf8_lossy(&output.stderr).split_whitespace()).join(" ");
    ensure!(output.status.success(), "{}: {said:.2000}", output.status);
    Ok(output.stdout)
}
