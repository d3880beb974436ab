use std::fs;
use std::io::Write;
use std::path::Path;

use zt_core::codec::save_with;
use zt_core::{Error, Result};

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    save_with(path, |sink| Ok(sink.write_all(bytes)?))
}

#[test]
fn a_failed_save_keeps_the_old_file_and_leaves_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    save(&path, b"old").unwrap();
    let failure: Result<()> = save_with(&path, |sink| {
        sink.write_all(&[0; 1 << 20])?;
        assert_eq!(fs::read(&path)?, b"old");
        Err(Error::unsupported("no"))
    });
    assert_eq!(failure.unwrap_err().path(), Some(path.as_path()));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_save_follows_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [target, link, fresh, usual] =
        ["target", "link", "fresh", "usual"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&target, b"old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("target", &link).unwrap();

    save(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&target).unwrap(), mode(&target)), (b"new".to_vec(), 0o640));

    save(&fresh, b"").unwrap();
    fs::write(&usual, b"").unwrap();
    assert_eq!(mode(&fresh), mode(&usual));
}
