// Clients and their entities.
#include "../entity.h"
#include "shared.h"

struct edict_t;

class IGamePlayer {
public:
    virtual const char* GetName() { return name; }
    UNIMPLEMENTED(GetIPAddress, GetAuthString, GetEdict)
    virtual bool IsInGame() { return entity != nullptr; }
    virtual bool IsConnected() { return user_id != -1; }
    virtual bool IsFakeClient() { return false; }
    UNIMPLEMENTED(GetAdminId, SetAdminId)
    virtual int GetUserId() { return user_id; }
    UNIMPLEMENTED(GetLanguageId, GetPlayerInfo)

    char name[128]{};
    int user_id = -1;
    CBaseEntity* entity = nullptr;
};
static constinit IGamePlayer players[MAX_CLIENTS + 1];

static bool is_client(int index) { return index >= 1 && index <= MAX_CLIENTS; }

class IClientListener {
public:
    virtual unsigned GetClientListenerVersion() = 0;
    virtual bool InterceptClientConnect(int client, char* error, size_t size) = 0;
    virtual void OnClientConnected(int client) = 0;
    virtual void OnClientPutInServer(int client) = 0;
    virtual void OnClientDisconnecting(int client) = 0;
    virtual void OnClientDisconnected(int client) = 0;
    virtual void OnClientAuthorized(int client, const char* steam_id) = 0;
    virtual void OnServerActivated(int max_clients) = 0;
    virtual bool OnClientPreAdminCheck(int client) = 0;
    virtual void OnClientPostAdminCheck(int client) = 0;
    virtual void OnMaxPlayersChanged(int max_clients) = 0;
    virtual void OnClientSettingsChanged(int client) = 0;
};

EXPORT void mock_set_client(int client, const char* name, int user_id, CBaseEntity* entity) {
    players[client].user_id = user_id;
    format(players[client].name, sizeof players[client].name, "%s", name);
    players[client].entity = entity;
}

// Matches `ClientEvent` in host/clients.rs.
enum class ClientEvent { ServerActivated, Connected, PutInServer, Disconnecting, Disconnected };

EXPORT void mock_tell_listener(IClientListener* listener, ClientEvent event, int client) {
    char error[256] = "";
    if (listener->GetClientListenerVersion() < 13)
        say(Channel::Fault, "a client listener's version is too old");
    switch (event) {
    case ClientEvent::ServerActivated:
        listener->OnMaxPlayersChanged(MAX_CLIENTS);
        return listener->OnServerActivated(MAX_CLIENTS);
    case ClientEvent::Connected:
        if (!listener->InterceptClientConnect(client, error, sizeof error))
            say(Channel::Fault, "client %d was turned away", client);
        listener->OnClientConnected(client);
        return listener->OnClientAuthorized(client, "STEAM_0:1:1");
    case ClientEvent::PutInServer:
        listener->OnClientPutInServer(client);
        listener->OnClientSettingsChanged(client);
        if (!listener->OnClientPreAdminCheck(client))
            say(Channel::Fault, "client %d's admin check was held up", client);
        return listener->OnClientPostAdminCheck(client);
    case ClientEvent::Disconnecting: return listener->OnClientDisconnecting(client);
    case ClientEvent::Disconnected: return listener->OnClientDisconnected(client);
    }
}

class IPlayerManager : public SMInterface {
public:
    using SMInterface::SMInterface;
    virtual void AddClientListener(IClientListener* listener) {
        host.add(Kind::ClientListener, "", listener, nullptr);
    }
    virtual void RemoveClientListener(IClientListener* listener) {
        host.remove(Kind::ClientListener, listener);
    }
    virtual IGamePlayer* GetGamePlayer(int client) { return is_client(client) ? &players[client] : nullptr; }
    UNIMPLEMENTED_OVERLOAD(GetGamePlayer, edict_t* /*edict*/)
    virtual int GetMaxClients() { return MAX_CLIENTS; }
    UNIMPLEMENTED(GetNumPlayers)
    virtual int GetClientOfUserId(int user_id) {
        for (int client = 1; user_id >= 0 && client <= MAX_CLIENTS; client++)
            if (players[client].user_id == user_id) return client;
        return 0;
    }
    UNIMPLEMENTED(IsServerActivated, GetReplyTo, SetReplyTo)
};
static IPlayerManager the_player_manager("IPlayerManager", SINCE(12, 6913) ? 22 : 21);
SMInterface* const player_manager = &the_player_manager;

struct sm_datatable_info_t {
    const typedescription_t* field;
    unsigned actual_offset;
};

class IGameHelpers : public SMInterface {
public:
    using SMInterface::SMInterface;
    UNIMPLEMENTED(FindInSendTable, FindServerClass, FindInDataMap)
    virtual const datamap_t* GetDataMap(CBaseEntity* entity) { return entity->GetDataDescMap(); }
    UNIMPLEMENTED(SetEdictStateChanged, TextMsg, IsLANServer, FindSendPropInfo, EdictOfIndex, IndexOfEdict,
                  GetHandleEntity, SetHandleEntity)
    virtual const char* GetCurrentMap() { return current_map; }
    virtual void ServerCommand(const char* text) {
        has_queued_work = true;
        say(Channel::Command, "%s", text);
    }
    virtual CBaseEntity* ReferenceToEntity(cell_t index) {
        return is_client(index) ? players[index].entity : nullptr;
    }
    UNIMPLEMENTED(EntityToReference)
    virtual cell_t EntityToBCompatRef(CBaseEntity* entity) {
        for (int client = 1; entity && client <= MAX_CLIENTS; client++)
            if (players[client].entity == entity) return client;
        return -1;
    }
    UNIMPLEMENTED(IndexToReference, ReferenceToIndex, ReferenceToBCompatRef, GetGlobalEntityList,
                  AddDelayedKick, GetSendPropOffset, HintTextMsg, GetValveCommandLine)
    UNIMPLEMENTED_OVERLOAD(GetEntityClassname, edict_t* /*edict*/)
    UNIMPLEMENTED_OVERLOAD(GetEntityClassname, CBaseEntity* /*entity*/)
    UNIMPLEMENTED(IsMapValid)
    virtual bool FindDataMapInfo(const datamap_t* map, const char* name, sm_datatable_info_t* info) {
        for (; map; map = map->base) {
            for (const typedescription_t* field = map->fields; field < map->fields + map->count; field++) {
                if (!equal(field->name, name)) continue;
                *info = {field, static_cast<unsigned>(field->offset)};
                return true;
            }
        }
        return false;
    }
    UNIMPLEMENTED(GetServerSteam3Id, GetServerSteamId64)
};
static IGameHelpers the_game_helpers("IGameHelpers", SINCE(13, 7224) ? 13 : SINCE(12, 7139) ? 12 : 11);
SMInterface* const game_helpers = &the_game_helpers;
