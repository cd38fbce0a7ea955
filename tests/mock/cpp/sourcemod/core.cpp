// Loading, paths, logs and the `sm` command.
#include "shared.h"

Host host;
char current_map[256];

#define QUOTE(text) #text
#define VERSION(minor, build) "1." QUOTE(minor) ".0." QUOTE(build)
EXPORT const char* mock_version() { return VERSION(MINOR, BUILD); }
EXPORT bool mock_needs_api_9() { return SINCE(13, 7352); }

EXPORT void mock_start(const Host* given) { host = *given; }
EXPORT void mock_set_map(const char* name) { format(current_map, sizeof current_map, "%s", name); }

struct sp_nativeinfo_t {
    const char* name;
    void* function;
};

class IShareSys {
public:
    UNIMPLEMENTED(AddInterface)
    virtual bool RequestInterface(const char* name, unsigned version, IExtension* /*me*/, SMInterface** out) {
        SMInterface* const all[] = {source_mod,     root_console,    game_helpers,
                                    player_manager, forward_manager, plugin_manager};
        for (SMInterface* offered : all) {
            if (!equal(offered->GetInterfaceName(), name) || !offered->IsVersionCompatible(version)) continue;
            if (out) *out = offered;
            return true;
        }
        return false;
    }
    virtual void AddNatives(IExtension* /*me*/, const sp_nativeinfo_t* natives) {
        for (; natives->name; natives++) host.add(Kind::Native, natives->name, &natives->function, nullptr);
    }
    UNIMPLEMENTED(CreateIdentType, FindIdentType, CreateIdentity, DestroyIdentType, DestroyIdentity,
                  AddDependency)
    virtual void RegisterLibrary(IExtension* me, const char* name) {
        host.add(Kind::Library, name, me, nullptr);
    }
    UNIMPLEMENTED(OverrideNatives, AddCapabilityProvider, DropCapabilityProvider, TestFeature)
};
static IShareSys share_sys;

// Frames are dispatched here, as SourceMod does it, so that a hook costs what it does there.
using FrameHook = void (*)(bool simulating);
static FrameHook frame_hooks[16];
static size_t frame_hook_count;
bool has_queued_work;

static void run_frame_hooks() {
    for (size_t i = 0; i < frame_hook_count; i++) frame_hooks[i](true);
}
EXPORT void mock_run_frame_hooks() { run_frame_hooks(); }
EXPORT void mock_drop_frame_hooks() { frame_hook_count = 0; }

// Named like the game's benchmark loop, so that a profiler finds both.
EXPORT void mock_repeat(unsigned frames, void (*run_queued_work)()) {
    while (frames-- > 0) {
        if (has_queued_work) has_queued_work = false, run_queued_work();
        run_frame_hooks();
    }
}

class ISourceMod : public SMInterface {
public:
    using SMInterface::SMInterface;
    virtual const char* GetGamePath() const { return host.game_path; }
    virtual const char* GetSourceModPath() const { return host.sourcemod_path; }
    virtual size_t BuildPath(int type, char* buffer, size_t size, const char* pattern, ...) {
        FORMAT_ARGUMENTS(path, 2048, pattern);
        const char* const bases[] = {"", host.game_path, host.sourcemod_path, "addons/sourcemod"};
        const size_t length = format(buffer, size, type == 0 ? "%s%s" : "%s/%s", bases[type], path);
#ifdef _WIN32
        for (char* letter = buffer; *letter; letter++)
            if (*letter == '/') *letter = '\\';
#endif
        return length;
    }
    virtual void LogMessage(IExtension* me, const char* pattern, ...) {
        FORMAT_ARGUMENTS(text, 2048, pattern);
        log(Channel::Log, me, text);
    }
    virtual void LogError(IExtension* me, const char* pattern, ...) {
        FORMAT_ARGUMENTS(text, 2048, pattern);
        log(Channel::ErrorLog, me, text);
    }
    UNIMPLEMENTED(FormatString, CreateDataPack, FreeDataPack, GetDataPackHandleType, ReadKeyValuesHandle)
    virtual const char* GetGameFolderName() const { return host.game_folder; }
    UNIMPLEMENTED(GetScriptingEngine, GetScriptingVM, GetAdjustedTime, SetGlobalTarget, GetGlobalTarget)
    virtual void AddGameFrameHook(FrameHook hook) {
        if (frame_hook_count == sizeof frame_hooks / sizeof *frame_hooks)
            say(Channel::Fatal, "too many frame hooks");
        frame_hooks[frame_hook_count++] = hook;
        host.add(Kind::FrameHook, "", reinterpret_cast<void*>(hook), nullptr);
    }
    virtual void RemoveGameFrameHook(FrameHook hook) {
        if (!host.remove(Kind::FrameHook, reinterpret_cast<void*>(hook))) return;
        size_t index = 0;
        while (frame_hooks[index] != hook) index++;
        for (frame_hook_count--; index < frame_hook_count; index++)
            frame_hooks[index] = frame_hooks[index + 1];
    }
    UNIMPLEMENTED(Format, FormatArgs)
    virtual void AddFrameAction(void* action, void* data) {
        has_queued_work = true;
        host.add(Kind::FrameAction, "", action, data);
    }
    UNIMPLEMENTED(GetCoreConfigValue, GetPluginId, GetShApiVersion)
    virtual bool IsMapRunning() { return current_map[0] != '\0'; }
    UNIMPLEMENTED(FromPseudoAddress, ToPseudoAddress)

private:
    static void log(Channel channel, IExtension* me, const char* text) {
        const char* tag = me->GetAPI()->GetExtensionTag();
        if (tag)
            say(channel, "[%s] %s", tag, text);
        else
            say(channel, "%s", text);
    }
};
static ISourceMod the_source_mod("ISourceMod", SINCE(10, 6226) ? 14 : 13);
SMInterface* const source_mod = &the_source_mod;

