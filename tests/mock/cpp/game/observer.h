// How the host watches and scripts a move. The structures match their namesakes in host/game.rs.
#pragma once
#include "movement.h"

struct State {
    Vector origin, velocity;
    float step_height;
};

// Answers for one StepMove's moves and traces.
struct Script {
    State down, up;
    Vector raised, drop_end, drop_normal;
    bool drop_solid;
};

struct Report {
    State after_move;
    // Around the last StepMove. `up` has been lowered to the ground.
    State start, down, up, result;
    int step_moves;
    // Set when StepMove changed a byte that is not its own.
    bool has_stray_write;
    int stray_offset;
};

extern Report report;
extern const Script* script;
// What TryPlayerMove's caller gave as its float argument.
extern float multiplier_passed;

// In the order of `FUNCTIONS` in host/hooks.rs.
enum class Function { StepMove, TryPlayerMove, ProcessMovement };

// What each function's next call runs from its body, if anything.
extern void (*inside[3])(Function);
__attribute__((always_inline)) inline void run_inside(Function function) {
    auto& pending = inside[static_cast<int>(function)];
    if (auto* run = pending) pending = nullptr, run(function);
}

// StepMove's code at another address.
void step_copy(CGameMovement& movement, Vector& dest, CGameTrace& trace);

inline State state_of(const CMoveData& move) {
    return {move.m_vecAbsOrigin, move.m_vecVelocity, move.m_outStepHeight};
}

// Calls StepMove as WalkMove does, and records it in `report`.
void observe_step_move(CGameMovement& movement, Vector& dest, CGameTrace& trace);
