set -eu
programs=$(go list -f '{{if eq .Name "main"}}{{.Dir}}{{end}}' ./...)
chosen=$(printf '%s\n' "$programs" | while IFS= read -r folder; do
    case ${PROGRAM:-} in "" | "${folder##*/}") echo "$folder" ;; .) [ "$folder" != "$PWD" ] || echo "$folder" ;; esac
done)
if [ ! -d "$chosen" ]; then
    echo "The module must hold one program, or --program must name one. It holds:" $(echo "${programs:-none}" | sed "s,^$PWD\$,.,; s,.*/,,")
    exit 1
fi
CGO_ENABLED=0 go build -buildvcs=false -ldflags='-s -w' -o executable "$chosen"
