//! The interfaces that the fix can do without. SourceMod has moved their methods with no new version
//! number, so on a build that was not checked, a method is called only where its symbol shows it.

use std::ptr::NonNull;

use nojump_finder::library::Library;
use nojump_formats::sourcemod::{Build, is_core_file};

use crate::sys::abi::{Format, Object, Text, by_abi};
use crate::sys::module::Module;

/// Declares interfaces, each with a table of its slots that every call needs and only `of` gives.
///
/// Before each method come its slot in each of [`nojump_formats::sourcemod::Slots`], and the end of
/// its symbol, which spells its name and parameters.
macro_rules! optional {
    ($($name:ident in $table:ident {
        $($slots:expr, $symbol:expr => $kind:tt $method:ident $parameters:tt $(-> $result:ty)?;)*
    })*) => {$(
        interface! { $name { $([|at: &$table| slot at.$method] $kind $method $parameters $(-> $result)?;)* } }

        #[expect(non_snake_case, reason = "the names are the header's")]
        pub struct $table { $($method: usize),* }

        impl $table {
            /// # Safety
            /// The object is alive, and belongs to that build.
            pub unsafe fn of(object: $name, build: Build) -> Option<Self> {
                // SAFETY: the caller's promise.
                let mut slots = unsafe { locate(object.0, build, &[$(($slots, $symbol)),*]) }?.into_iter();
                Some(Self { $($method: slots.next()?),* })
            }
        }
    )*};
}

/// Slots that follow a destructor, counted as on Linux.
fn after_destructor(slots: [usize; 3]) -> [usize; 3] {
    slots.map(|slot| by_abi(slot, slot - 1))
}

const THROW_NATIVE_ERROR: &str = "16ThrowNativeErrorEPKcz";

optional! {
    IForwardManager in ForwardManagerSlots {
        [3; 3], "13CreateForwardEPKcN9SourceMod8ExecTypeEjPKNS2_9ParamTypeEz"
            => variadic CreateForward(name: Text, results: i32, count: u32, types: *const i32) -> Option<IForward>;
        [6; 3], "14ReleaseForwardEPN9SourceMod8IForwardE" => fn ReleaseForward(forward: IForward);
    }

    IForward in ForwardSlots {
        [0, 0, 8], "8PushCellEi" => fn PushCell(cell: i32) -> i32;
        [4, 4, 6], "9PushArrayEPiji" => fn PushArray(cells: *const f32, count: u32, flags: i32) -> i32;
        after_destructor([11, 12, 3]), "16GetFunctionCountEv" => fn GetFunctionCount() -> u32;
        [by_abi(13, 12), by_abi(14, 13), 5], "7ExecuteEPiPN9SourceMod14IForwardFilterE"
            => fn Execute(result: *mut i32, filter: Option<Object>) -> i32;
    }

    IPluginManager in PluginManagerSlots {
        [7; 3], "17GetPluginIteratorEv" => fn GetPluginIterator() -> IPluginIterator;
    }

    IPluginIterator in PluginIteratorSlots {
        after_destructor([2; 3]), "11MorePluginsEv" => fn MorePlugins() -> bool;
        after_destructor([3; 3]), "9GetPluginEv" => fn GetPlugin() -> IPlugin;
        after_destructor([4; 3]), "10NextPluginEv" => fn NextPlugin();
        after_destructor([5; 3]), "7ReleaseEv" => fn Release();
    }

    IPlugin in PluginSlots {
        after_destructor([6, 6, 4]), "13GetPublicInfoEv" => fn GetPublicInfo() -> Option<NonNull<Text>>;
        after_destructor([7, 7, 5]), "11GetFilenameEv" => fn GetFilename() -> Text;
        after_destructor([9, 9, 7]), "9GetStatusEv" => fn GetStatus() -> i32;
    }

    IPluginContext in PluginContextSlots {
        after_destructor([33, 33, 18]), THROW_NATIVE_ERROR => variadic ThrowNativeError(format: Format, text: Text);
    }
}

impl PluginContextSlots {
    /// Whether they will be found. There is no context to look at until a native is called.
    pub fn are_within_reach(build: Build) -> bool {
        let find = |library: &Library| {
            let mut symbols = library.symbols(|_, _| true);
            symbols
                .find(|it| it.name.ends_with(THROW_NATIVE_ERROR))
                .map(drop)
        };
        build.is_checked()
            || Module::all_named(is_core_file).any(|core| with_symbols(&core, find).is_some())
    }
}

/// The slots of these methods, if every one is certain.
///
/// # Safety
/// The object is alive.
unsafe fn locate(
    object: Object,
    build: Build,
    methods: &[([usize; 3], &str)],
) -> Option<Vec<usize>> {
    if build.is_checked() {
        let column = build.slots() as usize;
        return Some(methods.iter().map(|(slots, _)| slots[column]).collect());
    }
    // SAFETY: the caller's promise.
    let vtable = unsafe { object.vtable() };
    let module = Module::containing(vtable as usize)?;
    let room = module.mapping_at(vtable as usize)?.range.end - vtable as usize;
    // With symbols comes the Itanium ABI, where the next vtable begins with words that are not code.
    // Another extension's hook ends the list too, as nothing would tell what it stands for.
    let functions: Vec<_> = (0..room / size_of::<usize>())
        // SAFETY: the word is within the mapping.
        .map(|slot| unsafe { vtable.add(slot).read() })
        .map_while(|address| module.code_at(address).map(|_| address - module.base))
        .collect();
    with_symbols(&module, |library| {
        let symbols = Vec::from_iter(library.symbols(|rva, _| functions.contains(&rva)));
        let slot_of = |ending| {
            let symbol = symbols.iter().find(|it| it.name.ends_with(ending))?;
            functions.iter().position(|&rva| rva == symbol.rva)
        };
        methods.iter().map(|(_, ending)| slot_of(ending)).collect()
    })
}

/// Reads the module's file, unless an upgrade has replaced it.
fn with_symbols<R>(module: &Module, read: impl FnOnce(&Library) -> Option<R>) -> Option<R> {
    let file = module.file()?;
    let library = Library::parse(&file).ok();
    read(&library.filter(|it| it.has_headers_of(&module.in_memory()))?)
}
