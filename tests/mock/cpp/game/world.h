// The map, and boxes swept through it.
#pragma once
#include "../entity.h"
#include "../runtime.h"

struct Vector {
    float x, y, z;

    Vector operator+(const Vector& other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vector operator*(float scale) const { return {x * scale, y * scale, z * scale}; }
    bool operator==(const Vector& other) const = default;
    float dot(const Vector& other) const { return x * other.x + y * other.y + z * other.z; }
    Vector cross(const Vector& v) const { return {y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x}; }
    float length() const { return __builtin_sqrtf(dot(*this)); }
    float flat_length_squared() const { return x * x + y * y; }
    Vector raised(float height) const { return {x, y, z + height}; }
};

// How far short of a surface a sweep stops.
constexpr float SURFACE_GAP = 0.03125F;
// A player who rises faster is not on the ground.
constexpr float SLIDE_SPEED = 140;
constexpr double WALKABLE_NORMAL_Z = 0.7;

struct CGameTrace {
    Vector startpos, endpos;
    struct {
        Vector normal;
        float dist;
        unsigned char type, signbits, pad[2];
    } plane;
    float fraction;
    int contents;
    unsigned short dispFlags;
    bool allsolid, startsolid;
    float fractionleftsolid;
    const char* surface_name;
    short surface_properties, surface_flags;
    int hitgroup;
    short physicsbone;
    CBaseEntity* entity;
    int hitbox;
};

// Plane, Brush and World match their namesakes in host/world.rs.
struct Plane {
    Vector normal;
    float distance;
};

// The space behind all of its planes, which need not enclose it.
struct Brush {
    int count;
    Plane planes[2];
};

struct World {
    float frametime, gravity, friction, acceleration, water_height;
    Brush brushes[2];

    CGameTrace sweep(const Vector& start, const Vector& end, const Vector& mins, const Vector& maxs) const;
};

extern World world;
