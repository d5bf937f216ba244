# Turns a public header into Markdown: its comments as text, and its declarations as code.

function code(wanted) {
    if (wanted != in_code)
        print (wanted ? "\n```" : "```\n")
    in_code = wanted
}

in_body { in_body = !/^}/; next }
/^\/\/ ---- / {
    code(0)
    gsub(/^\/\/ ---- | -+$/, "")
    print "\n# " toupper($0)
    next
}
/^\/\/  / { code(1); print substr($0, 4); next }
/^\/\// {
    code(0)
    gsub(/[*<]/, "\\\\&")
    print substr($0, 4)
    next
}
/^$/ { code(0); print; next }
/^#(if|else|endif|include|pragma)|^#define PHYSD_([A-Z_]*_)?H$|^extern "C"|^}$/ { next }
/^static inline/ { is_inline = 1 }
is_inline && sub(/ \{$/, ";") { in_body = 1; is_inline = 0 }
{ code(1); print }
END { code(0) }
