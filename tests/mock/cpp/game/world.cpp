#include "world.h"

World world;

// Shortens the trace if the box meets this brush sooner.
static void clip(const Brush& brush, const Vector& start, const Vector& end, const Vector& mins,
                 const Vector& maxs, CGameTrace& trace) {
    float enter = -1, leave = 1;
    const Plane* entered = nullptr;
    bool ends_outside = false;
    for (int i = 0; i < brush.count; i++) {
        const Vector& normal = brush.planes[i].normal;
        const Vector nearest_corner = {normal.x < 0 ? maxs.x : mins.x, normal.y < 0 ? maxs.y : mins.y,
                                       normal.z < 0 ? maxs.z : mins.z};
        const float distance = brush.planes[i].distance - nearest_corner.dot(normal);
        const float before = start.dot(normal) - distance, after = end.dot(normal) - distance;
        if (before > 0 && after > 0) return;
        if (before > 0) {
            const float at = before > SURFACE_GAP ? (before - SURFACE_GAP) / (before - after) : 0;
            if (at > enter) enter = at, entered = &brush.planes[i];
        } else if (after > 0) {
            const float at = (before + SURFACE_GAP) / (before - after);
            if (at < leave) leave = at;
            ends_outside = true;
        }
    }
    if (!entered) {
        trace.startsolid = true;
        if (!ends_outside) trace.allsolid = true, trace.fraction = 0;
    } else if (enter < leave && enter < trace.fraction) {
        trace.fraction = enter;
        trace.plane.normal = entered->normal;
        trace.plane.dist = entered->distance;
        trace.contents = 1;
    }
}

CGameTrace World::sweep(const Vector& start, const Vector& end, const Vector& mins,
                        const Vector& maxs) const {
    CGameTrace trace{};
    trace.fraction = 1;
    trace.surface_name = "**empty**";
    for (const Brush& brush : brushes)
        if (brush.count > 0) clip(brush, start, end, mins, maxs, trace);
    // The engine sweeps the box's centre, so the start that it reports is rounded.
    const Vector centre = (mins + maxs) * 0.5F;
    trace.startpos = start + centre - centre;
    trace.endpos = trace.fraction == 1 ? end : start + (end - start) * trace.fraction;
    // Without rounding on level floors, a drop of 96 units is exactly that.
    if (trace.plane.normal.z == 1 && trace.fraction > 0) trace.endpos.z = trace.plane.dist + SURFACE_GAP;
    return trace;
}
