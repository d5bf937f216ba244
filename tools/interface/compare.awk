# usage: awk -f compare.awk PROMISED FACTS
# Prints each difference. Exits with 2 if a promise is broken, else with 1 if something is new.

BEGIN {
    FS = "\t"
    LAW_VERSION = "macro PHYSD_LAW_VERSION"
}

FILENAME == ARGV[1] {
    promised[$1] = $2
    order[++count] = $1
    next
}

{ present[$1] = $2 }

!($1 in promised) { added[++additions] = $1 }

function breaks(subject, how) {
    print "broken: " subject ": " how
    broken++
}

function is_spare(subject) {
    return subject ~ /^member .*\.(reserved|padding)[0-9]*$/
}

# A new member may not lie in a compiler's padding, where an older program leaves rubbish.
function has_room(subject,    owner, new, old, i) {
    owner = subject
    gsub(/^member |\.[^.]*$/, "", owner)
    split(present[subject], new, " ")
    if (new[2] >= promised["size " owner] + 0)
        return 1
    for (i = 1; i <= count; i++)
        if (is_spare(order[i]) && index(order[i], "member " owner ".") == 1 &&
            split(promised[order[i]], old, " ") && new[2] >= old[2] &&
            new[2] + new[4] <= old[2] + old[4])
            return 1
    return 0
}

function has_risen(subject) {
    return present[subject] + 0 > promised[subject] + 0
}

function may_change(subject) {
    return is_spare(subject) || has_risen(subject) &&
           (subject == LAW_VERSION || promised[subject] ~ / or more$/ && present[subject] ~ / or more$/)
}

# A law or a host that uses a new member must be refused by a release that lacks it. This gives
# the number by which that release tells.
function herald_of(subject) {
    if (subject ~ /^member physd_(law|law_host|law_body|setup|substep|request|field|buffer|table)\./)
        return LAW_VERSION
    return subject ~ /^member physd_(host_body|host_joint|moved)\./ ? "size physd_host" : ""
}

function is_of_a_promised_struct(subject) {
    return sub(/^field /, "", subject) && sub(/\.[0-9]+$/, "", subject) &&
           ("schema " subject) in promised
}

END {
    for (i = 1; i <= count; i++) {
        s = order[i]
        now = s in present ? present[s] : "gone"
        if (now == promised[s])
            continue
        if (may_change(s))
            news[++changes] = s ": " promised[s] " -> " now
        else
            breaks(s, promised[s] " -> " now)
    }
    for (i = 1; i <= additions; i++) {
        s = added[i]
        if (s ~ /^member / && !has_room(s))
            breaks(s, "it lies within the struct's promised size, at byte " substr(present[s], 4) + 0)
        else if (herald_of(s) != "" && !has_risen(herald_of(s)))
            breaks(s, "it is new, so \"" herald_of(s) "\" has to rise")
        else if (present[s] ~ / required/ && is_of_a_promised_struct(s))
            breaks(s, "it is required, and older programs do not give it")
        else if (s ~ /^symbol / && count && present[s] != node)
            breaks(s, "it is new, so it belongs in the node " node ", not " present[s])
        else
            news[++changes] = s ": " present[s]
    }
    for (i = 1; count && i <= changes; i++)
        print "new: " news[i]
    exit broken ? 2 : changes > 0
}
