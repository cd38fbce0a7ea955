// The two functions under test, and the traces that they make.
#include "observer.h"
#include "step.h"

const Script* script;
float multiplier_passed;

constexpr auto between_moves = [] { run_inside(Function::StepMove); };

#ifdef DISGUISE
void CGameMovement::step_in_disguise(Vector& dest, CGameTrace& trace) { step(dest, trace, between_moves); }
#endif

void CGameMovement::StepMove(Vector& dest, CGameTrace& trace EXTRA_PARAMETERS) {
    CHECK_EXTRAS();
#ifdef DISGUISE
    // Its structure cannot be followed through a pointer.
    void (CGameMovement::*const volatile body)(Vector&, CGameTrace&) = &CGameMovement::step_in_disguise;
    (this->*body)(dest, trace);
#else
    step(dest, trace, between_moves);
#endif
}

#if INLINE_STEP
void step_copy(CGameMovement& movement, Vector& dest, CGameTrace& trace) {
    asm volatile("nop"); // Identical functions would be folded into one.
    movement.step(dest, trace, between_moves);
}
#endif

int CGameMovement::ClipVelocity(Vector& in, Vector& normal, Vector& out, float overbounce) {
    out = in - normal * (in.dot(normal) * overbounce);
    const float still_inwards = out.dot(normal);
    if (still_inwards < 0) out = out - normal * still_inwards;
    return normal.z > 0 ? 1 : 2;
}

// The velocity that is left after meeting one plane, or the crease of two.
static Vector deflect(CGameMovement& movement, Vector velocity, Vector* planes, int count) {
    for (int i = 0; i < count; i++) {
        Vector clipped{};
        movement.ClipVelocity(velocity, planes[i], clipped, 1);
        if (count == 1 || clipped.dot(planes[1 - i]) >= 0) return clipped;
    }
    const Vector crease = planes[0].cross(planes[1]);
    return crease == Vector{} ? crease : crease * (crease.dot(velocity) / crease.dot(crease));
}

// TryPlayerMove's body. It is inlined twice, so that the replacement runs none of the original's code.
__attribute__((always_inline)) static inline int slide(CGameMovement& movement, Vector* first_dest,
                                                       CGameTrace* first_trace, float multiplier = 0) {
    if (multiplier != multiplier_passed) say(Channel::Fatal, "TryPlayerMove's float argument was damaged");
    Vector &origin = movement.mv->m_vecAbsOrigin, &velocity = movement.mv->m_vecVelocity;
    const Vector initial = velocity;
    Vector unclipped = velocity, planes[2];
    int plane_count = 0, blocked = 0;
    float time_left = world.frametime;
    bool moved = false;
    for (int bump = 0; bump < 4 && !script && velocity != Vector{}; bump++) {
        const Vector end = origin + velocity * time_left;
        CGameTrace trace;
        if (first_dest && end == *first_dest)
            trace = *first_trace;
        else
            movement.trace_player(origin, end, trace);
        if (trace.fraction > 0) origin = trace.endpos, unclipped = velocity, plane_count = 0, moved = true;
        if (trace.fraction == 1) break;
        if (trace.allsolid || plane_count == 2) {
            velocity = {};
            break;
        }
        movement.OnTryPlayerMoveCollision(trace);
        blocked |= trace.plane.normal.z > WALKABLE_NORMAL_Z ? 1 : 2;
        time_left -= time_left * trace.fraction;
        planes[plane_count++] = trace.plane.normal;
        velocity = deflect(movement, unclipped, planes, plane_count);
        if (velocity.dot(initial) <= 0 && (plane_count > 1 || movement.has_flag(FL_ONGROUND))) velocity = {};
    }
    if (script) {
        const State& answer = first_dest ? script->down : script->up;
        origin = answer.origin, velocity = answer.velocity;
    } else if (!moved) {
        velocity = {};
    }
    run_inside(Function::TryPlayerMove);
    movement.PlayerRoughLandingEffects(0);
    (first_dest ? report.down : report.up) = state_of(*movement.mv);
    return blocked;
}

int CGameMovement::TryPlayerMove(Vector* first_dest,
                                 CGameTrace* first_trace SINCE_2025(float multiplier) EXTRA_PARAMETERS) {
    CHECK_EXTRAS();
    return slide(*this, first_dest, first_trace SINCE_2025(multiplier));
}

// What a plugin like MomSurfFix runs in TryPlayerMove's place.
static int METHOD replacement(CGameMovement* movement, Vector* first_dest,
                              CGameTrace* first_trace SINCE_2025(float multiplier) EXTRA_PARAMETERS) {
    CHECK_EXTRAS();
    return slide(*movement, first_dest, first_trace SINCE_2025(multiplier));
}
EXPORT void* mock_replacement() { return reinterpret_cast<void*>(&replacement); }

// StepMove passes a multiplier of 0, which a lost argument could equal by luck. This passes another.
void CGameMovement::move_through_air() {
    multiplier_passed = GAME == CSS ? 0.375F : 0;
    TryPlayerMove(nullptr, nullptr SINCE_2025(multiplier_passed));
    multiplier_passed = 0;
}

unsigned CGameMovement::PlayerSolidMask(bool brushes_only) {
    return brushes_only ? 0x1400B : MASK_PLAYERSOLID;
}

void CGameMovement::TryTouchGround(const Vector& start, const Vector& end, const Vector& mins,
                                   const Vector& maxs, unsigned mask, int group, CGameTrace& trace) {
    if (mask != MASK_PLAYERSOLID || group != COLLISION_GROUP_PLAYER_MOVEMENT)
        say(Channel::Fatal, "a trace's arguments were damaged");
    trace = world.sweep(start, end, mins, maxs);
}

void CGameMovement::TracePlayerBBox(const Vector& start, const Vector& end, unsigned mask, int group,
                                    CGameTrace& trace) {
    TryTouchGround(start, end, GetPlayerMins(), GetPlayerMaxs(), mask, group, trace);
    if (!script) return;
    const bool drops = end.z < start.z;
    const Vector ceiling = {0, 0, script->raised.z < end.z && script->raised != start ? -1.0F : 0.0F};
    trace.endpos = drops ? script->drop_end : script->raised;
    trace.plane.normal = drops ? script->drop_normal : ceiling;
    trace.startsolid = trace.allsolid = drops && script->drop_solid;
    trace.fraction = (trace.endpos.z - start.z) / (end.z - start.z);
}
