//! Loading and unloading extensions, in the order and the words of SourceMod's ExtensionSys.cpp.

use std::cell::{Cell, RefCell};
use std::env::consts::DLL_SUFFIX;
use std::path::PathBuf;
use std::rc::Rc;

use libloading::Library;

use crate::commands::Args;
use crate::ffi::{self, Pointer, SOURCEMOD, VSTDLIB, with_error};
use crate::registry::{self, Kind};
use crate::{OPTIONS, Result, server};

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Event {
    AllLoaded,
    MapStart,
    MapEnd,
    Unload,
    DependenciesDropped,
}

#[repr(C)]
pub enum Detail {
    Name,
    Version,
    Description,
    Author,
    Url,
    Date,
}

#[derive(Default)]
struct Extension {
    /// Such as `nojump_boost_fix`.
    stem: String,
    path: PathBuf,
    /// Room for the C++ IExtension.
    identity: Cell<[usize; 2]>,
    library: Cell<Option<Library>>,
    api: Cell<Option<Pointer>>,
    error: RefCell<String>,
}

thread_local! {
    static LIST: RefCell<Vec<Rc<Extension>>> = RefCell::default();
}

/// A copy, because a call into an extension can come back and change the list.
fn list() -> Vec<Rc<Extension>> {
    LIST.with_borrow(Clone::clone)
}

fn stem_of(name: &str) -> &str {
    name.split(".ext").next().unwrap_or(name)
}

fn find(name: &str) -> Option<Rc<Extension>> {
    match name.parse::<usize>() {
        Ok(number) => list().get(number.checked_sub(1)?).cloned(),
        Err(_) => list()
            .into_iter()
            .find(|extension| extension.stem == stem_of(name)),
    }
}

/// The registry knows no owners, so it is cleared and checked only once this holds.
fn none_is_loaded() -> bool {
    list().iter().all(|extension| extension.api.get().is_none())
}

fn report_leftovers() {
    if none_is_loaded() {
        registry::report_leftovers();
        (VSTDLIB.mock_report_leftovers)();
    }
}

impl Extension {
    fn locate(stem: &str) -> Rc<Self> {
        let mut folder = server::sourcemod_path().join("extensions");
        if cfg!(target_pointer_width = "64") {
            folder.push("x64");
        }
        let engine = if OPTIONS.game == "csgo" {
            "2.csgo"
        } else {
            "2.css"
        };
        // SourceMod really does swap the two names in the second form.
        let path = [
            format!("{stem}.ext.{engine}"),
            format!("auto.{stem}.ext/{engine}"),
        ]
        .map(|name| folder.join(name + DLL_SUFFIX))
        .into_iter()
        .find(|path| path.is_file())
        .unwrap_or_else(|| folder.join(format!("{stem}.ext{DLL_SUFFIX}")));
        Rc::new(Self {
            stem: stem.into(),
            path,
            ..Self::default()
        })
    }

