# Turns `readelf --debug-dump=info` into facts about layouts, values and signatures.
# It starts from each type named physd_*, and from the typedefs of the probes:
#   call_NAME    a function's type
#   fixed_NAME   a type that must stay as it is
#   grows_NAME   a struct that may grow at its end

/^ *<[0-9]+><[0-9a-f]+>: Abbrev Number: [1-9]/ {
    split($1, place, /[<>]/)
    entry = place[4]
    tag[entry] = substr($NF, 9, length($NF) - 9)
    open[place[2]] = entry
    parent = open[place[2] - 1]
    child[parent, ++children[parent]] = entry
    entries[++count] = entry
}

$2 ~ /^DW_AT_/ {
    key = substr($2, 7)
    sub(/:$/, "", key)
    value = $0
    sub(/.*: /, "", value)
    if (key == "type")
        gsub(/<0x|>/, "", value)
    at[entry, key] = value
}

function fact(subject, statement) {
    print subject "\t" statement
}

function signature(t,    i, parameter, list) {
    for (i = 1; i <= children[t]; i++) {
        parameter = child[t, i]
        list = list (i > 1 ? ", " : "") (at[parameter, "type"] ? spelled(at[parameter, "type"]) : "...")
    }
    return spelled(at[t, "type"]) " (" list ")"
}

function bounds(t,    i, last, text) {
    for (i = 1; i <= children[t]; i++) {
        last = at[child[t, i], "upper_bound"]
        text = text "[" (last == "" ? "" : last + 1) "]"
    }
    return text
}

# Read from right to left: "char const *[4]" is an array of pointers.
function spelled(t) {
    if (t == "")
        return "void"
    if (at[t, "name"] != "")
        return at[t, "name"]
    if (tag[t] == "pointer_type")
        return spelled(at[t, "type"]) " *"
    if (tag[t] == "array_type")
        return spelled(at[t, "type"]) bounds(t)
    if (tag[t] == "subroutine_type")
        return signature(t)
    if (tag[t] == "const_type")
        return spelled(at[t, "type"]) " const"
    return at[t, "type"] ? spelled(at[t, "type"]) : tag[t]
}

function size(t,    i, items) {
    if (at[t, "byte_size"] != "")
        return at[t, "byte_size"]
    items = 1
    for (i = 1; tag[t] == "array_type" && i <= children[t]; i++)
        items *= at[child[t, i], "upper_bound"] == "" ? 0 : at[child[t, i], "upper_bound"] + 1
    return items * size(at[t, "type"])
}

function members(t, name, base,    i, m, type, offset) {
    for (i = 1; i <= children[t]; i++) {
        m = child[t, i]
        type = at[m, "type"]
        offset = base + at[m, "data_member_location"]
        if (at[m, "name"] == "struct_size")
            grows[name] = 1
        if (at[m, "name"] == "") {
            members(type, name, offset)
        } else {
            fact("member " name "." at[m, "name"], "at " offset " size " size(type) " " spelled(type))
            describe(type, name "." at[m, "name"])
        }
    }
}

# `alias` names a struct that has no tag.
function describe(t, alias,    i, name) {
    if (t == "" || described[t]++ || at[t, "name"] ~ /^(__|u?int[0-9]+_t$|size_t$)/)
        return
    name = at[t, "name"] != "" ? at[t, "name"] : alias
    if (tag[t] ~ /^(structure|union)_type$/ && at[t, "byte_size"] != "") {
        sizes[name] = at[t, "byte_size"]
        members(t, name, 0)
    }
    for (i = 1; tag[t] == "enumeration_type" && i <= children[t]; i++)
        fact("value " at[child[t, i], "name"], at[child[t, i], "const_value"])
    if (tag[t] == "typedef" && spelled(at[t, "type"]) != name)
        fact("type " name, spelled(at[t, "type"]))
    if (tag[t] != "pointer_type")
        describe(at[t, "type"], name)
}

# A result may grow if every call that writes it is told its size or stride.
function note_results(t,    i, j, type, is_sized) {
    for (i = 1; i <= children[t]; i++) {
        type = spelled(at[child[t, i], "type"])
        if (!sub(/ \*$/, "", type))
            continue
        is_sized = 0
        for (j = i + 1; j <= i + 2 && j <= children[t]; j++)
            is_sized += spelled(at[child[t, j], "type"]) == "size_t"
        if (is_sized)
            sized[type] = 1
        else
            unsized[type] = 1
    }
}

END {
    for (e = 1; e <= count; e++) {
        t = entries[e]
        name = at[t, "name"]
        if (sub(/^call_/, "", name) && tag[t] == "typedef") {
            fact("call " name, spelled(at[t, "type"]))
            note_results(at[t, "type"])
        } else if (name ~ /^(fixed|grows)_/ && tag[t] == "typedef") {
            grows[substr(name, 7)] = name ~ /^grows/
            describe(at[t, "type"])
        } else if (name ~ /^physd_/ && tag[t] ~ /type/ || at[child[t, 1], "name"] ~ /^PHYSD_/) {
            describe(t)
        }
    }
    for (name in sizes) {
        may_grow = name in grows ? grows[name] : sized[name] && !unsized[name]
        fact("size " name, sizes[name] (may_grow ? " or more" : ""))
    }
}
