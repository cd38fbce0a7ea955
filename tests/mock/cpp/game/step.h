// StepMove's body, which the game and the plugins that replace it share.
#pragma once
#include "movement.h"

template <class F>
__attribute__((always_inline)) inline void CGameMovement::step(Vector& dest, CGameTrace& trace,
                                                               F between_moves) {
    const Vector start = mv->m_vecAbsOrigin, start_velocity = mv->m_vecVelocity;
    const float reach = player->steps_automatically ? player->step_size + SURFACE_GAP : 0;

    Vector target = dest;
    TryPlayerMove(&target, &trace);
    const Vector down = mv->m_vecAbsOrigin, down_velocity = mv->m_vecVelocity;
    between_moves();
    if (NO_BOOST && down_velocity.z > SLIDE_SPEED) {
        if (down.z > start.z) mv->m_outStepHeight += down.z - start.z;
        return;
    }

    mv->m_vecAbsOrigin = start;
    mv->m_vecVelocity = start_velocity;
    trace_player(mv->m_vecAbsOrigin, start.raised(reach), trace);
    if (!trace.startsolid && !trace.allsolid) mv->m_vecAbsOrigin = trace.endpos;
    TryPlayerMove();
    trace_player(mv->m_vecAbsOrigin, mv->m_vecAbsOrigin.raised(-reach), trace);
    if (!trace.startsolid && !trace.allsolid) mv->m_vecAbsOrigin = trace.endpos;

    if (trace.plane.normal.z < WALKABLE_NORMAL_Z ||
        (down - start).flat_length_squared() > (mv->m_vecAbsOrigin - start).flat_length_squared()) {
        mv->m_vecAbsOrigin = down;
        mv->m_vecVelocity = down_velocity;
    } else if (!NO_BOOST) {
        mv->m_vecVelocity.z = down_velocity.z; // The boost.
    }
    const float rise = mv->m_vecAbsOrigin.z - start.z;
    if (rise > 0) mv->m_outStepHeight += rise;
}
