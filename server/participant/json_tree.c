#include "server/participant/json_tree.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 32, MAX_KEYS = 128 };

typedef struct parser {
    json_tree *tree;
    char *next;
    physd_error *error;
} parser;

bool json_nodes_append(json_nodes *nodes, json_node node) {
    if (nodes->count == nodes->capacity) {
        const uint32_t capacity = 2 * nodes->capacity + 64;
        json_node *grown = realloc(nodes->all, capacity * sizeof node);
        if (!grown)
            return false;
        nodes->all = grown;
        nodes->capacity = capacity;
    }
    nodes->all[nodes->count++] = node;
    return true;
}

static physd_status no_memory(const parser *p) {
    error_set(p->error, PHYSD_NO_MEMORY, "there is no memory to read the JSON");
    return PHYSD_NO_MEMORY;
}

static physd_status expected(const parser *p, const char *what) {
    error_set(p->error, PHYSD_INVALID, "the JSON needs %s at byte %td", what,
              p->next - p->tree->text.bytes);
    return PHYSD_INVALID;
}

static bool accept(parser *p, const char *word) {
    p->next += strspn(p->next, " \t\r\n");
    const size_t length = strlen(word);
    const bool found = strncmp(p->next, word, length) == 0;
    p->next += found ? length : 0;
    return found;
}

// ---- Numbers and texts --------------------------------------------------------------------------

static physd_status parse_number(parser *p, double *out) {
    const char *end = scan_number(p->next, out);
    if (!end)
        return expected(p, "a value, or a number of at most 64 digits,");
    p->next += end - p->next;
    return PHYSD_OK;
}

// Of \uXXXX; 0 if that is not what follows.
static uint32_t take_unit(parser *p) {
    char hex[5] = {0};
    if (strncmp(p->next, "\\u", 2) != 0 || strspn(p->next + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    memcpy(hex, p->next + 2, 4);
    p->next += 6;
    return (uint32_t)strtoul(hex, NULL, 16);
}

static physd_status unescape(parser *p, char **out) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *known = p->next[1] ? strchr(escapes, p->next[1]) : NULL;
    if (known) {
        *(*out)++ = meanings[known - escapes];
        p->next += 2;
        return PHYSD_OK;
    }
    uint32_t code = take_unit(p);
    if (code >> 10 == 0xD800 >> 10) {
        const uint32_t low = take_unit(p);
        code = low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)) : 0;
    }
    if (code == 0 || code >> 10 == 0xDC00 >> 10)
        return expected(p, "an escape that it knows");
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *(*out)++ = (char)((more ? 0xFF80U >> more : 0) | code >> 6 * more);
    for (int i = more - 1; i >= 0; i--)
        *(*out)++ = (char)(0x80 | (code >> 6 * i & 0x3F));
    return PHYSD_OK;
}

// After the opening quote. The text is left where it stood, which is never too short.
static physd_status parse_text(parser *p, const char **text) {
    char *out = p->next;
    *text = out;
    while (*p->next != '"') {
        if (!*p->next)
            return expected(p, "a closing quote");
        if (*p->next == '\\')
            TRY(unescape(p, &out));
        else
            *out++ = *p->next++;
    }
    p->next++;
    *out = 0;
    return PHYSD_OK;
}

// ---- Lists and objects --------------------------------------------------------------------------

static physd_status parse_value(parser *p, json_node *node, uint32_t depth);

static physd_status parse_key(parser *p, uint32_t first_sibling, const char **key) {
    if (p->tree->open.count - first_sibling == MAX_KEYS)
        return expected(p, "the object to end, after 128 keys,");
    if (!accept(p, "\""))
        return expected(p, "a key in quotes");
    TRY(parse_text(p, key));
    for (uint32_t i = first_sibling; i < p->tree->open.count; i++)
        if (same_name(p->tree->open.all[i].key, *key))
            return error_set(p->error, PHYSD_INVALID, "%.48s is given twice", *key);
    return accept(p, ":") ? PHYSD_OK : expected(p, "a colon");
}

static physd_status parse_children(parser *p, json_node *node, uint32_t depth) {
    if (depth == MAX_DEPTH)
        return expected(p, "a plain value, 32 deep,");
    const char *end = node->type == JSON_OBJECT ? "}" : "]";
    const uint32_t first = p->tree->open.count;
    while (!accept(p, end)) {
        json_node child = {.index = p->tree->open.count - first};
        if (child.index > 0 && !accept(p, ","))
            return expected(p, node->type == JSON_OBJECT ? "a comma or }" : "a comma or ]");
        if (node->type == JSON_OBJECT)
            TRY(parse_key(p, first, &child.key));
        TRY(parse_value(p, &child, depth + 1));
        if (!json_nodes_append(&p->tree->open, child))
            return no_memory(p);
    }
    node->first = p->tree->nodes.count;
    node->count = p->tree->open.count - first;
    for (uint32_t i = first; i < p->tree->open.count; i++)
        if (!json_nodes_append(&p->tree->nodes, p->tree->open.all[i]))
            return no_memory(p);
    p->tree->open.count = first;
    return PHYSD_OK;
}

static physd_status parse_value(parser *p, json_node *node, uint32_t depth) {
    node->type = accept(p, "{")      ? JSON_OBJECT
                 : accept(p, "[")    ? JSON_LIST
                 : accept(p, "\"")   ? JSON_TEXT
                 : accept(p, "null") ? JSON_NULL
                                     : JSON_NUMBER;
    if (node->type == JSON_LIST)
        node->decimal_count = count_with_decimal_commas(p->next - 1);
    if (node->type >= JSON_LIST)
        return parse_children(p, node, depth);
    if (node->type == JSON_TEXT)
        return parse_text(p, &node->text);
    if (node->type == JSON_NULL)
        return PHYSD_OK;
    node->number = accept(p, "true");
    if (node->number == 0 && !accept(p, "false"))
        return parse_number(p, &node->number);
    node->type = JSON_BOOL;
    return PHYSD_OK;
}

static physd_status parse_root(parser *p, size_t size) {
    json_nodes *nodes = &p->tree->nodes;
    json_node root = {.type = JSON_OBJECT, .asked = true};
    if (!json_nodes_append(nodes, root))
        return no_memory(p);
    if (!accept(p, "{"))
        return expected(p, "an object, in { },");
    TRY(parse_children(p, &root, 0));
    accept(p, "");
    if (p->next != p->tree->text.bytes + size)
        return expected(p, "to end");
    nodes->all[JSON_ROOT] = root;
    for (uint32_t i = 0; i < nodes->count; i++)
        for (uint32_t k = 0; nodes->all[i].type >= JSON_LIST && k < nodes->all[i].count; k++)
            nodes->all[nodes->all[i].first + k].parent = i;
    return PHYSD_OK;
}

physd_status json_tree_parse(json_tree *tree, const char *text, size_t size, physd_error *error) {
    parser p = {.tree = tree, .error = error};
    tree->nodes.count = tree->open.count = 0;
    if (!scratch_reserve(&tree->text, size + 1))
        return no_memory(&p);
    p.next = tree->text.bytes;
    if (size > 0)
        memcpy(p.next, text, size);
    p.next[size] = 0;
    return parse_root(&p, size);
}

void json_tree_free(json_tree *tree) {
    free(tree->nodes.all);
    free(tree->open.all);
    memory_free(&tree->text.memory);
    *tree = (json_tree){0};
}
