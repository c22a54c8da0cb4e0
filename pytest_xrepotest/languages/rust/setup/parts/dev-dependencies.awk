# Reads a Cargo.toml. With WITHOUT in the environment, prints it without that development dependency.
# Otherwise prints "NAME FILE" for each line that belongs to one.
depth == 0 && /^[ \t]*\[/ {
    header = $0
    sub(/#.*/, "", header)
    gsub(/[][ \t\r"]/, "", header)
    in_list = header ~ /(^|\.)dev[-_]dependencies$/
    name = sub(/^(.*\.)?dev[-_]dependencies\./, "", header) ? header : ""
}
depth == 0 && in_list {
    name = $0
    gsub(/[ \t"]/, "", name)
    if (!sub(/[.=].*/, "", name) || name ~ /[[#]/) name = ""
}
# A value goes on while a bracket is open.
in_list {
    code = $0
    sub(/#.*/, "", code)
    depth += gsub(/[[{]/, "", code) - gsub(/[]}]/, "", code)
}
ENVIRON["WITHOUT"] != "" && name != ENVIRON["WITHOUT"] { print }
ENVIRON["WITHOUT"] == "" && name != "" { print name, FILENAME }
