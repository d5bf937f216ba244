# usage: awk -f version_script.awk proto/version.h promised.txt
# Writes the linker's version script. A promised call stays in its node, and any other that the
# public headers declare goes into the node of the present release.

$2 == "RELEASE_VERSION" {
    split($3, part, /[".]/)
    present = "PHYSD_" part[2] "." part[3]
}

$1 == "symbol" && $3 != present { calls[$3] = calls[$3] " " $2 ";" }

END {
    for (node in calls)
        print node " { global:" calls[node] " };" | "sort"
    close("sort")
    print present " { global: physd_*; local: *; };"
}
