// ConVars, with each game's layout and order of virtuals. IS_CSGO is 0 or 1.
#pragma once
#include "../runtime.h"

#if IS_CSGO
#define CSGO_ONLY(...) __VA_ARGS__
#else
#define CSGO_ONLY(...)
#endif

constexpr int FCVAR_NOTIFY = 0x100;
struct Color {
    unsigned char channels[4];
};

class ConCommandBase {
public:
    ConCommandBase(const char* name, const char* help, int flags) : name(name), help(help), flags(flags) {}
    virtual ~ConCommandBase() = default;
    virtual bool IsCommand() const { return true; }
    virtual bool IsFlagSet(int flag) const { return (flags & flag) != 0; }
    UNIMPLEMENTED(AddFlags CSGO_ONLY(, RemoveFlags, GetFlags))
    virtual const char* GetName() const { return name; }
    virtual const char* GetHelpText() const { return help; }
    virtual bool IsRegistered() const { return registered; }
    UNIMPLEMENTED(GetDLLIdentifier, CreateBase, Init)

    ConCommandBase* next = nullptr;
    bool registered = false;
    const char* name;
    const char* help;
    int flags;
};

class IConVar {
public:
    virtual void SetValue(const char* value) = 0;
    virtual void SetValue(float value) = 0;
    virtual void SetValue(int value) = 0;
#if IS_CSGO
    UNIMPLEMENTED_OVERLOAD(SetValue, Color /*value*/)
#endif
    virtual const char* GetName() const = 0;
    CSGO_ONLY(UNIMPLEMENTED(GetBaseName))
    virtual bool IsFlagSet(int flag) const = 0;
};

class ConVar : public ConCommandBase, public IConVar {
public:
    ConVar(const char* name, const char* value);
    bool IsCommand() const override { return false; }
    bool IsFlagSet(int flag) const override { return (parent->flags & flag) != 0; }
    const char* GetName() const override { return parent->name; }
#if IS_CSGO
    virtual float GetFloat() const { return parent->number; }
    virtual int GetInt() const { return parent->integer; }
#endif
    void SetValue(const char* value) override { parent->InternalSetValue(value); }
    void SetValue(float value) override;
    void SetValue(int value) override;
    virtual void InternalSetValue(const char* value);

    ConVar* parent = this;
    const char* default_text;
    char* text = nullptr;
    int capacity = 0;
    float number = 0;
    int integer = 0;
#if IS_CSGO && !OLD_CONVAR
    int added_in_2022[4]{};
#endif
    bool has_min = false;
    float min = 0;
    bool has_max = false;
    float max = 0;
    // Callbacks and the like, which the real code would follow if they were not zero.
    size_t rest[IS_CSGO ? 5 : 1]{};
};

// A real subclass, which the description asks RTTI about.
class ConVar_ServerBounded : public ConVar {};

void call_change_callbacks(ConVar* variable, const char* old_text, float old_number);
