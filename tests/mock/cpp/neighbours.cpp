// The handlers of other plugins' hooks. host/hooks.rs installs them.
#include "game/movement.h"
#include "game/slots.h"
#include "game/step.h"

// Matches `Handler` in host/hooks.rs.
struct Handler {
    void* entry;
    void* original;
    int slot;
    unsigned calls;
};

// A vtable hook and a detour for each of StepMove, TryPlayerMove and ProcessMovement.
static Handler handlers[6];

template <int Index, class R, class... A> static R METHOD handle(CGameMovement* self, A... arguments) {
    handlers[Index].calls++;
    return reinterpret_cast<R(METHOD*)(CGameMovement*, A...)>(handlers[Index].original)(self, arguments...);
}

template <int Index, class R, class... A, class... Given>
static void describe(R (CGameMovement::*method)(A...), Given&&... arguments) {
    const int slot = slot_of(method, arguments...);
    handlers[Index] = {reinterpret_cast<void*>(&handle<Index, R, A...>), nullptr, slot, 0};
    handlers[Index + 1] = {reinterpret_cast<void*>(&handle<Index + 1, R, A...>), nullptr, slot, 0};
}

EXPORT void mock_get_handler(int index, Handler* handler) {
    if (!handlers[0].entry) {
        Vector dest{};
        CGameTrace trace{};
        describe<0>(&CGameMovement::StepMove, dest, trace EXTRA_VALUES);
        describe<2>(&CGameMovement::TryPlayerMove, &dest, &trace SINCE_2025(0.0F) EXTRA_VALUES);
        describe<4>(&CGameMovement::ProcessMovement, nullptr, nullptr EXTRA_VALUES);
    }
    *handler = handlers[index];
}

EXPORT void mock_set_original(int index, void* original) { handlers[index].original = original; }

// What a superseding hook runs in StepMove's place.
static void METHOD own_step_move(CGameMovement* movement, Vector& dest, CGameTrace& trace EXTRA_PARAMETERS) {
    CHECK_EXTRAS();
    movement->step(dest, trace, [] {});
}
EXPORT void* mock_own_step_move() { return reinterpret_cast<void*>(&own_step_move); }

// Pages for stubs and trampolines. Being in a library keeps them within a 32-bit jump of the game.
EXPORT void* mock_page(unsigned index) {
    alignas(4096) static unsigned char pages[64][4096];
    return pages[index % 64];
}

// mock_catch runs `run`, and says whether mock_throw cut it short. Without a C++ runtime, Windows gets a
// structured exception, which is what a C++ one is there.
#ifdef _WIN32
constexpr unsigned long THROWN = 0xE04D4F43;
extern "C" void __stdcall RaiseException(unsigned long code, unsigned long flags, unsigned long count,
                                         const size_t* arguments);

EXPORT void mock_throw() { RaiseException(THROWN, 0, 0, nullptr); }
EXPORT bool mock_catch(void (*run)(void*), void* data) {
    __try {
        run(data);
    } __except (__exception_code() == THROWN) {
        return true;
    }
    return false;
}
#else
struct Thrown {};

EXPORT void mock_throw() { throw Thrown(); }
EXPORT bool mock_catch(void (*run)(void*), void* data) {
    try {
        run(data);
    } catch (const Thrown&) {
        return true;
    }
    return false;
}
#endif