    fn file(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    fn notify(&self, event: Event) {
        if let Some(api) = self.api.get() {
            (SOURCEMOD.mock_notify)(api, event);
        }
    }

    fn load(&self, late: bool) -> Result {
        let library = ffi::open(&self.path)?;
        // SAFETY: this is the entry point's type in every SourceMod.
        let entry = unsafe { library.get::<extern "C" fn() -> Pointer>("GetSMExtAPI") };
        let api = entry.map_err(|_| "Unable to find extension entry point")?();
        let (oldest, newest) = if (SOURCEMOD.mock_needs_api_9)() {
            (9, 9)
        } else {
            (0, 8)
        };
        let version = (SOURCEMOD.mock_api_version)(api);
        if !(oldest..=newest).contains(&version) {
            let age = if version < oldest { "old" } else { "new" };
            return Err(format!(
                "Extension version is too {age} to load ({version}, max is {newest})"
            )
            .into());
        }
        let identity = Pointer(self.identity.as_ptr().expose_provenance());
        let natives_before = registry::all(Kind::Native).len();
        let (loaded, error) =
            with_error(|error, size| (SOURCEMOD.mock_load)(api, identity, error, size, late));
        if !loaded {
            if registry::all(Kind::Native).len() > natives_before {
                server::fault("left behind: the natives of a failed load");
            }
            report_leftovers();
            return Err(error.into());
        }
        self.library.set(Some(library));
        self.api.set(Some(api));
        if late {
            self.notify(Event::AllLoaded);
        }
        Ok(())
    }

    fn close(&self) {
        self.api.set(None);
        report_leftovers();
        self.library.set(None);
    }

    fn unload(self: &Rc<Self>) {
        self.notify(Event::Unload);
        LIST.with_borrow_mut(|list| list.retain(|other| !Rc::ptr_eq(other, self)));
        if none_is_loaded() {
            registry::drop_natives_and_libraries();
        }
        self.notify(Event::DependenciesDropped);
        self.close();
    }

    fn running(&self) -> std::result::Result<Pointer, String> {
        let api = self.api.get().ok_or_else(|| self.error.borrow().clone())?;
        let (running, error) =
            with_error(|error, size| (SOURCEMOD.mock_is_running)(api, error, size - 1));
        if running { Ok(api) } else { Err(error) }
    }
}

pub fn notify_all(event: Event) {
    list().iter().for_each(|extension| extension.notify(event));
}

pub fn unload_all() {
    list().iter().for_each(Extension::unload);
}

pub fn autoload() {
    let files = std::fs::read_dir(server::sourcemod_path().join("extensions"))
        .into_iter()
        .flatten()
        .flatten();
    let mut stems: Vec<_> = files
        .filter_map(|file| {
            Some(
                file.file_name()
                    .to_str()?
                    .strip_suffix(".autoload")?
                    .to_owned(),
            )
        })
        .collect();
    stems.retain(|stem| find(stem).is_none());
    stems.sort();
    let fresh: Vec<_> = stems.iter().map(|stem| Extension::locate(stem)).collect();
    for extension in &fresh {
        LIST.with_borrow_mut(|list| list.push(extension.clone()));
        if let Err(error) = extension.load(false) {
            server::log(
                "errors_",
                &format!(
                    "[SM] Unable to load extension \"{}.ext\": {error}",
                    extension.stem
                ),
            );
            extension.error.replace(error.to_string());
        }
    }
    fresh
        .iter()
        .for_each(|extension| extension.notify(Event::AllLoaded));
}

fn details<const N: usize>(api: Pointer, wanted: [Detail; N]) -> [String; N] {
    wanted.map(|detail| {
        (SOURCEMOD.mock_detail)(api, detail)
            .read()
            .unwrap_or_default()
    })
}

fn print_list() {
    match list().len() {
        0 => println!("[SM] No extensions are loaded."),
        1 => println!("[SM] Displaying 1 extension:"),
        count => println!("[SM] Displaying {count} extensions:"),
    }
    for (number, extension) in (1..).zip(list()) {
        match extension.running() {
            Ok(api) => {
                let [name, version, description] =
                    details(api, [Detail::Name, Detail::Version, Detail::Description]);
                println!("[{number:02}] {name} ({version}): {description}");
            }
            Err(error) => println!(
                "[{number:02}] <FAILED> file \"{}\": {error}",
                extension.file()
            ),
        }
    }
}

fn print_info(extension: &Extension) {
    println!(" File: {}", extension.file());
    match extension.running() {
        Ok(api) => {
            use Detail::*;
            let [version, name, description, author, url, date] =
                details(api, [Version, Name, Description, Author, Url, Date]);
            println!(
                " Loaded: Yes (version {version})\n Name: {name} ({description})\n Author: {author} ({url})"
            );
            println!(
                " Binary info: API version {} (compiled {date})",
                (SOURCEMOD.mock_api_version)(api)
            );
            println!(" Method: Loaded by SourceMod");
        }
        Err(error) if extension.api.get().is_some() => {
            println!(" Loaded: Yes\n Running: No ({error})")
        }
        Err(error) => println!(" Loaded: No ({error})"),
    }
}

/// `sm exts`. Unlike SourceMod's, it also takes a file's name where a number is wanted.
pub fn menu(args: Args) -> Result {
    let which = args.word(2);
    let extension = find(which);
    let file = extension.as_ref().map_or_else(
        || format!("{}.ext{DLL_SUFFIX}", stem_of(which)),
        |found| found.file(),
    );
    match (args.word(1), extension) {
        ("list", _) => print_list(),
        ("load", Some(_)) => println!("[SM] Extension {file} is already loaded."),
        ("load", None) => {
            let extension = Extension::locate(stem_of(which));
            match extension.load(true) {
                Ok(()) => {
                    LIST.with_borrow_mut(|list| list.push(extension));
                    println!("[SM] Loaded extension {file} successfully.");
                }
                Err(error) => println!("[SM] Extension {file} failed to load: {error}"),
            }
        }
        ("info" | "unload" | "reload", None) => {
            println!("[SM] Extension number {which} was not found.")
        }
        ("info", Some(extension)) => print_info(&extension),
        ("unload", Some(extension)) => {
            extension.unload();
            println!("[SM] Extension {file} is now unloaded.");
        }
        ("reload", Some(extension)) if extension.api.get().is_none() => {
            println!("[SM] Extension {file} is not loaded.")
        }
        ("reload", Some(extension)) => {
            extension.notify(Event::Unload);
            extension.close();
            match extension.load(true) {
                Ok(()) => println!("[SM] Extension {file} is now reloaded."),
                Err(error) => println!("[SM] Extension {file} failed to reload: {error}"),
            }
        }
        _ => println!("SourceMod Extensions Menu: info, list, load, reload, unload"),
    }
    Ok(())
}
