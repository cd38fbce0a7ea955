use std::fs;
use std::path::PathBuf;

use nojump_formats::map_rules::{DEFAULT_TEXT, MapRules};
use nojump_formats::rules_file::{LAST_GOOD_NAME, RulesFile};
use tempfile::TempDir;

const ALL_OFF: &str = "NoJumpBoostFix { Maps { * off } }";
const BROKEN: &str = "NoJumpBoostFix { Maps { * of } }";

/// A SourceMod folder.
pub struct Install(pub TempDir);

impl Install {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(rules: impl AsRef<[u8]>) -> Self {
        let install = Self::empty();
        fs::create_dir(install.0.path().join("configs")).unwrap();
        install.write(rules);
        install
    }

    pub fn file(&self) -> RulesFile {
        RulesFile::new(self.0.path())
    }

    pub fn path(&self) -> PathBuf {
        self.file().path().into()
    }

    pub fn write(&self, rules: impl AsRef<[u8]>) {
        fs::write(self.path(), rules).unwrap();
    }

    pub fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    pub fn boot(&self) -> RulesFile {
        let mut file = self.file();
        file.reread();
        file
    }

    fn copy(&self) -> PathBuf {
        self.0.path().join("data").join(LAST_GOOD_NAME)
    }
}

fn is_all_off(file: &RulesFile) -> bool {
    file.rules() == Some(&MapRules::parse(ALL_OFF.as_bytes()).unwrap())
}

#[test]
fn the_last_good_rules_outlive_a_restart() {
    let install = Install::with(ALL_OFF);
    let mut running = install.boot();
    install.write(BROKEN);
    running.reread();
    let mut inspected = install.file();
    inspected.inspect();
    for file in [&running, &install.boot(), &inspected] {
        assert!(is_all_off(file));
        assert!(file.error().unwrap().contains("fix.cfg, line 1: "));
    }
    install.write(ALL_OFF);
    running.reread();
    assert_eq!((running.error(), running.notice()), (None, None));
}

#[test]
fn a_file_that_was_never_good_gives_no_rules() {
    let install = Install::with(BROKEN);
    assert_eq!(install.boot().rules(), None);
    assert_eq!(install.text(), BROKEN);
}

#[test]
fn deleting_the_file_brings_the_defaults_back() {
    let install = Install::with(ALL_OFF);
    let mut file = install.boot();
    fs::remove_file(install.path()).unwrap();
    file.reread();
    assert_eq!(file.rules(), Some(&MapRules::default()));
    assert_eq!(install.text(), DEFAULT_TEXT);
    assert_eq!(fs::read_to_string(install.copy()).unwrap(), DEFAULT_TEXT);
}

#[test]
fn inspecting_writes_nothing() {
    let install = Install::empty();
    let mut file = install.file();
    file.inspect();
    assert_eq!(
        (file.rules(), file.error()),
        (Some(&MapRules::default()), None)
    );
    assert_eq!(install.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_copy_is_written_only_when_it_differs() {
    let install = Install::with(ALL_OFF);
    install.boot();
    let copy = fs::File::options().write(true).open(install.copy());
    copy.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    install.boot();
    let modified = install.copy().metadata().unwrap().modified();
    assert_eq!(modified.unwrap(), std::time::UNIX_EPOCH);
}

#[test]
fn a_copy_that_cannot_be_saved_is_only_a_notice() {
    let install = Install::with(ALL_OFF);
    fs::create_dir_all(install.copy()).unwrap();
    let file = install.boot();
    assert!(is_all_off(&file) && file.error().is_none());
    assert!(
        file.notice()
            .unwrap()
            .contains("will not outlive a restart")
    );
    assert_eq!(
        install.copy().parent().unwrap().read_dir().unwrap().count(),
        1
    );
}

#[cfg(unix)]
#[test]
fn a_file_out_of_reach_is_not_a_deleted_one() {
    use std::os::unix::fs::symlink;

    let obstacles: [fn(PathBuf) -> std::io::Result<()>; 4] = [
        |path| symlink("nowhere", path),
        |path| fs::create_dir(path),
        |path| {
            fs::remove_dir(path.parent().unwrap()).and(symlink("nowhere", path.parent().unwrap()))
        },
        |path| fs::remove_dir(path.parent().unwrap()).and(fs::write(path.parent().unwrap(), "")),
    ];
    for obstruct in obstacles {
        let install = Install::with(ALL_OFF);
        install.boot();
        fs::remove_file(install.path()).unwrap();
        obstruct(install.path()).unwrap();
        let file = install.boot();
        assert!(is_all_off(&file) && file.error().is_some());
        assert!(!install.path().is_file());
    }
}

/// Nobody can create a folder in /proc, not even root.
#[cfg(target_os = "linux")]
#[test]
fn a_read_only_install_gets_the_defaults() {
    let mut file = RulesFile::new("/proc/self".as_ref());
    file.reread();
    assert_eq!(
        (file.rules(), file.error()),
        (Some(&MapRules::default()), None)
    );
    assert!(file.notice().unwrap().contains("the default rules apply"));
}
