// The list of plugins, and the context in which one calls a native. SourceMod 1.13 changed both.
#include "shared.h"

constexpr int SP_ERROR_INVALID_ADDRESS = 5;

class IPluginContext {
public:
    IPluginContext(cell_t* memory, unsigned cells, char* error, size_t size)
        : memory(memory), cells(cells), error(error), size(size) {}
    virtual ~IPluginContext() = default;
    ADDED_VIRTUALS()
#if !SINCE(13, 7351)
    UNIMPLEMENTED(GetVirtualMachine, GetContext, IsDebugging, SetDebugBreak, GetDebugInfo, HeapAlloc, HeapPop,
                  HeapRelease, FindNativeByName)
    UNIMPLEMENTED(GetNativeByIndex, GetNativesNum, FindPublicByName, GetPublicByIndex, GetPublicsNum)
#endif
    UNIMPLEMENTED(GetPubvarByIndex, FindPubvarByName, GetPubvarAddrs, GetPubVarsNum)
#if SINCE(13, 7351)
    UNIMPLEMENTED(GetFunctionByName, GetFunctionById, IsDebugging, IsPaused, GetMemUsage, GetFilename,
                  UsesDirectArrays)
#endif
    virtual int LocalToPhysAddr(cell_t address, cell_t** out) {
        if (static_cast<unsigned>(address) / sizeof(cell_t) >= cells) return SP_ERROR_INVALID_ADDRESS;
        *out = memory + address / sizeof(cell_t);
        return 0;
    }
    UNIMPLEMENTED(LocalToString, StringToLocal, StringToLocalUTF8)
#if !SINCE(13, 7351)
    UNIMPLEMENTED(PushCell, PushCellArray, PushString, PushCellsFromArray, BindNatives, BindNative,
                  BindNativeToAny, Execute)
#endif
    UNIMPLEMENTED(ThrowNativeErrorEx)
    virtual cell_t ThrowNativeError(const char* pattern, ...) {
        FORMAT_ARGUMENTS(text, 1024, pattern);
        format(error, size, "error: %s", text);
        return 0;
    }
#if !SINCE(13, 7351)
    UNIMPLEMENTED(GetFunctionByName, GetFunctionById, GetIdentity, GetNullRef, LocalToStringNULL,
                  BindNativeToIndex, IsInExec, GetRuntime)
    UNIMPLEMENTED(Execute2, GetLastNativeError, GetLocalParams, SetKey, GetKey, ClearLastNativeError, APIv2,
                  ReportError)
#else
    UNIMPLEMENTED(GetNullRef, LocalToStringNULL, IsInExec, GetRuntime, GetLastNativeError, GetKey,
                  ReportError, ReportErrorVA, ReportFatalError)
    UNIMPLEMENTED(ReportFatalErrorVA, ReportErrorNumber, BlamePluginError, CreateFrameIterator,
                  DestroyFrameIterator, HeapAlloc2dArray)
#endif

private:
    cell_t* memory;
    unsigned cells;
    char* error;
    size_t size;
};

using Native = cell_t (*)(IPluginContext*, const cell_t*);

// `native` points into the extension's own table, as SourceMod's pointer does.
EXPORT cell_t mock_call_native(const Native* native, const cell_t* parameters, cell_t* memory, unsigned cells,
                               unsigned times, char* error, size_t size) {
    IPluginContext context(memory, cells, error, size);
    cell_t result = 0;
    while (times-- > 0) result = (*native)(&context, parameters);
    return result;
}

struct sm_plugininfo_t {
    const char *name, *author, *description, *version, *url;
};

class IPlugin {
public:
    IPlugin(const char* name, const char* file, int status)
        : info{name, "", "", "1.0.0", ""}, file(file), status(status) {}
    virtual ~IPlugin() = default;
    ADDED_VIRTUALS()
    UNIMPLEMENTED(GetType, GetBaseContext)
#if !SINCE(13, 7349)
    UNIMPLEMENTED(GetContext, GetPluginStructure)
#endif
    virtual const sm_plugininfo_t* GetPublicInfo() { return &info; }
    virtual const char* GetFilename() { return file; }
    UNIMPLEMENTED(IsDebugging)
    virtual int GetStatus() { return status; }
    UNIMPLEMENTED(SetPauseState, GetSerial, GetIdentity, SetProperty, GetProperty, GetRuntime, GetPhrases,
                  GetMyHandle)

private:
    sm_plugininfo_t info;
    const char* file;
    int status;
};

static Storage<IPlugin> plugins[16];
static unsigned plugin_count;

// The texts must outlive the plugin.
EXPORT bool mock_add_plugin(const char* name, const char* file, int status) {
    if (plugin_count == sizeof plugins / sizeof *plugins) return false;
    plugins[plugin_count++].build(name, file, status);
    return true;
}

EXPORT void mock_remove_plugins() { plugin_count = 0; }

class IPluginIterator {
public:
    virtual ~IPluginIterator() = default;
    virtual bool MorePlugins() { return index < plugin_count; }
    virtual IPlugin* GetPlugin() { return plugins[index].get(); }
    virtual void NextPlugin() { index++; }
    virtual void Release() {
        host.remove(Kind::PluginIterator, this);
        release(this);
    }

private:
    unsigned index = 0;
};

class IPluginManager : public SMInterface {
public:
    using SMInterface::SMInterface;
    UNIMPLEMENTED(LoadPlugin, UnloadPlugin, FindPluginByContext)
    virtual unsigned GetPluginCount() { return plugin_count; }
    virtual IPluginIterator* GetPluginIterator() {
        auto* iterator = new (allocate(sizeof(IPluginIterator))) IPluginIterator;
        host.add(Kind::PluginIterator, "", iterator, nullptr);
        return iterator;
    }
    UNIMPLEMENTED(AddPluginsListener_V1, RemovePluginsListener_V1, PluginFromHandle, AddPluginsListener,
                  RemovePluginsListener)
};
static IPluginManager the_plugin_manager("IPluginManager", 8);
SMInterface* const plugin_manager = &the_plugin_manager;
