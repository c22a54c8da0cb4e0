set -eu
sources=$(cargo vendor --offline --respect-source-config 2>/dev/null)
mkdir -p .cargo
printf '\n%s\n' "$sources" >>.cargo/config.toml
