// Forwards. SourceMod 1.13 moved their virtuals twice.
#include "shared.h"

enum { Param_Any = 0, Param_Cell = 2, Param_Float = 4, Param_Array = 9 };
constexpr unsigned MAX_ARGUMENTS = 32;
constexpr int SP_ERROR_PARAM = 4;
struct CallArgs;

// The namespace and the types give the methods' symbols SourceMod's own parameter lists.
namespace SourceMod {
enum ExecType : int;
enum ParamType : int;
class IForwardFilter;

#if !SINCE(13, 7351)
class IForward {
public:
    ADDED_VIRTUALS()
    virtual int PushCell(cell_t value) = 0;
    UNIMPLEMENTED(PushCellByRef)
    virtual int PushFloat(float value) = 0;
    UNIMPLEMENTED(PushFloatByRef)
    virtual int PushArray(cell_t* array, unsigned count, int flags) = 0;
    UNIMPLEMENTED(PushString, PushStringEx, Cancel)
#if SINCE(13, 7315)
    UNIMPLEMENTED(PushInt64)
#endif
    virtual ~IForward() = default;
    UNIMPLEMENTED(GetForwardName)
    virtual unsigned GetFunctionCount() = 0;
    UNIMPLEMENTED(GetExecType)
    virtual int Execute(cell_t* result, IForwardFilter* filter) = 0;
};
#else
class IForward {
public:
    virtual ~IForward() = default;
    ADDED_VIRTUALS()
    UNIMPLEMENTED(GetForwardName)
    virtual unsigned GetFunctionCount() = 0;
    UNIMPLEMENTED(GetExecType)
    virtual int Execute(cell_t* result, IForwardFilter* filter) = 0;
    virtual int PushArray(cell_t* array, unsigned count, int flags) = 0;
    UNIMPLEMENTED(PushString)
    virtual int PushCell(cell_t value) = 0;
    UNIMPLEMENTED(PushCellByRef)
    virtual int PushFloat(float value) = 0;
    UNIMPLEMENTED(PushFloatByRef, PushStringEx, Cancel, PushInt64)
    UNIMPLEMENTED_OVERLOAD(Execute, const CallArgs& /*arguments*/, cell_t* /*result*/, void* /*filter*/)
};
#endif
} // namespace SourceMod
using namespace SourceMod;

class Forward : public IForward {
public:
    int PushCell(cell_t value) override { return push({Param_Cell, value, nullptr}); }
    int PushFloat(float value) override {
        return push({Param_Float, __builtin_bit_cast(cell_t, value), nullptr});
    }
    int PushArray(cell_t* array, unsigned length, int /*flags*/) override {
        return push({Param_Array, static_cast<cell_t>(length), array});
    }
    unsigned GetFunctionCount() override {
        check_alive();
        return listeners;
    }
    int Execute(cell_t* result, IForwardFilter* filter) override {
        check_alive();
        if (filter || pushed != count)
            say(Channel::Fault, "forward %s was executed with wrong arguments", name);
        const unsigned given = pushed;
        pushed = 0;
        const cell_t answer = listeners > 0 ? host.call_listeners(name, arguments, given) : 0;
        if (!alive) say(Channel::Fault, "forward %s was released while it ran", name);
        if (result) *result = answer;
        return 0;
    }
    void check_alive() const {
        if (!alive) complain();
    }

    char name[64]{};
    int types[MAX_ARGUMENTS]{};
    Argument arguments[MAX_ARGUMENTS]{};
    unsigned count = 0, pushed = 0, listeners = 0;
    bool alive = true;

private:
    // Out of line, so that GetFunctionCount is as cheap as SourceMod's.
    __attribute__((noinline, noreturn)) void complain() const {
        say(Channel::Fatal, "forward %s was used after its release", name);
        __builtin_trap();
    }
    int push(const Argument& argument) {
        check_alive();
        if (pushed == count || (types[pushed] != Param_Any && types[pushed] != argument.type)) {
            say(Channel::Fault, "forward %s does not take that as argument %u", name, pushed + 1);
            return SP_ERROR_PARAM;
        }
        arguments[pushed++] = argument;
        return 0;
    }
};

EXPORT void mock_set_listeners(Forward* forward, unsigned listeners) { forward->listeners = listeners; }

// Places are reused as late as possible, so that a released forward stays recognisable.
constexpr unsigned MAX_FORWARDS = 32;
static Storage<Forward> forwards[MAX_FORWARDS];
static unsigned created;

class IForwardManager : public SMInterface {
public:
    using SMInterface::SMInterface;
    virtual IForward* CreateForward(const char* name, ExecType /*exec_type*/, unsigned count,
                                    const ParamType* types, ...) {
        Storage<Forward>& place = forwards[created++ % MAX_FORWARDS];
        if (place.get()->alive) say(Channel::Fatal, "too many forwards were never released");
        if (count > MAX_ARGUMENTS) return nullptr;
        Forward* forward = place.build();
        format(forward->name, sizeof forward->name, "%s", name);
        forward->count = count;
        va_list listed;
        __builtin_va_start(listed, types);
        for (unsigned i = 0; i < count; i++)
            forward->types[i] = types ? types[i] : __builtin_va_arg(listed, int);
        __builtin_va_end(listed);
        host.add(Kind::Forward, name, forward, nullptr);
        return forward;
    }
    UNIMPLEMENTED(CreateForwardEx, FindForward)
    virtual void ReleaseForward(IForward* released) {
        auto* forward = static_cast<Forward*>(released);
        forward->check_alive();
        forward->alive = false;
        host.remove(Kind::Forward, forward);
    }
};
static IForwardManager the_forward_manager("IForwardManager", 4);
SMInterface* const forward_manager = &the_forward_manager;
