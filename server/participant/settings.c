#include "server/participant/settings.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "server/participant/host.h"

#include <math.h>
#include <stdarg.h>

#define NO_NODE UINT32_MAX // after a mistake, when no path is needed any more

physd_setting settings_open(settings *s, const char *text, size_t size, const field_list *fields) {
    s->fields = fields;
    s->mistake = (physd_error){0};
    s->missing = s->name_count = s->name_bytes = 0;
    const bool parsed = json_tree_parse(&s->tree, text, size, &s->mistake) == PHYSD_OK;
    return (physd_setting){&law_host, s, parsed ? JSON_ROOT : NO_NODE};
}

void settings_close(settings *s) {
    json_tree_free(&s->tree);
}

static json_node node_of(physd_setting s) {
    const settings *all = s.document;
    return s.node == NO_NODE ? (json_node){0} : all->tree.nodes.all[s.node];
}

// ---- Mistakes -----------------------------------------------------------------------------------

bool setting_refused(physd_setting s) {
    return ((const settings *)s.document)->mistake.status != PHYSD_OK;
}

void setting_refuse(physd_setting s, const char *format, ...) {
    settings *all = s.document;
    if (setting_refused(s))
        return;
    physd_error *mistake = &all->mistake;
    mistake->status = PHYSD_INVALID;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mistake->message, sizeof mistake->message, format, arguments);
    va_end(arguments);
    error_prefix(mistake, s.node == JSON_ROOT ? "the settings " : " ");
    for (uint32_t at = s.node; at != JSON_ROOT; at = all->tree.nodes.all[at].parent) {
        const json_node *node = &all->tree.nodes.all[at];
        if (node->key)
            error_prefix(mistake, "%s%.48s", node->parent == JSON_ROOT ? "" : ".", node->key);
        else
            error_prefix(mistake, "[%u]", node->index);
    }
}

// If what should hold the value is missing too, that is named.
static void refuse_missing(physd_setting s) {
    settings *all = s.document;
    if (setting_refused(s))
        return;
    while (all->tree.nodes.all[node_of(s).parent].type == JSON_ABSENT)
        s.node = node_of(s).parent;
    all->missing = s.node;
    setting_refuse(s, "is missing");
}

// False for a value that is absent, which is a mistake if it is `required`, or of another type.
static bool is_a(physd_setting s, json_type type, bool required) {
    static const char *const names[] = {
        [JSON_NULL] = "null",           [JSON_BOOL] = "true or false", [JSON_NUMBER] = "a number",
        [JSON_TEXT] = "text in quotes", [JSON_LIST] = "a list",        [JSON_OBJECT] = "an object",
    };
    const json_type found = node_of(s).type;
    if (found == JSON_ABSENT && required)
        refuse_missing(s);
    else if (found == JSON_TEXT && type != JSON_TEXT)
        setting_refuse(s, "must be %s (got \"%.32s\")%s", names[type], node_of(s).text,
                       comma_advice(node_of(s).text));
    else if (found != JSON_ABSENT && found != type)
        setting_refuse(s, "must be %s (got %s)", names[type], names[found]);
    return found == type;
}

static void refuse_unknown(settings *all, uint32_t unknown, const char *const *known) {
    all->mistake = (physd_error){0};
    setting_refuse((physd_setting){&law_host, all, unknown}, "is not a key here; %s",
                   known[0] ? hint_for(all->tree.nodes.all[unknown].key, known).text
                            : "there are none");
}

static void refuse_unasked(settings *all) {
    const json_node *nodes = all->tree.nodes.all;
    const uint32_t count = all->tree.nodes.count;
    uint32_t unknown = count - 1; // outer values come later
    while (unknown > 0 &&
           (nodes[unknown].asked || !nodes[unknown].key || !nodes[nodes[unknown].parent].asked))
        unknown--;
    if (unknown == 0)
        return;
    const char *known[SETTINGS_NAMES + 1] = {0};
    for (uint32_t i = 1, listed = 0; i < count && listed < SETTINGS_NAMES; i++) {
        bool is_new = nodes[i].asked && nodes[i].key && nodes[i].parent == nodes[unknown].parent;
        for (uint32_t k = 0; is_new && k < listed; k++)
            is_new = !same_name(known[k], nodes[i].key);
        if (is_new)
            known[listed++] = nodes[i].key;
    }
    refuse_unknown(all, unknown, known);
}

// A key that is missing is often there, mistyped.
static void look_for_typo(settings *all) {
    const json_node *nodes = all->tree.nodes.all, *missing = &nodes[all->missing];
    const json_node *object = &nodes[missing->parent];
    const char *const known[] = {missing->key, NULL};
    for (uint32_t i = object->first; missing->key && i < object->first + object->count; i++)
        if (!nodes[i].asked && strstr(hint_for(nodes[i].key, known).text, "did you mean"))
            refuse_unknown(all, i, known);
}

physd_status settings_verdict(settings *s, physd_error *error) {
    if (s->mistake.status == PHYSD_OK)
        refuse_unasked(s);
    else if (s->missing)
        look_for_typo(s);
    if (s->mistake.status != PHYSD_OK)
        *error = s->mistake;
    return s->mistake.status;
}

// ---- Finding values -----------------------------------------------------------------------------

