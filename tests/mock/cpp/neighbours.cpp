// The handlers of other plugins' hooks. host/hooks.rs installs them.
#include "game/movement.h"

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

static volatile bool probe_was_hit;
template <bool Hit, class R, class... A> static R METHOD probe(CGameMovement* /*self*/, A... /*arguments*/) {
    probe_was_hit = Hit;
    return R();
}

// Asks the compiler for a method's slot, by calling it on an object whose vtable holds only probes.
template <int Index, class R, class... A, class... Given>
static void describe(R (CGameMovement::*method)(A...), Given&&... arguments) {
    void* vtable[256];
    void** object = vtable;
    auto* volatile fake = reinterpret_cast<CGameMovement*>(&object);
    for (void*& entry : vtable) entry = reinterpret_cast<void*>(&probe<false, R, A...>);
    int slot = -1;
    do {
        vtable[++slot] = reinterpret_cast<void*>(&probe<true, R, A...>);
        (fake->*method)(arguments...);
    } while (!probe_was_hit);
    handlers[Index] = {reinterpret_cast<void*>(&handle<Index, R, A...>), nullptr, slot, 0};
    handlers[Index + 1] = {reinterpret_cast<void*>(&handle<Index + 1, R, A...>), nullptr, slot, 0};
}

EXPORT void mock_get_handler(int index, Handler* handler) {
    if (!handlers[0].entry) {
        Vector dest{};
        CGameTrace trace{};
        describe<0>(&CGameMovement::StepMove, dest, trace);
        describe<2>(&CGameMovement::TryPlayerMove, &dest, &trace SINCE_2025(0.0F));
        describe<4>(&CGameMovement::ProcessMovement, nullptr, nullptr);
    }
    *handler = handlers[index];
}

EXPORT void mock_set_original(int index, void* original) { handlers[index].original = original; }

// Pages for stubs and trampolines. Being in a library keeps them within a 32-bit jump of the game.
EXPORT void* mock_page(unsigned index) {
    alignas(4096) static unsigned char pages[64][4096];
    return pages[index % 64];
}
