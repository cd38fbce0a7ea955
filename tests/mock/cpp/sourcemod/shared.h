// SourceMod's interfaces, in the order of its headers. The version is 1.MINOR.0.BUILD.
#pragma once
#include "../runtime.h"

#define SINCE(minor, build) (MINOR > minor || (MINOR == minor && BUILD >= build))

// A future build's additions. There are enough that no slot that the mock serves lands on another such.
#if MOVED_SLOTS
#define ADDED_VIRTUALS() UNIMPLEMENTED(Added1, Added2, Added3, Added4, Added5, Added6, Added7, Added8, Added9)
#else
#define ADDED_VIRTUALS()
#endif

using cell_t = int;
constexpr int MAX_CLIENTS = 64;

// What an extension can hand to SourceMod. Matches `Kind` in host/registry.rs.
enum class Kind {
    FrameHook,
    FrameAction,
    ClientListener,
    RootCommand,
    Forward,
    PluginIterator,
    Native,
    Library
};

// One argument of a forward. Matches `Argument` in host/plugins.rs.
struct Argument {
    int type;
    cell_t value;
    const cell_t* array;
};

// Matches `Host` in host/ffi.rs.
struct Host {
    bool (*add)(Kind kind, const char* name, const void* pointer, const void* data);
    bool (*remove)(Kind kind, const void* pointer);
    cell_t (*call_listeners)(const char* forward, const Argument* arguments, unsigned count);
    const char *game_path, *sourcemod_path, *game_folder;
};
extern Host host;

class SMInterface {
public:
    constexpr SMInterface(const char* name, unsigned version) : name(name), version(version) {}
    virtual unsigned GetInterfaceVersion() { return version; }
    virtual const char* GetInterfaceName() { return name; }
    virtual bool IsVersionCompatible(unsigned wanted) { return wanted <= version; }

private:
    const char* name;
    unsigned version;
};

extern SMInterface *const source_mod, *const root_console, *const game_helpers, *const player_manager,
                                                                                    *const forward_manager,
                                                                                        *const plugin_manager;

class IExtension;
class IShareSys;

class IExtensionInterface {
public:
    virtual unsigned GetExtensionVersion() = 0;
    virtual bool OnExtensionLoad(IExtension* me, IShareSys* sys, char* error, size_t size, bool late) = 0;
    virtual void OnExtensionUnload() = 0;
    virtual void OnExtensionsAllLoaded() = 0;
    virtual void OnExtensionPauseChange(bool pause) = 0;
    virtual bool QueryInterfaceDrop(SMInterface* dropped) = 0;
    virtual void NotifyInterfaceDrop(SMInterface* dropped) = 0;
    virtual bool QueryRunning(char* error, size_t size) = 0;
    virtual bool IsMetamodExtension() = 0;
    virtual const char* GetExtensionName() = 0;
    virtual const char* GetExtensionURL() = 0;
    virtual const char* GetExtensionTag() = 0;
    virtual const char* GetExtensionAuthor() = 0;
    virtual const char* GetExtensionVerString() = 0;
    virtual const char* GetExtensionDescription() = 0;
    virtual const char* GetExtensionDateString() = 0;
    virtual void OnCoreMapStart(void* edicts, int edict_count, int max_clients) = 0;
    virtual void OnDependenciesDropped() = 0;
    virtual void OnCoreMapEnd() = 0;
};

class IExtension {
public:
    explicit IExtension(IExtensionInterface* api) : api(api) {}
    virtual bool IsLoaded() { return true; }
    virtual IExtensionInterface* GetAPI() { return api; }
    UNIMPLEMENTED(GetFilename, GetIdentity, FindFirstDependency, FindNextDependency, FreeDependencyIterator,
                  IsRunning, IsExternal)

private:
    IExtensionInterface* api;
};

// Empty between maps.
extern char current_map[256];

// Set when a frame action or a command is queued with the host.
extern bool has_queued_work;
