#include "server/participant/settings.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "server/participant/law_api.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define ROOT 0
#define NO_NODE UINT32_MAX // after a mistake, when no path is needed any more

static physd_status no_memory(settings *s) {
    return error_set(&s->mistake, PHYSD_NO_MEMORY, "there is no memory to read the settings");
}

// They are zeroed.
static physd_status add_nodes(settings *s, uint32_t count) {
    if (s->node_count + count > s->node_capacity) {
        const uint32_t capacity = 2 * (s->node_count + count) + 64;
        setting_node *grown = realloc(s->nodes, capacity * sizeof *grown);
        if (!grown)
            return no_memory(s);
        s->nodes = grown;
        s->node_capacity = capacity;
    }
    memset(s->nodes + s->node_count, 0, count * sizeof *s->nodes);
    s->node_count += count;
    return PHYSD_OK;
}

// The text may be a C program's, and so in any code page.
static physd_status parse(settings *s, const char *text, size_t size) {
    if (!scratch_reserve(&s->copy, size + 1))
        return no_memory(s);
    s->source = (source){.text = memcpy(s->copy.bytes, size ? text : "", size), .size = size};
    s->source.text[size] = 0;
    const json_options options = {SETTINGS_DEPTH, .any_bytes = true};
    TRY(json_parse_into(&s->tree, &s->source, options, &s->mistake));
    TRY(add_nodes(s, s->tree.size));
    s->nodes[ROOT].value = s->tree.root;
    return PHYSD_OK;
}

physd_setting settings_open(settings *s, const char *text, size_t size, const field_list *fields) {
    s->fields = fields;
    s->mistake = (physd_error){0};
    s->node_count = s->missing = s->name_count = s->name_bytes = 0;
    return (physd_setting){&law_host, s, parse(s, text, size) == PHYSD_OK ? ROOT : NO_NODE};
}

void settings_close(settings *s) {
    memory_free(&s->copy.memory);
    json_free(&s->tree);
    free(s->nodes);
    s->copy = (scratch){0};
    s->nodes = NULL;
    s->node_capacity = 0;
}

// NULL if it is absent.
static const json_value *value_of(physd_setting s) {
    return s.node == NO_NODE ? NULL : ((const settings *)s.document)->nodes[s.node].value;
}

static setting_node *node_of(const settings *all, const json_value *value) {
    return &all->nodes[value - all->tree.root];
}

// Notes that the law has asked for this item of a list or an object.
static physd_setting present_child(physd_setting s, const json_value *child) {
    const settings *all = s.document;
    setting_node *node = node_of(all, child);
    if (!node->value)
        *node = (setting_node){child, child->key, s.node, (uint32_t)(child - value_of(s)->items),
                               count_with_decimal_commas(child->spelling)};
    s.node = (uint32_t)(node - all->nodes);
    return s;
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
    error_prefix(mistake, s.node == ROOT ? "the settings " : " ");
    for (uint32_t at = s.node; at != ROOT; at = all->nodes[at].parent) {
        const setting_node *node = &all->nodes[at];
        if (node->key)
            error_prefix(mistake, "%s%.48s", node->parent == ROOT ? "" : ".", node->key);
        else
            error_prefix(mistake, "[%u]", node->index);
    }
}

// If what should hold the value is missing too, that is named.
static void refuse_missing(physd_setting s) {
    settings *all = s.document;
    if (setting_refused(s))
        return;
    while (!all->nodes[all->nodes[s.node].parent].value)
        s.node = all->nodes[s.node].parent;
    all->missing = s.node;
    setting_refuse(s, "is missing");
}

// False for a value that is absent, which is a mistake if it is `required`, or of another type.
static bool is_a(physd_setting s, json_type type, bool required) {
    static const char *const names[] = {
        [JSON_NULL] = "null",           [JSON_BOOL] = "true or false", [JSON_NUMBER] = "a number",
        [JSON_TEXT] = "text in quotes", [JSON_LIST] = "a list",        [JSON_OBJECT] = "an object",
    };
    const json_value *found = value_of(s);
    if (!found && required)
        refuse_missing(s);
    else if (json_is(found, JSON_TEXT) && type != JSON_TEXT)
        setting_refuse(s, "must be %s (got \"%.32s\")%s", names[type], found->text,
                       comma_advice(found->text));
    else if (found && found->type != type)
        setting_refuse(s, "must be %s (got %s)", names[type], names[found->type]);
    return json_is(found, type);
}

