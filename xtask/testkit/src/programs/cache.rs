use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::variable;

pub fn root() -> Result<PathBuf> {
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(caches.context("neither XDG_CACHE_HOME nor HOME is set")?.join("tcaplus-operator"))
}

/// The folder `name` in the cache, which `install` has created and filled exactly once among all processes.
pub fn once(cache: &Path, name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let prefix = cache.join(name);
    // Written last, so an interrupted install is never taken for a whole one.
    let complete = prefix.join(".complete");
    if complete.exists() {
        return Ok(prefix);
    }
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join("install.lock"))?;
    lock.lock()?;
    if !complete.exists() {
        eprintln!("Installing {name} into {}", cache.display());
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        install(&prefix)?;
        File::create(complete)?;
    }
    Ok(prefix)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn rivals_install_once() {
        let cache = tempfile::tempdir().unwrap();
        let installs = AtomicUsize::new(0);
        let install = |prefix: &Path| {
            installs.fetch_add(1, Ordering::Relaxed);
            Ok(fs::create_dir(prefix)?)
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| once(cache.path(), "tool", install).unwrap());
            }
        });
        assert_eq!(installs.into_inner(), 1);
    }

    #[test]
    fn an_interrupted_install_starts_over() {
        let cache = tempfile::tempdir().unwrap();
        let interrupted = once(cache.path(), "tool", |prefix| {
            fs::create_dir_all(prefix.join("half"))?;
            anyhow::bail!("interrupted")
        });
        assert!(interrupted.is_err());

        let prefix =
            once(cache.path(), "tool", |prefix| Ok(fs::create_dir_all(prefix.join("whole"))?)).unwrap();
        assert!(prefix.join("whole").exists() && !prefix.join("half").exists());
    }
}
