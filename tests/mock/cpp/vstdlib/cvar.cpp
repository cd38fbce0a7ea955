// ICvar, and the engine's handling of a ConVar's name typed at the console.
#include "convar.h"

using ChangeCallback = void (*)(IConVar*, const char*, float);
static ChangeCallback callbacks[8];
static ConCommandBase* first;

static ConCommandBase* find(const char* name) {
    ConCommandBase* entry = first;
    while (entry && strcasecmp(entry->GetName(), name) != 0) entry = entry->next;
    return entry;
}

static ConVar* find_variable(const char* name) {
    ConCommandBase* entry = find(name);
    return entry && !entry->IsCommand() ? static_cast<ConVar*>(entry) : nullptr;
}

static void replace_callback(ChangeCallback old, ChangeCallback next) {
    for (ChangeCallback& callback : callbacks) {
        if (callback != old) continue;
        callback = next;
        return;
    }
}

void call_change_callbacks(ConVar* variable, const char* old_text, float old_number) {
    if (variable->IsFlagSet(FCVAR_NOTIFY) && !equal(old_text, variable->text))
        say(Channel::Console, "server_cvar: \"%s\" \"%s\"", variable->name, variable->text);
    for (const ChangeCallback callback : callbacks)
        if (callback) callback(variable, old_text, old_number);
}

class CCvar {
public:
    UNIMPLEMENTED(Connect, Disconnect, QueryInterface, Init, Shutdown)
    CSGO_ONLY(UNIMPLEMENTED(GetDependencies, GetTier, Reconnect, IsSingleton))
    UNIMPLEMENTED(AllocateDLLIdentifier)
    virtual void RegisterConCommand(ConCommandBase* entry CSGO_ONLY(, bool /*use_command_line*/ = true)) {
        if (entry->IsRegistered()) return;
        entry->registered = true;
        if (!find(entry->GetName())) {
            entry->next = first;
            first = entry;
            return;
        }
        say(Channel::Fault, "%s was registered twice", entry->GetName());
        ConVar* older = find_variable(entry->GetName());
        if (older && !entry->IsCommand()) static_cast<ConVar*>(entry)->parent = older;
    }
    virtual void UnregisterConCommand(ConCommandBase* entry) {
        entry->registered = false;
        ConCommandBase** link = &first;
        while (*link && *link != entry) link = &(*link)->next;
        if (*link) *link = entry->next;
        entry->next = nullptr;
    }
    UNIMPLEMENTED(UnregisterConCommands, GetCommandLineValue)
    virtual ConCommandBase* FindCommandBase(const char* name) { return find(name); }
    virtual const ConCommandBase* FindCommandBase(const char* name) const { return find(name); }
    virtual ConVar* FindVar(const char* name) { return find_variable(name); }
    virtual const ConVar* FindVar(const char* name) const { return find_variable(name); }
    UNIMPLEMENTED(FindCommand, FindCommandConst)
#if !IS_CSGO
    UNIMPLEMENTED(GetCommands, GetCommandsConst)
#endif
    virtual void InstallGlobalChangeCallback(ChangeCallback callback) { replace_callback(nullptr, callback); }
    virtual void RemoveGlobalChangeCallback(ChangeCallback callback) { replace_callback(callback, nullptr); }
    UNIMPLEMENTED(CallGlobalChangeCallbacks, InstallConsoleDisplayFunc, RemoveConsoleDisplayFunc)
};
static CCvar cvar;

// Another engine branch's console. It has the name of CS:GO's, but other slots.
static void refuse() { say(Channel::Fatal, "a slot of another engine's console was called"); }

EXPORT void* CreateInterface(const char* name, int* failed) {
    const bool known = equal(name, IS_CSGO || OTHER_ENGINE ? "VEngineCvar007" : "VEngineCvar004");
    if (failed) *failed = !known;
    if (!known) return nullptr;
    if (!OTHER_ENGINE) return &cvar;
    static void (*vtable[64])(), (**object)() = vtable;
    for (auto*& slot : vtable) slot = refuse;
    return &object;
}

// Another extension has its own tier1, and so its own vtables.
class ForeignConVar : public ConVar {
    using ConVar::ConVar;
};

// What SourceMod, its plugins and other extensions own.
static ConCommandBase* owned[32];

static ConCommandBase** find_owned(const ConCommandBase* entry) {
    for (ConCommandBase*& place : owned)
        if (place == entry) return &place;
    return nullptr;
}

// Creates a ConVar in `page`, or a command if there is no value. The texts must outlive it.
EXPORT bool mock_create(void* page, const char* name, const char* value, bool is_foreign) {
    ConCommandBase** place = find_owned(nullptr);
    if (find(name) || !place) return false;
    if (!value)
        *place = new (page) ConCommandBase(name, "", 0);
    else
        *place = is_foreign ? new (page) ForeignConVar(name, value) : new (page) ConVar(name, value);
    cvar.RegisterConCommand(*place);
    return true;
}

// Unregisters what mock_create made, and returns its page.
EXPORT void* mock_remove(const char* name) {
    ConCommandBase *entry = find(name), **place = find_owned(entry);
    if (!entry || !place) return nullptr;
    cvar.UnregisterConCommand(entry);
    *place = nullptr;
    return entry;
}

EXPORT const char* mock_value(const char* name) {
    const ConVar* variable = find_variable(name);
    return variable ? variable->parent->text : nullptr;
}

static void describe(ConVar& variable) {
    if (dynamic_cast<ConVar_ServerBounded*>(&variable)) return;
    char line[1024];
    size_t length = format(line, sizeof line, "\"%s\" = \"%s\"", variable.GetName(), variable.text);
    const auto add = [&](const char* pattern, auto value) {
        length += format(line + length, sizeof line - length, pattern, value);
    };
    if (strcasecmp(variable.text, variable.default_text) != 0) add(" ( def. \"%s\" )", variable.default_text);
    if (variable.has_min) add(" min. %f", static_cast<double>(variable.min));
    if (variable.has_max) add(" max. %f", static_cast<double>(variable.max));
    if (variable.IsFlagSet(FCVAR_NOTIFY)) add("\n %s", "notify");
    if (*variable.GetHelpText()) add("\n - %s", variable.GetHelpText());
    say(Channel::Console, "%s", line);
}

// Sets a ConVar, or describes it if there is no value. False if nothing has that name.
EXPORT bool mock_type(const char* name, const char* value) {
    ConVar* variable = find_variable(name);
    if (variable && value)
        static_cast<IConVar*>(variable)->SetValue(value);
    else if (variable)
        describe(*variable);
    return find(name) != nullptr;
}

EXPORT void mock_report_leftovers() {
    for (const ConCommandBase* entry = first; entry; entry = entry->next)
        if (!find_owned(entry)) say(Channel::Fault, "left behind: ConVar %s", entry->name);
    for (const ConCommandBase* entry : owned)
        if (entry && !entry->registered) say(Channel::Fault, "another's %s was unregistered", entry->name);
    for (const ChangeCallback callback : callbacks)
        if (callback) say(Channel::Fault, "left behind: a ConVar change callback");
}