static void refuse_unknown(settings *all, uint32_t object, const json_value *member,
                           const char *const *known) {
    all->mistake = (physd_error){0};
    setting_refuse(present_child((physd_setting){&law_host, all, object}, member),
                   "is not a key here; %s", hint_for(member->key, known).text);
}

// The last member of the node's object that the law has not asked for, or NULL.
static const json_value *unasked_member(const settings *all, uint32_t node) {
    const json_value *object = all->nodes[node].value;
    for (uint32_t i = json_is(object, JSON_OBJECT) ? object->count : 0; i-- > 0;)
        if (!node_of(all, &object->items[i])->value)
            return &object->items[i];
    return NULL;
}

static void refuse_unasked(settings *all) {
    uint32_t object = ROOT; // outer ones come first
    while (object < all->tree.size && !unasked_member(all, object))
        object++;
    if (object == all->tree.size)
        return;
    const char *known[SETTINGS_NAMES + 1] = {0};
    for (uint32_t i = 0, listed = 0; i < all->node_count && listed < SETTINGS_NAMES; i++) {
        const setting_node *node = &all->nodes[i];
        if (node->key && node->parent == object && name_index(node->key, known) < 0)
            known[listed++] = node->key;
    }
    refuse_unknown(all, object, unasked_member(all, object), known);
}

// A key that is missing is often there, mistyped.
static void look_for_typo(settings *all) {
    const setting_node *missing = &all->nodes[all->missing];
    const json_value *object = all->nodes[missing->parent].value;
    const char *const known[] = {missing->key, NULL};
    for (uint32_t i = 0; missing->key && i < object->count; i++) {
        const json_value *member = &object->items[i];
        if (!node_of(all, member)->value &&
            strstr(hint_for(member->key, known).text, "did you mean"))
            refuse_unknown(all, missing->parent, member, known);
    }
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
    if (setting_refused(s) || add_nodes(all, 1) != PHYSD_OK)
        return (physd_setting){s.host, all, NO_NODE};
    all->nodes[all->node_count - 1] =
        (setting_node){.key = key ? lasting_copy(all, key) : NULL, s.node, index};
    return (physd_setting){s.host, all, all->node_count - 1};
}

physd_setting setting_key(physd_setting s, const char *key) {
    const json_value *member = is_a(s, JSON_OBJECT, false) ? json_member(value_of(s), key) : NULL;
    return member ? present_child(s, member) : absent_child(s, key, 0);
}

physd_setting setting_item(physd_setting s, uint32_t index) {
    return is_a(s, JSON_LIST, false) && index < value_of(s)->count
               ? present_child(s, &value_of(s)->items[index])
               : absent_child(s, NULL, index);
}

bool setting_given(physd_setting s) {
    return value_of(s) != NULL;
}

// ---- Reading them -------------------------------------------------------------------------------

uint32_t setting_count(physd_setting s, uint32_t min, uint32_t max) {
    if (!is_a(s, JSON_LIST, min > 0))
        return 0;
    setting_node *list = &((settings *)s.document)->nodes[s.node];
    const uint32_t count = list->value->count;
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
    const settings *all = s.document;
    double value = 0;
    if (!(setting_given(s) && json_number(value_of(s), &value)) && !is_a(s, JSON_NUMBER, required))
        return required || setting_given(s) ? min : fallback;
    const physd_setting list = {s.host, s.document, all->nodes[s.node].parent};
    if (!whole && all->nodes[list.node].decimal_count && !all->is_saved)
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
    bool flag = false;
    const bool found = setting_given(s) && json_bool(value_of(s), &flag);
    return found || is_a(s, JSON_BOOL, false) ? flag : fallback;
}

const char *setting_text(physd_setting s, const char *fallback) {
    if (is_a(s, JSON_TEXT, !fallback))
        return value_of(s)->text;
    return fallback ? fallback : "";
}

uint32_t setting_choice(physd_setting s, double fallback, const char *const *names) {
    if (!is_a(s, JSON_TEXT, fallback == PHYSD_REQUIRED))
        return fallback == PHYSD_REQUIRED ? 0 : (uint32_t)fallback;
    const char *given = value_of(s)->text;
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