class ICommandArgs {
public:
    virtual const char* Arg(int index) const { return index >= 0 && index < count ? words[index] : ""; }
    virtual int ArgC() const { return count; }
    virtual const char* ArgS() const { return rest; }

    const char* const* words;
    int count;
    const char* rest;
};

class IRootConsoleCommand {
public:
    virtual unsigned GetApiVersion() const = 0;
    virtual void OnRootConsoleCommand(const char* name, const ICommandArgs* arguments) = 0;
};

EXPORT void mock_root_command(IRootConsoleCommand* handler, const char* const* words, int count,
                              const char* rest) {
    ICommandArgs arguments;
    arguments.words = words, arguments.count = count, arguments.rest = rest;
    handler->OnRootConsoleCommand(words[1], &arguments);
}

class IRootConsole : public SMInterface {
public:
    using SMInterface::SMInterface;
    UNIMPLEMENTED(AddRootConsoleCommand)
    virtual bool RemoveRootConsoleCommand(const char* /*name*/, IRootConsoleCommand* handler) {
        return host.remove(Kind::RootCommand, handler);
    }
    virtual void ConsolePrint(const char* pattern, ...) {
        FORMAT_ARGUMENTS(text, 511, pattern);
        say(Channel::Console, "%s", text);
    }
    virtual void DrawGenericOption(const char* name, const char* help) {
        ConsolePrint("    %-16s - %s", name, help);
    }
    UNIMPLEMENTED(AddRootConsoleCommand2)
    virtual bool AddRootConsoleCommand3(const char* name, const char* /*help*/,
                                        IRootConsoleCommand* handler) {
        return host.add(Kind::RootCommand, name, handler, nullptr);
    }
};
static IRootConsole the_root_console("IRootConsole", 3);
SMInterface* const root_console = &the_root_console;

// `identity` is memory that the host keeps for as long as it lists the extension.
EXPORT bool mock_load(IExtensionInterface* api, Storage<IExtension>* identity, char* error, size_t size,
                      bool late) {
    if (api->IsMetamodExtension()) say(Channel::Fatal, "the mock has no Metamod");
    return api->OnExtensionLoad(identity->build(api), &share_sys, error, size, late);
}

EXPORT unsigned mock_api_version(IExtensionInterface* api) { return api->GetExtensionVersion(); }
EXPORT bool mock_is_running(IExtensionInterface* api, char* error, size_t size) {
    return api->QueryRunning(error, size);
}

// Event and Detail match their namesakes in host/extensions.rs.
enum class Event { AllLoaded, MapStart, MapEnd, Unload, DependenciesDropped };
enum class Detail { Name, Version, Description, Author, Url, Date };

EXPORT void mock_notify(IExtensionInterface* api, Event event) {
    switch (event) {
    case Event::AllLoaded: return api->OnExtensionsAllLoaded();
    case Event::MapStart: return api->OnCoreMapStart(nullptr, MAX_CLIENTS + 1, MAX_CLIENTS);
    case Event::MapEnd: return api->OnCoreMapEnd();
    case Event::Unload: return api->OnExtensionUnload();
    case Event::DependenciesDropped: return api->OnDependenciesDropped();
    }
}

EXPORT const char* mock_detail(IExtensionInterface* api, Detail detail) {
    switch (detail) {
    case Detail::Name: return api->GetExtensionName();
    case Detail::Version: return api->GetExtensionVerString();
    case Detail::Description: return api->GetExtensionDescription();
    case Detail::Author: return api->GetExtensionAuthor();
    case Detail::Url: return api->GetExtensionURL();
    case Detail::Date: return api->GetExtensionDateString();
    }
    return nullptr;
}