static const char *lasting_copy(settings *all, const char *key) {
    for (uint32_t i = 0; i < all->name_count; i++)
        if (strcmp(all->names[i], key) == 0)
            return all->names[i];
    const size_t size = strlen(key) + 1;
    if (all->name_count == SETTINGS_NAMES || size > SETTINGS_NAME_BYTES - all->name_bytes)
        return "a key";
    char *copy = all->spellings + all->name_bytes;
    all->name_bytes += (uint32_t)size;
    return all->names[all->name_count++] = memcpy(copy, key, size);
}

// An absent value gets a node, so that it has a path.
static physd_setting absent_child(physd_setting s, const char *key, uint32_t index) {
    settings *all = s.document;
    const json_node child = {.key = key ? lasting_copy(all, key) : NULL,
                             .parent = s.node,
                             .index = index,
                             .asked = true};
    if (!setting_refused(s) && !json_nodes_append(&all->tree.nodes, child))
        error_set(&all->mistake, PHYSD_NO_MEMORY, "there is no memory to read the settings");
    s.node = setting_refused(s) ? NO_NODE : all->tree.nodes.count - 1;
    return s;
}

static physd_setting present_child(physd_setting s, uint32_t node) {
    ((settings *)s.document)->tree.nodes.all[node].asked = true;
    s.node = node;
    return s;
}

physd_setting setting_key(physd_setting s, const char *key) {
    const settings *all = s.document;
    const json_node object = is_a(s, JSON_OBJECT, false) ? node_of(s) : (json_node){0};
    for (uint32_t i = object.first; i < object.first + object.count; i++)
        if (same_name(all->tree.nodes.all[i].key, key))
            return present_child(s, i);
    return absent_child(s, key, 0);
}

physd_setting setting_item(physd_setting s, uint32_t index) {
    return is_a(s, JSON_LIST, false) && index < node_of(s).count
               ? present_child(s, node_of(s).first + index)
               : absent_child(s, NULL, index);
}

bool setting_given(physd_setting s) {
    return node_of(s).type != JSON_ABSENT;
}

// ---- Reading them -------------------------------------------------------------------------------

uint32_t setting_count(physd_setting s, uint32_t min, uint32_t max) {
    if (!is_a(s, JSON_LIST, min > 0))
        return 0;
    json_node *list = &((settings *)s.document)->tree.nodes.all[s.node];
    const uint32_t count = list->count;
    if (count >= min && count <= max) {
        if (list->decimal_count < min) // so its commas can only be between items
            list->decimal_count = 0;
        return count;
    }
    const char *bound = count < min ? "at least " : "at most ";
    setting_refuse(s, "must have %s%u items (got %u)%s", min == max ? "" : bound,
                   count < min ? min : max, count,
                   count > max && list->decimal_count ? COMMA_QUESTION : "");
    return 0;
}

double setting_number(physd_setting s, double fallback, double min, double max, bool whole) {
    const bool required = fallback == PHYSD_REQUIRED;
    const json_node node = node_of(s);
    double value = node.number;
    const bool quoted = node.type == JSON_TEXT && spells_number(node.text, &value);
    if (!quoted && !is_a(s, JSON_NUMBER, required))
        return required || setting_given(s) ? min : fallback;
    const physd_setting list = {s.host, s.document, node.parent};
    if (!whole && node_of(list).decimal_count && !((const settings *)s.document)->is_saved)
        setting_refuse(list, DECIMAL_COMMAS);
    else if (value > max)
        setting_refuse(s, "must be at most %.10g (got %.10g)", max, value);
    else if (value <= 0 && min > 0 && min < 1)
        setting_refuse(s, "must be above 0 (got %.10g)", value);
    else if (value < min)
        setting_refuse(s, "must be at least %.10g (got %.10g)", min, value);
    else if (whole && value != floor(value))
        setting_refuse(s, "must be a whole number (got %.10g)", value);
    else
        return value;
    return min;
}

bool setting_flag(physd_setting s, bool fallback) {
    bool quoted = false;
    if (node_of(s).type == JSON_TEXT && spells_bool(node_of(s).text, &quoted))
        return quoted;
    return is_a(s, JSON_BOOL, false) ? node_of(s).number != 0 : fallback;
}

const char *setting_text(physd_setting s, const char *fallback) {
    if (is_a(s, JSON_TEXT, !fallback))
        return node_of(s).text;
    return fallback ? fallback : "";
}

uint32_t setting_choice(physd_setting s, double fallback, const char *const *names) {
    if (!is_a(s, JSON_TEXT, fallback == PHYSD_REQUIRED))
        return fallback == PHYSD_REQUIRED ? 0 : (uint32_t)fallback;
    const char *given = node_of(s).text;
    const int index = name_index(given, names);
    if (index >= 0)
        return (uint32_t)index;
    setting_refuse(s, "cannot be \"%.32s\"; %s", given, hint_for(given, names).text);
    return 0;
}

const physd_field *setting_field(physd_setting s, physd_field_layout layout) {
    static const physd_fix zero;
    static const physd_field stand_in = {
        .layout = PHYSD_FIELD_GRID, .count = 1, .grid = {.cell = PHYSD_FIX_ONE, {1, 1, 1}}, &zero};
    const uint32_t id = (uint32_t)setting_number(s, PHYSD_REQUIRED, 0, UINT32_MAX, true);
    const shared_field *found = fields_find(((const settings *)s.document)->fields, id);
    if (!found)
        setting_refuse(s, "names field %u, which is not declared; add the field first", id);
    else if (found->view.layout != layout)
        setting_refuse(s, "names field %u, whose layout must be %s", id,
                       layout == PHYSD_FIELD_GRID ? "grid" : "per_body");
    return setting_refused(s) ? &stand_in : &found->view;
}
