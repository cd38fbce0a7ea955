// What the game and SourceMod both know of an entity.
#pragma once

enum FieldType { FIELD_VECTOR = 3, FIELD_INTEGER = 5, FIELD_CHARACTER = 8, FIELD_POSITION_VECTOR = 15 };

// The first members of the real structure, which all games share.
struct typedescription_t {
    FieldType type;
    const char* name;
    int offset;
};

struct datamap_t {
    const typedescription_t* fields;
    int count;
    const char* class_name;
    const datamap_t* base;
};

class CBaseEntity {
public:
    virtual const datamap_t* GetDataDescMap() = 0;
};
