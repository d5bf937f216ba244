# Fits a page of docs/ for a terminal. A table becomes a list of definitions, which wraps at any
# width, and a link to another page becomes the name of its man page.

function page_of(target) {
    sub(/#.*/, "", target)
    if (target ~ /physd[a-z_]*\.h$/ && sub(/.*\//, "", target))
        return "**" target "**(3)"
    if (target ~ /\// || !sub(/\.md$/, "", target))
        return ""
    if (target == "daemon")
        return "**physd**(1)"
    return target == "physctl" ? "**physctl**(1)" : "**physd-" target "**(7)"
}

function unlinked(text,    done, link, label, target) {
    while (match(text, /\[[^][]*\]\([^() ]*\)/)) {
        link = substr(text, RSTART, RLENGTH)
        done = done substr(text, 1, RSTART - 1)
        text = substr(text, RSTART + RLENGTH)
        label = substr(link, 2, index(link, "](") - 2)
        target = substr(link, length(label) + 4, length(link) - length(label) - 4)
        if (target ~ /^https?:/)
            done = done label " (" target ")"
        else
            done = done label (page_of(target) == "" ? "" : " [" page_of(target) "]")
    }
    return done text
}

function split_row(text, cells,    count, i) {
    gsub(/\\\|/, "\001", text)
    count = split(text, cells, / *\| */) - 1
    for (i = 2; i <= count; i++)
        gsub(/\001/, "|", cells[i])
    return count
}

function heading(column, count) {
    return count == 3 || head[column] ~ /^(meaning|does|)$/ ? "" : "*" head[column] ":* "
}

function print_row(    cells, count, i, said) {
    count = split_row(unlinked($0), cells)
    print "\n" (cells[2] == "" ? "(the same)" : cells[2])
    for (i = 3; i <= count; i++)
        if (cells[i] != "")
            printf "%s%s", said++ ? "  \n  " : ": ", heading(i, count) cells[i]
    print ""
}

/^ *```/ { in_code = !in_code }
in_code || /^ *```/ {
    if (has_text || !has_synopsis)
        print
    next
}
NR == 1 || /^!\[/ || /^<!--.*-->$/ || /^\| *:?---/ { next }
/^\|/ {
    if (in_table++)
        print_row()
    else
        split_row($0, head)
    next
}
{
    in_table = 0
    has_text += NF
}
/^## / { $0 = toupper($0) }
{
    sub(/^#/, "")
    print unlinked($0)
}
